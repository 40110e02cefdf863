// Internal: picks out the instructions that a pass cares about.

#ifndef QPTR_QPTR_POSITIONS_H_
#define QPTR_QPTR_POSITIONS_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>

#include "absl/container/fixed_array.h"
#include "qptr/module.h"
#include "qptr/prefetch.h"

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

// For a test that reads operands.
template <typename Test>
Positions PositionsByOperands(std::span<const Instruction> section, Test test) {
  return {section, [section, test](const Instruction& instruction) {
            FetchOperandsAhead(section, instruction);
            return test(instruction);
          }};
}

// As that, for one loop. They are found a stretch at a time, so that the loop meets what the
// test has just brought into the cache. The test may see what the loop has done before. The
// loop may replace instructions, but must not add or remove any.
template <typename Test>
class Scan {
 public:
  class Iterator {
   public:
    explicit Iterator(Scan& scan) : scan_(&scan), next_(scan.FindMore()) {}

    uint32_t operator*() const { return *next_; }
    bool operator==(std::default_sentinel_t /*end*/) const { return next_ == scan_->end_; }
    void operator++() {
      if (++next_ == scan_->end_) next_ = scan_->FindMore();
    }

   private:
    Scan* scan_;
    const uint32_t* next_;
  };

  Scan(std::span<const Instruction> section, Test test) : section_(section), test_(test) {}

  Iterator begin() { return Iterator(*this); }
  static std::default_sentinel_t end() { return {}; }

 private:
  static constexpr size_t kStretch = 1024;

  const uint32_t* FindMore() {
    const std::span<const Instruction> section = section_;
    const Test test = test_;
    uint32_t* end = found_.data();
    for (size_t at = scanned_; end == found_.data() && at < section.size(); scanned_ = at) {
      for (const size_t last = std::min(at + kStretch, section.size()); at < last; ++at) {
        FetchOperandsAhead(section, section[at]);
        *end = static_cast<uint32_t>(at);
        end += test(section[at]) ? 1 : 0;
      }
    }
    end_ = end;
    return found_.data();
  }

  const std::span<const Instruction> section_;
  const Test test_;
  size_t scanned_ = 0;
  const uint32_t* end_ = nullptr;
  std::array<uint32_t, kStretch> found_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_POSITIONS_H_
