#include "lower/specialization.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "lower/chain_operands.h"
#include "lower/variables.h"
#include "qptr/disjoint_sets.h"
#include "qptr/layout_rules.h"

namespace qptr::ir {
namespace {

bool IsVariable(Op op) { return op == Op::Variable || op == Op::UntypedVariableKHR; }

// Narrows `common` to the one type of number that all leaves have, and says whether there is one.
bool FindCommonLeaf(const Shape& shape, const Shape*& common, absl::flat_hash_set<Id>& seen) {
  if (shape.IsSequence()) return FindCommonLeaf(*shape.element, common, seen);
  if (shape.kind == Shape::kStruct) {
    return !seen.insert(shape.type).second ||
           std::ranges::all_of(shape.fields, [&](const Field& field) {
             return FindCommonLeaf(*field.shape, common, seen);
           });
  }
  if (common == nullptr) common = &shape;
  return common == &shape && shape.kind <= Shape::kFloat && shape.size >= 4;
}

}  // namespace

bool HasSpecializedArrays(const Module& module, Shapes& shapes) {
  return std::ranges::any_of(module.globals, [&](const Instruction& type) {
    return type.op == Op::TypeArray &&
           module.Def(as::TypeArray(type).length()).op != Op::Constant &&
           IsSpecialized(shapes.Of(type.result));
  });
}

// Nominal offsets need the declared type to stay, and the host not to see them.
bool Specialization::MustBeExact(const Instruction& variable) {
  const Shape& shape = shapes_.Of(DataTypeOf(module_, types_, variable.result));
  if (!IsSpecialized(shape)) return false;
  const StorageClass storage = ClassOfVariable(module_, types_, variable.result);
  if (IsBufferClass(storage) || variable.op == Op::BufferPointerEXT) {
    const Shape& inner = shape.InsideArrays();
    return measures_.HasMovingParts(inner.block != Shape::kNoBlock ? inner : shape);
  }
  if (!HasOwnType(module_, types_, variable.result)) return false;
  return shape.overlapping || (shape.has_narrow && HasStorageOnlyTypes(module_)) ||
         (shape.has_pointer && InitializerOf(variable) != 0);
}

void Specialization::Choose(const PointerGraph& graph, const Contexts& contexts) {
  // Both sides of a copy are walked together, and one that moves raw bools goes by bytes.
  DisjointSets alike;
  for (const auto [target, source, type] : graph.copies()) {
    if (IsSpecialized(shapes_.Of(type)) || shapes_.Of(type).has_bool)
      alike.Join(graph.ClassOf(target), graph.ClassOf(source));
  }
  std::vector<uint8_t> modes(graph.size());
  const auto mode_of = [&](Id pointer) -> uint8_t& {
    return modes[alike.Find(graph.ClassOf(pointer))];
  };
  for (const auto [target, source, type] : graph.copies()) {
    const bool moves_raw_bools =
        shapes_.Of(type).has_bool && (graph.TraitsOf(source) & kBoundTrait) != 0;
    if (moves_raw_bools || contexts.HasSeveralLayouts(target) ||
        contexts.HasSeveralLayouts(source)) {
      mode_of(target) |= kExact;
      mode_of(source) |= kExact;
    }
  }
  // A null pointer is no constant in the output, and as many as a length says cannot be listed.
  for (const auto& [value, pointer] : graph.stores()) {
    if (IsNullOrUndefined(module_, value) && IsSpecialized(shapes_.Of(module_.TypeOf(value))))
      mode_of(pointer) |= kExact;
  }
  for (Id id = 0; !graph.IsMemory(id); ++id) {
    if (!types_.IsPointer(id)) continue;
    const Instruction definition = Unwrapped(module_.Def(id));
    const Traits traits = graph.TraitsOf(id);
    const bool is_root = IsVariable(definition.op) || definition.op == Op::BufferPointerEXT;
    const bool argument_flows =
        (traits & kPassedTrait) != 0 &&
        (traits & (kBoundTrait | kMixedTypesTrait | kMixedClassesTrait)) != 0;
    const bool is_address = types_.Storage(id) == StorageClass::PhysicalStorageBuffer;
    const bool may_be_shadowed =
        contexts.any_has_several_layouts() && contexts.MayHaveLayout(graph.MemoryOf(id));
    if ((traits & (kCastTrait | kFlowsTrait)) != 0 || may_be_shadowed || argument_flows ||
        is_address || (is_root && MustBeExact(definition))) {
      mode_of(id) |= kExact;
    }
    const bool moves_whole = !is_root && !IsChain(definition.op) && !IsAlias(definition.op) &&
                             IsSpecialized(shapes_.Of(types_.Pointee(id)));
    if ((traits & kCastTrait) != 0 || moves_whole) mode_of(id) |= kNeedsBytes;
  }
  for (Id id = 0; !graph.IsMemory(id); ++id) {
    if (types_.IsPointer(id) && (mode_of(id) & kExact) != 0) modes_[id] = mode_of(id);
  }
}

void Specialization::Adopt(Id pointer, Id original) {
  if (const uint8_t mode = modes_.ValueOr(original)) modes_[pointer] = mode;
}

// An array of fixed elements can grow as it is.
bool Specialization::ChangesType(Id variable, Id type) {
  const Shape& shape = shapes_.Of(type);
  if (!IsExact(variable) || !IsSpecialized(shape)) return false;
  return shape.length == 0 || shape.element->specialized || shape.has_pointer ||
         shape.overlapping || builder_.WidthOf(shape.length) != 32;
}

Id Specialization::TypeOfStorage(Id variable, Id type) {
  if (!ChangesType(variable, type)) return type;
  if (const Id known = storage_types_.ValueOr(type)) return known;
  const Shape& shape = shapes_.Of(type);
  const Shape* leaf = nullptr;
  absl::flat_hash_set<Id> seen;
  const bool is_uniform = FindCommonLeaf(shape, leaf, seen) && shape.natural;
  const Id length = measures_.CountOf(measures_.SizeOf(shape), is_uniform ? leaf->scalar_size : 4);
  const Id element = is_uniform ? leaf->type : builder_.Uint();
  const Id array = builder_.NewGlobal(Op::TypeArray, 0, Operands{element, length});
  // The default layout may pad an array's elements.
  if (module_.model.layout == DefaultLayout::kStd140)
    module_.Decorate(array, Decoration::ArrayStride, shapes_.Of(element).scalar_size);
  return storage_types_[type] = array;
}

void Specialization::SinkInitializers() {
  const auto sink = [&](Instruction& variable, std::vector<Instruction>& stores) {
    const Id value = IsVariable(variable.op) ? InitializerOf(variable) : 0;
    if (value == 0 || module_.Def(value).op == Op::ConstantNull ||
        !HasOwnType(module_, types_, variable.result) ||
        !ChangesType(variable.result, DataTypeOf(module_, types_, variable.result))) {
      return;
    }
    stores.push_back(module_.Make(Op::Store, 0, 0, {variable.result, value}, variable.origin));
    --variable.count;
    module_.Define(variable);
    module_.RemoveAnnotations(variable.result, [](const Instruction& annotation) {
      return annotation.op == Op::Decorate &&
             as::Decorate(annotation).decoration() == Decoration::NonWritable;
    });
  };
  std::vector<Instruction> shared;
  for (Instruction& global : module_.globals) sink(global, shared);
  absl::flat_hash_set<Id> entry_points;
  for (const Instruction& entry : module_.entry_points) {
    if (entry.op == Op::EntryPoint) entry_points.insert(as::EntryPoint(entry).entry_point());
  }
  std::vector<Instruction> stores;
  size_t body = 0;  // Where the code of the function starts, after its variables.
  for (Instruction instruction : module_.code) {
    if (instruction.op == Op::Function) {
      body = 0;
      if (entry_points.contains(instruction.result) && !module_.Exhausted()) stores = shared;
      module_.CountGrowth(stores.size());
    }
    sink(instruction, stores);
    builder_.code.push_back(instruction);
    if (IsVariable(instruction.op) || (instruction.op == Op::Label && body == 0))
      body = builder_.code.size();
    if (instruction.op != Op::FunctionEnd) continue;
    if (body != 0) {
      builder_.code.insert(builder_.code.begin() + static_cast<ptrdiff_t>(body), stores.begin(),
                           stores.end());
    }
    stores.clear();
  }
  builder_.Commit();
}

}  // namespace qptr::ir
