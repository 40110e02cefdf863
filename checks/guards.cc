#include "checks/guards.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "qptr/operations.h"

namespace qptr::ir::checks {
namespace {

constexpr size_t kMostNames = 3;

}  // namespace

void Guards::Emit(const Check& check, Id function) {
  function_ = function;
  check.index != 0 ? GuardIndex(check) : GuardAccess(check);
}

void Guards::TrapIf(Id condition, TrapKind kind, const std::string& message) {
  const Id fails = module_.NewId(), passes = module_.NewId();
  builder_.Emit(Op::BranchConditional, 0, {condition, fails, passes});
  editor_.StartPiece(fails);
  builder_.code.push_back(MakeTrap(
      module_, kind, absl::StrCat(message, " in ", names_.Name(function_)), builder_.origin));
  builder_.Emit(Op::Unreachable, 0, {});
  editor_.StartPiece(passes);
}

// An index has a sign, so one comparison without sign finds it on either side.
void Guards::GuardIndex(const Check& check) {
  const Id type = builder_.Uint(builder_.WidthOf(check.index) > 32 ? 64 : 32);
  const Id index = builder_.Resize(type, check.index, /*is_signed=*/true);
  if (check.count == 0 && check.length == 0) {
    return TrapIf(Test(Op::SLessThan, index, builder_.Constant(type, 0)), TrapKind::kOutOfBounds,
                  "an index is negative");
  }
  const Id count = check.length != 0 ? builder_.Resize(type, check.length, /*is_signed=*/false)
                                     : builder_.Constant(type, check.count);
  TrapIf(Test(Op::UGreaterThanEqual, index, count), TrapKind::kOutOfBounds,
         check.length != 0 ? "an index is outside its array"
                           : absl::StrCat("an index is outside its ", check.count, " elements"));
}

// As a word. No allocation is as large as the largest.
Id Guards::LengthOf(const Touch& touch) {
  if (touch.length == 0) return builder_.Constant(touch.bytes);
  const Id word = builder_.Uint();
  const Id low = builder_.Resize(word, touch.length, /*is_signed=*/false);
  if (builder_.WidthOf(touch.length) <= 32) return low;
  const Id most = builder_.Constant(module_.TypeOf(touch.length), UINT32_MAX);
  const Id is_huge = Test(Op::UGreaterThan, touch.length, most);
  return builder_.Select(word, is_huge, builder_.Constant(UINT32_MAX), low);
}

// A negative offset is a very large one.
Id Guards::IsOutside(Distance offset, Id size, Id bytes) {
  const Id whole = distances_.Whole(offset);
  const std::optional<int64_t> room = ConstantValue(module_, size);
  const std::optional<int64_t> taken = ConstantValue(module_, bytes);
  if (room && taken && *taken >= 0 && *room >= *taken)
    return distances_.IsAbove(whole, builder_.Constant(static_cast<uint32_t>(*room - *taken)));
  const Id is_short = Test(Op::ULessThan, size, bytes);
  return Test(Op::LogicalOr, is_short,
              distances_.IsAbove(whole, builder_.Apply2(Op::ISub, size, bytes)));
}

Id Guards::IsMisaligned(Distance distance, const Touch& touch) {
  const Id low = distances_.LowWord(distance.Plus(touch.lead));
  const Id bits = builder_.Apply(Op::BitwiseAnd, low, touch.alignment - 1);
  return Test(Op::INotEqual, bits, builder_.Constant(0));
}

// Compilers leave most arguments without a name, and then they have a number.
std::string Guards::NameOfTargets(Id pointer) {
  const Targets& targets = facts_.TargetsOf(pointer);
  if (targets.empty() || targets.size() > kMostNames) return "its allocation";
  std::vector<std::string> names;
  for (const PointerTarget& target : targets) {
    std::string& name = names.emplace_back(names_.Name(target.root));
    const Allocation* allocation = allocations_.Find(target.root);
    if (allocation == nullptr || name.size() < 2 || !absl::ascii_isdigit(name[1])) continue;
    if (allocation->argument != 0) name = absl::StrCat("argument ", allocation->argument - 1);
    if (allocation->argument == 0 && allocation->function != 0) name.insert(0, "the local ");
  }
  return absl::StrJoin(names, " or ");
}

void Guards::GuardAccess(const Check& check) {
  const Touch& touch = check.touch;
  const Id pointer = touch.pointer;
  const Origins& origins = facts_.Of(pointer);
  const bool is_lost = web_.IsLost(pointer);
  const std::string subject =
      touch.length != 0
          ? std::string(touch.noun)
          : absl::StrCat(touch.noun, " of ", touch.bytes, touch.bytes == 1 ? " byte" : " bytes");
  const Id bytes = LengthOf(touch);
  const Id zero = builder_.Constant(0);
  const Id is_made = touch.length != 0 ? Test(Op::INotEqual, bytes, zero) : 0;
  const auto trap_if = [&](Id condition, TrapKind kind, const std::string& predicate) {
    TrapIf(is_made != 0 ? Test(Op::LogicalAnd, is_made, condition) : condition, kind,
           absl::StrCat(subject, " ", predicate));
  };

  Distance offset, address;
  Id size = 0;
  if (is_lost || check.takes_aligned_address) address = shadows_.Of(pointer, kAddress);
  if (is_lost) {
    address = {distances_.Whole(address)};
    const Finding found = directory_.Search(pointer, address);
    offset = distances_.FromWord(found.offset);
    size = found.size;
  } else {
    offset = shadows_.Of(pointer, kOffset);
    if (check.of_bounds) size = shadows_.Of(pointer, kSize).value;
  }

  if (check.of_bounds && (origins.Has(Origins::kNull) || origins.MayBeAddress())) {
    const Id is_null =
        is_lost
            ? builder_.Emit(Op::LogicalNot, builder_.Bool(),
                            {distances_.IsAbove(address.value, builder_.Constant(kNullPage - 1))})
            : Test(Op::IEqual, size, zero);
    trap_if(is_null, TrapKind::kNull, "goes through a null pointer");
  }
  if (check.of_bounds) {
    trap_if(IsOutside(offset, size, bytes), TrapKind::kOutOfBounds,
            "is outside " + NameOfTargets(pointer));
  }
  if (!check.of_alignment) return;
  Id is_misaligned = IsMisaligned(offset, touch);
  if (check.takes_aligned_address)
    is_misaligned = Test(Op::LogicalAnd, is_misaligned, IsMisaligned(address, touch));
  trap_if(is_misaligned, TrapKind::kMisaligned,
          absl::StrCat("is not aligned to ", touch.alignment));
}

}  // namespace qptr::ir::checks
