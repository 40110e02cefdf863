#include "api/pipeline.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "api/describe.h"
#include "api/models.h"
#include "api/passes.h"
#include "io/assembly.h"
#include "io/dominance.h"
#include "io/input.h"
#include "io/reflection.h"
#include "io/validate.h"
#include "legalize/local_size.h"
#include "lift/lift.h"
#include "lower/lower.h"
#include "qptr/capabilities.h"
#include "qptr/dead_code.h"
#include "qptr/reader.h"
#include "qptr/text.h"
#include "qptr/verifier.h"
#include "qptr/writer.h"

namespace qptr {
namespace {

Problem ToPublic(ir::Problem problem) {
  switch (problem) {
    case ir::Problem::kMalformed:
      return Problem::kMalformed;
    case ir::Problem::kInexpressible:
      return Problem::kInexpressible;
    case ir::Problem::kInternal:
      return Problem::kInternal;
    case ir::Problem::kLimit:
      break;
  }
  return Problem::kLimit;
}

ir::PointerModel ToIr(const PointerModel& model) {
  ir::PointerModel result{.pointer_size = model.pointer_size, .bool_size = model.bool_size};
  if (model.default_layout == DefaultLayout::kStd430) result.layout = ir::DefaultLayout::kStd430;
  if (model.default_layout == DefaultLayout::kStd140) result.layout = ir::DefaultLayout::kStd140;
  return result;
}

ir::ProvenanceModel ToIr(const ProvenanceModel& model) {
  using Flow = ir::ProvenanceModel::Flow;
  ir::ProvenanceModel result{.has_fields = model.has_fields};
  if (model.flow == ProvenanceModel::Flow::kUnification) result.flow = Flow::kUnification;
  if (model.flow == ProvenanceModel::Flow::kCallSites) result.flow = Flow::kCallSites;
  return result;
}

ir::Limits ToIr(const Limits& limits) {
  return {.input_words = limits.input_bytes / 4,
          .ids = limits.ids,
          .type_depth = limits.type_depth,
          .call_depth = limits.call_depth,
          .growth = limits.growth};
}

ir::Target StageTarget(const Environment& environment, const Options& options) {
  const Target& flags = options.target;
  // Only Vulkan 1.0 is held to SPIR-V 1.0, and only there is the relaxed layout an extension.
  const bool after_vulkan_1_0 = environment.vulkan && environment.version > 0x10000;
  // Skipping the block rules leaves Vulkan's others, such as where a layout is forbidden. So it
  // stands for the loosest of them.
  ir::Target target{.vulkan = environment.vulkan,
                    .relaxed_block_layout = flags.relax_block_layout || after_vulkan_1_0,
                    .uniform_buffer_standard_layout = flags.uniform_buffer_standard_layout,
                    .scalar_block_layout = flags.scalar_block_layout || flags.skip_block_layout,
                    .workgroup_scalar_block_layout =
                        flags.workgroup_scalar_block_layout || flags.skip_block_layout,
                    .untyped_pointers = options.pointers == Pointers::kUntyped,
                    .local_size = options.local_size,
                    .version = environment.version,
                    .converts_kernels = after_vulkan_1_0,
                    .arguments = options.arguments == Arguments::kAddresses
                                     ? ir::Arguments::kAddresses
                                     : ir::Arguments::kBindings,
                    .stack_size = options.stack_size,
                    .checks_bounds = options.checks == Checks::kBounds};
  for (const std::string& name : options.allowed_capabilities) {
    if (const auto capability = ir::CapabilityNamed(name))
      target.allowed_capabilities.push_back(ir::Word(*capability));
  }
  if (const auto& buffer = options.trap_buffer) target.trap_buffer = {buffer->set, buffer->binding};
  return target;
}

ValidatorFlags ToValidatorFlags(const Target& target) {
  return {.relax_block_layout = target.relax_block_layout,
          .uniform_buffer_standard_layout = target.uniform_buffer_standard_layout,
          .scalar_block_layout = target.scalar_block_layout,
          .workgroup_scalar_block_layout = target.workgroup_scalar_block_layout,
          .skip_block_layout = target.skip_block_layout};
}

// What is wrong with the options, or nothing.
std::string CheckOptions(const Options& options) {
  const std::string& environment = options.target.environment;
  if (!environment.empty() && FindEnvironment(environment) == nullptr) {
    return absl::StrCat("there is no target environment '", environment, "'");
  }
  if (options.model.pointer_size != 8 && options.model.pointer_size != 4) {
    return absl::StrCat("the pointer size must be 8 or 4, not ", options.model.pointer_size);
  }
  if (options.model.bool_size != 4 && options.model.bool_size != 1) {
    return absl::StrCat("the bool size must be 4 or 1, not ", options.model.bool_size);
  }
  if (NameOf(options.provenance).empty()) return "there is no such model of provenance";
  if (options.local_size && std::ranges::count(*options.local_size, 0U) != 0) {
    return "each dimension of the local size must be at least 1";
  }
  for (const std::string& name : options.allowed_capabilities) {
    if (!ir::CapabilityNamed(name)) return absl::StrCat("there is no capability '", name, "'");
  }
  if (options.limits.type_depth > Limits::kMaxTypeDepth) {
    return absl::StrCat("the limit on type depth can be ", Limits::kMaxTypeDepth, " at most");
  }
  return "";
}

// Offsets in IR text were computed under the model that it records.
ir::Diagnostics CheckSameModel(const PointerModel& asked, const ir::PointerModel& recorded) {
  const ir::PointerModel wanted = ToIr(asked);
  const bool same = wanted.pointer_size == recorded.pointer_size &&
                    wanted.bool_size == recorded.bool_size && wanted.layout == recorded.layout;
  // The options say nothing of OpenCL's layout.
  if (same || asked == PointerModel{} || recorded.layout == ir::DefaultLayout::kOpenCl) return {};
  return {{.message = "the IR text was lowered under another pointer model",
           .hint = "choose the pointer model when you lower the module"}};
}

}  // namespace

Diagnostic ToPublic(ir::Diagnostic diagnostic) {
  return {.problem = ToPublic(diagnostic.problem),
          .message = std::move(diagnostic.message),
          .hint = std::move(diagnostic.hint),
          .instruction = std::move(diagnostic.instruction),
          .file = std::move(diagnostic.file),
          .line = diagnostic.line};
}

Pipeline::Pipeline(Options options, Hook hook)
    : options_(std::move(options)), hook_(std::move(hook)) {
  module_.model = ToIr(options_.model);
  module_.limits = ToIr(options_.limits);
  module_.provenance_model = ToIr(options_.provenance);
}

Pipeline::Pipeline(Pipeline&&) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&&) noexcept = default;
Pipeline::~Pipeline() = default;

