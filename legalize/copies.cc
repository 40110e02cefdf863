#include "legalize/copies.h"

#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "analyze/offsets.h"
#include "analyze/paths.h"
#include "legalize/editing.h"
#include "legalize/outline.h"
#include "qptr/builder.h"

namespace qptr::ir {
namespace {

constexpr int64_t kLargestUnrolledCopy = 64;

class CopyExpander {
 public:
  CopyExpander(Module& module, const Pointers& pointers)
      : module_(module), pointers_(pointers), builder_(module), shapes_(module) {}

  void Run() {
    builder_.Reserve();
    for (const Instruction& instruction : module_.code) {
      builder_.origin = instruction.origin;
      if (module_.Exhausted()) break;
      if (instruction.op == Op::QCopy) {
        ExpandTyped(instruction);
      } else if (instruction.op == Op::QCopyBytes && !module_.TargetsKernel()) {
        ExpandBytes(instruction);
      } else {
        builder_.code.push_back(instruction);
      }
    }
    builder_.Commit();
  }

 private:
  struct Sides {
    Access target;
    Access source;
  };

  static Sides SidesOf(const Instruction& copy, size_t masks) {
    const Words first = copy.operands(masks);
    return {{.pointer = copy[0], .memory = MemoryOperands::Parse(first)},
            {.pointer = copy[1],
             .memory = MemoryOperands::Parse(first.subspan(MemoryAccessLength(first)))}};
  }

  void Move(Id type, const Sides& sides) {
    builder_.Store(builder_.Load(type, sides.source), sides.target);
  }

  Sides At(Sides sides, int64_t offset) {
    for (Access* side : {&sides.target, &sides.source}) {
      side->pointer = builder_.Offset(side->pointer, offset);
      side->memory = side->memory.At(offset);
    }
    return sides;
  }

  Sides Indexed(Sides sides, Id index, uint32_t stride, uint32_t count, Id length = 0) {
    for (Access* side : {&sides.target, &sides.source}) {
      side->pointer = builder_.Element(side->pointer, index, stride, count, length);
      side->memory = side->memory.At(stride);
    }
    return sides;
  }

  Sides Passed(Outline& outline, Sides sides, const Instruction& copy) {
    sides.target.pointer = outline.PassPointer(pointers_.places.Of(copy[0]));
    sides.source.pointer = outline.PassPointer(pointers_.places.Of(copy[1]));
    return sides;
  }

  static Sides ByteWide(Sides sides) {
    sides.target.flags = sides.source.flags = kByteAccess;
    return sides;
  }

  bool IsDeclaredLocal(Id pointer) const {
    const Root* root = pointers_.roots.Find(pointers_.places.Base(pointer));
    return root != nullptr && !IsBufferClass(root->storage) && root->declared != 0;
  }

  // The type with words for its bools: a copy moves their bytes, and does not make them 0 or 1.
  Id WithoutBools(const Shape& shape) {
    if (!shape.has_bool) return shape.type;
    if (shape.IsLeaf()) return builder_.Uint();
    if (shape.kind == Shape::kVector) return builder_.Vector(builder_.Uint(), shape.count);
    if (const auto found = raw_types_.find(shape.type); found != raw_types_.end())
      return found->second;
    const Instruction type = module_.Def(shape.type);
    Operands operands(type.operands().begin(), type.operands().end());
    for (uint32_t part = 0; part < (shape.kind == Shape::kStruct ? shape.parts() : 1); ++part) {
      operands[part] = WithoutBools(*shape.Part(part).shape);
    }
    const Id raw = builder_.NewGlobal(type.op, 0, operands);
    module_.ForEachAnnotation(shape.type, [&](const Instruction& annotation) {
      module_.Annotate(module_.With(annotation, 0, raw));
    });
    return raw_types_[shape.type] = raw;
  }

  void ExpandTyped(const Instruction& copy) {
    Sides sides = SidesOf(copy, 7);
    sides.target.matrix_stride = copy[3];
    sides.target.flags = copy[4];
    sides.source.matrix_stride = copy[5];
    sides.source.flags = copy[6];
    const Shape& shape = shapes_.Of(copy[2]);
    const bool moves_raw_bools = shape.has_bool && module_.model.bool_size == 4 &&

                                 !(IsDeclaredLocal(copy[0]) && IsDeclaredLocal(copy[1]));
    Move(moves_raw_bools ? WithoutBools(shape) : copy[2], sides);
  }

