#include "legalize/pieces.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analyze/contention.h"
#include "analyze/offsets.h"
#include "legalize/atomics.h"
#include "legalize/editing.h"

namespace qptr::ir {
namespace {

constexpr uint32_t MaskOf(uint32_t bytes) { return bytes >= 4 ? ~0U : (1U << 8 * bytes) - 1; }

// Where the bytes of a scalar from `done` on are aligned to.
uint32_t AlignmentAt(const Cursor& cursor, const Shape& scalar, uint32_t done) {
  const uint32_t promised = cursor.access.memory.alignment;
  return std::gcd(promised != 0 ? promised : scalar.scalar_size, done);
}

// The offset modulo 4, if the way in which its indices are computed shows that.
std::optional<uint32_t> PlaceInWord(const Module& module, const Linear& offset) {
  Residue sum{4, static_cast<uint32_t>(offset.constant)};
  for (const auto& [index, factor] : offset.terms) {
    if (factor % 4 != 0) sum.Add(KnownValues(module, index), static_cast<uint32_t>(factor));
  }
  return sum.modulus == 4 ? std::optional(sum.remainder % 4) : std::nullopt;
}

// The access keeps its qualifiers, but the layout and the alignment are the leaf's.
Access Retarget(Access access, Id pointer) {
  access.pointer = pointer;
  access.matrix_stride = 0;
  access.flags &= kCoherentAccess | kVolatileAccess;
  access.memory.alignment = 0;
  return access;
}

}  // namespace

Id InsertBytes(Builder& builder, Id word, Id piece, uint32_t within, uint32_t size) {
  if (within == 0) return piece;
  return builder.Emit(Op::BitFieldInsert, builder.Uint(),
                      {word, piece, builder.Constant(8 * within), builder.Constant(8 * size)});
}

const Place& Pieces::PlaceOf(const Cursor& cursor) {
  if (std::exchange(placed_, cursor.access.pointer) == cursor.access.pointer) return place_;
  if (placed_ >= first_new_) layouts_.places().Learn(placed_);
  return place_ = layouts_.places().Of(placed_);
}

Site Pieces::SiteOf(const Cursor& cursor) {
  const Place& place = PlaceOf(cursor);
  Site site;
  site.offset = place.offset;
  for (const Term& term : place.terms) site.terms.push_back(term);
  site.first = cursor.first;
  site.last = cursor.last;
  return site;
}

Cursor Pieces::Advance(Cursor cursor, int64_t bytes) {
  if (bytes == 0) return cursor;
  const Id before = cursor.access.pointer;
  cursor.access.pointer = builder_.Offset(before, bytes);
  if (before == placed_) {
    placed_ = cursor.access.pointer;
    const int64_t start = std::exchange(place_.offset, Saturate(place_.offset + Saturate(bytes)));
    for (Term& term : place_.terms) term.lead += place_.offset - start;
  }
  cursor.access.memory = cursor.access.memory.At(bytes);
  cursor.first = Saturate(cursor.first + bytes);
  cursor.last = Saturate(cursor.last + bytes);
  return cursor;
}

Id Pieces::PointerAlong(const Cursor& cursor, const Path& path) {
  const Place& place = PlaceOf(cursor);
  // Keeping the pointer lets its accesses share a chain. A path of no steps ends at the base.
  const bool ends_at_cursor = !path.steps.empty() && place.terms.empty() && path.rest.offset == 0;
  if (ends_at_cursor && place.view == cursor.plan.view) return cursor.access.pointer;
  Id pointer = place.base;
  if (!place.descriptors.empty()) {
    const Place buffer{.descriptors = place.descriptors, .non_uniform = place.non_uniform};
    pointer = Rederive(builder_, buffer, pointer, [](Id same) { return same; });
  }
  if (cursor.plan.view != 0)
    pointer = builder_.Emit(Op::QView, builder_.Pointer(), {pointer, cursor.plan.view});
  int64_t offset = 0;
  for (const PathStep& step : path.steps) {
    const Shape& container = *step.container;
    if (step.term_count == 0) {
      offset += container.kind == Shape::kStruct ? container.fields[step.constant].offset
                                                 : step.constant * container.stride;
      continue;
    }
    const auto* first = path.terms.begin() + step.first_term;
    const Linear bytes =
        Linear::Of(step.constant * container.stride, Terms(first, first + step.term_count));
    const Id index = EmitQuotient(builder_, bytes, container.stride, /*any_sign=*/true);
    pointer = builder_.Element(builder_.Offset(pointer, std::exchange(offset, 0)), index,
                               container.stride, container.count, container.length);
  }
  return builder_.Offset(pointer, offset);
}

Access Pieces::LeafAccess(const Cursor& cursor, const Path& path) {
  return Retarget(cursor.access, PointerAlong(cursor, path));
}

Pieces::Span Pieces::LocateInCarrier(const Cursor& cursor, const Path& path, uint32_t size,
                                     uint32_t alignment) {
  const Shape& carrier = *path.node;
  const Shape& element = *carrier.element;
  const Shape& leaf = element.IsLeaf() ? element : *element.element;
  const Id start = PointerAlong(cursor, path);
  const auto word_at = [&](Id word) {
    WordRef ref{.leaf = &leaf};
    if (leaf.size == 8) ref.half = builder_.Apply(Op::BitwiseAnd, word, 1);
    const Id number = builder_.Apply(Op::ShiftRightLogical, word, leaf.size == 8 ? 1 : 0);
    const uint32_t lanes = element.IsLeaf() ? 1 : element.count;
    Id pointer = builder_.Element(start, builder_.Apply(Op::ShiftRightLogical, number, lanes / 2),
                                  carrier.stride, carrier.count);
    if (lanes > 1)
      pointer = builder_.Element(pointer, builder_.Apply(Op::BitwiseAnd, number, lanes - 1),
                                 element.stride, lanes);
    ref.access = Retarget(cursor.access, pointer);
    return ref;
  };
  Linear bytes = Linear::Of(path.rest.offset, path.rest.terms);
  const bool steps_by_words =
      std::ranges::all_of(path.rest.terms, [](const Term& term) { return term.stride % 4 == 0; });
  if (const auto within =
          steps_by_words || alignment < 4 ? PlaceInWord(builder_.module(), bytes) : std::nullopt) {
    bytes.constant -= *within;
    const Id word = steps_by_words
                        ? EmitQuotient(builder_, bytes, 4)
                        : builder_.Apply(Op::ShiftRightLogical, EmitQuotient(builder_, bytes), 2);
    return {word_at(word), std::nullopt, 0, 8 * *within, std::min(size, 4 - *within)};
  }
  const Id offset = EmitQuotient(builder_, bytes);
  Span span{word_at(builder_.Apply(Op::ShiftRightLogical, offset, 2)), std::nullopt, 0, 0, size};
  if (alignment < 4)
    span.shift = builder_.Apply(Op::ShiftLeftLogical, builder_.Apply(Op::BitwiseAnd, offset, 3), 3);
  // The word of the last byte is the first word again if nothing straddles, so it is in bounds.
  if (size > alignment)
    span.second = word_at(
        builder_.Apply(Op::ShiftRightLogical, builder_.Apply(Op::IAdd, offset, size - 1), 2));
  return span;
}

Pieces::Span Pieces::LocateBehindAddress(const Cursor& cursor, uint32_t size, uint32_t alignment) {
  const Shape& word = layouts_.shapes().Unsigned(4);
  if (alignment >= 4 && size == 4)
    return {{Retarget(cursor.access, cursor.access.pointer), &word}, std::nullopt, 0, 0, size};
  for (const uint32_t narrow : {2U, 1U}) {
    if (narrow > std::min(size, alignment) || layouts_.addresses_share_words() ||
        !HasNarrowAddressAccess(builder_.module(), layouts_, narrow)) {
      continue;
    }
    const Shape& leaf = layouts_.shapes().Unsigned(narrow);
    return {{Retarget(cursor.access, cursor.access.pointer), &leaf}, std::nullopt, 0, 0, narrow};
  }
  if (alignment >= 4)
    return {{Retarget(cursor.access, cursor.access.pointer), &word}, std::nullopt, 0, 0, size};
  const Id address = builder_.ToWordPair(cursor.access.pointer);
  const Id low = builder_.Extract(builder_.Uint(), address, 0);
  const Id within = builder_.Apply(Op::BitwiseAnd, low, 3);
  const Id aligned = builder_.Emit(Op::CompositeInsert, builder_.WordPair(),
                                   {builder_.Apply(Op::BitwiseAnd, low, ~3U), address, 0});
  const Id pointer = builder_.FromAddress(aligned);
  Span span{{Retarget(cursor.access, pointer), &word},
            std::nullopt,
            builder_.Apply(Op::ShiftLeftLogical, within, 3),
            0,
            size};
  if (size > alignment) {
    const Id straddles =
        builder_.Apply(Op::ShiftRightLogical, builder_.Apply(Op::IAdd, within, size - 1), 2);
    span.second = {Retarget(cursor.access, builder_.Step(pointer, straddles, 4)), &word};
  }
  return span;
}

std::optional<Pieces::Span> Pieces::Locate(const Cursor& cursor, uint32_t size,
                                           uint32_t alignment) {
  if (cursor.allocation == nullptr) return LocateBehindAddress(cursor, size, alignment);
  const Path path = Descend(cursor.view(), SiteOf(cursor), 1, nullptr);
  const Shape& node = *path.node;
  if (node.IsWordArray()) return LocateInCarrier(cursor, path, size, alignment);
  const int64_t within = path.rest.offset;
  if (!node.IsLeaf() || node.has_handle || !path.rest.IsStatic() || within < 0 ||
      within >= node.size)
    return std::nullopt;
  const auto room = static_cast<uint32_t>(std::min(node.size - within, 4 - within % 4));
  const WordRef word{LeafAccess(cursor, path), &node,
                     node.size == 8 ? builder_.Constant(within >= 4 ? 1 : 0) : 0};
  return Span{word, std::nullopt, 0, static_cast<uint32_t>(within % 4 * 8), std::min(size, room)};
}

Pieces::Span Pieces::LocateInLeaf(const Cursor& cursor, const Shape& leaf, Id offset,
                                  uint32_t size) {
  const WordRef word{Retarget(cursor.access, cursor.access.pointer), &leaf,
                     leaf.size == 8 ? builder_.Apply(Op::ShiftRightLogical, offset, 2) : 0};
  if (size >= std::min(leaf.scalar_size, 4U)) return {word, std::nullopt, 0, 0, size};
  const Id within = leaf.size == 8 ? builder_.Apply(Op::BitwiseAnd, offset, 3) : offset;
  return {word, std::nullopt, builder_.Apply(Op::ShiftLeftLogical, within, 3), 0, size};
}

Id Pieces::LoadFromLeaf(const Cursor& cursor, const Shape& leaf, Id offset, uint32_t size) {
  if (size < 8) return LoadSpan(cursor, LocateInLeaf(cursor, leaf, offset, size));
  const Id value =
      builder_.Load(ValueType(builder_, leaf), Retarget(cursor.access, cursor.access.pointer));
  return builder_.Emit(Op::CompositeConstruct, builder_.WordPair(), ToWords(builder_, value, leaf));
}

void Pieces::StoreInLeaf(const Cursor& cursor, const Shape& leaf, Id offset, uint32_t size,
                         Id bits) {
  if (size < 8) return StoreSpan(cursor, LocateInLeaf(cursor, leaf, offset, size), bits);
  WordValues words;
  for (const uint32_t half : {0U, 1U}) words[half] = builder_.Extract(builder_.Uint(), bits, half);
  builder_.Store(FromWords(builder_, words, leaf), Retarget(cursor.access, cursor.access.pointer));
}

Id Pieces::Atomic(const Cursor& cursor, const Shape& scalar, const Instruction& atomic) {
  const Span span = *Locate(cursor, scalar.scalar_size, scalar.scalar_size);
  Id bit = span.shift != 0 ? span.shift : builder_.Constant(span.constant_shift);
  if (span.first.half != 0)
    bit = builder_.Apply2(Op::IAdd, bit, builder_.Apply(Op::ShiftLeftLogical, span.first.half, 5));
  return EmitAtomicInWord(builder_, layouts_, atomic, span.first.access.pointer,
                          ValueType(builder_, *span.first.leaf), bit);
}

Id Pieces::Scope(const Cursor& cursor) {
  const bool is_workgroup =
      cursor.allocation != nullptr && !IsBufferClass(cursor.allocation->root.storage);
  // Under Vulkan's memory model the device is a scope only with a capability of its own.
  const bool has_device = builder_.module().memory_model != spv::MemoryModel::Vulkan ||
                          builder_.module().Has(Capability::VulkanMemoryModelDeviceScope);
  return builder_.Constant(Word(is_workgroup ? spv::Scope::Workgroup
                                : has_device ? spv::Scope::Device
                                             : spv::Scope::QueueFamily));
}

Id Pieces::Semantics(const Cursor& cursor) {
  const bool is_volatile = builder_.module().memory_model == spv::MemoryModel::Vulkan &&
                           cursor.access.memory.Has(spv::MemoryAccessMask::Volatile);
  return builder_.Constant(is_volatile ? Word(spv::MemorySemanticsMask::Volatile) : 0);
}

Id Pieces::LoadWord(const Cursor& cursor, const WordRef& word, bool is_cut) {
  const Id type = ValueType(builder_, *word.leaf);
  // A plain load would race with the atomics that change the word's other bytes.
  const bool is_atomic =
      cursor.plan.loads_atomically && HasAtomics(*word.leaf) && (is_cut || word.half != 0);
  const Id value = is_atomic
                       ? builder_.Emit(Op::AtomicLoad, type,
                                       {word.access.pointer, Scope(cursor), Semantics(cursor)})
                       : builder_.Load(type, word.access);
  if (word.half == 0) return ToWords(builder_, value, *word.leaf)[0];
  if (const auto half = ConstantValue(builder_.module(), word.half))
    return ToWords(builder_, value, *word.leaf)[*half & 1];
  return builder_.Emit(Op::VectorExtractDynamic, builder_.Uint(),
                       {builder_.Bitcast(builder_.WordPair(), value), word.half});
}

void Pieces::ChangeWord(const Cursor& cursor, const WordRef& word, Id mask, Id bits) {
  const Shape& leaf = *word.leaf;
  const Id type = ValueType(builder_, leaf);
  const auto constant_mask = ConstantValue(builder_.module(), mask);
  if (leaf.size <= 4 && constant_mask &&
      static_cast<uint32_t>(*constant_mask) == MaskOf(leaf.scalar_size)) {
    return builder_.Store(FromWords(builder_, {bits}, leaf), word.access);
  }
  const Id kept = constant_mask ? builder_.Constant(~static_cast<uint32_t>(*constant_mask))
                                : builder_.Emit(Op::Not, builder_.Uint(), {mask});
  // An 8-byte leaf keeps its other word.
  const auto spread = [&](Id own, uint32_t other) -> WordValues {
    if (word.half == 0) return {own};
    if (const auto half = ConstantValue(builder_.module(), word.half)) {
      return *half == 0 ? WordValues{own, builder_.Constant(other)}
                        : WordValues{builder_.Constant(other), own};
    }
    const Id is_low = builder_.Emit(Op::IEqual, builder_.Bool(), {word.half, builder_.Constant(0)});
    const Id low = builder_.Select(builder_.Uint(), is_low, own, builder_.Constant(other));
    return {low, builder_.Select(builder_.Uint(), is_low, builder_.Constant(other), own)};
  };
  const WordValues keep = spread(kept, ~0U);
  const WordValues set = spread(bits, 0);
  if ((cursor.allocation == nullptr || cursor.allocation->is_shared) &&
      leaf.kind == Shape::kInteger && leaf.size >= 4) {
    builder_.Emit(
        Op::AtomicAnd, type,
        {word.access.pointer, Scope(cursor), Semantics(cursor), FromWords(builder_, keep, leaf)});
    builder_.Emit(
        Op::AtomicOr, type,
        {word.access.pointer, Scope(cursor), Semantics(cursor), FromWords(builder_, set, leaf)});
    return;
  }
  WordValues words = ToWords(builder_, builder_.Load(type, word.access), leaf);
  for (size_t number = 0; number < (leaf.size == 8 ? 2 : 1); ++number) {
    if (ConstantValue(builder_.module(), keep[number]) == -1) continue;
    words[number] = builder_.Apply2(
        Op::BitwiseOr, builder_.Apply2(Op::BitwiseAnd, words[number], keep[number]), set[number]);
  }
  builder_.Store(FromWords(builder_, words, leaf), word.access);
}

// The second word is shifted in two steps, since one shift by all 32 bits is undefined.
Id Pieces::LoadSpan(const Cursor& cursor, const Span& span) {
  const Id first = LoadWord(cursor, span.first, span.size < 4 || span.shift != 0);
  if (span.shift == 0) return builder_.Apply(Op::ShiftRightLogical, first, span.constant_shift);
  const Id low = builder_.Apply2(Op::ShiftRightLogical, first, span.shift);
  if (!span.second) return low;
  const Id doubled = builder_.Apply(Op::ShiftLeftLogical, LoadWord(cursor, *span.second, true), 1);
  const Id high = builder_.Apply2(Op::ShiftLeftLogical, doubled,
                                  builder_.Apply(Op::BitwiseXor, span.shift, 31));
  return builder_.Apply2(Op::BitwiseOr, low, high);
}

void Pieces::StoreSpan(const Cursor& cursor, const Span& span, Id bits) {
  const uint32_t mask = MaskOf(span.size);
  const as::Unary source(builder_.module().Def(bits));
  const bool fits =
      source.op == Op::UConvert && builder_.WidthOf(source.operand()) <= 8 * span.size;
  if (!fits) bits = builder_.Apply(Op::BitwiseAnd, bits, mask);
  if (span.shift == 0) {
    return ChangeWord(cursor, span.first, builder_.Constant(mask << span.constant_shift),
                      builder_.Apply(Op::ShiftLeftLogical, bits, span.constant_shift));
  }
  const Id first_mask = builder_.Apply2(Op::ShiftLeftLogical, builder_.Constant(mask), span.shift);
  ChangeWord(cursor, span.first, first_mask,
             builder_.Apply2(Op::ShiftLeftLogical, bits, span.shift));
  if (!span.second) return;
  const Id back = builder_.Apply(Op::BitwiseXor, span.shift, 31);
  const Id second_mask = builder_.Apply2(Op::ShiftRightLogical, builder_.Constant(mask >> 1), back);
  ChangeWord(
      cursor, *span.second, second_mask,
      builder_.Apply2(Op::ShiftRightLogical, builder_.Apply(Op::ShiftRightLogical, bits, 1), back));
}

Id Pieces::Load(const Cursor& cursor, const Shape& scalar) {
  const auto size = static_cast<uint32_t>(scalar.extent);
  WordValues words = {};
  for (uint32_t done = 0; done < size;) {
    const uint32_t within = done % 4;
    const auto span = Locate(Advance(cursor, done), std::min(size - done, 4 - within),
                             AlignmentAt(cursor, scalar, done));
    const Id piece = span ? LoadSpan(cursor, *span) : builder_.Constant(0);
    const uint32_t taken = span ? span->size : 1;
    words[done / 4] = InsertBytes(builder_, words[done / 4], piece, within, taken);
    done += taken;
  }
  return FromWords(builder_, words, scalar);
}

void Pieces::Store(const Cursor& cursor, const Shape& scalar, Id value) {
  const auto size = static_cast<uint32_t>(scalar.extent);
  const WordValues words = ToWords(builder_, value, scalar);
  for (uint32_t done = 0; done < size;) {
    const uint32_t within = done % 4;
    const auto span = Locate(Advance(cursor, done), std::min(size - done, 4 - within),
                             AlignmentAt(cursor, scalar, done));
    if (span)
      StoreSpan(cursor, *span, builder_.Apply(Op::ShiftRightLogical, words[done / 4], 8 * within));
    done += span ? span->size : 1;
  }
}

}  // namespace qptr::ir
