// What one solution of the provenance analysis says of a module's values. Internal.

#ifndef QPTR_ANALYZE_ORIGIN_TABLE_H_
#define QPTR_ANALYZE_ORIGIN_TABLE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "analyze/crowds.h"
#include "analyze/origins.h"
#include "qptr/id_map.h"

namespace qptr::ir {

struct OriginTable {
  std::span<Origins> NodesOf(Id value) {
    return std::span(origins).subspan(first_node[value], node_count[value]);
  }

  std::vector<Origins> origins;      // Entry 0 is never defined.
  std::vector<uint32_t> first_node;  // By id. Under an exact model, scalars share entries.
  std::vector<uint8_t> node_count;
  IdMap<std::vector<Origins>> stored_words;  // Of values with very many parts: the logical ones.
  Crowds crowds;
  IdMap<uint32_t> alignments;  // By root.
  bool is_solved = true;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ORIGIN_TABLE_H_
