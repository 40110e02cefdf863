// Legalizes every case of tests/cases and runs the output, on lavapipe and on the interpreter. The
// interpreter also catches accesses that are undefined but happen to work on the driver.

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/pipeline.h"
#include "gtest/gtest.h"
#include "interpret/job.h"
#include "qptr/text.h"
#include "tests/driver.h"
#include "tests/support/audit.h"
#include "tests/support/case.h"
#include "tests/support/facts.h"
#include "tests/support/files.h"
#include "tests/support/interpreted.h"
#include "tests/support/is_ok.h"
#include "tests/support/isolated_device.h"
#include "tests/support/shader.h"
#include "tests/support/words.h"

namespace qptr::test {
namespace {

// Lavapipe loads through null or stray addresses on paths that these do not take.
constexpr std::string_view kCrashTheDriver[] = {
    "any-length-matrices-of-two-layouts", "flow-select-three-classes",
    "integer-min-max-of-pointer-and-address", "layout-helper-for-two-layouts"};

std::set<std::string> Capabilities(const Words& spirv) {
  const absl::StatusOr<std::string> text = Disassemble(spirv);
  EXPECT_TRUE(IsOk(text));
  std::set<std::string> names;
  for (std::string_view line : absl::StrSplit(text.value_or(""), '\n')) {
    if (absl::ConsumePrefix(&line, "OpCapability ")) names.emplace(line);
  }
  return names;
}

class CaseTest : public testing::TestWithParam<std::filesystem::path> {
 protected:
  void SetUp() override {
    const absl::StatusOr<Case> loaded = Case::Load(GetParam());
    ASSERT_TRUE(IsOk(loaded));
    case_ = *loaded;
    const absl::StatusOr<Words> input = case_.Compile();
    ASSERT_TRUE(IsOk(input));
    input_ = *input;
    const absl::StatusOr<Options> options = ParseFlags(case_.flags);
    ASSERT_TRUE(IsOk(options));
    options_ = *options;
  }

  void UseSmallPointers() { options_.model.pointer_size = 4; }

  void UseChecks() { options_.checks = Checks::kBounds; }

  void Specialize(const std::string& value) { case_.specialization[0] = value; }

  void Check(Interface interface, Pointers pointers, bool through_text = false) const {
    Options options = options_;
    options.interface = interface;
    if (pointers == Pointers::kUntyped) options.pointers = pointers;
    // Assembly takes its version from the target, so that a case can be for an older one.
    Pipeline pipeline(options);
    pipeline.VerifyEachPass();
    case_.language == Case::Language::kAssembly ? pipeline.LoadBytes(case_.source)
                                                : pipeline.Load(input_);
    if (through_text && pipeline.Legalize()) {
      const std::string text = ir::PrintModule(pipeline.module());
      pipeline = Pipeline(options);
      pipeline.LoadBytes(text);
    }
    const Result result = pipeline.Finish();
    if (!result.ok()) {
      EXPECT_TRUE(IsOk(case_.CheckRefusal(Describe(result.diagnostics))));
      return;
    }
    ASSERT_TRUE(case_.refuse.empty()) << "the module was not refused";
    ASSERT_TRUE(IsOk(Validate(result.words, case_.flags)));
    EXPECT_EQ(Audit(input_, result.words, options), "");
    // The patterns describe the kind of output that the case's own flags give.
    if (options.pointers == options_.pointers && !through_text) {
      EXPECT_TRUE(IsOk(case_.CheckPatterns(result.words, interface == Interface::kKeep
                                                             ? Case::Interface::kKeep
                                                             : Case::Interface::kRecover)));
    }
    if (!case_.IsRun()) return;
    const absl::StatusOr<Words> specialized = Specialized(result.words, case_.specialization);
    ASSERT_TRUE(IsOk(specialized));
    ExpectResult(*specialized);
  }

  // Runs the input, and holds each of its pointers against the analysis.
  void CheckFacts() const {
    if (!case_.IsRun() || !case_.refuse.empty() || !case_.unless.empty()) return;
    const auto facts = FactChecker::Load(BytesOf(input_), options_, case_.specialization);
    ASSERT_TRUE(IsOk(facts));
    absl::StatusOr<interpret::Job> job = ToInterpreter(case_.job, bindings());
    ASSERT_TRUE(IsOk(job));
    const auto fault = (*facts)->Run({}, *job);
    EXPECT_EQ(fault ? fault->diagnostic.message : (*facts)->unsound(), "");
  }

