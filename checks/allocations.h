// The allocations of a module, and how each one's size is known. Internal.

#ifndef QPTR_CHECKS_ALLOCATIONS_H_
#define QPTR_CHECKS_ALLOCATIONS_H_

#include <cstdint>
#include <vector>

#include "qptr/builder.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/options.h"
#include "qptr/shape.h"

namespace qptr::ir::checks {

// A variable, an array of run-time length, or what a kernel's pointer argument leads to.
struct Allocation {
  enum Size : uint8_t {
    kUnknown,
    kFixed,    // `bytes`.
    kCounted,  // `length` times `bytes`.
    kBound,    // What the host has bound.
  };

  // The size that it has on every run.
  uint32_t LeastSize() const { return size == kFixed ? bytes : 0; }
  bool IsBufferArgument() const { return argument != 0 && storage == StorageClass::StorageBuffer; }

  Id id = 0;
  Id function = 0;  // That defines it, or 0.
  StorageClass storage = StorageClass::Function;
  Size size = kUnknown;
  uint32_t bytes = 0;
  Id length = 0;
  uint32_t argument = 0;  // Its place among a kernel's, from 1.
  bool has_handle = false;
  bool is_descriptor_array = false;  // The size is that of each buffer.
  bool is_program_scope = false;
  bool is_on_stack = false;  // It may have many instances at once.
};

class Allocations {
 public:
  Allocations(const Module& module, const Target& target, Shapes& shapes);

  const std::vector<Allocation>& all() const { return all_.values(); }
  // Null if `pointer` starts none.
  const Allocation* Find(Id pointer) const { return all_.Find(pointer); }

 private:
  IdMap<Allocation> all_;
};

// Emits the size in bytes, as a word. `start` is the allocation, or one buffer of its array.
Id EmitSize(Builder& builder, const Allocation& allocation, Id start);

}  // namespace qptr::ir::checks

#endif  // QPTR_CHECKS_ALLOCATIONS_H_
