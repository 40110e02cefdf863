#include "analyze/layouts.h"

#include <algorithm>

#include "analyze/contention.h"
#include "analyze/halves.h"
#include "analyze/plain_buffers.h"
#include "analyze/view_maker.h"
#include "analyze/view_requests.h"
#include "analyze/views.h"
#include "qptr/named_operands.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

bool HasUntypedForm(const Allocation& allocation) {
  const StorageClass storage = allocation.root.storage;
  return allocation.flavor == Flavor::kExplicit && !allocation.root.is_fixed &&
         storage != StorageClass::ShaderRecordBufferKHR && storage != StorageClass::Workgroup &&
         (allocation.root.flags & kBufferBlockVariable) == 0;
}

// Whether it is plain from the flags alone that a driver may lay the shape out.
bool SuitsAnyDriver(const Shape& shape) {
  return !shape.has_narrow && !shape.overlapping && !shape.has_row_major && shape.extent < kEndless;
}

// Whether it loads or stores all of a scalar or a short vector, as its own type. Most accesses do.
bool MovesWholeVariable(const Module& module, const Instruction& access,
                        const Allocation& allocation) {
  const Shape& view = *allocation.views[0];
  if (!IsOneOf<Op::QLoad, Op::QStore>(access.op) || access[0] != allocation.root.id ||
      view.kind > Shape::kVector || view.depth > 1 || view.scalars > kMostUnrolledScalars) {
    return false;
  }
  const bool stores = access.op == Op::QStore;
  const Id value = stores ? as::QStore(access).value() : access.result;
  const uint32_t flags = access[stores ? as::QStore::kAccessFlags : as::QLoad::kAccessFlags];
  return module.TypeOf(value) == view.type && flags == 0 && view.extent <= allocation.size;
}

void SortByPosition(std::vector<Plan>& plans) {
  if (!std::ranges::is_sorted(plans, {}, &Plan::position))
    std::ranges::stable_sort(plans, {}, &Plan::position);
}

}  // namespace

Field TailOf(const Shape& shape) {
  Field tail{0, &shape};
  while (tail.shape->kind == Shape::kStruct && !tail.shape->by_offset.empty()) {
    const Field& last = tail.shape->fields[tail.shape->by_offset.back()];
    tail = {Saturate(tail.offset + last.offset), last.shape};
  }
  return tail;
}

LayoutRules& Layouts::RulesFor(StorageClass storage, bool is_block, Leeway leeway) {
  if (!is_block && leeway == Leeway::kNone && !IsBufferClass(storage) &&
      storage != StorageClass::PhysicalStorageBuffer) {
    if (!implicit_rules_) implicit_rules_.emplace(*module_, target_, storage, false);
    return *implicit_rules_;
  }
  LayoutRules& rules =
      rules_.try_emplace({storage, is_block, leeway}, *module_, target_, storage, is_block)
          .first->second;
  if (leeway == Leeway::kNarrowTypes) rules.AllowNarrowTypes();
  if (leeway == Leeway::kAsValidator) rules.TolerateAsValidator();
  return rules;
}

Regions& Layouts::MakeRegions() {
  regions_ = std::make_unique<Regions>(*module_, shapes_, places(), roots(), address_rules());
  return *regions_;
}

void Layouts::FindNarrowRuns() {
  if (!module_->Has(Capability::CooperativeMatrixKHR) &&
      !module_->Has(Capability::CooperativeMatrixNV))
    return;
  for (const Instruction& typed : module_->code) {
    if (typed.op != Op::QTyped || (as::QTyped(typed).access_flags() & kRunAccess) == 0 ||
        !shapes_.Of(as::QTyped(typed).pointee()).has_narrow)
      continue;
    narrow_runs_.insert(roots().Group(places().Base(as::QTyped(typed).pointer())));
  }
}

void Layouts::Refresh() {
  pointers_->calls = CallGraph(*module_);
  pointers_->places = Places(*module_);
  // These were about the old code, and lifting has no use for them.
  pointers_->order = {};
  pointers_->accesses = pointers_->rare_accesses = {};
  stages_.reset();
  uniformity_.reset();
}

bool Layouts::KeepsType(const Shape& node, Flavor flavor) {
  if (node.type == 0) return false;
  return flavor == Flavor::kExplicit ? !node.lacks_layout
                                     : flavor == Flavor::kAsDeclared || !node.has_layout;
}

bool Layouts::ConvertsCheaply(const Shape& node, Flavor flavor, const Shape& wanted) const {
  if (wanted.scalars <= kMostUnrolledScalars && !wanted.specialized) return true;
  return node.type == wanted.type && (KeepsType(node, flavor) || module_->version >= kSpirv14);
}

