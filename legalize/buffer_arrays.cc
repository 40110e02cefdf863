#include "legalize/buffer_arrays.h"

#include <algorithm>

#include "qptr/effects.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

// Whether an invocation gets the same value each time that it computes this one.
bool IsSteady(const Module& module, const Roots& roots, Id value, int& fuel) {
  const Instruction definition = module.Def(value);
  if (IsConstant(definition.op)) return true;
  if (const Root* root = roots.Find(value)) return !root->IsWritable();
  if (definition.op == Op::QFromAddress || (definition.op == Op::QLoad && IsPointer(module, value)))
    return false;
  bool is_steady = --fuel > 0 && definition.op != Op::Phi &&
                   (definition.op == Op::QLoad || IsPure(definition.op));
  ForEachId(module, definition, [&](size_t, Id id) {
    is_steady = is_steady && (IsType(module.Def(id).op) || IsSteady(module, roots, id, fuel));
  });
  return is_steady;
}

}  // namespace

BufferArrays::BufferArrays(const Module& module, const Places& places, const Roots& roots,
                           const Provenance& provenance)
    : module_(module) {
  for (const Root& root : roots.all()) {
    if (root.is_descriptor_array)
      arrays_[root.id].is_non_uniform =
          module.Has(root.IsStorageBuffer() ? Capability::StorageBufferArrayNonUniformIndexing
                                            : Capability::UniformBufferArrayNonUniformIndexing);
  }
  if (arrays_.empty()) return;
  for (const Instruction& instruction : module.code) {
    ForEachPointerValue(module, instruction, [&](size_t operand) {
      const Place place = places.Of(instruction[operand]);
      if (arrays_.contains(place.base)) AddIndex(place.base, place);
    });
    if (instruction.op != Op::QElement ||
        arrays_.contains(places.Base(as::QElement(instruction).buffer_array())))
      continue;
    // The array itself has flowed here.
    const Origins& origins = provenance.Of(as::QElement(instruction).buffer_array());
    const Targets targets = origins.Has(Origins::kCrowd)
                                ? provenance.crowds().Expand({{origins.crowd, {}}})
                                : origins.targets;
    for (const PointerTarget& target : targets) {
      if (arrays_.contains(target.root)) AddIndex(target.root, places.Of(instruction.result));
    }
  }
  for (const Root& root : roots.all()) {
    constexpr int kLongestExpression = 32;
    int fuel = kLongestExpression;
    if (Array* array = arrays_.Find(root.id); array != nullptr && array->dynamic != 0)
      array->varies |= !array->constants.empty() || !IsSteady(module, roots, array->dynamic, fuel);
  }
}

void BufferArrays::AddIndex(Id root, const Place& place) {
  Array& array = arrays_[root];
  array.is_non_uniform |= place.non_uniform;
  if (place.descriptors.empty()) {
    array.flows_whole = true;
  } else if (const auto constant = ConstantValue(module_, place.descriptors[0])) {
    array.constants.insert(static_cast<uint32_t>(*constant));
  } else {
    array.varies |= array.dynamic != 0 && array.dynamic != place.descriptors[0];
    array.dynamic = place.descriptors[0];
  }
}

// Calls alone keep an index shared: each is run by the invocations that ran its caller together.
BufferArrays::Indexing BufferArrays::IndexingOf(Id root, const Origins& origins) const {
  const Array* array = arrays_.Find(root);
  if (array == nullptr) return kNone;
  if (array->dynamic == 0) return kConstant;
  if (array->is_non_uniform) return kNonUniform;
  return array->varies && origins.Has(Origins::kChosen) ? kCounted : kUniform;
}

bool BufferArrays::IsDirect(Id root, const Origins& origins) const {
  const Indexing indexing = IndexingOf(root, origins);
  if (indexing == kNone) return true;
  if (indexing == kCounted || arrays_.Find(root)->flows_whole) return false;
  return indexing != kConstant || ConstantsOf(root).size() == 1;
}

}  // namespace qptr::ir
