#include "report/memories.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "kernel/editing.h"
#include "qptr/named_operands.h"
#include "query/flat_kernel.h"
#include "report/cycles.h"

namespace qptr::report {
namespace {

using ir::Shape;

// So many accesses to a field are shown however alike they are.
constexpr size_t kAlikeAccesses = 4;

Field::Kind KindOf(const Shape& shape) {
  const Shape& element = shape.InsideArrays();
  if (element.kind == Shape::kStruct) return Field::kStruct;
  if (shape.has_carrier) return Field::kCarrier;
  if (element.kind == Shape::kPointer) return Field::kPointer;
  return element.has_handle ? Field::kHandle : Field::kValue;
}

Access::Kind KindOf(const ir::Access& access) {
  switch (access.kind) {
    case ir::Access::kLoad:
      return Access::kLoad;
    case ir::Access::kStore:
      return Access::kStore;
    case ir::Access::kAtomic:
      return Access::kAtomic;
    case ir::Access::kLength:
      return Access::kLength;
    case ir::Access::kTyped:
      break;
  }
  return Access::kUse;
}

// An access as it lies in the view that serves it.
struct Fit {
  const Shape& view;
  const ir::Site& site;
  const Shape& shape;
  const ir::Path& path;
};

// `allocation` is null behind an address.
Cost CostOf(const ir::Access& access, const ir::Plan* plan, const ir::Allocation* allocation,
            const Fit& fit) {
  const bool is_plain = fit.path.is_exact && fit.path.IsDirect();
  if (plan == nullptr) return allocation != nullptr || is_plain ? Cost::kDirect : Cost::kCast;
  if (plan->action == ir::Plan::kDrop) return Cost::kDropped;
  if (plan->action == ir::Plan::kEnumerate) return Cost::kEnumerated;
  if (access.kind == ir::Access::kLength) return Cost::kIndexed;
  const uint32_t alignment = access.memory.alignment;
  const bool is_aligned =
      allocation != nullptr || alignment == 0 || alignment >= fit.shape.scalar_size;
  if (is_aligned) {
    if (is_plain) return plan->view != 0 ? Cost::kView : Cost::kSplit;
    if (fit.path.is_exact) return Cost::kIndexed;
    if (IsOn(fit.path, fit.shape)) return Cost::kBitcast;
    if (Fits(fit.view, fit.site, fit.shape, ir::Fitting::kWhole)) return Cost::kSplit;
  }
  const bool is_shared = allocation == nullptr || allocation->is_shared;
  const bool cuts_words = MayWritePartOfWord(fit.shape, access);
  return access.writes && is_shared && cuts_words ? Cost::kAtomics : Cost::kPieces;
}

bool IsPlainLocal(const ir::Allocation& allocation) {
  return ir::IsLocalClass(allocation.root.storage) && allocation.is_kept &&
         !allocation.views[0]->has_pointer;
}

}  // namespace

void Memories::Describe(const std::vector<ir::Root>& roots) {
  // Where there is no room for all, those that have least to tell are left out.
  for (const bool is_plain : {false, true}) {
    for (const ir::Allocation& allocation : layouts_.allocations()) {
      if (IsPlainLocal(allocation) == is_plain) AddAllocation(allocation);
    }
  }
  for (const ir::Root& root : roots) AddVariable(root);
  if (module_.HasPhysicalPointers()) {
    for (const ir::Id root : query::FindKernelRoots(module_)) AddKernelAllocation(root);
  }

  // Describing a memory adds the types that its pointers lead to.
  MemoryId described = 0;
  const auto catch_up = [&] {
    for (; described < report_.memories.size(); ++described) AddViews(described);
  };
  catch_up();
  auto plan = layouts_.plans().begin();
  for (uint32_t position = 0; position < module_.code.size(); ++position) {
    const ir::Instruction& instruction = module_.code[position];
    const std::optional<ir::Access> access = ir::DecodeAccess(module_, instruction);
    if (!access) continue;
    const ir::Id base = layouts_.places().Base(access->pointer);
    if (layouts_.AllocationOf(base) == nullptr) AddPointee(layouts_.regions().TypeOf(base));
    catch_up();
    const bool has_plan = plan != layouts_.plans().end() && plan->position == position;
    AddAccess(instruction, *access, has_plan ? &*plan++ : nullptr);
  }
  FindCycles();
  report_.totals.allocations = layouts_.allocations().size() + kernel_allocations_;
  report_.totals.pointees = pointees_.size();
}

std::optional<MemoryId> Memories::AllocationOf(ir::Id root) const {
  if (kernel_allocations_ != 0) {
    const auto found = allocations_.find(source_.Original(root));
    return found != allocations_.end() ? std::optional(found->second) : std::nullopt;
  }
  // A variable that was pooled is now derived from its pool.
  const ir::Allocation* allocation = layouts_.AllocationOf(layouts_.places().Base(root));
  const auto found = allocations_.find(allocation != nullptr ? allocation->root.id : 0);
  return found != allocations_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<MemoryId> Memories::PointeeOf(const ir::AddressType& type) const {
  if (type.pointee == nullptr) return std::nullopt;
  const auto found = pointees_.find({type.region, type.pointee->index});
  return found != pointees_.end() ? found->second : std::nullopt;
}

void Memories::AddAllocation(const ir::Allocation& allocation) {
  if (allocations_.size() >= limits_.allocations) return;
  const ir::Id id = allocation.root.id;
  allocations_[id] = static_cast<MemoryId>(report_.memories.size());
  report_.memories.push_back({
      .name = source_.Name(id),
      .line = source_.Cite(module_.Def(id)),
      .storage = std::string(ir::StorageClassName(allocation.root.storage)),
      .set = module_.Find(id, ir::Decoration::DescriptorSet),
      .binding = module_.Find(id, ir::Decoration::Binding),
      .size = allocation.size < ir::kEndless ? std::optional(allocation.size) : std::nullopt,
      .is_declared = allocation.is_kept,
      .view_count = allocation.views.size(),
  });
  std::vector<View>& views = views_.emplace_back();
  for (const Shape* shape : allocation.views) {
    if (views.size() < limits_.examples) views.push_back({.shape = shape});
  }
}

// It has its declared type. The accesses to it are listed under pointee types, as any address's
// are.
void Memories::AddKernelAllocation(ir::Id root) {
  if (++kernel_allocations_ > limits_.allocations) return;
  const ir::Instruction definition = module_.Def(root);
  const ir::as::QDeclared declared(module_.Def(ir::DeclaredType(module_, root)));
  const bool is_variable = definition.op == ir::Op::QVariable;
  const Shape* shape =
      &layouts_.shapes().Of(is_variable ? ir::VariableOp(definition).declared : declared.pointee());
  if (!is_variable && !ir::HasAttribute(module_, root, spv::FunctionParameterAttribute::ByVal)) {
    shape = &layouts_.shapes().Array(*shape, 0, static_cast<uint32_t>(shape->size));
  }
  allocations_[root] = static_cast<MemoryId>(report_.memories.size());
  report_.memories.push_back({
      .name = source_.Name(root),
      .line = source_.Cite(definition),
      .storage = std::string(ir::StorageClassName(is_variable ? ir::VariableOp(definition).storage
                                                              : declared.storage_class())),
      .size = shape->open_ended ? std::nullopt : std::optional(shape->size),
      .is_declared = true,
      .variables = {source_.Name(root)},
      .variable_count = 1,
      .view_count = 1,
  });
  views_.push_back({{.shape = shape}});
}

void Memories::NameProgramScope(const std::vector<ir::Instruction>& offsets) {
  for (const ir::Instruction& offset : offsets) {
    const std::optional<MemoryId> id = AllocationOf(ir::as::QOffset(offset).base());
    if (!id) continue;
    Memory& memory = report_.memories[*id];
    if (++memory.variable_count > limits_.examples) continue;
    memory.variables.push_back(
        absl::StrCat(source_.Name(offset.result), " at ", ir::OffsetOperand(offset)));
  }
}

void Memories::AddVariable(const ir::Root& root) {
  const std::optional<MemoryId> id = AllocationOf(root.id);
  if (!id || root.is_bound) return;
  Memory& memory = report_.memories[*id];
  if (++memory.variable_count <= limits_.examples)
    memory.variables.push_back(source_.Name(root.id));
  const std::string_view storage = ir::StorageClassName(root.storage);
  if (storage != memory.storage) memory.moved_from = storage;
}

std::optional<MemoryId> Memories::AddPointee(const ir::AddressType& type) {
  if (type.pointee == nullptr) return std::nullopt;
  const Shape& shape = *type.pointee;
  const auto [entry, is_new] = pointees_.try_emplace({type.region, shape.index});
  if (!is_new || pointees_.size() > limits_.pointees) return entry->second;

  std::string name = shape.kind == Shape::kStruct ? source_.Identifier(shape.type) : "";
  if (name.empty()) name = absl::StrCat("Pointee", pointees_.size());
  while (!pointee_names_.insert(name).second) absl::StrAppend(&name, "_", pointees_.size());
  const auto storage = type.declared != 0
                           ? static_cast<ir::StorageClass>(module_.Def(type.declared)[0])
                           : ir::StorageClass::PhysicalStorageBuffer;
  entry->second = static_cast<MemoryId>(report_.memories.size());
  report_.memories.push_back({
      .is_pointee = true,
      .name = std::move(name),
      .line = shape.kind == Shape::kStruct ? source_.Cite(module_.Def(shape.type)) : 0,
      .storage = std::string(ir::StorageClassName(storage)),
      .size = shape.open_ended ? std::nullopt : std::optional(shape.size),
      .is_declared = type.declared != 0,
      .view_count = 1,
  });
  views_.push_back({{.shape = &shape}});
  return entry->second;
}

void Memories::AddViews(MemoryId memory) {
  for (size_t view = 0; view < views_[memory].size(); ++view) {
    // Adding fields adds memories, so nothing may refer into their lists meanwhile.
    const Shape& shape = *views_[memory][view].shape;
    const bool is_pointee = report_.memories[memory].is_pointee;
    const std::string name = report_.memories[memory].name;
    Layout layout;
    std::vector<Node> nodes;
    AddField({.name = name}, shape, layout, nodes);
    if (is_pointee && shape.kind == Shape::kStruct) layout[0].type = absl::StrCat("struct ", name);
    for (const Field& field : layout) {
      if (!field.pointee || report_.edges.size() >= limits_.edges) continue;
      report_.edges.push_back({memory, *field.pointee, true, field.depth == 0 ? "" : field.name});
    }
    report_.memories[memory].views.push_back(std::move(layout));
    views_[memory][view].nodes = std::move(nodes);
  }
}

void Memories::AddField(Field field, const Shape& shape, Layout& layout, std::vector<Node>& nodes) {
  const Shape& element = shape.InsideArrays();
  field.kind = KindOf(shape);
  field.type = TypeName(element);
  if (!shape.open_ended) field.size = shape.size;
  for (const Shape* array = &shape; array != &element; array = array->element) {
    field.dimensions.push_back({array->length != 0 ? 0 : array->count, array->stride});
  }
  if (field.kind == Field::kPointer) {
    const ir::AddressType type = layouts_.regions().TypeOf(element);
    field.pointee = AddPointee(type);
    if (field.pointee) {
      field.type = absl::StrCat(type.pointee->kind == Shape::kStruct ? "struct " : "",
                                report_.memories[*field.pointee].name, "*");
    }
  }
  const size_t number = layout.size();
  layout.push_back(field);
  nodes.push_back({.element = &element});
  for (uint32_t member = 0; member < element.fields.size(); ++member) {
    if (field.depth >= limits_.depth || layout.size() >= limits_.fields_of_view ||
        fields_ >= limits_.fields) {
      layout[number].omitted_members = element.fields.size() - member;
      break;
    }
    ++fields_;
    const auto [offset, part] = element.fields[member];
    std::string name = source_.MemberName(element.type, member);
    if (name.empty())
      name = absl::StrCat(KindOf(*part) == Field::kCarrier ? "carrier" : "at", offset);
    nodes[number].members.push_back(static_cast<uint32_t>(layout.size()));
    AddField({.depth = field.depth + 1,
              .name = std::move(name),
              .offset = ir::Saturate(field.offset + offset)},
             *part, layout, nodes);
  }
}

std::string Memories::TypeName(const Shape& shape) const {
  const ir::as::TypeInt type(module_.Def(shape.type));
  switch (shape.kind) {
    case Shape::kInteger:
      return absl::StrCat(type.op == ir::Op::TypeInt && type.signedness() != 0 ? "i" : "u",
                          shape.size * 8);
    case Shape::kFloat:
      return absl::StrCat("f", shape.size * 8);
    case Shape::kBool:
      return "bool";
    case Shape::kPointer:
      return "void*";
    case Shape::kHandle:
      return type.op == ir::Op::Nop ? "handle" : std::string(ir::OpName(type.op));
    case Shape::kVector:
    case Shape::kMatrix:
      return absl::StrCat(TypeName(*shape.element), "x", shape.count);
    case Shape::kArray:
      return absl::StrCat(TypeName(shape.InsideArrays()), "[",
                          shape.open_ended ? "" : absl::StrCat(shape.count), "]",
                          shape.element->kind == Shape::kArray ? "[...]" : "");
    case Shape::kStruct:
      break;
  }
  const std::string name = source_.Identifier(shape.type);
  return name.empty() ? "struct" : absl::StrCat("struct ", name);
}

void Memories::AddAccess(const ir::Instruction& instruction, const ir::Access& access,
                         const ir::Plan* plan) {
  const ir::Place place = layouts_.places().Of(access.pointer);
  const ir::Allocation* allocation = layouts_.AllocationOf(place.base);
  const ir::AddressType type =
      allocation != nullptr ? ir::AddressType() : layouts_.regions().TypeOf(place.base);
  const std::optional<MemoryId> memory =
      allocation != nullptr ? AllocationOf(place.base) : PointeeOf(type);
  const uint32_t view_number = plan != nullptr ? plan->view : 0;
  if (!memory || view_number >= views_[*memory].size()) return;
  const View& view = views_[*memory][view_number];

  const bool is_length = access.kind == ir::Access::kLength;
  const Shape& shape = is_length ? layouts_.shapes().Unsigned(1) : layouts_.shapes().Of(access);
  ir::Site site = allocation != nullptr
                      ? ir::Site(place.offset, place.terms, shape.extent, allocation->size)
                      : ir::SiteBehindAddress(place);
  // In an array of pointees, all indices speak of the one element.
  if (type.step != 0) site.Rebase(ir::RoundDown(site.first, type.step));
  const bool runs = site.IsReachable() && (plan == nullptr || plan->action != ir::Plan::kDrop);
  const ir::Path path = runs ? Descend(*view.shape, site, shape) : ir::Path{.node = view.shape};
  const Use use{*memory,
                view_number,
                {.kind = KindOf(access),
                 .type = is_length ? "" : TypeName(shape),
                 .size = is_length || shape.open_ended ? std::nullopt : std::optional(shape.extent),
                 .offsets = ToRange(OffsetsOf(place)),
                 .cost = CostOf(access, plan, allocation, {*view.shape, site, shape, path})}};

  uint32_t field = 0;
  for (const ir::PathStep& step : path.steps) {
    if (step.container->kind != Shape::kStruct) continue;
    const std::vector<uint32_t>& members = view.nodes[field].members;
    if (static_cast<size_t>(step.constant) >= members.size())
      return Attach(use, instruction, field);
    field = members[step.constant];
  }
  if (!runs || path.is_exact || path.node != view.nodes[field].element) {
    return Attach(use, instruction, field);
  }
  const int64_t start = report_.memories[*memory].views[view_number][field].offset;
  Spread(use, instruction, field, start + path.rest.first, start + path.rest.last + shape.extent);
}

// Attaches an access to those members of `field` that lie among its bytes.
void Memories::Spread(const Use& use, const ir::Instruction& instruction, uint32_t field,
                      int64_t begin, int64_t end) {
  const Layout& layout = report_.memories[use.memory].views[use.view];
  bool is_attached = false;
  for (const uint32_t number : views_[use.memory][use.view].nodes[field].members) {
    const Field& member = layout[number];
    if (member.offset >= end || member.offset + member.size.value_or(ir::kEndless) <= begin)
      continue;
    is_attached = true;
    member.dimensions.empty() ? Spread(use, instruction, number, begin, end)
                              : Attach(use, instruction, number);
  }
  if (!is_attached) Attach(use, instruction, field);
}

void Memories::Attach(const Use& use, const ir::Instruction& instruction, uint32_t field) {
  Field& to = report_.memories[use.memory].views[use.view][field];
  ++to.access_count;
  if (accesses_ >= limits_.accesses || to.accesses.size() >= limits_.examples) return;
  // What explains a field is how its accesses differ, so the room is kept for those that do.
  const bool is_alike = std::ranges::any_of(to.accesses, [&](const Access& shown) {
    return shown.kind == use.access.kind && shown.type == use.access.type &&
           shown.cost == use.access.cost;
  });
  if (is_alike && to.accesses.size() >= kAlikeAccesses) return;
  ++accesses_;
  to.accesses.push_back(use.access);
  to.accesses.back().line = source_.Cite(instruction);
}

void Memories::FindCycles() {
  Cycles cycles(layouts_.regions());
  std::map<uint32_t, uint32_t> numbers;
  for (MemoryId id = 0; id < report_.memories.size(); ++id) {
    Memory& memory = report_.memories[id];
    const auto cycle = memory.is_pointee ? cycles.Of(*views_[id][0].shape) : std::nullopt;
    if (!cycle) continue;
    memory.cycle = numbers.try_emplace(*cycle, numbers.size()).first->second;
    report_.cycles.resize(numbers.size());
    report_.cycles[*memory.cycle].push_back(id);
  }
}

}  // namespace qptr::report
