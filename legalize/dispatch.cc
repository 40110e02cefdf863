#include "legalize/dispatch.h"

#include <algorithm>
#include <utility>

#include "absl/functional/function_ref.h"
#include "qptr/function_builder.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/storage_only.h"

namespace qptr::ir {
namespace {

bool IsUniformBuffer(const Root& root) {
  return root.storage == StorageClass::Uniform && !root.IsStorageBuffer();
}

// Ends the block with a loop that counts up to `wanted`, and then runs `body(count)`, which has to
// return. The invocations that run it together have the same count.
void CountUpTo(Builder& builder, FunctionBuilder& function, Id wanted,
               absl::FunctionRef<void(Id)> body) {
  Module& module = builder.module();
  const Id before = function.block();
  const Id header = module.NewId();
  const Id found = module.NewId();
  const Id latch = module.NewId();
  const Id merge = module.NewId();
  const Id next = module.NewId();
  builder.Emit(Op::Branch, 0, {header});
  function.StartBlock(header);
  const Id count =
      builder.Emit(Op::Phi, builder.Uint(), {builder.Constant(0), before, next, latch});
  const Id is_wanted = builder.Emit(Op::IEqual, builder.Bool(), {count, wanted});
  builder.Emit(Op::LoopMerge, 0, {merge, latch, 0});
  builder.Emit(Op::BranchConditional, 0, {is_wanted, found, latch});
  function.StartBlock(found);
  body(count);
  function.StartBlock(latch);
  builder.EmitAs(next, Op::IAdd, builder.Uint(), {count, builder.Constant(1)});
  builder.Emit(Op::Branch, 0, {header});
  function.StartBlock(merge);
  builder.Emit(Op::Unreachable, 0, {});
}

void AppendTargets(const Targets& targets, std::vector<int64_t>& key) {
  for (const auto& [root, offsets] : targets)
    key.insert(key.end(), {root, offsets.least, offsets.greatest, offsets.anchor, offsets.stride});
}

}  // namespace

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
std::vector<Dispatcher::Case> Dispatcher::CasesOf(const Access& access, const Origins& origins,
                                                  const Targets& all) {
  const bool wants_handle = access.kind != Access::kLength && shapes_.Of(access).has_handle;
  // A mesh shader cannot read its outputs, and a task shader has none.
  const bool is_mesh = module_.Has(Capability::MeshShadingEXT) &&
                       std::ranges::none_of(module_.entry_points, [](const Instruction& entry) {
                         const spv::ExecutionModel model = as::EntryPoint(entry).execution_model();
                         return entry.op == Op::EntryPoint &&
                                model != spv::ExecutionModel::MeshEXT &&
                                model != spv::ExecutionModel::TaskEXT;
                       });
  std::vector<Case> cases;
  for (const PointerTarget& target : all) {
    const Root& root = homes_.RootOf(target.root);
    const bool holds_handle = root.declared != 0 && shapes_.Of(root.declared).has_handle;
    // Local memory may keep a handle in any bytes, and bytes beside a handle.
    const bool may_mix =
        IsLocalClass(root.storage) && access.kind != Access::kTyped &&
        (wants_handle || shapes_.Of(root.declared).InsideArrays().kind == Shape::kStruct);
    const bool is_defined =
        access.kind == Access::kLength
            ? root.IsStorageBuffer()
            : (wants_handle == holds_handle || may_mix) && (!access.writes || root.IsWritable());
    if (!is_defined || (!access.writes && root.storage == StorageClass::Output && is_mesh))
      continue;
    const BufferArrays::Indexing indexing = arrays_.IndexingOf(target.root, origins);
    if (indexing != BufferArrays::kConstant) {
      cases.push_back({target, indexing});
      continue;
    }
    for (const uint32_t element : arrays_.ConstantsOf(target.root))
      cases.push_back({target, indexing, element});
  }
  // With none left, one stays to be refused.
  if (cases.empty() && !origins.MayBeAddress())
    cases.push_back({all.front(), arrays_.IndexingOf(all.front().root, origins)});
  return cases;
}

Id Dispatcher::Generate(const Instruction& user, const Pointer& pointer, const Targets& targets) {
  const as::QTyped typed(module_.Def(user[pointer.operand]));
  const bool is_typed = typed.op == Op::QTyped;
  const Access access = AsAccess(module_, is_typed ? typed : user);
  const std::vector<Case> cases = CasesOf(access, pointer.origins, targets);

  FunctionBuilder generated(builder_, access.writes ? "qptr.write" : "qptr.read", user.type);
  const Id words = generated.Parameter(builder_.WordPair());
  Operands operands(user.operands().begin(), user.operands().end());
  ForEachId(module_, user, [&](size_t number, Id id) {
    const bool is_value = number == 1 && user.op == Op::QStore;
    if (number != pointer.operand && (is_value || !IsGlobalValue(module_, id)))
      operands[number] = generated.Parameter(module_.TypeOf(id));
  });

  std::vector<uint32_t> labels;
  BufferArrays::Indexing hardest = BufferArrays::kNone;
  for (const Case& one : cases) {
    homes_.Reach(one.target.root, 0, user);
    labels.push_back(tags_.Of(one.target.root) + one.element);
    hardest = std::max(hardest, one.indexing);
  }
  // The default is the address, or else the last case.
  if (!labels.empty() && (!pointer.origins.MayBeAddress() || access.kind == Access::kLength))
    labels.pop_back();

  const Id tag = builder_.Extract(builder_.Uint(), words, 1);
  const Id selector = hardest > BufferArrays::kConstant ? tags_.EmitSelector(tag) : tag;
  const auto emit_switch = [&](Id count) {
    generated.Switch(selector, labels, [&](size_t number) {
      Id reached = 0;
      if (number < cases.size()) {
        const auto& [target, indexing, element] = cases[number];
        const Id chosen = indexing == BufferArrays::kConstant  ? builder_.Constant(element)
                          : indexing == BufferArrays::kCounted ? count
                                                               : 0;
        Id index = 0;
        reached = tags_.EmitPointer(tags_.EmitStart(target.root, pointer.origins, words, chosen),
                                    target.offsets, words, pointer.unit, index);
      } else {
        reached = builder_.FromAddress(words);
      }
      operands[pointer.operand] =
          is_typed ? builder_.Emit(Op::QTyped, typed.type,
                                   {reached, typed.pointee(), typed.access_flags()})
                   : reached;
      // Nothing writes a uniform buffer, whose layout may have no place for an atomic.
      if (user.op == Op::AtomicLoad && number < cases.size() &&
          IsUniformBuffer(homes_.RootOf(cases[number].target.root))) {
        return builder_.Load(user.type, {.pointer = reached});
      }
      return builder_.Emit(user.op, user.type, operands);
    });
  };
  if (hardest == BufferArrays::kCounted) {
    CountUpTo(builder_, generated, builder_.Apply2(Op::ISub, tag, selector), emit_switch);
  } else {
    emit_switch(0);
  }
  return generated.Finish();
}

void Dispatcher::Emit(const Instruction& user, const Pointer& pointer) {
  const Origins& origins = pointer.origins;
  const as::QTyped typed(module_.Def(user[pointer.operand]));
  key_ = {Word(user.op),
          user.type,
          user.count,
          pointer.unit,
          origins.MayBeAddress(),
          origins.Has(Origins::kChosen)};
  const size_t first_operand = key_.size();
  key_.insert(key_.end(), user.operands().begin(), user.operands().end());
  key_[first_operand + pointer.operand] = typed.op == Op::QTyped ? typed.pointee() : 0;
  Operands call = {0, pointer.words};
  ForEachId(module_, user, [&](size_t number, Id id) {
    const bool is_value = number == 1 && user.op == Op::QStore;
    if (number == pointer.operand || (!is_value && IsGlobalValue(module_, id))) return;
    key_[first_operand + number] = -int64_t{module_.TypeOf(id)};
    call.push_back(id);
    if (module_.Def(id).op != Op::QTyped) return;
    reporter_.Error(
        Problem::kInexpressible, user,
        "the instruction takes two pointers, and one of them may point into several variables",
        "branch on which variable it is, and give the instruction that variable");
  });
  // Each pointer that is derived from a crowd has a short one of its own, and like ones are shared.
  const size_t first_target = key_.size();
  if (!origins.Has(Origins::kCrowd)) {
    AppendTargets(origins.targets, key_);
  } else if (crowds_.MembersOf(origins.crowd).size() <= kMostTargets) {
    AppendTargets(crowds_.MembersOf(origins.crowd), key_);
  } else {
    key_.push_back(origins.crowd);
  }

  Id& function = functions_[key_];
  if (function == 0) {
    // Different crowds may yet lead to the same places, which takes longer to find out.
    const Targets targets = homes_.TargetsOf(origins);
    key_.resize(first_target);
    AppendTargets(targets, key_);
    Id& shared = functions_by_places_[key_];
    if (shared == 0) shared = Generate(user, pointer, targets);
    function = shared;
  }
  call[as::FunctionCall::kFunction] = function;
  const Id result = EmitGeneratedCall(builder_, user.type != 0 ? user.type : builder_.Void(), call);
  if (user.result != 0) builder_.DefineAs(user.result, result);
}

}  // namespace qptr::ir
