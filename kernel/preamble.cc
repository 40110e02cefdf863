#include "kernel/preamble.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "kernel/synchronization.h"
#include "qptr/capabilities.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/op_table.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

using Mode = spv::ExecutionMode;

// The capabilities of extensions that Vulkan has too, or that a later pass takes away.
struct Extension {
  std::string_view name;
  Capability first, last;
  Op needed_by = Op::Nop;  // If that is the only reason for it.
};

constexpr Extension kExtensions[] = {
    {"SPV_KHR_integer_dot_product", Capability::DotProductInputAll, Capability::DotProduct},
    {"SPV_EXT_shader_atomic_float_add", Capability::AtomicFloat32AddEXT,
     Capability::AtomicFloat64AddEXT, Op::AtomicFAddEXT},
    {"SPV_EXT_shader_atomic_float16_add", Capability::AtomicFloat16AddEXT,
     Capability::AtomicFloat16AddEXT, Op::AtomicFAddEXT},
    {"SPV_EXT_shader_atomic_float_min_max", Capability::AtomicFloat32MinMaxEXT,
     Capability::AtomicFloat16MinMaxEXT},
    {"SPV_KHR_subgroup_rotate", Capability::GroupNonUniformRotateKHR,
     Capability::GroupNonUniformRotateKHR, Op::GroupNonUniformRotateKHR},
    {"SPV_KHR_shader_clock", Capability::ShaderClockKHR, Capability::ShaderClockKHR,
     Op::ReadClockKHR},
    {"SPV_KHR_float_controls", Capability::DenormPreserve, Capability::RoundingModeRTZ},
    {"SPV_INTEL_variable_length_array", Capability::VariableLengthArrayINTEL,
     Capability::VariableLengthArrayINTEL, Op::VariableLengthArrayINTEL},
};

bool ShowsUsage(Op op) {
  return Synchronizes(op) || op == Op::TypeFloat ||
         (op != Op::Nop && std::ranges::count(kExtensions, op, &Extension::needed_by) != 0);
}

// What the code turns out to have.
struct Usage {
  explicit Usage(const Module& module) {
    for (const auto* section : {&module.globals, &module.code}) {
      for (const uint32_t position : PositionsWhere<ShowsUsage>(*section)) {
        const Instruction& at = (*section)[position];
        if (Word(at.op) > Word(Op::PtrDiff)) later_ops.insert(at.op);
        if (ClassOf(at.op) == OpClass::kAtomic) {
          const Id type =
              at.op == Op::AtomicStore ? module.TypeOf(as::AtomicStore(at).value()) : at.type;
          has_long_atomics |=
              module.Def(type).op == Op::TypeInt && as::TypeInt(module.Def(type)).width() == 64;
        }
        orders_buffers |= OrdersBuffers(module, at);
        if (at.op == Op::TypeFloat) float_widths |= as::TypeFloat(at).width();
      }
    }
  }

  absl::flat_hash_set<Op> later_ops;  // Those of the extensions above.
  uint32_t float_widths = 0;          // 16, 32 and 64 are bits.
  bool has_long_atomics = false;
  bool orders_buffers = false;
};

bool IsOnlyForKernels(Capability capability) {
  switch (capability) {
    case Capability::Addresses:
    case Capability::Linkage:
    case Capability::Kernel:
    case Capability::Vector16:
    case Capability::Float16Buffer:
    case Capability::ImageBasic:
    case Capability::ImageReadWrite:
    case Capability::ImageMipmap:
    case Capability::Pipes:
    case Capability::Groups:
    case Capability::DeviceEnqueue:
    case Capability::LiteralSampler:
    case Capability::GenericPointer:
    case Capability::SubgroupDispatch:
    case Capability::NamedBarrier:
    case Capability::PipeStorage:
    case Capability::UniformDecoration:
      return true;
    default:
      return false;
  }
}

// Those that follow from the types and the code.
bool IsDerived(Capability capability) {
  return capability == Capability::Int8 || capability == Capability::Int16 ||
         capability == Capability::Int64 || capability == Capability::Float16 ||
         capability == Capability::Float64 || capability == Capability::Int64Atomics;
}

void OfferTypes(Module& module) {
  for (const Instruction& type : module.globals) {
    if (type.op != Op::TypeInt && type.op != Op::TypeFloat) continue;
    const bool is_float = type.op == Op::TypeFloat;
    const uint32_t width = as::NumberType(type).width();
    if (width == 8 && !is_float) Offer(module, Capability::Int8);
    if (width == 16) Offer(module, is_float ? Capability::Float16 : Capability::Int16);
    if (width == 64) Offer(module, is_float ? Capability::Float64 : Capability::Int64);
  }
}

void DeclareCapabilities(Module& module, const Target& target, const Usage& usage) {
  constexpr uint32_t kFirstOfExtension = 4096;
  std::erase_if(module.extensions,
                [](const std::string& name) { return name != "SPV_KHR_non_semantic_info"; });
  for (const Capability capability : std::exchange(module.capabilities, {Capability::Shader})) {
    if (Word(capability) < kFirstOfExtension && !IsOnlyForKernels(capability) &&
        !IsDerived(capability))
      module.Require(capability);
    for (const Extension& extension : kExtensions) {
      if (capability < extension.first || capability > extension.last ||
          (extension.needed_by != Op::Nop && !usage.later_ops.contains(extension.needed_by))) {
        continue;
      }
      module.Require(capability);
      module.Require(extension.name);
    }
  }
  OfferTypes(module);
  if (usage.has_long_atomics) module.Require(Capability::Int64Atomics);
  module.addressing = spv::AddressingModel::Logical;
  module.memory_model = spv::MemoryModel::GLSL450;
  if (target.arguments == Arguments::kAddresses) {
    module.Require(Capability::PhysicalStorageBufferAddresses);
    module.addressing = spv::AddressingModel::PhysicalStorageBuffer64;
  }
}

