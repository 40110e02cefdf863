#include "interpret/imports.h"

#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "interpret/arithmetic.h"
#include "qptr/named_operands.h"

namespace qptr::interpret {
namespace {

using ir::Op;

struct AtomicName {
  std::string_view name;
  Op op;
  Op signed_op = op;
};

constexpr AtomicName kAtomics[] = {
    {"add", Op::AtomicIAdd},
    {"sub", Op::AtomicISub},
    {"inc", Op::AtomicIIncrement},
    {"dec", Op::AtomicIDecrement},
    {"min", Op::AtomicUMin, Op::AtomicSMin},
    {"max", Op::AtomicUMax, Op::AtomicSMax},
    {"and", Op::AtomicAnd},
    {"or", Op::AtomicOr},
    {"xor", Op::AtomicXor},
    {"xchg", Op::AtomicExchange},
    {"cmpxchg", Op::AtomicCompareExchange},
};

std::string_view LinkageName(const ir::Module& module, ir::Id function) {
  std::string_view name;
  module.ForEachOwnAnnotation(function, [&](const ir::Instruction& annotation) {
    if (annotation.op == Op::Decorate &&
        ir::as::Decorate(annotation).decoration() == ir::Decoration::LinkageAttributes) {
      name = ir::DecodeString(annotation.operands(ir::as::Decorate::kDecoration + 1));
    }
  });
  return name;
}

// The identifier in "_Z<length><identifier><parameters>".
std::string_view Identifier(std::string_view mangled) {
  if (!absl::ConsumePrefix(&mangled, "_Z")) return {};
  size_t length = 0;
  for (; !mangled.empty() && mangled[0] >= '0' && mangled[0] <= '9'; mangled.remove_prefix(1)) {
    length = 10 * length + (mangled[0] - '0');
  }
  return mangled.substr(0, length);
}

constexpr size_t kPointer = ir::as::FunctionCall::kArguments;

// `to_global` and its kin, whose names are not mangled.
bool CastIfOfClass(const Operation& call, std::string_view symbol, Variables& variables) {
  using enum ir::StorageClass;
  const ir::StorageClass storage = symbol == "__to_global"    ? CrossWorkgroup
                                   : symbol == "__to_local"   ? Workgroup
                                   : symbol == "__to_private" ? Function
                                                              : Max;
  if (storage == Max) return false;
  const Scalar pointer = call[kPointer][0];
  call.result.Put(0, variables.ClassOf(pointer) == storage ? pointer : Scalar{});
  return true;
}

// `convert_half` and `convert_double`. The symbol ends in the code of the operand's component.
void ConvertToFloat(const Operation& call, std::string_view name, std::string_view symbol) {
  using enum spv::FPRoundingMode;
  const spv::FPRoundingMode mode = name.ends_with("_rtz")   ? RTZ
                                   : name.ends_with("_rtp") ? RTP
                                   : name.ends_with("_rtn") ? RTN
                                                            : RTE;
  const Value from = call[ir::as::FunctionCall::kArguments];
  const bool is_float = symbol.ends_with("Dh") || absl::StrContains("fd", symbol.back());
  if (is_float && from.width == call.result.width) return call.result.Assign(from);
  for (size_t i = 0; i < call.result.size(); ++i) {
    long double number = from.Unsigned(i);
    if (absl::StrContains("csil", symbol.back())) number = from.Signed(i);
    if (is_float) number = from.Float(i);
    call.result.Set(i, EncodeRounded(number, call.result.width, mode));
  }
}

}  // namespace

bool CallImport(const Operation& call, Accesses& accesses, Variables& variables) {
  const std::string_view mangled = LinkageName(call.registers.program->module,
                                               ir::as::FunctionCall(call.instruction).function());
  if (CastIfOfClass(call, mangled, variables)) return true;
  std::string_view name = Identifier(mangled);
  if (name == "mem_fence" || name == "read_mem_fence" || name == "write_mem_fence") return true;
  if (name.starts_with("convert_half") || name.starts_with("convert_double")) {
    ConvertToFloat(call, name, mangled);
    return true;
  }
  if (!absl::ConsumePrefix(&name, "atomic_") && !absl::ConsumePrefix(&name, "atom_")) return false;
  // OpenCL C 2.0's have their order and scope after the value.
  const bool is_fetch = absl::ConsumePrefix(&name, "fetch_");
  absl::ConsumeSuffix(&name, "_explicit");
  for (const AtomicName& atomic : kAtomics) {
    if (name != atomic.name) continue;
    const bool is_signed =
        is_fetch ? absl::StrContains(mangled, "_Atomici") || absl::StrContains(mangled, "_Atomicl")
                 : mangled.back() == 'i' || mangled.back() == 'l';
    // The new value comes last, and any comparator before it.
    accesses.Update(is_signed ? atomic.signed_op : atomic.op, call[kPointer][0],
                    call[is_fetch ? kPointer + 1 : call.instruction.count - 1], call[kPointer + 1],
                    call.result);
    return true;
  }
  return false;
}

}  // namespace qptr::interpret
