#include "checks/bounds.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "checks/allocations.h"
#include "checks/directory.h"
#include "checks/distances.h"
#include "checks/guards.h"
#include "checks/plan.h"
#include "checks/pointer_facts.h"
#include "checks/shadows.h"
#include "checks/web.h"
#include "qptr/builder.h"
#include "qptr/dead_code.h"
#include "qptr/flow_editor.h"
#include "qptr/function_view.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/shape.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

using checks::Check;

// Writes the code anew, with what pointers carry and with the checks.
class CheckWriter {
 public:
  CheckWriter(Builder& builder, FlowEditor& editor, checks::Directory& directory,
              checks::Shadows& shadows, checks::Guards& guards, std::span<const Check> checks)
      : builder_(builder),
        module_(builder.module()),
        editor_(editor),
        directory_(directory),
        shadows_(shadows),
        guards_(guards),
        checks_(checks) {}

  void Run() {
    builder_.Reserve();
    size_t copied = 0;
    for (const FunctionRange range : FunctionRanges(module_)) {
      const FunctionView view(module_, range);
      if (view.size() == 0 || module_.Exhausted()) continue;
      builder_.Copy(copied, range.begin);
      WriteFunction(view);
      copied = range.end;
    }
    builder_.Copy(copied, module_.code.size());
    editor_.Finish();
    builder_.Commit();
  }

 private:
  void WriteFunction(const FunctionView& view) {
    const FunctionRange range = view.range();
    const Instruction function = module_.code[range.begin];
    function_ = function.result;
    // The pass `traps` takes the merges from a function that traps, so its checks need none.
    const bool traps = !checks_.empty() && checks_.front().position < range.end;
    // It may now write Private memory.
    constexpr uint32_t kPromises =
        Word(spv::FunctionControlMask::Pure) | Word(spv::FunctionControlMask::Const);
    constexpr size_t kControl = as::Function::kFunctionControl;
    builder_.code.push_back(module_.With(function, kControl, function[kControl] & ~kPromises));
    builder_.Copy(range.begin + 1, view.block(0).begin);
    const size_t first_label = builder_.code.size();

    for (Node node = 0; node < view.size(); ++node) {
      const Block& block = view.block(node);
      const size_t body = block.begin + HeadSize(view.code(node));
      builder_.Copy(block.begin, body);
      if (node == 0) {
        builder_.origin = function.origin;
        directory_.Enter(function_);
        shadows_.Begin(CodeOf(module_, range), first_label);
      }
      for (size_t at = node == 0 ? range.begin : block.begin; at < body; ++at) {
        builder_.origin = module_.code[at].origin;
        shadows_.Define(module_.code[at]);
      }
      WriteBody(block, body, traps);
      builder_.Copy(block.terminator + 1,
                    node + 1 < view.size() ? view.block(node + 1).begin : range.end);
    }
    shadows_.End();
  }

  void WriteBody(const Block& block, size_t body, bool drops_merge) {
    bool has_sampled_image = false;
    for (size_t at = body; at <= block.terminator; ++at) {
      const Instruction& instruction = module_.code[at];
      builder_.origin = instruction.origin;
      for (; !checks_.empty() && checks_.front().position <= at; checks_ = checks_.subspan(1))
        guards_.Emit(checks_.front(), function_);
      if (StartsBlockEnd(instruction.op)) shadows_.EndBlock(block.label);
      if (drops_merge && IsMerge(instruction.op)) continue;
      shadows_.HandOver(instruction);
      directory_.Write(instruction);
      shadows_.Define(instruction);
      // A call that may trap will end its block, which a sampled image must not outlast.
      has_sampled_image |= instruction.op == Op::SampledImage;
      if (has_sampled_image && instruction.op == Op::FunctionCall) editor_.SplitBlock();
    }
  }

  Builder& builder_;
  Module& module_;
  FlowEditor& editor_;
  checks::Directory& directory_;
  checks::Shadows& shadows_;
  checks::Guards& guards_;
  std::span<const Check> checks_;  // Those that are still to be written.
  Id function_ = 0;
};

}  // namespace

Diagnostics CheckBounds(Module& module, const Target& target,
                        absl::FunctionRef<void(Module&)> prepare, CheckCounts* counts) {
  Reporter reporter(module);
  if (module.HasPhysicalPointers()) {
    reporter.Error(Problem::kInexpressible, {},
                   "a Kernel that stays a Kernel has no logical pointers to check",
                   "make it a shader with --target-env=vulkan1.1 or later, or leave out --checks");
    return reporter.Finish();
  }
  Shapes shapes(module);
  const checks::Allocations allocations(module, target, shapes);
  const checks::PointerFacts facts(module, target, allocations, prepare);
  if (module.Exhausted()) return reporter.Finish();
  checks::Web web(module, allocations, facts);

  const Id first_new = module.bound();
  Builder builder(module);
  checks::Distances distances(builder);
  checks::Directory directory(builder, target, allocations, facts, distances);
  CheckCounts uncounted;
  const std::vector<Check> plan = PlanChecks(module, shapes, allocations, facts, web, directory,
                                             counts != nullptr ? *counts : uncounted);
  if (plan.empty()) return {};
  checks::Shadows shadows(builder, allocations, facts, web, distances, directory);
  directory.FinishPlans();

  FlowEditor editor(builder);
  checks::Guards guards(builder, editor, allocations, facts, web, distances, directory, shadows);
  CheckWriter(builder, editor, directory, shadows, guards, plan).Run();
  if (!module.Exhausted())
    RemoveDeadValues(module, [&](const Instruction& value) { return value.result >= first_new; });
  return reporter.Finish();
}

}  // namespace qptr::ir
