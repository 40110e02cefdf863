// What a module calls its ids, in both directions.

#ifndef QPTR_QUERY_NAMES_H_
#define QPTR_QUERY_NAMES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::query {

class Names {
 public:
  explicit Names(const ir::Module& input);

  bool Has(ir::Id id) const { return best_.contains(id); }
  // Its number if it has none.
  std::string Of(ir::Id id) const;
  // Empty if it has none.
  std::string OfMember(ir::Id type, uint32_t member) const;
  // Those with this among their names, in order, or else the one with this number.
  std::vector<ir::Id> Find(std::string_view name) const;

 private:
  void Add(ir::Id id, std::string_view name);
  void AddDebugName(const ir::Instruction& debug);

  const ir::Module& input_;
  ir::IdMap<std::string> best_;
  absl::flat_hash_map<std::string, std::vector<ir::Id>> ids_;
  absl::flat_hash_map<std::pair<ir::Id, uint32_t>, std::string> members_;
};

}  // namespace qptr::query

#endif  // QPTR_QUERY_NAMES_H_
