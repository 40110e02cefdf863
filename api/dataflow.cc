#include "api/dataflow.h"

#include <algorithm>

#include "analyze/dataflow_engine.h"
#include "query/answers.h"

namespace qptr::analysis::erased {
namespace {

using ir::Op;
using Node = uint32_t;

// What the facts of one run share.
struct Run {
  // A function's result, or `otherwise` once one has failed.
  template <typename Function>
  Fact Ask(const Fact& otherwise, Function function) {
    Fact fact = has_failed ? nullptr : function();
    has_failed = fact == nullptr;
    return has_failed ? otherwise : fact;
  }

  const Lattice& lattice;
  bool has_failed = false;
};

// A caller's fact as the engine wants one. Equal facts are one object, as Lattice promises.
struct Value {
  bool operator==(const Value&) const = default;
  Value Join(const Value& more) const {
    return {run, run->Ask(fact, [&] { return run->lattice.join(more.fact, fact); })};
  }
  Value Widen(const Value& before) const {
    if (!run->lattice.widen) return *this;
    return {run, run->Ask(fact, [&] { return run->lattice.widen(fact, before.fact); })};
  }

  Run* run = nullptr;
  Fact fact;
};

// Raises `to` by the fact of its one source, or by what an instruction makes of its sources'.
struct Edge {
  Node to;
  std::vector<Node> sources;
  const Instruction* through;
};

class Graph {
 public:
  Graph(const query::Listing& listing, const Lattice& lattice, uint32_t nodes, uint32_t steps)
      : run_{lattice},
        engine_(int64_t{steps} * (listing.size() + kSpareInstructions) + kStepsPerNode * nodes) {
    engine_.AddNodes(nodes);
    for (Node node = 0; node < nodes; ++node) engine_.Restate(node) = {&run_, lattice.least};
  }

  bool has_steps() { return engine_.Spend(0); }

  void Add(const Edge& edge) {
    const uint32_t constraint = engine_.Add(edge);
    for (const Node source : edge.sources) engine_.Reads(constraint, source);
  }

  void Seed(Node node, const Fact& fact) { engine_.Restate(node).fact = fact; }

  // The first `count` facts, or none.
  std::vector<Fact> Solve(const Transfer& transfer, size_t count) {
    std::vector<Fact> facts;
    const bool has_ended = engine_.Solve([&](const Edge& edge, ir::Widening& widening) {
      facts.clear();
      for (const Node source : edge.sources) facts.push_back(engine_[source].fact);
      const Fact more = edge.through == nullptr ? facts.front() : run_.Ask(run_.lattice.least, [&] {
        return transfer(*edge.through, facts);
      });
      engine_.Raise(edge.to, Value{&run_, more}, widening);
    });
    facts.clear();
    if (!has_ended || run_.has_failed) return facts;
    for (Node node = 0; node < count; ++node) facts.push_back(engine_[node].fact);
    return facts;
  }

 private:
  static constexpr int64_t kSpareInstructions = 100;
  static constexpr int64_t kStepsPerNode = 8;  // What the engine takes. Ids may be far apart.

  Run run_;
  ir::DataflowEngine<ir::LatticeOf<Value>, Edge> engine_;
};

// Whether the call may do what no function of the module says.
bool IsOpaque(const query::Listing& listing, const Instruction& call) {
  const std::span<const Id> callees = listing.CalleesOf(call);
  return callees.empty() || listing.MayCallOut(call) ||
         (callees.size() == 1 && listing.IsImport(callees.front()));
}

template <typename Visit>
void ForEachBody(const query::Listing& listing, const Instruction& call, Visit visit) {
  for (const Id callee : listing.CalleesOf(call)) {
    const Function* function = listing.FindFunction(callee);
    if (function != nullptr && !function->blocks.empty()) visit(*function);
  }
}

void AddSparseEdges(const query::Listing& listing, const Instruction& at, Graph& graph) {
  const Op op = listing.AsRead(at.index).op;
  if (op == Op::Phi) {
    for (size_t operand = 0; operand < at.operands.size(); operand += 2)
      graph.Add({at.result, {at.operands[operand]}, nullptr});
    return;
  }
  if (op == Op::ReturnValue) return graph.Add({at.function, {at.operands.front()}, nullptr});
  ForEachBody(listing, at, [&](const Function& callee) {
    graph.Add({at.result, {callee.id}, nullptr});
    for (size_t n = 0; n < std::min(callee.parameters.size(), at.operands.size() - 1); ++n)
      graph.Add({callee.parameters[n], {at.operands[n + 1]}, nullptr});
  });
  if (at.type == 0 || op == Op::Function) return;
  if (op == Op::FunctionParameter ? listing.IsCalledFromOutside(at.function)
                                  : IsOpaque(listing, at))
    graph.Add({at.result, at.operands, &at});
}

// The points are before and after each instruction. A function's returns meet after its OpFunction.
class DenseEdges {
 public:
  DenseEdges(const query::Listing& listing, const DenseOptions& options, Graph& graph)
      : listing_(listing),
        is_forward_(options.direction == Direction::kForward),
        follows_calls_(options.follows_calls),
        graph_(graph) {}

