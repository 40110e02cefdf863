#include "analyze/analyses.h"

#include <chrono>
#include <utility>

namespace qptr::ir {
namespace {

// Adds the time until its end to a total, if there is one.
class Stopwatch {
 public:
  explicit Stopwatch(std::optional<double>& seconds) : seconds_(seconds) {
    if (seconds_) start_ = Clock::now();
  }
  ~Stopwatch() {
    if (seconds_) *seconds_ += std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<double>& seconds_;
  Clock::time_point start_;
};

}  // namespace

const Pointers& Analyses::pointers() {
  if (!pointers_) {
    const Stopwatch stopwatch(seconds_);
    pointers_ = std::make_unique<Pointers>(module_);
  }
  return *pointers_;
}

const Provenance& Analyses::provenance() {
  if (!provenance_) {
    const Pointers& known = pointers();
    const Stopwatch stopwatch(seconds_);
    provenance_ = std::make_unique<Provenance>(module_, known.calls, known.roots);
  }
  return *provenance_;
}

const HandleMoves& Analyses::handle_moves() {
  if (!handle_moves_) handle_moves_.emplace(module_, pointers());
  return *handle_moves_;
}

void Analyses::FindLayouts(const Target& target, Layouts& layouts) {
  pointers();
  provenance_.reset();
  const Stopwatch stopwatch(seconds_);
  layouts.Analyze(module_, target, std::move(pointers_));
}

void Analyses::Invalidate() {
  handle_moves_.reset();
  provenance_.reset();
  pointers_.reset();
}

}  // namespace qptr::ir
