// Gives each global variable its memory: a buffer of the job, a built-in or fresh bytes. Internal.

#ifndef QPTR_INTERPRET_VARIABLES_H_
#define QPTR_INTERPRET_VARIABLES_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "interpret/accesses.h"
#include "interpret/dispatch.h"
#include "interpret/memory.h"
#include "interpret/program.h"

namespace qptr::interpret {

// Which invocation of the dispatch one is.
struct Position {
  Triple group_size;
  Triple group;
  uint32_t local_index;
};

class Variables {
 public:
  Variables(Program& program, const Job& job, const Dispatch& dispatch, Memory& memory,
            Accesses& accesses, Supervisor& supervisor);

  // Each runs a qptr.variable. The caller frees a local one.
  Scalar MakeLocal(const Operation& variable);
  Scalar MakeGlobal(const Operation& variable, const Position& position);
  // One of program scope is made with the constants, and initialized after them.
  Scalar MakeProgramScope(const Operation& variable);
  void Initialize(const Registers& constants, const ir::Instruction& variable);
  // What a kernel's parameter is given. A ByVal one gets a pointer to the bytes that it copies.
  std::vector<Scalar> MakeArgument(const ir::Instruction& parameter, size_t ordinal);
  // The address of a function.
  Scalar FunctionPointer(ir::Id function) {
    return Lacking(function, "is a function, and no memory");
  }
  // The class that a Kernel's pointer really has.
  ir::StorageClass ClassOf(Scalar pointer);
  // Runs a qptr.element.
  Scalar Element(const Operation& element);

  // Frees the variables of a workgroup and of its invocations.
  void EndGroup();

 private:
  Scalar MakeForGroup(const Operation& variable);
  Scalar MakeInput(const Operation& variable, const Position& position);
  std::optional<std::array<uint64_t, 3>> BuiltIn(ir::Id variable, const Position& position) const;
  Scalar InBuffer(ir::Id variable, size_t number);
  Scalar Bound(ir::Id variable, uint32_t element);
  Scalar Lacking(ir::Id variable, const char* lack);
  uint64_t SizeOf(const ir::VariableOp& variable, const Registers& registers) const;
  uint64_t BlockSize(const Registers& registers);

  Program& program_;
  const ir::Module& module_;
  const Job& job_;
  const Dispatch& dispatch_;
  Memory& memory_;
  Accesses& accesses_;
  Supervisor& supervisor_;
  std::optional<uint64_t> block_size_;
  absl::flat_hash_map<ir::Id, Scalar> lacking_;
  absl::flat_hash_map<ir::Id, Scalar> shared_;  // The blocks are under the id 0.
  std::vector<Scalar> of_group_;
};

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_VARIABLES_H_
