// Dataflow analyses of the caller's own, over a Program's instructions. An analysis is a lattice
// and a transfer function:
//
//   const Lattice<bool> any{.join = std::logical_or()};
//   const auto depends_on_memory = SolveSparse(program, any, [](const auto& at, const auto& in) {
//     return at.opcode == "OpLoad" || std::ranges::count(in, true) != 0;
//   });
//
// An exception from one of the caller's functions ends the solving, and reaches the caller.

#ifndef QPTR_API_DATAFLOW_H_
#define QPTR_API_DATAFLOW_H_

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "analysis.h"  // IWYU pragma: export

namespace qptr::analysis {

// Facts are copied, and compared with ==.
template <typename Fact>
struct Lattice {
  Fact least = {};  // What holds of code that never runs.
  std::function<Fact(const Fact& a, const Fact& b)> join = {};
  // For facts that can grow for long. It is asked once one has grown a dozen times, must cover
  // `grown`, and may differ from `before` only a few times in a row.
  std::function<Fact(const Fact& grown, const Fact& before)> widen = {};
};

enum class Direction : uint8_t { kForward, kBackward };

// For each instruction. A solver that needs more gives nothing.
inline constexpr uint32_t kDefaultSteps = 1000;

struct DenseOptions {
  Direction direction = Direction::kForward;
  bool follows_calls = false;  // Facts go into callees and come back, with all calls as one.
  uint32_t steps = kDefaultSteps;
};

// The solvers as the library has them, for facts of any type. Not for direct use.
namespace erased {

using Fact = std::shared_ptr<const void>;  // Null from a function ends the solving.
using Transfer = std::function<Fact(const Instruction&, std::span<const Fact>)>;

// `join` and `widen` give their second argument itself if their result equals it.
struct Lattice {
  Fact least;
  std::function<Fact(const Fact&, const Fact&)> join, widen;
};

// By id, and two for each instruction. Each is empty if it did not come to an end.
std::vector<Fact> SolveSparse(const Program& program, const Lattice& lattice,
                              const Transfer& transfer, uint32_t steps);
std::vector<Fact> SolveDense(const Program& program, const Lattice& lattice, const Fact& boundary,
                             const Transfer& transfer, const DenseOptions& options);

// The library has a C++ run time of its own, so exceptions go around it.
template <typename Value>
class Bridge {
 public:
  static Fact Erase(Value value) { return std::make_shared<const Value>(std::move(value)); }
  static const Value& Restore(const Fact& fact) { return *static_cast<const Value*>(fact.get()); }

  template <typename Function>
  auto Guard(Function function) {
    return [this, function](const auto& first, const auto& second) -> Fact {
#ifdef __cpp_exceptions
      try {
        return function(first, second);
      } catch (...) {
        thrown_ = std::current_exception();
        return nullptr;
      }
#else
      return function(first, second);
#endif
    };
  }

  Lattice EraseLattice(const analysis::Lattice<Value>& lattice) {
    const auto erase = [this](const auto& operation) {
      return this->Guard([&operation](const Fact& more, const Fact& known) {
        Value result = operation(Restore(more), Restore(known));
        return result == Restore(known) ? known : Erase(std::move(result));
      });
    };
    Lattice erased{Erase(lattice.least), erase(lattice.join), nullptr};
    if (lattice.widen) erased.widen = erase(lattice.widen);
    return erased;
  }

  void Rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

 private:
  std::exception_ptr thrown_;
};

}  // namespace erased

// A fact for each id.
template <typename Fact>
class SparseFacts {
 public:
  explicit SparseFacts(std::vector<erased::Fact> facts) : facts_(std::move(facts)) {}

  // A function has the join of what it returns, and an id that is no value the least fact.
  const Fact& Of(Id id) const {
    return erased::Bridge<Fact>::Restore(facts_[id < facts_.size() ? id : 0]);
  }

 private:
  std::vector<erased::Fact> facts_;
};

// A fact for each point between instructions. Before and after are in the order that they run.
template <typename Fact>
class DenseFacts {
 public:
  explicit DenseFacts(std::vector<erased::Fact> facts) : facts_(std::move(facts)) {}

  const Fact& Before(const Instruction& at) const { return At(size_t{2} * at.index); }
  const Fact& After(const Instruction& at) const { return At(size_t{2} * at.index + 1); }

 private:
  const Fact& At(size_t point) const { return erased::Bridge<Fact>::Restore(facts_.at(point)); }

  std::vector<erased::Fact> facts_;
};

// Follows values to their uses. `transfer(instruction, facts)` gives the fact of a result from a
// std::vector of those of its `operands`. The solver itself joins at phis, parameters and the
// results of calls. It also asks `transfer` of an import's call, and of a parameter that may be
// given from outside.
template <typename Fact, typename Transfer>
std::optional<SparseFacts<Fact>> SolveSparse(const Program& program, const Lattice<Fact>& lattice,
                                             Transfer transfer, uint32_t steps = kDefaultSteps) {
  erased::Bridge<Fact> bridge;
  const auto apply = [&](const Instruction& at, std::span<const erased::Fact> operands) {
    std::vector<Fact> facts;
    facts.reserve(operands.size());
    for (const erased::Fact& operand : operands) facts.push_back(bridge.Restore(operand));
    return bridge.Erase(transfer(at, std::as_const(facts)));
  };
  std::vector<erased::Fact> facts =
      erased::SolveSparse(program, bridge.EraseLattice(lattice), bridge.Guard(apply), steps);
  bridge.Rethrow();
  if (facts.empty()) return std::nullopt;
  return SparseFacts<Fact>(std::move(facts));
}

// Follows the control flow. `transfer(instruction, fact)` gives the fact on the far side of an
// instruction from a copy of that on its near side. `boundary` holds where each function starts, or
// going backward, where it ends. With `follows_calls`, only where it may be called from outside.
template <typename Fact, typename Transfer>
std::optional<DenseFacts<Fact>> SolveDense(const Program& program, const Lattice<Fact>& lattice,
                                           const std::type_identity_t<Fact>& boundary,
                                           Transfer transfer, const DenseOptions& options = {}) {
  erased::Bridge<Fact> bridge;
  const auto apply = [&](const Instruction& at, std::span<const erased::Fact> near) {
    return bridge.Erase(transfer(at, Fact(bridge.Restore(near.front()))));
  };
  std::vector<erased::Fact> facts = erased::SolveDense(
      program, bridge.EraseLattice(lattice), bridge.Erase(boundary), bridge.Guard(apply), options);
  bridge.Rethrow();
  if (facts.empty()) return std::nullopt;
  return DenseFacts<Fact>(std::move(facts));
}

}  // namespace qptr::analysis

#endif  // QPTR_API_DATAFLOW_H_
