// Runs the solvers of api/dataflow.h on a lattice and a transfer function from Python.

#ifndef QPTR_PYTHON_SOLVERS_H_
#define QPTR_PYTHON_SOLVERS_H_

#include <cstdint>
#include <vector>

#include "api/analysis.h"
#include "api/dataflow.h"
#include "nanobind/nanobind.h"
#include "python/objects.h"

namespace qptr::python {

struct Fact {
  // Identity comes first, as in Python's containers, so that a NaN settles.
  bool operator==(const Fact& other) const {
    return object.is(other.object) || object.equal(other.object);
  }

  nb::object object;
};

inline analysis::Lattice<Fact> ReadLattice(nb::handle lattice) {
  const auto binary = [](const nb::object& function) {
    return [function](const Fact& a, const Fact& b) { return Fact{function(a.object, b.object)}; };
  };
  analysis::Lattice<Fact> result{{lattice.attr("least")}, binary(lattice.attr("join"))};
  if (const nb::object widen = lattice.attr("widen"); !widen.is_none())
    result.widen = binary(widen);
  return result;
}

// Copies each instruction once, however often it is visited.
class Instructions {
 public:
  explicit Instructions(const analysis::Program& program) : copier_(&program) {}

  const nb::object& operator[](const analysis::Instruction& at) {
    if (at.index >= copies_.size()) copies_.resize(at.index + 1);
    if (!copies_[at.index].is_valid()) copies_[at.index] = copier_.Copy(at);
    return copies_[at.index];
  }

 private:
  Copier copier_;
  std::vector<nb::object> copies_;
};

// Gives a dictionary with the fact of each of `ids`, or None if the steps ran out.
inline nb::object SolveSparse(const analysis::Program& program, nb::handle lattice,
                              nb::handle transfer, uint32_t steps, const nb::list& ids) {
  Instructions instructions(program);
  const auto apply = [&](const analysis::Instruction& at, const std::vector<Fact>& operands) {
    nb::list objects;
    for (const Fact& operand : operands) objects.append(operand.object);
    return Fact{transfer(instructions[at], objects)};
  };
  const auto facts = analysis::SolveSparse(program, ReadLattice(lattice), apply, steps);
  if (!facts) return nb::none();
  nb::dict result;
  for (const nb::handle id : ids) result[id] = facts->Of(nb::cast<analysis::Id>(id)).object;
  return result;
}

// Gives a dictionary with the facts before and after each index, or None if the steps ran out.
inline nb::object SolveDense(const analysis::Program& program, nb::handle lattice,
                             nb::handle transfer, uint32_t steps, const nb::object& boundary,
                             bool is_backward, bool follows_calls) {
  Instructions instructions(program);
  const auto apply = [&](const analysis::Instruction& at, const Fact& near) {
    return Fact{transfer(instructions[at], near.object)};
  };
  const analysis::DenseOptions options{
      .direction = is_backward ? analysis::Direction::kBackward : analysis::Direction::kForward,
      .follows_calls = follows_calls,
      .steps = steps};
  const auto facts =
      analysis::SolveDense(program, ReadLattice(lattice), {boundary}, apply, options);
  if (!facts) return nb::none();
  nb::dict result;
  for (const analysis::Function& function : program.functions()) {
    for (const analysis::Block& block : function.blocks) {
      for (const analysis::Instruction& at : block.instructions) {
        result[nb::int_(at.index)] =
            nb::make_tuple(facts->Before(at).object, facts->After(at).object);
      }
    }
  }
  return result;
}

}  // namespace qptr::python

#endif  // QPTR_PYTHON_SOLVERS_H_
