#include "interpret/interpreter.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "interpret/accesses.h"
#include "interpret/arithmetic.h"
#include "interpret/memory.h"
#include "interpret/program.h"
#include "interpret/supervisor.h"
#include "interpret/variables.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::interpret {
namespace {

namespace as = ir::as;

using ir::Id;
using ir::Instruction;
using ir::Op;

struct Frame {
  size_t next = 0;  // In the code.
  Id block = 0;
  size_t first_scalar = 0;
  size_t first_local = 0;
};

struct Invocation {
  Position position = {};
  std::vector<Scalar> globals;
  std::vector<Frame> frames;  // Empty once it has ended.
  std::vector<Scalar> scalars;
  std::vector<Scalar> locals;  // Pointers to the variables of its frames.
  size_t peak = 0;             // The most room that its frames have taken, in scalars.
  bool waits = false;          // At a barrier.
};

class Machine {
 public:
  Machine(const ir::Module& module, const Settings& settings, Job& job)
      : module_(module),
        settings_(settings),
        job_(job),
        supervisor_(module, settings),
        program_(module),
        memory_(job, module.model.pointer_size, settings.fill, supervisor_),
        accesses_(program_, memory_, supervisor_),
        variables_(program_, job, memory_, accesses_, supervisor_) {}

  std::optional<Fault> Run() {
    const Id entry = FindEntryPoint();
    if (supervisor_.Reserve(program_.constant_scalars, sizeof(Scalar))) {
      constants_.resize(program_.constant_scalars);
      registers_ = {&program_, {constants_}};
      for (const Instruction& constant : program_.constants) Define(constant);
      CheckArrayLengths();
    }
    const Triple size = GroupSize(entry);
    const int64_t count = ir::SaturatingMultiply(ir::SaturatingMultiply(size[0], size[1]), size[2]);
    if (!supervisor_.Reserve(count, sizeof(Invocation)) ||
        !supervisor_.Reserve(ir::SaturatingMultiply(count, program_.variable_scalars),
                             sizeof(Scalar))) {
      return supervisor_.fault();
    }
    std::vector<Invocation> invocations(count);
    const auto [x, y, z] = job_.groups;
    const int64_t groups = ir::SaturatingMultiply(ir::SaturatingMultiply(x, y), z);
    for (int64_t i = 0; i < groups && supervisor_.Spend(1 + count); ++i) {
      const Triple group = {static_cast<uint32_t>(i % x), static_cast<uint32_t>(i / x % y),
                            static_cast<uint32_t>(i / x / y)};
      for (uint32_t index = 0; index < count && !supervisor_.fault(); ++index) {
        Start(invocations[index], {size, group, index}, entry);
      }
      RunGroup(invocations);
      variables_.EndGroup();
    }
    return supervisor_.fault();
  }

 private:
  Id FindEntryPoint() {
    const std::string& name = settings_.entry_point;
    for (const Instruction& entry : module_.entry_points) {
      if (entry.op == Op::EntryPoint &&
          as::EntryPoint(entry).execution_model() == spv::ExecutionModel::GLCompute &&
          (name.empty() || name == as::EntryPoint(entry).name())) {
        return as::EntryPoint(entry).entry_point();
      }
    }
    supervisor_.Fail(Fault::kUnsupported,
                     absl::StrCat("the module has no compute shader",
                                  name.empty() ? "" : absl::StrCat(" named '", name, "'")));
    return 0;
  }

  // Shapes work out only the usual operations on specialization constants.
  void CheckArrayLengths() {
    for (const Instruction& type : module_.globals) {
      if (type.op != Op::TypeArray ||
          module_.Def(as::TypeArray(type).length()).op != Op::SpecConstantOp)
        continue;
      if (supervisor_.Begin(module_.Def(as::TypeArray(type).length())) &&
          registers_[as::TypeArray(type).length()].Unsigned() >
              program_.shapes.Of(type.result).count) {
        supervisor_.Fail(Fault::kUnsupported,
                         "the interpreter cannot lay out an array whose length is computed so",
                         "freeze the specialization constants first");
      }
    }
  }

