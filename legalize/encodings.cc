#include "legalize/encodings.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// Whether the result is a pointer that is given whole, rather than one that is read from bits.
bool IsMerge(Op op) {
  return op == Op::Phi || op == Op::Select || op == Op::CopyObject || op == Op::FunctionParameter ||
         op == Op::FunctionCall || op == Op::Function;
}

bool IsAtBase(const Place& place) {
  return place.offset == 0 && place.terms.empty() && place.descriptors.empty();
}

}  // namespace

void Encodings::AddRoots(const Roots& roots) {
  encodings_.Reserve(module_.bound(), 2 * roots.all().size());
  for (const Root& root : roots.all()) encodings_[root.id].target = homes_.AtHome({root.id, {}});
}

std::optional<PointerTarget> Encodings::SoleTarget(const Origins& origins) const {
  const std::optional<Targets> targets = homes_.FewTargetsOf(origins);
  // A packed offset wraps sooner than a word does.
  if (!targets || targets->size() != 1 || origins.MayBeAddress() ||
      (tags_.is_packed() && origins.IsWild()) ||
      !arrays_.IsDirect(targets->front().root, origins)) {
    return std::nullopt;
  }
  return targets->front();
}

// The largest number of bytes that divides every offset.
uint32_t Encodings::UnitOf(const Origins& origins) const {
  int64_t unit = 0;
  for (const auto& [root, offsets] : homes_.FewTargetsOf(origins).value_or(Targets()))
    unit = std::gcd(unit, std::gcd<int64_t>(offsets.anchor, offsets.stride));
  return unit > 0 && unit < 1 << 30 ? static_cast<uint32_t>(unit) : 1;
}

const Encoding& Encodings::Choose(const Instruction& definition) {
  // A call gets what its function returns, though it may be known to have fewer targets.
  const bool is_call = definition.op == Op::FunctionCall;
  const Origins& origins =
      provenance_.Of(is_call ? as::FunctionCall(definition).function() : definition.result);
  Encoding encoding{.kind = Encoding::kFlat, .target = SoleTarget(origins)};
  if (IsMerge(definition.op) && origins.IsPure()) {
    if (!encoding.target || homes_.RootOf(encoding.target->root).is_descriptor_array) {
      encoding.kind = Encoding::kPair;
      encoding.unit = UnitOf(origins);
    } else {
      encoding.kind = encoding.target->offsets.IsExact() ? Encoding::kFixed : Encoding::kIndex;
    }
  }
  encoding.is_near = IsMerge(definition.op) && module_.HasFlatPointers() && !checks_bounds_ &&
                     !origins.IsWild() && !origins.Has(Origins::kSmall);
  if (is_call && encoding.HasWords())
    encoding.target = SoleTarget(provenance_.Of(definition.result));
  if (encoding.kind != Encoding::kFixed)
    encoding.type = encoding.HasWords() ? builder_.WordPair() : builder_.Uint();
  if (encoding.type != 0 && definition.op != Op::Function) {
    encoding.value = module_.NewId();
    module_.Define({.op = Op::Undef, .type = encoding.type, .result = encoding.value});
  }
  if (!encoding.HasWords()) encoding.index = encoding.value;
  return encodings_[definition.result] = encoding;
}

Linear Encodings::OffsetOf(const Place& place) {
  const Encoding& base = *Of(place.base);
  Linear offset = Linear::Of(place.offset, place.terms);
  if (base.HasWords() && (base.index == 0 || !provenance_.Of(place.base).IsPure())) {
    offset.terms.emplace_back(builder_.Extract(builder_.Uint(), base.value, 0), base.unit);
    return offset;
  }
  offset.constant += base.target->offsets.anchor;
  if (base.index != 0) offset.terms.emplace_back(base.index, base.target->offsets.stride);
  return offset;
}

// The tag of a place whose base is not wild.
Id Encodings::TagOf(const Place& place) {
  const Encoding& base = *Of(place.base);
  Linear tag;
  if (base.HasWords()) {
    tag.terms.emplace_back(builder_.Extract(builder_.Uint(), base.value, 1), 1);
  } else {
    tag.constant = tags_.Of(base.target->root);
  }
  if (base.kind == Encoding::kFlat && homes_.MayPrecedeTarget(provenance_.Of(place.base))) {
    const Id low = builder_.Extract(builder_.Uint(), base.value, 0);
    tag.terms.emplace_back(builder_.Apply(Op::ShiftRightLogical, low, 31), 1);
  }
  if (!place.descriptors.empty()) tag.terms.emplace_back(place.descriptors[0], 1);
  return EmitQuotient(builder_, tag);
}

Id Encodings::Join(Id low, Id high) {
  return ConstantValue(module_, low) && ConstantValue(module_, high)
             ? builder_.Global(Op::ConstantComposite, builder_.WordPair(), {low, high})
             : builder_.Emit(Op::CompositeConstruct, builder_.WordPair(), {low, high});
}

