#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "api/pipeline.h"
#include "examples/tutorial/clamp_indices.h"
#include "examples/tutorial/footprint.h"
#include "examples/tutorial/taint.h"
#include "gtest/gtest.h"
#include "tests/support/case.h"
#include "tests/support/files.h"
#include "tests/support/is_ok.h"
#include "tests/support/isolated_device.h"

namespace qptr::test {
namespace {

std::string Read(const std::string& path) {
  const auto text = ReadFile(Runfile("qptr/" + path).value_or(path));
  EXPECT_TRUE(IsOk(text));
  return text.value_or("");
}

std::string Footprints(const std::string& path) {
  Pipeline pipeline({});
  if (!pipeline.LoadBytes(Read(path)) || !pipeline.Lower()) return "not lowered";
  return tutorial::DescribeFootprints(pipeline.module());
}

TEST(Footprint, FollowsCallsAndKeepsEntryPointsApart) {
  EXPECT_EQ(Footprints("examples/tutorial/lookup.spvasm"),
            "%main reads %table [0, 20)\n"
            "%main reads %result [4, 8)\n"
            "%main writes %result [0, 8)\n"
            "%reset writes %result [4, 8)\n");
}

TEST(Footprint, LeavesOutMemoryBehindAddresses) {
  EXPECT_EQ(Footprints("examples/linked_list.spvasm"),
            "%main reads %list [0, 12)\n"
            "%main writes %list [8, 12)\n");
}

TEST(Taint, FindsTheAccessWhoseIndexIsLoaded) {
  Pipeline pipeline({});
  ASSERT_TRUE(pipeline.LoadBytes(Read("examples/tutorial/lookup.spvasm")) && pipeline.Lower());
  const auto pointers = tutorial::FindTaintedPointers(pipeline.module());
  ASSERT_EQ(pointers.size(), 1);
  EXPECT_EQ(pipeline.module().Def(pointers[0]).op, ir::Op::QIndex);
}

TEST(ClampIndices, AnIndexOutOfBoundsReadsTheLastElement) {
  const std::string source = Read("examples/tutorial/lookup.spvasm");
  Pipeline pipeline({.target = {.environment = "vulkan1.2"}}, tutorial::ClampIndices);
  pipeline.LoadBytes(source);
  const Result result = pipeline.Finish();
  ASSERT_TRUE(result.ok()) << result.diagnostics.front().message;

  IsolatedDevice device;
  for (const auto& [index, found] : {std::pair(1U, 11), {3U, 13}, {4U, 13}, {0xFFFFFFFFU, 13}}) {
    SCOPED_TRACE(index);
    const auto run = Case::Parse(absl::StrCat("; storage 0: ", index, " 10 11 12 13 99\n",
                                              "; storage 1: 0 0\n; expect 1: ", found, " 1\n"));
    ASSERT_TRUE(IsOk(run));
    const auto outcome = device.Run(result.words, run->job);
    ASSERT_TRUE(IsOk(outcome));
    EXPECT_TRUE(IsOk(run->CheckBuffers(*outcome)));
  }
}

}  // namespace
}  // namespace qptr::test
