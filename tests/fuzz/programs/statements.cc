// Control flow, and the statements that fill it.

#include <algorithm>
#include <numeric>

#include "tests/fuzz/programs/generator.h"

namespace qptr::fuzz {
namespace {

using absl::StrCat;

constexpr int kMostNesting = 3;
constexpr uint32_t kMostTrips = 4;

bool AreApart(const Value& a, const Value& b) {
  return a.root != 0 && b.root != 0 && a.root != b.root;
}

}  // namespace

void Generator::Statements() {
  while (fuel_ > 0 && choices_.Percent(nesting_ == 0 ? 94 : nesting_ == 1 ? 80 : 65)) {
    --fuel_;
    Statement();
  }
}

void Generator::Statement() {
  if (Has(kStrays) && choices_.Percent(12)) return Stray();
  if (nesting_ < kMostNesting && choices_.Percent(Has(kKernel) ? 25 : 15))
    return FeatureStatement();
  switch (choices_.Below(nesting_ < kMostNesting ? 22 : 16)) {
    case 0:
    case 1:
    case 2:
      return Observe(AnyPointer());
    case 3:
    case 4:
    case 5:
    case 6:
      if (const Value pointer = AnyPointer(); pointer.promise().writable) {
        Store(pointer, Make(pointer.pointee(), LifeToStore(pointer)));
      }
      return;
    case 7:
    case 8:
      return Remember(Make(AnyType(), Life::kCall));
    case 9: {
      const Value pointer = AnyPointer();
      return Remember(Select(pointer.type, Life::kCall, 2));
    }
    case 10:
      return Copy();
    case 11:
      return CopyBytes();
    case 12:
      return Atomic();
    case 13:
      return ComparePointers();
    case 14:
    case 15:
      return Call();
    case 16:
      Branch(Condition(), nullptr, Life::kCall, [&](bool) {
        Statements();
        return Value{};
      });
      return;
    case 17: {
      const Value first = Make(AnyType(), Life::kCall);
      return Remember(Loop(Below(kMostTrips), first, [&](const Value& carried) {
        Remember(carried);
        Statements();
        return Make(carried.type, Life::kCall);
      }));
    }
    case 18:
      return WalkArray();
    case 19:
      return HasAddresses() ? WalkHeap() : Tangle();
    case 20:
      return GuardNull();
    default:
      if (own_life_ != Life::kProgram) Leave(Condition(), [&] { Return(); });
  }
}

void Generator::Block(const std::function<void()>& body) {
  const size_t outer = scope_.size();
  ++nesting_;
  body();
  --nesting_;
  scope_.resize(outer);
}

// Gives the value of the arm that runs, unless `type` is null.
Value Generator::Branch(const Value& condition, const Type* type, Life life,
                        const std::function<Value(bool)>& arm) {
  const std::string labels[] = {NewId(), NewId()}, merge = NewId();
  const std::string slot = type != nullptr && style_.in_memory ? NewVariable(type).id : "";
  Merge("OpSelectionMerge", merge);
  Do("OpBranchConditional", condition.id, labels[0], labels[1]);
  std::string incoming;
  for (const std::string& label : labels) {
    Label(label);
    Block([&] {
      const Value value = arm(&label == labels);
      if (!slot.empty()) Do("OpStore", slot, value.id);
      absl::StrAppend(&incoming, " ", value.id, " ", block_);
    });
    Do("OpBranch", merge);
  }
  Label(merge);
  if (type == nullptr) return {};
  return {slot.empty() ? Emit("OpPhi", type, incoming).id : Emit("OpLoad", type, slot).id, type,
          std::min(life, own_life_)};
}

// Runs `carry` at most `count` times, each on the result of the last, and gives the last result.
Value Generator::Loop(const Value& count, const Value& first, const Carry& carry,
                      const std::function<Value(const Value&)>& goes_on) {
  const std::string header = NewId(), body = NewId(), latch = NewId(), done = NewId();
  const std::string before = block_;
  const Value starts[] = {{Word(0), word_}, first};
  std::string slots[2];
  Value now[2];
  for (size_t i = 0; style_.in_memory && i < 2; ++i) {
    slots[i] = NewVariable(starts[i].type).id;
    Do("OpStore", slots[i], starts[i].id);
  }
  Do("OpBranch", header);
  Label(header);
  const size_t phis = code_.size();
  for (size_t i = 0; i < 2; ++i) {
    now[i] = style_.in_memory ? Emit("OpLoad", starts[i].type, slots[i])
                              : Emit("OpPhi", starts[i].type, starts[i].id, before);
  }
  now[1].life = own_life_;
  Value more = Emit("OpULessThan", types_.Bool(), now[0].id, count.id);
  if (goes_on) more = Emit("OpLogicalAnd", more.type, more.id, goes_on(now[1]).id);
  Merge("OpLoopMerge", StrCat(done, " ", latch));
  Do("OpBranchConditional", more.id, body, done);
  Label(body);
  Value next[2];
  repeats_ *= kMostTrips;
  Block([&] {
    Remember(now[0]);
    next[1] = carry(now[1]);
  });
  repeats_ /= kMostTrips;
  Do("OpBranch", latch);
  Label(latch);
  next[0] = Emit("OpIAdd", word_, now[0].id, Word(1));
  for (size_t i = 0; i < 2; ++i) {
    if (style_.in_memory) {
      Do("OpStore", slots[i], next[i].id);
    } else {
      absl::StrAppend(&code_[phis + i], " ", next[i].id, " ", latch);
    }
  }
  Do("OpBranch", header);
  Label(done);
  return now[1];
}

// for (T* p = begin; p != end; ++p).
void Generator::WalkArray() {
  const Type* element = AnyData(1);
  const uint32_t count = 1 + choices_.Below(kMostTrips);
  const Promise promise{element->size, element->scalar_size, !choices_.Percent(30)};
  const Type* array = types_.Array(element, count, element->size);
  const Value whole = Make(
      types_.Pointer(array, "Generic", {array->plain_bytes(), promise.alignment, promise.writable}),
      Life::kCall);
  const Type* type = types_.Pointer(element, "Generic",
                                    {element->plain_bytes(), promise.alignment, promise.writable});
  const Value begin = Emit("OpAccessChain", type, whole.id, Word(0));
  const Value end = Emit("OpPtrAccessChain", type, begin.id, Word(count));
  const auto visit = [&](const Value& at) {
    Remember(at);
    Observe(at);
    if (promise.writable) Store(at, Make(element, Life::kCall));
    Statements();
    return Emit("OpPtrAccessChain", type, at.id, Word(1));
  };
  Loop({Word(kMostTrips), word_}, begin, visit,
       [&](const Value& at) { return Emit("OpPtrNotEqual", types_.Bool(), at.id, end.id); });
}

void Generator::GuardNull() {
  Value pointer = AnyPointer();
  const std::string null = Null(pointer.type);
  pointer.id = Branch(Condition(), pointer.type, pointer.life, [&](bool is_first) {
                 return is_first ? pointer : Value{null, pointer.type};
               }).id;
  if (Has(kIntegers) && choices_.Percent(60)) pointer = Launder(pointer, /*may_be_null=*/true);
  Branch(Emit("OpPtrNotEqual", types_.Bool(), pointer.id, null), nullptr, Life::kCall,
         [&](bool is_valid) {
           if (is_valid) {
             Remember(pointer);
             Observe(pointer);
             Statements();
           }
           return Value{};
         });
}

void Generator::ComparePointers() {
  const Value a = AnyPointer();
  if (choices_.Percent(40)) {
    const Value b = Make(a.type, Life::kCall);
    return Observe(Emit("OpPtrEqual", types_.Bool(), a.id, b.id));
  }
  if (a.pointee()->kind == Type::kPointer) return;
  const Value b = Derive(a);
  const Type* integer = style_.int64 && choices_.Percent(70) ? AddressInteger() : word_;
  if (integer->kind == Type::kInteger && choices_.Percent(60)) {
    const Value from = ToAddress(a, integer), to = ToAddress(b, integer);
    const bool is_whole = integer->size == program_.options.model.pointer_size;
    return Observe(is_whole && choices_.Percent(30)
                       ? Emit("OpULessThan", types_.Bool(), from.id, to.id)
                       : Emit("OpISub", integer, to.id, from.id));
  }
  const Type* unit = Unit(std::min(a.promise().alignment, b.promise().alignment));
  if (a.promise().alignment % unit->size != 0 || b.promise().alignment % unit->size != 0) return;
  const Type* type = types_.Pointer(unit, "Generic", {});
  const Value from = Retype(a, type), to = Retype(b, type);
  Observe(Emit("OpPtrDiff", word_, from.id, to.id));
}

void Generator::Atomic() {
  const Value pointer = Make(types_.Pointer(word_, "Generic", {4, 4}), Life::kCall);
  const Value operand = AnyWord();
  const std::string device = Word(1), relaxed = Word(0);
  if (choices_.Percent(20)) {
    const Value old = Emit("OpAtomicLoad", word_, pointer.id, device, relaxed);
    return Observe(Emit("OpAtomicCompareExchange", word_, pointer.id, device, relaxed, relaxed,
                        operand.id, choices_.Percent(50) ? operand.id : old.id));
  }
  const char* op = choices_.Among({"OpAtomicIAdd", "OpAtomicExchange", "OpAtomicXor",
                                   "OpAtomicSMin", "OpAtomicUMax", "OpAtomicISub", "OpAtomicAnd"});
  Observe(Emit(op, word_, pointer.id, device, relaxed, operand.id));
}

void Generator::Copy() {
  const Value target = AnyPointer();
  const Type* type = target.pointee();
  if (!target.promise().writable || (type->has_bool && !Has(kCopiedBools))) return;
  const Type* readable = types_.Pointer(
      type, "Generic", {0, target.promise().alignment, false, target.promise().is_scattered});
  if (type->has_pointer) readable = types_.Pointer(type, "Generic", {0, type->scalar_size, false});
  Value source = Make(readable, type->has_pointer ? LifeToStore(target) : Life::kCall);
  const auto copy = [&](const Value& to, const Value& from) {
    const uint32_t alignment = std::min(to.promise().alignment, from.promise().alignment);
    if (type->has_pointer && choices_.Percent(40)) {
      return Do("OpCopyMemorySized", to.id, from.id, Word(type->size), "Aligned", alignment);
    }
    Do("OpCopyMemory", to.id, from.id,
       alignment < type->scalar_size ? StrCat("Aligned ", alignment) : "");
  };
  if (!AreApart(target, source)) {
    const Value temporary = NewVariable(type);
    copy(temporary, source);
    source = temporary;
  }
  copy(target, source);
  Observe(target);
}

void Generator::CopyBytes() {
  const Value target = AnyPointer();
  Value source = AnyPointer();
  const uint32_t most = std::min(target.promise().bytes, source.promise().bytes);
  if (!target.promise().writable || most == 0 || !choices_.Percent(2 * std::min(style_.casts, 50U)))
    return;
  const uint32_t unit = most >= 4 && choices_.Percent(50) ? 4 : 1;
  Value size = choices_.Percent(30) ? Value{Word(most / unit), word_} : Below(most / unit + 1);
  if (unit != 1) {
    size = choices_.Percent(50) ? Emit("OpIMul", word_, size.id, Word(unit))
                                : Value{Word(unit * choices_.Below(most / unit + 1)), word_};
  }
  const auto copy = [&](const Value& to, const Value& from) {
    const uint32_t alignment = std::min(to.promise().alignment, from.promise().alignment);
    Do("OpCopyMemorySized", to.id, from.id, size.id,
       choices_.Percent(50) ? StrCat("Aligned ", alignment) : "");
  };
  if (!AreApart(target, source)) {
    const Value temporary = NewVariable(types_.Array(word_, RoundUp(most, 4) / 4));
    copy(temporary, source);
    source = temporary;
  }
  copy(target, source);
  Observe(target);
}

// `end` writes a block that ends the function or the invocation.
void Generator::Leave(const Value& condition, const std::function<void()>& end) {
  const std::string leave = NewId(), stay = NewId();
  Merge("OpSelectionMerge", stay);
  Do("OpBranchConditional", condition.id, leave, stay);
  Label(leave);
  Block(end);
  Label(stay);
}

}  // namespace qptr::fuzz
