// Provenance, in terms of the input's pointers and variables.

#ifndef QPTR_QUERY_POINTER_FACTS_H_
#define QPTR_QUERY_POINTER_FACTS_H_

#include <optional>
#include <vector>

#include "analyze/origins.h"
#include "analyze/provenance.h"
#include "api/analysis.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "query/flat_kernel.h"
#include "query/listing.h"
#include "query/variables.h"

namespace qptr::query {

analysis::Offsets ToPublic(const ir::Offsets& offsets);

// As analysis::Pointees.
struct Reach {
  ir::Targets targets;
  bool may_be_null = false;
  bool may_be_address = false;
  bool may_be_anything = false;
};

class PointerFacts {
 public:
  // Leaves `lowered` flattened, and keeps it.
  PointerFacts(ir::Module& lowered, const Listing& listing, Variables& variables);

  // Why every pointer may be anything, if it may.
  const ir::Diagnostics& faults() const { return faults_; }
  // The processor time that solving provenance took.
  double seconds() const { return seconds_; }
  const ir::Module& flat_module() const { return module_; }

  Reach Of(ir::Id pointer) const;
  // Of a value of the flat module, which needs there to be no faults.
  Reach OfFlat(ir::Id value) const { return Translate(provenance_->Of(value)); }
  // All that other modules can get at.
  Reach OfOutside() const;
  // Whether a pointer into the variable may be left for a later run to find.
  bool MayBeLeftBehind(ir::Id variable) const;

  bool MayAlias(ir::Id a_pointer, analysis::Size a_size, ir::Id b_pointer,
                analysis::Size b_size) const;

 private:
  Reach Anything() const;
  Reach Translate(const ir::Origins& origins) const;
  void Solve();
  void AllowForEarlierRuns(ir::Module& flat_module, Variables& variables);

  const ir::Module& module_;
  const Listing& listing_;
  const Variables& variables_;
  const bool is_kernel_;
  FlatKernel flat_;
  ir::Id outside_ = 0;
  ir::Diagnostics faults_;
  std::optional<ir::Provenance> provenance_;
  std::vector<bool> is_left_behind_;
  double seconds_ = 0;
};

}  // namespace qptr::query

#endif  // QPTR_QUERY_POINTER_FACTS_H_
