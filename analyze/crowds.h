// Long lists of targets, kept exactly and in space that is linear in the module. Internal.
//
// A crowd stands in a list of targets as a root does, and means each of its members, moved by the
// offsets beside it. Its members are roots and older crowds, so crowds form no cycle.

#ifndef QPTR_ANALYZE_CROWDS_H_
#define QPTR_ANALYZE_CROWDS_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analyze/origins.h"

namespace qptr::ir {

// Above every id, so that crowds come last in a list of targets.
inline constexpr Id kFirstCrowd = Id{1} << 31;

inline bool IsCrowd(Id root) { return root >= kFirstCrowd; }

// Sorts `targets`, and joins the offsets of those that have one root.
void SortAndJoin(Targets& targets);

class Crowds {
 public:
  Id Add(Targets members);
  Id end() const { return kFirstCrowd + static_cast<Id>(members_.size()); }
  const Targets& MembersOf(Id crowd) const { return members_[crowd - kFirstCrowd]; }

  // The roots behind `targets`. `list(crowd)` gives its members, or a summary of them.
  static Targets Expand(const Targets& targets, absl::FunctionRef<const Targets&(Id)> list);
  Targets Expand(const Targets& targets) const {
    return Expand(targets, [this](Id crowd) -> const Targets& { return MembersOf(crowd); });
  }

  // By crowd, from the first: whether `holds` is true of one of its roots.
  std::vector<bool> AnyOf(absl::FunctionRef<bool(Id)> holds) const;

 private:
  std::vector<Targets> members_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_CROWDS_H_
