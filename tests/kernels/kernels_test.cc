// Compiles, converts and runs each kernel under this folder. README.md has the format.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "api/pipeline.h"
#include "api/qptr.h"
#include "gtest/gtest.h"
#include "io/assembly.h"
#include "tests/driver.h"
#include "tests/kernels/kernel_file.h"
#include "tests/kernels/launches.h"
#include "tests/support/audit.h"
#include "tests/support/files.h"
#include "tests/support/pattern.h"

namespace qptr::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> KernelPaths() {
  std::vector<fs::path> paths = ListDataFiles("tests/kernels").value();
  // The harness is at the top, and the kernels are in folders.
  std::erase_if(paths, [](const fs::path& path) {
    const fs::path extension = path.extension();
    return path.parent_path().filename() == "kernels" ||
           (extension != ".cl" && extension != ".c" && extension != ".cc" &&
            extension != ".spvasm");
  });
  return paths;
}

void ExpectMatch(const KernelFile::Line& line, const std::string& text) {
  const absl::StatusOr<bool> found = Search(line.value, text, LetterCase::kExact);
  ASSERT_TRUE(found.ok()) << found.status();
  // A disassembly is too long to show.
  const bool shows = line.key == "refuse" || line.key == "reflects";
  EXPECT_EQ(*found, line.key != "lacks") << line.key << ": " << line.value << "\n"
                                         << (shows ? text : "");
}

void CheckOutput(const KernelFile& file, const Result& result, const std::string& mode) {
  std::string assembly;
  ASSERT_TRUE(Disassemble(result.words, assembly).empty());
  const std::string json =
      absl::StrReplaceAll(ReflectionJson(result.reflection), {{" ", ""}, {"\n", ""}});
  for (const KernelFile::Line& line : file.patterns) {
    ExpectMatch(line, line.key == "reflects" ? json : assembly);
  }
  if (std::ranges::count(file.run_modes, mode) == 0) return;
  const std::string finding = CheckLaunches(file, result);
  EXPECT_TRUE(finding.empty()) << finding;
}

void CheckConversion(const KernelFile& file, const std::string& input, const std::string& mode,
                     const ProvenanceModel& model = {}) {
  absl::StatusOr<Options> options = ParseFlags(file.flags);
  ASSERT_TRUE(options.ok()) << options.status();
  options->arguments = mode == "addresses" ? Arguments::kAddresses : Arguments::kBindings;
  options->provenance = model;
  Pipeline pipeline(*options);
  pipeline.VerifyEachPass();
  pipeline.LoadBytes(input);
  const Result result = pipeline.Finish();

  ASSERT_EQ(result.ok(), file.refusals.empty()) << Describe(result.diagnostics);
  if (result.ok()) {
    EXPECT_EQ(Audit(input, result.words, *options), "");
    return CheckOutput(file, result, mode);
  }
  for (const Diagnostic& diagnostic : result.diagnostics) {
    EXPECT_NE(diagnostic.problem, Problem::kInternal) << diagnostic.message;
  }
  for (const KernelFile::Line& line : file.refusals)
    ExpectMatch(line, Describe(result.diagnostics));
}

std::string NameOf(const fs::path& path) {
  return TestName(
      absl::StrCat(path.parent_path().filename().string(), "_", path.filename().string()));
}

class KernelTest : public testing::TestWithParam<fs::path> {};

TEST_P(KernelTest, DoesWhatItsHeaderSays) {
  absl::StatusOr<KernelFile> file = ReadKernelFile(GetParam());
  ASSERT_TRUE(file.ok()) << file.status();
  if (std::getenv("QPTR_CHECK_KERNELS") != nullptr && file->refusals.empty()) {
    file->flags.insert(file->flags.end(), {"--checks=bounds", "--trap-buffer=2,0"});
    file->patterns.clear();
  }
  for (const std::string& build : file->builds) {
    const absl::StatusOr<std::string> input = Compile(*file, build);
    ASSERT_TRUE(input.ok()) << input.status();
    if (const char* folder = std::getenv("QPTR_KEEP_KERNELS")) {
      const std::string name = absl::StrCat(NameOf(GetParam()), ".", build, ".spv");
      EXPECT_TRUE(WriteFile(fs::path(folder) / name, *input).ok());
    }
    for (const std::string& mode : file->modes) {
      if (mode == "addresses" && build.starts_with("32")) continue;  // Addresses need Physical64.
      SCOPED_TRACE(absl::StrCat(build, ", ", mode));
      CheckConversion(*file, *input, mode);
      if (build != file->builds.front() || mode != file->modes.front()) continue;
      // The patterns describe what the default model gives.
      KernelFile plain = *file;
      plain.patterns.clear();
      for (const auto& [name, model] : OtherModelsFor(NameOf(GetParam()))) {
        SCOPED_TRACE(name);
        CheckConversion(plain, *input, mode, model);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, KernelTest, testing::ValuesIn(KernelPaths()),
                         [](const auto& info) { return NameOf(info.param); });

}  // namespace
}  // namespace qptr::test
