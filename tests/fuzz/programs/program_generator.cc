#include "tests/fuzz/programs/program_generator.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "tests/fuzz/programs/generator.h"

namespace qptr::fuzz {
namespace {

using absl::StrAppend;
using absl::StrCat;

constexpr int kFuelOfFunction = 150, kFuelOfMain = 400;
constexpr size_t kMostFunctions = 5;

}  // namespace

Generator::Generator(std::span<const uint8_t> bytes, Features features)
    : choices_(bytes),
      program_{.options = ChooseOptions()},
      style_(ChooseStyle(features)),
      types_(program_.options.model),
      word_(types_.Integer(4)),
      random_(1 + choices_.Below(256)) {
  program_.job.address_size = program_.options.model.pointer_size;
}

Options Generator::ChooseOptions() {
  Options options;
  options.target.environment = choices_.Among({"vulkan1.2", "vulkan1.3", "vulkan1.1", "vulkan1.0"});
  if (choices_.Percent(50)) options.interface = Interface::kRecover;
  if (choices_.Percent(20)) options.pointers = Pointers::kUntyped;
  options.target.relax_block_layout = choices_.Percent(20);
  options.target.uniform_buffer_standard_layout = choices_.Percent(20);
  options.target.scalar_block_layout = choices_.Percent(25);
  options.target.workgroup_scalar_block_layout = choices_.Percent(10);
  if (choices_.Percent(15)) options.model.pointer_size = 4;
  if (choices_.Percent(25)) options.model.bool_size = 1;
  if (choices_.Percent(25)) {
    options.model.default_layout = choices_.Among({DefaultLayout::kStd430, DefaultLayout::kStd140});
  }
  return options;
}

Style Generator::ChooseStyle(Features features) {
  for (size_t feature = 0; feature < features.size(); ++feature) {
    if (!choices_.Percent(feature == kIntegers ? 50 : 25)) features.reset(feature);
  }
  return {.int8 = choices_.Percent(50),
          .int16 = choices_.Percent(50),
          .int64 = choices_.Percent(60),
          .floats = choices_.Percent(30),
          .narrow_storage = choices_.Percent(30),
          .selects_composites = program_.options.target.environment >= "vulkan1.2",
          .untyped = choices_.Percent(15),
          .in_memory = choices_.Percent(25),
          .true_classes = choices_.Percent(40),
          .casts = choices_.Among({0U, 10U, 30U, 60U}),
          .lanes = choices_.Percent(20) ? 3U : 1U,
          .columns = 2 + choices_.Below(2),
          .rows = 2 + choices_.Below(2),
          .features = features};
}

std::string Generator::Header() const {
  std::string capabilities = "OpCapability Shader\n";
  std::string extensions = "OpExtension \"SPV_KHR_storage_buffer_storage_class\"\n";
  const auto declare = [&](bool wanted, const char* capability, const char* extension = nullptr) {
    if (wanted) StrAppend(&capabilities, "OpCapability ", capability, "\n");
    if (wanted && extension != nullptr) StrAppend(&extensions, "OpExtension \"", extension, "\"\n");
  };
  declare(style_.int8, "Int8");
  declare(style_.int16, "Int16");
  declare(style_.int64, "Int64");
  declare(style_.floats, "Float16");
  declare(style_.floats, "Float64");
  declare(style_.narrow_storage && style_.int8, "StorageBuffer8BitAccess", "SPV_KHR_8bit_storage");
  declare(style_.narrow_storage, "StorageBuffer16BitAccess", "SPV_KHR_16bit_storage");
  declare(style_.untyped, "UntypedPointersKHR", "SPV_KHR_untyped_pointers");
  std::string entries, modes;
  for (const std::string& name : entry_points_) {
    StrAppend(&entries, "OpEntryPoint GLCompute %", name, " \"", name, "\"\n");
    StrAppend(&modes, "OpExecutionMode %", name, " LocalSize ", style_.lanes, " 1 1\n");
  }
  return StrCat(capabilities, extensions, "OpMemoryModel Logical GLSL450\n", entries, modes);
}

void Generator::Label(const std::string& label) {
  code_.push_back(StrCat(label, " = OpLabel"));
  block_ = label;
}

void Generator::BeginFunction(std::string id, const Type* result) {
  function_ = {.id = std::move(id), .result = result};
  variables_.clear();
  code_.clear();
  scope_.clear();
  own_roots_.clear();
  block_ = StrCat(function_.id, "_entry");
}

void Generator::EndFunction(const std::string& parameters) {
  const std::string result =
      function_.result != nullptr ? function_.result->id : types_.Declare("void", "OpTypeVoid");
  std::string signature = StrCat("OpTypeFunction ", result);
  for (const Type* parameter : function_.parameters) StrAppend(&signature, " ", parameter->id);
  StrAppend(&text_, "\n", function_.id, " = OpFunction ", result, " None ",
            types_.Declare("Signature", signature), "\n", parameters, function_.id,
            "_entry = OpLabel\n", variables_, absl::StrJoin(code_, "\n"), "\nOpFunctionEnd\n");
  functions_.push_back(function_);
}

void Generator::AddFunction() {
  fuel_ = kFuelOfFunction;
  BeginFunction(StrCat("%function", functions_.size()), choices_.Percent(70) ? AnyType() : nullptr);
  std::string parameters;
  while (function_.parameters.size() < 4 && choices_.Percent(70)) {
    const Value parameter{NewId(), AnyType(), Life::kCaller};
    StrAppend(&parameters, parameter.id, " = OpFunctionParameter ", parameter.type->id, "\n");
    function_.parameters.push_back(parameter.type);
    Remember(parameter);
  }
  Block([&] {
    Statements();
    Return();
  });
  EndFunction(parameters);
}

void Generator::AddMain() {
  fuel_ = Has(kEntryPoints) ? kFuelOfFunction : kFuelOfMain;
  own_life_ = Life::kProgram;
  const std::string name = entry_points_.empty() ? "main" : StrCat("main", entry_points_.size());
  entry_points_.push_back(name);
  const size_t common_roots = roots_.size();
  BeginFunction("%" + name, nullptr);
  // The globals that the body needs are written before it, in a block that is made after it.
  const std::string start = NewId();
  Label(start);
  for (size_t calls = 0; calls < functions_.size() && choices_.Percent(70); ++calls) Call();
  Statements();
  for (const Root& root : std::vector(roots_)) {
    if (!root.is_buffer && choices_.Percent(70)) Observe(Reach(root));
  }
  Do("OpReturn");
  const std::vector<std::string> body = std::exchange(code_, {});
  scope_.clear();
  // NOLINTNEXTLINE(modernize-loop-convert): an initial pointer may add a root.
  for (size_t number = 0; number < roots_.size(); ++number) {
    if (!roots_[number].needs_store) continue;
    const Value pointer = Reach(roots_[number]);
    Store(pointer, Initial(pointer.pointee()));
  }
  Do("OpBranch", start);
  code_.insert(code_.end(), body.begin(), body.end());
  EndFunction("");
  functions_.pop_back();
  roots_.resize(common_roots);
}

Program Generator::Generate() {
  if (style_.lanes > 1) {
    lane_ =
        types_.Add("lane", StrCat("OpVariable ", types_.Pointer(word_, "Input", {})->id, " Input"),
                   "OpDecorate $ BuiltIn LocalInvocationIndex\n");
  }
  const auto words = [&](uint32_t count, bool has_lanes) {
    const Type* array = types_.Array(word_, count, 4);
    return Root{.variable = Bind(types_.Struct({{array}}, {0}, /*is_block=*/true),
                                 interpret::Buffer::kStorage, 16 + 4 * count),
                .pointer = types_.Pointer(has_lanes ? word_ : array, ClassFor("StorageBuffer"),
                                          {.alignment = 4}),
                .form = Root::kInBlock,
                .has_lanes = has_lanes};
  };
  input_ = words(16, false);
  checksum_ = words(style_.lanes, true);
  while (functions_.size() < kMostFunctions && choices_.Percent(60)) AddFunction();
  for (uint32_t left = Has(kEntryPoints) ? 2 + choices_.Below(2) : 1; left > 0; --left) AddMain();
  program_.assembly = StrCat(comments_, Header(), types_.Text(), text_);
  return std::move(program_);
}

Program GenerateProgram(std::span<const uint8_t> bytes, Features features) {
  return Generator(bytes, features).Generate();
}

std::vector<uint8_t> BytesOfSeed(uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<uint8_t> bytes(200 + random() % 1800);
  for (uint8_t& byte : bytes) byte = random();
  return bytes;
}

}  // namespace qptr::fuzz
