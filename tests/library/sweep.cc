#include "tests/library/sweep.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numbers>
#include <set>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "api/qptr.h"
#include "qptr/module.h"
#include "qptr/reader.h"
#include "tests/support/device.h"
#include "tests/support/job.h"

namespace qptr::test {
namespace {

using Real = long double;

constexpr uint32_t kBatch = 4096, kGroupSize = 64;
// An invocation has two words for each input of each operation. The result replaces the first.
constexpr uint32_t kWordsOfOperation = 2 * std::tuple_size_v<Inputs>;

uint64_t Truncated(uint64_t bits, int width) { return bits & ~uint64_t{0} >> (64 - width); }

std::vector<uint64_t> SpecialValues(Scalar type) {
  std::vector<uint64_t> values;
  const uint64_t sign = uint64_t{1} << (type.width - 1);
  if (!type.is_float) {
    for (const uint64_t value : {uint64_t{0}, uint64_t{1}, uint64_t{2}, uint64_t{3}, sign - 1})
      values.insert(values.end(), {value, Truncated(~value, type.width)});
    return values;
  }
  const uint64_t infinity = type.Encode(std::numeric_limits<Real>::infinity());
  const uint64_t one = type.Encode(1);
  const uint64_t least_normal = uint64_t{1} << (type.digits() - 1);
  values = {0, 1, least_normal, one - 1, one + 1, infinity - 1, infinity, sign - 1};
  for (const Real value : {0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 128.0, 0x1p31, 0x1p32, 0x1p63})
    values.push_back(type.Encode(value));
  for (size_t at = values.size(); at-- > 0;) values.push_back(values[at] | sign);
  return values;
}

Real Uniform(Random& random) { return std::ldexp(static_cast<Real>(random()), -63) - 1; }

uint64_t RandomValue(Scalar type, Random& random) {
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  if (!type.is_float) {
    const int shift = below(2) * below(type.width);
    const uint64_t value = Truncated(random(), type.width) >> shift;
    // Few bits in a wide number make ties.
    const uint64_t kept = below(4) == 0 ? value & random() & random() & random() : value;
    return Truncated(below(2) == 0 ? kept : -kept, type.width);
  }
  const Real uniform = Uniform(random);
  switch (below(8)) {
    case 0:
      return type.Encode(uniform);
    case 1:
    case 2:
      return type.Encode(std::ldexp(uniform, below(11)));
    case 3:
      return type.Encode(std::ldexp(uniform, below(4 * type.digits()) - 2 * type.digits()));
    case 4:  // Near 1, and other halves of integers.
      return type.Encode((below(2) == 0 ? 1 : (below(80) - 40) * 0.5L) +
                         std::ldexp(uniform, -below(type.digits() + 8)));
    case 5:
      return type.Encode(std::rint(std::ldexp(uniform, below(24))) * std::numbers::pi_v<Real> / 2);
    default:
      return Truncated(random(), type.width);
  }
}

Inputs InputsOf(const Operation& operation, const std::vector<std::vector<uint64_t>>& specials,
                uint64_t number, Random& random) {
  Inputs inputs = {};
  // Past two inputs the mixes are too many, so the others are drawn.
  uint64_t rest = number;
  for (size_t at = 0; at < specials.size(); ++at) {
    inputs[at] = specials[at][(at < 2 ? rest : random()) % specials[at].size()];
    if (at < 2) rest /= specials[at].size();
  }
  if (rest == 0) return inputs;
  for (size_t at = 0; at < specials.size(); ++at)
    inputs[at] = RandomValue(operation.takes[at], random);
  if (operation.redirect) operation.redirect(inputs, random);
  return inputs;
}

// Writes the kernel. Its buffer is words, so that only the operations decide which types it has.
class KernelText {
 public:
  explicit KernelText(const std::vector<Operation>& operations) {
    for (const Operation& operation : operations) Add(operation);
  }

  bool Has(std::string_view type) const { return declared_.contains(std::string(type)); }

