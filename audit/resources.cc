#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "audit/rules.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::audit {
namespace {

namespace as = ir::as;

StorageClass ClassOf(const Shader& shader, Id variable) {
  return shader.PointerOf(variable).storage;
}

std::vector<Id> VariablesIn(const Shader& shader, const EntryPoint& entry, StorageClass storage) {
  std::vector<Id> found;
  for (const Id variable : entry.variables) {
    if (ClassOf(shader, variable) == storage) found.push_back(variable);
  }
  return found;
}

// Calls `visit(before, after)` for each entry point.
template <typename Visit>
void ForEachEntryPoint(const Case& audit, Visit visit) {
  const std::vector<EntryPoint>& before = audit.input.entry_points;
  for (const EntryPoint& after : audit.output.entry_points) {
    const auto same = std::ranges::find(before, after.name, &EntryPoint::name);
    if (same != before.end()) visit(*same, after);
  }
}

// Types knows only C's sizes.
bool HasKnownSizes(const Shader& shader) {
  return shader.module.model.layout == ir::DefaultLayout::kC;
}

struct IndexingCapabilities {
  Capability dynamic, non_uniform;
};

std::optional<IndexingCapabilities> CapabilitiesFor(const Shader& shader, const Pointer& array) {
  using enum spv::Capability;
  if (shader.IsStorageBuffer(array))
    return {{StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing}};
  if (array.storage == StorageClass::Uniform)
    return {{UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing}};
  Instruction type = shader.module.Def(shader.types.InsideArrays(shader.DataType(array.variable)));
  if (type.op == Op::TypeSampledImage)
    type = shader.module.Def(as::TypeSampledImage(type).image_type());
  if (array.storage != StorageClass::UniformConstant ||
      (type.op != Op::TypeImage && type.op != Op::TypeSampler)) {
    return std::nullopt;
  }
  const bool is_storage = as::TypeImage(type).sampled() == 2;
  if (as::TypeImage(type).dim() == spv::Dim::SubpassData)
    return {{InputAttachmentArrayDynamicIndexing, InputAttachmentArrayNonUniformIndexing}};
  if (as::TypeImage(type).dim() == spv::Dim::Buffer && is_storage)
    return {{StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing}};
  if (as::TypeImage(type).dim() == spv::Dim::Buffer)
    return {{UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing}};
  if (is_storage) return {{StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing}};
  return {{SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing}};
}

// Whether the shader has a dynamic index that `matches` into what may be this descriptor array.
template <typename Predicate>
bool IndexesDescriptors(const Shader& shader, const std::string& memory, Predicate matches) {
  return std::ranges::any_of(shader.indexings, [&](const Indexing& indexing) {
    return shader.types[indexing.array].is_descriptor && matches(indexing) &&
           (indexing.base.variable == 0 || shader.MemoryOf(indexing.base) == memory);
  });
}

bool IndexesDescriptors(const Shader& shader, const std::string& memory) {
  return IndexesDescriptors(shader, memory, [](const Indexing&) { return true; });
}

// A handle may have the decoration itself, in place of the pointer that it is loaded through.
bool IsMarkedNonUniform(const Shader& shader, const Access& access) {
  return shader.module.Has(access.pointer_id, Decoration::NonUniform) ||
         (shader.types[access.type].Holds(Type::kHandle) &&
          shader.module.Has(access.instruction.result, Decoration::NonUniform));
}

bool LeavesOutNonUniform(const Shader& shader, const std::string& memory) {
  const auto is_bare_chain = [&](const Indexing& indexing) {
    return !shader.module.Has(indexing.chain.result, Decoration::NonUniform);
  };
  return IndexesDescriptors(shader, memory, is_bare_chain) ||
         shader.MayAccess(memory, [&](const Access& access) {
           return access.pointer.descriptor != 0 && !IsMarkedNonUniform(shader, access);
         });
}

struct Range {
  double begin, end;
};

Range RangeOf(const Shader& shader, Id variable) {
  const Type& block = shader.types[shader.DataType(variable)];
  Range range{block.members.empty() ? 0 : block.extent, std::ceil(block.extent / 4) * 4};
  for (const Member& member : block.members)
    range.begin = std::min<double>(range.begin, member.offset.value_or(0));
  range.begin = std::floor(range.begin / 4) * 4;
  return range;
}

// A kernel's shader has Vulkan's capabilities in place of OpenCL's, but these only on request.
constexpr Capability kNeverForKernels[] = {Capability::Int8,
                                           Capability::Int16,
                                           Capability::Int64,
                                           Capability::Float16,
                                           Capability::Float64,
                                           Capability::StorageBuffer8BitAccess,
                                           Capability::UniformAndStorageBuffer8BitAccess,
                                           Capability::StoragePushConstant8,
                                           Capability::StorageBuffer16BitAccess,
                                           Capability::UniformAndStorageBuffer16BitAccess,
                                           Capability::StoragePushConstant16,
                                           Capability::VariablePointers,
                                           Capability::VariablePointersStorageBuffer,
                                           Capability::UntypedPointersKHR};

std::optional<Capability> CapabilityOf(const Instruction& type) {
  const bool is_float = type.op == Op::TypeFloat;
  if (!is_float && type.op != Op::TypeInt) return std::nullopt;
  switch (as::NumberType(type).width()) {
    case 8:
      return Capability::Int8;
    case 16:
      return is_float ? Capability::Float16 : Capability::Int16;
    case 64:
      return is_float ? Capability::Float64 : Capability::Int64;
    default:
      return std::nullopt;
  }
}

bool MayComeOfKernel(const Shader& kernel, Capability capability) {
  if (capability == Capability::Float16 && kernel.Has(Capability::Float16Buffer)) return true;
  // Input is not validated, so it may have a type without its capability.
  if (std::ranges::any_of(kernel.module.globals, [&](const Instruction& type) {
        return CapabilityOf(type) == capability;
      }))
    return true;
  return std::ranges::count(kNeverForKernels, capability) == 0;
}

// The trap buffer, and the word with which a trap stops its workgroup.
bool ServesTraps(const Shader& shader, Id variable) {
  return std::ranges::any_of(shader.module.names, [&](const Instruction& instruction) {
    const as::Name name(instruction);
    return name.op == Op::Name && name.target() == variable &&
           (name.name() == "qptr.trap" || name.name() == "qptr.stop");
  });
}

}  // namespace

