#include "structure/values.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <ranges>

#include "qptr/grammar.h"
#include "qptr/operations.h"

namespace qptr::ir::structure {
namespace {

// A pointer that is derived again does not flow. The rest of a longer chain goes through memory.
constexpr uint32_t kMostRepeatedDerivations = 8;

Graph GraphOf(std::span<const Piece> pieces) {
  std::vector<Edge> edges;
  for (Node from = 0; from < pieces.size(); ++from) {
    for (const Node to : pieces[from].targets) edges.push_back({from, to});
  }
  return {static_cast<uint32_t>(pieces.size()), std::move(edges)};
}

}  // namespace

Values::Values(const FunctionView& function, std::span<const Piece> pieces,
               std::span<const Id> labels, Builder& builder, Shapes& shapes)
    : function_(function),
      pieces_(pieces),
      labels_(labels),
      builder_(builder),
      module_(builder.module()),
      shapes_(shapes),
      graph_(GraphOf(pieces)),
      dominators_(graph_),
      homes_(function.size(), kNoNode),
      additions_(pieces.size()),
      from_block_(function.size()),
      from_piece_(pieces.size()) {
  for (Node piece = 0; piece < pieces.size(); ++piece) {
    if (pieces[piece].block != kNoNode) homes_[pieces[piece].block] = piece;
  }
  KeepFarValues();
  for (Node piece = 0; piece < pieces.size(); ++piece) {
    if (pieces[piece].block != kNoNode) PlanPhis(piece);
  }
}

void Values::KeepFarValues() {
  for (Node block = 1; block < function_.size(); ++block) {
    for (const Instruction& value : function_.code(block)) {
      if (value.type == 0) continue;
      for (const Use& use : function_.uses().Of(value.result)) {
        if (homes_[use.block] != kNoNode) Fetch(use.block, value.result, kMostRepeatedDerivations);
      }
    }
  }
}

// Invocations run the old blocks in the old order, so the last store is that of the right value.
// A derivation's operands dominated it, so they cannot have changed since it last ran.
Id Values::Fetch(Node block, Id value, uint32_t derivations) {
  const Node old_home = function_.uses().HomeOf(value);
  if (old_home == kNoNode) return value;
  const Node home = homes_[old_home], user = homes_[block];
  if (home != kNoNode && dominators_.Dominates(home, user)) return value;
  if (const Id known = AtHand(block, value); known != value) return known;
  Instruction again = module_.Def(value);
  again.result = NewValueLike(value);
  if (IsDerivation(again.op) && derivations > 0) {
    again =
        MapIds(module_, again, [&](Id operand) { return Fetch(block, operand, derivations - 1); });
    module_.Define(again);
  } else {
    Id& variable = variable_of_[value];
    if (variable == 0) variable = NewVariable(again.type);
    again = Load(again.result, variable, again);
  }
  additions_[user].loads.push_back(again);
  return reloads_[{block, value}] = again.result;
}

void Values::PlanPhis(Node piece) {
  const Node block = pieces_[piece].block;
  const std::span<const Instruction> code = function_.code(block);
  if (std::ranges::find(code, Op::Phi, &Instruction::op) == code.end()) return;
  std::vector<Node> forwarders;
  const bool keeps_phis = FindForwarders(piece, forwarders);
  for (const Instruction& phi : code) {
    if (phi.op != Op::Phi) continue;
    for (size_t at = 0; at + 1 < phi.count; at += 2) {
      const Node from = function_.Find(phi[at + 1]);
      from_block_[from] = AtHand(from, phi[at]);
    }
    if (keeps_phis) {
      DividePhi(phi, piece, forwarders);
      continue;
    }
    // A predecessor may store and then go elsewhere, as whichever comes last stores again.
    const Id variable = NewVariable(phi.type);
    additions_[piece].phis.push_back(Load(phi.result, variable, phi));
    for (const Node from : function_.graph().predecessors(block)) {
      if (homes_[from] != kNoNode)
        additions_[homes_[from]].stores.emplace_back(variable, from_block_[from]);
    }
  }
}

// Lists `piece`, and then the pieces between it and the old terminators that lead there. They form
// a tree, as each has one target. False if some piece on the way has more.
bool Values::FindForwarders(Node piece, std::vector<Node>& forwarders) const {
  forwarders = {piece};
  for (size_t at = 0; at < forwarders.size(); ++at) {
    for (const Node from : graph_.predecessors(forwarders[at])) {
      if (pieces_[from].ending == Piece::kTerminator) continue;
      if (pieces_[from].targets.size() > 1) return false;
      forwarders.push_back(from);
    }
  }
  return true;
}

void Values::DividePhi(const Instruction& phi, Node piece, std::span<const Node> forwarders) {
  module_.CountGrowth(forwarders.size() / 4);
  for (const Node forwarder : std::views::reverse(forwarders)) {
    Operands operands;
    bool differs = false;
    for (const Node from : graph_.predecessors(forwarder)) {
      const Piece& source = pieces_[from];
      const Id value =
          source.ending == Piece::kTerminator ? from_block_[source.value] : from_piece_[from];
      operands.insert(operands.end(), {value, labels_[from]});
      differs |= value != operands.front();
    }
    if (forwarder != piece && !differs) {
      from_piece_[forwarder] = operands.front();
      continue;
    }
    const Id result = forwarder == piece ? phi.result : NewValueLike(phi.result);
    additions_[forwarder].phis.push_back(
        module_.Make(Op::Phi, phi.type, result, operands, phi.origin));
    from_piece_[forwarder] = result;
  }
}

Id Values::NewVariable(Id type) {
  const auto size = static_cast<uint32_t>(
      std::min<int64_t>(shapes_.Of(type).size, std::numeric_limits<uint32_t>::max()));
  const Instruction variable = module_.Make(Op::QVariable, builder_.Pointer(), module_.NewId(),
                                            {Word(StorageClass::Function), 0, size, type, 0});
  return variables_.emplace_back(variable).result;
}

Instruction Values::Load(Id result, Id variable, const Instruction& value) {
  return module_.Make(Op::QLoad, value.type, result, {variable, 0, 0}, value.origin);
}

Id Values::NewValueLike(Id value) {
  const Id copy = module_.NewId();
  for (const Decoration kept : {Decoration::NonUniform, Decoration::RelaxedPrecision}) {
    if (module_.Has(value, kept)) module_.Decorate(copy, kept);
  }
  return copy;
}

Id Values::AtHand(Node block, Id value) const {
  const auto reload = reloads_.find({block, value});
  return reload == reloads_.end() ? value : reload->second;
}

Instruction Values::InBlock(Node block, const Instruction& instruction) {
  if (additions_[homes_[block]].loads.empty()) return instruction;
  return MapIds(module_, instruction, [&](Id id) { return AtHand(block, id); });
}

void Values::EmitStoreOf(Id value) {
  const auto variable = variable_of_.find(value);
  if (variable != variable_of_.end()) builder_.Store(value, {.pointer = variable->second});
}

void Values::EmitCode(Node piece) {
  const Additions& additions = additions_[piece];
  std::vector<Instruction>& code = builder_.code;
  code.insert(code.end(), additions.phis.begin(), additions.phis.end());
  const Node block = pieces_[piece].block;
  if (block == kNoNode) return;
  for (const Instruction& phi : additions.phis) EmitStoreOf(phi.result);
  code.insert(code.end(), additions.loads.begin(), additions.loads.end());
  const std::span<const Instruction> old = function_.code(block);
  for (const Instruction& instruction : old.subspan(1, old.size() - 2)) {
    if (instruction.op == Op::Phi) continue;
    code.push_back(InBlock(block, instruction));
    EmitStoreOf(instruction.result);
  }
  for (const auto& [variable, value] : additions.stores)
    builder_.Store(value, {.pointer = variable});
}

}  // namespace qptr::ir::structure
