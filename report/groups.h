// Gathers the pointers that have the same targets. Internal.

#ifndef QPTR_REPORT_GROUPS_H_
#define QPTR_REPORT_GROUPS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "report/report.h"

namespace qptr::report {

// A variable or a pointee type.
struct Target {
  auto operator<=>(const Target&) const = default;

  std::optional<MemoryId> memory;
  std::string label;
};

struct Group {
  // Whether it is not known before the shader runs where its pointers lead.
  bool IsChoice() const { return target_count > 1 || has_tag; }

  std::vector<Target> targets;
  size_t target_count = 0;        // With those that the report leaves out.
  std::vector<size_t> pointers;   // Indices into `Report::pointers`, with the parameters first.
  std::vector<MemoryId> holders;  // The memories whose pointers have just these targets.
  bool has_tag = false;
};

// Every pointer is in one group. Choices come first and those with no target last; among equals,
// the larger groups.
std::vector<Group> GroupByTargets(const Report& report);

}  // namespace qptr::report

#endif  // QPTR_REPORT_GROUPS_H_
