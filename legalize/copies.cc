#include "legalize/copies.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "analyze/offsets.h"
#include "analyze/paths.h"
#include "legalize/editing.h"
#include "legalize/outline.h"
#include "legalize/raw_bits.h"
#include "legalize/words.h"
#include "qptr/builder.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/storage_only.h"

namespace qptr::ir {
namespace {

constexpr int64_t kLargestUnrolledCopy = 64;

class CopyExpander {
 public:
  CopyExpander(Module& module, const Pointers& pointers)
      : module_(module),
        pointers_(pointers),
        places_(pointers.places),
        builder_(module),
        shapes_(module),
        raw_(module, pointers, places_, shapes_) {}

  // Says whether the module changed.
  bool Run(bool has_copies) {
    if (MayHaveStorageOnlyHalves(module_)) FindMovedHalves();
    if (!has_copies && moved_halves_.empty()) return false;
    builder_.Reserve();
    for (const Instruction& instruction : module_.code) {
      builder_.origin = instruction.origin;
      if (module_.Exhausted()) break;
      if (instruction.op == Op::QCopy) {
        ExpandTyped(instruction);
      } else if (instruction.op == Op::QCopyBytes && !module_.TargetsKernel()) {
        ExpandBytes(instruction);
      } else if (moved_halves_.contains(instruction.result)) {
        LoadBits(instruction);
      } else if (instruction.op == Op::QStore && moved_halves_.contains(SourceOf(instruction))) {
        StoreBits(instruction);
      } else if (!IsUnusedCopyOfHalves(instruction)) {
        builder_.code.push_back(instruction);
      }
    }
    builder_.Commit();
    return true;
  }

 private:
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

  void Learn(const Sides& sides) {
    places_.Learn(sides.target.pointer);
    places_.Learn(sides.source.pointer);
  }

  Sides Passed(Outline& outline, Sides sides) {
    Learn(sides);
    for (Access* side : {&sides.target, &sides.source})
      side->pointer = outline.PassPointer(places_.Of(side->pointer));
    return sides;
  }

  static Sides ByteWide(Sides sides) {
    sides.target.flags |= kByteAccess;
    sides.source.flags |= kByteAccess;
    return sides;
  }

  bool HasHalves(const Shape& shape) const {
    const Shape* inner = &shape;
    while (inner->kind == Shape::kMatrix || inner->kind == Shape::kVector) inner = inner->element;
    return IsStorageOnlyHalf(module_, *inner);
  }

  bool MovesRawHalves(const Sides& sides) {
    return HasHalves(shapes_.Of(sides.source.type)) &&
           !(raw_.IsOnDeclaredHalves(sides.source) && raw_.IsOnDeclaredHalves(sides.target));
  }

  // The integers that stand for a scalar or vector of halves.
  Id BitsType(const Shape& shape) {
    return shape.IsLeaf() ? builder_.Uint(16) : builder_.Vector(builder_.Uint(16), shape.count);
  }

  // Whether no instruction may load a value of this shape, though one may load its scalars.
  bool HasStorageOnlyParts(const Shape& shape) {
    if (!shape.has_narrow) return false;
    if (shape.IsLeaf()) return IsStorageOnly(module_, shape.type);
    if (shape.IsSequence()) return HasStorageOnlyParts(*shape.element);
    if (const uint8_t* known = has_storage_only_parts_.Find(shape.index)) return *known != 0;
    const bool has = std::ranges::any_of(
        shape.fields, [&](const Field& field) { return HasStorageOnlyParts(*field.shape); });
    has_storage_only_parts_[shape.index] = has ? 1 : 0;
    return has;
  }

  // The access to a part, whose pointer is yet to be moved there.
  static Access Narrowed(Access access, const Shape& part) {
    access.type = part.type;
    access.matrix_stride = part.matrix.stride;
    access.flags =
        (access.flags & ~kRowMajorAccess) | (part.matrix.row_major ? kRowMajorAccess : 0);
    return access;
  }

  Access PartOf(const Access& whole, uint32_t number) {
    const Shape& shape = shapes_.Of(whole);
    const auto [offset, part] = shape.Part(number);
    Access access = Narrowed(whole, *part);
    access.pointer = builder_.Offset(whole.pointer, offset);
    access.memory = whole.memory.At(offset);
    return access;
  }

