#include "legalize/pass.h"

#include <algorithm>
#include <utility>

namespace qptr::ir {
namespace {

size_t CountFunctions(const Module& module) {
  return std::ranges::count(module.code, Op::Function, &Instruction::op);
}

}  // namespace

PassContext::PassContext(Module& module, const Target& target, Legalized& out)
    : module(module),
      target(target),
      out(out),
      analyses(module),
      reporter(module),
      functions_(CountFunctions(module)),
      earlier_seconds_(out.statistics.analyze_seconds) {}

bool PassContext::IsInScope(const Pass& pass) const {
  if (pass.scope == Pass::kKernelToShader) return module.TargetsKernel() && target.converts_kernels;
  return pass.scope == Pass::kAnyModule || !module.HasPhysicalPointers();
}

bool PassContext::Run(const Pass& pass) {
  if (stopped() || !IsInScope(pass)) return false;
  const LayoutState before = layout_state;
  if (!pass.run(*this)) return false;
  // These change types too.
  if (pass.scope == Pass::kKernelToShader && out.layouts.shapes().module() != nullptr)
    out.layouts = {};
  // Only the pass that moves the layouts on keeps them in step with its changes.
  if (layout_state == before) Invalidate();
  return true;
}

void PassContext::Invalidate() {
  analyses.Invalidate();
  layout_state = LayoutState::kUnknown;
}

bool PassContext::StopOn(Diagnostics errors) {
  if (errors.empty()) return true;
  fatal_ = std::move(errors);
  return false;
}

Diagnostics PassContext::Finish() {
  const size_t functions = layout_state == LayoutState::kUnknown
                               ? CountFunctions(module)
                               : out.layouts.calls().functions().size();
  out.statistics.functions_added += functions - std::min(functions, functions_);
  functions_ = functions;
  out.statistics.analyze_seconds = earlier_seconds_ + analyses.seconds();
  return fatal_.empty() ? reporter.Finish() : std::exchange(fatal_, {});
}

}  // namespace qptr::ir
