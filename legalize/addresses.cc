#include "legalize/addresses.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "legalize/editing.h"
#include "qptr/builder.h"
#include "qptr/named_operands.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

constexpr int kMostAddends = 8;

// Sums of 64-bit integers wrap just as addresses do, so each step here is exact.
class AddressRecovery {
 public:
  explicit AddressRecovery(Module& module) : module_(module), builder_(module) {}

  void Run(const absl::flat_hash_set<Id>& chosen) {
    const Id first_new = module_.bound();
    builder_.Reserve();
    for (const Instruction& instruction : module_.code) {
      builder_.origin = instruction.origin;
      if (chosen.contains(instruction.result)) {
        builder_.EmitAs(instruction.result, Op::QOffset, instruction.type,
                        {PointerAt(as::QFromAddress(instruction).address(), kMostAddends), 0, 0});
      } else {
        builder_.code.push_back(instruction);
      }
    }
    builder_.Commit();
    RemoveUnused(module_, [&](Id id) { return id >= first_new || bypassed_.contains(id); });
  }

  bool IsComputed(Id integer) const {
    const Instruction definition = module_.Def(integer);
    if (builder_.WidthOf(integer) != 64 || module_.Def(definition.type).op != Op::TypeInt)
      return false;
    return definition.op == Op::QToAddress || SideOfOffset(definition).has_value();
  }

 private:
  bool LooksLikeOffset(Id integer) const {
    const Op op = module_.Def(integer).op;
    return op == Op::Constant || op == Op::IMul || op == Op::ShiftLeftLogical ||
           op == Op::UConvert || op == Op::SConvert;
  }

  // Which operand of a sum is the offset.
  std::optional<size_t> SideOfOffset(const Instruction& sum) const {
    if (sum.op == Op::ISub && ConstantValue(module_, as::Binary(sum).right())) return 1;
    if (sum.op != Op::IAdd) return std::nullopt;
    if (ConstantValue(module_, as::Binary(sum).left())) return 0;
    if (LooksLikeOffset(as::Binary(sum).right())) return 1;
    return LooksLikeOffset(as::Binary(sum).left()) ? std::optional<size_t>(0) : std::nullopt;
  }

  Id PointerAt(Id integer, int addends) {
    const as::QToAddress definition(module_.Def(integer));
    if (addends == 0 || !IsComputed(integer)) return builder_.FromAddress(integer);
    bypassed_.insert(integer);
    if (definition.op == Op::QToAddress) return definition.pointer();
    const size_t side = *SideOfOffset(definition);
    const Id base = PointerAt(definition[1 - side], addends - 1);
    if (const auto constant = ConstantValue(module_, definition[side])) {
      const auto bytes = static_cast<uint64_t>(*constant);
      return builder_.Offset(base,
                             static_cast<int64_t>(definition.op == Op::ISub ? -bytes : bytes));
    }
    const as::Binary scaled(module_.Def(definition[side]));
    const size_t factor_side =
        scaled.op == Op::IMul && ConstantValue(module_, scaled.left()) ? 0 : 1;
    int64_t factor = ConstantValue(module_, scaled[factor_side]).value_or(0);
    if (scaled.op == Op::ShiftLeftLogical) factor = factor > 0 && factor < 30 ? 1 << factor : 0;
    if ((scaled.op != Op::IMul && scaled.op != Op::ShiftLeftLogical) || factor <= 0 ||
        factor >= 1 << 30) {
      return builder_.Step(base, scaled.result, 1);
    }
    bypassed_.insert(scaled.result);
    return builder_.Step(base, scaled[1 - factor_side], static_cast<uint32_t>(factor));
  }

  Module& module_;
  Builder builder_;
  absl::flat_hash_set<Id> bypassed_;
};

}  // namespace

bool RecoverAddressArithmetic(Module& module, const Pointers& pointers) {
  const auto is_long = [](const Instruction& type) {
    return type.op == Op::TypeInt && as::TypeInt(type).width() == 64;
  };
  if (!module.MayHaveAddresses() || std::ranges::none_of(module.globals, is_long)) return false;
  AddressRecovery recovery(module);
  absl::flat_hash_set<Id> chosen;
  for (const uint32_t position : FetchedAhead(module, pointers.accesses)) {
    const as::QFromAddress base(
        module.Def(pointers.places.Base(as::PointerUse(module.code[position]).pointer())));
    if (base.op == Op::QFromAddress && DeclaredType(module, base.result) == 0 &&
        recovery.IsComputed(base.address())) {
      chosen.insert(base.result);
    }
  }
  if (!chosen.empty()) recovery.Run(chosen);
  return !chosen.empty();
}

}  // namespace qptr::ir
