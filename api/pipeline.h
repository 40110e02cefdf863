// The stages in order, one step at a time, for tools that work on the IR between them.
//
// This header exposes the IR, and changes with it. It is not installed.
//
//   Pipeline pipeline(options);
//   if (pipeline.LoadBytes(file) && pipeline.Lower()) Inspect(pipeline.module());
//   Result result = pipeline.Finish();

#ifndef QPTR_API_PIPELINE_H_
#define QPTR_API_PIPELINE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "api/qptr.h"
#include "io/environment.h"
#include "io/validation_cost.h"
#include "legalize/legalize.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr {

namespace ir {
struct Pass;
class PassContext;
}  // namespace ir

Diagnostic ToPublic(ir::Diagnostic diagnostic);

enum class Stage : uint8_t { kRead, kLower, kLegalize, kLift };

// Takes one module through the stages. Load it first. Each later step runs those before it that
// have not run, and returns false once any step has failed.
class Pipeline {
 public:
  // Runs after each stage, and stops the pipeline by returning diagnostics. It may change the
  // module after kLower, which is then verified again. To change it later, use Transform.
  using Hook = std::function<ir::Diagnostics(Stage, ir::Module&)>;
  // Runs after each pass, with its name.
  using PassHook = std::function<void(std::string_view, const ir::Module&)>;

  explicit Pipeline(Options options, Hook hook = nullptr);
  Pipeline(Pipeline&&) noexcept;
  Pipeline& operator=(Pipeline&&) noexcept;
  ~Pipeline();

  void AfterEachPass(PassHook hook) { pass_hook_ = std::move(hook); }
  // Makes a pass that leaves a module that does not verify an error, as Problem::kInternal.
  void VerifyEachPass() { verifies_each_pass_ = true; }

  // Reads a binary module of either byte order.
  bool Load(std::span<const uint32_t> words);
  // Reads a binary module, assembly or IR text. The last is lowered already.
  bool LoadBytes(std::string_view bytes);

  bool Lower();
  // The first part of Legalize: the passes that come before those of ir::Legalize.
  bool Prepare();
  bool Legalize();
  bool Lift();

  // Each of these may come at any point between lowering and lifting. If the module is legalized
  // and they change it, lifting finds its layouts again.
  //
  // Runs a pass that `qptr opt --list-passes` names, after those that it needs.
  bool RunPass(std::string_view name);
  // Runs a pass of the caller's own, and verifies the module.
  bool Transform(absl::FunctionRef<ir::Diagnostics(ir::Module&)> pass);

  // Writes the module and validates it, or gives what went wrong. Call it once, and last.
  Result Finish();

  ir::Module& module() { return module_; }
  const ir::Target& target() const { return target_; }           // Set by loading.
  const ir::Legalized& legalized() const { return legalized_; }  // Set by Legalize.
  const std::vector<Diagnostic>& diagnostics() const { return result_.diagnostics; }
  const Statistics& statistics() const { return result_.statistics; }

 private:
  using Work = absl::FunctionRef<ir::Diagnostics()>;

  bool Begin(size_t input_bytes);
  bool Read(Work read);
  bool LowerKeeping(ir::Shapes* shapes);
  bool BeginPasses();
  bool RunPasses(absl::FunctionRef<void()> run);
  void RunAndInspect(const ir::Pass& pass);
  void RunEach(std::span<const ir::Pass> passes);
  bool RunStage(Stage stage, double& seconds, Work work);
  bool EndStage(Stage stage);
  bool Attempt(double& seconds, Work work);
  bool IfValidating(Work work);
  bool CheckCost(Checked checked);
  bool Fail(Diagnostic diagnostic);
  ir::Diagnostics ReadBytes(std::string_view bytes);
  ir::Diagnostics ChooseTarget();
  ir::Diagnostics Describe();
  ir::Diagnostics Validate();
  uint64_t CountInstructions() const;

  Options options_;
  Hook hook_;
  PassHook pass_hook_;
  ir::Module module_;
  const Environment* environment_ = nullptr;
  ir::Target target_;
  ir::Legalized legalized_;
  std::unique_ptr<ir::PassContext> passes_;  // From the first pass on.
  Result result_;
  std::optional<Stage> last_stage_;
  bool verifies_each_pass_ = false;
  bool prepared_ = false;
  bool loaded_lowered_ = false;
  bool version_guessed_ = false;
  bool failed_ = false;
};

}  // namespace qptr

#endif  // QPTR_API_PIPELINE_H_
