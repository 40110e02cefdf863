// The values that the stages read: the pointer model, the target and the limits.

#ifndef QPTR_QPTR_OPTIONS_H_
#define QPTR_QPTR_OPTIONS_H_

#include <cstdint>

namespace qptr::ir {

enum class DefaultLayout : uint8_t { kC, kStd430, kStd140 };

// What the bytes of the input's memory mean. A module carries its own.
struct PointerModel {
  uint32_t pointer_size = 8;                 // 8 or 4.
  uint32_t bool_size = 4;                    // 4 or 1.
  DefaultLayout layout = DefaultLayout::kC;  // Of types with no layout decorations.
};

// Whether the declared types of buffers and of what addresses point to are kept.
enum class Interface : uint8_t { kKeep, kRecover };

// What the output may use.
struct Target {
  bool vulkan = true;  // Elsewhere, only the pointees of addresses have layout rules.
  bool relaxed_block_layout = false;
  bool uniform_buffer_standard_layout = false;
  bool scalar_block_layout = false;
  bool workgroup_scalar_block_layout = false;
  bool untyped_pointers = false;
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
