#include "examples/tutorial/taint.h"

#include "analyze/dataflow_sparse.h"
#include "qptr/effects.h"
#include "qptr/grammar.h"
#include "qptr/operations.h"

namespace tutorial {
namespace {

namespace ir = qptr::ir;

struct Taint {
  struct Fact {
    bool operator==(const Fact&) const = default;
    Fact Join(const Fact& other) const { return {is_tainted || other.is_tainted}; }
    bool is_tainted = false;
  };

  static Fact Top(ir::Id /*type*/) { return {true}; }

  Fact Transfer(const ir::Instruction& instruction, const ir::FactReader<Fact>& of) const {
    Fact fact{ir::EffectsOf(module, instruction).reads};
    ir::ForEachId(module, instruction, [&](size_t, ir::Id id) { fact = fact.Join(of(id)); });
    return fact;
  }

  const ir::Module& module;
};

}  // namespace

std::vector<ir::Id> FindTaintedPointers(const ir::Module& module) {
  const auto facts = ir::SolveSparse<ir::FlowDirection::kForward>(module, Taint{module});
  std::vector<ir::Id> pointers;
  for (const ir::Instruction& instruction : module.code) {
    const auto access = ir::DecodeAccess(module, instruction);
    if (access && facts[access->pointer].is_tainted) pointers.push_back(access->pointer);
  }
  return pointers;
}

}  // namespace tutorial