bool Layouts::IsWhole(const Allocation& allocation, const Shape& node, const Shape& wanted) const {
  return ConvertsCheaply(node, allocation.flavor, wanted) &&
         (!allocation.is_untyped || allocation.rules->AllowsAlone(node));
}

bool Layouts::MaySplit(const Shape& shape) {
  if (std::cmp_greater(split_parts_ + shape.unrolled, module_->GrowthLimit())) return false;
  split_parts_ += shape.unrolled;
  return true;
}

void Layouts::AddAllocation(const Root& root) {
  Allocation& allocation = allocations_.emplace_back();
  allocation.root = root;
  if (by_root_.size() < roots().all().size()) by_root_.resize(roots().all().size());
  by_root_[roots().Find(root.id) - roots().all().data()] = &allocation;

  const Shape* declared = root.declared == 0 ? nullptr
                          : IsPointerType(*module_, root.declared)
                              ? &shapes_.NewPointer(root.declared)
                              : &shapes_.Of(root.declared);
  const bool is_shared_block = root.storage == StorageClass::Workgroup && declared != nullptr &&
                               declared->block != Shape::kNoBlock &&
                               module_->Has(Capability::WorkgroupMemoryExplicitLayoutKHR);
  const bool is_block = is_shared_block || (root.flags & kBufferBlockVariable) != 0;
  allocation.rules =
      &RulesFor(root.storage, is_block,
                narrow_runs_.contains(root.id) ? Leeway::kNarrowTypes : Leeway::kNone);
  allocation.is_shared = IsSharedClass(root.storage);
  // Offsets that count in another model's bools or pointers would mislead a reader of the output.
  const bool is_foreign = module_->model.bool_size != 4 || module_->model.pointer_size != 8;
  const bool forbids_layout =
      root.storage == StorageClass::Workgroup || root.storage == StorageClass::UniformConstant ||
      (IsLocalClass(root.storage) && (module_->version >= kSpirv15 || is_foreign));
  allocation.flavor = allocation.rules->is_explicit()    ? Flavor::kExplicit
                      : forbids_layout && target_.vulkan ? Flavor::kBare
                                                         : Flavor::kAsDeclared;

  const Instruction definition = module_->Def(root.id);
  const bool is_variable = definition.op == Op::QVariable || definition.op == Op::QHeapBuffer;
  const bool is_open = declared != nullptr && declared->open_ended && !IsBufferClass(root.storage);
  // A parameter that is bound from outside may point into an array.
  const bool is_external = !is_variable && !root.is_bound && root.is_fixed && allocation.is_shared;
  if ((root.flags & kUnsizedVariable) == 0 && !is_open && !is_external) {
    allocation.size = is_variable           ? VariableOp(definition).size
                      : declared != nullptr ? declared->size
                                            : 0;
  }
  // With no type, there is none to keep.
  allocation.root.is_fixed =
      declared != nullptr &&
      (root.is_fixed || (declared->has_handle && !IsBufferClass(root.storage)));
  allocation.is_untyped = target_.untyped_pointers && HasUntypedForm(allocation);
  if (declared == nullptr) return;
  if (allocation.rules->is_explicit() && is_variable)
    declared = &AsTop(shapes_, *module_, allocation, *declared);
  allocation.is_kept = allocation.root.is_fixed ||
                       (!allocation.rules->is_explicit() && SuitsAnyDriver(*declared)) ||
                       allocation.rules->Allows(*declared);
  if (!allocation.is_kept && allocation.rules->is_explicit() && !declared->lacks_layout) {
    // A block that the validator takes stays, so that reflection sees no change.
    allocation.is_kept = RulesFor(root.storage, is_block, Leeway::kAsValidator).Allows(*declared);
  }
  allocation.is_settled = allocation.is_kept;
  if (allocation.is_kept) allocation.views.push_back(declared);
}

void Layouts::AddTemporary(Id variable, Id type) {
  const Root root{.id = variable, .declared = type};
  pointers_->roots.Add(root);
  AddAllocation(root);
  // Only its own elements are accessed, so the type serves whatever its layout.
  allocations_.back().is_kept = true;
  allocations_.back().views = {&shapes_.Of(type)};
}

Stages& Layouts::stages() {
  if (stages_ == nullptr) stages_ = std::make_unique<Stages>(*module_, pointers_->order);
  return *stages_;
}

const Shape* Layouts::InterfaceOf(const Allocation& allocation) {
  Id type = allocation.root.declared;
  if (type == 0)
    type = as::QDeclared(module_->Def(DeclaredType(*module_, allocation.root.id))).pointee();
  return type != 0 ? &shapes_.Of(type) : nullptr;
}

