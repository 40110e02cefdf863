// Sizes, offsets and strides that are not known until the shader is specialized or run. Internal.
//
// They depend on the length of an array that is a specialization constant, or on a matrix layout
// that varies. What depends only on the first is an OpSpecConstantOp.

#ifndef QPTR_LOWER_MEASURES_H_
#define QPTR_LOWER_MEASURES_H_

#include <cstdint>
#include <vector>

#include "qptr/builder.h"
#include "qptr/id_map.h"
#include "qptr/shape.h"

namespace qptr::ir {

// A number of bytes: `constant + count * unit`. The count is a 32-bit unsigned value, or 0.
struct Measure {
  int64_t constant = 0;
  Id count = 0;
  uint32_t unit = 1;
};

// Whether the bytes of a shape depend on a specialization constant. Handles have no bytes.
inline bool IsSpecialized(const Shape& shape) { return shape.specialized && !shape.has_handle; }

class Measures {
 public:
  // `matrix_unit` divides every matrix stride.
  Measures(Builder& builder, uint32_t matrix_unit)
      : builder_(builder), module_(builder.module()), matrix_unit_(matrix_unit) {}

  // Whether a specialization constant moves some scalar, rather than only adding more of them.
  bool HasMovingParts(const Shape& shape);

  // A `layout_code` other than 0 is a value that gives the layout of the shape's matrices.
  Measure SizeOf(const Shape& shape, Id layout_code = 0);
  Measure StrideOf(const Shape& sequence, Id layout_code = 0);
  Measure OffsetOf(const Shape& record, uint32_t member);
  Id LengthOf(const Shape& array);
  // How many units of that size cover the measure.
  Id CountOf(Measure measure, uint32_t unit);
  // The same number, as a constant alone or as a count alone.
  Measure Folded(Measure measure);

  Id Advance(Id pointer, Measure offset);
  // `pointer + index * stride`, for an index that has no upper bound. Only a step's may be
  // negative.
  Id Advance(Id pointer, Id index, Measure stride, bool is_step);

 private:
  struct Record {
    std::vector<Measure> offsets;
    Measure size;
  };

  Id Compute(Op op, Id type, WordList operands);
  Id Apply(Op op, Id value, int64_t constant);
  Id Choose(Op test, Id left, Id right, Id if_true, Id if_false);
  Measure Sum(Measure a, Measure b);
  Measure Larger(Measure a, Measure b);
  Measure Times(Measure measure, Id count);
  Measure RoundedUp(Measure measure, uint32_t alignment);
  Measure ByLayout(Id layout_code, const Shape& shape, int64_t plain, Measure by_columns,
                   Measure by_rows);
  Measure MatrixStride(Id layout_code, uint32_t times);
  std::vector<bool> PlacedMembers(const Shape& record) const;
  const Record& RecordOf(const Shape& shape);

  Builder& builder_;
  Module& module_;
  const uint32_t matrix_unit_;
  IdMap<Record> records_;  // By shape.
  IdMap<uint8_t> has_moving_parts_;
};

}  // namespace qptr::ir

#endif  // QPTR_LOWER_MEASURES_H_