Id Encodings::Pair(const Place& place, uint32_t unit) {
  const Encoding& base = *Of(place.base);
  const bool has_tag =
      place.descriptors.empty() &&
      (base.kind == Encoding::kPair ||
       (base.kind == Encoding::kFlat && !homes_.MayPrecedeTarget(provenance_.Of(place.base))));
  if (has_tag && base.unit == unit && IsAtBase(place)) return base.value;
  const Id low = EmitQuotient(builder_, OffsetOf(place), unit);
  if (has_tag) return builder_.Emit(Op::CompositeInsert, builder_.WordPair(), {low, base.value, 0});
  return Join(low, TagOf(place));
}

// Moves the flat address of the base as one moves a device's address.
Id Encodings::WithCarries(Place place) {
  const Encoding& base = *Of(place.base);
  Id start = base.value;
  if (base.kind != Encoding::kFlat) {
    start = builder_.FromAddress(Join(builder_.Constant(0), TagOf(place)));
    if (base.kind == Encoding::kPair) {
      start = builder_.Step(start, builder_.Extract(builder_.Uint(), base.value, 0), base.unit);
    } else {
      start = builder_.Offset(start, base.target->offsets.anchor);
      if (base.index != 0) start = builder_.Step(start, base.index, base.target->offsets.stride);
    }
  } else {
    if (!place.descriptors.empty()) {
      const Linear high{
          0, {{builder_.Extract(builder_.Uint(), start, 1), 1}, {place.descriptors[0], 1}}};
      start = builder_.Emit(Op::CompositeInsert, builder_.WordPair(),
                            {EmitQuotient(builder_, high), start, 1});
    }
    start = builder_.FromAddress(start);
  }
  place.descriptors.clear();
  return builder_.ToWordPair(Rederive(builder_, place, start, [](Id same) { return same; }));
}

bool Encodings::IsNull(Id pointer) const {
  const as::QFromAddress base(module_.Def(places_.Base(pointer)));
  return places_.IsBase(pointer) && base.op == Op::QFromAddress &&
         ConstantValue(module_, base.address()) == 0;
}

Id Encodings::Flat(Id pointer) {
  const Place place = places_.Of(pointer);
  const Encoding* base = Of(place.base);
  const Origins& origins = provenance_.Of(pointer);
  if (base == nullptr) {
    if (IsNull(pointer)) return builder_.Null(builder_.WordPair());
    return origins.Has(Origins::kNumber) ? builder_.ToWordPair(pointer)
                                         : tags_.Unpack(pointer, /*is_signed=*/true);
  }
  if (base->kind == Encoding::kFlat && IsAtBase(place)) return base->value;
  if (origins.IsWild() || origins.Has(Origins::kSmall)) return WithCarries(place);
  if (std::ranges::any_of(place.terms, &Term::is_step)) {
    const Id words = WithCarries(place);
    if (!module_.HasFlatPointers() || base->HasWords()) return words;
    // The same low word by itself, so that a driver can drop the rest where only that is read.
    const Id low = EmitQuotient(builder_, OffsetOf(place));
    return Join(low, builder_.Extract(builder_.Uint(), words, 1));
  }
  return WithSign(place, origins);
}

// The flat address of a place whose offset has 32 bits.
Id Encodings::WithSign(const Place& place, const Origins& origins) {
  if (!homes_.MayPrecedeTarget(origins)) return Pair(place, 1);
  const Id low = EmitQuotient(builder_, OffsetOf(place));
  Linear high{0, {{TagOf(place), 1}}};
  if (const auto constant = ConstantValue(module_, low)) {
    high.constant = *constant < 0 ? -1 : 0;
  } else {
    high.terms.emplace_back(builder_.Apply(Op::ShiftRightArithmetic, low, 31), 1);
  }
  return Join(low, EmitQuotient(builder_, high));
}

// Whether only indices of 32 bits lead there from near a target, which stay near it.
bool Encodings::StaysNear(const Place& place) {
  const Encoding* base = Of(place.base);
  return base != nullptr && base->kind != Encoding::kFlat &&
         std::ranges::all_of(place.terms, [&](const Term& term) {
           const as::Unary index(module_.Def(term.index));
           const bool is_extended = IsOneOf<Op::UConvert, Op::SConvert>(index.op);
           return builder_.WidthOf(is_extended ? index.operand() : term.index) <= 32;
         });
}

Id Encodings::As(Id pointer, const Encoding& other) {
  if (other.kind == Encoding::kFlat) {
    if (!other.is_near) return Flat(pointer);
    const Place place = places_.Of(pointer);
    return StaysNear(place) ? WithSign(place, provenance_.Of(pointer)) : Flat(pointer);
  }
  // With no target and no flag, it was never set.
  if (Behind(pointer) == nullptr) return builder_.Null(other.type);
  const Place place = places_.Of(pointer);
  if (other.kind == Encoding::kPair) return Pair(place, other.unit);
  Linear distance = OffsetOf(place);
  distance.constant -= other.target->offsets.anchor;
  return EmitQuotient(builder_, distance, other.target->offsets.stride);
}