bool Pipeline::Load(std::span<const uint32_t> words) {
  return Begin(words.size_bytes()) && Read([&] { return ir::ReadSpirv(words, module_); });
}

bool Pipeline::LoadBytes(std::string_view bytes) {
  return Begin(bytes.size()) && Read([&] { return ReadBytes(bytes); });
}

bool Pipeline::Lower() { return LowerKeeping(nullptr); }

bool Pipeline::LowerKeeping(ir::Shapes* shapes) {
  if (!last_stage_ && !failed_) {
    return Fail({.problem = Problem::kOptions, .message = "no module has been loaded"});
  }
  return RunStage(Stage::kLower, result_.statistics.lower, [&]() -> ir::Diagnostics {
    if (loaded_lowered_) return {};
    const bool keep = options_.interface == Interface::kKeep;
    return ir::Lower(module_, keep ? ir::Interface::kKeep : ir::Interface::kRecover, shapes);
  });
}

bool Pipeline::Prepare() {
  if (std::exchange(prepared_, true)) return !failed_;
  return BeginPasses() && RunPasses([&] { RunEach(PreparingPasses()); });
}

bool Pipeline::Legalize() {
  if (failed_ || last_stage_ >= Stage::kLegalize) return !failed_;
  const bool is_prepared = std::exchange(prepared_, true);
  const auto run = [&] {
    if (!is_prepared) RunEach(PreparingPasses());
    RunEach(ir::LegalizePasses());
  };
  return BeginPasses() && RunPasses(run) && EndStage(Stage::kLegalize);
}

