#include "tests/kernels/launches.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "examples/host/numbers.h"
#include "examples/host/program.h"
#include "examples/host/reflection_file.h"
#include "examples/host/session.h"
#include "examples/host/status.h"
#include "tests/support/files.h"
#include "tests/support/pattern.h"
#include "tests/support/process.h"

namespace qptr::test {
namespace {

using host::Error;
using host::NumberType;

constexpr unsigned kSeconds = 60;

bool Agree(NumberType type, uint64_t got, uint64_t wanted, uint64_t ulps) {
  if (type.kind != NumberType::Kind::kFloat) return got == wanted;
  const uint64_t sign = uint64_t{1} << (8 * type.size - 1), infinity = *type.Parse("inf");
  const uint64_t a = got & ~sign, b = wanted & ~sign;
  if (a > infinity || b > infinity) return a > infinity && b > infinity;
  if (ulps == 0 || b == infinity) return got == wanted;
  return (((got ^ wanted) & sign) != 0 ? a + b : std::max(a, b) - std::min(a, b)) <= ulps;
}

// NAME NUMBERS [within N ulp].
absl::Status CheckBuffer(const host::Session& session, const std::string& expectation) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(expectation, " within ");
  const std::vector<std::string> bound = SplitWords(parts.second);
  uint64_t ulps = 0;
  if (!bound.empty() && !(bound.back() == "ulp" && absl::SimpleAtoi(bound.front(), &ulps))) {
    return Error("a bound is written 'within N ulp'");
  }
  const std::vector<std::string_view> words =
      absl::StrSplit(parts.first, absl::ByAnyChar(", "), absl::SkipEmpty());
  const host::NamedBuffer* buffer = words.empty() ? nullptr : session.Find(words.front());
  if (buffer == nullptr) return Error("there is no such buffer");
  if (words.size() - 1 != buffer->count())
    return Error("the buffer has ", buffer->count(), " numbers");
  for (size_t index = 0; index < buffer->count(); ++index) {
    const std::string_view text = words[index + 1];
    if (text == "_") continue;
    const std::optional<uint64_t> wanted = buffer->type.Parse(text);
    if (!wanted) return Error("'", text, "' is no number of the buffer's type");
    if (!Agree(buffer->type, buffer->type.Load(buffer->buffer.bytes, index), *wanted, ulps)) {
      return Error("element ", index, " is not ", text, " in\n        ", host::Format(*buffer));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckText(const std::string& pattern, const std::string& text) {
  const absl::StatusOr<bool> found = Search(pattern, text, LetterCase::kExact);
  HOST_TRY(found.status());
  return *found ? absl::OkStatus() : Error("it does not match '", text, "'");
}

class Steps {
 public:
  explicit Steps(host::Program& program) : session_(program) {}

  absl::Status Take(const KernelFile::Line& step) {
    if (step.key == "expect") return CheckBuffer(session_, step.value);
    if (step.key == "prints") return CheckText(step.value, outcome_.printed);
    if (step.key == "trap") {
      const std::optional<Reflection::Trap> trap = std::exchange(outcome_.trap, std::nullopt);
      return trap ? CheckText(step.value, host::Format(*trap)) : Error("nothing trapped");
    }
    HOST_TRY(EndLaunch());
    absl::StatusOr<host::Outcome> outcome = session_.Launch(SplitWords(step.value));
    HOST_TRY(outcome.status());
    outcome_ = *std::move(outcome);
    return absl::OkStatus();
  }

  absl::Status EndLaunch() const {
    return outcome_.trap ? Error("unexpected ", host::Format(*outcome_.trap)) : absl::OkStatus();
  }

 private:
  host::Session session_;
  host::Outcome outcome_;  // Of the last launch. Its trap goes when a line expects it.
};

absl::Status RunSteps(const KernelFile& file, const Result& converted) {
  const absl::StatusOr<std::filesystem::path> manifest = Runfile(QPTR_LAVAPIPE_MANIFEST);
  HOST_TRY(manifest.status());
  // Keeps the machine's own drivers, layers and cached shaders out of the results.
  setenv("VK_DRIVER_FILES", manifest->c_str(), 1);
  setenv("VK_LOADER_LAYERS_DISABLE", "~implicit~", 1);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);

  // Going through the JSON tests that it holds all that a host needs.
  absl::StatusOr<Reflection> reflection =
      host::ParseReflection(ReflectionJson(converted.reflection));
  HOST_TRY(reflection.status());
  const absl::StatusOr<std::unique_ptr<host::Program>> program =
      host::Program::Load(converted.words, *std::move(reflection));
  HOST_TRY(program.status());
  Steps steps(**program);
  for (const KernelFile::Line& step : file.steps) {
    const absl::Status status = steps.Take(step);
    if (!status.ok()) return Error(step.key, ": ", step.value, "\n", status.message());
  }
  return steps.EndLaunch();
}

}  // namespace

std::string CheckLaunches(const KernelFile& file, const Result& converted) {
  if (file.steps.empty()) return "";
  return CheckInChild([&] { return std::string(RunSteps(file, converted).message()); }, kSeconds);
}

}  // namespace qptr::test