  void AddFunction(const Function& function, const Fact& boundary) {
    if (!follows_calls_ || listing_.IsCalledFromOutside(function.id))
      graph_.Seed(is_forward_ ? Entry(function) : Exit(function), boundary);
    InOrder(function.blocks, [&](const Block& block) {
      const Instruction& last = block.instructions.back();
      if (!is_forward_ && block.successors.empty() && !Returns(last))
        graph_.Seed(After(last), boundary);
      InOrder(block.instructions, [&](const Instruction& at) {
        if (is_forward_) AddThrough(at);
        if (&at != &last) Add(After(at), Before(*(&at + 1)));
        if (&at == &last) AddExits(function, block);
        if (!is_forward_) AddThrough(at);
      });
    });
  }

 private:
  static Node Before(const Instruction& at) { return 2 * at.index; }
  static Node After(const Instruction& at) { return 2 * at.index + 1; }
  static Node Entry(const Function& function) {
    return Before(function.blocks.front().instructions.front());
  }
  Node Exit(const Function& function) const { return After(*listing_.Definition(function.id)); }
  bool Returns(const Instruction& at) const {
    const Op op = listing_.AsRead(at.index).op;
    return op == Op::Return || op == Op::ReturnValue;
  }

  // In the order of the flow, most facts are whole when they are first read.
  template <typename Item, typename Visit>
  void InOrder(const std::vector<Item>& items, Visit visit) {
    for (size_t at = 0; at < items.size() && graph_.has_steps(); ++at)
      visit(items[is_forward_ ? at : items.size() - 1 - at]);
  }

  void Add(Node earlier, Node later, const Instruction* through = nullptr) {
    graph_.Add(is_forward_ ? Edge{later, {earlier}, through} : Edge{earlier, {later}, through});
  }

  void AddThrough(const Instruction& at) {
    if (!follows_calls_ || IsOpaque(listing_, at)) Add(Before(at), After(at), &at);
    if (!follows_calls_) return;
    ForEachBody(listing_, at, [&](const Function& callee) {
      Add(Before(at), Entry(callee), &at);
      Add(Exit(callee), After(at));
    });
  }

  void AddExits(const Function& function, const Block& block) {
    const Instruction& last = block.instructions.back();
    if (Returns(last)) Add(After(last), Exit(function));
    for (const Id successor : block.successors)
      Add(After(last), Before(listing_.FindBlock(successor)->instructions.front()));
  }

  const query::Listing& listing_;
  const bool is_forward_, follows_calls_;
  Graph& graph_;
};

}  // namespace

std::vector<Fact> SolveSparse(const Program& program, const Lattice& lattice,
                              const Transfer& transfer, uint32_t steps) {
  const query::Listing& listing = query::Answers::Of(program).listing();
  const Id bound = listing.input().bound();
  Graph graph(listing, lattice, bound, steps);
  for (uint32_t index = 0; index < listing.size() && graph.has_steps(); ++index)
    AddSparseEdges(listing, listing[index], graph);
  return graph.Solve(transfer, bound);
}

std::vector<Fact> SolveDense(const Program& program, const Lattice& lattice, const Fact& boundary,
                             const Transfer& transfer, const DenseOptions& options) {
  const query::Listing& listing = query::Answers::Of(program).listing();
  const uint32_t points = 2 * std::max(listing.size(), 1U);
  Graph graph(listing, lattice, points, options.steps);
  DenseEdges edges(listing, options, graph);
  for (const Function& function : listing.functions()) {
    if (!function.blocks.empty()) edges.AddFunction(function, boundary);
  }
  return graph.Solve(transfer, points);
}

}  // namespace qptr::analysis::erased
