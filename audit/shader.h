// What the audit knows of one module: where its pointers lead, and what its entry points reach.
// Internal.

#ifndef QPTR_AUDIT_SHADER_H_
#define QPTR_AUDIT_SHADER_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "audit/types.h"
#include "qptr/module.h"

namespace qptr::audit {

// A pointer, as far as chains and casts show it. One that flows has no variable.
struct Pointer {
  Id variable = 0;
  StorageClass storage = StorageClass::Generic;
  std::optional<int64_t> offset;  // In its buffer.
  Id descriptor = 0;              // The index that chose it from a descriptor array, if dynamic.
  Marks marks = 0;                // Of the variable, and of the members on the way.
  bool is_non_uniform = false;    // The index or a pointer on the way is decorated so.
  bool is_in_struct = false;
};

// A dynamic index into an array.
struct Indexing {
  Instruction chain;
  Pointer base;
  Id array;
  Id index;
};

// A load, a store, an atomic, or one side of a copy.
struct Access {
  bool IsAtomic() const;

  Instruction instruction;
  Id function = 0;
  Id pointer_id = 0;
  Pointer pointer;
  Id type = 0;  // None for a copy.
  bool reads = false;
  bool writes = false;
  uint32_t operands = 0;  // The MemoryAccess mask, or what an atomic's semantics amount to.
};

struct EntryPoint {
  Instruction instruction;
  std::string name;  // With the stage.
  spv::ExecutionModel model;
  std::set<Id> functions = {};
  std::set<Id> variables = {};  // The global ones that it uses statically.
};

class Shader {
 public:
  explicit Shader(const ir::Module& module);

  // With the capabilities that others imply.
  bool Has(Capability capability) const;
  bool IsVariable(Id id) const;
  // What a variable holds, or what a typed pointer points to.
  Id DataType(Id pointer) const;
  // A name for the memory that is the same in both modules: its binding, or else its class.
  std::string MemoryOf(const Pointer& pointer) const;
  std::string MemoryOf(Id variable) const { return MemoryOf(PointerOf(variable)); }
  Pointer PointerOf(Id id) const;
  bool IsStorageBuffer(const Pointer& pointer) const;

  // Whether some access that `matches` is to `memory`, or through a pointer that flows.
  bool MayAccess(const std::string& memory, absl::FunctionRef<bool(const Access&)> matches) const;
  bool Contains(Op op) const;

  // By id: the values that are computed from `sources`, other than by way of memory.
  std::vector<bool> Spread(std::vector<Id> sources) const;
  // The values that evidently differ between invocations.
  std::vector<bool> Divergent() const;

  const ir::Module& module;
  const Types types;
  std::vector<Id> variables;  // The global ones.
  std::vector<Indexing> indexings;
  std::vector<Access> accesses;
  std::vector<EntryPoint> entry_points;

 private:
  void Trace(const Instruction& instruction);
  void TraceChain(const Instruction& chain, bool is_untyped, bool steps);
  void AddAccesses(const Instruction& instruction, Id function);
  void AddEntryPoints();

  ir::IdMap<Pointer> pointers_;
};

}  // namespace qptr::audit

#endif  // QPTR_AUDIT_SHADER_H_
