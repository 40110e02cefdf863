// A sparse worklist solver for dataflow problems.

#ifndef QPTR_ANALYZE_SOLVER_H_
#define QPTR_ANALYZE_SOLVER_H_

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

namespace qptr::ir {

// Runs constraints until no node changes. It knows nothing of the facts: a client keeps one for
// each node, and calls `Changed` when one grows. It ends if each fact grows finitely often.
template <typename Constraint>
class Solver {
 public:
  using Node = uint32_t;

  Node AddNodes(uint32_t count) {
    const auto first = static_cast<Node>(first_reader_.size());
    first_reader_.resize(first + count);
    return first;
  }

  // The constraint runs once, and again after each change of a node that it is made to read.
  uint32_t Add(Constraint constraint) {
    constraints_.push_back(std::move(constraint));
    is_pending_.push_back(true);
    return pending_.emplace_back(static_cast<uint32_t>(constraints_.size() - 1));
  }

  void Reads(uint32_t constraint, Node node) {
    readers_.push_back({constraint, first_reader_[node]});
    first_reader_[node] = static_cast<uint32_t>(readers_.size());
  }

  void Changed(Node node) {
    for (uint32_t at = first_reader_[node]; at != 0; at = readers_[at - 1].next) {
      const uint32_t constraint = readers_[at - 1].constraint;
      if (!is_pending_[constraint]) pending_.push_back(constraint);
      is_pending_[constraint] = true;
    }
  }

  // `transfer(const Constraint&)` may add nodes and constraints.
  template <typename Transfer>
  void Solve(Transfer transfer) {
    for (; !pending_.empty(); pending_.pop_front()) {
      is_pending_[pending_.front()] = false;
      transfer(constraints_[pending_.front()]);
    }
  }

 private:
  struct Reader {
    uint32_t constraint;
    uint32_t next;  // From 1.
  };

  std::deque<Constraint> constraints_;
  std::vector<bool> is_pending_;
  std::deque<uint32_t> pending_;
  std::vector<uint32_t> first_reader_;  // By node, from 1.
  std::vector<Reader> readers_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_SOLVER_H_
