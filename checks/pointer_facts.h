// Provenance for a module that is not yet ready for it. Internal.
//
// It is solved on a draft, in which each of the module's allocations is a variable and no parameter
// stands for one. So every target is an allocation, unless it comes from outside the module.

#ifndef QPTR_CHECKS_POINTER_FACTS_H_
#define QPTR_CHECKS_POINTER_FACTS_H_

#include <optional>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "analyze/origins.h"
#include "analyze/provenance.h"
#include "checks/allocations.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir::checks {

class PointerFacts {
 public:
  // What holds of some of a pointer's targets.
  struct Summary {
    bool has_unknown_size = false;
    bool has_handle = false;
    bool is_exposed = false;  // The program takes an address in it as an integer.
  };

  // `prepare` does to the draft what provenance needs. If that passes a limit, so does `module`.
  PointerFacts(Module& module, const Target& target, const Allocations& allocations,
               absl::FunctionRef<void(Module&)> prepare);

  const Origins& Of(Id pointer) const;
  // One list, at any offsets, stands for all crowds.
  const Targets& TargetsOf(Id pointer) const {
    return Of(pointer).Has(Origins::kCrowd) ? crowd_ : Of(pointer).targets;
  }
  Summary SummaryOf(Id pointer) const {
    return Of(pointer).Has(Origins::kCrowd) ? of_crowd_ : Summarize(Of(pointer).targets);
  }

 private:
  void MakeVariables(Module& draft) const;
  void AddProbes(Module& draft, Id host);
  void FindExposed(const Module& module);
  Summary Summarize(const Targets& targets) const;

  const Allocations& allocations_;
  std::optional<Provenance> provenance_;
  IdMap<Id> probes_;  // By constant pointer: a copy that outlasts it.
  Targets crowd_;
  Summary of_crowd_;
  absl::flat_hash_set<Id> exposed_;
  const Origins nothing_;
};

}  // namespace qptr::ir::checks

#endif  // QPTR_CHECKS_POINTER_FACTS_H_
