#include "legalize/search.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "absl/functional/function_ref.h"
#include "analyze/leaves_in_range.h"
#include "legalize/atomics.h"
#include "legalize/editing.h"
#include "legalize/outline.h"
#include "legalize/words.h"

namespace qptr::ir {
namespace {

// A part of the type, and where in it the unit may start.
struct Spot {
  const Shape* node;
  Id pointer;
  Id offset;
  int64_t first;
  int64_t last;
};

// Writes the body of the function. Every way through it ends in a return.
class Descent {
 public:
  Descent(Builder& builder, Outline& outline, const Cursor& cursor, Id result_type,
          absl::FunctionRef<Id(const Spot&)> at_leaf)
      : builder_(builder),
        outline_(outline),
        cursor_(cursor),
        result_type_(result_type),
        at_leaf_(at_leaf) {}

  void Run(Id base, Id offset) {
    Enter({&cursor_.view(), base, offset, cursor_.searched->first, cursor_.searched->last});
  }

 private:
  void If(Op comparison, Id left, Id right, absl::FunctionRef<void()> then) {
    const Id condition = builder_.Emit(comparison, builder_.Bool(), {left, right});
    const Id taken = builder_.module().NewId();
    const Id merge = builder_.module().NewId();
    builder_.Emit(Op::SelectionMerge, 0, {merge, 0});
    builder_.Emit(Op::BranchConditional, 0, {condition, taken, merge});
    outline_.StartBlock(taken);
    then();
    outline_.StartBlock(merge);
  }

  void IfBelow(Id offset, int64_t bound, absl::FunctionRef<void()> then) {
    If(Op::ULessThan, offset, builder_.Constant(static_cast<uint32_t>(bound)), then);
  }

  // Padding reads as zero, and is not written.
  void Miss() { outline_.Return(result_type_ != 0 ? builder_.Null(result_type_) : 0); }

  void Enter(Spot spot) {
    const Shape& node = *spot.node;
    const int64_t end = node.open_ended ? int64_t{1} << 31 : node.extent;
    spot.last = RoundDown(spot.last, cursor_.searched->unit);
    if (spot.last < 0 || spot.first >= end || builder_.module().Exhausted()) return Miss();
    if (spot.first < 0 || (spot.last >= end && !node.open_ended)) {
      // An offset before the node has wrapped around.
      IfBelow(spot.offset, end, [&] {
        Enter({&node, spot.pointer, spot.offset, std::max<int64_t>(spot.first, 0),
               std::min(spot.last, end - 1)});
      });
      return Miss();
    }
    if (node.IsLeaf()) return outline_.Return(at_leaf_(spot));
    if (node.kind == Shape::kStruct) {
      return Choose(spot, static_cast<uint32_t>(node.by_offset.size()),
                    [&](uint32_t number) { return node.fields[node.by_offset[number]]; });
    }
    if (node.kind == Shape::kMatrix && node.matrix.row_major) {
      const Shape& column = *node.element;
      return Choose(spot, node.count * column.count, [&](uint32_t number) {
        return Field{number / node.count * column.stride + number % node.count * node.stride,
                     column.element};
      });
    }
    const bool is_one = node.stride == 0 || spot.first / node.stride == spot.last / node.stride;
    if (!node.open_ended && (is_one || !MayIndex(node)))
      return Choose(spot, node.count, [&](uint32_t number) { return node.Part(number); });
    EnterElement(spot);
  }

  bool MayIndex(const Shape& sequence) const {
    return sequence.kind != Shape::kArray || !cursor_.plan.is_divergent;
  }

  // Among `count` parts, in the order of their offsets.
  void Choose(const Spot& spot, uint32_t count, absl::FunctionRef<Field(uint32_t)> part) {
    const auto holder = [&](int64_t offset) {
      const auto numbers = std::views::iota(1U, count);
      return static_cast<uint32_t>(
          std::ranges::partition_point(numbers,
                                       [&](uint32_t n) { return part(n).offset <= offset; }) -
          numbers.begin());
    };
    const uint32_t low = holder(spot.first), high = holder(spot.last);
    if (low == high || builder_.module().Exhausted()) {
      const auto [start, shape] = part(low);
      return Enter({shape, builder_.Offset(spot.pointer, start),
                    builder_.Apply(Op::ISub, spot.offset, static_cast<uint32_t>(start)),
                    spot.first - start, Saturate(spot.last - start)});
    }
    const int64_t middle = part(low + (high - low + 1) / 2).offset;
    IfBelow(spot.offset, middle, [&] {
      Choose({spot.node, spot.pointer, spot.offset, spot.first, middle - 1}, count, part);
    });
    Choose({spot.node, spot.pointer, spot.offset, middle, spot.last}, count, part);
  }

  void EnterElement(const Spot& spot) {
    const Shape& sequence = *spot.node;
    const uint32_t stride = std::max(sequence.stride, 1U);
    const bool shifts = std::has_single_bit(stride);
    const Id index = builder_.Apply(shifts ? Op::ShiftRightLogical : Op::UDiv, spot.offset,
                                    shifts ? std::countr_zero(stride) : stride);
    const Id rest = builder_.Apply(shifts ? Op::BitwiseAnd : Op::UMod, spot.offset,
                                   shifts ? stride - 1 : stride);
    const auto enter = [&](Id number) {
      Enter({sequence.element,
             builder_.Element(spot.pointer, number, stride, sequence.count, sequence.length), rest,
             0, stride - 1});
    };
    if (MayIndex(sequence)) return enter(index);
    // The length is not known yet. A counter is the same for all invocations in each iteration.
    outline_.Loop(builder_.Apply(Op::IAdd, index, 1),
                  [&](Id counter) { If(Op::IEqual, counter, index, [&] { enter(counter); }); });
    Miss();
  }

