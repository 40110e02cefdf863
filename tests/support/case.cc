#include "tests/support/case.h"

#include <bit>
#include <limits>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/support/files.h"
#include "tests/support/pattern.h"
#include "tests/support/shader.h"

namespace qptr::test {
namespace {

using Halves = std::pair<std::string_view, std::string_view>;

Halves SplitOnce(std::string_view text, std::string_view separator) {
  return absl::StrSplit(text, absl::MaxSplits(separator, 1));
}

std::optional<uint32_t> ParseWord(std::string_view text) {
  if (absl::StrContains(text, '.')) {
    float real = 0;
    if (!absl::SimpleAtof(text, &real)) return std::nullopt;
    return std::bit_cast<uint32_t>(real);
  }
  int64_t integer = 0;
  const bool parsed = absl::StrContains(text, "0x") ? absl::SimpleHexAtoi(text, &integer)
                                                    : absl::SimpleAtoi(text, &integer);
  if (!parsed || integer < std::numeric_limits<int32_t>::min() ||
      integer > std::numeric_limits<uint32_t>::max()) {
    return std::nullopt;
  }
  return static_cast<uint32_t>(integer);
}

bool AppendItem(std::string_view item, Contents& contents) {
  constexpr uint32_t kMaxRepeats = 1 << 24;
  auto [value, repeats_text] = SplitOnce(item, "*");
  uint32_t repeats = 1;
  if (absl::StrContains(item, '*') && !absl::SimpleAtoi(repeats_text, &repeats)) return false;
  if (repeats > kMaxRepeats) return false;

  if (!absl::ConsumePrefix(&value, "@")) {
    const std::optional<uint32_t> word = ParseWord(value);
    if (word) contents.words.insert(contents.words.end(), repeats, *word);
    return word.has_value();
  }
  const auto [buffer_text, offset_text] = SplitOnce(value, "+");
  uint32_t buffer = 0;
  uint64_t offset = 0;
  if (!absl::SimpleAtoi(buffer_text, &buffer)) return false;
  if (absl::StrContains(value, '+') && !absl::SimpleAtoi(offset_text, &offset)) return false;
  for (uint32_t i = 0; i < repeats; ++i) contents.AppendAddress(buffer, offset);
  return true;
}

absl::Status AppendItems(std::string_view text, Contents& contents) {
  for (const std::string_view item : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    if (!AppendItem(item, contents)) {
      return absl::InvalidArgumentError(absl::StrCat("'", item, "' is not a word or an address"));
    }
  }
  return absl::OkStatus();
}

absl::Status ParseBuffer(BufferKind kind, size_t index, std::string_view text, Case& result) {
  if (index != result.job.buffers.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("buffer ", result.job.buffers.size(), " is next"));
  }
  Buffer buffer = {.kind = kind};
  if (absl::Status status = AppendItems(text, buffer.contents); !status.ok()) return status;
  result.expected.push_back(buffer.contents);
  result.job.buffers.push_back(std::move(buffer));
  return absl::OkStatus();
}

absl::Status ParseExpectation(size_t index, std::string_view text, Case& result) {
  if (index >= result.expected.size()) {
    return absl::InvalidArgumentError(absl::StrCat("buffer ", index, " is not declared above"));
  }
  result.expected[index] = {};
  return AppendItems(text, result.expected[index]);
}

// A comment with no known key is prose.
absl::Status ParseComment(std::string_view comment, Case& result) {
  if (!absl::StrContains(comment, ": ")) return absl::OkStatus();
  const auto [key, value] = SplitOnce(comment, ": ");
  const auto [noun, number] = SplitOnce(key, " ");
  if (size_t index = 0; absl::SimpleAtoi(number, &index)) {
    if (noun == "storage") return ParseBuffer(BufferKind::kStorage, index, value, result);
    if (noun == "uniform") return ParseBuffer(BufferKind::kUniform, index, value, result);
    if (noun == "expect") return ParseExpectation(index, value, result);
    if (noun == "spec") result.specialization[index] = value;
  }
  if (key == "push") return AppendItems(value, result.job.push_constants);
  if (key == "has") result.has.emplace_back(value);
  if (key == "lacks") result.lacks.emplace_back(value);
  if (key == "recovered") result.recovered.emplace_back(value);
  if (key == "erased") result.erased.emplace_back(value);
  if (key == "refuse") result.refuse.emplace_back(value);
  if (key == "unless") result.unless.emplace_back(value);
  if (key == "target") result.flags.push_back(absl::StrCat("--target-env=", value));
  if (key == "flags") {
    for (const std::string_view flag : absl::StrSplit(value, ' ', absl::SkipEmpty())) {
      result.flags.emplace_back(flag);
    }
  }
  return absl::OkStatus();
}

// A test does not know how a word is meant, so this gives each reading.
std::string DescribeWord(uint32_t word) {
  return absl::StrFormat("0x%08x (%d, %gf)", word, static_cast<int32_t>(word),
                         std::bit_cast<float>(word));
}

std::string DescribeDifferences(size_t buffer, const Words& actual, const Words& expected) {
  if (actual.size() != expected.size()) {
    return absl::StrFormat("\nbuffer %d has %d words, expected %d", buffer, actual.size(),
                           expected.size());
  }
  constexpr size_t kMaxShown = 8;
  std::string text;
  size_t count = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i] || ++count > kMaxShown) continue;
    absl::StrAppendFormat(&text, "\nbuffer %d, word %d: got %s, expected %s", buffer, i,
                          DescribeWord(actual[i]), DescribeWord(expected[i]));
  }
  if (count > kMaxShown) {
    absl::StrAppendFormat(&text, "\nbuffer %d: %d more words differ", buffer, count - kMaxShown);
  }
  return text;
}

