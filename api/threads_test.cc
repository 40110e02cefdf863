#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "api/qptr.h"
#include "gtest/gtest.h"
#include "tests/support/files.h"
#include "tests/support/words.h"

namespace qptr::test {
namespace {

constexpr int kThreads = 8;

// For each input, its output and then its messages.
std::vector<std::string> LegalizeAll(const std::vector<std::string>& inputs,
                                     const Options& options) {
  std::vector<std::string> outcomes;
  for (const std::string& input : inputs) {
    const Result result = LegalizeBytes(input, options);
    outcomes.push_back(BytesOf(result.words));
    for (const Diagnostic& diagnostic : result.diagnostics) outcomes.push_back(diagnostic.message);
  }
  return outcomes;
}

TEST(Threads, ManyAtOnceGetWhatOneDoes) {
  const auto paths = ListDataFiles("tests/cases").value();
  std::vector<std::string> inputs;
  inputs.reserve(paths.size());
  for (const auto& path : paths) inputs.push_back(ReadFile(path).value());
  const Options options = {.target = {.environment = "vulkan1.2"}};

  // The threads go first, so that anything made on first use is made in a race.
  std::vector<std::vector<std::string>> outcomes(kThreads);
  std::latch start(kThreads);
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (std::vector<std::string>& outcome : outcomes) {
    threads.emplace_back([&] {
      start.arrive_and_wait();
      outcome = LegalizeAll(inputs, options);
    });
  }
  for (std::thread& thread : threads) thread.join();

  const std::vector<std::string> expected = LegalizeAll(inputs, options);
  ASSERT_TRUE(expected.front().starts_with("\x03\x02\x23\x07"));
  for (const std::vector<std::string>& outcome : outcomes) EXPECT_TRUE(outcome == expected);
}

}  // namespace
}  // namespace qptr::test
