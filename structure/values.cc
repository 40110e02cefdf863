#include "structure/values.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <ranges>

#include "qptr/grammar.h"
#include "qptr/operations.h"

namespace qptr::ir::structure {
namespace {

// A pointer that is derived again does not flow. The rest of a longer chain goes through memory.
constexpr uint32_t kMostRepeatedDerivations = 8;

// A driver turns each variable into phis at every join that it is live in. Past this many, which
// only a large knot needs, that costs more than the facts that sharing blurs.
constexpr size_t kMostOwnVariables = 64;

bool IsTarget(const Instruction& user, size_t operand) {
  return user.op == Op::Branch ||
         (operand != 0 && IsOneOf<Op::BranchConditional, Op::Switch>(user.op));
}

Lists SourcesOf(std::span<const Piece> pieces) {
  List<Edge> entries;
  entries.reserve(pieces.size() + pieces.size() / 2);
  for (Node from = 0; from < pieces.size(); ++from) {
    for (const Node to : pieces[from].targets) entries.push_back({to, from});
  }
  return {static_cast<uint32_t>(pieces.size()), entries};
}

}  // namespace

Values::Values(const FunctionView& function, const Phis& phis, std::span<const Piece> pieces,
               std::span<const Id> labels, Output& output)
    : function_(function),
      phis_(phis),
      pieces_(pieces),
      labels_(labels),
      output_(output),
      builder_(output.builder),
      module_(builder_.module()),
      homes_(function.size(), kNoNode),
      additions_(pieces.size()),
      banks_(function.graph()),
      from_block_(function.size()),
      from_piece_(pieces.size()) {
  uint32_t kept = 0;
  bool tests = false;
  for (Node piece = 0; piece < pieces.size(); ++piece) {
    tests |= pieces[piece].Tests();
    if (pieces[piece].block == kNoNode) continue;
    homes_[pieces[piece].block] = piece;
    ++kept;
  }
  keeps_all_blocks_ = kept == function.size();
  // Otherwise the old blocks have the paths that they had, and so their dominators.
  if (tests || !keeps_all_blocks_) KeepFarValues();
  if (phis.empty()) return;
  sources_ = SourcesOf(pieces);
  for (Node piece = 0; piece < pieces.size(); ++piece) {
    if (pieces[piece].block != kNoNode) PlanPhis(piece);
  }
  if (!planned_stores_.empty()) stores_ = Lists(function.size(), planned_stores_);
}

void Values::KeepFarValues() {
  ForwardDominators dominators(pieces_.size());
  for (Node piece = 0; piece < pieces_.size(); ++piece) {
    if (piece != 0 && dominators.parent(piece) == kNoNode) continue;
    dominators.Visit(piece);
    for (const Node target : pieces_[piece].targets) dominators.AddEdge(piece, target);
  }
  dominators.Number();
  NoteDefinitions();

  struct FarUse {
    uint32_t defined_at = 0;
    Node block = 0;
  };
  std::vector<FarUse> far;
  for (Node block = 0; block < function_.size(); ++block) {
    if (!IsKept(block)) continue;
    for (const Instruction& user : function_.code(block).subspan(1)) {
      ForEachId(module_, user, [&](size_t operand, Id value) {
        const bool is_phi = user.op == Op::Phi;
        const bool is_label = is_phi ? operand % 2 != 0 : IsTarget(user, operand);
        const Output::Definition* const definition = is_label ? nullptr : DefinitionOf(value);
        // Most values of phis are made in the block that they come from.
        if (definition == nullptr || (is_phi && definition->label == user[operand + 1])) return;
        const Node where = is_phi ? phis_.Source(block, user[operand + 1]) : block;
        if (where != kNoNode && IsKept(where) && IsFar(dominators, where, value))
          far.push_back({definition->at, where});
      });
    }
  }
  if (far.empty()) return;
  std::ranges::stable_sort(far, {}, &FarUse::defined_at);
  reloads_.resize(function_.size());
  for (const auto& [at, block] : far)
    Fetch(dominators, block, module_.code[at].result, kMostRepeatedDerivations);
}

// The entry's values and the parameters are at hand everywhere.
void Values::NoteDefinitions() {
  std::vector<Output::Definition>& definitions = output_.definitions;
  if (definitions.empty()) definitions.resize(module_.bound());
  for (Node block = 1; block < function_.size(); ++block) {
    for (uint32_t at = function_.block(block).begin; at < function_.block(block).terminator; ++at) {
      const Instruction& value = module_.code[at];
      if (value.type != 0 && value.result < definitions.size())
        definitions[value.result] = {
            .at = at, .piece = homes_[block], .label = function_.block(block).label};
    }
  }
}

// Null unless NoteDefinitions has noted it for this function, as earlier ones lie before it.
Output::Definition* Values::DefinitionOf(Id value) const {
  std::vector<Output::Definition>& definitions = output_.definitions;
  const bool is_noted =
      value < definitions.size() && definitions[value].at > function_.range().begin;
  return is_noted ? &definitions[value] : nullptr;
}

bool Values::IsFar(const ForwardDominators& dominators, Node block, Id value) const {
  const Output::Definition* const definition = DefinitionOf(value);
  return definition != nullptr &&
         (definition->piece == kNoNode || !dominators.Dominates(definition->piece, homes_[block]));
}

// Invocations run the old blocks in the old order, so the last store is that of the right value.
// A derivation's operands dominated it, so they cannot have changed since it last ran.
Id Values::Fetch(const ForwardDominators& dominators, Node block, Id value, uint32_t derivations) {
  if (!IsFar(dominators, block, value)) return value;
  if (const Id known = AtHand(block, value); known != value) return known;
  Instruction again = module_.Def(value);
  again.result = NewValueLike(value);
  if (IsDerivation(again.op) && derivations > 0) {
    again = MapIds(module_, again,
                   [&](Id operand) { return Fetch(dominators, block, operand, derivations - 1); });
    module_.Define(again);
  } else {
    Output::Definition& definition = *DefinitionOf(value);
    if (definition.variable == 0) definition.variable = NewVariable(again.type);
    if (definition.piece != kNoNode) additions_[definition.piece].stores_results = true;
    again = Load(again.result, definition.variable, again);
  }
  made_.Add(additions_[homes_[block]].loads, again);
  return reloads_[block][value] = again.result;
}

void Values::PlanPhis(Node piece) {
  const Node block = pieces_[piece].block;
  if (phis_.head(block).empty()) return;
  List<Node> forwarders;
  const bool keeps_phis = FindForwarders(piece, forwarders);
  // Provenance joins all that a variable ever holds, and any number may be part of a pointer.
  const bool may_share =
      !keeps_phis && variables_.size() >= kMostOwnVariables && !output_.MixesPointersAndNumbers();
  const std::optional<uint32_t> bank = may_share ? banks_.Choose(block) : std::nullopt;
  uint32_t place = 0;
  for (const Instruction& phi : phis_.head(block)) {
    if (phi.op != Op::Phi) continue;
    for (size_t at = 0; at + 1 < phi.count; at += 2) {
      const Node from = phis_.Source(block, phi[at + 1]);
      from_block_[from] = AtHand(from, phi[at]);
    }
    if (keeps_phis) {
      DividePhi(phi, piece, forwarders);
      continue;
    }
    // A predecessor may store and then go elsewhere, as whichever comes last stores again.
    const Id variable = bank && MayShare(phi.type) ? SharedVariable(*bank, place++, phi.type)
                                                   : NewVariable(phi.type);
    made_.Add(additions_[piece].phis, Load(phi.result, variable, phi));
    for (const Node from : function_.graph().predecessors(block)) {
      planned_stores_.push_back({from, variable});
      planned_stores_.push_back({from, from_block_[from]});
    }
  }
}

bool Values::MayShare(Id type) const {
  const Shape& shape = output_.shapes.Of(type);
  return !shape.has_handle && !shape.has_pointer;
}

Id Values::SharedVariable(uint32_t bank, uint32_t place, Id type) {
  Id& variable = shared_variables_[{bank, place, type}];
  return variable != 0 ? variable : variable = NewVariable(type);
}

Nodes Values::StoresOf(Node block) const {
  return planned_stores_.empty() ? Nodes() : stores_[block];
}

// Lists `piece`, and then the pieces between it and the old terminators that lead there. They form
// a tree, as each has one target. False if some piece on the way has more.
bool Values::FindForwarders(Node piece, List<Node>& forwarders) const {
  forwarders.push_back(piece);
  for (size_t at = 0; at < forwarders.size(); ++at) {
    for (const Node from : sources_[forwarders[at]]) {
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
    for (const Node from : sources_[forwarder]) {
      const Piece& source = pieces_[from];
      const Id value =
          source.ending == Piece::kTerminator ? from_block_[source.value] : from_piece_[from];
      operands.push_back(value);
      operands.push_back(labels_[from]);
      differs |= value != operands.front();
    }
    if (forwarder != piece && !differs) {
      from_piece_[forwarder] = operands.front();
      continue;
    }
    const Id result = forwarder == piece ? phi.result : NewValueLike(phi.result);
    made_.Add(additions_[forwarder].phis,
              module_.Make(Op::Phi, phi.type, result, operands, phi.origin));
    from_piece_[forwarder] = result;
  }
}

Id Values::NewVariable(Id type) {
  const auto size = static_cast<uint32_t>(
      std::min<int64_t>(output_.shapes.Of(type).size, std::numeric_limits<uint32_t>::max()));
  // Nothing uses what it starts with, and a pointer that may be null costs more.
  const bool is_flat = module_.HasFlatPointers() && IsPointerType(module_, type);
  const Id initializer = is_flat ? builder_.Global(Op::Undef, type, {}) : 0;
  const Instruction variable =
      module_.Make(Op::QVariable, builder_.Pointer(), module_.NewId(),
                   {Word(StorageClass::Function), 0, size, type, initializer});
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
  if (reloads_.empty()) return value;
  const auto reload = reloads_[block].find(value);
  return reload == reloads_[block].end() ? value : reload->second;
}

Instruction Values::InBlock(Node block, const Instruction& instruction) {
  if (additions_[homes_[block]].loads == kNoNode) return instruction;
  return MapIds(module_, instruction, [&](Id id) { return AtHand(block, id); });
}

void Values::EmitStoreOf(Id value) {
  const Output::Definition* const definition = DefinitionOf(value);
  if (definition != nullptr && definition->variable != 0)
    builder_.Store(value, {.pointer = definition->variable});
}

void Values::EmitPhis(Node piece) {
  made_.ForEach(additions_[piece].phis,
                [&](const Instruction& phi) { builder_.code.push_back(phi); });
}

void Values::EmitCode(Node piece) {
  const Additions& additions = additions_[piece];
  const Node block = pieces_[piece].block;
  EmitPhis(piece);
  if (additions.stores_results)
    made_.ForEach(additions.phis, [&](const Instruction& phi) { EmitStoreOf(phi.result); });
  made_.ForEach(additions.loads, [&](const Instruction& load) { builder_.code.push_back(load); });
  const std::span<const Instruction> old = function_.code(block);
  for (const Instruction& instruction : old.subspan(1, old.size() - 2)) {
    if (instruction.op == Op::Phi) continue;
    builder_.code.push_back(InBlock(block, instruction));
    if (additions.stores_results) EmitStoreOf(instruction.result);
  }
  for (Nodes rest = StoresOf(block); !rest.empty(); rest = rest.subspan(2))
    builder_.Store(rest[1], {.pointer = rest[0]});
}

}  // namespace qptr::ir::structure