  std::string Text() const {
    return absl::Substitute(R"(
        OpCapability Addresses
        OpCapability Kernel
        $0
        %cl = OpExtInstImport "OpenCL.std"
        OpMemoryModel Physical32 OpenCL
        OpEntryPoint Kernel %main "main" %ids
        OpExecutionMode %main LocalSize $1 1 1
        OpDecorate %ids BuiltIn GlobalInvocationId
        $2
        %void = OpTypeVoid
        %i32 = OpTypeInt 32 0
        %two = OpTypeVector %i32 2
        %three = OpTypeVector %i32 3
        %input = OpTypePointer Input %three
        %global = OpTypePointer CrossWorkgroup %i32
        %private = OpTypePointer Function %two
        %signature = OpTypeFunction %void %global
        %ids = OpVariable %input Input
        %stride = OpConstant %i32 $3
        $4
        %main = OpFunction %void None %signature
        %buffer = OpFunctionParameter %global
        %entry = OpLabel
        %second = OpVariable %private Function
        %id3 = OpLoad %three %ids
        %id = OpCompositeExtract %i32 %id3 0
        %start = OpIMul %i32 %id %stride
        %row = OpPtrAccessChain %global %buffer %start
        $5
        OpReturn
        OpFunctionEnd)",
                            capabilities_, kGroupSize, decorations_, count_ * kWordsOfOperation,
                            globals_, code_);
  }

 private:
  void Declare(Scalar type) {
    if (!declared_.insert(type.Name()).second) return;
    const int width = type.width;
    if (width == 8 || width == 16 || width == 64)
      absl::StrAppend(&capabilities_, "OpCapability ", type.is_float ? "Float" : "Int", width,
                      "\n");
    if (!type.is_float)
      return absl::StrAppend(&globals_, type.Name(), " = OpTypeInt ", width, " 0\n");
    absl::SubstituteAndAppend(&globals_, "%f$0 = OpTypeFloat $0\n%v$0 = OpTypeVector %f$0 4\n",
                              width);
  }

  static std::string FromWords(Scalar type) {
    if (type.width == 64) return "@ = OpBitcast TYPE @words\n";
    if (type.is_float && type.width == 16)
      return "@halves = OpBitcast %v16 @words\n@ = OpCompositeExtract TYPE @halves 0\n";
    return type.width == 32 ? "@ = OpBitcast TYPE @low\n" : "@ = OpUConvert TYPE @low\n";
  }

  static std::string ToWords(Scalar type) {
    if (type.width == 64) return "@words = OpBitcast %two @\n";
    if (type.is_float && type.width == 16)
      return "@halves = OpCompositeConstruct %v16 @ @ @ @\n@words = OpBitcast %two @halves\n";
    return absl::StrCat("@low = ", type.width == 32 ? "OpBitcast" : "OpUConvert",
                        " %i32 @\n@words = OpCompositeConstruct %two @low @low\n");
  }

  void Add(const Operation& operation) {
    std::string code;
    const auto append = [&](std::string_view text, std::string_view value, Scalar type) {
      Declare(type);
      absl::StrAppend(&code, absl::StrReplaceAll(text, {{"@", value}, {"TYPE", type.Name()}}));
    };
    for (size_t at = 0; at < operation.takes.size(); ++at) {
      const uint32_t word = count_ * kWordsOfOperation + 2 * at;
      absl::SubstituteAndAppend(&globals_, "%at$0 = OpConstant %i32 $0\n", word);
      append(absl::StrCat("@at = OpPtrAccessChain %global %row %at", word,
                          "\n@words = OpLoad %two @at Aligned 8\n"
                          "@low = OpCompositeExtract %i32 @words 0\n",
                          FromWords(operation.takes[at])),
             absl::StrCat("$", at), operation.takes[at]);
    }
    append(absl::StrCat(operation.code, "\n", ToWords(operation.gives),
                        "OpStore $0at @words Aligned 8\n"),
           "$r", operation.gives);
    const std::string own = absl::StrCat("%op", count_++, "_");
    absl::StrAppend(&code_, absl::StrReplaceAll(code, {{"$", own}}));
    for (const std::string& decoration : operation.decorations)
      absl::StrAppend(&decorations_, "OpDecorate ", own, "r ", decoration, "\n");
  }

