#include "simplify/trap_barriers.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "qptr/call_graph.h"
#include "qptr/function_view.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/callers.h"
#include "simplify/editing.h"
#include "simplify/reflow.h"
#include "simplify/weaver.h"

namespace qptr::ir {
namespace {

using Semantics = spv::MemorySemanticsMask;

bool WaitsForWorkgroup(const Module& module, const Instruction& instruction) {
  return instruction.op == Op::ControlBarrier &&
         ConstantValue(module, as::ControlBarrier(instruction).execution()) !=
             Word(spv::Scope::Subgroup);
}

// The weakest barrier that does all that some others do, and orders Workgroup memory.
struct JointBarrier {
  void Add(const Module& module, const as::ControlBarrier& barrier) {
    constexpr uint32_t kOrders =
        Word(Semantics::Acquire | Semantics::Release | Semantics::SequentiallyConsistent);
    constexpr uint32_t kAnyMemory = Word(Semantics::UniformMemory | Semantics::ImageMemory);
    semantics |= ConstantValue(module, barrier.semantics()).value_or(kAnyMemory) & ~kOrders;
    const std::optional<int64_t> memory = ConstantValue(module, barrier.memory());
    if (memory == Word(spv::Scope::Device)) scope = spv::Scope::Device;
    if (memory == Word(spv::Scope::QueueFamily) && scope != spv::Scope::Device)
      scope = spv::Scope::QueueFamily;
  }

  spv::Scope scope = spv::Scope::Workgroup;
  uint32_t semantics = Word(Semantics::AcquireRelease | Semantics::WorkgroupMemory);
};

// Rounds end at the barrier, and are counted from 1. A trap leaves its round's number in `stop`,
// so an invocation that is slow to read that cannot take the next round's trap for its own.
class BarrierWeaver : public Weaver {
 public:
  BarrierWeaver(Builder& builder, Reflow& flow, std::span<const FunctionRange> members, Id body)
      : Weaver(builder, flow, members, {&body, 1}),
        body_(body),
        round_(NewVariable(builder.Uint())),
        next_(NewVariable(builder.Uint())),
        meeting_(module().NewId()),
        places_{module().NewId()} {
    for (const FunctionRange member : members) {
      for (const Instruction& instruction : CodeOf(module(), member)) {
        if (!IsOtherPause(instruction)) continue;
        barrier_.Add(module(), as::ControlBarrier(instruction));
        places_.push_back(module().NewId());
      }
    }
    places_.push_back(module().NewId());
  }

  void Run(const Instruction& entry, Id trapped, Id stop) {
    Builder& out = builder();
    out.origin = entry.origin;
    const Id workgroup = out.Constant(Word(spv::Scope::Workgroup));
    const Id zero = out.Constant(0);
    const Id start = places_.front();
    const Id end = places_.back();
    Begin({&entry, 1});
    out.Emit(Op::AtomicStore, 0, {stop, workgroup, zero, zero});
    StoreTo(out, round_, out.Constant(1));
    Meet(0);

    flow().StartBlock(meeting_);
    out.Emit(Op::ControlBarrier, 0,
             {workgroup, out.Constant(Word(barrier_.scope)), out.Constant(barrier_.semantics)});
    const Id round = LoadFrom(out, out.Uint(), round_);
    StoreTo(out, round_, out.Apply(Op::IAdd, round, 1));
    const Id last = out.Emit(Op::AtomicLoad, out.Uint(), {stop, workgroup, zero});
    flow().LeaveIf(out.Emit(Op::IEqual, out.Bool(), {last, round}), end);
    Dispatch(LoadFrom(out, out.Uint(), next_), places_);

    flow().StartBlock(start);
    CallMember(body_, {});
    const Id done = module().NewId();
    flow().LeaveIf(out.Emit(Op::IEqual, out.Bool(), {LoadFrom(out, out.Uint(), trapped), zero}),
                   done);
    out.Emit(Op::AtomicStore, 0, {stop, workgroup, zero, LoadFrom(out, out.Uint(), round_)});
    flow().Branch(done);
    flow().StartBlock(done);
    Meet(places_.size() - 1);

    flow().StartBlock(end);
    out.Emit(Op::Return, 0, {});
    End();
  }

 private:
  void Meet(uint32_t next) {
    StoreTo(builder(), next_, builder().Constant(next));
    flow().Branch(meeting_);
  }

  bool IsOtherPause(const Instruction& instruction) const final {
    return WaitsForWorkgroup(module(), instruction);
  }

