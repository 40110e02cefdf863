#include "simplify/pauses.h"

#include <cstddef>
#include <cstdint>
#include <utility>

#include "qptr/function_builder.h"
#include "qptr/grammar.h"
#include "qptr/graph.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kLongestDerivation = 6;
constexpr uint64_t kStepsPerInstruction = 8;  // Of the limit on growth.

// Liveness on *stretches*: blocks, cut after each pause.
class CrossingFinder {
 public:
  CrossingFinder(Module& module, FunctionRange range,
                 absl::FunctionRef<bool(const Instruction&)> is_pause)
      : module_(module), function_(module, range), is_pause_(is_pause) {}

  Crossings Run() {
    Cut();
    Solve();
    for (const std::vector<Id>& live : out_.live) {
      for (const Id value : live) Rederive(value);
    }
    if (!out_.rederived.empty()) Solve();
    return std::move(out_);
  }

 private:
  struct Tracked {
    Id id = 0;
    Id type = 0;
    std::vector<Node> writes, reads;  // A read counts unless a write precedes it in its stretch.
  };

  void Cut() {
    std::vector<Node> last(function_.size());
    std::vector<Edge> edges;
    phi_operands_.resize(function_.size());
    for (Node block = 0; block < function_.size(); ++block) {
      first_.push_back(pause_before_.size());
      pause_before_.push_back(kNoNode);
      for (const Instruction& instruction : function_.code(block)) {
        if (instruction.op == Op::Phi) NotePhi(instruction);
        if (!is_pause_(instruction)) continue;
        const auto next = static_cast<Node>(pause_before_.size());
        edges.push_back({next - 1, next});
        pause_before_.push_back(pauses_++);
      }
      last[block] = pause_before_.size() - 1;
    }
    for (Node block = 0; block < function_.size(); ++block) {
      for (const Node next : function_.graph().successors(block))
        edges.push_back({last[block], first_[next]});
    }
    stretches_ = Graph(pause_before_.size(), std::move(edges));
  }

  void NotePhi(const Instruction& phi) {
    for (size_t at = 0; at + 1 < phi.count; at += 2) {
      const Node from = function_.Find(phi[at + 1]);
      if (from != kNoNode) phi_operands_[from].push_back(phi[at]);
    }
  }

  bool IsVariable(Id id) const { return module_.Def(id).op == Op::QVariable; }

  // A pointer that is a few steps from a variable is worth less than its indices. One that an
  // instruction needs typed cannot be kept in memory at all.
  void Rederive(Id value) {
    std::vector<Id> chain;
    Id base = value;
    for (; IsDerivation(module_.Def(base).op) && chain.size() < kLongestDerivation;
         base = as::PointerUse(module_.Def(base)).pointer()) {
      chain.push_back(base);
    }
    const bool is_typed = module_.Def(value).op == Op::QTyped &&
                          (chain.size() == 1 || module_.Def(chain[1]).op != Op::QTyped);
    if (!IsVariable(base)) chain.resize(is_typed ? 1 : 0);
    for (const Id pointer : chain) {
      if (function_.uses().HomeOf(pointer) != kNoNode) out_.rederived.insert(pointer);
    }
  }

  Tracked& Track(Id id, Id type) {
    const auto [entry, is_new] = numbers_.try_emplace(id, tracked_.size());
    if (is_new) tracked_.push_back({.id = id, .type = type});
    return tracked_[entry->second];
  }

  void Read(Tracked& tracked) const {
    if (tracked.writes.empty() || tracked.writes.back() != stretch_)
      tracked.reads.push_back(stretch_);
  }

  void Use(Id value) {
    for (std::vector<Id> pending = {value}; !pending.empty();) {
      const Id id = pending.back();
      pending.pop_back();
      if (out_.rederived.contains(id)) {
        ForEachId(module_, module_.Def(id),
                  [&](size_t, Id operand) { pending.push_back(operand); });
      } else if (!IsVariable(id) && module_.TypeOf(id) != 0 &&
                 function_.uses().HomeOf(id) != kNoNode) {
        Read(Track(id, module_.TypeOf(id)));
      }
    }
  }

  void NoteAccess(const Instruction& instruction) {
    const Access access = AsAccess(module_, instruction);
    if (!IsVariable(access.pointer) || IsGlobalValue(module_, access.pointer)) return;
    Tracked& variable = Track(access.pointer, access.type);
    access.writes ? variable.writes.push_back(stretch_) : Read(variable);
  }

  void Note(const Instruction& instruction) {
    if (IsDebugInfo(module_, instruction) || out_.rederived.contains(instruction.result)) return;
    if (instruction.op != Op::Phi) ForEachId(module_, instruction, [&](size_t, Id id) { Use(id); });
    if (instruction.op == Op::QLoad || instruction.op == Op::QStore) NoteAccess(instruction);
    if (is_pause_(instruction)) ++stretch_;
    if (instruction.type != 0 && instruction.op != Op::QVariable)
      Track(instruction.result, instruction.type).writes.push_back(stretch_);
  }

  // Walks back from the reads of each value. It is marked once in each stretch.
  void Solve() {
    tracked_.clear();
    numbers_.clear();
    for (Node block = 0; block < function_.size(); ++block) {
      stretch_ = first_[block];
      for (const Instruction& instruction : function_.code(block)) Note(instruction);
      for (const Id value : phi_operands_[block]) Use(value);
    }
    out_.live.assign(pauses_, {});
    out_.types.clear();
    std::vector<Id> written(stretches_.size()), live(stretches_.size());
    for (Tracked& tracked : tracked_) {
      if (module_.Exhausted()) return;
      for (const Node stretch : tracked.writes) written[stretch] = tracked.id;
      uint64_t steps = 0;
      for (std::vector<Node>& pending = tracked.reads; !pending.empty(); ++steps) {
        const Node stretch = pending.back();
        pending.pop_back();
        if (std::exchange(live[stretch], tracked.id) == tracked.id) continue;
        if (pause_before_[stretch] != kNoNode) {
          out_.live[pause_before_[stretch]].push_back(tracked.id);
          out_.types[tracked.id] = tracked.type;
        }
        for (const Node before : stretches_.predecessors(stretch)) {
          if (written[before] != tracked.id) pending.push_back(before);
        }
      }
      module_.CountGrowth(steps / kStepsPerInstruction);
    }
  }

  Module& module_;
  const FunctionView function_;
  absl::FunctionRef<bool(const Instruction&)> is_pause_;
  Crossings out_;

  std::vector<Node> first_;                    // By block: its first stretch.
  std::vector<std::vector<Id>> phi_operands_;  // By the block that they leave.
  std::vector<uint32_t> pause_before_;         // By stretch, or kNoNode.
  uint32_t pauses_ = 0;
  Graph stretches_;

  std::vector<Tracked> tracked_;
  absl::flat_hash_map<Id, size_t> numbers_;
  Node stretch_ = 0;
};

}  // namespace

Crossings FindCrossings(Module& module, FunctionRange function,
                        absl::FunctionRef<bool(const Instruction&)> is_pause) {
  return CrossingFinder(module, function, is_pause).Run();
}

}  // namespace qptr::ir
