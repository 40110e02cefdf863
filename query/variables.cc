#include "query/variables.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "kernel/editing.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "query/flat_kernel.h"

namespace qptr::query {
namespace {

namespace as = ir::as;

using ir::Decoration;
using ir::Id;
using ir::Op;
using ir::Shape;
using ir::StorageClass;

std::vector<Id> FindVariables(const ir::Module& lowered) {
  if (lowered.HasPhysicalPointers()) return FindKernelRoots(lowered);
  std::vector<Id> ids;
  for (const auto* section : {&lowered.globals, &lowered.code}) {
    for (const ir::Instruction& at : *section) {
      if (at.op == Op::QVariable || at.op == Op::QHeapBuffer ||
          at.op == Op::VariableLengthArrayINTEL)
        ids.push_back(at.result);
    }
  }
  return ids;
}

// Whether a specialization constant moves anything but its end.
bool HasMovingParts(const Shape* shape) {
  if (shape->has_layout && !shape->lacks_layout) return false;
  while (shape->specialized && shape->kind == Shape::kStruct) {
    const auto is_specialized = [](const ir::Field& field) { return field.shape->specialized; };
    if (std::ranges::any_of(shape->fields.first(shape->fields.size() - 1), is_specialized))
      return true;
    shape = shape->fields.back().shape;
  }
  return shape->specialized && (shape->element == nullptr || shape->element->specialized);
}

// Global and constant memory are both the host's.
bool MayBeOneMemory(StorageClass a, StorageClass b) {
  const auto is_apart = [](StorageClass storage) {
    return storage == StorageClass::Function || storage == StorageClass::Workgroup ||
           storage == StorageClass::Input;
  };
  return a == b || a == StorageClass::Generic || b == StorageClass::Generic ||
         (!is_apart(a) && !is_apart(b));
}

}  // namespace

Variables::Variables(const ir::Module& lowered, const Listing& listing, const Names& names)
    : is_library_(listing.is_library()) {
  std::vector<Id> ids = FindVariables(lowered);
  std::ranges::sort(ids);
  ir::Shapes shapes(lowered);
  for (const Id id : ids) {
    if (!listing.IsPointer(id) || listing.Definition(id) == nullptr) continue;
    Add(lowered, shapes, listing, id);
    all_.back().name = names.Of(id);
  }
  FindHomes(lowered);
}

void Variables::Add(const ir::Module& lowered, ir::Shapes& shapes, const Listing& listing, Id id) {
  const auto has = [&](spv::FunctionParameterAttribute attribute) {
    return ir::HasAttribute(lowered, id, attribute);
  };
  const ir::Instruction definition = lowered.Def(id);
  Traits& traits = traits_[id] = {
      .number = static_cast<uint32_t>(all_.size()),
      .function = listing.Definition(id)->function,
      .home = id,
      .is_in_heap = definition.op == Op::QHeapBuffer,
      // A converted kernel's buffers were its arguments.
      .is_aliased = lowered.Has(id, Decoration::Aliased) || lowered.HasFlatPointers(),
      .is_restrict =
          lowered.Has(id, Decoration::Restrict) || has(spv::FunctionParameterAttribute::NoAlias)};
  analysis::Variable& variable =
      all_.emplace_back(analysis::Variable{.id = id,
                                           .function = traits.function,
                                           .is_argument = definition.op == Op::FunctionParameter});

  Id type = 0;
  if (definition.op == Op::QVariable || traits.is_in_heap) {
    const ir::VariableOp operands(definition);
    type = operands.declared;
    traits.storage = operands.storage;
    traits.is_buffer =
        traits.storage == StorageClass::StorageBuffer || traits.storage == StorageClass::Uniform;
    traits.overlaps_itself = traits.is_in_heap || (traits.is_buffer && traits.is_aliased &&
                                                   !operands.descriptor_lengths.empty());
    if (type != 0 && (operands.flags & ir::kUnsizedVariable) == 0 && !shapes.Of(type).specialized)
      variable.size = operands.size;
  } else {
    const as::QDeclared declared(lowered.Def(ir::DeclaredType(lowered, id)));
    const bool is_copy = has(spv::FunctionParameterAttribute::ByVal);
    const bool is_of_kernel = listing.IsEntryPoint(traits.function);
    type = declared.pointee();
    if (variable.is_argument && !is_copy) {
      traits.storage = declared.storage_class();
      if (is_of_kernel && traits.storage == StorageClass::Generic)
        traits.storage = StorageClass::CrossWorkgroup;
      // The host asks for local memory by size, and each argument gets its own.
      traits.is_given = !is_of_kernel || traits.storage != StorageClass::Workgroup;
      traits.is_unused = !is_of_kernel && !is_library_;
    }
    if (is_copy && type != 0) variable.size = shapes.Of(type).size;
  }
  variable.storage_class = ir::StorageClassName(traits.storage);
  if (type != 0) {
    traits.has_moving_parts = HasMovingParts(&shapes.Of(type));
    variable.alignment = ir::LowestBit(shapes.Of(type).alignment);
  }
  if (const auto promised = lowered.Find(id, Decoration::Alignment); promised > 0U)
    variable.alignment = ir::LowestBit(*promised);
}

void Variables::FindHomes(const ir::Module& lowered) {
  std::map<std::tuple<StorageClass, uint32_t, uint32_t>, Id> homes;
  const bool overlays_blocks = lowered.Has(ir::Capability::WorkgroupMemoryExplicitLayoutKHR);
  for (const analysis::Variable& variable : all_) {
    const as::QVariable definition(lowered.Def(variable.id));
    if (definition.op != Op::QVariable) continue;
    Traits& traits = traits_[variable.id];
    const std::optional<uint32_t> binding = lowered.Find(variable.id, Decoration::Binding);
    const bool is_overlaid = traits.storage == StorageClass::Workgroup && overlays_blocks &&
                             lowered.Has(definition.declared_type(), Decoration::Block);
    if (!binding && !is_overlaid && traits.storage != StorageClass::PushConstant &&
        traits.storage != StorageClass::ShaderRecordBufferKHR)
      continue;
    const std::tuple key(binding ? StorageClass::Uniform : traits.storage,
                         lowered.Find(variable.id, Decoration::DescriptorSet).value_or(0),
                         binding.value_or(0));
    traits.home = homes.try_emplace(key, variable.id).first->second;
    if (traits.home != variable.id) traits.shares_home = traits_[traits.home].shares_home = true;
  }
}

void Variables::Grow(const ir::Module& flat) {
  for (analysis::Variable& variable : all_) {
    const as::QVariable definition(flat.Def(variable.id));
    if (definition.op == Op::QVariable && variable.size)
      variable.size = std::max<uint64_t>(*variable.size, definition.size());
  }
}

bool Variables::MayShare(Id variable) const {
  const Traits& traits = TraitsOf(variable);
  return traits.shares_home || traits.is_given || traits.is_buffer || traits.function == 0;
}

bool Variables::MayOverlap(Id a, Id b, bool is_live) const {
  const Traits &first = TraitsOf(a), &second = TraitsOf(b);
  if (!MayBeOneMemory(first.storage, second.storage)) return false;
  const bool has_unused = first.is_unused || second.is_unused;
  if (has_unused && is_live) return false;
  if (first.is_given && second.is_given)
    return first.function != second.function || (!first.is_restrict && !second.is_restrict);
  // Code can take a global's address, and the host has to be told it.
  if (first.is_given || second.is_given) {
    const Traits& other = first.is_given ? second : first;
    return other.function == 0 && (is_library_ || has_unused || other.is_exposed);
  }
  return first.is_buffer && second.is_buffer &&
         ((first.is_aliased && second.is_aliased) || first.is_in_heap || second.is_in_heap);
}

bool Variables::MayLieAtAddress(Id variable) const {
  const Traits& traits = TraitsOf(variable);
  return traits.is_given || traits.is_exposed || (traits.is_buffer && !traits.is_restrict) ||
         (is_library_ && traits.function == 0);
}

}  // namespace qptr::query