  std::set<std::string> declared_ = {"%i32"};
  std::string capabilities_, decorations_, globals_, code_;
  uint32_t count_ = 0;
};

absl::StatusOr<std::vector<uint32_t>> MakeShader(const std::vector<Operation>& operations) {
  const KernelText kernel(operations);
  const Result result = LegalizeBytes(kernel.Text(), {.target = {.environment = "vulkan1.2"}});
  if (!result.ok()) {
    const Diagnostic& error = result.diagnostics.front();
    return absl::InternalError(absl::StrCat(error.message, ": ", error.instruction));
  }
  ir::Module shader;
  if (!ir::ReadSpirv(result.words, shader).empty()) return absl::InternalError("unreadable");
  for (const ir::Instruction& global : shader.globals) {
    if (global.op != ir::Op::TypeInt && global.op != ir::Op::TypeFloat) continue;
    const Scalar type{global.op == ir::Op::TypeFloat, static_cast<int>(global[0])};
    if (type.width != 32 && !kernel.Has(type.Name()))
      return absl::InternalError(absl::StrCat("the shader has the type ", type.Name()));
  }
  return result.words;
}

}  // namespace

std::string Scalar::Name() const { return absl::StrCat(is_float ? "%f" : "%i", width); }

Real Scalar::Decode(uint64_t bits) const {
  const uint64_t fraction = Truncated(bits, digits() - 1);
  const int field = static_cast<int>(Truncated(bits, width - 1) >> (digits() - 1));
  const Real significand = std::ldexp(static_cast<Real>(fraction), 1 - digits()) + (field != 0);
  Real value = std::ldexp(significand, std::max(field, 1) - bias());
  if (field > 2 * bias()) value = fraction != 0 ? NAN : INFINITY;
  return (bits >> (width - 1) & 1) != 0 ? -value : value;
}

uint64_t Scalar::Encode(Real value) const {
  const uint64_t sign = uint64_t{std::signbit(value)} << (width - 1);
  const uint64_t infinity = static_cast<uint64_t>(2 * bias() + 1) << (digits() - 1);
  if (std::isnan(value)) return infinity | infinity >> 1;
  if (std::abs(value) >= std::ldexp(1.0L, bias() + 1)) return sign | infinity;
  const uint64_t field_less_one = std::ilogb(Ulp(value)) + digits() + bias() - 2;
  const auto significand = static_cast<uint64_t>(std::rint(std::abs(value) / Ulp(value)));
  return sign | ((field_less_one << (digits() - 1)) + significand);
}

Real Scalar::Ulp(Real value) const {
  return std::ldexp(1.0L, std::clamp(std::ilogb(value), 1 - bias(), bias()) + 1 - digits());
}

bool Scalar::IsDenormal(Real value) const { return std::abs(value) < std::ldexp(1.0L, 1 - bias()); }

absl::Status Sweep(const std::vector<Operation>& operations) {
  const absl::StatusOr<std::vector<uint32_t>> shader = MakeShader(operations);
  if (!shader.ok()) return shader.status();
  const absl::StatusOr<Device> device = Device::Open();
  if (!device.ok()) return device.status();
  const char* asked = std::getenv("QPTR_LIBRARY_SAMPLES");
  const uint32_t batches = asked != nullptr ? std::strtoul(asked, nullptr, 10) / kBatch : 1;
  const uint32_t samples = std::max(batches, 1U) * kBatch;
  const auto place = [&](size_t sample, size_t operation, size_t input) {
    return (sample * operations.size() + operation) * kWordsOfOperation + 2 * input;
  };

  Job job{.buffers = {{}}, .groups = {samples / kGroupSize, 1, 1}};
  Words& words = job.buffers[0].contents.words;
  words.resize(place(samples, 0, 0));
  Random random(1);
  for (size_t number = 0; number < operations.size(); ++number) {
    std::vector<std::vector<uint64_t>> specials;
    for (const Scalar type : operations[number].takes) specials.push_back(SpecialValues(type));
    for (uint32_t sample = 0; sample < samples; ++sample) {
      const Inputs inputs = InputsOf(operations[number], specials, sample, random);
      std::memcpy(&words[place(sample, number, 0)], inputs.data(), sizeof(inputs));
    }
  }
  const absl::StatusOr<Outcome> outcome = device->Run(*shader, job);
  if (!outcome.ok()) return outcome.status();
  for (size_t number = 0; number < operations.size(); ++number) {
    for (uint32_t sample = 0; sample < samples; ++sample) {
      Inputs inputs;
      uint64_t result = 0;
      std::memcpy(inputs.data(), &words[place(sample, number, 0)], sizeof(inputs));
      std::memcpy(&result, &outcome->buffers[0][place(sample, number, 0)], sizeof(result));
      operations[number].judge(inputs, Truncated(result, operations[number].gives.width));
    }
  }
  return absl::OkStatus();
}

}  // namespace qptr::test
