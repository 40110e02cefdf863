#include "legalize/homes.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "legalize/editing.h"
#include "qptr/builder.h"
#include "qptr/entry_interface.h"
#include "qptr/named_operands.h"
#include "simplify/searches.h"
#include "simplify/stack.h"

namespace qptr::ir {
namespace {

constexpr int64_t kLargestPool = 1 << 30;
constexpr uint32_t kMostPadding = 64;  // A root that has to be aligned further stays by itself.

// A variable that has moved into the pool is no variable any more. Lifting lists the pool.
void UnlistPooled(Module& module, Instruction& entry) {
  if (entry.op != Op::EntryPoint) return;
  const size_t header = InterfaceStart(entry);
  Operands kept(entry.words, entry.words + header);
  for (const Id listed : entry.operands(header)) {
    if (module.Def(listed).op != Op::QOffset) kept.push_back(listed);
  }
  if (kept.size() != entry.count) entry = module.Make(entry.op, 0, 0, kept, entry.origin);
}

}  // namespace

Homes::Homes(Builder& builder, const Roots& roots, const Places& places,
             const Provenance& provenance, Reporter& reporter)
    : builder_(builder),
      module_(builder.module()),
      roots_(roots),
      provenance_(provenance),
      reporter_(reporter) {
  if (provenance.crowd().empty()) return;
  if (!KeepsAllocationsApart(module_) || provenance.crowd().size() > kMostKeptApart) Pool(places);
  Summarize();
}

// If one part of the stack is in a crowd, the stack starts the pool. Gives the bytes that it takes.
int64_t Homes::PoolStack(const Targets& crowded, const absl::flat_hash_set<Id>& typed_groups) {
  const auto can_move = [&](Id root) {
    return IsStackPart(module_, root) && roots_.Find(root)->declared == 0 &&
           !typed_groups.contains(roots_.Group(root));
  };
  if (std::ranges::none_of(crowded, can_move, &PointerTarget::root)) return 0;
  int64_t size = 0;
  for (const Root& root : roots_.all()) {
    if (!can_move(root.id)) continue;
    offsets_[root.id] = 0;
    size = VariableOp(module_.Def(root.id)).size;
  }
  return size;
}

void Homes::Pool(const Places& places) {
  absl::flat_hash_set<Id> typed_groups;  // Those that something needs as the type that they have.
  for (const Root& root : roots_.all()) {
    if (root.is_bound) typed_groups.insert(roots_.Group(root.id));
  }
  Targets accessed;
  Targets typed;
  for (const Instruction& instruction : module_.code) {
    if (!IsAccess(module_, instruction)) continue;
    const Origins& origins = provenance_.Of(places.Base(as::PointerUse(instruction).pointer()));
    Targets& list = instruction.op == Op::QTyped ? typed : accessed;
    if (origins.Has(Origins::kCrowd)) list.push_back({origins.crowd, {}});
    if (instruction.op == Op::QTyped)
      list.insert(list.end(), origins.targets.begin(), origins.targets.end());
  }
  for (const PointerTarget& target : provenance_.crowds().Expand(typed))
    typed_groups.insert(roots_.Group(target.root));

  Shapes shapes(module_);
  const Targets crowded = provenance_.crowds().Expand(accessed);
  int64_t size = PoolStack(crowded, typed_groups);
  for (const PointerTarget& target : crowded) {
    const Root& root = *roots_.Find(target.root);
    const Shape& shape = shapes.Of(root.declared);
    const uint32_t alignment = std::max({shape.alignment, provenance_.AlignmentOf(root.id),
                                         module_.Find(root.id, Decoration::Alignment).value_or(1),
                                         shape.size >= 8 ? 8U : 4U});
    if (!IsLocalClass(root.storage) || module_.Def(root.id).op != Op::QVariable || root.is_fixed ||
        root.declared == 0 || shape.has_handle || shape.specialized || alignment > kMostPadding ||
        typed_groups.contains(roots_.Group(root.id)) || size + shape.size > kLargestPool) {
      continue;
    }
    size = offsets_[root.id] = RoundUp(size, alignment);
    size += std::max<int64_t>({shape.size, VariableOp(module_.Def(root.id)).size, 1});
  }
  if (size == 0) return;
  pool_ = {.id = module_.NewId(), .storage = StorageClass::Private};
  module_.globals.push_back(
      module_.Make(Op::QVariable, builder_.Pointer(), pool_.id,
                   {Word(pool_.storage), 0, static_cast<uint32_t>(RoundUp(size, 4)), 0, 0}));
}

PointerTarget Homes::AtHome(const PointerTarget& target) const {
  const int64_t* offset = offsets_.Find(target.root);
  return offset != nullptr ? PointerTarget{pool_.id, target.offsets + Offsets::Exactly(*offset)}
                           : target;
}

Targets Homes::Pooled(Targets targets) const {
  if (offsets_.empty()) return targets;
  for (PointerTarget& target : targets) target = AtHome(target);
  SortAndJoin(targets);
  return targets;
}

// A crowd's members are older than it is, so their summaries are there.
void Homes::Summarize() {
  const auto summary_of = [&](Id crowd) -> const Targets& {
    return summaries_[crowd - kFirstCrowd];
  };
  for (Id crowd = kFirstCrowd; crowd < provenance_.crowds().end(); ++crowd) {
    const Targets& members = provenance_.crowds().MembersOf(crowd);
    Targets summary;
    if (std::ranges::none_of(members, [&](const PointerTarget& member) {
          return IsCrowd(member.root) && summary_of(member.root).empty();
        })) {
      summary = Pooled(Crowds::Expand(members, summary_of));
    }
    summaries_.push_back(summary.size() <= kMostTargets ? std::move(summary) : Targets());
  }
}

std::optional<Targets> Homes::FewTargetsOf(const Origins& origins) const {
  if (!origins.Has(Origins::kCrowd)) return Pooled(origins.targets);
  const Targets& summary = summaries_[origins.crowd - kFirstCrowd];
  return summary.empty() ? std::nullopt : std::optional(summary);
}

Targets Homes::TargetsOf(const Origins& origins) const {
  if (!origins.Has(Origins::kCrowd)) return Pooled(origins.targets);
  return Pooled(Crowds::Expand({{origins.crowd, {}}}, [&](Id crowd) -> const Targets& {
    const Targets& summary = summaries_[crowd - kFirstCrowd];
    const Targets& list = summary.empty() ? provenance_.crowds().MembersOf(crowd) : summary;
    module_.CountGrowth(list.size());
    return list;
  }));
}

bool Homes::MayPrecedeTarget(const Origins& origins) const {
  const std::optional<Targets> targets = FewTargetsOf(origins);
  return !targets || std::ranges::any_of(*targets, [](const PointerTarget& target) {
    return target.offsets.least < 0;
  });
}

void Homes::Reach(Id root, Id function, const Instruction& at) {
  const Root& found = RootOf(root);
  if (found.function == 0 || found.function == function) return;
  const Op op = module_.Def(root).op;
  if (op == Op::QVariable || (op == Op::FunctionParameter && !found.is_fixed)) {
    promoted_groups_.insert(roots_.Group(root));
    return;
  }
  // A parameter has no source line, but what makes the pointer has.
  reporter_.Error(
      Problem::kInexpressible, at.op == Op::FunctionParameter ? module_.Def(root) : at,
      absl::StrCat("the pointer may come from ", reporter_.Name(root),
                   ", which is no variable and cannot be named again where the pointer is used"),
      "pass on what that pointer is made from, and make it where it is used");
}

bool Homes::Moves(Id root) const {
  const Root* found = roots_.Find(root);
  return found != nullptr && !found->is_bound &&
         (offsets_.contains(root) || promoted_groups_.contains(roots_.Group(root)));
}

void Homes::Finish() {
  if (offsets_.empty() && promoted_groups_.empty()) return;
  Prologues initializers;
  std::vector<Instruction> moved;
  Shapes shapes(module_);
  for (const Root& root : roots_.all()) {
    if (!Moves(root.id)) continue;
    Instruction variable = module_.Def(root.id);
    if (variable.op == Op::FunctionParameter) {
      // Nothing calls its function, so any variable can stand for it.
      const auto size = static_cast<uint32_t>(shapes.Of(root.declared).size);
      variable = module_.Make(Op::QVariable, variable.type, root.id,
                              {Word(root.storage), 0, size, root.declared, 0}, variable.origin);
      module_.RemoveAnnotations(root.id, [](const Instruction&) { return true; });
    }
    variable = MoveInitializer(module_, variable, root.function, initializers);
    if (const int64_t* offset = offsets_.Find(root.id)) {
      module_.RemoveAnnotations(root.id, [](const Instruction&) { return true; });
      variable = module_.Make(Op::QOffset, variable.type, root.id,
                              {pool_.id, static_cast<uint32_t>(*offset), 0}, variable.origin);
    } else if (root.storage == StorageClass::Function) {
      variable = module_.With(variable, VariableOp::kStorage, Word(StorageClass::Private));
    }
    moved.push_back(variable);
  }
  std::vector<bool> has_moved(module_.bound());
  for (const Instruction& variable : moved) has_moved[variable.result] = true;
  for (std::vector<Instruction>* section : {&module_.globals, &module_.code})
    std::erase_if(*section, [&](const Instruction& at) { return has_moved[at.result]; });
  module_.globals.insert(module_.globals.end(), moved.begin(), moved.end());
  for (Instruction& entry : module_.entry_points) UnlistPooled(module_, entry);
  InsertPrologues(module_, initializers);
}

}  // namespace qptr::ir
