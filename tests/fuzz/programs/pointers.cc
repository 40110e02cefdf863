// Finds pointers, derives others from them, and accesses memory through them.

#include <algorithm>
#include <numeric>

#include "tests/fuzz/programs/generator.h"

namespace qptr::fuzz {
namespace {

bool Keeps(const Promise& have, const Promise& wanted) {
  return have.bytes >= wanted.bytes && have.alignment >= wanted.alignment &&
         (have.writable || !wanted.writable) && (!have.is_scattered || wanted.is_scattered);
}

// What still holds after moving `most` bytes at most, and always by a multiple of `step`.
Promise Moved(Promise promise, uint32_t most, uint32_t step) {
  return {promise.bytes - std::min(promise.bytes, most), std::gcd(promise.alignment, step),
          promise.writable};
}

}  // namespace

const Type* Generator::AnyPointerType(int depth) {
  if (Has(kMatrixPointers) && choices_.Percent(30)) return ScatteredType();
  const std::string storage = style_.true_classes && choices_.Percent(30) ? "Function" : "Generic";
  if (!roots_.empty() && choices_.Percent(35)) {
    const Type* known = choices_.Among(roots_).pointer;
    Promise promise = known->promise;
    promise.alignment = std::min(promise.alignment, known->element->alignment);
    return types_.Pointer(known->element, storage, promise);
  }
  const Type* pointee =
      depth > 0 && choices_.Percent(30) ? AnyType(depth) : AnyData(choices_.Below(3));
  Promise promise{pointee->plain_bytes(), pointee->scalar_size, !choices_.Percent(30)};
  if (!pointee->has_pointer && choices_.Percent(style_.casts)) {
    promise.bytes = pointee->size * (1 + choices_.Below(pointee->size <= 16 ? 4 : 1));
    if (choices_.Percent(25)) promise.alignment = choices_.Among({4, 1, 2, 8});
  }
  return types_.Pointer(pointee, storage, promise);
}

Value Generator::AnyPointer(Life life) {
  std::optional<Value> found;
  if (choices_.Percent(70)) {
    found = Find([&](const Value& value) { return value.type->has_pointer && value.life <= life; });
  }
  while (found && found->type->IsComposite()) found = AnyPart(*found);
  if (found && found->type->kind == Type::kAddress) found = FromAddress(*found, found->pointee());
  if (!found || found->type->kind != Type::kPointer) {
    if (!roots_.empty() && (fuel_ <= 0 || !choices_.Percent(25))) {
      found = Reach(choices_.Among(roots_));
    } else {
      const Type* type = choices_.Percent(20) ? AnyType() : AnyData();
      found = NewRoot(type, {.writable = !choices_.Percent(25)}, life);
    }
  }
  for (int steps = 0; steps < 3 && choices_.Percent(45); ++steps) found = Derive(*found);
  return Has(kIntegers) && fuel_ > 0 && choices_.Percent(20) ? Launder(*found) : *found;
}

Value Generator::MakePointer(const Type* type, Life life) {
  const Type* pointee = type->element;
  const auto fits = [&](const Type* have) {
    return have->kind == Type::kPointer && have->element == pointee &&
           Keeps(have->promise, type->promise);
  };
  if (type->promise.is_scattered && pointee->kind != Type::kArray && choices_.Percent(60)) {
    return NewScattered(type, life);
  }
  if (fuel_ > 0 && !pointee->has_pointer && choices_.Percent(style_.casts)) {
    if (const auto cast = CastWithin(AnyPointer(life), pointee, type->promise))
      return Retype(*cast, type);
  }
  if (choices_.Percent(50)) {
    const auto found =
        Find([&](const Value& value) { return fits(value.type) && value.life <= life; });
    if (found) return Retype(*found, type);
  }
  if (fuel_ <= 0 || choices_.Percent(40)) {
    for (const Root& root : roots_) {
      if (fits(root.pointer) && (fuel_ <= 0 || choices_.Percent(60)))
        return Retype(Reach(root), type);
    }
  }
  if (fuel_ > 0 && choices_.Percent(40)) {
    // An element or a member of something larger.
    const Type* whole = choices_.Percent(50) ? types_.Array(pointee, 2 + choices_.Below(2))
                                             : types_.Struct({{pointee}, {word_}, {pointee}});
    const Value part = Descend(NewRoot(whole, {.writable = type->promise.writable}, life));
    if (fits(part.type)) return Retype(part, type);
  }
  return Retype(NewRoot(pointee, type->promise, life), type);
}

Value Generator::Derive(const Value& pointer) {
  if (pointer.promise().bytes != 0 && choices_.Percent(style_.casts)) {
    const Type* pointee = AnyData(choices_.Below(3));
    const uint32_t alignment = choices_.Percent(20) ? 1 : pointee->scalar_size;
    const Promise least{0, std::min(alignment, pointer.promise().alignment), false};
    if (const auto cast = CastWithin(pointer, pointee, least)) return *cast;
  }
  if (pointer.pointee()->kind == Type::kPointer) return Load(pointer);
  return pointer.pointee()->IsComposite() ? Descend(pointer) : pointer;
}

Value Generator::Descend(const Value& pointer) {
  const Type* type = pointer.pointee();
  Promise promise = pointer.promise();
  std::string indices;
  bool is_scattered = promise.is_scattered;
  do {
    Value index;
    if (type->kind == Type::kStruct) {
      const uint32_t number = choices_.Below(type->count);
      const Member member = type->members[number];
      index.id = Word(number);
      promise = Moved(promise, member.offset, member.offset);
      is_scattered = member.matrix_stride != 0;
      type = member.type;
    } else {
      index = Below(type->count);
      if (style_.int64 && choices_.Percent(20))
        index = Emit("OpUConvert", types_.Integer(8), index.id);
      promise = Moved(promise, (type->count - 1) * type->stride, type->stride);
      type = type->element;
    }
    absl::StrAppend(&indices, indices.empty() ? "" : " ", index.id);
  } while (type->IsComposite() &&
           ((is_scattered && !Has(kMatrixPointers)) || choices_.Percent(40)));
  if (is_scattered) promise = Moved(promise, promise.bytes, 4);
  promise.is_scattered = is_scattered && type->IsComposite();
  if (!promise.is_scattered) promise.bytes = std::max(promise.bytes, type->plain_bytes());
  Value part = pointer;
  part.type =
      types_.Pointer(type, promise.is_scattered ? "Generic" : pointer.type->storage, promise);
  part.id = Emit("OpAccessChain", part.type, pointer.id, indices).id;
  return part;
}

// The widest integer whose size divides `alignment`, as far as the program has one.
const Type* Generator::Unit(uint32_t alignment) {
  if (alignment == 1 && style_.int8) return types_.Integer(1);
  if (alignment <= 2 && style_.int16) return types_.Integer(2);
  return alignment >= 8 && style_.int64 ? types_.Integer(8) : word_;
}

std::optional<Value> Generator::CastWithin(const Value& pointer, const Type* pointee,
                                           Promise least) {
  least.bytes = std::max(least.bytes, pointee->size);
  if (!Keeps(pointer.promise(), least)) return std::nullopt;
  const Type* unit = choices_.Percent(50) ? Unit(least.alignment) : pointee;
  const uint32_t spare = (pointer.promise().bytes - least.bytes) / unit->size;
  const uint32_t most =
      unit->size % least.alignment == 0 ? choices_.Below(std::min(spare, 15U) + 1) : 0;
  const Promise promise = Moved(pointer.promise(), most * unit->size, most == 0 ? 0 : unit->size);
  const Value moved =
      most == 0 ? pointer : Advance(pointer, unit, Below(most + 1), promise.alignment);
  return Retype(moved, types_.Pointer(pointee, pointer.type->storage, promise));
}

// Moves on by `count` units, to an address that has `alignment`.
Value Generator::Advance(const Value& pointer, const Type* unit, const Value& count,
                         uint32_t alignment) {
  const Type* type = types_.Pointer(unit, pointer.type->storage, {});
  const Type* integer = AddressInteger();
  Value moved = pointer;
  moved.type = type;
  if (integer->kind == Type::kInteger && choices_.Percent(30)) {
    const Value wide = Widen(count, integer);
    const Value bytes = Emit("OpIMul", integer, wide.id, types_.Constant(integer, unit->size));
    Value sum = Emit("OpIAdd", integer, ToAddress(pointer, integer).id, bytes.id);
    if (choices_.Percent(30)) {
      sum = Emit("OpIAdd", integer, sum.id, types_.Constant(integer, alignment - 1));
      sum = Emit("OpBitwiseAnd", integer, sum.id, types_.Constant(integer, -int64_t{alignment}));
    }
    moved.id = FromAddress(sum, type).id;
  } else if (style_.untyped && choices_.Percent(60)) {
    Type untyped = *type;
    untyped.id = types_.Declare("Untyped", "OpTypeUntypedPointerKHR " + type->storage);
    const Value base = Emit("OpBitcast", &untyped, pointer.id);
    const Value element = Emit("OpUntypedAccessChainKHR", &untyped,
                               types_.Array(unit, 0, unit->size)->id, base.id, count.id);
    moved.id = Emit("OpBitcast", type, element.id).id;
  } else if (choices_.Percent(20)) {
    // One unit too far is still within the allocation, or at its end.
    const Value base = Retype(pointer, type);
    const Value far = Emit("OpPtrAccessChain", type, base.id, Word(1));
    const Value back = Emit("OpISub", word_, count.id, Word(1));
    moved.id = Emit("OpPtrAccessChain", type, far.id, back.id).id;
  } else {
    moved.id = Emit("OpInBoundsPtrAccessChain", type, Retype(pointer, type).id, count.id).id;
  }
  return moved;
}

Value Generator::Retype(const Value& pointer, const Type* type) {
  Value cast = pointer;
  cast.type = type;
  if (pointer.type->id == type->id) return cast;
  const char* op = "OpBitcast";
  if (Has(kKernel) && pointer.pointee()->id == type->element->id) {
    if (type->storage == "Generic") op = "OpPtrCastToGeneric";
    if (pointer.type->storage == "Generic") op = "OpGenericCastToPtr";
  }
  cast.id = Emit(op, type, pointer.id).id;
  return cast;
}

Value Generator::ToAddress(const Value& pointer, const Type* integer) {
  const bool is_pair = integer->size != integer->scalar_size;
  return {Emit(is_pair ? "OpBitcast" : "OpConvertPtrToU", integer, pointer.id).id, integer,
          pointer.life};
}

Value Generator::FromAddress(const Value& address, const Type* pointer) {
  const bool is_pair = address.type->size != address.type->scalar_size;
  return {Emit(is_pair ? "OpBitcast" : "OpConvertUToPtr", pointer, address.id).id, pointer,
          address.life};
}

std::string Generator::Aligned(const Value& pointer) {
  const uint32_t alignment = pointer.promise().alignment;
  const bool is_needed = alignment < pointer.pointee()->scalar_size;
  return is_needed || choices_.Percent(20) ? absl::StrCat("Aligned ", alignment) : "None";
}

Value Generator::Load(const Value& pointer) {
  return {Emit("OpLoad", pointer.pointee(), pointer.id, Aligned(pointer)).id, pointer.pointee(),
          pointer.life};
}

void Generator::Store(const Value& pointer, const Value& value) {
  Do("OpStore", pointer.id, value.id, Aligned(pointer));
}

Life Generator::LifeToStore(const Value& pointer) const {
  return std::ranges::count(own_roots_, pointer.root) != 0 ? Life::kCall : Life::kProgram;
}

}  // namespace qptr::fuzz