  Triple GroupSize(Id entry) const {
    Triple size = {1, 1, 1};
    for (size_t axis = 0; axis < size.size(); ++axis) {
      for (const Instruction& mode : module_.entry_points) {
        if ((mode.op != Op::ExecutionMode && mode.op != Op::ExecutionModeId) ||
            as::ExecutionMode(mode).entry_point() != entry) {
          continue;
        }
        if (as::ExecutionMode(mode).mode() == spv::ExecutionMode::LocalSize)
          size[axis] = mode[2 + axis];
        if (as::ExecutionMode(mode).mode() == spv::ExecutionMode::LocalSizeId) {
          size[axis] = registers_[mode[2 + axis]].Unsigned();
        }
      }
      for (const Instruction& constant : program_.constants) {
        if (module_.Find(constant.result, ir::Decoration::BuiltIn) ==
                ir::Word(spv::BuiltIn::WorkgroupSize) &&
            !supervisor_.fault()) {
          size[axis] = registers_[constant.result].Unsigned(axis);
        }
      }
    }
    return size;
  }

  void Start(Invocation& invocation, const Position& position, Id entry) {
    invocation.position = position;
    invocation.globals.resize(program_.variable_scalars);
    Resume(invocation);
    for (const Instruction& global : program_.variables) Define(global);
    Call(entry, {});
  }

  // A barrier opens when every invocation that has not ended waits at one.
  void RunGroup(std::vector<Invocation>& invocations) {
    std::vector<Invocation*> live;
    live.reserve(invocations.size());
    for (Invocation& invocation : invocations) live.push_back(&invocation);
    while (!live.empty() && supervisor_.Spend(live.size())) {
      const bool opens = std::ranges::all_of(live, &Invocation::waits);
      for (Invocation* invocation : live) {
        if (opens) invocation->waits = false;
        Resume(*invocation);
        for (uint32_t done = 0;
             (settings_.turn == 0 || done < settings_.turn) && !running_->waits &&
             !running_->frames.empty() && !supervisor_.fault();
             ++done) {
          Step();
        }
      }
      std::erase_if(live, [](const Invocation* invocation) { return invocation->frames.empty(); });
    }
  }

  // Also for when the frames have changed.
  void Resume(Invocation& invocation) {
    running_ = &invocation;
    memory_.SwitchTo(invocation.position.local_index);
    const size_t first = invocation.frames.empty() ? 0 : invocation.frames.back().first_scalar;
    registers_ = {&program_,
                  {constants_, invocation.globals, std::span(invocation.scalars).subspan(first)}};
  }

  void Step() {
    Frame& frame = running_->frames.back();
    const Instruction& instruction = module_.code[frame.next++];
    if (!supervisor_.Begin(instruction)) return;
    switch (instruction.op) {
      case Op::Label:
        frame.block = instruction.result;
        return;
      case Op::Branch:
        return Jump(as::Branch(instruction).target_label());
      case Op::BranchConditional:
        return Jump(
            instruction[registers_[as::BranchConditional(instruction).condition()].Unsigned() != 0
                            ? 1
                            : 2]);
      case Op::Switch:
        return Jump(CaseOf(instruction));
      case Op::FunctionCall:
        return Call(as::FunctionCall(instruction).function(),
                    as::FunctionCall(instruction).arguments());
      case Op::Return:
      case Op::ReturnValue:
        return Return(instruction.operands());
      case Op::ControlBarrier:
        running_->waits = true;
        return;
      case Op::Unreachable:
        return supervisor_.Fail(Fault::kUndefined, "the shader reached OpUnreachable");
      case Op::FunctionEnd:
        return supervisor_.Fail(Fault::kUnsupported, "a function that is called has no body");
      case Op::Nop:
      case Op::Line:
      case Op::NoLine:
      case Op::FunctionParameter:
      case Op::Phi:
      case Op::SelectionMerge:
      case Op::LoopMerge:
      case Op::MemoryBarrier:
      case Op::AssumeTrueKHR:
        return;
      default:
        if (!Execute(instruction)) FailUnknown(instruction);
        Show(instruction.result);
    }
  }

