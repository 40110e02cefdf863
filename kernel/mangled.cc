#include "kernel/mangled.h"

#include <algorithm>
#include <charconv>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "kernel/editing.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

struct Atomic {
  std::string_view name;
  uint32_t values;  // After the pointer.
  Op if_signed;
  Op if_unsigned = if_signed;
};

constexpr Atomic kAtomics[] = {
    {"inc", 0, Op::AtomicIIncrement},
    {"dec", 0, Op::AtomicIDecrement},
    {"add", 1, Op::AtomicIAdd},
    {"sub", 1, Op::AtomicISub},
    {"and", 1, Op::AtomicAnd},
    {"or", 1, Op::AtomicOr},
    {"xor", 1, Op::AtomicXor},
    {"xchg", 1, Op::AtomicExchange},
    {"min", 1, Op::AtomicSMin, Op::AtomicUMin},
    {"max", 1, Op::AtomicSMax, Op::AtomicUMax},
    {"cmpxchg", 2, Op::AtomicCompareExchange},
};

// OpenCL's flags of a fence, as memory semantics.
uint32_t FenceSemantics(const Module& module, Id flags) {
  using enum spv::MemorySemanticsMask;
  const int64_t bits = ConstantValue(module, flags).value_or(-1);
  return Word(AcquireRelease) | ((bits & 1) != 0 ? Word(WorkgroupMemory) : 0) |
         ((bits & 2) != 0 ? Word(CrossWorkgroupMemory) : 0) |
         ((bits & 4) != 0 ? Word(ImageMemory) : 0);
}

// Of OpenCL C 2.0's `atomic_fetch_min` and `_max`, whose orders are C's numbers. Any other order
// is taken for the strongest, and the scope follows from the pointer later.
Instruction UnmangledFetch(Builder& builder, const Instruction& call, std::string_view symbol,
                           bool is_minimum) {
  Module& module = builder.module();
  const Words arguments = as::FunctionCall(call).arguments();
  if (arguments.size() < 2 || !IsPointer(module, arguments.front()) ||
      module.Def(call.type).op != Op::TypeInt)
    return call;
  const bool is_relaxed = arguments.size() > 2 && ConstantValue(module, arguments[2]) == 0;
  const bool is_signed =
      absl::StrContains(symbol, "_Atomici") || absl::StrContains(symbol, "_Atomicl");
  const Atomic* atomic = std::ranges::find(kAtomics, is_minimum ? "min" : "max", &Atomic::name);
  const Id scope = builder.Constant(Word(spv::Scope::Device));
  const Id semantics =
      builder.Constant(is_relaxed ? 0 : Word(spv::MemorySemanticsMask::AcquireRelease));
  return module.Make(is_signed ? atomic->if_signed : atomic->if_unsigned, call.type, call.result,
                     {arguments.front(), scope, semantics, arguments[1]}, call.origin);
}

}  // namespace

// "_Z", the length of the name, the name, and a code for each parameter's type.
std::string_view PlainName(std::string_view symbol) {
  if (!absl::ConsumePrefix(&symbol, "_Z")) return {};
  size_t length = 0;
  const char* name = std::from_chars(symbol.data(), symbol.data() + symbol.size(), length).ptr;
  return symbol.substr(name - symbol.data(), length);
}

Instruction UnmangledQuery(Module& module, const Instruction& call) {
  const Words arguments = as::FunctionCall(call).arguments();
  if (arguments.size() != 1 || !IsPointer(module, arguments.front())) return call;
  const std::string_view symbol =
      ImportName(module, as::FunctionCall(call).function()).value_or("");
  if (PlainName(symbol) == "get_fence" && module.Def(call.type).op == Op::TypeInt)
    return module.Make(Op::GenericPtrMemSemantics, call.type, call.result, arguments, call.origin);
  const StorageClass storage = symbol == "__to_global"    ? StorageClass::CrossWorkgroup
                               : symbol == "__to_local"   ? StorageClass::Workgroup
                               : symbol == "__to_private" ? StorageClass::Function
                                                          : StorageClass::Max;
  if (storage == StorageClass::Max || !IsPointer(module, call.result)) return call;
  return module.Make(Op::GenericCastToPtrExplicit, call.type, call.result,
                     {arguments.front(), Word(storage)}, call.origin);
}

Instruction Unmangled(Builder& builder, const Instruction& call) {
  Module& module = builder.module();
  const std::string_view symbol =
      ImportName(module, as::FunctionCall(call).function()).value_or("");
  std::string_view name = PlainName(symbol);
  const Words arguments = as::FunctionCall(call).arguments();
  if (name.empty() || arguments.empty()) return call;

  if (name == "mem_fence" || name == "read_mem_fence" || name == "write_mem_fence") {
    const Id scope = builder.Constant(Word(spv::Scope::Device));
    return module.Make(Op::MemoryBarrier, 0, 0,
                       {scope, builder.Constant(FenceSemantics(module, arguments.front()))},
                       call.origin);
  }
  if (name == "sub_group_barrier") {
    // A second argument may widen the memory's scope.
    const spv::Scope memory = arguments.size() > 1 ? spv::Scope::Device : spv::Scope::Subgroup;
    return module.Make(
        Op::ControlBarrier, 0, 0,
        {builder.Constant(Word(spv::Scope::Subgroup)), builder.Constant(Word(memory)),
         builder.Constant(FenceSemantics(module, arguments.front()))},
        call.origin);
  }
  absl::ConsumeSuffix(&name, "_explicit");
  if (name == "atomic_fetch_min" || name == "atomic_fetch_max")
    return UnmangledFetch(builder, call, symbol, name.ends_with("min"));
  if (!absl::ConsumePrefix(&name, "atomic_") && !absl::ConsumePrefix(&name, "atom_")) return call;
  const Atomic* atomic = std::ranges::find(kAtomics, name, &Atomic::name);
  const Op type = module.Def(call.type).op;
  if (atomic == std::end(kAtomics) || arguments.size() != 1 + atomic->values ||
      !IsPointer(module, arguments.front()) ||
      (type != Op::TypeInt && (type != Op::TypeFloat || atomic->if_signed != Op::AtomicExchange))) {
    return call;
  }
  const Id relaxed = builder.Constant(0);
  Operands operands = {arguments.front(), builder.Constant(Word(spv::Scope::Device)), relaxed};
  if (atomic->values == 2) operands.push_back(relaxed);
  // OpenCL names the comparator first, and SPIR-V last.
  operands.insert(operands.end(), arguments.rbegin(), arguments.rend() - 1);
  const bool is_signed = symbol.ends_with('i') || symbol.ends_with('l');
  return module.Make(is_signed ? atomic->if_signed : atomic->if_unsigned, call.type, call.result,
                     operands, call.origin);
}

}  // namespace qptr::ir
