#include "simplify/recursion.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "qptr/builder.h"
#include "qptr/call_graph.h"
#include "qptr/dead_code.h"
#include "qptr/function_view.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/shape.h"
#include "simplify/callers.h"
#include "simplify/editing.h"
#include "simplify/frames.h"
#include "simplify/reflow.h"
#include "simplify/stack.h"
#include "simplify/weaver.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kWord = 4;

struct Cycle {
  std::vector<FunctionRange> members;
  std::vector<FunctionRange> entries;  // The members that are called from outside.
  std::vector<Id> entry_ids;
};

// A call pushes a record: the caller's live registers, and in its last word the way back.
class CycleWeaver : public Weaver {
 public:
  CycleWeaver(Builder& builder, Reflow& flow, Stack& stack, Reporter& reporter, const Cycle& cycle)
      : Weaver(builder, flow, cycle.members, cycle.entry_ids),
        stack_(stack),
        reporter_(reporter),
        entries_(cycle.entries) {}

  void Run() {
    if (entries_.size() > 1) return WriteShared();
    const std::vector<Instruction> head = HeadOf(entries_.front());
    Begin(head);
    Return(CallMember(head.front().result, ParametersOf(head)));
    End();
  }

 private:
  // Some of a register's bytes, and where they lie in a record.
  struct Slot {
    Id variable = 0;
    int64_t from = 0;
    const Shape* shape = nullptr;
    int64_t to = 0;
  };
  struct Record {
    std::vector<Slot> slots;
    uint32_t units = 0;
  };

  std::vector<Instruction> HeadOf(FunctionRange function) const {
    std::vector<Instruction> head;
    for (const Instruction& instruction : CodeOf(module(), function)) {
      if (instruction.op == Op::Function || instruction.op == Op::FunctionParameter)
        head.push_back(instruction);
    }
    builder().origin = head.front().origin;
    return head;
  }

  static Operands ParametersOf(std::span<const Instruction> head) {
    Operands parameters;
    for (const Instruction& parameter : head.subspan(1)) parameters.push_back(parameter.result);
    return parameters;
  }

  void Return(Id value) {
    value != 0 ? builder().Emit(Op::ReturnValue, 0, {value}) : builder().Emit(Op::Return, 0, {});
  }

  Id NewPrivate(Id type) {
    return NewGlobalVariable(builder(), StorageClass::Private, type, shapes().Of(type).size,
                             "qptr.passed");
  }

  // Each entry stays, and calls one function with its number. Gives the Private variables for its
  // result, if it has one, and for its arguments.
  Operands WriteEntry(std::span<const Instruction> head, Id shared, uint32_t number) {
    const Id type = head.front().type;
    Operands passed = {IsVoid(type) ? 0 : NewPrivate(type)};
    for (const Instruction& instruction : head) flow().Pass(instruction);
    flow().StartBlock(module().NewId());
    for (const Instruction& parameter : head.subspan(1))
      StoreTo(builder(), passed.emplace_back(NewPrivate(parameter.type)), parameter.result);
    builder().Emit(Op::FunctionCall, builder().Void(), {shared, builder().Constant(number)});
    Return(IsVoid(type) ? 0 : LoadFrom(builder(), type, passed.front()));
    builder().Emit(Op::FunctionEnd, 0, {});
    return passed;
  }

  void WriteShared() {
    const Id shared = module().NewId();
    std::vector<Operands> passed;
    std::vector<Id> labels;
    for (const FunctionRange entry : entries_) {
      passed.push_back(WriteEntry(HeadOf(entry), shared, labels.size()));
      labels.push_back(module().NewId());
    }
    const Id type = builder().Global(Op::TypeFunction, 0, {builder().Void(), builder().Uint()});
    const Instruction head[] = {
        module().Make(Op::Function, builder().Void(), shared, {0, type}),
        module().Make(Op::FunctionParameter, builder().Uint(), module().NewId(), {})};
    Begin(head);
    Dispatch(head[1].result, labels);
    for (size_t number = 0; number < entries_.size(); ++number) {
      const std::vector<Instruction> entry = HeadOf(entries_[number]);
      flow().StartBlock(labels[number]);
      Operands arguments;
      for (size_t at = 1; at < entry.size(); ++at)
        arguments.push_back(LoadFrom(builder(), entry[at].type, passed[number][at]));
      if (const Id result = CallMember(entry.front().result, arguments))
        StoreTo(builder(), passed[number].front(), result);
      Return(0);
    }
    End();
  }

