#include "tests/fuzz/programs/check.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "api/pipeline.h"
#include "interpret/compare.h"
#include "interpret/specialize.h"
#include "simplify/trap_table.h"
#include "tests/fuzz/option_bits.h"
#include "tests/fuzz/programs/outside.h"
#include "tests/fuzz/reference/evaluate.h"
#include "tests/support/audit.h"
#include "tests/support/case.h"
#include "tests/support/facts.h"
#include "tests/support/words.h"

namespace qptr::fuzz {
namespace {

using absl::StrCat;
using interpret::Job;

template <typename AnyDiagnostic>
std::string Say(const std::string& stage, const AnyDiagnostic& diagnostic) {
  return StrCat(stage, ": ", diagnostic.message, "\n", diagnostic.instruction);
}

// Every value of four bytes may be an address, which leaves none to stand for a logical pointer.
bool IsTooNarrow(const Diagnostic& refusal, const Options& options) {
  return options.model.pointer_size == 4 &&
         refusal.message.starts_with("four bytes cannot hold this pointer");
}

bool TellsOfFallback(const Diagnostic& warning) {
  return warning.message.starts_with("inclusion replaces the chosen model");
}

interpret::Specialization SpecializationOf(const Program& program) {
  const std::string comments = program.assembly.substr(0, program.assembly.find("OpCapability"));
  return test::Case::Parse(comments).value_or(test::Case()).specialization;
}

std::optional<std::string> FindDifference(const Job& expected, Job found) {
  for (size_t number = 0; number < found.buffers.size(); ++number) {
    if (found.buffers[number].name.starts_with(kHoldsPointers))
      found.buffers[number] = expected.buffers[number];
  }
  return interpret::FindDifference(expected, found);
}

class Checker {
 public:
  Checker(const Program& program, const Checking& checking)
      : program_(program),
        checking_(checking),
        totals_(checking.totals != nullptr ? *checking.totals : ignored_totals_),
        specialization_(SpecializationOf(program)) {}

  std::string Run() {
    Pipeline input(program_.options);
    if (!input.LoadBytes(program_.assembly)) return Say("reading", input.diagnostics().front());
    words_ = input.module().input;
    if (program_.job.launch || program_.options.stack_size || HasChecks()) {
      lowered_.emplace(program_.options);
      if (lowered_->Load(words_)) interpret::Specialize(lowered_->module(), specialization_);
      if (!lowered_->Lower()) return Say("lowering", lowered_->diagnostics().front());
    }
    if (HasChecks()) return CheckStrays(input.module());
    for (const ir::Instruction& entry : input.module().entry_points) {
      if (entry.op != ir::Op::EntryPoint) continue;
      Expectation& expected = expectations_.emplace_back(
          Expectation{std::string(ir::DecodeString(entry.operands(2))), program_.job});
      has_trapped_ = false;
      const std::string error = Evaluate(expected.entry_point, 0x3C, expected.job);
      totals_.trapped += has_trapped_ ? 1 : 0;
      if (!error.empty()) return "bad program: " + error;
      ++totals_.entry_points;
    }
    std::string failure = checking_.command.empty() ? CheckLowered() : "";
    if (failure.empty()) failure = CheckOutputs();
    return failure.empty() || HasOneResult() ? failure : "bad program: it has no one result";
  }

 private:
  struct Expectation {
    std::string entry_point;
    Job job;
  };

  bool HasChecks() const { return program_.options.checks != Checks::kNone; }

  Result LegalizeAnywhere(const std::vector<uint32_t>& words, const Options& options) const {
    return checking_.command.empty() ? Legalize(words, options)
                                     : LegalizeOutside(checking_.command, words, options);
  }

