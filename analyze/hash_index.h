// Finds items by their hashes, where the caller keeps the items and numbers them from 1. Internal.

#ifndef QPTR_ANALYZE_HASH_INDEX_H_
#define QPTR_ANALYZE_HASH_INDEX_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace qptr::ir {

// Stirs `word` into `hash`, so that each of its bits reaches the low ones.
inline uint64_t Stir(uint64_t hash, uint64_t word) {
  const __uint128_t product = __uint128_t{hash ^ word} * 0x9E37'79B9'7F4A'7C15;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// Unlike a hash set, it hashes an item once, and grows without looking at any.
class HashIndex {
 public:
  explicit HashIndex(size_t expected) : slots_(std::bit_ceil(2 * std::max<size_t>(expected, 16))) {}

  // The number for which `matches(number)` holds. If there is none, `next` is entered and given.
  template <typename Matches>
  uint32_t FindOrAdd(uint64_t hash, uint32_t next, Matches matches) {
    if (2 * count_ >= slots_.size()) Grow();
    hash = Stir(hash, reinterpret_cast<uintptr_t>(this));  // So that no input can aim at a slot.
    Slot& slot = Probe(static_cast<uint32_t>(hash), matches);
    if (slot.number != 0) return slot.number;
    slot = {static_cast<uint32_t>(hash), next};
    ++count_;
    return next;
  }

 private:
  struct Slot {
    uint32_t hash;
    uint32_t number;
  };

  // At most half of the slots are taken, so this ends.
  template <typename Matches>
  Slot& Probe(uint32_t hash, Matches matches) {
    for (size_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.number == 0 || (slot.hash == hash && matches(slot.number))) return slot;
    }
  }

  void Grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(4 * slots_.size()))) {
      if (slot.number != 0) Probe(slot.hash, [](uint32_t) { return false; }) = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t count_ = 0;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_HASH_INDEX_H_
