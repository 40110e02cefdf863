#include "kernel/spills.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "qptr/builder.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/positions.h"
#include "qptr/scans.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

bool IsPlain(uint32_t flags, uint32_t memory_mask) {
  return flags == 0 && (memory_mask & Word(spv::MemoryAccessMask::Volatile)) == 0;
}

class SpillForwarder {
 public:
  explicit SpillForwarder(Module& module)
      : module_(module), may_go_(module.bound()), is_global_(module.bound()) {}

  bool Run() {
    FindVariables();
    if (variables_.empty()) return false;
    for (const Instruction& global : module_.globals) is_global_[global.result] = 1;
    for (const uint32_t at : ScanNaming(module_, module_.code, may_go_)) CheckUse(at);

    bool has_changed = false;
    for (const Variable& variable : variables_.values()) {
      Instruction& definition = module_.code[variable.position];
      if (may_go_[definition.result] == 0) continue;
      definition = {};
      has_changed = true;
    }
    if (has_changed) RemoveAccesses();
    return has_changed;
  }

 private:
  struct Variable {
    uint32_t position = 0;
    uint32_t block_end = 0;
    Id type = 0;
    Id value = 0;  // That a load may be replaced by, as far as the code has been seen.
    bool is_stored = false;
    bool is_loaded = false;
  };

  void FindVariables() {
    const std::vector<Instruction>& code = module_.code;
    const Positions positions = PositionsOf<Op::QVariable>(code);
    variables_.Reserve(module_.bound(), positions.size());
    uint32_t end = 0;
    for (const uint32_t at : positions) {
      const as::QVariable variable(code[at]);
      if (variable.storage_class() != StorageClass::Function || variable.initializer() != 0 ||
          module_.Has(variable.result, Decoration::Volatile))
        continue;
      end = std::max(end, at);
      while (end < code.size() && !IsTerminator(code[end].op)) ++end;
      variables_[variable.result] = {at, end, variable.declared_type()};
      may_go_[variable.result] = 1;
    }
  }

  void CheckUse(uint32_t at) {
    const Instruction& user = module_.code[at];
    if (user.op != Op::QLoad && user.op != Op::QStore)
      return ForEachId(module_, user, [&](size_t, Id id) { may_go_[id] = 0; });
    if (user.op == Op::QStore) may_go_[as::QStore(user).value()] = 0;
    const Id pointer = as::PointerUse(user).pointer();
    if (may_go_[pointer] == 0) return;
    Variable& variable = *variables_.Find(pointer);
    if (user.op == Op::QLoad ? NoteLoad(as::QLoad(user), variable)
                             : NoteStore(as::QStore(user), at, variable)) {
      accesses_.push_back(at);
    } else {
      may_go_[pointer] = 0;
    }
  }

  // These two say whether the variable may still go.
  static bool NoteLoad(const as::QLoad& load, Variable& variable) {
    variable.is_loaded = true;
    return variable.value != 0 && load.type == variable.type &&
           IsPlain(load.access_flags(), load[as::QLoad::kMemoryAccess]);
  }

  // The variable's own block runs before all its loads. A store elsewhere may not, but a load that
  // no store precedes is undefined, so any value will do that is defined everywhere.
  bool NoteStore(const as::QStore& store, uint32_t at, Variable& variable) const {
    const Id value = store.value();
    const bool reaches_all_loads = at < variable.block_end || is_global_[value] != 0;
    variable.value = reaches_all_loads && !variable.is_stored ? value : 0;
    variable.is_stored = true;
    return !variable.is_loaded && module_.TypeOf(value) == variable.type &&
           IsPlain(store.access_flags(), store[as::QStore::kMemoryAccess]);
  }

  void RemoveAccesses() {
    Builder builder(module_);
    Splices splices(builder);
    Replacements replacements(builder);
    for (const uint32_t at : accesses_) {
      const Instruction& access = module_.code[at];
      const Id pointer = as::PointerUse(access).pointer();
      if (may_go_[pointer] == 0) continue;
      builder.origin = access.origin;
      if (access.op == Op::QLoad) replacements.Add(access.result, variables_.Find(pointer)->value);
      splices.Replace(at);
    }
    splices.Commit();
    EraseWhere(module_.code, [](const Instruction& at) { return at.op == Op::Nop; });
    replacements.Apply(module_.code);
  }

  Module& module_;
  std::vector<uint8_t> may_go_, is_global_;  // By id.
  IdMap<Variable> variables_;
  std::vector<uint32_t> accesses_;  // To variables that might go when they were met.
};

}  // namespace

bool ForwardSpills(Module& module) { return SpillForwarder(module).Run(); }

}  // namespace qptr::ir
