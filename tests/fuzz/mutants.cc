#include "tests/fuzz/mutants.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "api/pipeline.h"
#include "interpret/compare.h"
#include "interpret/job_json.h"
#include "interpret/specialize.h"
#include "qptr/operations.h"
#include "qptr/shape.h"
#include "qptr/writer.h"
#include "tests/fuzz/option_bits.h"
#include "tests/support/audit.h"
#include "tests/support/case.h"
#include "tests/support/facts.h"
#include "tests/support/interpreted.h"
#include "tests/support/words.h"

namespace qptr::fuzz {
namespace {

constexpr std::string_view kMarker = "; fuzz-job-v1\n", kLaunchMarker = "; fuzz-launch-v1\n";
// A mutant may loop for ever, or have a vast array.
constexpr uint32_t kSteps = 100'000, kMemory = 1 << 22;

// The rest of the string that starts with `marker`, if there is one.
std::string_view TextAfter(std::string_view marker, std::string_view input) {
  const size_t start = input.find(marker);
  if (start == std::string_view::npos) return {};
  input.remove_prefix(start + marker.size());
  return input.substr(0, input.find('\0'));
}

std::string WithText(std::string_view module, const std::string& text) {
  Pipeline pipeline({});
  if (!pipeline.LoadBytes(module)) return "";
  ir::Module& read = pipeline.module();
  read.strings.push_back(read.Make(ir::Op::SourceExtension, 0, 0, ir::EncodeString(text)));
  test::Words words = ir::WriteSpirv(read);
  words[kOptionsWord] = test::WordsOf(module)[kOptionsWord];
  return test::BytesOf(words);
}

// A Kernel's says nothing.
std::optional<test::Case> HeaderOf(std::string_view input) {
  if (!TextAfter(kLaunchMarker, input).empty()) return test::Case();
  const std::string_view text = TextAfter(kMarker, input);
  const auto header = test::Case::Parse(std::string(text));
  return header.ok() && !text.empty() ? std::optional(*header) : std::nullopt;
}

std::optional<interpret::Job> JobOf(std::string_view input, const test::Case& header,
                                    const ir::Module& module) {
  if (const std::string_view json = TextAfter(kLaunchMarker, input); !json.empty()) {
    std::string error;
    return interpret::ParseJob(json, module.model.pointer_size, error);
  }
  const absl::StatusOr<interpret::Job> job = test::ToInterpreter(header.job);
  return job.ok() ? std::optional(*job) : std::nullopt;
}

bool LowerSpecialized(Pipeline& pipeline, std::string_view module, const test::Case& header) {
  return pipeline.LoadBytes(module) &&
         interpret::Specialize(pipeline.module(), header.specialization).empty() &&
         pipeline.Lower();
}

// Bytes in place of a type that has none, such as a function's, mean nothing.
bool HasHandles(const ir::Module& module) {
  ir::Shapes shapes(module);
  return std::ranges::any_of(module.globals, [&](const ir::Instruction& global) {
    return global.op == ir::Op::QVariable && ir::VariableOp(global).declared != 0 &&
           shapes.Of(ir::VariableOp(global).declared).has_handle;
  });
}

// A host binds at least what a block declares, and a mutant may declare more than its case did.
void FitBuffers(const ir::Module& module, interpret::Job& job) {
  for (const ir::Instruction& global : module.globals) {
    if (global.op != ir::Op::QVariable) continue;
    const ir::VariableOp variable(global);
    const size_t size = ir::RoundUp(std::min(variable.size, kMemory), 4);
    for (interpret::Buffer& buffer : job.buffers) {
      if (variable.storage == ir::StorageClass::PushConstant
              ? buffer.kind != interpret::Buffer::kPushConstants
              : !ir::IsBufferClass(variable.storage) ||
                    buffer.binding != interpret::Binding::Of(module, global.result)) {
        continue;
      }
      buffer.bytes.resize(std::max(buffer.bytes.size(), size));
    }
  }
}

std::string FindUnsoundFact(std::string_view input, const Options& options,
                            const test::Case& header, interpret::Job job) {
  const auto facts = test::FactChecker::Load(input, options, header.specialization);
  if (!facts.ok() || (*facts)->Run({.steps = kSteps, .memory = kMemory}, job)) return "";
  return (*facts)->unsound();
}

}  // namespace

std::string WithJob(std::string_view module, std::string_view source) {
  std::string header(kMarker);
  for (const std::string_view line : absl::StrSplit(source, '\n')) {
    if (line.starts_with("; ") || line.starts_with("// ")) absl::StrAppend(&header, line, "\n");
  }
  return WithText(module, header);
}

std::string WithLaunch(std::string_view module, const interpret::Job& job) {
  return WithText(module, absl::StrCat(kLaunchMarker, interpret::PrintJob(job)));
}

Verdict JudgeMutant(std::string_view input) {
  const std::optional<test::Case> header = HeaderOf(input);
  Options options = OptionsOf(input);
  options.validate = true;
  options.strip_reflection = false;
  options.model.pointer_size = 8;  // As the cases' addresses have.
  Pipeline original(options);
  if (!header || !LowerSpecialized(original, input, *header) || HasHandles(original.module()))
    return {};
  std::optional<interpret::Job> job = JobOf(input, *header, original.module());
  const Result result = LegalizeBytes(input, options);
  if (!job || !result.ok()) return {};
  FitBuffers(original.module(), *job);

  const auto found = [&](const auto&... words) {
    return Verdict{true, absl::StrCat(words..., "\n  flags:", FlagsOf(options))};
  };
  if (const std::string broken = test::Audit(input, result.words, options); !broken.empty())
    return found(broken);
  Pipeline legalized({.target = options.target});
  if (!LowerSpecialized(legalized, test::BytesOf(result.words), *header)) {
    return found("the output is not lowered: ", legalized.diagnostics().front().message);
  }
  const interpret::Trial trial = interpret::Compare(original.module(), legalized.module(), *job,
                                                    {.steps = kSteps, .memory = kMemory});
  if (trial.verdict == interpret::Trial::kInconclusive) return {};
  if (trial.verdict == interpret::Trial::kDifferent) {
    return found("wrong output: ", trial.reason.message, "\n  ", trial.reason.instruction);
  }
  const std::string unsound = FindUnsoundFact(input, options, *header, *job);
  return unsound.empty() ? Verdict{.was_compared = true} : found("unsound fact: ", unsound);
}

}  // namespace qptr::fuzz