bool Pipeline::Lift() {
  if (!Legalize() || last_stage_ == Stage::kLift) return !failed_;
  if (passes_->layout_state != ir::PassContext::LayoutState::kCarriedOut) {
    RunPasses([&] { RunEach(ir::LegalizePasses()); });
  }
  passes_.reset();
  return RunStage(Stage::kLift, result_.statistics.lift,
                  [&] { return ir::Lift(module_, target_, legalized_.layouts); });
}

bool Pipeline::RunPass(std::string_view name) {
  const std::vector<const ir::Pass*> passes = PassWithNeeds(name);
  if (passes.empty()) {
    return Fail(
        {.problem = Problem::kOptions, .message = absl::StrCat("there is no pass '", name, "'")});
  }
  return BeginPasses() && RunPasses([&] {
           for (const ir::Pass* pass : passes) RunAndInspect(*pass);
           if (!passes_->failed()) ir::ForgetUndefined(module_);
         });
}

bool Pipeline::Transform(absl::FunctionRef<ir::Diagnostics(ir::Module&)> pass) {
  return BeginPasses() && RunPasses([&] {
           passes_->Invalidate();
           legalized_.layouts = {};  // It may change types too, which no listed pass does.
           if (passes_->StopOn(pass(module_)) && !passes_->stopped()) {
             ir::ForgetUndefined(module_);
             passes_->StopOn(ir::Verify(module_));
           }
         });
}

bool Pipeline::BeginPasses() {
  if (failed_) return false;
  if (last_stage_ == Stage::kLift) {
    return Fail({.problem = Problem::kOptions, .message = "no pass can run after lifting"});
  }
  if (passes_) {
    // The caller has had the module since, and only a legalized one is known to be left alone.
    if (last_stage_ < Stage::kLegalize) passes_->Invalidate();
    return true;
  }
  if (last_stage_ && CheckCost(Checked::kInput)) {
    IfValidating([&] { return CheckDominance(module_); });
  }
  // Lowering's shapes serve again, unless someone may change the module in between.
  return LowerKeeping(hook_ ? nullptr : &legalized_.layouts.shapes());
}

bool Pipeline::RunPasses(absl::FunctionRef<void()> run) {
  Statistics& statistics = result_.statistics;
  Attempt(statistics.legalize, [&] {
    if (!passes_) passes_ = std::make_unique<ir::PassContext>(module_, target_, legalized_);
    if (!options_.statistics) passes_->analyses.StopTiming();
    run();
    return passes_->Finish();
  });
  for (ir::Diagnostic& warning : std::exchange(legalized_.warnings, {})) {
    result_.diagnostics.push_back(ToPublic(std::move(warning)));
    result_.diagnostics.back().problem = Problem::kWarning;
  }
  if (options_.statistics) {
    const ir::Statistics& counted = legalized_.statistics;
    statistics.legalize -= counted.analyze_seconds - statistics.analyze;
    statistics.analyze = counted.analyze_seconds;
    statistics.carriers = counted.carriers;
    statistics.tags = counted.tags;
    statistics.views = counted.views;
    statistics.functions_added = counted.functions_added;
  }
  return !failed_;
}

void Pipeline::RunEach(std::span<const ir::Pass> passes) {
  for (const ir::Pass& pass : passes) {
    if (pass_hook_ || verifies_each_pass_) {
      RunAndInspect(pass);
    } else {
      passes_->Run(pass);
    }
  }
}

