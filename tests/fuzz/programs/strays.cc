// Accesses that may be null, misaligned or outside their allocations, for checked pointers to
// catch.
//
// One that happens to be defined changes nothing that is observed. None is aimed where the checks
// say that they are blind: past the gap between allocations that have to share a tag.

#include <string>

#include "tests/fuzz/programs/generator.h"

namespace qptr::fuzz {

using absl::StrCat;

// The next access gets a line of its own.
void Generator::NewLine() { Do("OpLine", "%source", ++last_line_, 0); }

// Names the pointer so that the check can tell if it is an address, and gives it as one to `unit`.
Value Generator::Aim(const Value& pointer, const Type* unit) {
  Value aimed = pointer;
  aimed.id = StrCat("%", kAimed, ++last_id_);
  Do(StrCat(aimed.id, " = OpCopyObject").c_str(), pointer.type->id, pointer.id);
  return Retype(aimed, types_.Pointer(unit, pointer.type->storage, {}));
}

// A constant, or a value that is either zero or that.
Value Generator::Sometimes(const Type* integer, int64_t number) {
  Value constant = Number(integer, number);
  if (choices_.Percent(25)) return constant;
  const Value condition = Condition();
  return Emit("OpSelect", integer, condition.id, constant.id, Number(integer, 0).id);
}

Value Generator::Displace(const Value& pointer, const Value& count) {
  Value moved = pointer;
  moved.id = Emit("OpPtrAccessChain", pointer.type, pointer.id, count.id).id;
  return moved;
}

// Through a phi with `other`, a variable, or a table in memory.
Value Generator::PassOn(const Value& pointer, const Value& other) {
  const Type* type = pointer.type;
  switch (choices_.Below(4)) {
    case 0:
      return pointer;
    case 1:
      return Branch(Condition(), type, pointer.life,
                    [&](bool is_first) { return is_first ? pointer : other; });
    case 2: {
      const Value slot = NewVariable(type);
      Store(slot, pointer);
      return Load(slot);
    }
    default:
      const Value table = NewVariable(types_.Array(type, 2));
      const Value pair = Emit("OpCompositeConstruct", table.pointee(), pointer.id, other.id);
      Store(table, pair);
      const Type* element = types_.Pointer(type, table.type->storage, {});
      return Emit("OpLoad", type, Emit("OpAccessChain", element, table.id, Below(2).id).id);
  }
}

void Generator::ReadStray(const Value& pointer) {
  const uint32_t way = choices_.Below(6);
  const Value copy = NewVariable(types_.Array(word_, 4));
  const Value bytes = way == 1 ? Below(17) : Number(word_, 4);
  NewLine();
  if (way <= 1) return Do("OpCopyMemorySized", copy.id, pointer.id, bytes.id);
  Emit("OpLoad", pointer.pointee(), pointer.id, way == 2 ? "Aligned 8" : "None");
}

// For a word that may be written, or that is in no allocation.
void Generator::WriteStray(const Value& pointer) {
  const Value word = AnyWord();
  NewLine();
  if (choices_.Percent(70)) return Do("OpStore", pointer.id, word.id);
  Emit("OpAtomicIAdd", word_, pointer.id, Word(2), Word(0), word.id);
}

// The index of a fresh array is one too large, or less than zero.
void Generator::OffByOne() {
  const uint32_t count = 1 + choices_.Below(4);
  const Value array = NewVariable(types_.Array(word_, count, 4));
  Store(array, Initial(array.pointee()));
  const Value first = Aim(array, word_);
  const Value index = Binary("OpISub", Below(count + 1), choices_.Below(2));
  NewLine();
  if (choices_.Percent(50)) return WriteStray(PassOn(Displace(first, index), first));
  WriteStray(Emit("OpAccessChain", first.type, array.id, index.id));
}

// By as much as wraps in 32 bits, or as lies between two tags. It may come back.
void Generator::GoFar() {
  const Value pointer = Aim(AnyPointer(), word_);
  const bool is_wide = program_.options.model.pointer_size == 8;
  const Type* integer = is_wide && style_.int64 ? types_.Integer(8) : word_;
  const int64_t unit = int64_t{1} << (integer != word_ ? choices_.Among({30, 32, 40}) : 18);
  const Value count = Sometimes(integer, unit * choices_.Among({1, -1, 2, -2, 3}));
  const Value other = Aim(AnyPointer(), word_);
  const Value base = PassOn(pointer, Retype(other, pointer.type));
  Value far = Displace(base, count);
  if (choices_.Percent(40)) far = Displace(far, Emit("OpSNegate", integer, count.id));
  ReadStray(far);
}

// From one of a table of like arrays, by about as far as would reach its neighbours. More than
// sixteen locals are a crowd, and a Kernel's globals lie in one buffer.
void Generator::Hop() {
  const uint32_t count = choices_.Among({2, 3, 18});
  const bool are_global = choices_.Percent(50);
  const Type* array = types_.Array(word_, 4, 4);
  const Value index = Sometimes(word_, static_cast<int64_t>(choices_.Below(41)) - 20);
  const bool moves_first = choices_.Percent(50);
  const Type* type = types_.Pointer(word_, "Generic", {});
  const Value table = NewVariable(types_.Array(type, count));
  const Type* element = types_.Pointer(type, table.type->storage, {});
  for (uint32_t number = 0; number < count; ++number) {
    const Value variable = are_global ? Reach(NewGlobal(array, "Private")) : NewVariable(array);
    Value first = Retype(Aim(variable, word_), type);
    if (moves_first) first = Displace(first, index);
    Store(Emit("OpAccessChain", element, table.id, Word(number)), first);
  }
  const Value found =
      Emit("OpLoad", type, Emit("OpAccessChain", element, table.id, Below(count).id).id);
  ReadStray(moves_first ? found : Displace(found, index));
}

void Generator::Stray() {
  // The frames of a recursive function share tags, and so does much under 4-byte pointers.
  if (program_.options.model.pointer_size == 8 && !Has(kRecursion) && choices_.Percent(15))
    return Hop();
  switch (choices_.Below(6)) {
    case 0:
      return OffByOne();
    case 1:
      return GoFar();
    case 2: {
      const Value pointer = Aim(AnyPointer(), word_);
      const Value null{Null(pointer.type), pointer.type};
      const Value condition = Condition();
      return ReadStray(
          PassOn(Emit("OpSelect", pointer.type, condition.id, pointer.id, null.id), pointer));
    }
    case 3: {
      // A pointer that has never been in memory is checked exactly.
      const Value pointer = Aim(NewRoot(AnyData(), {}, Life::kCall), word_);
      const int64_t count = static_cast<int64_t>(choices_.Below(96)) - 32;
      return ReadStray(Displace(pointer, Sometimes(word_, count)));
    }
    default:
      const Type* unit = Unit(choices_.Among({1, 2, 4}));
      const Value pointer = Aim(AnyPointer(), unit);
      const int64_t bytes = static_cast<int64_t>(choices_.Below(25)) - 12;
      const Value moved = Displace(pointer, Sometimes(word_, bytes / unit->size));
      const Type* type =
          types_.Pointer(choices_.Percent(50) ? unit : word_, moved.type->storage, {});
      ReadStray(Retype(PassOn(moved, pointer), type));
  }
}

}  // namespace qptr::fuzz