  void Show(Id id) {
    if (!settings_.watch || supervisor_.fault()) return;
    const Value value = registers_[id];
    if (value.shape == nullptr || value.shape->kind != ir::Shape::kPointer) return;
    const Scalar pointer = memory_.Resolve(value[0]);
    const Allocation& allocation = memory_.AllocationOf(pointer);
    if (allocation.lack != nullptr) return;
    settings_.watch({.value = id,
                     .bits = pointer.bits,
                     .variable = allocation.variable,
                     .offset = SignExtend(pointer.bits - allocation.address, value.width),
                     .is_address = pointer.provenance && allocation.variable == 0});
  }

  void Define(const Instruction& global) {
    if (supervisor_.Begin(global) && !Execute(global)) FailUnknown(global);
  }

  void FailUnknown(const Instruction& instruction) {
    supervisor_.Fail(Fault::kUnsupported, absl::StrCat("the interpreter does not know this ",
                                                       ir::OpName(instruction.op)));
  }

  bool Execute(const Instruction& instruction) {
    Operation operation{.registers = registers_,
                        .instruction = instruction,
                        .op = instruction.op,
                        .first = 0,
                        .result = registers_[instruction.result],
                        .undefined = settings_.fill * 0x0101'0101'0101'0101U};
    if (instruction.op == Op::SpecConstantOp) {
      operation.op = static_cast<Op>(instruction[operation.first++]);
    }
    if (!supervisor_.Spend(program_.Steps(instruction))) return true;
    if (accesses_.Execute(operation) || MoveValues(operation)) return true;
    switch (instruction.op) {
      case Op::QVariable:
        operation.result.Put(0,
                             running_->frames.empty()
                                 ? variables_.MakeGlobal(operation, running_->position)
                                 : running_->locals.emplace_back(variables_.MakeLocal(operation)));
        return true;
      case Op::QElement:
        operation.result.Put(0, variables_.Element(operation));
        return true;
      // An invocation that is alone in its workgroup is the only one that it can read from.
      case Op::GroupNonUniformBroadcastFirst:
      case Op::GroupNonUniformBroadcast:
      case Op::GroupNonUniformShuffle:
        operation.result.Assign(operation[1]);
        return running_->position.group_size == Triple{1, 1, 1} &&
               (instruction.count < 3 || operation[2].Unsigned() == 0);
      case Op::ExtInst:
      case Op::ExtInstWithForwardRefsKHR: {
        const ir::ExtSet set = ir::SetOf(module_, as::ExtInst(instruction).set());
        operation.first = 2;
        return set == ir::ExtSet::kDebugInfo || set == ir::ExtSet::kNonSemantic ||
               (set == ir::ExtSet::kGlsl && IsComputable(operation) &&
                ComputeGlsl(operation, as::ExtInst(instruction).number()));
      }
      default:
        return IsComputable(operation) && (ComputeIntegers(operation) || ComputeFloats(operation));
    }
  }

  // No vector or matrix is larger, and arithmetic on arrays would take more than its steps.
  bool IsComputable(const Operation& operation) const {
    constexpr int64_t kMostScalars = 64;
    const auto is_plain = [&](Id id) {
      return id >= program_.slots.size() || program_.slots[id].shape == nullptr ||
             (!program_.slots[id].is_exotic && program_.slots[id].count <= kMostScalars);
    };
    return is_plain(operation.instruction.result) &&
           std::ranges::all_of(operation.operands(), is_plain);
  }

  Id CaseOf(const Instruction& selection) const {
    const Value selector = registers_[as::Switch(selection).selector()];
    const size_t words = selector.width > 32 ? 2 : 1;
    for (size_t at = 2; at + words < selection.count; at += words + 1) {
      const uint64_t literal = uint64_t{selection[at + 1]} << 32 | selection[at];
      if (Truncate(literal, selector.width) == selector.Unsigned()) return selection[at + words];
    }
    return as::Switch(selection).default_label();
  }

  // Values wait in `passed_` while the place that they go to is not ready for them.
  void Pass(Id value) {
    const std::span<Scalar> scalars = registers_[value].scalars;
    if (supervisor_.Spend(scalars.size()) &&
        supervisor_.Grow(passed_peak_, passed_.size() + scalars.size(), sizeof(Scalar))) {
      passed_.insert(passed_.end(), scalars.begin(), scalars.end());
    }
  }

  // Gives the passed values to the instructions `op` that stand at `position`.
  void Receive(size_t position, Op op) {
    std::span<Scalar> left = passed_;
    ForEachLeading(position, op, [&](const Instruction& receiver) {
      const Value value = registers_[receiver.result];
      const size_t count = std::min(value.size(), left.size());
      value.Assign({.scalars = left.first(count)});
      left = left.subspan(count);
      Show(receiver.result);
    });
    passed_.clear();
  }

  template <typename Visit>
  void ForEachLeading(size_t position, Op op, Visit visit) const {
    for (; position < module_.code.size(); ++position) {
      const Instruction& instruction = module_.code[position];
      if (instruction.op == op) {
        visit(instruction);
      } else if (instruction.op != Op::Line && instruction.op != Op::NoLine &&
                 instruction.op != Op::Nop && instruction.op != Op::ExtInst) {
        return;
      }
    }
  }

  void Jump(Id label) {
    Frame& frame = running_->frames.back();
    frame.next = program_.slots[label].first;
    ForEachLeading(frame.next + 1, Op::Phi, [&](const Instruction& phi) {
      for (size_t at = 0; at < phi.count; at += 2) {
        if (phi[at + 1] == frame.block) return Pass(phi[at]);
      }
      supervisor_.Begin(phi);
      supervisor_.Fail(Fault::kUndefined, "the OpPhi has no value for the block that led to it");
    });
    Receive(frame.next + 1, Op::Phi);
  }

  void Call(Id function, ir::Words arguments) {
    for (const Id argument : arguments) Pass(argument);
    const Slot& callee = program_.slots[function];
    Invocation& invocation = *running_;
    const size_t first = invocation.scalars.size();
    const size_t frames = (invocation.frames.size() + 1) * sizeof(Frame) / sizeof(Scalar);
    if (!supervisor_.Grow(invocation.peak, first + callee.count + frames, sizeof(Scalar)) ||
        !supervisor_.Spend(callee.count / 16)) {
      return;
    }
    invocation.frames.push_back({.next = static_cast<size_t>(callee.first + 1),
                                 .first_scalar = first,
                                 .first_local = invocation.locals.size()});
    invocation.scalars.resize(first + callee.count);
    Resume(invocation);
    Receive(callee.first + 1, Op::FunctionParameter);
  }

  void Return(ir::Words values) {
    for (const Id value : values) Pass(value);
    Invocation& invocation = *running_;
    const Frame frame = invocation.frames.back();
    invocation.frames.pop_back();
    for (const Scalar local : std::span(invocation.locals).subspan(frame.first_local)) {
      memory_.Free(local);
    }
    invocation.locals.resize(frame.first_local);
    invocation.scalars.resize(frame.first_scalar);
    Resume(invocation);
    if (!invocation.frames.empty()) {
      const Id result = module_.code[invocation.frames.back().next - 1].result;
      registers_[result].Assign({.scalars = passed_});
      Show(result);
    }
    passed_.clear();
  }

  const ir::Module& module_;
  const Settings& settings_;
  const Job& job_;
  Supervisor supervisor_;
  Program program_;
  Memory memory_;
  Accesses accesses_;
  Variables variables_;
  std::vector<Scalar> constants_;
  Invocation* running_ = nullptr;
  Registers registers_ = {.program = &program_};
  std::vector<Scalar> passed_;
  size_t passed_peak_ = 0;
};

}  // namespace

std::optional<Fault> Run(const ir::Module& module, const Settings& settings, Job& job) {
  return Machine(module, settings, job).Run();
}

}  // namespace qptr::interpret
