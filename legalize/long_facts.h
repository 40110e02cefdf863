// Finds the integers of 64 bits whose low word says all there is to them. Internal.

#ifndef QPTR_LEGALIZE_LONG_FACTS_H_
#define QPTR_LEGALIZE_LONG_FACTS_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "analyze/range_slices.h"
#include "qptr/module.h"
#include "qptr/positions.h"

namespace qptr::ir {

// The ways in which extending a value's low word gives the value back.
using Fit = uint8_t;
inline constexpr Fit kFitsUnsigned = 1, kFitsSigned = 2;

// A value and the constant that is added to it, which is 0 if there is none or a huge one.
std::pair<Id, int64_t> TakeOffConstant(const Module& module, Id value);

// One pass over the code answers for most values. A range is solved only for a value that this
// pass leaves open, and that is not computed from 64 bits out of memory.
class LongFacts {
 public:
  explicit LongFacts(const Module& module);

  // Whether the value is a scalar integer of 64 bits.
  bool IsLong(Id value) const { return value < facts_.size() && facts_[value].is_long; }
  // Whether it is a vector that is extended to 64 bits, and has a component taken.
  bool IsExtendedVector(Id value) const {
    return value < facts_.size() && facts_[value].is_extended_vector;
  }
  // The instructions that define or name either kind.
  Positions FindMentions() const;
  // Whether the code has any scalar.
  bool any() const { return any_; }
  // What an extension, or a component of one, has extended. OpNop for any other value.
  Instruction ExtensionBehind(Id value) const;

  // What is plain from the value's definition.
  Fit Plain(Id value) const { return facts_[value].fit; }
  // With what has been solved by now.
  Fit Known(Id value) const;
  // Where `module.code[position]` runs. These may solve ranges.
  Fit At(Id value, uint32_t position);
  IntegerRange RangeAt(Id value, uint32_t position);

  // Whether the test for equality at `position` ends a loop, whose counter goes in even steps to a
  // limit that is less than 2^32 away. The low words then first agree when the values do.
  bool EndsShortCount(uint32_t position);

 private:
  // What a value is in `get_group_id(axis) * get_local_size(axis) + get_local_id(axis)`. That is
  // the global id without its offset, and Vulkan's has 32 bits. Another invocation's counts too.
  enum Role : uint8_t { kNoRole, kGroup, kSize, kGroupStart, kLocal, kGlobal };
  struct Fact {
    bool is_long : 1 = false;
    bool is_extended_vector : 1 = false;
    bool is_opaque : 1 = false;  // No analysis is likely to bound it.
    Fit fit : 2 = 0;
    uint8_t axis : 2 = 0;
    Role role = kNoRole;
  };

  void Define(const Instruction& instruction);
  Fact RoleOf(const Instruction& instruction) const;
  std::optional<int64_t> SizeAlong(uint32_t axis) const;
  Fit FitOf(const Instruction& instruction) const;
  bool EndsShortCount(uint32_t position, Id counter, Id limit);
  std::vector<uint32_t> FindWhereLocalsMatter() const;
  RangeSlices& ranges();

  const Module& module_;
  std::vector<Fact> facts_;
  bool any_ = false;
  std::optional<Instruction> size_mode_;  // The LocalSize of all entry points, if they share one.
  std::optional<RangeSlices> ranges_;
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_LONG_FACTS_H_
