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
#include <optional>
#include <span>
#include <string_view>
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

Diagnostic ToPublic(ir::Diagnostic diagnostic);

enum class Stage : uint8_t { kRead, kLower, kLegalize, kLift };

// Takes one module through the stages. Load it first. Each later step runs those before it that
// have not run, and returns false once any step has failed.
class Pipeline {
 public:
  // Runs after each stage, and stops the pipeline by returning diagnostics. It may change the
  // module after kLower, which is then verified again. The facts that lifting uses are fixed later.
  using Hook = std::function<ir::Diagnostics(Stage, ir::Module&)>;

  explicit Pipeline(Options options, Hook hook = nullptr);

  // Reads a binary module of either byte order.
  bool Load(std::span<const uint32_t> words);
  // Reads a binary module, assembly or IR text. The last is lowered already.
  bool LoadBytes(std::string_view bytes);

  bool Lower();
  bool Legalize();
  bool Lift();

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
  bool RunStage(Stage stage, double& seconds, Work work);
  bool Attempt(double& seconds, Work work);
  bool IfValidating(Work work);
  bool CheckCost(Checked checked);
  bool Fail(Diagnostic diagnostic);
  ir::Diagnostics ReadBytes(std::string_view bytes);
  ir::Diagnostics ChooseTarget();
  ir::Diagnostics Validate();
  uint64_t CountInstructions() const;

  Options options_;
  Hook hook_;
  ir::Module module_;
  const Environment* environment_ = nullptr;
  ir::Target target_;
  ir::Legalized legalized_;
  Result result_;
  std::optional<Stage> last_stage_;
  bool loaded_lowered_ = false;
  bool version_guessed_ = false;
  bool failed_ = false;
};

}  // namespace qptr

#endif  // QPTR_API_PIPELINE_H_
