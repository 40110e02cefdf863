#include "interpret/interpreter.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "interpret/accesses.h"
#include "interpret/dispatch.h"
#include "interpret/executor.h"
#include "interpret/imports.h"
#include "interpret/memory.h"
#include "interpret/program.h"
#include "interpret/supervisor.h"
#include "interpret/variables.h"
#include "interpret/wide.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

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
        dispatch_(PrepareDispatch(
            module, settings.entry_point.empty() ? job.entry_point : settings.entry_point, job,
            supervisor_)),
        program_(module),
        memory_(job, module.model.pointer_size, settings.fill, supervisor_),
        wide_(program_, supervisor_),
        accesses_(program_, memory_, wide_, supervisor_),
        variables_(program_, job, dispatch_, memory_, accesses_, supervisor_),
        executor_{program_, accesses_, variables_, wide_} {}

  std::optional<Fault> Run() {
    DefineConstants();
    const Triple size = GroupSize(registers_, dispatch_, job_, supervisor_);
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
        Start(invocations[index], {size, group, index});
      }
      RunGroup(invocations);
      variables_.EndGroup();
    }
    return supervisor_.fault();
  }

 private:
  void DefineConstants() {
    if (!supervisor_.Reserve(program_.constant_scalars, sizeof(Scalar))) return;
    if (program_.widest > WideIntegers::kMostBits) {
      return supervisor_.Fail(Fault::kUnsupported,
                              absl::StrCat("the interpreter knows no integer of more than ",
                                           WideIntegers::kMostBits, " bits"));
    }
    constants_.resize(program_.constant_scalars);
    registers_ = {&program_, {constants_}};
    for (const Instruction& constant : program_.constants) {
      Define(constant);
      const std::optional<uint32_t> id = module_.Find(constant.result, ir::Decoration::SpecId);
      if (id && dispatch_.constants.contains(*id))
        registers_[constant.result].Set(0, dispatch_.constants.at(*id));
    }
    for (const Instruction& constant : program_.constants) {
      if (constant.op == Op::QVariable && supervisor_.Begin(constant))
        variables_.Initialize(registers_, constant);
    }
    if (!job_.launch) CheckArrayLengths(program_, registers_, supervisor_);
  }

  void Start(Invocation& invocation, const Position& position) {
    invocation.position = position;
    invocation.globals.resize(program_.variable_scalars);
    Resume(invocation);
    for (const Instruction& global : program_.variables) Define(global);
    if (dispatch_.is_kernel) PassArguments();
    Enter(dispatch_.function);
  }

  void PassArguments() {
    std::vector<Instruction> parameters;
    program_.ForEachLeading(program_.slots[dispatch_.function].first + 1, Op::FunctionParameter,
                            [&](const Instruction& parameter) { parameters.push_back(parameter); });
    if (!supervisor_.Begin({}) || !CheckArgumentCount(*job_.launch, parameters.size(), supervisor_))
      return;
    for (size_t ordinal = 0; ordinal < parameters.size() && supervisor_.Begin(parameters[ordinal]);
         ++ordinal) {
      Pass(variables_.MakeArgument(parameters[ordinal], ordinal));
    }
  }

  // A barrier opens when every invocation that has not ended waits at one. After a trap, they
  // all end there.
  void RunGroup(std::vector<Invocation>& invocations) {
    has_trapped_ = false;
    std::vector<Invocation*> live;
    live.reserve(invocations.size());
    for (Invocation& invocation : invocations) live.push_back(&invocation);
    while (!live.empty() && supervisor_.Spend(live.size())) {
      const bool opens = std::ranges::all_of(live, &Invocation::waits);
      const bool stops = opens && has_trapped_;
      for (Invocation* invocation : live) {
        if (opens) invocation->waits = false;
        Resume(*invocation);
        if (stops) End();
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
        return Call(instruction, as::FunctionCall(instruction).function());
      case Op::FunctionPointerCallINTEL:
        return Call(instruction, FunctionAt(registers_[as::PointerUse(instruction).pointer()][0]));
      case Op::QTrap:
        return Trap(instruction);
      case Op::VariableLengthArrayINTEL:
        AllocateLocal(instruction.result, registers_[as::Unary(instruction).operand()].Unsigned(),
                      PointeeOf(module_, instruction.result));
        return;
      case Op::SaveMemoryINTEL:
        return registers_[instruction.result].Set(0, running_->locals.size() - frame.first_local);
      case Op::RestoreMemoryINTEL:
        return FreeLocals(frame.first_local +
                          Truncate(registers_[as::Unary(instruction).operand()].Unsigned(), 32));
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
      case Op::LifetimeStart:
      case Op::LifetimeStop:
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
    if (allocation.lack != nullptr && module_.Def(allocation.variable).op != Op::Function) return;
    settings_.watch({.value = id,
                     .bits = pointer.bits,
                     .variable = allocation.variable,
                     .offset = SignExtend(pointer.bits - allocation.address, value.width),
                     .is_address = pointer.provenance && allocation.variable == 0,
                     .buffer = allocation.buffer});
  }

  void Define(const Instruction& global) {
    if (supervisor_.Begin(global) && !Execute(global)) FailUnknown(global);
  }

  void FailUnknown(const Instruction& instruction) {
    supervisor_.Fail(Fault::kUnsupported, absl::StrCat("the interpreter does not know this ",
                                                       ir::OpName(instruction.op)));
  }

  Operation OperationOf(const Instruction& instruction) const {
    const bool is_nested = instruction.op == Op::SpecConstantOp;
    return {.registers = registers_,
            .instruction = instruction,
            .op = is_nested ? as::SpecConstantOp(instruction).opcode() : instruction.op,
            .first = is_nested ? 1U : 0U,
            .result = registers_[instruction.result],
            .undefined = settings_.fill * 0x0101'0101'0101'0101U};
  }

  bool Execute(const Instruction& instruction) {
    const Operation operation = OperationOf(instruction);
    if (!supervisor_.Spend(program_.Steps(instruction))) return true;
    if (instruction.op != Op::QVariable) {
      return executor_.Execute(operation, running_ != nullptr ? running_->position : Position{});
    }
    operation.result.Put(0, running_ == nullptr ? variables_.MakeProgramScope(operation)
                            : running_->frames.empty()
                                ? variables_.MakeGlobal(operation, running_->position)
                                : running_->locals.emplace_back(variables_.MakeLocal(operation)));
    return true;
  }

  // Gives `pointer` memory that lasts until the running function returns.
  Scalar AllocateLocal(Id pointer, uint64_t count, Id type) {
    const int64_t size = ir::SaturatingMultiply(std::min<uint64_t>(count, ir::kEndless),
                                                program_.shapes.Of(type).size);
    const Scalar memory =
        running_->locals.emplace_back(memory_.Allocate(pointer, size, /*is_shared=*/false));
    registers_[pointer].Put(0, memory);
    Show(pointer);
    return memory;
  }

  void FreeLocals(size_t first) {
    for (std::vector<Scalar>& locals = running_->locals; locals.size() > first; locals.pop_back()) {
      memory_.Free(locals.back());
    }
  }

  Id CaseOf(const Instruction& selection) {
    const Value selector = registers_[as::Switch(selection).selector()];
    const uint32_t bits = selector.shape != nullptr ? BitsOf(module_, *selector.shape) : 64;
    const size_t words = (size_t{bits} + 31) / 32;
    for (size_t at = 2; at + words < selection.count; at += words + 1) {
      const uint64_t literal =
          bits <= 64
              ? Truncate(uint64_t{selection[at + 1]} << 32 | selection[at], bits)
              : wide_.Encode(WideIntegers::Literal(selection.operands(at).first(words)), bits).bits;
      if (literal == selector.Unsigned()) return selection[at + words];
    }
    return as::Switch(selection).default_label();
  }

  // Values wait in `passed_` while the place that they go to is not ready for them.
  void Pass(Id value) { Pass(registers_[value].scalars); }
  void Pass(std::span<const Scalar> scalars) {
    if (supervisor_.Spend(scalars.size()) &&
        supervisor_.Grow(passed_peak_, passed_.size() + scalars.size(), sizeof(Scalar))) {
      passed_.insert(passed_.end(), scalars.begin(), scalars.end());
    }
  }

  // Gives the passed values to the instructions `op` that stand at `position`.
  void Receive(size_t position, Op op) {
    std::span<Scalar> left = passed_;
    program_.ForEachLeading(position, op, [&](const Instruction& receiver) {
      const Value value = registers_[receiver.result];
      const size_t count = std::min(value.size(), left.size());
      value.Assign({.scalars = left.first(count)});
      left = left.subspan(count);
      if (op == Op::Phi || !IsByValue(module_, receiver.result)) Show(receiver.result);
    });
    passed_.clear();
  }

  void Jump(Id label) {
    Frame& frame = running_->frames.back();
    frame.next = program_.slots[label].first;
    program_.ForEachLeading(frame.next + 1, Op::Phi, [&](const Instruction& phi) {
      for (size_t at = 0; at < phi.count; at += 2) {
        if (phi[at + 1] == frame.block) return Pass(phi[at]);
      }
      supervisor_.Begin(phi);
      supervisor_.Fail(Fault::kUndefined, "the OpPhi has no value for the block that led to it");
    });
    Receive(frame.next + 1, Op::Phi);
  }

  Id FunctionAt(Scalar pointer) {
    const Allocation& target = memory_.AllocationOf(memory_.Resolve(pointer));
    if (module_.Def(target.variable).op == Op::Function && target.address == pointer.bits)
      return target.variable;
    supervisor_.Fail(Fault::kUndefined, "the pointer that is called is to no function");
    return 0;
  }

  void Call(const Instruction& call, Id function) {
    if (supervisor_.fault()) return;
    if (!module_.IsKernel() ||
        program_.NextOp(program_.slots[function].first + 1) != Op::FunctionEnd) {
      for (const Id argument : as::FunctionCall(call).arguments()) Pass(argument);
      return Enter(function);
    }
    if (CallImport(OperationOf(call), accesses_, variables_)) return Show(call.result);
    if (program_.NextOp(running_->frames.back().next) == Op::Unreachable) return Trap(call);
    supervisor_.Fail(Fault::kUnsupported,
                     absl::StrCat(supervisor_.Name(function), " is an import, and has no body"));
  }

  void Trap(const Instruction& cause) {
    if (settings_.on_trap) settings_.on_trap(cause);
    has_trapped_ = true;
    End();
  }

  void End() {
    FreeLocals(0);
    running_->frames.clear();
    running_->scalars.clear();
    Resume(*running_);
  }

  void Enter(Id function) {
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
    program_.ForEachLeading(callee.first + 1, Op::FunctionParameter,
                            [&](const Instruction& parameter) {
                              if (!IsByValue(module_, parameter.result)) return;
                              const Id type = PointeeOf(module_, parameter.result);
                              const Scalar original = registers_[parameter.result][0];
                              accesses_.CopyBytes(AllocateLocal(parameter.result, 1, type),
                                                  original, program_.shapes.Of(type).size);
                            });
  }

  void Return(ir::Words values) {
    for (const Id value : values) Pass(value);
    Invocation& invocation = *running_;
    const Frame frame = invocation.frames.back();
    invocation.frames.pop_back();
    FreeLocals(frame.first_local);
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
  const Dispatch dispatch_;
  Program program_;
  Memory memory_;
  WideIntegers wide_;
  Accesses accesses_;
  Variables variables_;
  Executor executor_;
  std::vector<Scalar> constants_;
  Invocation* running_ = nullptr;
  bool has_trapped_ = false;  // In this workgroup.
  Registers registers_ = {.program = &program_};
  std::vector<Scalar> passed_;
  size_t passed_peak_ = 0;
};

}  // namespace

std::optional<Fault> Run(const ir::Module& module, const Settings& settings, Job& job) {
  const size_t given = job.buffers.size();
  std::optional<Fault> fault = Machine(module, settings, job).Run();
  job.buffers.resize(given);  // A launch adds buffers of its own.
  return fault;
}

}  // namespace qptr::interpret
