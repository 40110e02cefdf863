// Stands in for the code that provenance cannot see: imports, the callers of a library, and a
// Kernel's instructions that use memory in ways of their own.
//
// All that reaches another module is stored in one variable. A new function reads it, follows every
// pointer that it finds, and stores each of them through all the others.

#ifndef QPTR_QUERY_OUTSIDE_H_
#define QPTR_QUERY_OUTSIDE_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "qptr/builder.h"
#include "qptr/module.h"
#include "qptr/shape.h"
#include "query/listing.h"

namespace qptr::query {

class Outside {
 public:
  // Before the lowered module is flattened, which forgets what is linked.
  Outside(ir::Module& module, const Listing& listing);

  // While it is flattened. Gives a pointer to all that other modules can reach, or 0.
  ir::Id Add();

 private:
  bool MayHoldPointer(ir::Id type);
  void Give(ir::Id value);
  void Rewrite(ir::Instruction instruction);
  ir::Id AddOtherModules();

  ir::Module& module_;
  ir::Shapes shapes_;
  ir::Builder builder_;
  absl::flat_hash_set<uint32_t> calls_out_, foreign_;  // Origins.
  absl::flat_hash_set<ir::Id> returning_;              // Functions that return to other modules,
  std::vector<ir::Id> called_;                         // and those that no host is made for.
  std::vector<ir::Id> linked_variables_;
  bool is_open_ = false;
  ir::Id shared_ = 0;
  ir::Id function_ = 0;
};

}  // namespace qptr::query

#endif  // QPTR_QUERY_OUTSIDE_H_
