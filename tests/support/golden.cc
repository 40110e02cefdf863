#include "tests/support/golden.h"

#include <algorithm>
#include <iostream>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest/gtest.h"
#include "tests/support/files.h"
#include "tests/support/is_ok.h"

namespace qptr::test {
namespace {

constexpr std::string_view kRunPrefix = "; run:";
constexpr std::string_view kSeparator = "; --- expected ---";

std::string WholeLines(std::string_view text) {
  return absl::StrCat(text, text.empty() || text.ends_with('\n') ? "" : "\n");
}

std::vector<std::string> Lines(std::string_view text) {
  if (text.empty()) return {};
  return absl::StrSplit(absl::StripSuffix(text, "\n"), '\n');
}

class GoldenTest : public testing::Test {
 public:
  GoldenTest(std::filesystem::path path, GoldenFunction produce, bool update)
      : path_(std::move(path)), produce_(std::move(produce)), update_(update) {}

  void TestBody() override {
    const absl::StatusOr<GoldenFile> file = GoldenFile::Load(path_);
    ASSERT_TRUE(IsOk(file));
    const std::string actual = produce_(*file);
    // A runfile is a symbolic link to its source, so this writes to the source tree.
    if (update_ && !HasFailure()) {
      EXPECT_TRUE(IsOk(file->Update(actual)));
    } else {
      EXPECT_TRUE(IsOk(file->Check(actual)));
    }
  }

 private:
  std::filesystem::path path_;
  GoldenFunction produce_;
  bool update_;
};

}  // namespace

absl::StatusOr<GoldenFile> GoldenFile::Load(const std::filesystem::path& path) {
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (!text.ok()) return text.status();
  GoldenFile file = {.path = path};
  std::string* part = &file.input;
  int run_lines = 0;
  for (const std::string& line : Lines(*text)) {
    if (part == &file.input && line == kSeparator) {
      part = &file.expected;
      continue;
    }
    if (part == &file.input && line.starts_with(kRunPrefix)) {
      ++run_lines;
      file.arguments = absl::StrSplit(absl::StripPrefix(line, kRunPrefix), ' ', absl::SkipEmpty());
    }
    absl::StrAppend(part, line, "\n");
  }
  if (run_lines != 1) {
    return absl::InvalidArgumentError(
        absl::StrCat(path.string(), " needs exactly one '", kRunPrefix, "' line"));
  }
  return file;
}

absl::Status GoldenFile::Check(std::string_view actual) const {
  if (WholeLines(actual) == expected) return absl::OkStatus();
  // GoogleTest's public comparison would bury this diff under both texts, escaped.
  return absl::FailedPreconditionError(absl::StrCat(
      path.filename().string(), " differs (-expected, +actual):\n",
      testing::internal::edit_distance::CreateUnifiedDiff(Lines(expected), Lines(actual)),
      "To accept this output: ./bazelw run TARGET -- --update"));
}

absl::Status GoldenFile::Update(std::string_view actual) const {
  return WriteFile(path, absl::StrCat(input, kSeparator, "\n", WholeLines(actual)));
}

int RunGoldenTests(int argc, char** argv, const std::string& folder,
                   const GoldenFunction& produce) {
  testing::InitGoogleTest(&argc, argv);
  const bool update = std::ranges::any_of(
      std::span(argv, argc), [](std::string_view argument) { return argument == "--update"; });
  const absl::StatusOr<std::vector<std::filesystem::path>> paths = ListDataFiles(folder);
  if (!paths.ok()) {
    std::cerr << paths.status().message() << '\n';
    return 1;
  }
  for (const std::filesystem::path& path : *paths) {
    testing::RegisterTest(TestName(path.parent_path()).c_str(), TestName(path).c_str(), nullptr,
                          nullptr, path.c_str(), 1,
                          [=] { return new GoldenTest(path, produce, update); });
  }
  return RUN_ALL_TESTS();
}

}  // namespace qptr::test
