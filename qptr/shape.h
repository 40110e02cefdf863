// Where the scalars of a type lie in memory, for declared types and recovered ones alike.

#ifndef QPTR_QPTR_SHAPE_H_
#define QPTR_QPTR_SHAPE_H_

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <memory_resource>
#include <span>
#include <tuple>
#include <vector>

#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/operations.h"
#include "qptr/qualifiers.h"

namespace qptr::ir {

// Stands for "no end". Sizes saturate here, so that sums of a few of them cannot overflow.
inline constexpr int64_t kEndless = int64_t{1} << 60;

constexpr int64_t Saturate(int64_t value) { return std::clamp(value, -kEndless, kEndless); }
constexpr int64_t SaturatingMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (!__builtin_mul_overflow(a, b, &product)) return Saturate(product);
  return (a < 0) == (b < 0) ? kEndless : -kEndless;
}
// The divisor is positive, and mostly a power of two.
constexpr int64_t FloorMod(int64_t value, int64_t divisor) {
  if ((divisor & (divisor - 1)) == 0) return value & (divisor - 1);
  const int64_t rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}
constexpr int64_t RoundDown(int64_t value, int64_t unit) { return value - FloorMod(value, unit); }
constexpr int64_t RoundUp(int64_t value, int64_t unit) { return RoundDown(value + unit - 1, unit); }

// An array with more scalars than this is split by a loop, and so has to fit with any index.
inline constexpr int64_t kMostUnrolledScalars = 64;

struct Shape;

struct Field {
  int64_t offset;
  const Shape* shape;
};

struct Shape {
  // A handle is anything without bytes, such as an image or a ray query. It takes up a nominal
  // size, so that it has a place in arrays and structs.
  enum Kind : uint8_t {
    kInteger,
    kFloat,
    kBool,
    kPointer,
    kHandle,
    kVector,
    kMatrix,
    kArray,
    kStruct
  };
  enum Block : uint8_t { kNoBlock, kBlock, kBufferBlock };

  bool IsLeaf() const { return kind <= kHandle; }
  // Whether an access to it may become accesses to its parts.
  bool IsSplittable() const { return !IsLeaf() && !(kind == kVector && has_handle); }
  bool IsSequence() const { return kind >= kVector && kind <= kArray; }
  bool IsWordPair() const {
    return kind == kVector && count == 2 && extent == 8 && stride == 4 && element->kind == kInteger;
  }
  bool IsWordArray() const { return carrier && kind == kArray; }
  bool IsRuntimeArray() const { return kind == kArray && count == 0; }
  // The number of members or elements, and one of them.
  uint32_t parts() const { return kind == kStruct ? static_cast<uint32_t>(fields.size()) : count; }
  Field Part(uint32_t number) const {
    return kind == kStruct ? fields[number] : Field{int64_t{number} * stride, element};
  }

  // The part that the indices of a composite instruction name, as far as they fit.
  const Shape& PartAt(Words indices) const;
  // The element of an array of any depth, or else this.
  const Shape& InsideArrays() const {
    const Shape* inner = this;
    while (inner->kind == kArray) inner = inner->element;
    return *inner;
  }

  Kind kind = kHandle;
  Block block = kNoBlock;
  Qualifiers qualifiers = 0;  // Of the members, that may be said of the whole.
  Id type = 0;                // Zero if no declared type has this shape.
  uint32_t index = 0;         // Dense, for side tables.

  int64_t size = 0;        // With padding, and without a runtime array.
  int64_t extent = 0;      // The end of the last scalar; kEndless after a runtime array.
  int64_t scalars = 0;     // How many leaves there are.
  int64_t unrolled = 0;    // How many of them an access is split into, with loops for long arrays.
  int64_t bytes = 0;       // How many bytes they take.
  uint32_t alignment = 1;  // In the module's default layout.
  uint32_t scalar_size = 1;  // Of the largest leaf.
  uint32_t depth = 0;
  uint64_t fingerprint = 0;  // Equal for shapes with like leaves, nested and placed alike.

  const Shape* element = nullptr;
  uint32_t count = 0;  // Zero for a runtime array, and the default under a `length`.
  uint32_t stride = 0;
  Id length = 0;        // The specialization constant that gives the count.
  MatrixLayout matrix;  // The member's layout that this depends on, if it is not the default.

  std::span<const Field> fields;  // In member order.
  Words by_offset;                // The numbers of the members that are not empty.