bool IsVulkansToo(Mode mode) {
  return mode == Mode::DenormPreserve || mode == Mode::DenormFlushToZero ||
         mode == Mode::RoundingModeRTE || mode == Mode::RoundingModeRTZ;
}

void DeclareEntryPoints(Module& module, const Target& target, const WorkgroupSizes& sizes,
                        const Usage& usage) {
  // Vulkan 1.2 is the first that can be asked to keep infinities, NaNs and signed zeros.
  const uint32_t preserved = target.version >= kSpirv15 ? usage.float_widths : 0;
  if (preserved != 0) module.Require(Capability::SignedZeroInfNanPreserve);
  std::vector<Instruction> modes;
  absl::flat_hash_set<Id> has_modes;
  for (const Instruction& old : std::exchange(module.entry_points, {})) {
    if (old.op == Op::ExecutionMode && IsVulkansToo(as::ExecutionMode(old).mode()))
      modes.push_back(old);
    if (old.op != Op::EntryPoint) continue;
    const Id kernel = as::EntryPoint(old).entry_point();
    // Lifting lists the interface.
    std::vector<uint32_t> operands = EncodeString(as::EntryPoint(old).name());
    operands.insert(operands.begin(), {Word(spv::ExecutionModel::GLCompute), kernel});
    module.entry_points.push_back(module.Make(old.op, 0, 0, operands, old.origin));
    if (!has_modes.insert(kernel).second) continue;
    if (const Extent* size = sizes.Required(kernel); size != nullptr && sizes.specialized() == 0) {
      const auto [x, y, z] = *size;
      modes.push_back(module.Make(Op::ExecutionMode, 0, 0, {kernel, Word(Mode::LocalSize), x, y, z},
                                  old.origin));
    }
    for (const uint32_t width : {16U, 32U, 64U}) {
      if ((preserved & width) != 0)
        modes.push_back(module.Make(Op::ExecutionMode, 0, 0,
                                    {kernel, Word(Mode::SignedZeroInfNanPreserve), width}));
    }
  }
  module.entry_points.insert(module.entry_points.end(), modes.begin(), modes.end());
  if (sizes.specialized() != 0)
    module.Decorate(sizes.specialized(), Decoration::BuiltIn, Word(spv::BuiltIn::WorkgroupSize));
}

// The others are hints, or have been carried out.
bool Stays(const Module& module, const Instruction& annotation) {
  if (annotation.op == Op::MemberDecorate)
    return as::MemberDecorate(annotation).decoration() == Decoration::Offset;
  if (annotation.op != Op::Decorate) return annotation.op == Op::QDeclare;
  const as::Decorate decorate(annotation);
  switch (decorate.decoration()) {
    case Decoration::SpecId:
    case Decoration::NoContraction:
    case Decoration::NonUniform:
    case Decoration::BuiltIn:
    case Decoration::Block:
    case Decoration::ArrayStride:
    case Decoration::CPacked:
    case Decoration::DescriptorSet:
    case Decoration::Binding:
      return true;
    case Decoration::Alignment:
      return module.Def(decorate.target()).op == Op::QVariable;
    case Decoration::Index: {  // Of a part of the program-scope buffer.
      const Instruction target = module.Def(decorate.target());
      return target.op == Op::QVariable && (VariableOp(target).flags & kProgramScopeVariable) != 0;
    }
    case Decoration::Aliased:
    case Decoration::Restrict:
    case Decoration::Coherent:
    case Decoration::NonReadable:
    case Decoration::NonWritable:
      return module.Has(decorate.target(), Decoration::Binding);
    default:
      return false;
  }
}

// OpenCL's barriers and fences cover all global memory, and Vulkan's only what is coherent.
void MakeCoherent(Module& module) {
  for (const Instruction& global : module.globals) {
    if (global.op == Op::QVariable && VariableOp(global).storage == StorageClass::StorageBuffer &&
        !module.Has(global.result, Decoration::NonWritable) &&
        !module.Has(global.result, Decoration::Coherent)) {
      module.Decorate(global.result, Decoration::Coherent);
    }
  }
  if (!module.MayHaveAddresses()) return;
  for (Instruction& access : module.code) {
    if (access.op != Op::QLoad && access.op != Op::QStore) continue;
    const size_t flags =
        access.op == Op::QLoad ? as::QLoad::kAccessFlags : as::QStore::kAccessFlags;
    access = module.With(access, flags, access[flags] | kCoherentAccess);
  }
}

}  // namespace

void DeclareShader(Module& module, const Target& target, const WorkgroupSizes& sizes) {
  const auto goes = [&](const Instruction& annotation) { return !Stays(module, annotation); };
  for (const Instruction& annotation : module.annotations()) {
    if (annotation.op != Op::Nop && goes(annotation))
      module.RemoveAnnotations(as::Annotation(annotation).target(), goes);
  }
  std::erase_if(module.imports, [&](const Instruction& import) {
    return SetOf(module, import.result) == ExtSet::kOpenCl ||
           SetOf(module, import.result) == ExtSet::kOther;
  });
  const Usage usage(module);
  DeclareCapabilities(module, target, usage);
  DeclareEntryPoints(module, target, sizes, usage);
  if (usage.orders_buffers) MakeCoherent(module);
  module.output_kind = OutputKind::kShader;
}

}  // namespace qptr::ir
