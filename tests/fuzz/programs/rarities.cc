// Statements for the features that need more than a choice here and there: large counts, shared
// pointers and layouts that no type tells.

#include <functional>
#include <string>
#include <vector>

#include "tests/fuzz/programs/generator.h"

namespace qptr::fuzz {

void Generator::FeatureStatement() {
  struct Choice {
    Feature feature;
    void (Generator::*write)();
  };
  std::vector<Choice> choices = {{kIntegers, &Generator::Relocate},
                                 {kIntegers, &Generator::Order},
                                 {kIntegers, &Generator::WalkXorList},
                                 {kCrowds, &Generator::Crowd},
                                 {kWideValues, &Generator::WideValue},
                                 {kWideValues, &Generator::LongTable},
                                 {kSharedPointers, &Generator::SharePointer},
                                 {kMatrixPointers, &Generator::MeetMatrices},
                                 {kSpecialization, &Generator::SpecializedArray},
                                 {kStorageOnly, &Generator::StorageOnlyAccess},
                                 {kRecursion, &Generator::Recurse},
                                 {kRecursion, &Generator::RunTimeArray},
                                 {kIndirectCalls, &Generator::Call},
                                 {kTraps, &Generator::Trap},
                                 {kKernel, &Generator::Tangle},
                                 {kKernel, &Generator::Barrier},
                                 {kKernel, &Generator::InitialPointers}};
  std::erase_if(choices, [&](const Choice& choice) { return !Has(choice.feature); });
  if (!choices.empty()) (this->*choices_.Among(choices).write)();
}

// Reads and writes through a pointer, and leaves it for later statements.
void Generator::Use(const Value& pointer) {
  Remember(pointer);
  Observe(pointer);
  if (pointer.promise().writable && choices_.Percent(50)) {
    Store(pointer, Make(pointer.pointee(), LifeToStore(pointer), 1));
  }
}

void Generator::Crowd() {
  style_.features[kCrowds] = choices_.Percent(25);  // Mostly once, since it is long.
  const Type* pointee = AnyScalar();
  const Type* type = types_.Pointer(pointee, "Generic", {pointee->size, pointee->size});
  const bool is_local = choices_.Percent(50);
  std::vector<Value> pointers(17 + choices_.Below(4));
  for (Value& pointer : pointers) {
    if (is_local && !choices_.Percent(15)) {
      pointer = NewVariable(pointee);
      Store(pointer, Initial(pointee));
    } else {
      pointer = NewRoot(pointee, type->promise, Life::kCall);
    }
    pointer = Retype(pointer, type);
  }
  const Value index = Below(pointers.size());
  Value chosen = pointers.front();
  if (choices_.Percent(50)) {
    for (uint32_t number = 1; number < pointers.size(); ++number) {
      const Value is_it = Emit("OpIEqual", types_.Bool(), index.id, Word(number));
      chosen = Emit("OpSelect", type, is_it.id, pointers[number].id, chosen.id);
    }
  } else {
    const Value table = NewVariable(types_.Array(type, pointers.size()));
    size_t next = 0;
    Store(table,
          Construct(table.pointee(), own_life_, [&](const Type*) { return pointers[next++]; }));
    const Type* slot = types_.Pointer(type, table.type->storage, {});
    chosen = Emit("OpLoad", type, Emit("OpAccessChain", slot, table.id, index.id).id);
  }
  chosen.life = own_life_;
  Use(chosen);
  Observe(choices_.Among(pointers));
}

void Generator::WideValue() {
  style_.features[kWideValues] = choices_.Percent(25);
  std::vector<Value> samples = {AnyWord()};
  for (int count = 0; count < 3; ++count) samples.push_back(AnyPointer());
  const auto record = [&](const std::vector<Value>& parts) {
    std::vector<Member> members;
    members.reserve(parts.size());
    for (const Value& part : parts) members.push_back({part.type});
    size_t next = 0;
    return Construct(types_.Struct(members), own_life_, [&](const Type*) { return parts[next++]; });
  };
  if (choices_.Percent(50)) samples = {record(samples)};
  std::vector<Value> parts(samples.size() == 1 ? 17 : 65 + choices_.Below(4));
  for (size_t number = 0; number < parts.size(); ++number) {
    parts[number] = samples[number % samples.size()];
  }
  Value wide = Hide(record(parts));
  const uint32_t changed = choices_.Below(parts.size());
  const Value part = Make(parts[changed].type, Life::kCall, 1);
  wide.id = Emit("OpCompositeInsert", wide.type, part.id, wide.id, changed).id;
  wide = Hide(wide);
  for (const uint32_t number : {changed, wide.type->count - 1, choices_.Below(parts.size())}) {
    Observe(Emit("OpCompositeExtract", parts[number].type, wide.id, number));
  }
}

void Generator::LongTable() {
  Value pointer = AnyPointer();
  const uint32_t count = function_.recurses ? 65 : choices_.Among({65, 513, 4100});
  const Value table = NewVariable(types_.Array(pointer.type, count, pointer.type->size));
  const Type* slot = types_.Pointer(pointer.type, table.type->storage, {});
  const Value index = Binary("OpISub", Number(word_, count - 1), Below(3));
  Do("OpStore", Emit("OpAccessChain", slot, table.id, index.id).id, pointer.id);
  const Value again = Hide(index);
  pointer.id = Emit("OpLoad", pointer.type, Emit("OpAccessChain", slot, table.id, again.id).id).id;
  Use(pointer);
}

// One invocation shares a pointer to its variable, and each finds its own through it.
void Generator::SharePointer() {
  if (own_life_ != Life::kProgram || nesting_ != 0) return;  // All must reach the barriers.
  Value own = choices_.Percent(50) || Has(kKernel) ? NewVariable(word_)
                                                   : NewGlobal(word_, "Private").variable;
  const Value lane = Lane();
  Store(own, Binary("OpIAdd", lane, AnyWord()));
  const Value slot = Visible(NewGlobal(own.type, "Workgroup", /*for_each_lane=*/false).variable);
  const Value writes = Emit("OpIEqual", types_.Bool(), lane.id, Word(choices_.Below(style_.lanes)));
  Branch(writes, nullptr, Life::kCall, [&](bool is_writer) {
    if (is_writer) Store(slot, own);
    return Value{};
  });
  const std::string workgroup = Word(2);
  Do("OpControlBarrier", workgroup, workgroup, Word(0x108));
  own.id = Load(slot).id;
  Use(own);
}

// To a matrix or a column, under any layout. There are few such types, so that their values meet.
const Type* Generator::ScatteredType() {
  const Type* matrix = types_.Matrix(style_.columns, style_.rows);
  const Type* pointee = choices_.Percent(30) ? matrix->element : matrix;
  return types_.Pointer(pointee, "Generic", {0, 4, !choices_.Percent(30), /*is_scattered=*/true});
}

Member Generator::WithMatrixLayout(const Type* type) {
  const uint32_t stride = choices_.Among({16, 16, 32});
  return {.type = type, .matrix_stride = stride, .row_major = choices_.Percent(50)};
}

Value Generator::NewScattered(const Type* type, Life life) {
  const Type* pointee = type->element;
  const bool is_column = pointee->kind == Type::kVector;
  Member member = WithMatrixLayout(is_column ? types_.Matrix(2, pointee->count) : pointee);
  const bool is_element = choices_.Percent(25);
  if (is_element) member.type = types_.Array(member.type, 2, 3 * member.matrix_stride);
  const Type* holder = types_.Struct({{word_}, member}, {0, 3});
  Value pointer = NewRoot(holder, {0, 4, type->promise.writable}, life);
  std::string indices = Word(1);
  for (const bool is_indexed : {is_element, is_column}) {
    if (is_indexed) absl::StrAppend(&indices, " ", Below(2).id);
  }
  pointer.id = Emit("OpAccessChain", type, pointer.id, indices).id;
  pointer.type = type;
  return pointer;
}

void Generator::MeetMatrices() { Use(Hide(Select(ScatteredType(), Life::kCall, 1))); }

// An array whose length, when it runs, is not the default.
const Type* Generator::NewSpecializedArray(const Type* element, std::string& length) {
  const uint32_t value = 1 + choices_.Below(4), fallback = 1 + (value + choices_.Below(3)) % 4;
  const uint32_t id = specialized_++;
  absl::StrAppend(&comments_, "; spec ", id, ": ", value, "\n");
  length = types_.Add("length", absl::StrCat("OpSpecConstant ", word_->id, " ", fallback),
                      absl::StrCat("OpDecorate $ SpecId ", id, "\n"));
  if (!choices_.Percent(30)) return types_.SpecializedArray(element, value, length);
  const bool doubles = choices_.Percent(50);
  length = types_.Add("length", absl::StrCat("OpSpecConstantOp ", word_->id,
                                             doubles ? " IMul " : " IAdd ", length, " ", Word(2)));
  return types_.SpecializedArray(element, doubles ? 2 * value : value + 2, length);
}

void Generator::SpecializedArray() {
  const Type* element = choices_.Percent(15) ? AnyPointerType(0) : AnyData(choices_.Below(2));
  std::string length;
  const Type* type = NewSpecializedArray(element, length);
  if (choices_.Percent(25)) type = types_.Array(type, 2);
  if (choices_.Percent(60)) type = types_.Struct({{word_}, {type}, {AnyScalar()}});
  Value whole = NewVariable(type);
  if (choices_.Percent(40)) {
    const bool is_shared = style_.lanes == 1 && (!type->has_pointer || Has(kSharedPointers));
    whole = NewGlobal(type, is_shared && choices_.Percent(50) ? "Workgroup" : "Private").variable;
  }
  const std::function<void(const Type*, const std::string&)> fill = [&](const Type* part,
                                                                        const std::string& path) {
    if (!part->is_specialized) {
      const Value value = Make(part, LifeToStore(whole), 1);
      const Type* pointer = types_.Pointer(part, whole.type->storage, {});
      Do("OpStore", Emit("OpAccessChain", pointer, whole.id, path).id, value.id);
    } else if (part->kind == Type::kArray && !part->element->is_specialized) {
      Loop({length, word_}, Number(word_, 0), [&](const Value& index) {
        fill(part->element, absl::StrCat(path, " ", index.id));
        return Binary("OpIAdd", index, 1);
      });
    } else {
      for (uint32_t number = 0; number < part->count; ++number) {
        fill(part->Part(number), absl::StrCat(path, " ", Word(number)));
      }
    }
  };
  if (!type->has_pointer && choices_.Percent(20)) {
    Do("OpStore", whole.id, Null(type));
  } else {
    fill(type, "");
  }
  if (choices_.Percent(15)) {
    const Value copy = NewVariable(type);
    Do("OpCopyMemory", copy.id, whole.id);
    whole = copy;
  }
  do {
    Value part = whole;
    while (part.pointee()->is_specialized) part = Descend(part);
    Use(part);
    if (const Type* integer = AddressInteger(); choices_.Percent(30)) {
      const Value start = ToAddress(whole, integer);
      Observe(Sum(ToAddress(part, integer), start, true));
    }
  } while (fuel_ > 0 && choices_.Percent(50));
}

// Without Int16, such a value can only be loaded, stored and converted.
void Generator::StorageOnlyAccess() {
  if (style_.int16 || !style_.narrow_storage) return;
  const uint32_t count = 1 + choices_.Below(4);
  const Type* narrow = count == 1 ? types_.Integer(2) : types_.Vector(types_.Integer(2), count);
  const Type* wide = count == 1 ? word_ : types_.Vector(word_, count);
  const Value words = Make(types_.Pointer(word_, "Generic", {8, 4}), Life::kCall);
  const Value pointer = Retype(words, types_.Pointer(narrow, "Generic", {8, 4}));
  Observe(Emit("OpUConvert", wide, Load(pointer).id));
  if (choices_.Percent(50)) Store(pointer, Emit("OpUConvert", narrow, Make(wide, Life::kCall).id));
  Observe(words);
}

}  // namespace qptr::fuzz
