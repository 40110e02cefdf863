// Declared and recovered layouts, each made when it is first asked for. Any thread may ask.

#ifndef QPTR_QUERY_LAYOUTS_H_
#define QPTR_QUERY_LAYOUTS_H_

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyze/recovery.h"
#include "api/analysis.h"
#include "qptr/id_map.h"
#include "qptr/shape.h"
#include "query/listing.h"
#include "query/names.h"
#include "query/pointer_facts.h"
#include "query/variables.h"

namespace qptr::query {

// What the type of a pointer, or an untyped variable, says that it points to, or 0.
ir::Id PointeeOf(const ir::Module& input, ir::Id pointer);

class Layouts {
 public:
  Layouts(const Listing& listing, const Names& names, const Variables& variables,
          const PointerFacts& facts);

  const analysis::Layout* Declared(ir::Id id);
  const analysis::Layout* Recovered(ir::Id variable);

 private:
  const analysis::Layout& Describe(const ir::Shape& shape);
  std::string NameOf(const ir::Shape& shape) const;
  void FindDemands();

  const ir::Module& input_;
  const Names& names_;
  const Variables& variables_;
  const PointerFacts& facts_;

  std::mutex mutex_;  // Guards all that follows.
  ir::Shapes declared_shapes_, flat_shapes_;
  std::deque<analysis::Layout> layouts_;
  absl::flat_hash_map<const ir::Shape*, const analysis::Layout*> described_;
  bool has_demands_ = false;
  ir::IdMap<std::vector<ir::Demand>> demands_;  // By variable, as is the next.
  ir::IdMap<const analysis::Layout*> recovered_;
};

}  // namespace qptr::query

#endif  // QPTR_QUERY_LAYOUTS_H_