  void MoveElements(const Sides& sides, bool has_raw_bools) {
    const Shape& array = shapes_.Of(sides.source);
    Outline outline(builder_, "qptr.copy", 0);
    const Sides inner = Passed(outline, sides);
    const Id count = array.length != 0 ? builder_.Resize(builder_.Uint(), array.length, false)
                                       : builder_.Constant(array.count);
    outline.Loop(count, [&](Id index) {
      Sides element = inner;
      for (Access* side : {&element.target, &element.source}) {
        const Shape& own = shapes_.Of(*side);
        *side = Narrowed(*side, *own.element);
        side->pointer = builder_.Element(side->pointer, index, own.stride, own.count, own.length);
        side->memory = side->memory.At(own.stride);
      }
      MoveValue(element, has_raw_bools);
    });
    outline.Return();
    outline.Call();
  }

  // Takes the value apart where a load of the whole would change its bits, or is not allowed.
  void MoveValue(Sides sides, bool has_raw_bools) {
    const Shape& shape = shapes_.Of(sides.source);
    if (module_.Exhausted()) return;
    const bool splits_bools = has_raw_bools && shape.has_bool;
    if (splits_bools && shape.IsLeaf())
      return Move(builder_.Uint(), shape.size == 1 ? ByteWide(sides) : sides);
    if (HasHalves(shape)) {
      Learn(sides);
      const bool is_raw = MovesRawHalves(sides);
      if (!is_raw || shape.kind != Shape::kMatrix)
        return Move(is_raw ? BitsType(shape) : shape.type, sides);
    } else if (!splits_bools && !(shape.kind >= Shape::kArray && HasStorageOnlyParts(shape))) {
      return Move(ValueType(builder_, shape), sides);
    }
    if (shape.kind == Shape::kArray && (shape.length != 0 || shape.scalars > kMostUnrolledScalars))
      return MoveElements(sides, has_raw_bools);
    for (uint32_t number = 0; number < shape.parts(); ++number) {
      if (shape.Part(number).shape->extent == 0) continue;
      const Access target = PartOf(sides.target, number);
      MoveValue({target, PartOf(sides.source, number)}, has_raw_bools);
    }
  }

  void ExpandTyped(const Instruction& copy) {
    const Sides sides = SidesOfCopy(copy);
    const bool has_raw_bools = shapes_.Of(sides.source).has_bool && !module_.TargetsKernel() &&
                               raw_.MayHaveRawBools(sides.source);
    MoveValue(sides, has_raw_bools);
  }

  // The load that a store's value is a copy of, if it is one of halves.
  Id SourceOf(const Instruction& store) const {
    return half_sources_.ValueOr(as::QStore(store).value());
  }

  bool IsUnusedCopyOfHalves(const Instruction& instruction) const {
    const Id load = half_sources_.ValueOr(instruction.result);
    return moved_halves_.contains(load) && !converted_halves_.contains(load);
  }

  // A load of halves that is stored again is a copy in two steps.
  void FindMovedHalves() {
    for (const Instruction& instruction : module_.code) {
      if (instruction.op == Op::QLoad && HasHalves(shapes_.Of(instruction.type))) {
        half_sources_[instruction.result] = instruction.result;
      } else if (instruction.op == Op::CopyObject) {
        if (const Id load = half_sources_.ValueOr(as::Unary(instruction).operand()))
          half_sources_[instruction.result] = load;
      } else if (const Id load = instruction.op == Op::QStore ? SourceOf(instruction) : 0) {
        if (MovesRawHalves({AsAccess(module_, instruction), AsAccess(module_, module_.Def(load))}))
          moved_halves_[load] = {};
      } else if (!half_sources_.empty()) {
        ForEachId(module_, instruction, [&](size_t, Id id) {
          if (const Id used = half_sources_.ValueOr(id)) converted_halves_.insert(used);
        });
      }
    }
  }

  // A matrix goes by columns, and has no use but to be stored.
  void LoadBits(const Instruction& load) {
    const Access access = AsAccess(module_, load);
    const Shape& shape = shapes_.Of(access);
    Operands bits;
    if (shape.kind == Shape::kMatrix) {
      for (uint32_t column = 0; column < shape.count; ++column)
        bits.push_back(builder_.Load(BitsType(*shape.element), PartOf(access, column)));
    } else {
      bits.push_back(builder_.Load(BitsType(shape), access));
      if (converted_halves_.contains(load.result))
        builder_.DefineAs(load.result, HalvesOf(bits[0], shape));
    }
    moved_halves_[load.result] = bits;
  }

