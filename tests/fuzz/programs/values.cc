// Chooses types, makes values of them, and mixes values into the checksum.

#include <algorithm>

#include "tests/fuzz/programs/generator.h"

namespace qptr::fuzz {
namespace {

constexpr uint32_t kMostBytes = 96;  // Of a type that becomes part of another.

}  // namespace

const Type* Generator::AnyScalar() {
  switch (choices_.Below(12)) {
    case 1:
      return types_.Float(4);
    case 2:
      return types_.Integer(4, /*is_signed=*/true);
    case 3:
    case 4:
      return style_.int8 ? types_.Integer(1, choices_.Percent(25)) : word_;
    case 5:
    case 6:
      return style_.int16 ? types_.Integer(2, choices_.Percent(25)) : word_;
    case 7:
      return style_.int64 ? types_.Integer(8, choices_.Percent(25)) : word_;
    case 8:
    case 9:
      return style_.floats ? types_.Float(choices_.Among({2, 8})) : word_;
    case 10:
      return types_.Bool();
    default:
      return word_;
  }
}

const Type* Generator::AnyStruct(const std::function<const Type*()>& member) {
  const bool has_offsets = choices_.Percent(25);
  std::vector<Member> members;
  std::vector<uint32_t> gaps;
  uint32_t size = 0;
  do {
    const Type* type = member();
    const bool has_layout = has_offsets && type->kind == Type::kMatrix && choices_.Percent(60);
    members.push_back(has_layout ? WithMatrixLayout(type) : Member{type});
    if (has_offsets) gaps.push_back(choices_.Among({0, 0, 1, 3}));
    size += type->size;
  } while (members.size() < 4 && size < kMostBytes && choices_.Percent(70));
  return types_.Struct(members, gaps);
}

const Type* Generator::AnyData(int depth) {
  switch (depth == 0 ? choices_.Below(3) : choices_.Below(8)) {
    case 2: {
      if (choices_.Percent(20) && !Has(kKernel)) {
        const uint32_t columns = 2 + choices_.Below(2);
        return types_.Matrix(columns, 2 + choices_.Below(2));
      }
      const Type* component = AnyScalar();
      return types_.Vector(component, 2 + choices_.Below(3));
    }
    case 3:
    case 4:
    case 5: {
      const Type* element = AnyData(depth - 1);
      const uint32_t count = 1 + choices_.Below(std::clamp(kMostBytes / element->size, 1U, 8U));
      if (!choices_.Percent(25)) return types_.Array(element, count);
      return types_.Array(element, count, element->size + choices_.Below(3) * element->scalar_size);
    }
    case 6:
    case 7:
      return AnyStruct([&] { return AnyData(depth - 1); });
    default:
      return AnyScalar();
  }
}

const Type* Generator::AnyType(int depth) {
  switch (choices_.Below(depth == 0 ? 1 : 8)) {
    case 0:
      return AnyData(depth);
    case 1:
      return AnyStruct([&] { return AnyType(depth - 1); });
    case 2: {
      const Type* element = AnyPointerType(depth - 1);
      return types_.Array(element, 1 + choices_.Below(3));
    }
    case 3: {
      const Type* pointer = AnyPointerType(depth - 1);
      return pointer->promise.is_scattered ? pointer : types_.Address(pointer, AddressInteger());
    }
    case 4:
      return types_.Struct({{AnyPointerType(depth - 1)}, {word_}});  // A slice.
    default:
      return AnyPointerType(depth - 1);
  }
}

const Type* Generator::AddressInteger() {
  if (program_.options.model.pointer_size == 4) return word_;
  return style_.int64 && !choices_.Percent(15) ? types_.Integer(8) : types_.Vector(word_, 2);
}

void Generator::Remember(const Value& value) {
  Local local{.value = value};
  if (style_.in_memory) {
    local.slot = NewVariable(value.type).id;
    Do("OpStore", local.slot, value.id);
  }
  scope_.push_back(local);
}

Value Generator::Recall(const Local& local) {
  Value value = local.value;
  if (!local.slot.empty()) value.id = Emit("OpLoad", value.type, local.slot).id;
  return value;
}

std::optional<Value> Generator::Find(const std::function<bool(const Value&)>& fits) {
  std::vector<const Local*> found;
  for (const Local& local : scope_) {
    if (fits(local.value)) found.insert(found.begin(), &local);
  }
  if (found.empty()) return std::nullopt;
  return Recall(*choices_.Among(found));
}

Value Generator::Make(const Type* type, Life life, int depth) {
  if (!type->has_pointer) life = Life::kCall;
  const auto has_type = [&](const Value& value) {
    return value.type == type && value.life <= life;
  };
  const auto holds_type = [&](const Value& value) {
    return value.type->kind == Type::kPointer && value.pointee() == type && value.life <= life;
  };
  std::optional<Value> found;
  switch (depth <= 0 || fuel_ <= 0 ? 0 : choices_.Below(8)) {
    case 1:
    case 2:
      found = Find(has_type);
      if (found) return *found;
      break;
    case 3:
      found = Find(holds_type);
      if (found) return Load(*found);
      if (type->has_pointer) break;
      return Load(MakePointer(types_.Pointer(type, "Generic", {.writable = false}), life));
    case 4:
      if (type->has_pointer || choices_.Percent(20)) return Select(type, life, depth - 1);
      break;
    default:
      break;
  }
  if (type->kind == Type::kPointer) return MakePointer(type, life);
  if (type->kind == Type::kAddress) return ToAddress(Make(type->element, life, depth - 1), type);
  if (!type->has_pointer && (type->IsComposite() || depth <= 0)) return Initial(type);
  if (!type->IsComposite()) return FromWord(type, AnyWord());
  return Construct(type, life, [&](const Type* part) { return Make(part, life, depth - 1); });
}

Value Generator::Construct(const Type* type, Life life,
                           const std::function<Value(const Type*)>& part) {
  std::string parts;
  for (uint32_t number = 0; number < type->count; ++number) {
    absl::StrAppend(&parts, number == 0 ? "" : " ", part(type->Part(number)).id);
  }
  return {Emit("OpCompositeConstruct", type, parts).id, type, std::min(life, own_life_)};
}

Value Generator::Select(const Type* type, Life life, int depth) {
  const Value condition = Condition();
  const bool is_scalar = !type->IsComposite() && type->scalar_size == type->size;
  if ((!is_scalar && !style_.selects_composites) || choices_.Percent(40)) {
    return Branch(condition, type, life, [&](bool) { return Make(type, life, depth); });
  }
  const Value a = Make(type, life, depth);
  const Value b = Make(type, life, depth);
  return {Emit("OpSelect", type, condition.id, a.id, b.id).id, type, std::max(a.life, b.life)};
}

Value Generator::FromWord(const Type* type, const Value& word) {
  if (type->kind == Type::kBool) return Emit("OpULessThan", type, word.id, Word(0x8000'0000));
  if (type == word_) return word;
  if (type->size == 4) return Emit("OpBitcast", type, word.id);
  if (type->size == 8) {
    const Value high = Emit("OpNot", word_, word.id);
    return Emit("OpBitcast", type,
                Emit("OpCompositeConstruct", types_.Vector(word_, 2), word.id, high.id).id);
  }
  if (type->kind == Type::kInteger) return Emit("OpSConvert", type, word.id);
  return Emit("OpCompositeExtract", type, Emit("OpBitcast", types_.Vector(type, 2), word.id).id, 0);
}

Value Generator::AnyWord() {
  if (choices_.Percent(50)) {
    if (auto found = Find([&](const Value& value) { return value.type == word_; })) return *found;
  }
  const Type* pointer = types_.Pointer(word_, input_.pointer->storage, {});
  const Value input = Visible(input_.variable);
  const Value at = Emit("OpAccessChain", pointer, input.id, Word(0), Word(choices_.Below(16)));
  return Emit("OpLoad", word_, at.id);
}

Value Generator::Below(uint32_t bound) {
  if (!choices_.Percent(60)) return {Word(choices_.Below(bound)), word_};
  const Value word = AnyWord();
  const Value number = Emit("OpUMod", word_, word.id, Word(bound));
  return Has(kHalfWritten) && choices_.Percent(40) ? ThroughFreshWord(number) : number;
}

Value Generator::Condition() {
  const Value word = AnyWord();
  const Value bit = Emit("OpBitwiseAnd", word_, word.id, Word(1 << choices_.Below(4)));
  const std::string zero = Word(0);
  return Emit("OpINotEqual", types_.Bool(), bit.id, zero);
}

Value Generator::AnyPart(const Value& composite) {
  const uint32_t number = choices_.Below(composite.type->count);
  Value part = Emit("OpCompositeExtract", composite.type->Part(number), composite.id, number);
  part.life = composite.life;
  return part;
}

void Generator::Observe(const Value& value) {
  const Type* type = value.type;
  if (type->kind == Type::kAddress) return Observe(FromAddress(value, type->element));
  if (type->kind == Type::kPointer) {
    Value pointer = value;
    while (pointer.pointee()->IsComposite() && choices_.Percent(60)) pointer = Descend(pointer);
    return Observe(Load(pointer));
  }
  if (type->IsComposite()) {
    Observe(AnyPart(value));
    if (fuel_ > 0 && choices_.Percent(50)) Observe(AnyPart(value));
    return;
  }
  Value word = value;
  if (type->kind == Type::kBool) {
    const std::string one = Word(1);
    word = Emit("OpSelect", word_, value.id, one, Word(2));
  } else if (type->size == 8) {
    const Value pair = Emit("OpBitcast", types_.Vector(word_, 2), value.id);
    const Value low = Emit("OpCompositeExtract", word_, pair.id, 0);
    word = Emit("OpISub", word_, low.id, Emit("OpCompositeExtract", word_, pair.id, 1).id);
  } else if (type->size == 4) {
    if (type != word_) word = Emit("OpBitcast", word_, value.id);
  } else if (type->kind == Type::kInteger) {
    word = Emit("OpSConvert", word_, value.id);
  } else {
    word = Emit("OpBitcast", word_,
                Emit("OpCompositeConstruct", types_.Vector(type, 2), value.id, value.id).id);
  }
  const Value checksum = Reach(checksum_);
  const Value old = Emit("OpLoad", word_, checksum.id);
  const Value scaled = Emit("OpIMul", word_, old.id, Word(31));
  Do("OpStore", checksum.id, Emit("OpIAdd", word_, scaled.id, word.id).id);
  if (!style_.in_memory) Remember({word.id, word_});
}

}  // namespace qptr::fuzz