Terms Layouts::DivergentTerms(const Allocation& allocation, const Site& site) {
  if (allocation.root.storage != StorageClass::PushConstant || site.IsStatic()) return {};
  // What the input wrote for an array that it declared, it has promised to be uniform.
  const Shape* declared = InterfaceOf(allocation);
  const Path path = declared != nullptr ? Descend(*declared, site, 1, nullptr) : Path();
  const auto is_promised = [&](const Term& term) {
    return IsInputsOwnIndex(*module_, term) &&
           (declared == nullptr || std::ranges::any_of(path.steps, [&](const PathStep& step) {
              return step.container->kind == Shape::kArray && step.term_count == 1 &&
                     path.terms[step.first_term].source == term.source;
            }));
  };
  Terms divergent;
  for (const Term& term : site.terms) {
    if (term.IsTrivial() || is_promised(term)) continue;
    if (uniformity_ == nullptr)
      uniformity_ = std::make_unique<Uniformity>(*module_, calls(), places(), roots());
    if (!uniformity_->IsUniform(term.index)) divergent.push_back(term);
  }
  return divergent;
}

bool Layouts::IsDirect(const Allocation& allocation, const Access& access, uint32_t position) {
  if (access.kind == Access::kLength || (access.flags & kRunAccess) != 0) return false;
  if (access.kind == Access::kAtomic && allocation.root.storage == StorageClass::Output &&
      stages().SharesOutputs(position)) {
    return false;
  }
  const Shape& shape = shapes_.Of(access);
  if (IsNarrowAtomic(access, shape)) return false;
  const Shape& view = *allocation.views[0];
  if (places().IsBase(access.pointer) && &shape == &view && shape.extent > 0 &&
      shape.extent <= allocation.size) {
    return IsWhole(allocation, view, shape);
  }
  Place place = places().Of(access.pointer);
  const Site site(place.offset, std::move(place.terms), shape.extent, allocation.size);
  if (!site.IsReachable() || shape.extent == 0 ||
      (allocation.root.storage == StorageClass::PushConstant &&
       !DivergentTerms(allocation, site).empty())) {
    return false;
  }
  const Path path = Descend(view, site, shape);
  return path.is_exact && path.IsDirect() && IsWhole(allocation, *path.node, shape);
}

bool Layouts::IsWholeBehindAddress(const Place& place, const Shape& shape, uint32_t alignment) {
  const bool is_aligned = alignment == 0 ? shape.natural : alignment >= shape.scalar_size;
  if (!is_aligned || shape.extent == 0 || (shape.has_narrow && addresses_share_words_))
    return false;
  if (!address_rules().AllowsAlone(shape)) return false;
  if (const Shape* pointee = regions().TypeOf(place.base).pointee) {
    const Site site = SiteBehindAddress(place);
    const Path path = Descend(*pointee, site, shape);
    if (path.is_exact && path.IsDirect())
      return ConvertsCheaply(*path.node, Flavor::kExplicit, shape);
    if (!path.is_exact && Fits(*pointee, site, shape, Fitting::kWhole) &&
        !ConvertsHalves(*module_, *pointee, site, shape)) {
      return false;
    }
  }
  return address_rules().Allows(shape) && ConvertsCheaply(shape, Flavor::kExplicit, shape);
}

void Layouts::PlanAddressAccesses(const std::vector<uint32_t>& positions) {
  for (const uint32_t position : positions) {
    const Access access = AsAccess(*module_, module_->code[position]);
    const Shape& shape = shapes_.Of(access);
    if (access.kind == Access::kLength || (shape.has_handle && access.kind != Access::kTyped)) {
      plans_.push_back({position, Plan::kRefuse});
    } else if (IsNarrowAtomic(access, shape)) {
      plans_.push_back({position, Plan::kRewrite});
    } else if (access.kind <= Access::kStore &&
               !IsWholeBehindAddress(places().Of(access.pointer), shape, access.memory.alignment)) {
      plans_.push_back({position, shape.extent == 0 ? Plan::kDrop : Plan::kRewrite});
      plans_.back().loads_atomically =
          addresses_share_words_ && !access.writes && !stages().MattersInHelpers(position);
    }
  }
}

