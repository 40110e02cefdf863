// Internal: picks out the instructions that a pass cares about.

#ifndef QPTR_QPTR_POSITIONS_H_
#define QPTR_QPTR_POSITIONS_H_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>

#include "absl/container/fixed_array.h"
#include "qptr/module.h"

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

// Code of no more instructions stays in the cache.
inline constexpr size_t kCachedCode = 1 << 15;

// For a loop over all of a large module's code that asks for the types of stored values, many of
// which are constants.
inline void FetchValueAhead(const Module& module, const Instruction& in_code) {
  constexpr ptrdiff_t kLead = 24;
  const std::span<const Instruction> code = module.code;
  if (code.size() > kCachedCode && code.data() + code.size() - &in_code > kLead) [[unlikely]]
    module.FetchDefinition((&in_code)[kLead][1]);
}

// Positions in a module's code, for a loop that reads the instructions there, their operands and
// the definitions of those. All lie too far apart for the processor to foresee, so in a large
// module each would wait for memory.
class FetchedAhead {
 public:
  enum Depth : uint8_t { kOperands, kDefinitions };  // How much of that the loop reads.

  class Iterator {
   public:
    Iterator(const Module& module, Words positions, Depth depth)
        : module_(&module),
          depth_(depth),
          next_(positions.data()),
          end_(next_ + positions.size()),
          fetching_end_(module.code.size() > kCachedCode && positions.size() > 3 * kLead
                            ? end_ - 3 * kLead
                            : next_) {}

    uint32_t operator*() const { return *next_; }
    bool operator==(std::default_sentinel_t /*end*/) const { return next_ == end_; }
    void operator++() {
      if (++next_ < fetching_end_) [[unlikely]]
        Fetch();
    }

   private:
    static constexpr size_t kLead = 16;

    // Each step reads what the one before has fetched by now.
    void Fetch() const {
      const Instruction* const code = module_->code.data();
      __builtin_prefetch(&code[next_[3 * kLead]]);
      __builtin_prefetch(code[next_[2 * kLead]].words);
      if (depth_ == kOperands) return;
      const Instruction& near = code[next_[kLead]];
      for (const Id id : {near.result, near[0], near[1]}) module_->FetchDefinition(id);
    }

    const Module* module_;
    Depth depth_;
    const uint32_t *next_, *end_, *fetching_end_;
  };

  FetchedAhead(const Module& module, Words positions, Depth depth = kDefinitions)
      : first_(module, positions, depth) {}

  Iterator begin() const { return first_; }
  static std::default_sentinel_t end() { return {}; }

 private:
  Iterator first_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_POSITIONS_H_
