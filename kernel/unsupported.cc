#include "kernel/unsupported.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernel/editing.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/op_table.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

struct Construct {
  std::string_view what;
  std::string_view hint;
};

constexpr Construct kPipes = {"pipes", "pass the data through a buffer, with atomics for its ends"};
constexpr Construct kEnqueue = {"device-side enqueue",
                                "write the work to a buffer, and dispatch it from the host"};
constexpr Construct kAssembly = {"inline assembly", "write it in the source language"};
constexpr Construct kMatrices = {"cooperative matrices in converted kernels",
                                 "write the product as loops"};
constexpr Construct kOther = {"this extension", "use what core OpenCL C has instead"};

// The instructions of extensions that Vulkan has too, or that a later pass removes.
bool IsKnownExtension(Op op) {
  switch (op) {
    case Op::SDot:
    case Op::UDot:
    case Op::SUDot:
    case Op::SDotAccSat:
    case Op::UDotAccSat:
    case Op::SUDotAccSat:
    case Op::AtomicFAddEXT:
    case Op::AtomicFMinEXT:
    case Op::AtomicFMaxEXT:
    case Op::GroupNonUniformRotateKHR:
    case Op::ReadClockKHR:
    case Op::ConstantFunctionPointerINTEL:
    case Op::FunctionPointerCallINTEL:
    case Op::VariableLengthArrayINTEL:
    case Op::SaveMemoryINTEL:
    case Op::RestoreMemoryINTEL:
      return true;
    default:
      return false;
  }
}

std::optional<Construct> ConstructOf(Op op) {
  constexpr uint32_t kFirstOfExtension = 4096;
  const OpClass op_class = ClassOf(op);
  if (op_class == OpClass::kPipe || op == Op::TypePipe || op == Op::TypeReserveId ||
      op == Op::TypePipeStorage)
    return kPipes;
  if (op_class == OpClass::kDeviceSideEnqueue || op == Op::TypeQueue || op == Op::TypeDeviceEvent)
    return kEnqueue;
  if (op == Op::NamedBarrierInitialize || op == Op::MemoryNamedBarrier ||
      op == Op::TypeNamedBarrier)
    return kOther;
  if (Word(op) < kFirstOfExtension || Word(op) >= grammar::kSpirvOpcodeEnd || IsKnownExtension(op))
    return std::nullopt;
  if (op == Op::AsmINTEL || op == Op::AsmCallINTEL || op == Op::AsmTargetINTEL) return kAssembly;
  return OpName(op).find("CooperativeMatrix") != std::string_view::npos ? kMatrices : kOther;
}

bool IsChecked(Op op) {
  return ConstructOf(op).has_value() ||
         IsOneOf<Op::Function, Op::FunctionCall, Op::ConstantFunctionPointerINTEL, Op::QVariable,
                 Op::ExtInst>(op);
}

class Refuser {
 public:
  Refuser(const Module& module, Reporter& reporter)
      : module_(module), reporter_(reporter), has_body_(module.bound()) {}

  void Run() {
    const Positions code = PositionsWhere<IsChecked>(module_.code);
    MarkBodies(code);
    for (const Instruction& entry : module_.entry_points) CheckEntryPoint(entry);
    const Positions globals = PositionsWhere<IsChecked>(module_.globals);
    // A value of such a type is refused whatever makes it.
    const bool has_refused_type =
        std::ranges::any_of(globals, [&](uint32_t at) { return IsType(module_.globals[at].op); });
    const auto check = [&](const std::vector<Instruction>& section, const auto& suspects) {
      if (!has_refused_type) {
        for (const uint32_t at : suspects) Check(section[at]);
        return;
      }
      for (const Instruction& at : section) {
        if (!IsType(at.op)) Check(at);
      }
    };
    // Code has source lines, and what is global is reported only if no code is at fault.
    check(module_.code, FetchedAhead(module_, code, FetchedAhead::kOperands));
    if (!reporter_.failed()) check(module_.globals, globals);
  }

 private:
  void MarkBodies(const Positions& positions) {
    const std::vector<Instruction>& code = module_.code;
    for (const uint32_t at : positions) {
      if (code[at].op == Op::Function) has_body_[code[at].result] = HasBody(code, at);
    }
  }

  void Refuse(const Instruction& at, std::string message, std::string_view hint) {
    reporter_.Error(Problem::kInexpressible, at, std::move(message), std::string(hint));
  }

  void RefuseImport(const Instruction& at, Id id) {
    Refuse(at,
           absl::StrCat("the kernel needs '", ImportName(module_, id).value_or(reporter_.Name(id)),
                        "', an import, and Vulkan links nothing"),
           "define it in the same source, or link the modules first with spirv-link or llvm-link");
  }

  void CheckEntryPoint(const Instruction& at) {
    using Mode = spv::ExecutionMode;
    if (at.op == Op::EntryPoint) {
      const Id function = as::EntryPoint(at).entry_point();
      if (!has_body_[function]) RefuseImport(at, function);
      if (module_.Def(module_.TypeOf(function)).op != Op::TypeVoid)
        reporter_.Error(Problem::kMalformed, at, "a kernel returns a value",
                        "write it to a buffer instead");
      return;
    }
    const Mode mode = as::ExecutionMode(at).mode();
    if (mode == Mode::SubgroupsPerWorkgroup || mode == Mode::SubgroupsPerWorkgroupId ||
        mode == Mode::SubgroupSize) {
      Refuse(
          at, "a shader cannot require a number or a size of subgroups",
          "leave that out, and have the host ask for a subgroup size when it makes the pipeline");
    } else if (mode == Mode::Initializer || mode == Mode::Finalizer) {
      Refuse(at, "Vulkan runs no initializer or finalizer",
             "make it a plain kernel, and dispatch it from the host");
    }
  }

  void Check(const Instruction& at) {
    for (const Op op : {at.op, module_.Def(at.type).op}) {
      const std::optional<Construct> construct = ConstructOf(op);
      if (!construct) continue;
      return Refuse(at,
                    absl::StrCat(OpName(op), " has no Vulkan form: there is no support for ",
                                 construct->what),
                    construct->hint);
    }
    if (at.op == Op::FunctionCall || at.op == Op::ConstantFunctionPointerINTEL) {
      if (!has_body_[as::FunctionCall(at).function()])
        RefuseImport(at, as::FunctionCall(at).function());
    } else if (at.op == Op::QVariable) {
      if (ImportName(module_, at.result) && !module_.Has(at.result, Decoration::BuiltIn))
        RefuseImport(at, at.result);
    } else if (at.op == Op::ExtInst) {
      const Id set = as::ExtInst(at).set();
      if (const ExtSet kind = SetOf(module_, set);
          kind != ExtSet::kOpenCl && kind != ExtSet::kOther)
        return;
      Refuse(at,
             absl::StrCat("this instruction of '", DecodeString(module_.Def(set).operands()),
                          "' has no Vulkan form"),
             kOther.hint);
    }
  }

  const Module& module_;
  Reporter& reporter_;
  std::vector<bool> has_body_;
};

}  // namespace

void RefuseUnsupported(const Module& module, Reporter& reporter) {
  Refuser(module, reporter).Run();
}

}  // namespace qptr::ir