void Pipeline::RunAndInspect(const ir::Pass& pass) {
  passes_->Run(pass);
  if (passes_->failed()) return;
  // Passes leave the names of what they remove to lifting, unless someone looks before that.
  if (pass_hook_ || verifies_each_pass_) ir::ForgetUndefined(module_);
  if (pass_hook_) pass_hook_(pass.name, module_);
  if (!verifies_each_pass_) return;
  ir::Diagnostics faults = ir::Verify(module_);
  for (ir::Diagnostic& fault : faults) {
    fault.problem = ir::Problem::kInternal;
    fault.message = absl::StrCat("after the pass '", pass.name, "', ", fault.message);
  }
  passes_->StopOn(std::move(faults));
}

Result Pipeline::Finish() {
  const auto write = [&] {
    result_.words = ir::WriteSpirv(module_);
    result_.statistics.instructions_out = CountInstructions();
    return ir::Diagnostics();
  };
  if (Lift() && Attempt(result_.statistics.write, [&] { return Describe(); }) &&
      CheckCost(Checked::kOutput) && Attempt(result_.statistics.write, write)) {
    IfValidating([&] { return Validate(); });
  }
  if (failed_) {
    result_.words.clear();
    result_.reflection = {};
  }
  if (environment_ != nullptr) result_.environment = environment_->name;
  return std::move(result_);
}

bool Pipeline::Begin(size_t input_bytes) {
  if (last_stage_ || failed_) {
    return Fail({.problem = Problem::kOptions, .message = "a pipeline loads one module"});
  }
  if (std::string fault = CheckOptions(options_); !fault.empty()) {
    return Fail({.problem = Problem::kOptions, .message = std::move(fault)});
  }
  if (input_bytes > options_.limits.input_bytes) {
    return Fail({.problem = Problem::kLimit,
                 .message = absl::StrCat("the input is larger than the limit of ",
                                         options_.limits.input_bytes, " bytes"),
                 .hint = "raise the limit with --max-input-bytes"});
  }
  environment_ = FindEnvironment(options_.target.environment);
  return true;
}

bool Pipeline::Read(Work read) {
  return RunStage(Stage::kRead, result_.statistics.read, [&] {
    ir::Diagnostics diagnostics = read();
    if (diagnostics.empty()) diagnostics = ChooseTarget();
    result_.statistics.instructions_in = CountInstructions();
    return diagnostics;
  });
}

bool Pipeline::RunStage(Stage stage, double& seconds, Work work) {
  if (failed_ || last_stage_ >= stage) return !failed_;
  last_stage_ = stage;
  return Attempt(seconds, work) && EndStage(stage);
}

bool Pipeline::EndStage(Stage stage) {
  last_stage_ = stage;
  if (!hook_) return true;
  double hook_seconds = 0;
  return Attempt(hook_seconds, [&] {
    const ir::Diagnostics diagnostics = hook_(stage, module_);
    return diagnostics.empty() && stage == Stage::kLower ? ir::Verify(module_) : diagnostics;
  });
}

bool Pipeline::Attempt(double& seconds, Work work) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = options_.statistics ? Clock::now() : Clock::time_point();
  try {
    for (ir::Diagnostic& diagnostic : work()) Fail(ToPublic(std::move(diagnostic)));
  } catch (const std::exception& exception) {
    // The stages throw nothing themselves, but the containers that they fill do.
    Fail({.problem = Problem::kLimit,
          .message = absl::StrCat("out of memory (", exception.what(), ")")});
  }
  if (options_.statistics) seconds += std::chrono::duration<double>(Clock::now() - start).count();
  return !failed_;
}

bool Pipeline::IfValidating(Work work) {
  return !failed_ && (!options_.validate || Attempt(result_.statistics.validate, work));
}

