#include "bench/kernels.h"

#include <algorithm>
#include <bit>
#include <random>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/support/files.h"
#include "tests/support/shader.h"

namespace qptr::bench {
namespace {

using test::Job;
using test::Words;

// The kernels' sources have these numbers too.
constexpr uint32_t kGroupSize = 64;
constexpr uint32_t kBytesPerInvocation = 256;
constexpr uint32_t kSliceLength = 32;
constexpr uint32_t kSearchesPerInvocation = 16;

constexpr uint32_t kTreeKeys = (1 << 12) - 1;
constexpr uint32_t kNodeWords = 6;  // Key, value, left and right.

Words RandomWords(size_t count, uint32_t mask = UINT32_MAX) {
  std::mt19937 random;
  Words words(count);
  for (uint32_t& word : words) word = random() & mask;
  return words;
}

Job MakeJob(Words input, size_t result_words, uint32_t groups) {
  return {.buffers = {{.contents = {.words = std::move(input)}},
                      {.contents = {.words = Words(result_words)}}},
          .groups = {groups, 1, 1}};
}

Job HistogramJob(uint32_t groups) {
  return MakeJob(RandomWords(groups * kGroupSize * kBytesPerInvocation / 4), 256, groups);
}

Words Histogram(const Job& job) {
  Words bins(256);
  for (const uint32_t word : job.buffers[0].contents.words) {
    for (int shift = 0; shift < 32; shift += 8) ++bins[word >> shift & 0xFF];
  }
  return bins;
}

Job SortJob(uint32_t groups) {
  const size_t count = groups * kGroupSize * kSliceLength;
  return MakeJob(RandomWords(count), count, groups);
}

Words SortedSlices(const Job& job) {
  Words words = job.buffers[0].contents.words;
  for (auto slice = words.begin(); slice != words.end(); slice += kSliceLength) {
    std::sort(slice, slice + kSliceLength);
  }
  return words;
}

// The value of the node with this key, which runs from 1 to kTreeKeys.
uint32_t ValueOf(uint32_t key) { return key * key; }

// A full search tree in a third buffer, whose root's address is the push constant.
Job TreeJob(uint32_t groups) {
  constexpr uint32_t kTreeBuffer = 2;
  const uint32_t invocations = groups * kGroupSize;
  Job job =
      MakeJob(RandomWords(invocations * kSearchesPerInvocation, kTreeKeys), invocations, groups);
  const auto point_to = [](test::Contents& contents, uint32_t key) {
    contents.AppendAddress(kTreeBuffer, (key - 1) * kNodeWords * sizeof(uint32_t));
  };
  test::Contents& tree = job.buffers.emplace_back().contents;
  for (uint32_t key = 1; key <= kTreeKeys; ++key) {
    tree.words.insert(tree.words.end(), {key, ValueOf(key)});
    const uint32_t to_children = (1U << std::countr_zero(key)) / 2;
    if (to_children == 0) {
      tree.words.resize(key * kNodeWords);
    } else {
      point_to(tree, key - to_children);
      point_to(tree, key + to_children);
    }
  }
  point_to(job.push_constants, (kTreeKeys + 1) / 2);
  return job;
}

// For each invocation, the sum of the values on the paths to where its keys would be inserted.
Words PathSums(const Job& job) {
  const Words& keys = job.buffers[0].contents.words;
  Words sums(keys.size() / kSearchesPerInvocation);
  for (size_t search = 0; search < keys.size(); ++search) {
    uint32_t node = (kTreeKeys + 1) / 2;
    for (uint32_t step = node; step != 0; step /= 2) {
      sums[search / kSearchesPerInvocation] += ValueOf(node);
      node = keys[search] < node ? node - step / 2 : node + step / 2;
    }
  }
  return sums;
}

constexpr Kernel kKernels[] = {
    {"histogram", HistogramJob, Histogram},
    {"sort", SortJob, SortedSlices},
    {"tree", TreeJob, PathSums},
};

absl::StatusOr<std::string> Source(const char* name, const char* extension) {
  const auto path = test::Runfile(absl::StrCat("qptr/bench/kernels/", name, extension));
  if (!path.ok()) return path.status();
  return test::ReadFile(*path);
}

}  // namespace

absl::StatusOr<Words> Kernel::Legalized(Checks checks) const {
  const absl::StatusOr<std::string> source = Source(name, ".spvasm");
  if (!source.ok()) return source.status();
  Result result =
      LegalizeBytes(*source, {.target = {.environment = "vulkan1.2"}, .checks = checks});
  if (!result.ok()) return absl::InvalidArgumentError(result.diagnostics.front().message);
  return std::move(result.words);
}

absl::StatusOr<Words> Kernel::FromGlsl() const {
  const absl::StatusOr<std::string> source = Source(name, ".comp");
  if (!source.ok()) return source.status();
  return test::CompileGlsl(*source);
}

std::span<const Kernel> Kernels() { return kKernels; }

}  // namespace qptr::bench
