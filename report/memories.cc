#include "report/memories.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "kernel/editing.h"
#include "qptr/named_operands.h"
#include "report/cycles.h"

namespace qptr::report {
namespace {

using ir::Shape;

Field::Kind KindOf(const Shape& shape) {
  const Shape& element = shape.InsideArrays();
  if (element.kind == Shape::kStruct) return Field::kStruct;
  if (shape.has_carrier) return Field::kCarrier;
  if (element.kind == Shape::kPointer) return Field::kPointer;
  return element.has_handle ? Field::kHandle : Field::kValue;
}

bool IsPlainLocal(const ir::Allocation& allocation) {
  return ir::IsLocalClass(allocation.root.storage) && allocation.is_kept &&
         !allocation.views[0]->has_pointer;
}

}  // namespace

void Memories::Describe(const std::vector<ir::Root>& roots) {
  // An allocation is named after a variable, even if a parameter comes first in its group.
  std::map<const ir::Allocation*, ir::Id> variables;
  for (const ir::Root& root : layouts_.roots().all()) {
    if (!root.is_bound) variables.try_emplace(layouts_.AllocationOf(root.id), root.id);
  }
  // Where there is no room for all, those that have least to tell are left out.
  for (const bool is_plain : {false, true}) {
    for (const ir::Allocation& allocation : layouts_.allocations()) {
      if (IsPlainLocal(allocation) != is_plain) continue;
      AddAllocation(allocation,
                    variables.try_emplace(&allocation, allocation.root.id).first->second);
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
    if (layouts_.AllocationOf(base) == nullptr) {
      AddPointee(layouts_.regions().TypeOf(base),
                 source_.InputPointee(source_.InputDef(base).type));
    }
    catch_up();
    const bool has_plan = plan != layouts_.plans().end() && plan->position == position;
    AddAccess(instruction, *access, has_plan ? &*plan++ : nullptr);
  }
  for (Memory& memory : report_.memories) {
    for (Field& field : std::views::join(memory.views)) {
      if (field.kind == Field::kCarrier) SingleOutConflict(field);
    }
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

void Memories::AddAllocation(const ir::Allocation& allocation, ir::Id id) {
  if (allocations_.size() >= limits_.allocations) return;
  allocations_[allocation.root.id] = static_cast<MemoryId>(report_.memories.size());
  report_.memories.push_back({
      .name = source_.Name(id),
      .role = source_.Role(id),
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
    if (views.size() >= limits_.examples) break;
    const bool is_declared = allocation.is_kept && views.empty();
    views.push_back({.shape = shape,
                     .declared = is_declared
                                     ? Declared()
                                     : DeclaredVariable(source_, layouts_.shapes(), id,
                                                        allocation.root.is_descriptor_array)});
  }
}

// It has its declared type. The accesses to it are known only once the Kernel is flattened.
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
      .role = source_.Role(root),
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
    AddVariableName(report_.memories[*id],
                    absl::StrCat(source_.Name(offset.result), " at ", ir::OffsetOperand(offset)));
  }
}

void Memories::AddVariable(const ir::Root& root) {
  const std::optional<MemoryId> id = AllocationOf(root.id);
  if (!id || root.is_bound) return;
  Memory& memory = report_.memories[*id];
  AddVariableName(memory, source_.Name(root.id));
  const std::string_view storage = ir::StorageClassName(root.storage);
  if (storage != memory.storage) memory.moved_from = storage;
}

void Memories::AddVariableName(Memory& memory, std::string name) {
  ++memory.variable_count;
  if (variable_room_.Admits(memory.variables.size())) memory.variables.push_back(std::move(name));
}

std::optional<MemoryId> Memories::AddPointee(const ir::AddressType& type, ir::Id declared) {
  if (type.pointee == nullptr) return std::nullopt;
  const Shape& shape = *type.pointee;
  const auto [entry, is_new] = pointees_.try_emplace({type.region, shape.index});
  if (!is_new || pointees_.size() > limits_.pointees) return entry->second;

  const Declared names = DeclaredAs(source_, layouts_.shapes(), type.declared != 0 ? 0 : declared);
  ir::Id record = shape.kind == Shape::kStruct ? shape.type : 0;
  if (record == 0 && names.shape != nullptr && names.shape->kind == Shape::kStruct)
    record = declared;
  std::string name = source_.Identifier(record);
  if (name.empty()) name = absl::StrCat("Pointee", pointees_.size());
  while (!pointee_names_.insert(name).second) absl::StrAppend(&name, "_", pointees_.size());
  const auto storage = type.declared != 0
                           ? static_cast<ir::StorageClass>(module_.Def(type.declared)[0])
                           : ir::StorageClass::PhysicalStorageBuffer;
  entry->second = static_cast<MemoryId>(report_.memories.size());
  report_.memories.push_back({
      .is_pointee = true,
      .name = std::move(name),
      .line = record != 0 ? source_.Cite(module_.Def(record)) : 0,
      .storage = std::string(ir::StorageClassName(storage)),
      .size = shape.open_ended ? std::nullopt : std::optional(shape.size),
      .is_declared = type.declared != 0,
      .view_count = 1,
  });
  views_.push_back({{.shape = &shape, .declared = names}});
  return entry->second;
}

void Memories::AddViews(MemoryId memory) {
  for (size_t view = 0; view < views_[memory].size(); ++view) {
    // Adding fields adds memories, so nothing may refer into their lists meanwhile.
    const Shape& shape = *views_[memory][view].shape;
    const bool is_pointee = report_.memories[memory].is_pointee;
    const std::string name = report_.memories[memory].name;
    const Declared declared = views_[memory][view].declared;
    Layout layout;
    std::vector<Node> nodes;
    AddField({.name = name}, shape, declared, layout, nodes);
    if (is_pointee && shape.kind == Shape::kStruct) layout[0].type = absl::StrCat("struct ", name);
    for (const Field& field : layout) {
      if (!field.pointee || report_.edges.size() >= limits_.edges) continue;
      report_.edges.push_back({memory, *field.pointee, true, field.depth == 0 ? "" : field.name});
    }
    report_.memories[memory].views.push_back(std::move(layout));
    views_[memory][view].nodes = std::move(nodes);
  }
}

void Memories::AddField(Field field, const Shape& shape, const Declared& declared, Layout& layout,
                        std::vector<Node>& nodes) {
  const Shape& element = shape.InsideArrays();
  field.kind = KindOf(shape);
  field.type = TypeName(element);
  if (field.type == "struct" && declared.shape != nullptr && declared.start == field.offset) {
    // A whole or an element, unlike a run of members, is still the declared struct.
    const bool is_same = &element == &shape ? field.depth == 0 || shape.size == declared.shape->size
                                            : shape.stride == declared.shape->stride;
    const Shape& record = &element == &shape ? *declared.shape : declared.shape->InsideArrays();
    if (is_same && record.kind == Shape::kStruct) field.type = TypeName(record);
  }
  if (!shape.open_ended) field.size = shape.size;
  for (const Shape* array = &shape; array != &element; array = array->element) {
    field.dimensions.push_back({array->length != 0 ? 0 : array->count, array->stride});
  }
  if (field.kind == Field::kPointer) {
    const ir::AddressType type = layouts_.regions().TypeOf(element);
    field.pointee = AddPointee(type, source_.InputPointee(declared.type));
    if (field.pointee) {
      field.type = absl::StrCat(type.pointee->kind == Shape::kStruct ? "struct " : "",
                                report_.memories[*field.pointee].name, "*");
    }
  }
  const size_t number = layout.size();
  layout.push_back(field);
  nodes.push_back({.element = &element});
  std::set<std::string> names;
  for (uint32_t member = 0; member < element.fields.size(); ++member) {
    if (field.depth >= limits_.depth || layout.size() >= limits_.fields_of_view ||
        fields_ >= limits_.fields) {
      layout[number].omitted_members = element.fields.size() - member;
      break;
    }
    ++fields_;
    const auto [offset, part] = element.fields[member];
    const int64_t start = ir::Saturate(field.offset + offset);
    const Declared inner = FindDeclared(source_, declared, *part, start);
    std::string name = source_.MemberName(element.type, member);
    if (name.empty() && !inner.path.empty())
      name = names.insert(inner.path).second ? inner.path : absl::StrCat(inner.path, "_at", offset);
    if (name.empty())
      name = absl::StrCat(KindOf(*part) == Field::kCarrier ? "carrier" : "at", offset);
    nodes[number].members.push_back(static_cast<uint32_t>(layout.size()));
    AddField({.depth = field.depth + 1, .name = std::move(name), .offset = start}, *part, inner,
             layout, nodes);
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
