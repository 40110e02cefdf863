// qptr's C++ API: a valid or loose SPIR-V module in, a valid one or diagnostics out.
//
// Nothing here prints, exits or keeps state between calls, so any number of threads may call it.

#ifndef QPTR_API_QPTR_H_
#define QPTR_API_QPTR_H_

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reflection.h"  // IWYU pragma: export

namespace qptr {

// Whether buffers keep their declared types, or get them from their accesses.
enum class Interface : uint8_t { kKeep, kRecover };

// Whether the output uses SPV_KHR_untyped_pointers where the target allows it.
enum class Pointers : uint8_t { kTyped, kUntyped };

enum class DefaultLayout : uint8_t { kC, kStd430, kStd140 };

// How a shader that was a kernel gets its global and constant pointers.
enum class Arguments : uint8_t { kBindings, kAddresses };

// What the bytes of the input's memory mean.
struct PointerModel {
  uint32_t pointer_size = 8;                         // 8 or 4.
  uint32_t bool_size = 4;                            // 4 or 1.
  DefaultLayout default_layout = DefaultLayout::kC;  // Of types with no layout decorations.

  bool operator==(const PointerModel&) const = default;
};

// How closely the analysis follows pointers. Every model gives a right module, and a closer one
// fewer tags.
struct ProvenanceModel {
  enum class Flow : uint8_t {
    kUnification,  // Values that meet have the same targets.
    kInclusion,    // A value has the targets of those that it is made from.
    kCallSites,    // As kInclusion, with the calls of a function told apart.
  };

  Flow flow = Flow::kInclusion;
  bool has_fields = true;  // Whether the bytes of one allocation are told apart.

  bool operator==(const ProvenanceModel&) const = default;
};

// What the output checks as it runs. A check that fails is a trap.
enum class Checks : uint8_t {
  kNone,
  kBounds,  // No access through a logical pointer is null, misaligned or out of bounds.
};

// What the output may use. The names and meanings are those of spirv-val's flags.
struct Target {
  std::string environment;  // Such as "vulkan1.2". Empty takes the oldest that fits the module.
  bool relax_block_layout = false;
  bool uniform_buffer_standard_layout = false;
  bool scalar_block_layout = false;
  bool workgroup_scalar_block_layout = false;
  bool skip_block_layout = false;
};

// A module past one of these is refused.
struct Limits {
  static constexpr uint32_t kMaxTypeDepth = 1000;  // Deeper types could overflow the stack.

  uint32_t input_bytes = 64 << 20;
  uint32_t ids = 0x3FFFFF;
  uint32_t type_depth = 255;
  uint32_t call_depth = 1 << 17;
  uint32_t growth = 256;  // Instructions made for each of a small input's. It tapers.

  // These hold only while validation is on, whose time grows faster than the module.
  uint32_t validated_call_depth = 4096;
  uint32_t validation_work = 2000;  // Estimated, in millions of steps of a few nanoseconds.
};

struct Options {
  Interface interface = Interface::kKeep;
  Pointers pointers = Pointers::kTyped;
  PointerModel model;
  Target target;
  Limits limits;
  bool validate = true;     // Runs SPIRV-Tools' validator on the output.
  bool statistics = false;  // Fills Result::statistics.
  // The workgroup size of each compute, task or mesh entry point that declares none.
  std::optional<std::array<uint32_t, 3>> local_size = {};
  // Capabilities that the device has, such as "StorageBuffer8BitAccess". The output may use them.
  std::vector<std::string> allowed_capabilities = {};

  // With Vulkan 1.1 or later as the environment, each kernel becomes a compute shader.
  Arguments arguments = Arguments::kBindings;
  bool strip_reflection = false;  // Leaves the reflection out of the module, but not the result.

  // Bytes of stack for each invocation. Without one, recursion and arrays of run-time length are
  // refused.
  std::optional<uint32_t> stack_size = {};
  std::optional<Descriptor> trap_buffer = {};  // A storage buffer that records the first trap.

  ProvenanceModel provenance = {};
  Checks checks = Checks::kNone;
};

enum class Problem : uint8_t {
  kMalformed,      // The input is no module, or breaks a rule that is not about pointers.
  kInexpressible,  // The input means something that no module for the target can say.
  kLimit,          // The input is past one of the limits, or memory ran out.
  kOptions,        // An option has a value that it cannot take.
  kWarning,        // No failure: the result has a module too.
  kInternal,       // qptr's own fault: what it made is wrong, and the input may be right.
};

// The strings may quote the module, and so hold any bytes.
struct Diagnostic {
  Problem problem = Problem::kMalformed;
  std::string message;
  std::string hint;         // What would work, if anything is known to.
  std::string instruction;  // In the input's own names. Empty if no one instruction is at fault.
  std::string file;         // The source file, from the module's debug information.
  uint32_t line = 0;        // In `file`, or in the input's text if that is empty. 0 if unknown.
};

struct Statistics {
  // The time of each stage, in seconds.
  double read = 0, lower = 0, analyze = 0, legalize = 0, lift = 0, write = 0, validate = 0;

  uint64_t carriers = 0;  // Ranges of bytes whose accesses disagree on a type.
  uint64_t tags = 0;      // Variables that pointers tell apart at run time.
  uint64_t views = 0;     // Second variables on a binding.
  uint64_t functions_added = 0;
  uint64_t instructions_in = 0, instructions_out = 0;  // In functions.
};

struct Result {
  std::vector<uint32_t> words;  // The module, in the host's byte order. Empty on failure.
  std::vector<Diagnostic> diagnostics;
  std::string environment;  // The target environment that the module is for.
  Statistics statistics;
  Reflection reflection;  // Empty for a shader that was no kernel and cannot trap.

  bool ok() const { return !words.empty(); }
};

// Legalizes a binary module of either byte order.
Result Legalize(std::span<const uint32_t> words, const Options& options = {});

// Legalizes the contents of a file: a binary module, SPIR-V assembly or qptr's IR as text.
Result LegalizeBytes(std::string_view bytes, const Options& options = {});

// The reflection that a binary module holds. Nothing if the words are no module.
std::optional<Reflection> Reflect(std::span<const uint32_t> words);

// What `--reflection` writes.
std::string ReflectionJson(const Reflection& reflection);

// The library's version, as MAJOR.MINOR.PATCH.
const char* Version();

}  // namespace qptr

#endif  // QPTR_API_QPTR_H_
