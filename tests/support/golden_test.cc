#include "tests/support/golden.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/files.h"
#include "tests/support/is_ok.h"

namespace qptr::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

absl::StatusOr<GoldenFile> LoadText(std::string_view text) {
  const std::filesystem::path path = testing::TempDir() + "golden.test";
  if (absl::Status status = WriteFile(path, text); !status.ok()) return status;
  return GoldenFile::Load(path);
}

TEST(GoldenFileTest, SplitsAtTheFirstSeparator) {
  const auto file =
      LoadText("; run: a  -b\nin\n; --- expected ---\n; run: c\n; --- expected ---\n");
  ASSERT_TRUE(IsOk(file));
  EXPECT_THAT(file->arguments, ElementsAre("a", "-b"));
  EXPECT_EQ(file->input, "; run: a  -b\nin\n");
  EXPECT_EQ(file->expected, "; run: c\n; --- expected ---\n");
}

TEST(GoldenFileTest, NeedsOneRunLine) {
  EXPECT_THAT(LoadText("in\n").status().message(), HasSubstr("exactly one"));
  EXPECT_THAT(LoadText("; run: a\n; run: b\n").status().message(), HasSubstr("exactly one"));
}

TEST(GoldenFileTest, ShowsADiff) {
  const auto file = LoadText("; run:\n; --- expected ---\none\ntwo\nthree\n");
  ASSERT_TRUE(IsOk(file));
  EXPECT_TRUE(IsOk(file->Check("one\ntwo\nthree")));
  EXPECT_THAT(file->Check("one\n2\nthree\n").message(), HasSubstr(" one\n-two\n+2\n three\n"));
}

TEST(GoldenFileTest, UpdateWritesOnlyTheExpectedPart) {
  for (const std::string_view text : {"; run: a\nin", "; run: a\nin\n; --- expected ---\nold\n"}) {
    const auto file = LoadText(text);
    ASSERT_TRUE(IsOk(file));
    ASSERT_TRUE(IsOk(file->Update("new")));
    EXPECT_EQ(ReadFile(file->path).value_or(""), "; run: a\nin\n; --- expected ---\nnew\n");
  }
}

TEST(GoldenFileTest, AnAbsentFolderIsAnError) {
  EXPECT_TRUE(absl::IsNotFound(ListDataFiles("tests/support/absent").status()));
}

std::string Describe(const GoldenFile& file) {
  return testing::PrintToString(file.arguments) + "\n" + std::to_string(file.input.size()) +
         " bytes";
}

}  // namespace
}  // namespace qptr::test

int main(int argc, char** argv) {
  return qptr::test::RunGoldenTests(argc, argv, "tests/support/testdata", qptr::test::Describe);
}