enum class Presence { kRequired, kForbidden };

absl::Status CheckAll(std::span<const std::string> patterns, Presence presence,
                      std::string_view text, LetterCase letters = LetterCase::kExact) {
  for (const std::string& pattern : patterns) {
    const absl::StatusOr<bool> found = Search(pattern, text, letters);
    if (!found.ok()) return found.status();
    if (*found != (presence == Presence::kRequired)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "/", pattern, *found ? "/ must not be in:\n" : "/ is missing from:\n", text));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Case> Case::Load(const std::filesystem::path& path) {
  absl::StatusOr<std::string> text = ReadFile(path);
  if (!text.ok()) return text.status();
  return Parse(*std::move(text),
               path.extension() == ".comp" ? Language::kGlsl : Language::kAssembly);
}

absl::StatusOr<Case> Case::Parse(std::string source, Language language) {
  Case result = {.source = std::move(source), .language = language};
  int number = 0;
  for (std::string_view line : absl::StrSplit(result.source, '\n')) {
    ++number;
    if (!absl::ConsumePrefix(&line, "; ") && !absl::ConsumePrefix(&line, "// ")) continue;
    const absl::Status status = ParseComment(absl::StripSuffix(line, "\r"), result);
    if (!status.ok()) {
      return absl::InvalidArgumentError(absl::StrCat("line ", number, ": ", status.message()));
    }
  }
  return result;
}

absl::StatusOr<Words> Case::Compile() const {
  return language == Language::kGlsl ? CompileGlsl(source) : Assemble(source, flags);
}

absl::Status Case::CheckBuffers(const Outcome& outcome) const {
  if (outcome.buffers.size() != expected.size()) {
    return absl::FailedPreconditionError(
        absl::StrCat("got ", outcome.buffers.size(), " buffers, expected ", expected.size()));
  }
  std::string differences;
  for (size_t i = 0; i < expected.size(); ++i) {
    const absl::StatusOr<Words> words = expected[i].Resolve(outcome.addresses);
    if (!words.ok()) return words.status();
    differences += DescribeDifferences(i, outcome.buffers[i], *words);
  }
  if (differences.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError("the result is wrong:" + differences);
}

absl::Status Case::CheckPatterns(std::span<const uint32_t> output, Interface interface) const {
  const absl::StatusOr<std::string> text = Disassemble(output);
  if (!text.ok()) return text.status();
  absl::Status status = CheckAll(has, Presence::kRequired, *text);
  status.Update(CheckAll(lacks, Presence::kForbidden, *text));
  if (interface == Interface::kRecover) {
    status.Update(CheckAll(recovered, Presence::kRequired, *text));
    status.Update(CheckAll(erased, Presence::kForbidden, *text));
  }
  return status;
}

absl::Status Case::CheckRefusal(std::string_view message) const {
  if (refuse.empty() && unless.empty()) {
    return absl::FailedPreconditionError(absl::StrCat("unexpected refusal: ", message));
  }
  return CheckAll(refuse.empty() ? unless : refuse, Presence::kRequired, message, LetterCase::kAny);
}

}  // namespace qptr::test
