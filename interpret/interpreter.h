// Runs the lowered IR of a compute shader or a kernel.

#ifndef QPTR_INTERPRET_INTERPRETER_H_
#define QPTR_INTERPRET_INTERPRETER_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "interpret/job.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/named_operands.h"

namespace qptr::interpret {

// A pointer that an instruction has made.
struct Sighting {
  ir::Id value = 0;
  uint64_t bits = 0;
  ir::Id variable = 0;             // That it points into or near, if it is logical,
  int64_t offset = 0;              // and how far from its start, or from null.
  bool is_address = false;         // It points into or near a buffer, by the buffer's address.
  const Buffer* buffer = nullptr;  // If so, which.
};

struct Settings {
  static constexpr uint32_t kMaxMemory = 1 << 30;

  std::string entry_point;      // Empty takes the job's.
  uint32_t steps = 50'000'000;  // One for each instruction, and for each scalar that it moves.
  uint32_t memory = 256 << 20;  // Bytes of variables and values, besides the job's buffers.
  // Every byte of what is undefined: unwritten memory, OpUndef and results such as x / 0. It also
  // moves the variables, whose addresses are undefined too.
  uint8_t fill = 0;
  // How many instructions an invocation runs before the next has a turn. 0 runs to a barrier.
  uint32_t turn = 0;
  std::function<void(const Sighting&)> watch = nullptr;  // Sees each value that is a pointer.
  // Sees each trap of a Kernel: a call of an import that OpUnreachable follows.
  std::function<void(const ir::Instruction&)> on_trap = nullptr;
};

// Why a run ended early.
struct Fault {
  enum Kind : uint8_t {
    kUndefined,    // The shader did what is undefined.
    kUnsupported,  // It needs something that the interpreter or the job lacks.
    kLimit,        // It ran out of steps or memory.
  };

  Kind kind = kUndefined;
  ir::Diagnostic diagnostic;
};

// The first compute shader or kernel of this name, or of any if it is empty.
std::optional<ir::as::EntryPoint> FindEntryPoint(const ir::Module& module, const std::string& name);

// Runs the workgroups one after another, and changes the buffers of `job` in place. With a launch,
// a shader is taken for a converted kernel, and gets its arguments as its reflection says.
std::optional<Fault> Run(const ir::Module& module, const Settings& settings, Job& job);

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_INTERPRETER_H_