  // The model may cost tags, which the patterns would see, but changes nothing else.
  void CheckUnder(const ProvenanceModel& model) {
    options_.provenance = model;
    CheckFacts();
    const std::string input =
        case_.language == Case::Language::kAssembly ? case_.source : BytesOf(input_);
    const Result result = LegalizeBytes(input, options_);
    if (options_.checks != Checks::kNone &&
        absl::StrContains(Describe(result.diagnostics), "which only a compute shader can do"))
      GTEST_SKIP() << "it has a barrier, and so cannot trap";
    if (!result.ok()) {
      EXPECT_TRUE(IsOk(case_.CheckRefusal(Describe(result.diagnostics))));
      options_.provenance = {};
      EXPECT_FALSE(LegalizeBytes(input, options_).ok());
      return;
    }
    ASSERT_TRUE(case_.refuse.empty()) << "the module was not refused";
    ASSERT_TRUE(IsOk(Validate(result.words, case_.flags)));
    EXPECT_EQ(Audit(input_, result.words, options_), "");
    if (!case_.IsRun()) return;
    const absl::StatusOr<Words> specialized = Specialized(result.words, case_.specialization);
    ASSERT_TRUE(IsOk(specialized));
    EXPECT_TRUE(IsOk(Compare(Interpret(*specialized, case_.job, bindings()))));
  }

 private:
  Bindings bindings() const {
    return GetParam().parent_path().filename() == "descriptors" ? Bindings::kOneDescriptorArray
                                                                : Bindings::kOneForEachBuffer;
  }

  absl::Status Compare(const absl::StatusOr<Outcome>& outcome) const {
    return outcome.ok() ? case_.CheckBuffers(*outcome) : outcome.status();
  }

  void ExpectResult(const Words& output) const {
    EXPECT_TRUE(IsOk(Compare(Interpret(output, case_.job, bindings())))) << "on the interpreter";
    if (bindings() == Bindings::kOneDescriptorArray) return;  // The device's jobs have none.

    const std::set<std::string> capabilities = Capabilities(output);
    // Through an untyped chain, lavapipe takes a row-major matrix's column to be contiguous.
    if (capabilities.contains("UntypedPointersKHR") &&
        absl::StrContains(Disassemble(output).value_or(""), " RowMajor")) {
      GTEST_SKIP() << "the driver ignores RowMajor here, so only the interpreter ran this output";
    }

    // The driver inlines every call, which is slow for the deep call chain on a busy machine.
    static IsolatedDevice device(std::chrono::minutes(2));
    const absl::StatusOr<Outcome> outcome = device.Run(output, case_.job);
    if (IsDriverCrash(outcome.status()) &&
        std::ranges::count(kCrashTheDriver, GetParam().stem().string()) != 0) {
      GTEST_SKIP() << "the driver crashed, so only the interpreter ran this output";
    }
    EXPECT_TRUE(IsOk(Compare(outcome))) << "on the device";
  }

  Case case_;
  Words input_;
  Options options_;
};

TEST_P(CaseTest, LiftsFromLegalizedText) {
  Check(Interface::kKeep, Pointers::kTyped, /*through_text=*/true);
}

TEST_P(CaseTest, Facts) { CheckFacts(); }

TEST_P(CaseTest, OtherModels) {
  for (const auto& [name, model] : OtherModelsFor(GetParam().stem().string())) {
    SCOPED_TRACE(name);
    CheckUnder(model);
  }
}

// A trap would show in the result.
TEST_P(CaseTest, Checked) {
  UseChecks();
  CheckUnder({});
}

TEST_P(CaseTest, Keep) { Check(Interface::kKeep, Pointers::kTyped); }

TEST_P(CaseTest, Recover) { Check(Interface::kRecover, Pointers::kTyped); }

TEST_P(CaseTest, Untyped) { Check(Interface::kKeep, Pointers::kUntyped); }

INSTANTIATE_TEST_SUITE_P(All, CaseTest, testing::ValuesIn(ListDataFiles("tests/cases").value()),
                         [](const auto& test) { return TestName(test.param); });

// For a case whose result holds whatever specialization constant 0 is.
class AnyLengthTest : public CaseTest {};

TEST_P(AnyLengthTest, OtherLengths) {
  for (const char* length : {"1", "2", "3", "9"}) {
    SCOPED_TRACE(length);
    Specialize(length);
    Check(Interface::kKeep, Pointers::kTyped);
  }
}

std::vector<std::filesystem::path> AnyLengthCases() {
  std::vector<std::filesystem::path> paths = ListDataFiles("tests/cases").value();
  std::erase_if(paths, [](const std::filesystem::path& path) {
    return !path.filename().string().starts_with("any-length-");
  });
  return paths;
}

INSTANTIATE_TEST_SUITE_P(All, AnyLengthTest, testing::ValuesIn(AnyLengthCases()),
                         [](const auto& test) { return TestName(test.param); });

// For a case whose result does not depend on the size of the pointers that it keeps in memory.
class AnyPointerSizeTest : public CaseTest {};

TEST_P(AnyPointerSizeTest, FourBytes) {
  UseSmallPointers();
  Check(Interface::kKeep, Pointers::kTyped);
}

INSTANTIATE_TEST_SUITE_P(
    Crowd, AnyPointerSizeTest,
    testing::Values(Runfile("qptr/tests/cases/flow-many-variables.spvasm").value()));

}  // namespace
}  // namespace qptr::test
