#include "lift/addresses.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "lift/indices.h"
#include "qptr/named_operands.h"
#include "qptr/storage_only.h"

namespace qptr::ir {
namespace {

bool FitsInWord(int64_t value) { return value == static_cast<int32_t>(value); }

bool IsAtBase(const Place& place) { return place.offset == 0 && place.terms.empty(); }

}  // namespace

void Addresses::Bind(Id base, Value value, const AddressType& type) {
  const Id lifted = types_.OfAddress(type);
  const Id cast = builder_.Pin(types_.Cast(value, lifted));
  bases_[base] = {{cast, lifted}, type};
}

// Phis, parameters and globals are lifted under their own ids, and may be used before that.
Addresses::Base Addresses::BaseOf(Id base) {
  if (const Base* bound = bases_.Find(base)) return *bound;
  const AddressType type = TypeOf(base);
  return {{base, types_.OfAddress(type)}, type};
}

StorageClass Addresses::StorageOf(const Base& base) const {
  return module_.HasPhysicalPointers()
             ? static_cast<StorageClass>(module_.Def(base.type.declared)[0])
             : StorageClass::PhysicalStorageBuffer;
}

bool Addresses::CanStep(const Shape& pointee, int64_t stride) const {
  if (module_.TargetsKernel()) return stride == pointee.size;
  return pointee.block == Shape::kNoBlock && stride >= pointee.extent &&
         stride % pointee.scalar_size == 0 && pointee.matrix.stride == 0 &&
         !MatrixLayoutOf(pointee);
}

Id Addresses::Number(int64_t value) {
  return FitsInWord(value) ? builder_.Index(value) : builder_.Constant(builder_.Uint(64), value);
}

Value Addresses::Chain(Id type, Value base, Id base_pointee, Id element, Words indices) {
  if (element == 0 && indices.empty()) return {types_.Cast(base, type), type};
  const bool is_untyped = types_.has_untyped_addresses();
  Operands operands;
  // The validator takes no pointer as the base type, and the step does not depend on it.
  const bool walks_pointer = module_.Def(base_pointee).op == Op::TypeUntypedPointerKHR;
  if (is_untyped) operands.push_back(walks_pointer ? builder_.WordPair() : base_pointee);
  operands.push_back(base.id);
  if (element != 0) operands.push_back(element);
  operands.insert(operands.end(), indices.begin(), indices.end());
  const Op op = element != 0 ? (is_untyped ? Op::UntypedPtrAccessChainKHR : Op::PtrAccessChain)
                             : (is_untyped ? Op::UntypedAccessChainKHR : Op::AccessChain);
  return {builder_.Emit(op, type, operands), type};
}

uint32_t Addresses::QualifiersAlong(const Path& path) {
  if (!qualifiers_) qualifiers_.emplace(module_);
  uint32_t flags = qualifiers_->Within(*path.node);
  for (const PathStep& step : path.steps) {
    if (step.container->kind == Shape::kStruct)
      flags |= qualifiers_->Of(*step.container, static_cast<uint32_t>(step.constant));
  }
  return flags;
}

std::optional<Reached> Addresses::ByChain(const Base& base, const Place& place,
                                          const Shape* wanted) {
  if (base.type.pointee == nullptr) return std::nullopt;
  const Held top = types_.Pointee(base.type);
  const uint32_t step = CanStep(*top.shape, base.type.step) ? base.type.step : 0;
  Site site = SiteBehindAddress(place);
  const int64_t skipped = step != 0 ? RoundDown(site.offset, step) / step : 0;
  site.Rebase(skipped * step);
  if (wanted == nullptr && site.offset == 0 && site.terms.empty()) wanted = top.shape;
  const Path path = Descend(*top.shape, site, wanted != nullptr ? wanted->extent : 1, wanted);
  const bool arrives = wanted != nullptr
                           ? path.is_exact
                           : path.node->IsLeaf() && path.rest.offset == 0 && path.rest.IsStatic();
  if (!arrives || !path.IsDirect() || !FitsInWord(skipped)) return std::nullopt;
  if (wanted == nullptr && NeedsStructToBeCast(module_, *path.node)) return std::nullopt;

  // Steps over whole pointees come before the chain, and those of one other size after it.
  Operands before;
  Terms after;
  if (skipped != 0) before.push_back(Number(skipped));
  for (const Term& term : place.terms) {
    if (term.is_step && term.stride == step) {
      before.push_back(term.index);
    } else if (term.is_step) {
      if (!CanStep(*path.node, term.stride) || (!after.empty() && after[0].stride != term.stride))
        return std::nullopt;
      after.push_back(term);
    }
  }
  const Held node{path.node, top.flavor, path.steps.empty()};
  const Id pointee = types_.Of(top);
  Value pointer = base.value;
  for (size_t number = 1; number < before.size(); ++number)
    pointer = Chain(pointer.type, pointer, pointee, before[number], {});
  Operands indices;
  AppendIndices(builder_, path, indices);
  const Id type =
      indices.empty() && after.empty()
          ? pointer.type
          : types_.PointerTo(StorageOf(base), types_.Of(node), after.empty() ? 0 : after[0].stride);
  pointer = Chain(type, pointer, pointee, before.empty() ? 0 : before[0], indices);
  for (const Term& term : after) pointer = Chain(type, pointer, types_.Of(node), term.index, {});
  return Reached{pointer, node,
                 base.type.declared != 0 && after.empty() ? QualifiersAlong(path) : 0};
}

// A pointer type whose steps are `stride` bytes. A kernel's step is the size of the pointee.
Id Addresses::StepType(StorageClass storage, uint32_t unit, uint32_t stride, Id& pointee) {
  pointee = builder_.Uint(8 * unit);
  if (module_.TargetsKernel() && stride != unit)
    pointee = types_.Array(pointee, builder_.Constant(stride / unit), 0);
  return types_.PointerTo(storage, pointee, stride);
}

Value Addresses::ByCasts(const Base& base, const Place& place) {
  uint32_t unit = std::gcd(4U, static_cast<uint32_t>(place.offset));
  for (const Term& term : place.terms) unit = std::gcd(unit, term.stride);
  if (unit == 2 && !module_.Has(Capability::Int16)) unit = 1;
  const bool has_unit =
      unit == 4 || (module_.TargetsKernel() && (unit == 2 || module_.Has(Capability::Int8)));
  if (!has_unit || !FitsInWord(place.offset)) return ByIntegers(base, place);
  Value pointer = base.value;
  const auto step = [&](Id index, uint32_t stride) {
    Id pointee = 0;
    const Id type = StepType(StorageOf(base), unit, stride, pointee);
    pointer = Chain(type, {types_.Cast(pointer, type), type}, pointee, index, {});
  };
  for (const Term& term : place.terms) step(term.index, term.stride);
  if (place.offset != 0) step(Number(place.offset / unit), unit);
  return pointer;
}

Id Addresses::Add(Id address, Id low, Id high) {
  const Id u32 = builder_.Uint();
  const Id sum = builder_.Emit(Op::IAddCarry, builder_.Global(Op::TypeStruct, 0, {u32, u32}),
                               {builder_.Extract(u32, address, 0), low});
  const Id carried =
      builder_.Apply2(Op::IAdd, builder_.Extract(u32, address, 1), builder_.Extract(u32, sum, 1));
  const Id new_high =
      ConstantValue(module_, high) == 0 ? carried : builder_.Apply2(Op::IAdd, carried, high);
  return builder_.Emit(Op::CompositeConstruct, builder_.WordPair(),
                       {builder_.Extract(u32, sum, 0), new_high});
}

Value Addresses::ByIntegers(const Base& base, const Place& place) {
  const Id type = types_.AddressInteger();
  const Id u32 = builder_.Uint();
  const bool is_pair = module_.Def(type).op == Op::TypeVector;
  Id address = types_.Cast(base.value, type);
  for (const Term& term : place.terms) {
    const Id index = builder_.Resize(is_pair ? u32 : type, term.index, true);
    if (is_pair) {
      const Id product =
          builder_.Emit(Op::SMulExtended, builder_.Global(Op::TypeStruct, 0, {u32, u32}),
                        {index, builder_.Constant(term.stride)});
      const Id low = builder_.Extract(u32, product, 0);
      address = Add(address, low, builder_.Extract(u32, product, 1));
    } else {
      const Id bytes =
          term.stride == 1
              ? index
              : builder_.Emit(Op::IMul, type, {index, builder_.Constant(type, term.stride)});
      address = builder_.Emit(Op::IAdd, type, {address, bytes});
    }
  }
  if (place.offset == 0) return {address, type};
  if (!is_pair)
    return {builder_.Emit(Op::IAdd, type, {address, builder_.Constant(type, place.offset)}), type};
  const Id low = builder_.Constant(static_cast<uint32_t>(place.offset));
  return {Add(address, low, builder_.Constant(static_cast<uint32_t>(place.offset >> 32))), type};
}

Reached Addresses::Reach(Id pointer, const Shape& wanted) {
  const Place place = layouts_.places().Of(pointer);
  const Base base = BaseOf(place.base);
  if (const auto reached = ByChain(base, place, &wanted)) return *reached;
  const Value moved = ByCasts(base, place);
  const Held node{&wanted, module_.TargetsKernel() ? Flavor::kAsDeclared : Flavor::kExplicit};
  const Id type = types_.PointerTo(StorageOf(base), types_.Of(node));
  const bool needs_struct = MatrixLayoutOf(wanted) || (!types_.has_untyped_addresses() &&
                                                       NeedsStructToBeCast(module_, wanted));
  if (module_.TargetsKernel() || !needs_struct) return {{types_.Cast(moved, type), type}, node};
  // Only a member can say how a matrix lies, or be cast to though it is only for storage.
  const Id wrapper =
      types_.Of({&layouts_.shapes().AsBlock(wanted, Shape::kBlock), node.flavor, true});
  const Id outer = types_.PointerTo(StorageOf(base), wrapper);
  return {Chain(type, {types_.Cast(moved, outer), outer}, wrapper, 0, Operands{builder_.Index(0)}),
          node};
}

Id Addresses::As(Id pointer, const AddressType& type) {
  const Place place = layouts_.places().Of(pointer);
  const Base base = BaseOf(place.base);
  Value value = base.value;
  if (!IsAtBase(place)) {
    const auto reached =
        type.pointee != nullptr ? ByChain(base, place, type.pointee) : std::nullopt;
    value = reached                   ? reached->pointer
            : type.pointee != nullptr ? AsAny(pointer)
                                      : ByIntegers(base, place);
  }
  return types_.Cast(value, types_.OfAddress(type));
}

Id Addresses::Retype(Id pointer, Value lifted, const Shape& pointee) {
  const StorageClass storage = StorageOf(BaseOf(layouts_.places().Base(pointer)));
  return types_.Cast(lifted, types_.PointerTo(storage, types_.Of({&pointee})));
}

Value Addresses::AsAny(Id pointer) {
  const Place place = layouts_.places().Of(pointer);
  const Base base = BaseOf(place.base);
  if (IsAtBase(place)) return base.value;
  if (const auto reached = ByChain(base, place, nullptr)) return reached->pointer;
  const Value moved = ByCasts(base, place);
  return module_.HasPhysicalPointers() && types_.IsAddressInteger(moved.type)
             ? Value{types_.Cast(moved, base.value.type), base.value.type}
             : moved;
}

void Addresses::LiftToAddress(const Instruction& conversion) {
  const Place place = layouts_.places().Of(as::QToAddress(conversion).pointer());
  const Value address = module_.TargetsKernel() || IsAtBase(place)
                            ? AsAny(as::QToAddress(conversion).pointer())
                            : ByIntegers(BaseOf(place.base), place);
  const as::TypeInt type(module_.Def(conversion.type));
  if (module_.TargetsKernel() || type.op != Op::TypeInt || type.width() == 64)
    return builder_.DefineAs(conversion.result, types_.Cast(address, conversion.type));
  const Id low = builder_.Extract(builder_.Uint(), types_.Cast(address, builder_.WordPair()), 0);
  builder_.DefineAs(conversion.result, builder_.Resize(conversion.type, low, false));
}

void Addresses::LiftFromAddress(const Instruction& conversion) {
  Value integer{as::QFromAddress(conversion).address(),
                module_.TypeOf(as::QFromAddress(conversion).address())};
  if (!module_.TargetsKernel() && module_.Def(integer.type).op == Op::TypeInt &&
      builder_.WidthOf(integer.id) < 64) {
    const Id type = types_.AddressInteger();
    if (ConstantValue(module_, integer.id) == 0) {
      integer = {builder_.Null(type), type};
    } else if (module_.Def(type).op == Op::TypeInt) {
      integer = {builder_.Resize(type, integer.id, false), type};
    } else {
      const Id low = builder_.Resize(builder_.Uint(), integer.id, false);
      integer = {builder_.Emit(Op::CompositeConstruct, type, {low, builder_.Constant(0)}), type};
    }
  }
  // An address that nothing is reached through stays the integer that it is until it is used.
  const AddressType type = TypeOf(conversion.result);
  if (type.pointee == nullptr) {
    builder_.Pin(integer.id);
    bases_[conversion.result] = {integer, type};
  } else {
    Bind(conversion.result, integer, type);
  }
}

void Addresses::LiftComparison(const Instruction& comparison) {
  if (module_.TargetsKernel()) {
    const Value first = AsAny(as::Binary(comparison).left());
    return builder_.EmitAs(
        comparison.result, comparison.op, comparison.type,
        {first.id, types_.Cast(AsAny(as::Binary(comparison).right()), first.type)});
  }
  const bool is_equal = comparison.op == Op::PtrEqual;
  const Op op = is_equal ? Op::IEqual : Op::INotEqual;
  const Id first = As(as::Binary(comparison).left(), {});
  const Id second = As(as::Binary(comparison).right(), {});
  if (module_.Def(types_.AddressInteger()).op == Op::TypeInt)
    return builder_.EmitAs(comparison.result, op, comparison.type, {first, second});
  const Id both = builder_.Emit(op, builder_.Vector(builder_.Bool(), 2), {first, second});
  builder_.EmitAs(comparison.result, is_equal ? Op::All : Op::Any, comparison.type, {both});
}

void Addresses::LiftDifference(const Instruction& difference) {
  const uint32_t stride = std::max(as::QDifference(difference).stride(), 1U);
  if (module_.TargetsKernel()) {
    const Base base = BaseOf(layouts_.places().Base(as::QDifference(difference).a()));
    Id pointee = 0;
    const Id type = base.type.step == stride
                        ? base.value.type
                        : StepType(StorageOf(base), std::gcd(stride, 4U), stride, pointee);
    const Id first = types_.Cast(AsAny(as::QDifference(difference).a()), type);
    return builder_.EmitAs(difference.result, Op::PtrDiff, difference.type,
                           {first, types_.Cast(AsAny(as::QDifference(difference).b()), type)});
  }
  Id type = types_.AddressInteger();
  Id first = As(as::QDifference(difference).a(), {});
  Id second = As(as::QDifference(difference).b(), {});
  if (module_.Def(type).op == Op::TypeVector) {
    type = builder_.Uint();
    first = builder_.Extract(type, first, 0);
    second = builder_.Extract(type, second, 0);
  }
  Id count = builder_.Emit(Op::ISub, type, {first, second});
  if (stride != 1) count = builder_.Emit(Op::SDiv, type, {count, builder_.Constant(type, stride)});
  builder_.DefineAs(difference.result, builder_.Resize(difference.type, count, true));
}

}  // namespace qptr::ir
