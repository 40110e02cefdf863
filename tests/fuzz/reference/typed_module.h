// A binary module taken apart, and where the contract puts the scalars of its types. Internal.

#ifndef QPTR_TESTS_FUZZ_REFERENCE_TYPED_MODULE_H_
#define QPTR_TESTS_FUZZ_REFERENCE_TYPED_MODULE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "api/qptr.h"
#include "spirv/unified1/spirv.hpp11"

namespace qptr::fuzz::reference {

using spv::Op;

struct Line {
  Op op = Op::OpNop;
  uint32_t type = 0;
  uint32_t result = 0;
  std::span<const uint32_t> operands;
};

// The MatrixStride of the member that something lies in, negative if it is RowMajor, or else 0.
using Matrix = int32_t;

struct Place {
  uint32_t type = 0;
  uint64_t offset = 0;
  Matrix matrix = 0;
};

struct Leaf {
  Op kind;
  uint32_t size;
  uint64_t offset;
};

class TypedModule {
 public:
  // Takes well-formed words, and keeps a view of them.
  TypedModule(std::span<const uint32_t> words, const PointerModel& model);

  const std::vector<Line>& lines() const { return lines_; }
  size_t bound() const { return positions_.size(); }
  size_t PositionOf(uint32_t id) const { return positions_[id]; }
  const Line& Def(uint32_t id) const { return lines_[positions_[id]]; }
  std::optional<uint32_t> Decoration(uint32_t id, spv::Decoration decoration,
                                     uint32_t member = kWhole) const;

  // Arrays need this of their lengths before they are asked about.
  void SetNumber(uint32_t constant, uint32_t number) { numbers_[constant] = number; }

  // Of members or elements. A runtime array has no end.
  uint64_t Count(uint32_t type) const;
  uint64_t Size(uint32_t type, Matrix matrix = 0) const;
  Place Part(const Place& whole, uint64_t number) const;
  // In the order of a value's scalars.
  const std::vector<Leaf>& Leaves(uint32_t type, Matrix matrix = 0);

 private:
  static constexpr uint32_t kWhole = UINT32_MAX;

  uint64_t Alignment(uint32_t type) const;
  uint64_t OuterAlignment(uint32_t part) const;
  uint64_t Stride(uint32_t sequence, Matrix matrix) const;
  const std::vector<Place>& Members(uint32_t type) const;

  PointerModel model_;
  std::vector<Line> lines_;
  std::vector<size_t> positions_;  // By id.
  std::vector<uint32_t> numbers_;  // By id.
  absl::flat_hash_map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> decorations_;
  mutable std::map<uint32_t, std::vector<Place>> members_;
  std::map<std::pair<uint32_t, Matrix>, std::vector<Leaf>> leaves_;
};

}  // namespace qptr::fuzz::reference

#endif  // QPTR_TESTS_FUZZ_REFERENCE_TYPED_MODULE_H_