  Builder& builder_;
  Outline& outline_;
  const Cursor& cursor_;
  const Id result_type_;
  const absl::FunctionRef<Id(const Spot&)> at_leaf_;
};

Place StartOf(Place place) {
  place.offset = 0;
  place.terms.clear();
  return place;
}

}  // namespace

void Search::Start(Cursor& cursor, const Shape& shape) {
  const Site site = pieces_.SiteOf(cursor);
  const bool is_open = shape.specialized || std::ranges::any_of(site.terms, &Term::length);
  cursor.searched = {site.first, is_open ? kEndless : Saturate(site.last + shape.extent - 1),
                     FindLeavesInRange(cursor.view(), site, shape).unit};
}

Id Search::OffsetOf(const Cursor& cursor) {
  const Place place = pieces_.PlaceOf(cursor);
  return EmitQuotient(builder_, Linear::Of(place.offset, place.terms));
}

Id Search::TransferUnit(const Cursor& cursor, Id offset, Id bits) {
  const uint32_t unit = cursor.searched->unit;
  const Id type = unit == 8 ? builder_.WordPair() : builder_.Uint();
  const Id result_type = bits == 0 ? type : 0;
  const Place start = StartOf(pieces_.PlaceOf(cursor));
  std::vector<int64_t> key = {start.base,
                              cursor.searched->first,
                              cursor.searched->last,
                              unit,
                              result_type,
                              cursor.access.flags & (kCoherentAccess | kVolatileAccess),
                              cursor.plan.is_divergent,
                              cursor.plan.loads_atomically};
  key.insert(key.end(), start.descriptors.begin(), start.descriptors.end());
  cursor.access.memory.At(1).AppendTo(key);
  Operands call = calls_[key];
  if (call.empty()) {
    Outline outline(builder_, bits == 0 ? "qptr.read" : "qptr.write", result_type);
    const Id base = outline.PassPointer(start, &layouts_);
    const Id inner_offset = outline.Parameter(builder_.Uint());
    const Id inner_bits = bits != 0 ? outline.Parameter(type) : 0;
    const auto at_leaf = [&](const Spot& spot) {
      Cursor leaf = cursor;
      leaf.access.pointer = spot.pointer;
      if (bits == 0) return pieces_.LoadFromLeaf(leaf, *spot.node, spot.offset, unit);
      pieces_.StoreInLeaf(leaf, *spot.node, spot.offset, unit, inner_bits);
      return Id{0};
    };
    Descent(builder_, outline, cursor, result_type, at_leaf).Run(base, inner_offset);
    outline.Finish();
    call = calls_[key] = outline.call();
  }
  call.push_back(offset);
  if (bits != 0) call.push_back(bits);
  return builder_.Emit(Op::FunctionCall, bits == 0 ? type : builder_.Void(), call);
}

Id Search::Load(const Cursor& cursor, const Shape& scalar) {
  const uint32_t unit = cursor.searched->unit;
  const Id offset = OffsetOf(cursor);
  WordValues words = {};
  for (uint32_t done = 0; done < scalar.extent; done += unit) {
    const Id bits = TransferUnit(cursor, builder_.Apply(Op::IAdd, offset, done), 0);
    if (unit == 8) {
      for (const uint32_t half : {0U, 1U})
        words[half] = builder_.Extract(builder_.Uint(), bits, half);
    } else {
      words[done / 4] = InsertBytes(builder_, words[done / 4], bits, done % 4, unit);
    }
  }
  return FromWords(builder_, words, scalar);
}

void Search::Store(const Cursor& cursor, const Shape& scalar, Id value) {
  const uint32_t unit = cursor.searched->unit;
  const Id offset = OffsetOf(cursor);
  const WordValues words = ToWords(builder_, value, scalar);
  for (uint32_t done = 0; done < scalar.extent; done += unit) {
    const Id bits = unit == 8
                        ? builder_.Emit(Op::CompositeConstruct, builder_.WordPair(), words)
                        : builder_.Apply(Op::ShiftRightLogical, words[done / 4], done % 4 * 8);
    TransferUnit(cursor, builder_.Apply(Op::IAdd, offset, done), bits);
  }
}

Id Search::Atomic(const Cursor& cursor, const Instruction& atomic) {
  const Id offset = OffsetOf(cursor);
  Outline outline(builder_, "qptr.atomic", atomic.type);
  const Id base = outline.PassPointer(StartOf(pieces_.PlaceOf(cursor)), &layouts_);
  const Id inner_offset = outline.Pass(offset);
  Operands operands = {base};
  for (const Id operand : atomic.operands(1)) operands.push_back(outline.Pass(operand));
  const Instruction inner = builder_.module().Make(atomic.op, atomic.type, 0, operands);
  const auto at_leaf = [&](const Spot& spot) {
    return EmitAtomicAs(builder_, layouts_, inner, spot.pointer, ValueType(builder_, *spot.node));
  };
  Descent(builder_, outline, cursor, atomic.type, at_leaf).Run(base, inner_offset);
  return outline.Call();
}

}  // namespace qptr::ir