  // A pointer in a composite gets a slot of its own, where provenance tells it from the rest.
  static void AddSlots(Id variable, int64_t from, const Shape& shape, std::vector<Slot>& slots) {
    if (shape.IsLeaf() || !(shape.has_pointer || shape.has_handle) || !shape.IsSplittable() ||
        shape.scalars > kMostUnrolledScalars) {
      if (shape.scalars != 0) slots.push_back({variable, from, &shape});
      return;
    }
    for (uint32_t number = 0; number < shape.parts(); ++number)
      AddSlots(variable, from + shape.Part(number).offset, *shape.Part(number).shape, slots);
  }

  Record Lay(const Call& call) {
    Record record;
    for (const Register& live : call.live) {
      const Shape& shape = shapes().Of(live.type);
      if (shape.specialized) RefuseSpecializedSize(module().Def(live.value), reporter_);
      AddSlots(live.variable, 0, shape, record.slots);
    }
    std::ranges::stable_partition(record.slots,
                                  [](const Slot& slot) { return slot.shape->scalar_size > kWord; });
    int64_t size = 0;
    for (Slot& slot : record.slots) {
      slot.to = RoundUp(size, slot.shape->scalar_size > kWord ? kStackUnit : kWord);
      size = std::min<int64_t>(slot.to + RoundUp(slot.shape->extent, kWord), kLargestStack + 1);
    }
    record.units = RoundUp(size + (call.way ? kWord : 0), kStackUnit) / kStackUnit;
    return record;
  }

  Id OnStack(Id& part, Id index, int64_t offset, const Shape& contents = {}) {
    if (part == 0) part = stack_.NewPart(contents);
    return builder().Offset(builder().Step(part, index, kStackUnit), offset);
  }

  void Move(const Slot& slot, Id start, bool saves) {
    const Shape& shape = *slot.shape;
    Access from{.pointer = builder().Offset(slot.variable, slot.from),
                .matrix_stride = shape.matrix.stride,
                .flags = shape.matrix.row_major ? kRowMajorAccess : 0};
    Access to = from;
    to.pointer = OnStack(parts_[{slot.variable, slot.from}], start, slot.to, shape);
    if (!saves) std::swap(from, to);
    const Id type = shape.kind == Shape::kPointer ? builder().Pointer() : shape.type;
    builder().Store(builder().Load(type, from), to);
  }

  void Leave(const Call& call) override {
    const Record record = Lay(call);
    if (record.units == 0) return;
    const Id start = stack_.Top();
    stack_.GrowTo(builder().Apply(Op::IAdd, start, record.units), flow(),
                  reporter_.Name(call.caller != 0 ? call.caller : call.callee));
    for (const Slot& slot : record.slots) Move(slot, start, /*saves=*/true);
    if (!call.way) return;
    StoreTo(builder(), OnStack(ways_, start, int64_t{record.units} * kStackUnit - kWord),
            builder().Constant(*call.way));
  }

  void Resume(const Call& call) override {
    const Record record = Lay(call);
    if (record.units == 0) return;
    const Id start = builder().Apply(Op::ISub, stack_.Top(), record.units);
    stack_.SetTop(start);
    for (const Slot& slot : record.slots) Move(slot, start, /*saves=*/false);
  }

  Id WayBack(Id /*callee*/) override {
    const Id last = builder().Apply(Op::ISub, stack_.Top(), 1);
    return LoadFrom(builder(), builder().Uint(), OnStack(ways_, last, kStackUnit - kWord));
  }

  Stack& stack_;
  Reporter& reporter_;
  const std::span<const FunctionRange> entries_;
  absl::flat_hash_map<std::pair<Id, int64_t>, Id> parts_;  // By register and offset.
  Id ways_ = 0;                                            // The part with the ways back.
};

// Parameters become registers, which would hide these faults from the validator.
void CheckCall(const Module& module, const CallGraph& calls, const Instruction& call,
               Reporter& reporter) {
  const Id callee = as::FunctionCall(call).function();
  const auto type_of = [&](Id value) { return module.TypeOf(value); };
  if (call.type == module.TypeOf(callee) &&
      std::ranges::equal(call.operands(as::FunctionCall::kArguments), calls.Find(callee).parameters,
                         {}, type_of, type_of)) {
    return;
  }
  reporter.Error(Problem::kMalformed, call,
                 absl::StrCat("the call does not have the types of ", reporter.Name(callee)));
}

void CheckCycles(const Module& module, const CallGraph& calls,
                 const absl::flat_hash_set<Id>& recursive, Reporter& reporter) {
  const auto is_barrier = [](const Instruction& at) { return at.op == Op::ControlBarrier; };
  const absl::flat_hash_set<Id> waiting = FunctionsThatReach(module, is_barrier);
  Id function = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    if (!recursive.contains(function)) continue;
    const Id callee =
        instruction.op == Op::FunctionCall ? as::FunctionCall(instruction).function() : 0;
    if (recursive.contains(callee)) {
      CheckCall(module, calls, instruction, reporter);
    } else if (is_barrier(instruction) || waiting.contains(callee)) {
      reporter.Error(Problem::kInexpressible, instruction,
                     absl::StrCat("a barrier is inside the recursion of ", reporter.Name(function)),
                     "move the barrier out of the recursion, or turn the recursion into a loop");
    }
  }
}

