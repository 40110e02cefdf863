// What a typed pointer knows that is in neither its type nor its address. Internal.

#ifndef QPTR_LOWER_CONTEXTS_H_
#define QPTR_LOWER_CONTEXTS_H_

#include <cstdint>
#include <vector>

#include "lower/pointer_graph.h"
#include "lower/pointer_types.h"
#include "qptr/id_map.h"
#include "qptr/member_qualifiers.h"
#include "qptr/shape.h"

namespace qptr::ir {

// A matrix layout as a number. The type's own is 0.
inline uint32_t LayoutCode(MatrixLayout matrix) {
  return matrix.stride == 0 ? 0 : 2 * matrix.stride + (matrix.row_major ? 1 : 0);
}

struct PointerContext {
  bool operator==(const PointerContext&) const = default;
  uint32_t Flags() const { return qualifiers | (matrix.row_major ? kRowMajorAccess : 0); }

  MatrixLayout matrix;
  Id layout_code = 0;             // The value that stands in for `matrix`, if that varies.
  uint8_t qualifiers = 0;         // Coherent and Volatile, of the members that it went through.
  uint8_t nearby_qualifiers = 0;  // Those of the members beside them.
  uint8_t descriptor_levels = 0;  // Of a descriptor array, still to be indexed.
  bool is_nominal = false;        // It is derived from an interface, whose bytes no one sees.
};

class Contexts {
 public:
  Contexts(const Module& module, Shapes& shapes, const PointerTypes& types);

  PointerContext Of(Id pointer) const { return contexts_.ValueOr(pointer); }
  // Whether an access through it takes nothing from a context or from members.
  bool IsPlain(Id pointer) const {
    return !contexts_.contains(pointer) && member_qualifiers_.empty();
  }
  void Set(Id pointer, const PointerContext& context) {
    if (context != Of(pointer)) contexts_[pointer] = context;
  }

  void EnterMember(PointerContext& context, const Shape& record, uint32_t member);
  // The context of a pointer that is used as bytes, and so may reach any member around it.
  PointerContext AsBytes(PointerContext context, Id pointee);
  // The qualifiers that an access to a whole value of this shape takes from its members.
  uint8_t QualifiersWithin(const Shape& shape) { return member_qualifiers_.Within(shape); }
  // Whether a pointer to `pointee` may have a matrix layout. Zero is an untyped pointer's.
  bool TakesLayout(Id pointee) const;
  // The greatest common divisor of the module's matrix strides, or 0.
  uint32_t common_matrix_stride() const { return common_matrix_stride_; }

  // Whether a pointer that may have a context is used as a value. If not, chains say all.
  bool MayFlow() const;
  // Gives each pointer the context of those that flow into it.
  void Propagate(const PointerGraph& graph);
  // Whether that found several matrix layouts for the pointer.
  bool HasSeveralLayouts(Node node) const { return node < several_.size() && several_[node]; }
  // Whether it found any but the type's own, for a pointer or for those that the node holds.
  bool MayHaveLayout(Node node) const { return node < has_layout_.size() && has_layout_[node]; }
  bool any_has_several_layouts() const { return any_has_several_layouts_; }

 private:
  struct Fact;

  Fact Transfer(Fact fact, Id from, Id to);

  const Module& module_;
  Shapes& shapes_;
  const PointerTypes& types_;
  IdMap<PointerContext> contexts_;  // Of the few pointers that have any.
  MemberQualifiers member_qualifiers_;
  uint32_t common_matrix_stride_ = 0;
  std::vector<bool> several_;
  std::vector<bool> has_layout_;
  bool any_has_several_layouts_ = false;
};

}  // namespace qptr::ir

#endif  // QPTR_LOWER_CONTEXTS_H_
