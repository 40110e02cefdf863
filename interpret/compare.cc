#include "interpret/compare.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace qptr::interpret {
namespace {

// As a number, an undefined value is zero, -1 or NaN, small, large, and very negative.
constexpr uint8_t kFills[] = {0x00, 0xFF, 0x01, 0x5A, 0x80};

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
  std::optional<Job> expected;
  for (const uint8_t fill : kFills) {
    settings.fill = fill;
    Job outcome = job;
    if (std::optional<Fault> fault = Run(first, settings, outcome)) {
      return {Trial::kInconclusive, std::move(fault->diagnostic)};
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
      return {fault->kind == Fault::kUndefined ? Trial::kDifferent : Trial::kInconclusive,
              std::move(fault->diagnostic), /*is_about_second=*/true};
    }
    if (std::optional<std::string> difference = FindDifference(*expected, outcome)) {
      return {Trial::kDifferent, {.message = std::move(*difference)}, /*is_about_second=*/true};
    }
  }
  return {.changes_buffers = FindDifference(job, *expected).has_value()};
}

}  // namespace qptr::interpret
