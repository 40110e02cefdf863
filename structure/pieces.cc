#include "structure/pieces.h"

#include <utility>

#include "structure/tables.h"

namespace qptr::ir::structure {
namespace {

// Until all are cut, pieces go by names: those of the steps, then the landings, then any others.
class Cutter {
 public:
  Cutter(const Steps& steps, const Constructs& constructs)
      : steps_(steps), constructs_(constructs), numbers_(steps.size() + constructs.size()) {
    // Few stops have more than one piece, and many landings have none.
    pieces_.reserve(numbers_.size() + numbers_.size() / 2);
  }

  std::vector<Piece> Run() && {
    for (const auto& [is_landing, number] : constructs_.stops()) {
      if (is_landing) {
        CutLanding(number);
      } else {
        CutStep(number);
      }
    }
    for (Piece& piece : pieces_) {
      for (Node& target : piece.targets) target = numbers_[target];
      if (piece.merge != kNoNode) piece.merge = numbers_[piece.merge];
      if (piece.continue_target != kNoNode) piece.continue_target = numbers_[piece.continue_target];
    }
    return std::move(pieces_);
  }

 private:
  Piece& piece() { return pieces_.back(); }

  Node NewName() {
    numbers_.push_back(0);
    return numbers_.size() - 1;
  }

  void Start(Node name) {
    numbers_[name] = pieces_.size();
    pieces_.emplace_back();
  }

  void ContinueInNewPiece() {
    const Node name = NewName();
    piece().targets.push_back(name);
    Start(name);
  }

  // A landing that only leads to its join is that join's piece.
  bool IsJoin(uint32_t construct) const {
    return constructs_[construct].join != kNoNode && !constructs_[construct].needs_state;
  }
  Node Landing(uint32_t construct) const {
    return IsJoin(construct) ? constructs_[construct].join : steps_.size() + construct;
  }

  void OpenSelection(uint32_t construct) {
    if (piece().merge != kNoNode) ContinueInNewPiece();
    piece().merge = Landing(construct);
  }

  void CutStep(Node number) {
    const Step& step = steps_[number];
    const Constructs::Place& place = constructs_.place(number);
    if (!std::exchange(awaits_header_, step.kind == Step::kLoop)) Start(number);
    if (step.kind == Step::kLoop) {
      piece().merge = Landing(place.own);
      piece().continue_target = step.value;
      return;
    }
    if (step.kind == Step::kBlock) piece().block = step.value;
    if (step.kind == Step::kSetEntry) piece().entry = step.value;
    if (place.scope != kNoNode) {
      OpenSelection(place.scope);
      piece().ending = Piece::kScope;
      ContinueInNewPiece();
    }
    if (place.own != kNoNode) OpenSelection(place.own);
    if (step.kind == Step::kBlock) piece().ending = Piece::kTerminator;
    if (step.kind == Step::kTestEntry) piece().ending = Piece::kEntryBelow;
    piece().value = step.value;
    CutEdges(number);
  }

  // The state is set before the branch, which does no harm to an edge that does not need it. An
  // edge gets a piece of its own if it needs another state, or if a switch may not name its
  // landing.
  void CutEdges(Node from) {
    const size_t source = pieces_.size() - 1;
    FetchTargetsAhead(steps_, from, [&](Node to) { return &constructs_.place(to); });
    for (const Node to : steps_[from].next) {
      const uint32_t landing = constructs_.FirstLanding(from, to);
      if (landing == kNoNode) {
        pieces_[source].targets.push_back(to);
        continue;
      }
      const bool needs_state = constructs_[landing].needs_state;
      size_t jumper = source;
      if ((needs_state && pieces_[source].state != kNoNode) ||
          (steps_[from].is_switch && landing != constructs_.place(from).own)) {
        const Node name = NewName();
        pieces_[source].targets.push_back(name);
        jumper = pieces_.size();
        Start(name);
      }
      if (needs_state) pieces_[jumper].state = constructs_.place(to).state;
      pieces_[jumper].targets.push_back(Landing(landing));
    }
  }

  void CutLanding(uint32_t number) {
    if (IsJoin(number)) return;
    const Construct& construct = constructs_[number];
    Start(Landing(number));
    if (number != construct.last) {
      piece().merge = Landing(number + 1);
      piece().ending = Piece::kStateEquals;
      piece().value = constructs_.place(construct.join).state;
      piece().targets = {construct.join, Landing(number + 1)};
      return;
    }
    const auto& exits = construct.exits;
    if (exits.empty()) return;
    // The farthest exit is tested first, and the nearest way needs no test.
    const size_t untested = construct.join == kNoNode ? 1 : 0;
    const Node nearest = untested == 0 ? construct.join : Landing(exits.front().construct);
    if (exits.size() == untested) piece().targets = {nearest};
    for (size_t at = exits.size(); at-- > untested;) {
      const Node below = at == untested ? nearest : NewName();
      piece().ending = Piece::kStateBelow;
      piece().value = exits[at].first_state;
      piece().targets = {below, Landing(exits[at].construct)};
      if (at != untested) Start(below);
    }
  }

  const Steps& steps_;
  const Constructs& constructs_;
  std::vector<Piece> pieces_;
  absl::InlinedVector<Node, 2 * kUsualSteps> numbers_;  // By name.
  bool awaits_header_ = false;  // A loop shares its piece with the step that comes next.
};

}  // namespace

std::vector<Piece> CutPieces(const Steps& steps, const Constructs& constructs) {
  return Cutter(steps, constructs).Run();
}

}  // namespace qptr::ir::structure