  Id HalvesOf(Id bits, const Shape& shape) {
    const Shape& integer = shapes_.Of(builder_.Uint(16));
    if (shape.IsLeaf()) return Reinterpret(builder_, bits, integer, shape);
    Operands halves;
    for (uint32_t lane = 0; lane < shape.count; ++lane)
      halves.push_back(HalvesOf(EmitPart(builder_, integer.type, bits, lane), *shape.element));
    return EmitComposite(builder_, shape.type, halves);
  }

  void StoreBits(const Instruction& store) {
    const Access access = AsAccess(module_, store);
    const bool is_matrix = shapes_.Of(access).kind == Shape::kMatrix;
    const Operands bits = moved_halves_[SourceOf(store)];
    for (uint32_t column = 0; column < bits.size(); ++column)
      builder_.Store(bits[column], is_matrix ? PartOf(access, column) : access);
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
    Sides sides = SidesOfCopy(copy);
    for (Access* side : {&sides.target, &sides.source})
      side->memory.alignment = std::max(side->memory.alignment, 1U);
    const std::optional<int64_t> size = ConstantValue(module_, as::QCopyBytes(copy).size());
    if (size == 0) return;
    if (!size || *size < 0 || *size > int64_t{1} << 32) return ExpandDynamic(copy, sides);
    for (const Id pointer : {as::QCopyBytes(copy).target(), as::QCopyBytes(copy).source()}) {
      const Id type = *size <= 4 * kMostUnrolledScalars ? DenseTypeAt(pointer, *size) : 0;
      if (type != 0) return Move(type, sides);
    }
    const auto words = static_cast<uint32_t>(*size / 4);
    if (*size > kLargestUnrolledCopy) {
      Outline outline(builder_, "qptr.copy", 0);
      const Sides inner = Passed(outline, sides);
      outline.Loop(builder_.Constant(words),
                   [&](Id word) { Move(builder_.Uint(), Indexed(inner, word, 4, words)); });
      outline.Return();
      outline.Call();
    } else {
      // With no store among them, a driver can join the loads although the buffers may alias.
      absl::InlinedVector<std::pair<Id, Access>, kLargestUnrolledCopy / 4> stores;
      for (int64_t word = 0; word < words; ++word) {
        const Sides part = At(sides, 4 * word);
        stores.emplace_back(builder_.Load(builder_.Uint(), part.source), part.target);
      }
      for (const auto& [value, target] : stores) builder_.Store(value, target);
    }
    for (int64_t byte = int64_t{4} * words; byte < *size; ++byte)
      Move(builder_.Uint(), ByteWide(At(sides, byte)));
  }

  void ExpandDynamic(const Instruction& copy, const Sides& sides) {
    const Offsets sizes = KnownValues(module_, as::QCopyBytes(copy).size());
    const Id outer_size = builder_.Resize(builder_.Uint(), as::QCopyBytes(copy).size(), false);
    Outline outline(builder_, "qptr.copy", 0);
    const Sides inner = Passed(outline, sides);
    const Id size = outline.Pass(outer_size);
    outline.Loop(builder_.Apply(Op::ShiftRightLogical, size, 2),
                 [&](Id word) { Move(builder_.Uint(), Indexed(inner, word, 4, 0)); });
    if (!sizes.AreMultiplesOf(4)) {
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
  Places places_;  // With the pointers to parts.
  Builder builder_;
  Shapes shapes_;
  RawBits raw_;
  IdMap<uint8_t> has_storage_only_parts_;     // By shape.
  IdMap<Id> half_sources_;                    // The load behind each value of halves.
  IdMap<Operands> moved_halves_;              // The integers that are loaded in place of one.
  absl::flat_hash_set<Id> converted_halves_;  // The loads that are not only stored.
};

}  // namespace

bool ExpandCopies(Module& module, const Pointers& pointers) {
  const bool has_copies = std::ranges::any_of(module.code, [](const Instruction& instruction) {
    return instruction.op == Op::QCopy || instruction.op == Op::QCopyBytes;
  });
  return (has_copies || MayHaveStorageOnlyHalves(module)) &&
         CopyExpander(module, pointers).Run(has_copies);
}

}  // namespace qptr::ir
