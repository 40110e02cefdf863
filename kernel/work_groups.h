// Work-group functions, which Vulkan lacks, made of barriers and Workgroup memory. Internal.

#ifndef QPTR_KERNEL_WORK_GROUPS_H_
#define QPTR_KERNEL_WORK_GROUPS_H_

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "kernel/group_builder.h"
#include "kernel/reductions.h"

namespace qptr::ir {

// These take scalars of at most 64 bits. They use no subgroup operation, since Vulkan does not say
// which invocations a subgroup has, and work for any size of workgroup.
class WorkGroups {
 public:
  explicit WorkGroups(GroupBuilder& builder) : builder_(builder), module_(builder.module()) {}

  // Combines the values of the first `count` invocations. Each invocation may ask for other ones.
  Id Prefix(const Reduction& reduction, Id value, Id count);
  // The value of the invocation with this local index.
  Id Broadcast(Id value, Id index);

 private:
  Access Slot(Id type, Id index);
  void Barrier();
  Id Minimum(Id a, Id b);
  void ScanSlots(FunctionBuilder& function, const Reduction& reduction, Id type, Id own, Id count);
  Id PrefixFunction(const Reduction& reduction, Id type);
  Id BroadcastFunction(Id type);

  GroupBuilder& builder_;
  Module& module_;
  absl::flat_hash_map<Id, Id> slots_;  // By type.
  absl::flat_hash_map<std::pair<const Reduction*, Id>, Id> functions_;
};

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_WORK_GROUPS_H_
