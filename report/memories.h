// Describes allocations and pointee types, with the accesses behind each field. Internal.

#ifndef QPTR_REPORT_MEMORIES_H_
#define QPTR_REPORT_MEMORIES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "analyze/layouts.h"
#include "analyze/provenance.h"
#include "query/flat_kernel.h"
#include "report/accesses.h"
#include "report/declared_names.h"
#include "report/report.h"
#include "report/source.h"

namespace qptr::report {

class Memories {
 public:
  // `module` is as LegalizeFlow left it, with `layouts`.
  Memories(const ir::Module& module, ir::Layouts& layouts, Source& source, const Limits& limits,
           Report& report)
      : module_(module),
        layouts_(layouts),
        source_(source),
        limits_(limits),
        report_(report),
        lists_(source, limits),
        variable_room_(limits) {}

  // Fills in the report's memories, their cycles and the edges of addresses. `roots` are those
  // from before legalizing.
  void Describe(const std::vector<ir::Root>& roots);

  // Names the variables that a converted Kernel has as these offsets in its program-scope buffer.
  void NameProgramScope(const std::vector<ir::Instruction>& offsets);

  // Lists each access of a Kernel under the allocations that it may reach, too. `provenance` is
  // that of the flattened module.
  void PlaceKernelAccesses(const query::FlatKernel& flat, const ir::Provenance& provenance);

  // Each gives nothing if there is none, or the report leaves it out.
  std::optional<MemoryId> AllocationOf(ir::Id root) const;
  std::optional<MemoryId> PointeeOf(const ir::AddressType& type) const;

 private:
  using PointeeKey = std::pair<uint32_t, uint32_t>;

  // What a field of a layout stands for.
  struct Node {
    const ir::Shape* element;  // Its shape, inside any arrays.
    std::vector<uint32_t> members;
  };
  struct View {
    const ir::Shape* shape;
    Declared declared;  // What names its fields, if it was recovered.
    std::vector<Node> nodes;
  };
  struct Use {
    MemoryId memory;
    uint32_t view;
    Access access;
  };
  struct KernelAccess {
    ir::Id pointer;
    ir::Instruction instruction;
    Access access;
  };

  void AddAllocation(const ir::Allocation& allocation, ir::Id id);
  void AddKernelAllocation(ir::Id root);
  void AddVariable(const ir::Root& root);
  void AddVariableName(Memory& memory, std::string name);
  // `declared` is the type that the input says is there, or 0.
  std::optional<MemoryId> AddPointee(const ir::AddressType& type, ir::Id declared);
  void AddViews(MemoryId memory);
  void AddField(Field field, const ir::Shape& shape, const Declared& declared, Layout& layout,
                std::vector<Node>& nodes);
  std::string TypeName(const ir::Shape& shape) const;
  void AddAccess(const ir::Instruction& instruction, const ir::Access& access,
                 const ir::Plan* plan);
  void Spread(const Use& use, const ir::Instruction& instruction, uint32_t field, int64_t begin,
              int64_t end);
  void Attach(const Use& use, const ir::Instruction& instruction, uint32_t field);
  void Cover(const Use& use, const ir::Instruction& instruction, uint32_t field,
             const ir::Offsets& offsets, ir::Offsets repeats);
  void FindCycles();

  const ir::Module& module_;
  ir::Layouts& layouts_;
  Source& source_;
  const Limits& limits_;
  Report& report_;
  AccessLists lists_;
  Room variable_room_;
  std::vector<KernelAccess> kernel_accesses_;
  std::vector<std::vector<View>> views_;  // By memory.
  std::map<ir::Id, MemoryId> allocations_;
  std::map<PointeeKey, std::optional<MemoryId>> pointees_;
  std::set<std::string> pointee_names_;
  size_t kernel_allocations_ = 0;
  size_t fields_ = 0;
};

}  // namespace qptr::report

#endif  // QPTR_REPORT_MEMORIES_H_