bool Pipeline::CheckCost(Checked checked) {
  const ValidationLimits limits{.validated_call_depth = options_.limits.validated_call_depth,
                                .validation_work = options_.limits.validation_work};
  return IfValidating([&] { return CheckValidationCost(module_, limits, checked); });
}

bool Pipeline::Fail(Diagnostic diagnostic) {
  result_.diagnostics.push_back(std::move(diagnostic));
  failed_ = true;
  return false;
}

ir::Diagnostics Pipeline::ReadBytes(std::string_view bytes) {
  if (IsBinary(bytes)) return ReadBinary(bytes, module_);
  if (ir::Diagnostics faults = CheckText(bytes); !faults.empty()) return faults;
  const std::string_view text = WithoutByteOrderMark(bytes);
  if (!ir::LooksLikeIr(text)) {
    version_guessed_ = environment_ == nullptr;
    return ReadAssembly(text, environment_, module_);
  }

  loaded_lowered_ = true;
  ir::Diagnostics diagnostics = ir::ParseModule(text, module_);
  if (diagnostics.empty()) diagnostics = CheckSameModel(options_.model, module_.model);
  return diagnostics.empty() ? ir::Verify(module_) : diagnostics;
}

ir::Diagnostics Pipeline::ChooseTarget() {
  const Environment& oldest = OldestEnvironment(module_);
  if (environment_ == nullptr) environment_ = &oldest;
  target_ = StageTarget(*environment_, options_);
  // Converting a Kernel gives it the target's version.
  if (module_.version > environment_->version &&
      !(module_.TargetsKernel() && target_.converts_kernels)) {
    return {
        {.message = absl::StrCat("the module is SPIR-V ", VersionName(module_.version), ", and ",
                                 environment_->name, " takes nothing later than ",
                                 VersionName(environment_->version)),
         .hint = environment_ == &oldest ? "" : absl::StrCat("use --target-env=", oldest.name)}};
  }
  return {};
}

ir::Diagnostics Pipeline::Describe() {
  result_.reflection = DescribeModule(module_);
  return options_.strip_reflection ? StripReflection(module_) : CheckReflectionFits(module_);
}

ir::Diagnostics Pipeline::Validate() {
  const auto validate = [&](const Environment& environment) {
    return ValidateOutput(result_.words, module_, environment, ToValidatorFlags(options_.target));
  };
  ir::Diagnostics faults = validate(*environment_);
  ir::Diagnostics unsized;
  if (!faults.empty() && environment_->vulkan) unsized = ir::CheckLocalSize(module_);
  if (!unsized.empty()) {
    faults = unsized;
  } else if (!faults.empty() && faults.front().problem != ir::Problem::kInternal &&
             version_guessed_) {
    absl::StrAppend(&faults.front().hint, "; if it is written for a later SPIR-V than ",
                    VersionName(module_.version), ", say so with --target-env");
  }
  if (faults.empty() || !options_.target.environment.empty() || !environment_->vulkan) {
    return faults;
  }

  // The environment was a guess, and only the validator knows all that each one rules out.
  const Environment& universal = UniversalEnvironment(module_.version);
  if (!validate(universal).empty()) return faults;
  for (const Environment& later : Environments()) {
    if (later.vulkan && &later > environment_ && validate(later).empty()) {
      environment_ = &later;
      return {};
    }
  }
  environment_ = &universal;
  Diagnostic warning = ToPublic(std::move(faults.front()));
  warning.problem = Problem::kWarning;
  warning.message =
      absl::StrCat("the module is valid for ", universal.name, ", but ", warning.message);
  if (unsized.empty()) warning.hint = "name the environment that you mean with --target-env";
  result_.diagnostics.push_back(std::move(warning));
  return {};
}

uint64_t Pipeline::CountInstructions() const {
  if (!options_.statistics) return 0;
  return std::ranges::count_if(module_.code, [](const ir::Instruction& instruction) {
    return instruction.op != ir::Op::Nop;
  });
}

}  // namespace qptr