  // The declared type of exactly the `size` bytes at `pointer`, if it has no padding to lose.
  Id DenseTypeAt(Id pointer, int64_t size) {
    const Place place = pointers_.places.Of(pointer);
    const Root* root = pointers_.roots.Find(place.base);
    if (root == nullptr || root->declared == 0) return 0;
    const Path path = Descend(shapes_.Of(root->declared),
                              Site(place.offset, place.terms, size, kEndless), size, nullptr);
    const Shape& node = *path.node;
    const bool is_dense =
        node.extent == size && node.bytes == size && !node.overlapping && !node.specialized;
    const bool is_plain =
        !node.has_bool && !node.has_handle && !node.has_narrow && node.matrix.stride == 0;
    if (!is_dense || !is_plain || !path.rest.IsStatic() || path.rest.offset != 0) return 0;
    return node.kind == Shape::kPointer ? builder_.Pointer() : node.type;
  }

  // Words are moved with no promise of alignment. Where their places show it, that costs nothing.
  void ExpandBytes(const Instruction& copy) {
    Sides sides = SidesOf(copy, 3);
    for (Access* side : {&sides.target, &sides.source})
      side->memory.alignment = std::max(side->memory.alignment, 1U);
    const std::optional<int64_t> size = ConstantValue(module_, copy[2]);
    if (size == 0) return;
    if (!size || *size < 0 || *size > int64_t{1} << 32) return ExpandDynamic(copy, sides);
    for (const Id pointer : {copy[0], copy[1]}) {
      const Id type = *size <= 4 * kMostUnrolledScalars ? DenseTypeAt(pointer, *size) : 0;
      if (type != 0) return Move(type, sides);
    }
    const auto words = static_cast<uint32_t>(*size / 4);
    if (*size > kLargestUnrolledCopy) {
      Outline outline(builder_, "qptr.copy", 0);
      const Sides inner = Passed(outline, sides, copy);
      outline.Loop(builder_.Constant(words),
                   [&](Id word) { Move(builder_.Uint(), Indexed(inner, word, 4, words)); });
      outline.Return();
      outline.Call();
    } else {
      for (int64_t word = 0; word < words; ++word) Move(builder_.Uint(), At(sides, 4 * word));
    }
    for (int64_t byte = int64_t{4} * words; byte < *size; ++byte)
      Move(builder_.Uint(), ByteWide(At(sides, byte)));
  }

  void ExpandDynamic(const Instruction& copy, const Sides& sides) {
    const Offsets sizes = KnownValues(module_, copy[2]);
    const Id outer_size = builder_.Resize(builder_.Uint(), copy[2], false);
    Outline outline(builder_, "qptr.copy", 0);
    const Sides inner = Passed(outline, sides, copy);
    const Id size = outline.Pass(outer_size);
    outline.Loop(builder_.Apply(Op::ShiftRightLogical, size, 2),
                 [&](Id word) { Move(builder_.Uint(), Indexed(inner, word, 4, 0)); });
    if (sizes.stride % 4 != 0 || sizes.anchor % 4 != 0) {
      const Id done = builder_.Apply(Op::BitwiseAnd, size, ~3U);
      outline.Loop(builder_.Apply(Op::BitwiseAnd, size, 3), [&](Id byte) {
        Move(builder_.Uint(),
             ByteWide(Indexed(inner, builder_.Apply2(Op::IAdd, done, byte), 1, 0)));
      });
    }
    outline.Return();
    outline.Call();
  }

  Module& module_;
  const Pointers& pointers_;
  Builder builder_;
  Shapes shapes_;
  absl::flat_hash_map<Id, Id> raw_types_;
};

}  // namespace

bool ExpandCopies(Module& module, const Pointers& pointers) {
  const bool has_copies = std::ranges::any_of(module.code, [](const Instruction& instruction) {
    return instruction.op == Op::QCopy || instruction.op == Op::QCopyBytes;
  });
  if (has_copies) CopyExpander(module, pointers).Run();
  return has_copies;
}

}  // namespace qptr::ir
