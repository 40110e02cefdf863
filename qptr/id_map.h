// A side table for some of a module's ids, or of any other dense numbers.

#ifndef QPTR_QPTR_ID_MAP_H_
#define QPTR_QPTR_ID_MAP_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace qptr::ir {

// Values lie in the order that they were added, so a pass over the code also passes over them in
// order, where a hash table would miss the cache. Adding a value may move the others.
template <typename Value>
class IdMap {
 public:
  bool empty() const { return values_.empty(); }
  const std::vector<Value>& values() const { return values_; }

  bool contains(uint32_t id) const { return id < numbers_.size() && numbers_[id] != 0; }
  // Null if `id` has no value.
  const Value* Find(uint32_t id) const {
    return contains(id) ? &values_[numbers_[id] - 1] : nullptr;
  }
  Value* Find(uint32_t id) { return contains(id) ? &values_[numbers_[id] - 1] : nullptr; }
  Value ValueOr(uint32_t id, Value missing = {}) const {
    return contains(id) ? values_[numbers_[id] - 1] : missing;
  }

  // Makes room for `count` values of ids below `bound`.
  void Reserve(uint32_t bound, size_t count) {
    if (bound > numbers_.size()) numbers_.resize(bound);
    values_.reserve(count);
  }

  // Adds an empty value if `id` has none.
  Value& operator[](uint32_t id) { return contains(id) ? values_[numbers_[id] - 1] : Add(id); }

 private:
  // Enough for most shaders, whose tables then never grow.
  static constexpr size_t kSpareIds = 96, kFirstValues = 16;

  Value& Add(uint32_t id) {
    if (id >= numbers_.capacity()) numbers_.reserve(size_t{id} + id / 2 + kSpareIds);
    if (id >= numbers_.size()) numbers_.resize(std::min(id + kSpareIds, numbers_.capacity()));
    if (values_.capacity() == 0) values_.reserve(kFirstValues);
    numbers_[id] = static_cast<uint32_t>(values_.size() + 1);
    return values_.emplace_back();
  }

  std::vector<uint32_t> numbers_;  // By id, from 1.
  std::vector<Value> values_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_ID_MAP_H_
