// Internal: picks out the instructions that a pass cares about.

#ifndef QPTR_QPTR_POSITIONS_H_
#define QPTR_QPTR_POSITIONS_H_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>

#include "absl/container/fixed_array.h"
#include "qptr/instruction.h"

namespace qptr::ir {

// The places in a section of the instructions that pass a test, in order.
//
// A loop that branches on each opcode spends most of its time on mispredictions. This one has no
// branch if the test has none, and the loop over its result meets only what it wants.
class Positions {
 public:
  template <typename Test>
  Positions(std::span<const Instruction> section, Test test) : positions_(section.size()) {
    uint32_t* const positions = positions_.data();
    size_t size = 0;
    for (size_t at = 0; at < section.size(); ++at) {
      positions[size] = static_cast<uint32_t>(at);
      size += test(section[at]) ? 1 : 0;
    }
    size_ = size;
  }

  const uint32_t* begin() const { return positions_.data(); }
  const uint32_t* end() const { return begin() + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 private:
  static constexpr size_t kUsualSection = 512;

  absl::FixedArray<uint32_t, kUsualSection> positions_;
  size_t size_ = 0;
};

template <Op... kOps>
Positions PositionsOf(std::span<const Instruction> section) {
  return {section, [](const Instruction& instruction) { return IsOneOf<kOps...>(instruction.op); }};
}

// The same positions, for a loop that reads the instructions there and their operands. Both lie too
// far apart for the processor to foresee, so in a large module each would wait for memory.
class FetchedAhead {
 public:
  class Iterator {
   public:
    Iterator(const Instruction* section, Words rest) : section_(section), rest_(rest) {}

    uint32_t operator*() const { return rest_.front(); }
    bool operator==(std::default_sentinel_t /*end*/) const { return rest_.empty(); }
    void operator++() {
      rest_ = rest_.subspan(1);
      if (rest_.size() <= 2 * kLead) return;
      __builtin_prefetch(&section_[rest_[2 * kLead]]);
      __builtin_prefetch(section_[rest_[kLead]].words);
    }

   private:
    static constexpr size_t kLead = 12;

    const Instruction* section_;
    Words rest_;
  };

  // The section must not move during the loop.
  FetchedAhead(std::span<const Instruction> section, Words positions)
      : first_(section.data(), positions) {}

  Iterator begin() const { return first_; }
  static std::default_sentinel_t end() { return {}; }

 private:
  Iterator first_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_POSITIONS_H_
