#include "tests/fuzz/programs/check.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "api/pipeline.h"
#include "interpret/compare.h"
#include "tests/fuzz/option_bits.h"

namespace qptr::fuzz {
namespace {

using absl::StrCat;

template <typename AnyDiagnostic>
std::string Say(const std::string& stage, const AnyDiagnostic& diagnostic) {
  return StrCat(stage, ": ", diagnostic.message, "\n", diagnostic.instruction);
}

// Every value of four bytes may be an address, which leaves none to stand for a logical pointer.
bool IsTooNarrow(const Diagnostic& refusal, const Options& options) {
  return options.model.pointer_size == 4 && refusal.problem == Problem::kInexpressible &&
         refusal.message.starts_with("four bytes cannot hold this pointer");
}

}  // namespace

std::string Check(const Program& program) {
  Pipeline original(program.options);
  if (!original.LoadBytes(program.assembly)) return Say("reading", original.diagnostics().front());
  std::vector<uint32_t> words = original.module().input;
  if (!original.Lower()) return Say("lowering", original.diagnostics().front());

  Options options = program.options;
  for (const std::string output : {"output", "second output"}) {
    Result result = Legalize(words, options);
    if (!result.ok()) {
      if (IsTooNarrow(result.diagnostics.front(), options)) return "";
      const interpret::Trial alone =
          interpret::Compare(original.module(), original.module(), program.job, {});
      if (alone.verdict != interpret::Trial::kSame) return Say("bad program", alone.reason);
      return Say("no " + output, result.diagnostics.front());
    }
    words = std::move(result.words);
    options.model = {};
    Pipeline legalized(options);
    if (!legalized.Load(words) || !legalized.Lower()) {
      return Say("lowering the " + output, legalized.diagnostics().front());
    }
    // Short turns put another invocation between the load and the store of a word that is shared.
    const interpret::Trial trial =
        interpret::Compare(original.module(), legalized.module(), program.job, {.turn = 1});
    if (trial.verdict != interpret::Trial::kSame) {
      return Say(trial.is_about_second ? "wrong " + output : "bad program", trial.reason);
    }
  }
  return "";
}

std::string Describe(const Program& program, const std::string& failure, const std::string& name) {
  Options again = program.options;
  again.model = {};
  return StrCat("; ", absl::StrReplaceAll(failure, {{"\n", "\n; "}}), "\n", "; qptr legalize ",
                name, ".spvasm -o first.spv", FlagsOf(program.options), "\n",
                "; qptr legalize first.spv -o second.spv", FlagsOf(again), "\n", "; qptr compare ",
                name, ".spvasm first.spv --inputs ", name, ".json --turn 1",
                FlagsOf({.model = program.options.model}), "\n", CommentFor(program.options),
                program.assembly);
}

}  // namespace qptr::fuzz
