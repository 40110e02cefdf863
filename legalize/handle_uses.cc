#include "legalize/handle_uses.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "legalize/gradients.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

constexpr size_t kMostChoices = 16;  // Each is one level of recursion.

// The instruction with other ids, and with no effect on what its result is defined as.
template <typename Map>
Instruction Mapped(Module& module, Instruction instruction, Map map) {
  const Id result = std::exchange(instruction.result, 0);
  instruction = MapIds(module, instruction, map);
  instruction.result = result;
  return instruction;
}

// Before SPIR-V 1.4, no select takes a struct. Those of image instructions have no inner ones.
Id EmitSelect(Builder& builder, Id type, Id condition, Id if_true, Id if_false) {
  const Instruction record = builder.module().Def(type);
  if (record.op != Op::TypeStruct) return builder.Select(type, condition, if_true, if_false);
  Operands members;
  for (uint32_t member = 0; member < record.count; ++member) {
    const Id first = builder.Extract(record[member], if_true, member);
    const Id second = builder.Extract(record[member], if_false, member);
    members.push_back(builder.Select(record[member], condition, first, second));
  }
  return builder.Emit(Op::CompositeConstruct, type, members);
}

}  // namespace

void HandleUses::AddChoice(Id handle, Id type, Id number, bool takes_parts) {
  const HandleFacts facts = sources_.Of(handle);
  module_.CountGrowth(facts.sources.size());
  Choice choice{.handle = handle,
                .number = number,
                .cases = CasesFor(module_, sources_, facts, type, takes_parts,
                                  /*may_loop=*/!KeepsDerivatives(user_)),
                .may_diverge = facts.may_diverge,
                .is_non_uniform = facts.is_non_uniform};
  module_.CountGrowth(choice.cases.size());
  if (choice.cases.size() > kMostHandleCases) module_.Overflow("16383 cases in one switch");
  const HandleSource* own = sources_.MadeBy(handle);
  if (own != nullptr && own->kind != HandleSource::kDescriptor) {
    choice.cases = {{.kind = HandleCase::kGiven, .type = type}};
    choice.value = handle;
  } else if (const auto foreign =
                 std::ranges::find(facts.sources, HandleSource::kForeign, &HandleSource::kind);
             foreign != facts.sources.end()) {
    reporter_.Error(Problem::kInexpressible, user_,
                    absl::StrCat("the handle may be ", reporter_.Name((*foreign)->value),
                                 ", which is from no variable and cannot be made again here"),
                    "pass on what that handle is made from, and make it where it is used");
  }
  const bool is_sampled = module_.Def(module_.TypeOf(handle)).op == Op::TypeSampledImage;
  if (is_sampled && module_.Def(type).op == Op::TypeSampler && facts.has_own_sampler)
    choice.cases.push_back({HandleCase::kOwnSampler, kNoDescriptor});
  if (!choice.cases.empty() && choice.cases.back().kind == HandleCase::kAddress) {
    choice.value = numbers_.Of(handle);
    const Id is_descriptor = builder_.Emit(
        Op::IEqual, builder_.Bool(),
        {builder_.Extract(builder_.Uint(), choice.value, 1), builder_.Constant(kNoAddress)});
    choice.number =
        builder_.Select(builder_.Uint(), is_descriptor, number, builder_.Constant(kNoDescriptor));
  }
  choices_.push_back(std::move(choice));
}

void HandleUses::AddSlot(size_t operand, Id handle) {
  const Instruction definition = module_.Def(handle);
  const bool is_sampled = module_.Def(definition.type).op == Op::TypeSampledImage;
  const bool has_sampler =
      definition.op == Op::SampledImage ||
      (is_sampled && numbers_.IsWide(definition.type) && sources_.MadeBy(handle) == nullptr);
  slots_.push_back({operand, definition.type, choices_.size(), has_sampler});
  if (definition.op == Op::SampledImage) {
    for (const Id part : definition.operands())
      AddChoice(part, module_.TypeOf(part), numbers_.Of(part), false);
    choices_.back().is_non_uniform |= module_.Has(handle, Decoration::NonUniform);
    return;
  }
  AddChoice(handle, definition.type, numbers_.FirstWord(handle), has_sampler);
  if (!has_sampler) return;
  AddChoice(handle, builder_.Global(Op::TypeSampler, 0, {}),
            builder_.Extract(builder_.Uint(), numbers_.Of(handle), 1), false);
}

