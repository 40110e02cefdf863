#include "interpret/compare.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "interpret/expectation.h"

namespace qptr::interpret {
namespace {

// As a number, an undefined value is zero, -1 or NaN, small, large, and very negative.
constexpr uint8_t kFills[] = {0x00, 0xFF, 0x01, 0x5A, 0x80};

Trial Stopped(Fault fault, bool is_about_second) {
  const bool is_different = is_about_second && fault.kind == Fault::kUndefined;
  return {is_different ? Trial::kDifferent : Trial::kInconclusive, std::move(fault.diagnostic),
          is_about_second};
}

Trial CompareWithKernel(const ir::Module& kernel, const ir::Module& second, const Job& job,
                        Settings settings) {
  std::vector<Job> starts;
  for (const uint8_t fill : kFills) starts.push_back(Relocated(job, fill));
  std::vector<Job> outcomes = starts;
  for (size_t run = 0; run < starts.size(); ++run) {
    settings.fill = kFills[run];
    if (std::optional<Fault> fault = Run(kernel, settings, outcomes[run]))
      return Stopped(std::move(*fault), false);
  }
  const Expectation expected(outcomes);
  Trial same{.changes_buffers = expected.Changes(starts.front()),
             .pointer_bytes = expected.pointer_bytes(),
             .undefined_bytes = expected.undefined_bytes()};
  for (size_t run = 0; run < starts.size(); ++run) {
    settings.fill = kFills[run];
    if (std::optional<Fault> fault = Run(second, settings, starts[run]))
      return Stopped(std::move(*fault), true);
    if (std::optional<std::string> difference = expected.FindDifference(run, starts[run])) {
      return {Trial::kDifferent, {.message = std::move(*difference)}, /*is_about_second=*/true};
    }
  }
  if (same.undefined_bytes != 0) {
    same.reason.message =
        absl::StrCat(expected.first_undefined(),
                     " depends on an address, an inexact function or an undefined value");
  }
  return same;
}

}  // namespace

std::optional<std::string> FindDifference(const Job& first, const Job& second) {
  for (size_t number = 0; number < first.buffers.size(); ++number) {
    const Buffer& buffer = first.buffers[number];
    if (buffer.bytes == second.buffers[number].bytes) continue;
    const auto [a, b] = std::ranges::mismatch(buffer.bytes, second.buffers[number].bytes);
    return absl::StrCat("byte ", a - buffer.bytes.begin(), " of buffer '", buffer.name, "' is 0x",
                        absl::Hex(*b, absl::kZeroPad2), " instead of 0x",
                        absl::Hex(*a, absl::kZeroPad2));
  }
  return std::nullopt;
}

Trial Compare(const ir::Module& first, const ir::Module& second, const Job& job,
              Settings settings) {
  if (first.IsKernel() && job.launch)
    return CompareWithKernel(first, second, job, std::move(settings));
  std::optional<Job> expected;
  for (const uint8_t fill : kFills) {
    settings.fill = fill;
    Job outcome = job;
    if (std::optional<Fault> fault = Run(first, settings, outcome)) {
      return Stopped(std::move(*fault), false);
    }
    if (expected && FindDifference(*expected, outcome)) {
      return {Trial::kInconclusive,
              {.message = "the result depends on undefined values, such as unwritten memory"}};
    }
    expected = std::move(outcome);
  }
  for (const uint8_t fill : kFills) {
    settings.fill = fill;
    Job outcome = job;
    if (std::optional<Fault> fault = Run(second, settings, outcome)) {
      return Stopped(std::move(*fault), true);
    }
    if (std::optional<std::string> difference = FindDifference(*expected, outcome)) {
      return {Trial::kDifferent, {.message = std::move(*difference)}, /*is_about_second=*/true};
    }
  }
  return {.changes_buffers = FindDifference(job, *expected).has_value()};
}

}  // namespace qptr::interpret
