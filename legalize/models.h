// Keeps the choice of a model of provenance from changing which modules convert. Internal.
//
// What a coarser model adds to a pointer is as a choice that is never taken, and so is right. But
// the target may have no way to say it, or it may be another entry point's. So a model other than
// inclusion is first tried on a draft, and inclusion takes over if that fails. Inclusion also
// decides which stores are refused, which accesses are warned of, and which pointers are addresses.

#ifndef QPTR_LEGALIZE_MODELS_H_
#define QPTR_LEGALIZE_MODELS_H_

#include <optional>
#include <span>

#include "analyze/provenance.h"
#include "legalize/pass.h"

namespace qptr::ir {

// The facts about a module, each solved when it is first asked for. It must not change meanwhile.
class ModelFacts {
 public:
  explicit ModelFacts(PassContext& context) : context_(context) {}

  // Under inclusion, whatever the module's model is.
  const Provenance& ForDiagnostics();
  // Under the module's model, but with no address that would make the output need more of a device.
  const Provenance& ForFlow();

 private:
  PassContext& context_;
  std::optional<Provenance> inclusion_;
  std::optional<Provenance> chosen_;
};

// Gives the module the default model, with a warning, if it would not convert under its own.
// `rest` are the passes that follow the separation of entry points, from `flow` on. Says whether
// the model changed.
bool SettleModel(PassContext& context, std::span<const Pass> rest);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_MODELS_H_
