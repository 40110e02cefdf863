// Computes with the integers of pointers, and with words that are half written.
//
// Whatever is computed comes back to a value that is known, so nothing depends on an address.

#include <bit>

#include "tests/fuzz/programs/generator.h"

namespace qptr::fuzz {
namespace {

constexpr uint64_t kOdd = 0x9E37'79B9'7F4A'7C15, kInverseOfOdd = 0xF1DE'83E1'9937'733D;
static_assert(kOdd * kInverseOfOdd == 1);

bool IsPair(const Type* integer) { return integer->kind == Type::kVector; }

}  // namespace

Value Generator::Number(const Type* integer, uint64_t bits) {
  if (!IsPair(integer)) return {types_.Constant(integer, static_cast<int64_t>(bits)), integer};
  const std::string low = Word(static_cast<uint32_t>(bits));
  const std::string high = Word(static_cast<uint32_t>(bits >> 32));
  return {types_.Declare("pair",
                         absl::StrCat("OpConstantComposite ", integer->id, " ", low, " ", high)),
          integer};
}

Value Generator::Binary(const char* op, const Value& a, const Value& b) {
  return Emit(op, a.type, a.id, b.id);
}

Value Generator::Binary(const char* op, const Value& a, uint64_t bits) {
  return Binary(op, a, Number(a.type, bits));
}

Value Generator::Widen(const Value& word, const Type* integer) {
  if (IsPair(integer)) return Emit("OpCompositeConstruct", integer, word.id, Word(0));
  return integer == word.type ? word : Emit("OpUConvert", integer, word.id);
}

// a + b or a - b in the whole width, which for a pair of words takes a carry.
Value Generator::Sum(const Value& a, const Value& b, bool subtracts) {
  const char* op = subtracts ? "OpISub" : "OpIAdd";
  const Type* pair = types_.Vector(word_, 2);
  if (!IsPair(a.type)) {
    if (a.type == word_ || !choices_.Percent(15)) return Binary(op, a, b);
    const Value first = Emit("OpBitcast", pair, a.id), second = Emit("OpBitcast", pair, b.id);
    return Emit("OpBitcast", a.type, Sum(first, second, subtracts).id);
  }
  const auto part = [&](const Value& whole, int number) {
    return Emit("OpCompositeExtract", word_, whole.id, number);
  };
  const Value a_low = part(a, 0), b_low = part(b, 0), a_high = part(a, 1), b_high = part(b, 1);
  Value low, carry;
  if (choices_.Percent(50)) {
    const Value both = Emit(subtracts ? "OpISubBorrow" : "OpIAddCarry",
                            types_.Struct({{word_}, {word_}}), a_low.id, b_low.id);
    low = part(both, 0);
    carry = part(both, 1);
  } else {
    low = Binary(op, a_low, b_low);
    const Value wraps = Emit("OpULessThan", types_.Bool(), (subtracts ? a_low : low).id, b_low.id);
    const std::string one = Word(1);
    carry = Emit("OpSelect", word_, wraps.id, one, Word(0));
  }
  const Value high = Binary(op, Binary(op, a_high, b_high), carry);
  return Emit("OpCompositeConstruct", pair, low.id, high.id);
}

// The same value, by a way that an analysis has to follow.
Value Generator::Hide(const Value& value) {
  Value hidden = value;
  const Type* twice = types_.Struct({{value.type}, {value.type}});
  switch (choices_.Below(Has(kHalfWritten) ? 8 : 6)) {
    case 3: {
      const Value variable = NewVariable(value.type);
      Store(variable, value);
      hidden.id = Load(variable).id;
      break;
    }
    case 4:
      hidden.id = Branch(Condition(), value.type, value.life, [&](bool) { return value; }).id;
      break;
    case 5:
      hidden.id = Emit("OpCompositeConstruct", twice, value.id, value.id).id;
      hidden.id = Emit("OpCompositeExtract", value.type, hidden.id, 1).id;
      break;
    case 6:
    case 7: {
      const Value from = NewVariable(twice), to = NewVariable(twice);
      const Type* member = types_.Pointer(value.type, from.type->storage, {});
      const std::string number = Word(choices_.Below(2));
      Do("OpStore", Emit("OpAccessChain", member, from.id, number).id, value.id);
      if (choices_.Percent(50)) {
        Store(to, Load(from));
      } else {
        Do("OpCopyMemory", to.id, from.id);
      }
      hidden.id = Emit("OpLoad", value.type, Emit("OpAccessChain", member, to.id, number).id).id;
      break;
    }
    default:
      break;
  }
  return hidden;
}

// Takes an integer apart, and puts it together again.
Value Generator::InPieces(const Value& x) {
  const Type* piece = Unit(choices_.Among({4, 2, 1}));
  const uint32_t count = x.type->size / piece->size;
  if (count == 1) return x;
  if (IsPair(x.type) || choices_.Percent(30)) {
    const Value from = NewVariable(x.type), to = NewVariable(x.type);
    Store(from, x);
    const Type* pointer = types_.Pointer(piece, from.type->storage, {});
    const Value source = Retype(from, pointer), target = Retype(to, pointer);
    const auto move = [&](const std::string& index) {
      const Value bits =
          Emit("OpLoad", piece, Emit("OpPtrAccessChain", pointer, source.id, index).id);
      Do("OpStore", Emit("OpPtrAccessChain", pointer, target.id, index).id, bits.id);
    };
    if (choices_.Percent(50)) {
      for (uint32_t number = count; number-- > 0;) move(Word(number));
    } else {
      Loop(Number(word_, count), Number(word_, 0), [&](const Value& index) {
        move(index.id);
        return Binary("OpIAdd", index, 1);
      });
    }
    return Load(to);
  }
  if (count <= 4 && choices_.Percent(30)) {
    return Emit("OpBitcast", x.type, Hide(Emit("OpBitcast", types_.Vector(piece, count), x.id)).id);
  }
  const bool by_masks = choices_.Percent(40);
  const char* join = choices_.Among({"OpBitwiseOr", "OpIAdd", "OpBitwiseXor"});
  Value whole = Number(x.type, 0);
  for (uint64_t shift = 0; shift < 8 * uint64_t{x.type->size}; shift += 8 * uint64_t{piece->size}) {
    Value bits = Binary("OpShiftRightLogical", x, shift);
    bits = by_masks ? Binary("OpBitwiseAnd", bits, (uint64_t{1} << 8 * piece->size) - 1)
                    : Widen(Emit("OpUConvert", piece, bits.id), x.type);
    whole = Binary(join, whole, Binary("OpShiftLeftLogical", bits, shift));
  }
  return whole;
}

// Gives `x` again, by way of `other`, which may be any integer of its type.
Value Generator::ThereAndBack(const Value& x, const Value& other) {
  switch (choices_.Below(6)) {
    case 0:
      return Sum(Hide(Sum(x, other, false)), other, true);
    case 1:
      return Sum(Hide(Sum(x, other, true)), other, false);
    case 2:
      return Sum(other, Hide(Sum(other, x, true)), true);
    case 3: {
      const Value negated = Hide(Sum(Number(x.type, 0), other, true));
      return Sum(other, Sum(x, negated, false), false);
    }
    case 4: {
      const Value in = Hide(Binary("OpBitwiseAnd", x, other));
      const Value out = Binary("OpBitwiseAnd", x, Emit("OpNot", x.type, other.id));
      return Binary(choices_.Among({"OpBitwiseOr", "OpIAdd"}), in, out);
    }
    default:
      return Binary("OpBitwiseXor", Hide(Binary("OpBitwiseXor", x, other)), other);
  }
}

// Gives `x` again, which is a multiple of `alignment`, by masks, shifts and products. Each holds
// for the words of a pair one by one.
Value Generator::BitTricks(const Value& x, uint64_t alignment) {
  const uint64_t top = uint64_t{1} << (8 * x.type->size - 1);
  const uint64_t each = IsPair(x.type) ? 0x1'0000'0001 : 1;
  const auto undo = [&](const char* op, uint64_t bits, const char* back, uint64_t back_bits) {
    return Binary(back, Hide(Binary(op, x, bits)), back_bits);
  };
  const uint64_t zeros = std::countr_zero(alignment);
  switch (choices_.Below(9)) {
    case 0:
      return undo(choices_.Among({"OpBitwiseOr", "OpIAdd"}), alignment / 2, "OpBitwiseAnd",
                  -alignment);
    case 1:
      return undo("OpBitwiseOr", top, "OpBitwiseAnd", top - 1);
    case 2:
      return undo(choices_.Among({"OpShiftRightLogical", "OpShiftRightArithmetic"}), zeros,
                  "OpShiftLeftLogical", zeros);
    case 3: {
      const uint64_t shift = IsPair(x.type) ? uint64_t{1} << 32 : 1;
      return undo("OpShiftLeftLogical", shift, "OpShiftRightLogical", shift);
    }
    case 4:
      alignment += each - 1;  // The high word of a pair is divided by 1.
      return undo("OpUDiv", alignment, "OpIMul", alignment);
    case 5:
      return IsPair(x.type) ? undo("OpIMul", static_cast<uint32_t>(kOdd) * each, "OpIMul",
                                   static_cast<uint32_t>(kInverseOfOdd) * each)
                            : undo("OpIMul", kOdd, "OpIMul", kInverseOfOdd);
    case 6: {
      const char* op = choices_.Among({"OpNot", "OpSNegate"});
      return Emit(op, x.type, Hide(Emit(op, x.type, x.id)).id);
    }
    case 7: {
      const uint64_t unit = choices_.Among({4096, 24, 65536}) * each;
      const Value rest = Hide(Binary("OpUMod", x, unit));
      return Binary("OpIAdd", Binary("OpIMul", Binary("OpUDiv", x, unit), unit), rest);
    }
    default: {
      const uint64_t width = 8 * uint64_t{x.type->scalar_size};
      const auto rotate = [&](const Value& bits, uint64_t by) {
        const Value up = Binary("OpShiftLeftLogical", bits, by * each);
        return Binary("OpBitwiseOr", up, Binary("OpShiftRightLogical", bits, (width - by) * each));
      };
      const uint64_t by = 1 + choices_.Below(width - 1);
      return rotate(Hide(rotate(x, by)), width - by);
    }
  }
}

// An integer that comes from no pointer, and is below 2^32.
Value Generator::AnyAmount(const Type* integer) {
  if (choices_.Percent(30)) return Widen(AnyWord(), integer);
  if (style_.int8 && !IsPair(integer) && choices_.Percent(30)) {
    return Widen(Number(types_.Integer(1), 200), integer);
  }
  return Number(integer, choices_.Among<uint32_t>({4, 1, 200, 4095, 4096, 0x1'0000, 0x7FFF'FFF0,
                                                   0x8000'0000, 0xFFFF'F000, 0xFFFF'FFFC}));
}

Value Generator::Launder(const Value& pointer, bool may_be_null) {
  if (pointer.promise().is_scattered) return pointer;
  const Type* integer = AddressInteger();
  Value x = ToAddress(pointer, integer);
  do {
    switch (choices_.Below(6)) {
      case 0:
        x = ThereAndBack(x, AnyAmount(integer));
        break;
      case 1:
        x = ThereAndBack(x, ToAddress(AnyPointer(), integer));
        break;
      case 2:
        x = ThereAndBack(x, ToAddress(may_be_null ? pointer : Derive(pointer), integer));
        break;
      case 3:
        x = InPieces(x);
        break;
      default:
        x = BitTricks(x, pointer.promise().alignment);
    }
  } while (fuel_ > 0 && choices_.Percent(25));

  const Type* to_word = types_.Pointer(word_, pointer.type->storage, {});
  Value made;
  if (!may_be_null && choices_.Percent(20)) {
    // An array that counts from a later element.
    const Value first = Binary("OpIAdd", Below(16), 1);
    const Value bytes = Widen(Binary("OpIMul", first, 4), integer);
    made = Hide(FromAddress(Sum(x, bytes, true), to_word));
    made = Emit("OpPtrAccessChain", to_word, made.id, first.id);
  } else if (!IsPair(integer) && pointer.promise().alignment % Unit(1)->size == 0 &&
             choices_.Percent(15)) {
    const Type* to_unit = types_.Pointer(Unit(1), pointer.type->storage, {});
    if (Unit(1)->size != 1) x = Binary("OpUDiv", x, Unit(1)->size);
    made = Emit("OpPtrAccessChain", to_unit, Null(to_unit), x.id);
  } else {
    made = FromAddress(x, pointer.type);
  }
  Value same = pointer;
  same.id = Retype(made, pointer.type).id;
  return same;
}

// Moves a pointer to the same place in another object, by the distance between the two.
void Generator::Relocate() {
  const Value from = AnyPointer();
  if (!from.pointee()->IsComposite() || from.promise().is_scattered) return;
  const Value to = Make(from.type, Life::kCall), part = Descend(from);
  if (part.promise().is_scattered) return;
  const Type* integer = AddressInteger();
  const Value a = ToAddress(from, integer), b = ToAddress(to, integer),
              p = ToAddress(part, integer);
  Value moved = FromAddress(choices_.Percent(50) ? Sum(Hide(Sum(b, a, true)), p, false)
                                                 : Sum(Hide(Sum(p, b, false)), a, true),
                            part.type);
  moved.life = to.life;
  moved.root = to.root;
  Remember(moved);
  Observe(moved);
  if (choices_.Percent(30)) Observe(Sum(p, Sum(Number(integer, 0), a, true), false));
}

// An integer keeps its order when it leaves its allocation, and has its top bit clear.
void Generator::Order() {
  const Type* integer = AddressInteger();
  if (IsPair(integer)) return;
  const Value x = ToAddress(AnyPointer(), integer);
  const Value amount = integer == word_ ? Below(64) : AnyAmount(integer);
  const Value other = Hide(Sum(x, amount, choices_.Percent(70)));
  const char* less = choices_.Among({"OpULessThan", "OpSLessThan"});
  Observe(Emit(less, types_.Bool(), other.id, x.id));
  Observe(Emit(less, types_.Bool(), Number(integer, 0).id, x.id));
}

// Each node has the exclusive or of its neighbours' addresses.
void Generator::WalkXorList() {
  const Type* integer = AddressInteger();
  const Type* node = types_.Struct({{integer}, {word_}});
  std::vector<Value> nodes(2 + choices_.Below(2)), addresses = {Number(integer, 0)};
  for (Value& variable : nodes) {
    variable = NewVariable(node);
    addresses.push_back(ToAddress(variable, integer));
  }
  addresses.push_back(addresses.front());
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Value link = Binary("OpBitwiseXor", addresses[i], addresses[i + 2]);
    Store(nodes[i], Emit("OpCompositeConstruct", node, link.id, Initial(word_).id));
  }
  const Value previous = NewVariable(integer);
  Store(previous, addresses.front());
  const auto visit = [&](const Value& at) {
    const Value whole = Load(at);
    Observe(Emit("OpCompositeExtract", word_, whole.id, 1));
    const Value link = Emit("OpCompositeExtract", integer, whole.id, 0);
    const Value next = Binary("OpBitwiseXor", link, Load(previous));
    Store(previous, ToAddress(at, integer));
    return FromAddress(next, at.type);
  };
  Loop(Number(word_, 4), nodes.front(), visit,
       [&](const Value& at) { return Emit("OpPtrNotEqual", types_.Bool(), at.id, Null(at.type)); });
}

// Gives a number below 2^16 again, from a word whose other bits were never set.
Value Generator::ThroughFreshWord(const Value& number) {
  const Value variable = NewVariable(word_);
  if (style_.int16 && choices_.Percent(25)) {
    const Type* half = types_.Integer(2);
    const Value low = Retype(variable, types_.Pointer(half, variable.type->storage, {}));
    Do("OpStore", low.id, Emit("OpUConvert", half, number.id).id);
    return Binary("OpBitwiseAnd", Load(variable), 0xFFFF);
  }
  const Value fresh = choices_.Percent(25) ? Emit("OpUndef", word_) : Load(variable);
  const auto kept = [&](const Value& word) {
    Store(variable, word);
    return Load(variable);
  };
  const std::string eight = Word(8), sixteen = Word(16);
  switch (choices_.Below(3)) {
    case 0: {
      const Value word = Binary("OpBitwiseOr", Binary("OpBitwiseAnd", fresh, 0xFFFF'0000), number);
      return Binary("OpBitwiseAnd", kept(word), 0xFFFF);
    }
    case 1: {
      const Value high = Binary("OpShiftLeftLogical", number, 16);
      const Value word = Binary("OpBitwiseOr", Binary("OpBitwiseAnd", fresh, 0xFFFF), high);
      return Binary("OpShiftRightLogical", kept(word), 16);
    }
    default: {
      const Value word = Emit("OpBitFieldInsert", word_, fresh.id, number.id, eight, sixteen);
      return Emit("OpBitFieldUExtract", word_, kept(word).id, eight, sixteen);
    }
  }
}

}  // namespace qptr::fuzz
