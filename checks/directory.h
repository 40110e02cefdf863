// Finds, as the shader runs, the allocation that an address lies in. Internal.
//
// Each allocation that a search may meet has an *entry* in Private memory, with its address and its
// size. It is written by the function or the entry point that has the allocation, so a search names
// no variable that its own function or entry point could not. What lies on the stack has an entry
// for each instance, in a table that grows and shrinks with the stack.

#ifndef QPTR_CHECKS_DIRECTORY_H_
#define QPTR_CHECKS_DIRECTORY_H_

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "checks/allocations.h"
#include "checks/distances.h"
#include "checks/pointer_facts.h"
#include "qptr/builder.h"
#include "qptr/function_builder.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir::checks {

// No memory has an address below this.
inline constexpr uint32_t kNullPage = 4096;

// Words. The size is 0 if there is no allocation.
struct Finding {
  Id offset = 0;
  Id size = 0;
};

class Directory {
 public:
  Directory(Builder& builder, const Target& target, const Allocations& allocations,
            const PointerFacts& facts, Distances& distances);

  // Before any code is written: `function` will search for an address of `pointer`. Any function
  // may, if that is 0.
  void Plan(Id pointer, Id function);
  // After the last of those.
  void FinishPlans();

  // Writing the code: where a function's variables end, and in place of any instruction.
  void Enter(Id function);
  void Write(const Instruction& instruction);

  // Searches the targets of `pointer`. An allocation's end counts as in it, and a device's address
  // is in one that has no end.
  Finding Search(Id pointer, Distance address);

 private:
  // What one generated function searches.
  struct Query {
    std::vector<Id> listed;  // An allocation for each entry.
    bool has_stack = false;
    bool may_be_address = false;
    Id function = 0;
  };
  struct Address {
    Id whole = 0, low = 0, high = 0;
  };

  void ListGlobals();
  void List(const Allocation& allocation, Id mark);
  Id EntryOf(const Allocation& allocation);
  Id Generate(const Query& query);
  Id IsIn(const Address& address, Id entry, Id& finding);
  void SearchArray(FunctionBuilder& function, const Address& address, const Allocation& array);
  void ReturnIf(FunctionBuilder& function, Id condition, absl::FunctionRef<Id()> result);
  void WalkStack(FunctionBuilder& function, absl::FunctionRef<void(Id count, Id entry)> visit);
  void Release(Id mark);
  Id Row(Id number);
  Id Count();
  Id Field(Id entry, uint32_t number) { return builder_.Extract(builder_.Uint(), entry, number); }
  Id EntryType() { return builder_.Vector(builder_.Uint(), 4); }

  Builder& builder_;
  Module& module_;
  const Allocations& allocations_;
  const PointerFacts& facts_;
  Distances& distances_;
  const uint32_t rows_;  // Of the stack's table.

  IdMap<Id> owners_;             // By buffer argument: the one whose entry it shares.
  std::vector<Id> all_buffers_;  // Those owners, if one kernel may find another's pointers.
  std::vector<Query> queries_;
  std::map<std::tuple<std::vector<Id>, bool, bool>, size_t> numbers_;
  IdMap<size_t> query_of_;  // By pointer.
  Id crowded_[2] = {};      // A pointer with a crowd, by whether it may be an address.
  absl::flat_hash_set<Id> searching_, listed_;
  IdMap<std::vector<const Allocation*>> at_start_;  // By function.
  absl::flat_hash_set<Id> with_rows_;               // The functions that add to the table.

  IdMap<Id> entries_;
  Id table_ = 0, count_ = 0, release_ = 0;
  Id outer_count_ = 0;  // The rows of the present function's callers, if it has any of its own.
};

}  // namespace qptr::ir::checks

#endif  // QPTR_CHECKS_DIRECTORY_H_
