// The values that the stages read: the data layout, the pointer semantics, the target and the
// limits.

#ifndef QPTR_QPTR_OPTIONS_H_
#define QPTR_QPTR_OPTIONS_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace qptr::ir {

enum class DefaultLayout : uint8_t { kC, kStd430, kStd140, kOpenCl };

// The data layout: what the bytes of the input's memory mean. A module carries its own.
struct PointerModel {
  uint32_t pointer_size = 8;                 // 8 or 4.
  uint32_t bool_size = 4;                    // 4 or 1.
  DefaultLayout layout = DefaultLayout::kC;  // Of types with no layout decorations.
};

// How the input's pointers behave. A module carries its own.
enum class PointerSemantics : uint8_t {
  kLoose,     // A pointer has the class of the variable that it comes from, whatever its type says.
  kPhysical,  // Every pointer is an address, and keeps the class and the type that it declares.
  // As kLoose, but any memory may hold any pointer, and a number is an address only if the module
  // declares PhysicalStorageBufferAddresses. A Kernel has these on its way to Vulkan.
  kFlat,
};

// What kind of module is made. A module carries this part of the target, since lowering needs it.
enum class OutputKind : uint8_t {
  kShader,  // Layouts are explicit, and only PhysicalStorageBuffer pointers are addresses.
  kKernel,  // There are no layout decorations, and any pointer may be cast, stepped or compared.
};

// How closely provenance follows pointers. Every model is sound. A module carries its own.
struct ProvenanceModel {
  enum class Flow : uint8_t {
    kUnification,  // Values that meet have the same targets.
    kInclusion,    // A value has the targets of those that it is made from.
    kCallSites,    // As kInclusion, with the calls of a function told apart.
  };

  Flow flow = Flow::kInclusion;
  bool has_fields = true;  // Whether the bytes of one allocation are told apart.
};

// Whether the declared types of buffers and of what addresses point to are kept.
enum class Interface : uint8_t { kKeep, kRecover };

// How a shader that was a kernel gets its global and constant pointers.
enum class Arguments : uint8_t { kBindings, kAddresses };

struct Descriptor {
  uint32_t set = 0;
  uint32_t binding = 0;
};

// What the output may use.
struct Target {
  bool vulkan = true;  // Elsewhere, only the pointees of addresses have layout rules.
  bool relaxed_block_layout = false;
  bool uniform_buffer_standard_layout = false;
  bool scalar_block_layout = false;
  bool workgroup_scalar_block_layout = false;
  bool untyped_pointers = false;
  std::optional<std::array<uint32_t, 3>> local_size = {};  // For entry points that have none.
  uint32_t version = 0x10000;                              // The latest SPIR-V that it takes.
  bool converts_kernels = false;                           // Into compute shaders.
  Arguments arguments = Arguments::kBindings;
  std::vector<uint32_t> allowed_capabilities = {};  // The device has them, so the output may too.
  std::optional<uint32_t> stack_size = {};          // In bytes, for each invocation.
  std::optional<Descriptor> trap_buffer = {};
  bool checks_bounds = false;  // A stray access through a logical pointer traps.
};

struct Limits {
  uint32_t input_words = 16 << 20;
  uint32_t ids = 0x3FFFFF;
  uint32_t type_depth = 255;  // The stages recurse this deep at most.
  uint32_t call_depth = 1 << 17;
  uint32_t growth = 256;  // See Module::MarkInputSize.
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_OPTIONS_H_
