// Describes each pointer: its roots, its alignment, its form at run time and why. Internal.

#ifndef QPTR_REPORT_POINTERS_H_
#define QPTR_REPORT_POINTERS_H_

#include <map>
#include <vector>

#include "analyze/layouts.h"
#include "analyze/provenance.h"
#include "legalize/legalize.h"
#include "query/flat_kernel.h"
#include "report/memories.h"
#include "report/report.h"
#include "report/source.h"

namespace qptr::report {

// What is known of the pointers of a module, kept for after legalizing has replaced them.
class PointerFacts {
 public:
  PointerFacts(const ir::Module& module, Source& source, const Limits& limits);

  const std::vector<ir::Root>& roots() const { return pointers_.roots.all(); }
  const ir::Provenance& provenance() const { return provenance_; }
  bool is_solved() const { return provenance_.is_solved(); }

  // Adds the pointers to the report, and the edges of logical pointers that memory holds.
  void Describe(ir::Legalized& legalized, const Memories& memories, Report& report);

  // The ids of the pointers that `Describe` adds, in order.
  std::vector<ir::Id> ids() const;
  // For a flattened Kernel: gives the report's pointers, which have these ids, their roots.
  void AddRoots(const std::vector<ir::Id>& ids, const query::FlatKernel& flat,
                const Memories& memories, Report& report);

 private:
  struct Entry {
    ir::Instruction definition;
    ir::Id base;
    Pointer pointer;
  };
  // A store of a value that holds a logical pointer.
  struct Store {
    ir::Instruction instruction;
    int64_t size;
  };

  void BindParameters();
  const std::vector<ir::Id>& VariablesBehind(const ir::Root& parameter);
  void AddEntry(const ir::Instruction& definition, ir::Id function);
  void AddUses(const ir::Instruction& instruction, ir::Id function);
  void AddSources(Entry& entry);
  Pointer* Find(ir::Id id);
  Pointer::Form FormOf(ir::Id base, const ir::Legalized& legalized) const;
  void AddRoots(ir::Id value, Pointer& pointer, const Memories& memories);
  void AddEdges(const Memories& memories, Report& report) const;

  const ir::Module& module_;
  Source& source_;
  const Limits& limits_;
  ir::Shapes shapes_;
  ir::Pointers pointers_;
  ir::Provenance provenance_;
  Room root_room_;
  Room return_room_;
  // The variables that each parameter that stays a pointer is given, up to one past the examples.
  std::map<ir::Id, std::vector<ir::Id>> bindings_;
  std::map<ir::Id, std::vector<ir::Id>> variables_;  // By group of roots.
  std::vector<Entry> entries_;
  std::map<ir::Id, size_t> entry_of_;
  std::map<ir::Id, Citations> returns_;          // By function.
  std::map<ir::Id, std::vector<Store>> stores_;  // By the group of roots that they write to.
  size_t counts_[2] = {};                        // Of pointers with one root, and with more.
};

}  // namespace qptr::report

#endif  // QPTR_REPORT_POINTERS_H_
