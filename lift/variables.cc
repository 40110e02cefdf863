#include "lift/variables.h"

#include <algorithm>
#include <ranges>

#include "lift/indices.h"
#include "qptr/named_operands.h"
#include "qptr/scans.h"

namespace qptr::ir {
namespace {

constexpr size_t kMostIndices = 128;  // SPIR-V allows 255 in a chain, with those of descriptors.

void RemoveDecoration(Module& module, Id target, Decoration decoration) {
  module.RemoveAnnotations(target, [&](const Instruction& annotation) {
    return annotation.op == Op::Decorate && as::Decorate(annotation).decoration() == decoration;
  });
}

}  // namespace

void EmitLifted(Builder& builder, Id result, Op op, Id type, Words operands) {
  const Instruction made = builder.module().Make(op, type, 0, operands);
  Append(builder.code, {op, made.count, type, result, builder.origin, made.words});
}

Variables::Variables(Builder& builder, Layouts& layouts, LiftedTypes& types)
    : builder_(builder),
      module_(builder.module()),
      layouts_(layouts),
      types_(types),
      whole_types_(module_.bound()) {
  bool adds_shared_block = false;
  for (const Allocation& allocation : layouts.allocations()) {
    const Root& root = allocation.root;
    adds_shared_block |= root.storage == StorageClass::Workgroup && allocation.views.size() > 1;
    const bool has_length =
        IsBufferClass(root.storage) && root.storage != StorageClass::PushConstant;
    if (has_length || root.declared == 0) continue;
    for (size_t view = allocation.is_kept ? 1 : 0; view < allocation.views.size(); ++view)
      types.CloseArray(*allocation.views[view], layouts.shapes().Of(root.declared));
  }
  // Workgroup blocks overlay one another, and if there are several each has to say so.
  for (const Allocation& allocation : layouts.allocations()) {
    if (adds_shared_block && allocation.root.storage == StorageClass::Workgroup)
      Alias(allocation.root.id);
  }
}

// BufferBlock ends with SPIR-V 1.3.
StorageClass Variables::StorageOf(const Allocation& allocation) const {
  const bool is_outdated =
      (allocation.root.flags & kBufferBlockVariable) != 0 && module_.version >= kSpirv14;
  return is_outdated ? StorageClass::StorageBuffer : allocation.root.storage;
}

Id Variables::PointerType(const Allocation& allocation, Id pointee) {
  const StorageClass storage = StorageOf(allocation);
  return allocation.is_untyped ? types_.UntypedPointer(storage)
                               : types_.PointerTo(storage, pointee);
}

Id Variables::DataType(const Instruction& variable, const Allocation& allocation, uint32_t view) {
  Id type = types_.Of({allocation.views[view], allocation.flavor, true});
  if (variable.op != Op::QVariable) return type;
  for (const Id length : std::views::reverse(VariableOp(variable).descriptor_lengths))
    type = types_.Array(type, length, 0);
  return type;
}

Id Variables::TypeOfRoot(Id root) {
  const Allocation& allocation = *layouts_.AllocationOf(root);
  return PointerType(allocation, DataType(module_.Def(root), allocation, 0));
}

void Variables::Alias(Id variable) {
  RemoveDecoration(module_, variable, Decoration::Restrict);
  if (!module_.Has(variable, Decoration::Aliased)) module_.Decorate(variable, Decoration::Aliased);
}

void Variables::Hoist(const Allocation& allocation, Id variable) {
  if (allocation.root.declared == 0) return;
  Qualifiers qualifiers = layouts_.shapes().Of(allocation.root.declared).qualifiers;
  if (allocation.shares_words) qualifiers &= ~QualifiersOf(Decoration::NonReadable);
  if (allocation.is_reinterpreted || module_.Has(variable, Decoration::Aliased))
    qualifiers &= ~QualifiersOf(Decoration::Restrict);
  HoistQualifiers(module_, qualifiers, variable);
}

// Vulkan takes declarations not to alias unless they say so, and C takes the opposite.
void Variables::DecorateAliasing(Id root) {
  const Allocation& allocation = *layouts_.AllocationOf(root);
  const bool is_parameter = module_.Def(root).op == Op::FunctionParameter;
  if (is_parameter && allocation.root.storage != StorageClass::UniformConstant &&
      layouts_.roots().MayAlias(root) && !module_.Has(root, Decoration::Restrict)) {
    Alias(root);
  }
  if (!allocation.views[0]->has_pointer) return;
  const Shape& inner = allocation.views[0]->InsideArrays();
  if (inner.kind != Shape::kPointer || layouts_.regions().TypeOf(inner).pointee == nullptr) {
    RemoveDecoration(module_, root, Decoration::AliasedPointer);
    RemoveDecoration(module_, root, Decoration::RestrictPointer);
  } else if (!module_.Has(root, Decoration::AliasedPointer) &&
             !module_.Has(root, Decoration::RestrictPointer)) {
    module_.Decorate(root, Decoration::AliasedPointer);
  }
}

void Variables::LiftView(const Instruction& variable, const Allocation& allocation, uint32_t view,
                         Id result) {
  const Id data = DataType(variable, allocation, view);
  const Id type = PointerType(allocation, data);
  if (view != 0 || !allocation.is_kept) Hoist(allocation, result);
  if (variable.op == Op::QHeapBuffer)
    return EmitLifted(builder_, result, Op::BufferPointerEXT, type,
                      Operands{as::QHeapBuffer(variable).heap_slot()});
  Operands operands = {Word(StorageOf(allocation))};
  if (allocation.is_untyped) operands.push_back(data);
  if (const Id initializer = VariableOp(variable).initializer) {
    const bool is_null = module_.Def(initializer).op == Op::ConstantNull;
    operands.push_back(is_null && module_.TypeOf(initializer) != data ? builder_.Null(data)
                                                                      : initializer);
  }
  EmitLifted(builder_, result, allocation.is_untyped ? Op::UntypedVariableKHR : Op::Variable, type,
             operands);
}

void Variables::Lift(const Instruction& variable) {
  const Allocation& allocation = *layouts_.AllocationOf(variable.result);
  const bool has_aliases = allocation.views.size() > 1 && !allocation.is_untyped;
  if (has_aliases && variable.op == Op::QVariable) Alias(variable.result);
  if (allocation.views.size() > 1 && allocation.is_untyped) Hoist(allocation, variable.result);
  for (uint32_t view = 1; has_aliases && view < allocation.views.size(); ++view) {
    const Id alias = views_[{variable.result, view}] = module_.NewId();
    module_.ForEachAnnotation(variable.result, [&](const Instruction& annotation) {
      module_.Annotate(module_.With(annotation, as::Annotation::kTarget, alias));
    });
  }
  LiftView(variable, allocation, 0, variable.result);
  for (uint32_t view = 1; has_aliases && view < allocation.views.size(); ++view) {
    LiftView(variable, allocation, view, views_[{variable.result, view}]);
  }
  DecorateAliasing(variable.result);
  const Shape& whole = *allocation.views[0];
  if (allocation.flavor != Flavor::kExplicit && whole.kind != Shape::kPointer && whole.type != 0 &&
      &whole == &layouts_.shapes().Of(whole.type) && Layouts::KeepsType(whole, allocation.flavor))
    whole_types_[variable.result] = whole.type;
}

void Variables::Mention(Id root) {
  const Allocation* allocation = layouts_.AllocationOf(root);
  if (allocation == nullptr || allocation->uses_first_view ||
      !IsBufferClass(allocation->root.storage) || !allocation->is_kept ||
      !mentioned_.insert(root).second) {
    return;
  }
  builder_.Emit(Op::CopyObject, TypeOfRoot(root), {root});
}

Value Variables::EmitChain(const Place& place, const Allocation& allocation,
                           const Operands& indices, Id pointee, Id result) {
  const Id type = PointerType(allocation, pointee);
  const auto emit = [&](Id name, Op op, const Operands& operands) {
    if (name == 0) name = module_.NewId();
    EmitLifted(builder_, name, op, type, operands);
    if (place.non_uniform && !module_.Has(name, Decoration::NonUniform))
      module_.Decorate(name, Decoration::NonUniform);
    return name;
  };
  Operands operands = {place.base};
  if (!allocation.is_untyped && place.view != 0) operands[0] = views_[{place.base, place.view}];
  if (place.descriptors.empty() && indices.empty()) return {operands[0], type};
  for (const Id index : place.descriptors) operands.push_back(index);
  if (allocation.is_untyped) {
    operands.insert(operands.begin(), DataType(module_.Def(place.base), allocation, 0));
    if (place.view != 0) {
      const Id buffer =
          place.descriptors.empty() ? place.base : emit(0, Op::UntypedAccessChainKHR, operands);
      operands = {types_.Of({allocation.views[place.view], allocation.flavor, true}), buffer};
    }
  }
  for (const Id index : indices) operands.push_back(index);
  return {
      emit(result, allocation.is_untyped ? Op::UntypedAccessChainKHR : Op::AccessChain, operands),
      type};
}

Value Variables::EmitLongChain(const Place& place, const Allocation& allocation, const Path& path,
                               Words indices) {
  const auto type_at = [&](size_t step) {
    return types_.Of(
        {step < path.steps.size() ? path.steps[step].container : path.node, allocation.flavor});
  };
  Value pointer =
      EmitChain(place, allocation, Operands(indices.begin(), indices.begin() + kMostIndices),
                type_at(kMostIndices), 0);
  for (size_t done = kMostIndices; done < indices.size(); done += kMostIndices) {
    const Words next = indices.subspan(done, std::min(kMostIndices, indices.size() - done));
    Operands operands = {pointer.id};
    if (allocation.is_untyped) operands.insert(operands.begin(), type_at(done));
    operands.insert(operands.end(), next.begin(), next.end());
    pointer.type = PointerType(allocation, type_at(done + next.size()));
    pointer.id = builder_.Emit(allocation.is_untyped ? Op::UntypedAccessChainKHR : Op::AccessChain,
                               pointer.type, operands);
  }
  return pointer;
}

std::optional<Reached> Variables::Reach(Id pointer, const Allocation& allocation,
                                        const Shape& wanted) {
  if (pointer >= latest_chains_.size()) latest_chains_.resize(module_.bound());
  const uint32_t latest = latest_chains_[pointer];
  if (latest > earlier_chains_ && chains_[latest - earlier_chains_ - 1].wanted == &wanted)
    return chains_[latest - earlier_chains_ - 1].reached;
  if (pointer == layouts_.places().Base(pointer) && &wanted == allocation.views[0]) {
    const Held whole{&wanted, allocation.flavor, true};
    return Reached{{pointer, PointerType(allocation, types_.Of(whole))}, whole};
  }
  const Place place = layouts_.places().Of(pointer);
  if (place.view >= allocation.views.size()) return std::nullopt;
  const Path path =
      Descend(*allocation.views[place.view],
              Site(place.offset, place.terms, wanted.extent, allocation.size), wanted);
  if (!path.is_exact || !path.IsDirect()) return std::nullopt;
  Operands indices;
  AppendIndices(builder_, path, indices);
  const Held node{path.node, allocation.flavor, path.steps.empty()};
  // The first chain takes the pointer's id, and with it the name.
  const Id result = latest == 0 && pointer != place.base ? pointer : 0;
  const Reached reached{indices.size() <= kMostIndices
                            ? EmitChain(place, allocation, indices, types_.Of(node), result)
                            : EmitLongChain(place, allocation, path, indices),
                        node};
  if (reached.pointer.id == place.base) return reached;
  chains_.push_back({&wanted, reached});
  latest_chains_[pointer] = earlier_chains_ + static_cast<uint32_t>(chains_.size());
  return reached;
}

void Variables::LiftLength(const Instruction& length, const Allocation& allocation) {
  const Place place = layouts_.places().Of(as::QLength(length).pointer());
  const Shape& view = *allocation.views[place.view < allocation.views.size() ? place.view : 0];
  const Id block = types_.Of({&view, allocation.flavor, true});
  const Id pointer = EmitChain(place, allocation, {}, block, 0).id;
  if (allocation.is_untyped)
    return builder_.EmitAs(length.result, Op::UntypedArrayLengthKHR, length.type,
                           {block, pointer, view.parts() - 1});
  builder_.EmitAs(length.result, Op::ArrayLength, length.type, {pointer, view.parts() - 1});
}

}  // namespace qptr::ir