// An access lies in its allocation, where a pair and a flat address have the same tag.
Id Encodings::ForAccess(Id pointer, uint32_t& unit) {
  const Place place = places_.Of(pointer);
  const Origins& base = provenance_.Of(place.base);
  unit = Of(place.base)->kind == Encoding::kPair ? UnitOf(provenance_.Of(pointer)) : 1;
  if (!base.IsWild()) return Pair(place, unit);
  if (!tags_.is_packed() || base.Has(Origins::kNumber)) return Flat(pointer);
  return tags_.Unpack(Carried(pointer), /*is_signed=*/false);
}

Id Encodings::Uncarried(Id carrier, Id like) {
  const Origins& origins = provenance_.Of(like);
  return tags_.Unpack(carrier, tags_.is_packed() && homes_.MayPrecedeTarget(origins));
}

bool Encodings::ShareTheirRoot(Id a, Id b) {
  const auto root_of = [&](Id pointer) -> Id {
    const Encoding* base = Behind(pointer);
    if (base == nullptr || !base->target || !provenance_.Of(pointer).IsPure()) return 0;
    return homes_.RootOf(base->target->root).is_descriptor_array ? 0 : base->target->root;
  };
  return root_of(a) != 0 && root_of(a) == root_of(b);
}

// Whether both operands have to be seen as the four bytes that the input takes them for.
bool Encodings::BothMayBePacked(const Instruction& user) const {
  const auto is_packed = [&](Id pointer) {
    const Origins& origins = provenance_.Of(pointer);
    return !origins.Has(Origins::kNumber) && !origins.Has(Origins::kElement);
  };
  return tags_.is_packed() && is_packed(as::Binary(user).left()) &&
         is_packed(as::Binary(user).right());
}

Id Encodings::Compare(const Instruction& comparison) {
  const Id a = as::Binary(comparison).left();
  const Id b = as::Binary(comparison).right();
  const bool is_equal = comparison.op == Op::PtrEqual;
  const Op op = is_equal ? Op::IEqual : Op::INotEqual;
  if (ShareTheirRoot(a, b)) {
    Linear left = OffsetOf(places_.Of(a));
    Linear right = OffsetOf(places_.Of(b));
    right.constant -= std::exchange(left.constant, 0);
    int64_t unit = right.constant;
    for (const Linear* side : {&left, &right}) {
      for (const auto& term : side->terms) unit = std::gcd(unit, term.second);
    }
    unit = std::max<int64_t>(std::abs(unit), 1);
    const Id first = EmitQuotient(builder_, left, unit, true);
    return builder_.Emit(op, comparison.type, {first, EmitQuotient(builder_, right, unit, true)});
  }
  const auto is_pure = [&](Id pointer) {
    return Behind(pointer) != nullptr && provenance_.Of(pointer).IsPure();
  };
  // A tag is never zero, and the pointer is near its target.
  if ((is_pure(a) && IsNull(b)) || (is_pure(b) && IsNull(a)))
    return builder_.Global(is_equal ? Op::ConstantFalse : Op::ConstantTrue, comparison.type, {});
  const bool are_pairs = is_pure(a) && is_pure(b);
  if (!are_pairs && BothMayBePacked(comparison)) {
    const Id first = Carried(a);
    return builder_.Emit(comparison.op, comparison.type, {first, Carried(b)});
  }
  const uint32_t unit = std::gcd(UnitOf(provenance_.Of(a)), UnitOf(provenance_.Of(b)));
  const auto words = [&](Id pointer) {
    return are_pairs ? Pair(places_.Of(pointer), unit) : Flat(pointer);
  };
  const Id first = words(a);
  const Id both = builder_.Emit(op, builder_.Vector(builder_.Bool(), 2), {first, words(b)});
  return builder_.Emit(is_equal ? Op::All : Op::Any, comparison.type, {both});
}

Id Encodings::Subtract(const Instruction& difference) {
  if (ShareTheirRoot(as::QDifference(difference).a(), as::QDifference(difference).b())) {
    Linear bytes = OffsetOf(places_.Of(as::QDifference(difference).a()));
    bytes.Add(OffsetOf(places_.Of(as::QDifference(difference).b())), -1);
    const Id count =
        EmitQuotient(builder_, bytes, std::max(as::QDifference(difference).stride(), 1U), true);
    return builder_.Resize(difference.type, count, true);
  }
  const auto address = [&](Id pointer) {
    return BothMayBePacked(difference) ? Carried(pointer) : builder_.FromAddress(Flat(pointer));
  };
  const Id first = address(as::QDifference(difference).a());
  return builder_.Emit(
      difference.op, difference.type,
      {first, address(as::QDifference(difference).b()), as::QDifference(difference).stride()});
}

}  // namespace qptr::ir