bool HandleUses::IsInline() const {
  return std::ranges::all_of(choices_, [](const Choice& choice) {
    return choice.cases.size() == 1 && choice.cases[0].kind != HandleCase::kSearched;
  });
}

// A handle that comes straight from its descriptor is not loaded again.
void HandleUses::PreferGiven() {
  for (Choice& choice : choices_) {
    if (texel_.op != Op::Nop || sources_.MadeBy(choice.handle) == nullptr) continue;
    choice.cases[0].kind = HandleCase::kGiven;
    choice.value = choice.handle;
  }
}

bool HandleUses::IsNonUniform(const Choice& choice) const {
  return choice.cases[choice.taken].is_non_uniform ||
         (choice.is_non_uniform && std::ranges::any_of(choices_, [](const Choice& other) {
            return other.cases[other.taken].kind != HandleCase::kElement;
          }));
}

Id HandleUses::Marked(Id value, bool is_non_uniform) {
  if (is_non_uniform && !module_.Has(value, Decoration::NonUniform))
    module_.Decorate(value, Decoration::NonUniform);
  return value;
}

Id HandleUses::EmitIndex(const Choice& choice) {
  const HandleCase& taken = choice.cases[choice.taken];
  if (!taken.IsRange()) return 0;
  return builder_.Apply(Op::ISub, choice.number, taken.label);
}

Id HandleUses::EmitPointer(const Choice& choice) {
  const HandleCase& taken = choice.cases[choice.taken];
  const DescriptorRange& range = *taken.range;
  if (range.heap_chain.op != Op::Nop) {
    const as::UntypedAccessChainKHR chain(range.heap_chain);
    return builder_.Emit(chain.op, chain.type, {chain.base_type(), chain.base(), choice.index});
  }
  const uint32_t size = shapes_.pointer_size();
  const uint32_t element = taken.label - range.first;
  const Shape& array = shapes_.Of(VariableOp(module_.Def(range.variable)).declared);
  if (!taken.IsRange() && array.length == 0)
    return builder_.Offset(range.variable, int64_t{element} * size);
  const Id index = taken.IsRange() ? choice.index : builder_.Constant(element);
  const uint32_t count = array.stride == size ? array.count : 0;
  return Marked(builder_.Element(range.variable, index, size, count, array.length),
                taken.is_non_uniform);
}

Id HandleUses::EmitHandle(const Choice& choice) {
  const HandleCase& taken = choice.cases[choice.taken];
  if (taken.kind == HandleCase::kGiven) return choice.value;
  if (taken.kind == HandleCase::kAddress)
    return builder_.Emit(Op::ConvertUToAccelerationStructureKHR, taken.type, {choice.value});
  const Id pointer = EmitPointer(choice);
  if (taken.range->heap_chain.op != Op::Nop) return builder_.Emit(Op::Load, taken.type, {pointer});
  return Marked(builder_.Load(taken.type, {.pointer = pointer}), taken.is_non_uniform);
}

