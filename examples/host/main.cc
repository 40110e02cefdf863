// run_kernel: runs the kernels of a converted module on a Vulkan device, and prints their buffers.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/strip.h"
#include "examples/host/program.h"
#include "examples/host/reflection_file.h"
#include "examples/host/session.h"
#include "examples/host/status.h"
#include "qptr/qptr.h"

namespace qptr::host {
namespace {

constexpr std::string_view kUsage =
    R"(usage: run_kernel SHADER [--reflection=FILE] LAUNCH [then LAUNCH]...

A launch is a kernel's name, and then any of:
  NAME=i32[8]  NAME=f32[]:1,2,3   a new buffer, which is printed at the end
  NAME                            that buffer again
  u32:7  f32:1,2  i16:1,2/i32:3   a value: a number, a vector, a struct
  u64:@NAME+16                    an address in a buffer, as a value or in a buffer
  local:256                       so many bytes of local memory
  2d:4x2:rgba:NAME=f32[32]        an image, whose texels are a new or an earlier buffer
  sampler:normalized,clamp,linear a sampler
  --global=X,Y,Z  --local=X,Y,Z  --offset=X,Y,Z
)";

absl::StatusOr<std::string> ReadFile(std::string_view path) {
  // `bazel run` starts a program in another folder than the user's.
  const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
  const std::ifstream file(std::filesystem::path(folder == nullptr ? "" : folder) / path,
                           std::ios::binary);
  if (!file) return Error("cannot read ", path);
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

// Takes the shader and its flag off the front of `words`.
absl::StatusOr<std::unique_ptr<Program>> LoadProgram(std::span<const std::string>& words) {
  const absl::StatusOr<std::string> bytes = ReadFile(words[0]);
  HOST_TRY(bytes.status());
  std::vector<uint32_t> module(bytes->size() / 4);
  std::copy_n(bytes->begin(), module.size() * 4, reinterpret_cast<char*>(module.data()));
  std::optional<Reflection> reflection = Reflect(module);
  if (!reflection) return Error(words[0], " is no SPIR-V module");
  words = words.subspan(1);

  if (std::string_view path = words[0]; absl::ConsumePrefix(&path, "--reflection=")) {
    words = words.subspan(1);
    const absl::StatusOr<std::string> json = ReadFile(path);
    HOST_TRY(json.status());
    absl::StatusOr<Reflection> parsed = ParseReflection(*json);
    HOST_TRY(parsed.status());
    reflection = *std::move(parsed);
  }
  if (reflection->kernels.empty()) {
    return Error(
        "the module has no reflection: convert it with `qptr legalize --target-env=vulkan1.2`, ",
        "or give --reflection=FILE if it was stripped");
  }
  return Program::Load(module, *std::move(reflection));
}

absl::Status Run(std::span<const std::string> words) {
  const absl::StatusOr<std::unique_ptr<Program>> program = LoadProgram(words);
  HOST_TRY(program.status());
  Session session(**program);
  std::optional<Reflection::Trap> trap;
  do {
    const auto end = std::ranges::find(words, "then");
    const absl::StatusOr<Outcome> outcome = session.Launch({words.begin(), end});
    HOST_TRY(outcome.status());
    std::cout << outcome->printed;
    trap = outcome->trap;
    words = {end == words.end() ? end : end + 1, words.end()};
  } while (!words.empty() && !trap);
  for (const NamedBuffer& buffer : session.buffers()) std::cout << Format(buffer) << "\n";
  return trap ? absl::AbortedError(Format(*trap)) : absl::OkStatus();
}

}  // namespace
}  // namespace qptr::host

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << qptr::host::kUsage;
    return 2;
  }
  const absl::Status status = qptr::host::Run(std::vector<std::string>(argv + 1, argv + argc));
  if (!status.ok()) std::cerr << "run_kernel: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
