#include "legalize/handle_choices.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "legalize/handle_numbers.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// Past this many, a loop takes the place of a case for each element.
constexpr int64_t kMostListedElements = 32;

Id ImageOf(const Module& module, Id type) {
  const Instruction definition = module.Def(type);
  return definition.op == Op::TypeSampledImage ? as::TypeSampledImage(definition).image_type()
                                               : type;
}

// An image's type need not say whether it has depth, nor agree on that with a sampled image's.
bool AreAlike(const Module& module, Id first, Id second) {
  const Instruction a = module.Def(first);
  const Instruction b = module.Def(second);
  if (a.op != b.op || a.count != b.count) return false;
  for (size_t operand = 0; operand < a.count; ++operand) {
    if (a[operand] != b[operand] && operand != as::TypeImage::kDepth) return false;
  }
  return true;
}

bool Serves(const Module& module, Id source, Id wanted, bool takes_parts) {
  if (source == wanted) return true;
  const bool wants_sampled = module.Def(wanted).op == Op::TypeSampledImage;
  return (takes_parts || !wants_sampled) &&
         AreAlike(module, ImageOf(module, source), ImageOf(module, wanted));
}

struct Indexing {
  Capability dynamic;
  Capability non_uniform;
};

Indexing IndexingOf(const Module& module, Id type) {
  const as::TypeImage image(module.Def(ImageOf(module, type)));
  if (image.op == Op::TypeAccelerationStructureKHR)
    return {Capability::Shader, Capability::ShaderNonUniform};
  const bool is_image = image.op == Op::TypeImage;
  const bool is_storage = is_image && image.sampled() == 2;
  if (is_image && image.dim() == spv::Dim::SubpassData) {
    return {Capability::InputAttachmentArrayDynamicIndexing,
            Capability::InputAttachmentArrayNonUniformIndexing};
  }
  if (is_image && image.dim() == spv::Dim::Buffer) {
    return is_storage ? Indexing{Capability::StorageTexelBufferArrayDynamicIndexing,
                                 Capability::StorageTexelBufferArrayNonUniformIndexing}
                      : Indexing{Capability::UniformTexelBufferArrayDynamicIndexing,
                                 Capability::UniformTexelBufferArrayNonUniformIndexing};
  }
  return is_storage ? Indexing{Capability::StorageImageArrayDynamicIndexing,
                               Capability::StorageImageArrayNonUniformIndexing}
                    : Indexing{Capability::SampledImageArrayDynamicIndexing,
                               Capability::SampledImageArrayNonUniformIndexing};
}

bool IsFlatArray(const Module& module, const DescriptorRange& range, Id element) {
  const Instruction declared = module.Def(VariableOp(module.Def(range.variable)).declared);
  return (declared.op == Op::TypeArray || declared.op == Op::TypeRuntimeArray) &&
         as::SequenceType(declared).element_type() == element;
}

// One case for all of an array, or kElement if each element has to have its own.
HandleCase CaseForArray(const Module& module, const HandleFacts& facts, HandleCase whole,
                        const Offsets& elements, bool may_loop) {
  whole.kind = HandleCase::kIndexed;
  if (whole.range->heap_chain.op != Op::Nop) return whole;  // Any index will do there.
  const Indexing indexing = IndexingOf(module, whole.type);
  const bool is_bounded = elements.greatest < kEndless;
  if (!IsFlatArray(module, *whole.range, whole.type) && is_bounded) return {};
  if (!facts.may_diverge || module.Has(indexing.non_uniform)) {
    whole.is_non_uniform = facts.may_diverge || facts.is_non_uniform;
    return whole;
  }
  // Each index was uniform where the input had it, but they may differ now. An index that only
  // stands for a pointer does not even show that the device can index at all.
  const bool may_index = module.Has(indexing.dynamic) || !facts.has_made_index;
  const int64_t count = (elements.greatest - elements.least) / std::max(elements.stride, 1U) + 1;
  if (is_bounded && (count <= kMostListedElements || !may_index || !may_loop)) return {};
  whole.kind = HandleCase::kSearched;
  return whole;
}

}  // namespace

std::vector<HandleCase> CasesFor(const Module& module, const HandleSources& sources,
                                 const HandleFacts& facts, Id type, bool takes_parts,
                                 bool may_loop) {
  std::map<uint32_t, HandleCase> cases;
  std::set<const DescriptorRange*> whole_ranges;
  std::vector<const HandleSource*> listed;
  for (const HandleSource* source : facts.sources) {
    if (!Serves(module, source->type, type, takes_parts)) continue;
    if (source->kind == HandleSource::kAddress)
      cases[kNoDescriptor] = {HandleCase::kAddress, kNoDescriptor, type};
    if (source->kind != HandleSource::kDescriptor) continue;
    const DescriptorRange& range = sources.RangeOf(*source);
    const HandleCase whole =
        source->elements.IsExact()
            ? HandleCase()
            : CaseForArray(module, facts,
                           {.label = range.first, .type = source->type, .range = &range},
                           source->elements, may_loop);
    if (whole.IsRange()) {
      cases[whole.label] = whole;
      whole_ranges.insert(&range);
    } else {
      listed.push_back(source);
    }
  }
  for (const HandleSource* source : listed) {
    const DescriptorRange& range = sources.RangeOf(*source);
    if (whole_ranges.contains(&range)) continue;
    const Offsets& elements = source->elements;
    const int64_t last = std::min<int64_t>(elements.greatest, range.count - 1);
    for (int64_t element = std::max<int64_t>(elements.least, 0);
         element <= last && cases.size() <= kMostHandleCases;
         element += std::max(elements.stride, 1U)) {
      const auto label = static_cast<uint32_t>(range.first + element);
      cases[label] = {HandleCase::kElement, label, source->type, &range};
    }
  }
  std::vector<HandleCase> result;
  result.reserve(cases.size());
  for (const auto& [label, one] : cases) result.push_back(one);
  return result;
}

}  // namespace qptr::ir