void CheckCapabilities(const Case& audit) {
  for (const Capability capability : audit.output.module.capabilities) {
    if (audit.input.module.IsKernel() && MayComeOfKernel(audit.input, capability)) continue;
    if (audit.input.Has(capability) || capability == Capability::PhysicalStorageBufferAddresses ||
        std::ranges::count(audit.allowed, capability) != 0) {
      continue;
    }
    audit.report({}, absl::StrCat("the capability ", ir::Word(capability), " is new"));
  }
}

void CheckEntryResources(const Case& audit) {
  ForEachEntryPoint(audit, [&](const EntryPoint& before, const EntryPoint& after) {
    std::set<std::string> own;
    for (const Id variable : before.variables) own.insert(audit.input.MemoryOf(variable));
    for (const Id variable : after.variables) {
      const std::string memory = audit.output.MemoryOf(variable);
      if (ClassOf(audit.output, variable) == StorageClass::Private || own.contains(memory) ||
          ServesTraps(audit.output, variable)) {
        continue;
      }
      audit.report(audit.output.module.Def(variable),
                   absl::StrCat("the entry point ", after.name, " comes to use ", memory));
    }
  });
}

void CheckWorkgroupMemory(const Case& audit) {
  if (!HasKnownSizes(audit.input) || audit.input.module.model.pointer_size != 8 ||
      audit.input.module.model.bool_size != 4) {
    return;
  }
  // Where pointers into matrices of several layouts are kept, a variable may get a shadow.
  const bool has_matrix_layouts =
      std::ranges::any_of(audit.input.module.annotations(), [](const Instruction& annotation) {
        return annotation.op == Op::MemberDecorate &&
               as::MemberDecorate(annotation).decoration() == Decoration::MatrixStride;
      });
  const int copies = has_matrix_layouts ? 2 : 1;
  ForEachEntryPoint(audit, [&](const EntryPoint& before, const EntryPoint& after) {
    double room = 0, needed = 0;
    for (const Id variable : VariablesIn(audit.input, before, StorageClass::Workgroup)) {
      const Type& type = audit.input.types[audit.input.DataType(variable)];
      room += copies * std::ceil(type.size / 8) * 8;  // Carriers are whole words, of up to 8 bytes.
    }
    for (const Id variable : VariablesIn(audit.output, after, StorageClass::Workgroup)) {
      const Id type = audit.output.DataType(variable);
      if (audit.output.types[type].Holds(Type::kSpecializedArray) ||
          ServesTraps(audit.output, variable))
        continue;
      const double bytes = audit.output.types[type].bytes;
      // Blocks overlay one another.
      needed = IsBlock(audit.output.module, type) ? std::max(needed, bytes) : needed + bytes;
    }
    if (needed > room && room > 0) {
      audit.report(after.instruction,
                   absl::StrCat("Workgroup memory grows from ", room, " bytes to ", needed));
    }
  });
}