std::vector<Cycle> DescribeCycles(const Module& module,
                                  const std::vector<std::vector<Id>>& members) {
  absl::flat_hash_map<Id, size_t> numbers;  // From 1.
  for (size_t number = 0; number < members.size(); ++number) {
    for (const Id member : members[number]) numbers[member] = number + 1;
  }
  const std::vector<Id> roots = RootFunctions(module);
  absl::flat_hash_set<Id> entries(roots.begin(), roots.end());
  const CallGraph calls(module);
  for (const Function& function : calls.functions()) {
    const size_t own = numbers[function.id];
    for (const Instruction& call : function.calls) {
      const Id callee = as::FunctionCall(call).function();
      if (numbers[callee] != own) entries.insert(callee);
    }
  }
  std::vector<Cycle> cycles(members.size());
  for (const FunctionRange range : FunctionRanges(module)) {
    const Id function = module.code[range.begin].result;
    if (numbers[function] == 0) continue;
    Cycle& cycle = cycles[numbers[function] - 1];
    cycle.members.push_back(range);
    if (entries.contains(function)) cycle.entries.push_back(range);
  }
  for (Cycle& cycle : cycles) {
    if (cycle.entries.empty()) cycle.entries.push_back(cycle.members.front());
    for (const FunctionRange entry : cycle.entries)
      cycle.entry_ids.push_back(module.code[entry.begin].result);
  }
  return cycles;
}

// Each cycle is written where its first member was.
void WeaveCycles(Builder& builder, Stack& stack, const std::vector<Cycle>& cycles,
                 Reporter& reporter) {
  Module& module = builder.module();
  absl::flat_hash_map<uint32_t, const Cycle*> by_place;
  for (const Cycle& cycle : cycles) {
    for (const FunctionRange member : cycle.members) by_place[member.begin] = &cycle;
  }
  Reflow flow(builder);
  builder.Reserve();
  size_t copied = 0;
  for (const FunctionRange range : FunctionRanges(module)) {
    const auto found = by_place.find(range.begin);
    if (found == by_place.end() || module.Exhausted()) continue;
    builder.Copy(copied, range.begin);
    copied = range.end;
    if (found->second->members.front().begin == range.begin)
      CycleWeaver(builder, flow, stack, reporter, *found->second).Run();
  }
  builder.Copy(copied, module.code.size());
  flow.Commit();
}

Diagnostics RefuseArrays(const Module& module) {
  Reporter reporter(module);
  for (const Instruction& instruction : module.code) {
    if (instruction.op != Op::VariableLengthArrayINTEL) continue;
    reporter.Error(Problem::kInexpressible, instruction,
                   "an array of run-time length needs a stack, and a shader has none",
                   "give each invocation one with --stack-size=BYTES, or use a fixed length");
  }
  return reporter.Finish();
}

}  // namespace

Diagnostics UseStack(Module& module, const Target& target) {
  const bool has_arrays = HasRunTimeArrays(module);
  if (!target.stack_size && !has_arrays) return {};
  const CallGraph calls(module);
  std::vector<std::vector<Id>> cycles;
  if (target.stack_size) {
    cycles = FindCycles(calls);
  } else if (Diagnostics refusals = RefuseArrays(module); !refusals.empty()) {
    return refusals;
  }
  if (cycles.empty() && !has_arrays) return {};
  if (target.stack_size > kLargestStack) {
    return {{.problem = Problem::kLimit,
             .message = absl::StrCat("a stack can have ", kLargestStack, " bytes at most"),
             .hint = "give --stack-size a smaller number"}};
  }

  absl::flat_hash_set<Id> recursive;
  for (const std::vector<Id>& cycle : cycles) recursive.insert(cycle.begin(), cycle.end());
  Reporter reporter(module);
  CheckCycles(module, calls, recursive, reporter);
  if (reporter.failed()) return reporter.Finish();

  Builder builder(module);
  Stack stack(builder, target.stack_size.value_or(0));
  AllocateFrames(builder, stack, recursive, reporter);
  if (reporter.failed()) return reporter.Finish();
  WeaveCycles(builder, stack, DescribeCycles(module, cycles), reporter);
  if (module.Exhausted()) return reporter.Finish();
  DropUnusedTyped(module);
  ForgetUndefined(module);
  std::erase(module.capabilities, Capability::VariableLengthArrayINTEL);
  std::erase(module.extensions, "SPV_INTEL_variable_length_array");
  return reporter.Finish();
}

}  // namespace qptr::ir
