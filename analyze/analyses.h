// Internal: the facts that passes share, each found when it is first asked for.

#ifndef QPTR_ANALYZE_ANALYSES_H_
#define QPTR_ANALYZE_ANALYSES_H_

#include <memory>
#include <optional>

#include "analyze/handle_moves.h"
#include "analyze/layouts.h"
#include "analyze/provenance.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

class Analyses {
 public:
  explicit Analyses(const Module& module) : module_(module) {}

  const Pointers& pointers();
  // Needs what the passes `constants` and `copies` leave.
  const Provenance& provenance();
  // Needs what `copies` leaves.
  const HandleMoves& handle_moves();
  // Hands `layouts` the facts that it builds on and then keeps up to date, so they go from here.
  void FindLayouts(const Target& target, Layouts& layouts);

  // Drops every fact. Whoever changes the module calls this before asking again.
  void Invalidate();

  // The time that finding facts has taken in all.
  double seconds() const { return seconds_.value_or(0); }
  // For whoever will not ask: beside a small module, the clock is slow to read.
  void StopTiming() { seconds_.reset(); }

 private:
  const Module& module_;
  std::unique_ptr<Pointers> pointers_;
  std::unique_ptr<Provenance> provenance_;
  std::optional<HandleMoves> handle_moves_;
  std::optional<double> seconds_ = 0;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ANALYSES_H_
