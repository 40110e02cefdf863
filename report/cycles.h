// Finds the types that lead back to themselves through pointers. Internal.

#ifndef QPTR_REPORT_CYCLES_H_
#define QPTR_REPORT_CYCLES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "analyze/regions.h"
#include "qptr/shape.h"

namespace qptr::report {

// Tarjan's strongly connected components, with a stack of its own, over the graph that leads from a
// shape to its parts and from a pointer to its pointee. All queries together take linear time.
class Cycles {
 public:
  explicit Cycles(ir::Regions& regions) : regions_(regions) {}

  // The same number for all shapes on one cycle, and nothing for a shape on none.
  std::optional<uint32_t> Of(const ir::Shape& shape);

 private:
  struct Node {
    uint32_t order = 0;  // From 1.
    uint32_t low = 0;
    bool is_open = false;
    std::optional<uint32_t> cycle;
  };

  Node& NodeOf(const ir::Shape& shape);
  // Null past the last one.
  const ir::Shape* Successor(const ir::Shape& shape, size_t number);
  void Close(const ir::Shape& first, std::vector<const ir::Shape*>& open);

  ir::Regions& regions_;
  std::vector<Node> nodes_;  // By `Shape::index`.
  uint32_t visited_ = 0;
};

}  // namespace qptr::report

#endif  // QPTR_REPORT_CYCLES_H_
