#include "bench/kernels.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <numeric>
#include <random>
#include <sstream>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/kernels/kernel_file.h"
#include "tests/support/files.h"
#include "tests/support/shader.h"

namespace qptr::bench {
namespace {

using test::Job;
using test::Words;

// The kernels' sources have these numbers too.
constexpr uint32_t kGroupSize = 64;
constexpr uint32_t kBytesPerInvocation = 256;
constexpr uint32_t kBins = 256;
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

// Each group has bins of its own. Shared ones would time how the driver's threads contend.
Job HistogramJob(uint32_t groups) {
  return MakeJob(RandomWords(groups * kGroupSize * kBytesPerInvocation / 4), size_t{groups} * kBins,
                 groups);
}

Words Histograms(const Job& job) {
  const Words& words = job.buffers[0].contents.words;
  Words bins(size_t{job.groups[0]} * kBins);
  for (size_t at = 0; at < words.size(); ++at) {
    const size_t first = at / (words.size() / job.groups[0]) * kBins;
    for (int shift = 0; shift < 32; shift += 8) ++bins[first + (words[at] >> shift & 0xFF)];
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

// With its sizes, or more input, in a third buffer.
Job MakeJob(Words input, size_t result_words, Words third, uint32_t groups) {
  Job job = MakeJob(std::move(input), result_words, groups);
  job.buffers.push_back({.contents = {.words = std::move(third)}});
  return job;
}

const Words& WordsOf(const Job& job, size_t buffer = 0) {
  return job.buffers[buffer].contents.words;
}

Job ReductionJob(uint32_t groups) {
  const uint32_t count = groups * kGroupSize * 256;
  return MakeJob(RandomWords(count), groups, {count}, groups);
}

Words GroupSums(const Job& job) {
  Words sums(job.groups[0]);
  for (size_t at = 0; at < WordsOf(job).size(); ++at)
    sums[at / kGroupSize % sums.size()] += WordsOf(job)[at];
  return sums;
}

// The numbers are small and whole, so no sum is rounded.
Job ProductJob(uint32_t groups) {
  constexpr uint32_t kDepth = 256;
  const uint32_t columns = 8 * std::gcd(groups, 16U), rows = groups * kGroupSize / columns;
  Words numbers = RandomWords(size_t{kDepth} * (columns + rows), 7);
  for (uint32_t& number : numbers) number = std::bit_cast<uint32_t>(static_cast<float>(number));
  return MakeJob(std::move(numbers), size_t{rows} * columns, {kDepth, columns}, groups);
}

Words Product(const Job& job) {
  const size_t depth = WordsOf(job, 2)[0], columns = WordsOf(job, 2)[1];
  const auto number = [&](size_t at) { return std::bit_cast<float>(WordsOf(job)[at]); };
  Words product(WordsOf(job, kKernelResultBuffer).size());
  for (size_t at = 0; at < product.size(); ++at) {
    float sum = 0;
    for (size_t k = 0; k < depth; ++k)
      sum += number((columns + at / columns) * depth + k) * number(k * columns + at % columns);
    product[at] = std::bit_cast<uint32_t>(sum);
  }
  return product;
}

Job ScanJob(uint32_t groups) {
  constexpr uint32_t kRun = 64;
  const uint32_t count = groups * kGroupSize * kRun;
  return MakeJob(RandomWords(count), count, {kRun}, groups);
}

Words RunningSums(const Job& job) {
  Words sums = WordsOf(job);
  const size_t share = sums.size() / job.groups[0];
  for (size_t at = 0; at < sums.size(); ++at) {
    if (at % share != 0) sums[at] += sums[at - 1];
  }
  return sums;
}

// A group's table ends up about half full.
Job TableJob(uint32_t groups) {
  constexpr uint32_t kRun = 32;
  const uint32_t count = groups * kGroupSize * kRun;
  Words keys = RandomWords(count, 511);
  for (uint32_t& key : keys) key = key * key + 1;
  return MakeJob(std::move(keys), count, {kRun}, groups);
}

Words KeyCounts(const Job& job) {
  const Words& keys = WordsOf(job);
  const size_t share = keys.size() / job.groups[0];
  std::map<std::pair<size_t, uint32_t>, uint32_t> seen;
  for (size_t at = 0; at < keys.size(); ++at) ++seen[{at / share, keys[at]}];
  Words counts(keys.size());
  for (size_t at = 0; at < keys.size(); ++at) counts[at] = seen[{at / share, keys[at]}];
  return counts;
}

Job ParserJob(uint32_t groups) {
  const uint32_t lines = groups * kGroupSize;
  std::mt19937 random;
  std::string text;
  for (uint32_t line = 1; line <= lines; ++line) {
    const size_t end = size_t{line} * kBytesPerInvocation;
    while (text.size() + 8 < end)
      absl::StrAppend(&text, static_cast<int>(random() % 20000) - 10000, " ");
    text.resize(end, ' ');
  }
  Words words(text.size() / 4);
  std::memcpy(words.data(), text.data(), text.size());
  return MakeJob(std::move(words), lines, {kBytesPerInvocation}, groups);
}

Words LineSums(const Job& job) {
  const auto* text = reinterpret_cast<const char*>(WordsOf(job).data());
  Words sums(WordsOf(job, kKernelResultBuffer).size());
  for (size_t line = 0; line < sums.size(); ++line) {
    std::istringstream numbers(std::string(text + line * kBytesPerInvocation, kBytesPerInvocation));
    for (int number = 0; numbers >> number;) sums[line] += number;
  }
  return sums;
}

// A full search tree, level by level, and a range of keys for each invocation.
Job WalkJob(uint32_t groups) {
  Words nodes;
  for (uint32_t node = 1; node <= kTreeKeys; ++node) {
    const uint32_t level = std::bit_floor(node);
    const uint32_t key = (2 * (node - level) + 1) * ((kTreeKeys + 1) / 2 / level);
    const bool is_leaf = 2 * node > kTreeKeys;
    nodes.insert(nodes.end(),
                 {key, ValueOf(key), is_leaf ? 0 : 2 * node - 1, is_leaf ? 0 : 2 * node});
  }
  Words ranges = RandomWords(size_t{2} * groups * kGroupSize, kTreeKeys);
  for (size_t at = 0; at < ranges.size(); at += 2)
    ranges[at + 1] = ranges[at] + ranges[at + 1] % 128;
  return MakeJob(std::move(nodes), size_t{groups} * kGroupSize, std::move(ranges), groups);
}

Words RangeSums(const Job& job) {
  const Words& ranges = WordsOf(job, 2);
  Words sums(ranges.size() / 2);
  for (size_t at = 0; at < sums.size(); ++at) {
    for (uint32_t key = ranges[2 * at]; key <= std::min(ranges[2 * at + 1], kTreeKeys); ++key)
      sums[at] += ValueOf(key);
  }
  return sums;
}

constexpr Kernel kKernels[] = {
    {"histogram", HistogramJob, Histograms},
    {"sort", SortJob, SortedSlices},
    {"tree", TreeJob, PathSums},
    {"reduction", ReductionJob, GroupSums, /*is_opencl=*/true},
    {"product", ProductJob, Product, /*is_opencl=*/true},
    {"scan", ScanJob, RunningSums, /*is_opencl=*/true},
    {"table", TableJob, KeyCounts, /*is_opencl=*/true},
    {"parser", ParserJob, LineSums, /*is_opencl=*/true},
    {"walk", WalkJob, RangeSums, /*is_opencl=*/true},
};

// The device runs "main", which no OpenCL kernel may be called.
absl::StatusOr<Words> RenameKernel(const Words& spirv) {
  const absl::StatusOr<std::string> text = test::Disassemble(spirv);
  if (!text.ok()) return text.status();
  return test::Assemble(absl::StrReplaceAll(*text, {{R"("work")", R"("main")"}}));
}

}  // namespace

const char* FormName(Form form) {
  static constexpr const char* kNames[] = {"glsl", "loose", "O0", "O2"};
  return kNames[static_cast<size_t>(form)];
}

std::span<const Form> Kernel::forms() const {
  static constexpr Form kOfOpenCl[] = {Form::kGlsl, Form::kO0, Form::kO2};
  static constexpr Form kOfLoose[] = {Form::kGlsl, Form::kLoose};
  return is_opencl ? std::span<const Form>(kOfOpenCl) : kOfLoose;
}

absl::StatusOr<Words> Kernel::Build(Form form, Checks checks) const {
  const bool is_glsl = form == Form::kGlsl;
  const char* extension = is_glsl ? ".comp" : is_opencl ? ".cl" : ".spvasm";
  const auto path = test::Runfile(absl::StrCat("qptr/bench/kernels/", name, extension));
  if (!path.ok()) return path.status();
  // Unrolling is left to the driver, as it is for GLSL.
  const absl::StatusOr<std::string> source =
      is_glsl
          ? test::ReadFile(*path)
          : test::Compile({.path = *path, .clang_flags = {"-cl-std=CL2.0", "-fno-unroll-loops"}},
                          FormName(form));
  if (!source.ok()) return source.status();
  if (is_glsl) return test::CompileGlsl(*source);
  const Result result = LegalizeBytes(
      *source,
      {.target = {.environment = "vulkan1.2"}, .strip_reflection = true, .checks = checks});
  if (!result.ok()) return absl::InvalidArgumentError(result.diagnostics.front().message);
  return RenameKernel(result.words);
}

std::span<const Kernel> Kernels() { return kKernels; }

}  // namespace qptr::bench