Id HandleUses::EmitOperand(const Slot& slot) {
  const Choice& image = choices_[slot.choice];
  bool is_non_uniform = IsNonUniform(image);
  if (texel_.op != Op::Nop) {
    return builder_.Emit(Op::QTyped, builder_.Pointer(),
                         {EmitPointer(image), image.cases[image.taken].type, 0});
  }
  const Choice* sampler = slot.has_sampler ? &choices_[slot.choice + 1] : nullptr;
  if (sampler != nullptr && sampler->cases[sampler->taken].kind == HandleCase::kOwnSampler)
    sampler = nullptr;
  Id handle = EmitHandle(image);
  const as::TypeSampledImage type(module_.Def(module_.TypeOf(handle)));
  if (type.op == Op::TypeSampledImage && (sampler != nullptr || type.result != slot.type))
    handle = Marked(builder_.Emit(Op::Image, type.image_type(), {handle}), is_non_uniform);
  if (sampler == nullptr) return Marked(handle, is_non_uniform);
  is_non_uniform |= IsNonUniform(*sampler);
  return Marked(builder_.Emit(Op::SampledImage, slot.type, {handle, EmitHandle(*sampler)}),
                is_non_uniform);
}

// Only a sampled image has a sampler of its own.
bool HandleUses::IsPossible() const {
  return std::ranges::none_of(slots_, [&](const Slot& slot) {
    if (!slot.has_sampler) return false;
    const Choice& image = choices_[slot.choice];
    const Choice& sampler = choices_[slot.choice + 1];
    return sampler.cases[sampler.taken].kind == HandleCase::kOwnSampler &&
           image.cases[image.taken].type != slot.type;
  });
}

Id HandleUses::EmitUser() {
  if (!IsPossible()) return user_.type != 0 ? builder_.Emit(Op::Undef, user_.type, {}) : 0;
  const Instruction& taker = texel_.op != Op::Nop ? texel_ : user_;
  Operands operands(taker.operands().begin(), taker.operands().end());
  for (const Slot& slot : slots_) operands[slot.operand] = EmitOperand(slot);
  const Id result = builder_.Emit(taker.op, taker.type, operands);
  if (texel_.op == Op::Nop) return result;
  module_.Annotate(
      module_.Make(Op::QDeclare, 0, 0, {result, DeclaredType(module_, texel_.result)}));
  operands.assign(user_.operands().begin(), user_.operands().end());
  operands[as::PointerUse::kPointer] = Marked(result, IsNonUniform(choices_.front()));
  return builder_.Emit(user_.op, user_.type, operands);
}

// The label of the case that the number belongs to. The last case is the default, and needs none.
Id HandleUses::EmitSelector(const Choice& choice) {
  Id selector = choice.number;
  for (const HandleCase& one : std::span(choice.cases).first(choice.cases.size() - 1)) {
    if (!one.IsRange()) continue;
    const Id is_inside = builder_.Emit(
        Op::ULessThan, builder_.Bool(),
        {builder_.Apply(Op::ISub, choice.number, one.label), builder_.Constant(one.range->count)});
    selector = builder_.Select(builder_.Uint(), is_inside, builder_.Constant(one.label), selector);
  }
  return selector;
}

// Each way through ends in a return.
void HandleUses::EmitChoice(Outline& outline, size_t number) {
  if (number == choices_.size()) return outline.Return(EmitUser());
  Choice& choice = choices_[number];
  choice.taken = 0;
  if (choice.cases.size() == 1) return EmitCase(outline, number);
  std::vector<Id> labels(choice.cases.size());
  for (Id& label : labels) label = module_.NewId();
  std::vector<uint32_t> operands = {EmitSelector(choice), labels.back()};
  for (size_t one = 0; one + 1 < labels.size(); ++one)
    operands.insert(operands.end(), {choice.cases[one].label, labels[one]});
  const Id merge = module_.NewId();
  builder_.Emit(Op::SelectionMerge, 0, {merge, 0});
  builder_.Emit(Op::Switch, 0, operands);
  for (; choice.taken < labels.size() && !module_.Exhausted(); ++choice.taken) {
    outline.StartBlock(labels[choice.taken]);
    EmitCase(outline, number);
  }
  outline.StartBlock(merge);
  builder_.Emit(Op::Unreachable, 0, {});
}

