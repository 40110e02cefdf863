// Internal: has a loop over a large module fetch what it will read a little later.
//
// Operands lie in as many places as there were passes that made them, and so do the entries of a
// function's ids in any table. No processor foresees that, so each would wait for memory.

#ifndef QPTR_QPTR_PREFETCH_H_
#define QPTR_QPTR_PREFETCH_H_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>

#include "qptr/module.h"

namespace qptr::ir {

// Code of no more instructions stays in the cache.
inline constexpr size_t kCachedCode = 1 << 15;

// How many instructions ahead a loop fetches operands.
inline constexpr ptrdiff_t kOperandsLead = 64;

// For a loop that reads the operands of most instructions of a section, of which `at` is one.
inline void FetchOperandsAhead(std::span<const Instruction> section, const Instruction& at) {
  if (section.size() > kCachedCode && &section.back() - &at >= kOperandsLead) [[unlikely]]
    __builtin_prefetch((&at)[kOperandsLead].words);
}

// The same for a loop that skips to `end`, from where it was.
inline void FetchOperandsAhead(std::span<const Instruction> section, size_t from, size_t end) {
  if (section.size() <= kCachedCode) return;
  for (size_t at = from; at < end; ++at) FetchOperandsAhead(section, section[at]);
}

// The same for a loop that runs backwards.
inline void FetchOperandsBehind(std::span<const Instruction> section, const Instruction& at) {
  if (section.size() > kCachedCode && &at - section.data() >= kOperandsLead) [[unlikely]]
    __builtin_prefetch((&at)[-kOperandsLead].words);
}

// For a loop over the code that also asks for the types of stored values, many of which are
// constants.
inline void FetchValuesAhead(const Module& module, const Instruction& at) {
  constexpr ptrdiff_t kLead = 24;
  const std::span<const Instruction> code = module.code;
  FetchOperandsAhead(code, at);
  if (code.size() > kCachedCode && &code.back() - &at >= kLead) [[unlikely]]
    module.FetchDefinition((&at)[kLead][1]);
}

// For a pass that is about to go through one function: its operands and its definitions.
inline void FetchFunction(const Module& module, std::span<const Instruction> function) {
  if (module.code.size() <= kCachedCode) return;
  for (const Instruction& instruction : function) {
    __builtin_prefetch(instruction.words);
    module.FetchDefinition(instruction.result);
  }
}

// Positions in a module's code, for a loop that reads the instructions there, their operands and
// the definitions of those. It must not remove any.
class FetchedAhead {
 public:
  enum Depth : uint8_t { kOperands, kDefinitions };  // How much of that the loop reads.

  class Iterator {
   public:
    Iterator(const Module& module, Words positions, Depth depth, Words by_id)
        : module_(&module),
          depth_(depth),
          by_id_(by_id),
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
      if (near[0] < by_id_.size()) __builtin_prefetch(&by_id_[near[0]]);
    }

    const Module* module_;
    Depth depth_;
    Words by_id_;
    const uint32_t *next_, *end_, *fetching_end_;
  };

  FetchedAhead(const Module& module, Words positions, Depth depth = kDefinitions)
      : first_(module, positions, depth, {}) {}
  // For a loop that also looks each first operand up in a table.
  FetchedAhead(const Module& module, Words positions, Words by_id)
      : first_(module, positions, kDefinitions, by_id) {}

  Iterator begin() const { return first_; }
  static std::default_sentinel_t end() { return {}; }

 private:
  Iterator first_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_PREFETCH_H_