// Planning anew may cut other words. So the third round takes every word for contended, and the
// fourth finds nothing new.
void Layouts::ResolveContention(const std::vector<uint32_t>& through_addresses) {
  for (int round = 1;; ++round) {
    const Contention found = FindContention(*module_, *this, plans_, through_addresses, round >= 3);
    addresses_share_words_ |= found.has_addresses;
    absl::flat_hash_set<const Allocation*> unfit;
    if (!found.accesses.empty()) contended_.resize(module_->code.size());
    for (const Contention::Member& access : found.accesses) {
      contended_[access.position] = true;
      if (access.needs_other_view) unfit.insert(access.allocation);
    }
    if (unfit.empty()) break;
    std::erase_if(plans_, [&](const Plan& plan) {
      const Id pointer = as::PointerUse(module_->code[plan.position]).pointer();
      return unfit.contains(AllocationOf(places().Base(pointer)));
    });
    for (Allocation& allocation : allocations_) {
      if (!unfit.contains(&allocation)) continue;
      allocation.views.resize(allocation.is_kept ? 1 : 0);
      allocation.is_settled = allocation.uses_first_view = false;
      PlanViews(*module_, *this, allocation, plans_);
    }
  }
  for (Plan& plan : plans_) {
    if (plan.cut == 0) continue;
    const as::PointerUse access(module_->code[plan.position]);
    const bool writes = access.op != Op::QLoad;
    Find(places().Base(access.pointer()))->shares_words |= writes;
    plan.loads_atomically =
        !writes && IsContended(plan.position) && !stages().MattersInHelpers(plan.position);
  }
}

void Layouts::ConnectStoredPointers() {
  for (const Allocation& allocation : allocations_) {
    if (!allocation.views[0]->has_pointer) continue;
    for (const uint32_t position : allocation.accesses) {
      const Instruction& instruction = module_->code[position];
      const Access access = AsAccess(*module_, instruction);
      if (access.kind > Access::kStore) continue;
      const Shape& shape = shapes_.Of(access);
      const Place place = places().Of(access.pointer);
      const Site site(place.offset, place.terms, shape.extent, allocation.size);
      const Path path = Descend(*allocation.views[0], site, shape);
      if (!path.is_exact && !IsOn(path, shape)) continue;
      regions().ConnectStored(access.writes ? as::QStore(instruction).value() : instruction.result,
                              shape, *path.node);
    }
  }
}

void Layouts::Analyze(const Module& module, const Target& target,
                      std::unique_ptr<Pointers> pointers) {
  if (module_ != nullptr) *this = Layouts();
  module_ = &module;
  target_ = target;
  pointers_ = std::move(pointers);
  if (shapes_.module() != &module) shapes_ = Shapes(module);
  // What a declared address may point to goes by the capabilities as they are now.
  if (std::ranges::find(module.globals, Op::QDeclared, &Instruction::op) != module.globals.end())
    MakeRegions();
  if (module.HasPhysicalPointers()) return;

  FindNarrowRuns();
  for (const Root& root : roots().all()) {
    if (roots().Group(root.id) == root.id) AddAllocation(root);
  }
  for (const Root& root : roots().all()) {
    const Instruction variable = module.Def(root.id);
    if (variable.op != Op::QVariable || VariableOp(variable).initializer == 0) continue;
    Allocation& allocation = *Find(root.id);
    allocation.is_initialized = true;
    allocation.is_settled =
        allocation.is_settled && !LacksNullValue(allocation, *allocation.views[0]);
  }
  std::vector<uint32_t> through_addresses;
  for (const uint32_t position : FetchedAhead(module, pointers_->accesses, places().table())) {
    const Instruction& access = module.code[position];
    const Id base = places().Base(as::PointerUse(access).pointer());
    Allocation* allocation = Find(base);
    if (allocation == nullptr) {
      through_addresses.push_back(position);
      continue;
    }
    allocation->accesses.push_back(position);
    allocation->is_reached_through_parameter |= module.Def(base).op == Op::FunctionParameter;
    if (allocation->is_settled && !MovesWholeVariable(module, access, *allocation))
      allocation->is_settled = IsDirect(*allocation, AsAccess(module, access), position);
  }

  // If nothing is reached through an address, no region has anything to recover.
  const bool has_addresses = !through_addresses.empty();
  if (has_addresses) regions().Connect(pointers_->calls);
  for (Allocation& allocation : allocations_) {
    const Shape* plain = FindPlainView(module, *this, allocation);
    if (plain != nullptr) allocation.views.push_back(plain);
    if (allocation.is_settled || plain != nullptr) {
      allocation.uses_first_view = !allocation.accesses.empty();
    } else {
      PlanViews(module, *this, allocation, plans_);
    }
  }
  if (!plans_.empty() || has_addresses) ResolveContention(through_addresses);
  if (has_addresses) ConnectStoredPointers();
  PlanAddressAccesses(through_addresses);
  SortByPosition(plans_);
}

}  // namespace qptr::ir
