#include "query/pointer_facts.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "analyze/crowds.h"
#include "analyze/layouts.h"
#include "qptr/named_operands.h"
#include "query/lasting_pointers.h"
#include "query/outside.h"

namespace qptr::query {
namespace {

using ir::Id;
using ir::Op;
using ir::Origins;
using ir::PointerTarget;

// What the flat address of a shader's variable is a multiple of, at any pointer size.
constexpr uint32_t kShaderAlignment = 256;

ir::Offsets AnyOffset() { return ir::Offsets::MultiplesOf(1); }

bool IsTexelPointer(Op op) {
  return op == Op::ImageTexelPointer || op == Op::UntypedImageTexelPointerEXT;
}

// Unlike the wall's clock, this stands still while other work has the core.
double ThreadSeconds() {
  timespec now = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace

analysis::Offsets ToPublic(const ir::Offsets& offsets) {
  analysis::Offsets result{.stride = offsets.stride};
  if (offsets.least > -ir::kEndless) result.least = offsets.least;
  if (offsets.greatest < ir::kEndless) result.greatest = offsets.greatest;
  if (!offsets.IsExact())
    result.remainder = static_cast<uint32_t>(ir::FloorMod(offsets.anchor, offsets.stride));
  return result;
}

PointerFacts::PointerFacts(ir::Module& lowered, const Listing& listing, Variables& variables)
    : module_(lowered),
      listing_(listing),
      variables_(variables),
      is_kernel_(lowered.HasPhysicalPointers()) {
  Outside outside(lowered, listing);
  faults_ = Flatten(lowered, flat_, [&] { outside_ = outside.Add(); });
  variables.Grow(lowered);
  if (faults_.empty()) Solve();
  if (faults_.empty() && lowered.HasFlatPointers()) AllowForEarlierRuns(lowered, variables);
  if (!faults_.empty() || outside_ == 0) return;
  for (const PointerTarget& target : OfOutside().targets) variables.Expose(target.root);
}

void PointerFacts::Solve() {
  const ir::Pointers pointers(module_);
  const double start = ThreadSeconds();
  provenance_.emplace(module_, pointers.calls, pointers.roots);
  seconds_ += ThreadSeconds() - start;
  if (provenance_->is_solved()) return;
  faults_ = {{.problem = ir::Problem::kLimit,
              .message = "following the pointers is past the limit on growth",
              .hint = "raise the limit with --max-growth"}};
  if (module_.provenance_model.flow != ir::ProvenanceModel::Flow::kUnification)
    faults_.front().hint += ", or choose --provenance=unification, which is near linear";
}

Reach PointerFacts::Anything() const {
  Reach anything{.may_be_null = true, .may_be_address = true, .may_be_anything = true};
  for (const analysis::Variable& variable : variables_.all())
    anything.targets.push_back({variable.id, AnyOffset()});
  return anything;
}

Reach PointerFacts::Translate(const Origins& origins) const {
  Reach reach{.may_be_null = origins.Has(Origins::kNull) || origins.Has(Origins::kSmall) ||
                             origins.Has(Origins::kBlurred),
              .may_be_address = origins.MayBeAddress()};
  ir::Targets targets = origins.targets;
  if (origins.Has(Origins::kCrowd)) targets.push_back({origins.crowd, {}});
  for (const auto& [root, offsets] : provenance_->crowds().Expand(targets)) {
    const analysis::Variable* variable = variables_.Find(flat_.roots.ValueOr(root, root));
    if (variable == nullptr) {
      if (!IsTexelPointer(module_.Def(root).op)) return Anything();
      reach.may_be_address = true;
      continue;
    }
    // What a mask does to an offset depends on where the variable starts.
    const bool holds =
        !variables_.TraitsOf(variable->id).has_moving_parts &&
        provenance_->AlignmentOf(root) <= (is_kernel_ ? variable->alignment : kShaderAlignment);
    reach.targets.push_back({variable->id, holds ? offsets : AnyOffset()});
  }
  ir::SortAndJoin(reach.targets);
  return reach;
}

Reach PointerFacts::Of(Id pointer) const {
  const analysis::Variable* variable = variables_.Find(pointer);
  if (variable != nullptr && !variable->is_argument) return {.targets = {{pointer, {}}}};
  if (listing_.input().Def(pointer).op == Op::ConstantFunctionPointerINTEL)
    return {.may_be_address = true};
  const Id* value = listing_.IsPointer(pointer) ? flat_.values.Find(pointer) : nullptr;
  return value != nullptr && faults_.empty() ? OfFlat(*value) : Anything();
}

Reach PointerFacts::OfOutside() const {
  return faults_.empty() && outside_ != 0 ? OfFlat(outside_) : Anything();
}

void PointerFacts::AllowForEarlierRuns(ir::Module& flat_module, Variables& variables) {
  LastingPointers lasting = FindLastingPointers(module_, flat_, *provenance_, variables);
  if (!lasting.keepers.empty()) {
    // What an earlier run was given is no argument of this one, but some address. Memory of the
    // class Output holds any number, besides what is stored.
    std::ranges::sort(lasting.keepers);
    for (ir::Instruction& global : flat_module.globals) {
      if (!std::ranges::binary_search(lasting.keepers, global.result)) continue;
      global = flat_module.With(global, ir::as::QVariable::kStorageClass,
                                ir::Word(ir::StorageClass::Output));
      flat_module.Define(global);
    }
    Solve();
    lasting = FindLastingPointers(module_, flat_, *provenance_, variables);
  }
  is_left_behind_.resize(module_.bound());
  for (const Id variable : lasting.left) is_left_behind_[variable] = true;
  for (const Id variable : lasting.told) {
    const Variables::Traits& traits = variables.TraitsOf(variable);
    if (traits.function == 0 && traits.storage != ir::StorageClass::Workgroup)
      variables.Expose(variable);
  }
}

bool PointerFacts::MayBeLeftBehind(Id variable) const {
  return !faults_.empty() || (variable < is_left_behind_.size() && is_left_behind_[variable]);
}

bool PointerFacts::MayAlias(Id a_pointer, analysis::Size a_size, Id b_pointer,
                            analysis::Size b_size) const {
  if (a_size == 0U || b_size == 0U) return false;
  const Reach a = Of(a_pointer), b = Of(b_pointer);
  const auto may_meet_address = [&](const Reach& reach) {
    return reach.may_be_address || std::ranges::any_of(reach.targets, [&](const PointerTarget& at) {
             return variables_.MayLieAtAddress(at.root);
           });
  };
  if ((a.may_be_address && may_meet_address(b)) || (b.may_be_address && may_meet_address(a)))
    return true;

  const bool is_live = std::ranges::all_of(std::array{a_pointer, b_pointer}, [&](Id pointer) {
    const analysis::Instruction* at = listing_.Definition(pointer);
    return at != nullptr && (at->function == 0 || listing_.IsLive(at->function));
  });
  const auto bytes_meet = [&](const PointerTarget& first, const PointerTarget& second) {
    const auto limit = static_cast<uint64_t>(ir::kEndless);
    return a_size.value_or(limit) >= limit || b_size.value_or(limit) >= limit ||
           first.offsets.MayOverlap(static_cast<int64_t>(a_size.value_or(0)), second.offsets,
                                    static_cast<int64_t>(b_size.value_or(0)));
  };
  for (const PointerTarget& first : a.targets) {
    const auto same = std::ranges::lower_bound(b.targets, first.root, {}, &PointerTarget::root);
    if (same != b.targets.end() && same->root == first.root && bytes_meet(first, *same))
      return true;
    if (!variables_.MayShare(first.root)) continue;
    for (const PointerTarget& second : b.targets) {
      const Variables::Traits &one = variables_.TraitsOf(first.root),
                              &other = variables_.TraitsOf(second.root);
      const bool start_alike =
          one.home == other.home && !one.overlaps_itself && !other.overlaps_itself;
      if (start_alike
              ? bytes_meet(first, second)
              : one.home == other.home || variables_.MayOverlap(first.root, second.root, is_live))
        return true;
    }
  }
  return false;
}

}  // namespace qptr::query
