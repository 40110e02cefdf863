#include "legalize/dispatch.h"

#include <utility>

#include "legalize/outline.h"
#include "qptr/grammar.h"
#include "qptr/storage_only.h"

namespace qptr::ir {

void EmitNoAccess(Builder& builder, const Instruction& access) {
  const Instruction type = builder.module().Def(access.type);
  if (access.result == 0 || type.op == Op::TypeVoid) return;
  // A narrow type that is only for storage may have no undefined value, but it can be converted to.
  if (IsStorageOnly(builder.module(), access.type)) {
    const Id wide = builder.Null(WideType(builder, access.type));
    return builder.DefineAs(access.result, Narrow(builder, access.type, wide));
  }
  builder.EmitAs(access.result, Op::Undef, access.type, {});
}

// Leaves out the targets on which the access would be undefined.
Targets Dispatcher::Candidates(const Access& access, const Origins& origins) {
  const Targets& all = homes_.TargetsOf(origins);
  module_.CountGrowth(all.size());  // The work counts even where few cases come of it.
  const bool wants_handle = access.kind != Access::kLength && shapes_.Of(access).has_handle;
  Targets targets;
  for (const PointerTarget& target : all) {
    const Root& root = homes_.RootOf(target.root);
    const bool holds_handle = root.declared != 0 && shapes_.Of(root.declared).has_handle;
    const bool is_defined =
        access.kind == Access::kLength
            ? root.IsStorageBuffer()
            : wants_handle == holds_handle && (!access.writes || root.IsWritable());
    if (is_defined) targets.push_back(target);
  }
  // With none left, one stays to be refused.
  if (targets.empty() && !origins.MayBeAddress()) targets.push_back(all.front());
  return targets;
}

Id Dispatcher::Generate(const Instruction& user, size_t operand, const Origins& origins) {
  const Instruction typed = module_.Def(user[operand]);
  const bool is_typed = typed.op == Op::QTyped;
  const Access access = AsAccess(module_, is_typed ? typed : user);
  const Targets targets = Candidates(access, origins);
  const uint32_t unit = UnitOf(origins, homes_.TargetsOf(origins));

  Outline outline(builder_, access.writes ? "qptr.write" : "qptr.read", user.type);
  const Id words = outline.Parameter(builder_.WordPair());
  Operands operands(user.operands().begin(), user.operands().end());
  ForEachId(module_, user, [&](size_t number, Id id) {
    const bool is_value = number == 1 && user.op == Op::QStore;
    if (number != operand && (is_value || !IsGlobalValue(module_, id)))
      operands[number] = outline.Parameter(module_.TypeOf(id));
  });
  std::vector<uint32_t> tags;
  bool has_array = false;
  for (const PointerTarget& target : targets) {
    homes_.Reach(target.root, 0, user);
    tags.push_back(homes_.Tag(target.root));
    has_array |= homes_.RootOf(target.root).is_descriptor_array;
  }
  if (!origins.MayBeAddress() || (access.kind == Access::kLength && !tags.empty())) tags.pop_back();
  const size_t logical_cases = tags.size() < targets.size() ? targets.size() : tags.size();
  const Id tag = builder_.Extract(builder_.Uint(), words, 1);
  outline.Switch(has_array ? homes_.EmitSelector(tag) : tag, tags, [&](size_t number) {
    Id index = 0;
    const Id pointer = number < logical_cases
                           ? homes_.EmitPointer(targets[number], words, unit, index)
                           : builder_.FromAddress(words);
    operands[operand] =
        is_typed ? builder_.Emit(Op::QTyped, typed.type, {pointer, typed[1], typed[2]}) : pointer;
    return builder_.Emit(user.op, user.type, operands);
  });
  return outline.Finish();
}

void Dispatcher::Emit(const Instruction& user, size_t operand, const Origins& origins, Id words) {
  const Instruction pointer = module_.Def(user[operand]);
  std::vector<int64_t> key = {Word(user.op), user.type, origins.flags, user.count};
  const size_t first_operand = key.size();
  key.insert(key.end(), user.operands().begin(), user.operands().end());
  key[first_operand + operand] = pointer.op == Op::QTyped ? pointer[1] : 0;
  Operands call = {0, words};
  ForEachId(module_, user, [&](size_t number, Id id) {
    const bool is_value = number == 1 && user.op == Op::QStore;
    if (number == operand || (!is_value && IsGlobalValue(module_, id))) return;
    key[first_operand + number] = -int64_t{module_.TypeOf(id)};
    call.push_back(id);
    if (module_.Def(id).op != Op::QTyped) return;
    reporter_.Error(
        Problem::kInexpressible, user,
        "the instruction takes two pointers, and one of them may point into several variables",
        "branch on which variable it is, and give the instruction that variable");
  });
  for (const auto& [root, offsets] : origins.targets)
    key.insert(key.end(), {root, offsets.least, offsets.greatest, offsets.anchor, offsets.stride});
  Id& function = functions_[std::move(key)];
  if (function == 0) function = Generate(user, operand, origins);
  call[0] = function;
  const Id result = EmitGeneratedCall(builder_, user.type != 0 ? user.type : builder_.Void(), call);
  if (user.result != 0) builder_.DefineAs(user.result, result);
}

}  // namespace qptr::ir