void HandleUses::EmitCase(Outline& outline, size_t number) {
  Choice& choice = choices_[number];
  const Id wanted = choice.index = EmitIndex(choice);
  if (choice.cases[choice.taken].kind != HandleCase::kSearched)
    return EmitChoice(outline, number + 1);
  // All invocations that are in one iteration have the same counter.
  const Id before = outline.block();
  const Id header = module_.NewId();
  const Id test = module_.NewId();
  const Id found = module_.NewId();
  const Id missed = module_.NewId();
  const Id latch = module_.NewId();
  const Id merge = module_.NewId();
  const Id next = module_.NewId();
  builder_.Emit(Op::Branch, 0, {header});
  outline.StartBlock(header);
  const Id counter = choice.index =
      builder_.Emit(Op::Phi, builder_.Uint(), {builder_.Constant(0), before, next, latch});
  builder_.Emit(Op::LoopMerge, 0, {merge, latch, 0});
  builder_.Emit(Op::Branch, 0, {test});
  outline.StartBlock(test);
  const Id is_found = builder_.Emit(Op::UGreaterThanEqual, builder_.Bool(), {counter, wanted});
  builder_.Emit(Op::SelectionMerge, 0, {missed, 0});
  builder_.Emit(Op::BranchConditional, 0, {is_found, found, missed});
  outline.StartBlock(found);
  EmitChoice(outline, number + 1);
  outline.StartBlock(missed);
  builder_.Emit(Op::Branch, 0, {latch});
  outline.StartBlock(latch);
  builder_.EmitAs(next, Op::IAdd, builder_.Uint(), {counter, builder_.Constant(1)});
  builder_.Emit(Op::Branch, 0, {header});
  outline.StartBlock(merge);
  builder_.Emit(Op::Unreachable, 0, {});
}

// For an instruction whose derivatives cannot be taken beforehand. It only reads, so every
// invocation may run every case.
Id HandleUses::EmitAllAndSelect(size_t number) {
  if (number == choices_.size()) return EmitUser();
  Choice& choice = choices_[number];
  Id result = 0;
  for (choice.taken = 0; choice.taken < choice.cases.size() && !module_.Exhausted();
       ++choice.taken) {
    const HandleCase& taken = choice.cases[choice.taken];
    if (taken.kind == HandleCase::kSearched) {
      reporter_.Error(Problem::kInexpressible, user_,
                      absl::StrCat("the instruction takes derivatives, and invocations may choose "
                                   "different elements of ",
                                   reporter_.Name(taken.range->variable)),
                      "declare the capability for non-uniform indexing of such arrays");
    }
    const Id is_taken =
        builder_.Emit(Op::ULessThan, builder_.Bool(),
                      {builder_.Apply(Op::ISub, choice.number, taken.label),
                       builder_.Constant(taken.IsRange() ? taken.range->count : 1)});
    if (taken.IsRange()) {
      choice.index =
          builder_.Select(builder_.Uint(), is_taken, EmitIndex(choice), builder_.Constant(0));
    }
    const Id value = EmitAllAndSelect(number + 1);
    result = result == 0 ? value : EmitSelect(builder_, user_.type, is_taken, value, result);
  }
  return result;
}