void CheckDescriptorIndices(const Case& audit) {
  for (const Indexing& indexing : audit.output.indexings) {
    if (!audit.output.types[indexing.array].is_descriptor) continue;
    const auto needs = CapabilitiesFor(audit.output, indexing.base);
    if (!needs || audit.output.Has(needs->dynamic) || audit.output.Has(needs->non_uniform) ||
        IndexesDescriptors(audit.input, audit.output.MemoryOf(indexing.base))) {
      continue;
    }
    audit.report(indexing.chain, "a descriptor's index is dynamic, with no capability for that");
  }
}

void CheckNonUniform(const Case& audit) {
  const std::vector<bool> is_divergent = audit.output.Divergent();
  for (const Access& access : audit.output.accesses) {
    const Pointer& pointer = access.pointer;
    if (pointer.descriptor == 0 || (!pointer.is_non_uniform && !is_divergent[pointer.descriptor]))
      continue;
    const auto needs = CapabilitiesFor(audit.output, pointer);
    if (!needs) continue;
    const std::string memory = audit.output.MemoryOf(pointer);
    if (!IsMarkedNonUniform(audit.output, access) && !LeavesOutNonUniform(audit.input, memory))
      audit.report(access.instruction,
                   "the descriptor may differ, but its pointer is not NonUniform");
    if (!audit.output.Has(needs->non_uniform) && !IndexesDescriptors(audit.input, memory))
      audit.report(access.instruction, "the descriptor may differ, with no capability for that");
  }
}

void CheckPushRange(const Case& audit) {
  if (!HasKnownSizes(audit.input)) return;
  ForEachEntryPoint(audit, [&](const EntryPoint& before, const EntryPoint& after) {
    const std::vector<Id> declared = VariablesIn(audit.input, before, StorageClass::PushConstant);
    // An untyped variable declares no bound, and a block of no bytes cannot stay so.
    if (declared.size() != 1 || audit.input.module.Def(declared[0]).op != Op::Variable) return;
    const Range room = RangeOf(audit.input, declared[0]);
    for (const Id variable : VariablesIn(audit.output, after, StorageClass::PushConstant)) {
      const Range used = RangeOf(audit.output, variable);
      const bool has_exact_end = !audit.output.types[audit.output.DataType(variable)].Holds(
          Type::kMatrix | Type::kSpecializedArray);
      if (room.end == 0 || (used.begin >= room.begin && (used.end <= room.end || !has_exact_end)))
        continue;
      audit.report(audit.output.module.Def(variable),
                   absl::StrCat("the push constants take bytes ", used.begin, " to ", used.end,
                                ", but were declared in ", room.begin, " to ", room.end));
    }
  });
}

void CheckPushIndices(const Case& audit) {
  const auto is_pushed = [](const Indexing& indexing) {
    return indexing.base.storage == StorageClass::PushConstant;
  };
  const auto is_inputs_own = [&](const Indexing& indexing) {
    const Op base = audit.input.module.Def(indexing.chain[0]).op;
    return is_pushed(indexing) && base != Op::Bitcast &&
           audit.input.module.Def(indexing.chain.type)[0] != ir::Word(StorageClass::Generic);
  };
  if (std::ranges::any_of(audit.input.indexings, is_inputs_own)) return;
  const std::vector<bool> is_divergent = audit.output.Divergent();
  for (const Indexing& indexing : audit.output.indexings) {
    // Every index of a single element is zero.
    const ir::Module& module = audit.output.module;
    const as::TypeArray array(module.Def(indexing.array));
    if (array.op == Op::TypeArray && ir::ConstantValue(module, array.length()) == 1) continue;
    if (is_pushed(indexing) && is_divergent[indexing.index])
      audit.report(indexing.chain, "an array of push constants has an index that is not uniform");
  }
}

}  // namespace qptr::audit
