// The input's functions, blocks and instructions, as api/analysis.h shows them.

#ifndef QPTR_QUERY_LISTING_H_
#define QPTR_QUERY_LISTING_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "api/analysis.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/source_lines.h"
#include "query/names.h"

namespace qptr::query {

class Listing {
 public:
  // `input` is as it was read, and has to stay so. `lowered` says which of its calls are calls.
  Listing(const ir::Module& input, const ir::Module& lowered, const Names& names);
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;

  const ir::Module& input() const { return input_; }
  const std::vector<analysis::Instruction>& globals() const { return globals_; }
  const std::vector<analysis::Function>& functions() const { return functions_; }
  const std::vector<analysis::EntryPoint>& entry_points() const { return entry_points_; }
  const std::vector<ir::Id>& pointers() const { return pointers_; }

  // By index. They include those in no block, such as parameters and labels.
  uint32_t size() const { return static_cast<uint32_t>(all_.size()); }
  const analysis::Instruction& operator[](uint32_t index) const { return *all_[index]; }
  const ir::Instruction& AsRead(uint32_t index) const { return as_read_[index]; }
  std::vector<analysis::Access>& AccessesOf(uint32_t index) { return all_[index]->accesses; }

  // Each is null if there is none.
  const analysis::Instruction* Definition(ir::Id id) const { return definitions_.ValueOr(id); }
  const analysis::Function* FindFunction(ir::Id id) const { return functions_by_id_.ValueOr(id); }
  const analysis::Block* FindBlock(ir::Id id) const { return blocks_.ValueOr(id); }

  bool IsPointer(ir::Id id) const;
  bool IsEntryPoint(ir::Id function) const { return roles_.ValueOr(function).is_entry_point; }
  bool IsImport(ir::Id function) const;
  // Whether the host or another module may call it. So it may if nothing here does.
  bool IsCalledFromOutside(ir::Id function) const;
  // Whether a run of an entry point may get to it. With no entry point, every function is live.
  bool IsLive(ir::Id function) const { return is_library() || roles_.ValueOr(function).is_live; }
  // The functions that are named other than as callees.
  const std::vector<ir::Id>& taken() const { return taken_; }
  // Empty if it is no call.
  std::span<const ir::Id> CalleesOf(const analysis::Instruction& call) const;
  // Whether it is a call of code that the module lacks, or may be. One that never returns is a
  // trap.
  bool MayCallOut(const analysis::Instruction& call) const;
  bool is_library() const { return entry_points_.empty(); }
  bool calls_out() const { return calls_out_; }

 private:
  struct Role {
    bool is_entry_point = false;
    bool is_called = false;
    bool is_taken = false;
    bool is_live = false;
  };

  analysis::Instruction Describe(const ir::Instruction& at, const ir::SourceLines& lines);
  void AddCode(const Names& names, const ir::SourceLines& lines);
  void AddEntryPoints();
  void Index();
  void LinkBlocks();
  void FindRoles();
  void MarkLive();

  const ir::Module& input_;
  std::vector<analysis::Instruction> globals_;
  std::vector<analysis::Function> functions_;
  std::vector<analysis::Instruction> others_;
  std::vector<analysis::EntryPoint> entry_points_;
  std::vector<ir::Instruction> as_read_;
  std::vector<analysis::Instruction*> all_;
  ir::IdMap<const analysis::Instruction*> definitions_;
  ir::IdMap<const analysis::Function*> functions_by_id_;
  ir::IdMap<analysis::Block*> blocks_;
  ir::IdMap<Role> roles_;
  std::vector<ir::Id> pointers_, taken_;
  absl::flat_hash_set<uint32_t> calls_;  // Origins.
  bool takes_import_ = false;
  bool calls_out_ = false;
};

}  // namespace qptr::query

#endif  // QPTR_QUERY_LISTING_H_