  void EmitOtherPause(const Instruction& /*barrier*/) override {
    Meet(++written_);
    flow().StartPiece(places_[written_]);
  }

  // Nothing recurses, so one variable has a function's way back.
  Id WayOf(Id callee) {
    Id& variable = ways_[callee];
    if (variable == 0) variable = NewVariable(builder().Uint());
    return variable;
  }

  void Leave(const Call& call) override {
    if (call.way) StoreTo(builder(), WayOf(call.callee), builder().Constant(*call.way));
  }

  Id WayBack(Id callee) override { return LoadFrom(builder(), builder().Uint(), WayOf(callee)); }

  const Id body_;
  const Id round_;
  const Id next_;  // The variable with the number of the place to go on at.
  const Id meeting_;
  std::vector<Id> places_;  // The start, that after each barrier, and the end.
  uint32_t written_ = 0;    // How many barriers have been replaced.
  JointBarrier barrier_;
  absl::flat_hash_map<Id, Id> ways_;
};

struct Copies {
  Id body = 0;  // Of the entry point.
  std::vector<FunctionRange> members;
};

// Appends a copy of each function on the way from `entry` to a barrier. Other entry points may need
// the originals.
Copies CopyMembers(Module& module, Copier& copier, Id entry,
                   const absl::flat_hash_set<Id>& waiting) {
  const absl::flat_hash_set<Id> reached = FunctionsReachedFrom(CallGraph(module), {&entry, 1});
  std::vector<FunctionRange> originals = FunctionRanges(module);
  std::erase_if(originals, [&](FunctionRange range) {
    const Id function = module.code[range.begin].result;
    return !reached.contains(function) || !waiting.contains(function);
  });
  Copier::Ids ids;
  for (const FunctionRange range : originals) ids[module.code[range.begin].result] = module.NewId();
  Copies copies{.body = ids[entry]};
  for (const FunctionRange range : originals) {
    std::vector<Instruction> copy;
    copier.CopyFunction(CodeOf(module, range), ids[module.code[range.begin].result], ids, copy);
    const auto begin = static_cast<uint32_t>(module.code.size());
    module.code.insert(module.code.end(), copy.begin(), copy.end());
    copies.members.push_back({begin, static_cast<uint32_t>(module.code.size())});
  }
  return copies;
}

}  // namespace

void MeetAtOneBarrier(Builder& builder, std::span<const Instruction> entry_points, Id trapped,
                      Reporter& reporter) {
  Module& module = builder.module();
  const absl::flat_hash_set<Id> waiting = FunctionsThatReach(
      module,
      [&](const Instruction& instruction) { return WaitsForWorkgroup(module, instruction); });
  // A cycle that is still there will be refused, and must not be woven away.
  if (waiting.empty() || !FindCycles(CallGraph(module)).empty()) return;
  const std::vector<Id> roots = RootFunctions(module);
  const std::vector<FunctionRange> ranges = FunctionRanges(module);
  const size_t size = module.code.size();

  Copier copier(module);
  absl::flat_hash_map<Id, Copies> copies;
  for (const Instruction& instruction : entry_points) {
    const as::EntryPoint entry(instruction);
    const Id function = entry.entry_point();
    if (!waiting.contains(function) || copies.contains(function) || module.Exhausted()) continue;
    if (entry.execution_model() == spv::ExecutionModel::GLCompute) {
      copies[function] = CopyMembers(module, copier, function, waiting);
      module.CountGrowth(ranges.size());
    } else {
      reporter.Error(
          Problem::kInexpressible, instruction,
          "the entry point has a barrier and may trap, which only a compute shader can do",
          "remove the barrier, or the recursion, the arrays of run-time length and --checks");
    }
  }
  if (copies.empty() || module.Exhausted()) return;

  const Id stop = NewGlobalVariable(builder, StorageClass::Workgroup, builder.Uint(),
                                    sizeof(uint32_t), "qptr.stop");
  Reflow flow(builder);
  size_t copied = 0;
  for (const FunctionRange range : ranges) {
    const Instruction function = module.code[range.begin];
    const auto found = copies.find(function.result);
    if (found == copies.end()) continue;
    builder.Copy(copied, range.begin);
    copied = range.end;
    BarrierWeaver(builder, flow, found->second.members, found->second.body)
        .Run(function, trapped, stop);
  }
  builder.Copy(copied, size);
  flow.Commit();
  if (module.Exhausted()) return;
  KeepReachedFunctions(module, roots);
  DropUnusedTyped(module);
}

}  // namespace qptr::ir