// Uses that differ only in what they pass share a function.
void HandleUses::EmitCall() {
  const Id result = user_.result != 0 ? user_.result : module_.NewId();
  const Id type = user_.type != 0 ? user_.type : builder_.Void();
  const bool has_texel = texel_.op != Op::Nop;
  if (has_texel)
    user_ = Mapped(module_, user_, [&](Id id) { return IsPointer(module_, id) ? 0 : id; });
  Operands call = {0};
  std::vector<uint32_t> key;
  bool takes_pointer = false;
  absl::flat_hash_map<Id, uint32_t> positions;
  const auto describe = [&](Id id) {
    takes_pointer |= module_.Def(id).op == Op::QTyped;
    if (IsGlobalValue(module_, id)) return key.push_back(id);
    const auto [found, is_new] = positions.try_emplace(id, call.size());
    if (is_new) call.push_back(id);
    key.insert(key.end(), {~found->second, module_.TypeOf(id)});
  };
  for (Instruction* step : {&user_, &texel_}) {
    *step = Mapped(module_, *step, [&](Id id) { return moves_.Moves(id) ? 0 : id; });
    key.insert(key.end(), {Word(step->op), step->type, step->count});
    const size_t first = key.size();
    key.insert(key.end(), step->operands().begin(), step->operands().end());
    ForEachId(module_, *step, [&](size_t operand, Id id) {
      key[first + operand] = 0;
      describe(id);
    });
  }
  for (const Slot& slot : slots_) key.insert(key.end(), {slot.type, slot.has_sampler ? 1U : 0U});
  for (Choice& choice : choices_) {
    if (choice.cases.size() == 1 && !choice.cases[0].IsRange()) choice.number = 0;
    describe(choice.number);
    describe(choice.value);
    key.insert(key.end(), {choice.is_non_uniform ? 1U : 0U, Word(choice.cases.size())});
    for (const HandleCase& one : choice.cases)
      key.insert(key.end(), {one.kind, one.label, one.type, one.is_non_uniform ? 1U : 0U});
  }
  if (const auto known = functions_.find(key); known != functions_.end()) {
    call[as::FunctionCall::kFunction] = known->second;
    return builder_.EmitAs(result, Op::FunctionCall, type, call);
  }

  Outline outline(builder_, "qptr.choose", user_.type);
  const auto pass = [&](Id id) {
    const as::QTyped typed(module_.Def(id));
    if (typed.op != Op::QTyped) return outline.Pass(id);
    Operands operands(typed.operands().begin(), typed.operands().end());
    operands[as::QTyped::kPointer] = outline.PassPointer(pointers_.places.Of(id));
    return builder_.Emit(typed.op, typed.type, operands);
  };
  for (Instruction* step : {&user_, &texel_}) *step = Mapped(module_, *step, pass);
  for (Choice& choice : choices_) {
    choice.number = pass(choice.number);
    choice.value = pass(choice.value);
  }
  EmitChoice(outline, 0);
  if (takes_pointer) return builder_.DefineAs(result, outline.Call());
  call[as::FunctionCall::kFunction] = functions_[std::move(key)] = outline.Finish();
  builder_.EmitAs(result, Op::FunctionCall, type, call);
}

void HandleUses::Emit(const Instruction& user, const Instruction& texel) {
  user_ = user;
  texel_ = texel;
  slots_.clear();
  choices_.clear();
  ForEachId(module_, texel.op != Op::Nop ? texel : user, [&](size_t operand, Id id) {
    if (moves_.Moves(id) && choices_.size() <= kMostChoices) AddSlot(operand, id);
  });
  if (choices_.size() > kMostChoices) {
    return reporter_.Error(
        Problem::kLimit, user,
        absl::StrCat("one instruction may take at most ", kMostChoices, " handles that move"));
  }
  const auto define = [&](Id value) {
    if (user.result != 0) builder_.DefineAs(user.result, value);
  };
  // A handle that nothing has set makes its use undefined.
  if (std::ranges::any_of(choices_, [](const Choice& choice) { return choice.cases.empty(); })) {
    if (user.type != 0 && module_.Def(user.type).op != Op::TypeVoid)
      builder_.EmitAs(user.result, Op::Undef, user.type, {});
    return;
  }
  if (IsInline()) {
    PreferGiven();
    for (Choice& choice : choices_) choice.index = EmitIndex(choice);
    return define(EmitUser());
  }
  const bool may_diverge = std::ranges::any_of(choices_, [](const Choice& choice) {
    return choice.may_diverge &&
           (choice.cases.size() > 1 || choice.cases[0].kind == HandleCase::kSearched);
  });
  if (may_diverge && KeepsDerivatives(user_)) return define(EmitAllAndSelect(0));
  if (may_diverge) user_ = WithGradients(builder_, user_);
  EmitCall();
}

}  // namespace qptr::ir