  std::string CheckStrays(const ir::Module& input) {
    const Result result = LegalizeAnywhere(words_, program_.options);
    if (!result.ok()) {
      if (!IsTooNarrow(result.diagnostics.front(), program_.options))
        return Say("no output", result.diagnostics.front());
      ++totals_.too_narrow;
      return "";
    }
    ++totals_.outputs;
    Pipeline output({.target = program_.options.target});
    if (output.Load(result.words)) interpret::Specialize(output.module(), specialization_);
    if (!output.Lower()) return Say("lowering the output", output.diagnostics().front());
    for (const ir::Instruction& entry : input.entry_points) {
      if (entry.op != ir::Op::EntryPoint) continue;
      const std::string name(ir::as::EntryPoint(entry).name());
      ++totals_.entry_points;
      if (const std::string failure = CompareTraps(input, output.module(), name); !failure.empty())
        return StrCat(failure, "\nin ", name);
    }
    return test::Audit(words_, result.words, program_.options);
  }

  // Invocations take their turns in the same order in both, so the first to stray is the same.
  std::string CompareTraps(const ir::Module& input, const ir::Module& output,
                           const std::string& entry_point) {
    // The interpreter gives a Kernel the addresses of its buffers in any case.
    const bool has_addresses =
        !program_.job.launch || program_.options.arguments == Arguments::kAddresses;
    bool is_address = false, has_aborted = false;
    const auto watch = [&](const interpret::Sighting& seen) {
      is_address |= has_addresses && seen.is_address && seen.value < input.spellings.size() &&
                    input.spellings[seen.value].starts_with(kAimed);
    };
    const auto note = [&](const ir::Instruction&) { has_aborted = true; };
    Job expected = program_.job, job = program_.job;
    const auto stray =
        interpret::Run(lowered_->module(),
                       {.entry_point = entry_point, .watch = watch, .on_trap = note}, expected);
    if (stray && stray->kind != interpret::Fault::kUndefined)
      return Say("bad program", stray->diagnostic);
    totals_.trapped += has_aborted ? 1 : 0;
    if (stray && has_aborted) return "";  // The buffer records only the first trap.

    job.Add("traps", ir::kTrapBufferBytes).binding = {kTrapBuffer.set, kTrapBuffer.binding};
    const auto fault = interpret::Run(output, {.entry_point = entry_point, .fill = 0xA5}, job);
    const uint64_t code = job.buffers.back().Read(0, sizeof(uint32_t));
    job.buffers.pop_back();
    const std::vector<ir::TrapSite> sites =
        ir::ReadTrapTable(output).value_or(ir::TrapTable()).sites;
    const auto site = std::ranges::find(sites, code, &ir::TrapSite::code);
    const bool is_caught = site != sites.end() && site->kind >= ir::TrapKind::kOutOfBounds;
    if (!stray) {
      if (fault) return Say("wrong output", fault->diagnostic);
      if (is_caught) return StrCat("needless trap: ", site->message, "\non line ", site->line);
      const auto difference = fuzz::FindDifference(expected, job);
      return difference ? "wrong output: " + *difference : "";
    }
    if (is_caught && site->line == stray->diagnostic.line) {
      ++totals_.strays;
    } else if (is_address) {
      ++totals_.unseen;
    } else {
      return StrCat(
          Say("missed stray", stray->diagnostic), "\non line ", stray->diagnostic.line,
          site != sites.end() ? StrCat(", but on ", site->line, ": ", site->message) : "");
    }
    return "";
  }

  std::string Evaluate(const std::string& entry_point, uint8_t fill, Job& job) {
    if (lowered_) {
      const auto note = [&](const ir::Instruction&) { has_trapped_ = true; };
      const auto fault = interpret::Run(
          lowered_->module(), {.entry_point = entry_point, .fill = fill, .on_trap = note}, job);
      return fault ? Say("the interpreter", fault->diagnostic) : "";
    }
    return reference::Evaluate(words_, {program_.options.model, entry_point, specialization_, fill},
                               job);
  }

  // The generator promises this, but a program that has been reduced may not keep it.
  bool HasOneResult() {
    for (const Expectation& expected : expectations_) {
      for (const uint8_t fill : {0x00, 0xFF, 0x01, 0xA5}) {
        Job job = program_.job;
        if (!Evaluate(expected.entry_point, fill, job).empty() ||
            fuzz::FindDifference(expected.job, job)) {
          return false;
        }
      }
    }
    return true;
  }