  bool has_pointer = false;
  bool has_handle = false;
  bool has_bool = false;
  bool has_narrow = false;  // A leaf is smaller than a word.
  bool has_carrier = false;
  bool has_row_major = false;
  bool has_layout = false;    // Some part of the type has a layout decoration.
  bool lacks_layout = false;  // Some part lacks one that a buffer needs, or is a nested block.
  bool specialized = false;   // Some array has a `length`.
  bool open_ended = false;    // It ends in a runtime array or in one with a `length`.
  bool overlapping = false;
  bool natural = true;   // Each leaf is aligned to its size if the largest is.
  bool carrier = false;  // Words that stand in for bytes whose accesses disagree.
  bool is_slot = false;  // A pointer leaf that stands for one place, not for the pointer type.
  bool byte = false;     // One byte of memory, held in a 32-bit value.
};

inline bool Congruent(const Shape& a, const Shape& b) { return a.fingerprint == b.fingerprint; }

// The alignment that an access to a value of this shape may count on.
inline uint32_t PromisedAlignment(const Shape& shape, const Access& access) {
  if (access.memory.alignment != 0) return access.memory.alignment;
  return shape.natural ? shape.scalar_size : 1;
}

inline bool MayWritePartOfWord(const Shape& shape, const Access& access) {
  return shape.has_narrow || !shape.natural ||
         (access.memory.alignment != 0 && access.memory.alignment < 4);
}

// Owns the shapes of one module. Each place where a type holds a pointer has a leaf of its own,
// so that analyses can tell them apart.
class Shapes {
 public:
  Shapes() = default;
  explicit Shapes(const Module& module) : module_(&module) {}

  const Module* module() const { return module_; }

  const Shape& Of(Id type, MatrixLayout matrix = {}) {
    const Shape* known = matrix.stride == 0 ? by_type_.ValueOr(type) : nullptr;
    return known != nullptr ? *known : FindOrMake(type, matrix);
  }
  const Shape& Of(const Access& access) {
    return (access.flags & kByteAccess) != 0 ? Byte() : Of(access.type, access.matrix());
  }

  // Shapes that no type declares.
  const Shape& Unsigned(uint32_t size);
  const Shape& Byte();
  const Shape& NewPointer(Id type = 0);
  const Shape& Vector(const Shape& component, uint32_t count);
  const Shape& Array(const Shape& element, uint32_t count, uint32_t stride, Id length = 0);
  const Shape& Carrier(const Shape& word, uint32_t count);
  const Shape& CarrierWord(uint32_t size);
  const Shape& Struct(const std::vector<Field>& fields);
  // The shape as the top of a buffer: a struct, with that decoration.
  const Shape& AsBlock(const Shape& shape, Shape::Block block);

  uint32_t pointer_size() const;

 private:
  template <typename Item>
  std::span<Item> Allocate(size_t count);
  Shape& Keep(const Shape& shape);
  Shape Record(std::span<const Field> fields);
  const Shape& FindOrMake(Id type, MatrixLayout matrix);
  const Shape& Declared(const Instruction& type, MatrixLayout matrix);
  Shape Describe(const Instruction& type, MatrixLayout matrix);
  const Shape& Member(Id type, MatrixLayout matrix);
  Shape DeclaredVector(const Instruction& type, MatrixLayout matrix);
  Shape DeclaredMatrix(const Instruction& type, MatrixLayout matrix);
  Shape DeclaredArray(const Instruction& type, MatrixLayout matrix);
  Shape DeclaredStruct(const Instruction& type);
  uint32_t ElementAlignment(const Shape& element) const;
  uint32_t DefaultStride(const Shape& element) const;

  const Module* module_ = nullptr;
  std::unique_ptr<std::pmr::monotonic_buffer_resource> arena_;
  uint32_t count_ = 0;
  IdMap<const Shape*> by_type_;
  std::map<std::tuple<Id, uint32_t, bool>, const Shape*> by_matrix_layout_;
  IdMap<std::array<const Shape*, 3>> blocks_;  // By shape, and then by decoration.
  std::array<const Shape*, 4> unsigned_ = {};  // By the logarithm of the size.
  const Shape* byte_ = nullptr;
};

// The layout in which a matrix shape, or an array of them, lies; nothing for other shapes.
std::optional<MatrixLayout> MatrixLayoutOf(const Shape& shape);

}  // namespace qptr::ir

#endif  // QPTR_QPTR_SHAPE_H_
