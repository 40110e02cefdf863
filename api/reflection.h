// What a host must know to run a converted kernel. Part of the C++ API: include qptr.h.
//
// docs/reflection.md says what a host does with each fact.

#ifndef QPTR_API_REFLECTION_H_
#define QPTR_API_REFLECTION_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace qptr {

struct Descriptor {
  uint32_t set = 0;
  uint32_t binding = 0;
};

struct Reflection {
  enum class Storage : uint8_t { kNone, kPushConstant, kUniformBuffer, kStorageBuffer };

  // Where the host puts something. An image or a sampler has only a descriptor.
  struct Place {
    Storage storage = Storage::kNone;
    Descriptor descriptor = {};  // Not for a push constant.
    uint32_t offset = 0;         // With `size`, the bytes of a value or an address.
    uint32_t size = 0;
  };

  enum class Kind : uint8_t {
    kBuffer,   // A pointer, whose buffer is bound at its place.
    kAddress,  // A pointer, whose device address is written to its place.
    kValue,
    kLocal,  // A pointer to Workgroup memory. It has no place.
    kSampledImage,
    kStorageImage,
    kUniformTexelBuffer,
    kStorageTexelBuffer,
    kSampler,
  };

  struct Argument {
    uint32_t ordinal = 0;
    std::string name = {};  // Empty if the input has none.
    Kind kind = Kind::kValue;
    Place place = {};
    // For kLocal: the specialization constant that counts its elements, and the bytes of one.
    uint32_t length_id = 0;
    uint32_t element_size = 0;
    // OpenCL's numbers for an image's format and a sampler's settings, if the kernel needs them.
    std::optional<Place> channel_order = {}, channel_data_type = {}, sampler_mask = {};
  };

  struct Kernel {
    std::string name;
    std::vector<Argument> arguments = {};  // By ordinal.
    std::optional<std::array<uint32_t, 3>> required_size = {};
  };

  // The host writes the address of the data's byte `target` to its `size` bytes at `offset`.
  struct Relocation {
    uint32_t target = 0, offset = 0, size = 0;
  };

  // This and Printf describe a buffer. If its place is a push constant, its address goes there.
  struct ProgramScope {
    Place place;
    std::vector<uint8_t> data = {};  // The first contents.
    std::vector<Relocation> relocations = {};
  };

  struct LiteralSampler {
    Descriptor descriptor;
    uint32_t mask = 0;  // OpenCL C's CLK_ bits.
  };

  struct Format {
    uint32_t id = 0;
    std::string text;
    std::vector<uint32_t> argument_sizes = {};
  };

  struct Printf {
    Place place;
    uint32_t buffer_size = 0;
    std::vector<Format> formats = {};
  };

  // A place where an invocation may trap.
  struct Trap {
    uint32_t code = 0;  // What the trap buffer then holds.
    std::string message;
    std::string file = {};
    uint32_t line = 0;  // 0 if unknown.
  };

  std::vector<Kernel> kernels;

  // The ids of the specialization constants that the module has.
  std::optional<std::array<uint32_t, 3>> workgroup_size_ids, global_offset_ids;
  std::optional<uint32_t> work_dimensions_id, subgroup_max_size_id;

  std::optional<ProgramScope> program_scope;
  std::vector<LiteralSampler> literal_samplers;
  std::optional<Printf> printf;

  // A shader that was no kernel may have these too.
  std::optional<Descriptor> trap_buffer;
  std::vector<Trap> traps;

  // The NonSemantic.ClspvReflection instructions, by number, that the fields above leave out. Only
  // another compiler's module has any.
  std::vector<uint32_t> unread;
};

}  // namespace qptr

#endif  // QPTR_API_REFLECTION_H_
