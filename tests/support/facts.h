// Holds what the analysis says of each pointer against what the interpreter sees.

#ifndef QPTR_TESTS_SUPPORT_FACTS_H_
#define QPTR_TESTS_SUPPORT_FACTS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "analyze/layouts.h"
#include "analyze/provenance.h"
#include "interpret/interpreter.h"
#include "qptr/module.h"

namespace qptr::test {

class FactChecker {
 public:
  // Prepares a lowered module as legalizing does, and analyzes it. The module may be specialized
  // afterwards, since the facts must hold at every value.
  explicit FactChecker(ir::Module& module);

  // Runs the module, with a fill of its own.
  std::optional<interpret::Fault> Run(interpret::Settings settings, interpret::Job& job);

  // Whether the facts of a value allow this pointer.
  bool Allows(const interpret::Sighting& pointer) const;

  // Describes the first pointer that they did not allow. It counts only if the run had no fault.
  const std::string& unsound() const { return unsound_; }
  uint64_t pointers_seen() const { return pointers_seen_; }

 private:
  bool StandsFor(ir::Id root, ir::Id variable) const;
  std::string Describe(const interpret::Sighting& pointer) const;

  const ir::Module& module_;
  const ir::Pointers pointers_;
  const ir::Provenance provenance_;
  std::string unsound_;
  uint64_t pointers_seen_ = 0;
};

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_FACTS_H_