  template <typename Runner>
  std::string RunAll(const std::string& subject, const Runner& run) const {
    for (const auto& [entry_point, expected] : expectations_) {
      Job job = program_.job;
      // Short turns put another invocation between the load and the store of a word that is shared.
      if (const auto fault = run({.entry_point = entry_point, .turn = 1}, job)) {
        return StrCat(Say("wrong " + subject, fault->diagnostic), "\nin ", entry_point);
      }
      if (const auto difference = fuzz::FindDifference(expected, job)) {
        return StrCat("wrong ", subject, ": ", *difference, "\nin ", entry_point);
      }
    }
    return "";
  }

  std::string CheckLowered() const {
    const auto loaded =
        test::FactChecker::Load(test::BytesOf(words_), program_.options, specialization_);
    if (!loaded.ok()) return StrCat("lowering: ", loaded.status().message());
    test::FactChecker& facts = **loaded;
    const std::string failure = RunAll("lowering", [&](interpret::Settings settings, Job& job) {
      return facts.Run(std::move(settings), job);
    });
    totals_.pointers += facts.pointers_seen();
    return failure.empty() && !facts.unsound().empty() ? "unsound fact: " + facts.unsound()
                                                       : failure;
  }

  std::string CheckOutputs() const {
    std::vector<uint32_t> words = words_;
    Options options = program_.options;
    for (const std::string output : {"output", "second output"}) {
      Result result = LegalizeAnywhere(words, options);
      if (!result.ok()) {
        if (!IsTooNarrow(result.diagnostics.front(), options)) {
          return Say("no " + output, result.diagnostics.front());
        }
        ++totals_.too_narrow;
        break;
      }
      ++(output == "output" ? totals_.outputs : totals_.second_outputs);
      totals_.fell_back += std::ranges::count_if(result.diagnostics, TellsOfFallback);
      std::string broken = test::Audit(words, result.words, options);
      words = std::move(result.words);
      options.model = {};
      options.trap_buffer.reset();
      if (std::string failure = CheckOutput(output, words, options); !failure.empty())
        return failure;
      if (!broken.empty()) return broken;
      if (!checking_.twice) break;
    }
    return "";
  }

  std::string CheckOutput(const std::string& name, const std::vector<uint32_t>& words,
                          const Options& options) const {
    Pipeline output(options);
    if (output.Load(words)) interpret::Specialize(output.module(), specialization_);
    if (!output.Lower()) return Say("lowering the " + name, output.diagnostics().front());
    // Programs are many, so each takes one fill.
    const uint8_t fill = words.size() % 2 == 0 ? 0xA5 : 0xFF;
    return RunAll(name, [&](interpret::Settings settings, Job& job) {
      settings.fill = fill;
      return interpret::Run(output.module(), settings, job);
    });
  }

  const Program& program_;
  const Checking& checking_;
  Totals ignored_totals_;
  Totals& totals_;
  const interpret::Specialization specialization_;
  std::vector<uint32_t> words_;
  std::vector<Expectation> expectations_;
  std::optional<Pipeline> lowered_;  // For a program that the reference evaluator cannot run.
  bool has_trapped_ = false;
};

}  // namespace

std::string Check(const Program& program, const Checking& checking) {
  return Checker(program, checking).Run();
}

std::string Describe(const Program& program, const std::string& failure, const std::string& name) {
  Options again = program.options;
  again.model = {};
  again.trap_buffer.reset();
  again.checks = Checks::kNone;
  const std::string constants =
      absl::StrJoin(SpecializationOf(program), ",", absl::PairFormatter("="));
  return StrCat("; ", absl::StrReplaceAll(failure, {{"\n", "\n; "}}), "\n", "; qptr legalize ",
                name, ".spvasm -o first.spv", FlagsOf(program.options), "\n",
                "; qptr legalize first.spv -o second.spv", FlagsOf(again), "\n", "; qptr compare ",
                name, ".spvasm first.spv --inputs ", name, ".json --turn 1",
                constants.empty() ? "" : " --spec ", constants,
                FlagsOf({.model = program.options.model}), "\n", CommentFor(program.options),
                program.assembly);
}

}  // namespace qptr::fuzz
