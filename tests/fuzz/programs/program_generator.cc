#include "tests/fuzz/programs/program_generator.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "api/models.h"
#include "tests/fuzz/option_bits.h"
#include "tests/fuzz/programs/generator.h"

namespace qptr::fuzz {
namespace {

using absl::StrAppend;
using absl::StrCat;

constexpr int kFuelOfMain = 400;
constexpr size_t kMostFunctions = 5;

}  // namespace

Generator::Generator(std::span<const uint8_t> bytes, const Menu& menu)
    : choices_(bytes),
      menu_(menu),
      program_{.options = ChooseOptions()},
      style_(ChooseStyle()),
      types_(program_.options.model, Has(kKernel)),
      word_(types_.Integer(4)),
      random_(1 + choices_.Below(256)) {
  program_.job.address_size = program_.options.model.pointer_size;
}

Options Generator::ChooseOptions() {
  Options options{.provenance = menu_.provenance};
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

Style Generator::ChooseStyle() {
  Features features = menu_.all;
  for (size_t feature = 0; feature < (menu_.all[kKernel] ? kKernel : kRecursion); ++feature) {
    if (choices_.Percent(feature == kIntegers ? 50 : 25) && menu_.some[feature])
      features.set(feature);
  }
  Style style{.int8 = choices_.Percent(50),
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
  SuitFeatures(style);
  return style;
}

void Generator::SuitFeatures(Style& style) {
  Options& options = program_.options;
  const bool is_kernel = style.features[kKernel];
  // A stack also tells the check that the reference evaluator cannot run a shader.
  if (style.features[kRecursion] || (style.features[kIndirectCalls] && !is_kernel))
    options.stack_size = kStackSize;
  if (style.features[kStrays]) {
    options.checks = Checks::kBounds;
    options.trap_buffer = kTrapBuffer;
  }
  if (!is_kernel) {
    style.features.reset(kTraps);
    // No frame has a specialized size, and no matrix layout passes a call through a pointer.
    if (style.features[kRecursion]) style.features.reset(kSpecialization);
    if (style.features[kIndirectCalls]) style.features.reset(kMatrixPointers);
    return;
  }
  for (const Feature feature : {kMatrixPointers, kSpecialization, kStorageOnly})
    style.features.reset(feature);
  options.model = {.pointer_size = options.model.pointer_size, .bool_size = 1};
  if (options.target.environment == "vulkan1.0") options.target.environment = "vulkan1.2";
  if (options.model.pointer_size == 8 && choices_.Percent(50))
    options.arguments = Arguments::kAddresses;
  if (choices_.Percent(40)) options.trap_buffer = kTrapBuffer;
  if (choices_.Percent(25)) options.allowed_capabilities = NarrowCapabilities();
  style.int8 |= style.lanes > 1;  // For the bytes of each lane.
  style.int64 |= options.model.pointer_size == 8;
  style.narrow_storage = style.untyped = false;
  style.true_classes = true;
}

std::string Generator::Header() const {
  std::string capabilities, extensions;
  const auto declare = [&](bool wanted, const char* capability, const char* extension = nullptr) {
    if (wanted) StrAppend(&capabilities, "OpCapability ", capability, "\n");
    if (wanted && extension != nullptr) StrAppend(&extensions, "OpExtension \"", extension, "\"\n");
  };
  declare(!Has(kKernel), "Shader", "SPV_KHR_storage_buffer_storage_class");
  for (const char* name : {"Kernel", "Addresses", "GenericPointer", "Linkage"})
    declare(Has(kKernel), name);
  declare(Has(kIndirectCalls), "FunctionPointersINTEL", "SPV_INTEL_function_pointers");
  declare(Has(kRecursion), "VariableLengthArrayINTEL", "SPV_INTEL_variable_length_array");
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
    StrAppend(&entries, "OpEntryPoint ", Has(kKernel) ? "Kernel" : "GLCompute", " %", name, " \"",
              name, "\"\n");
    if (Has(kKernel) && program_.job.launch->local_size) continue;
    StrAppend(&modes, "OpExecutionMode %", name, " LocalSize ", style_.lanes, " 1 1\n");
  }
  const std::string model =
      Has(kKernel) ? StrCat("Physical", 8 * program_.options.model.pointer_size, " OpenCL")
                   : "Logical GLSL450";
  return StrCat(capabilities, extensions, "OpMemoryModel ", model, "\n", entries, modes,
                Has(kStrays) ? "%source = OpString \"strays\"\n" : "");
}

void Generator::Label(const std::string& label) {
  code_.push_back(StrCat(label, " = OpLabel"));
  block_ = label;
}

// A Kernel has no merge instructions.
void Generator::Merge(const char* op, const std::string& labels) {
  if (!Has(kKernel)) Do(op, labels, "None");
}

Value Generator::Lane() {
  if (lane_.empty()) return Number(word_, 0);
  if (!Has(kKernel)) return Emit("OpLoad", word_, lane_);
  const Type* size = types_.Integer(program_.options.model.pointer_size);
  const Value ids = Emit("OpLoad", types_.Vector(size, 3), lane_);
  Value id = Emit("OpCompositeExtract", size, ids.id, 0);
  if (size != word_) id = Emit("OpUConvert", word_, id.id);
  return Binary("OpISub", id, program_.job.launch->global_offset[0]);
}

void Generator::BeginFunction(std::string id, const Type* result) {
  function_ = {.id = std::move(id), .result = result};
  variables_.clear();
  code_.clear();
  scope_.clear();
  own_roots_.clear();
  depth_.clear();
  fan_out_ = 0;
  has_go_between_ = has_called_ = false;
  block_ = StrCat(function_.id, "_entry");
}

std::string Generator::Signature(const Function& function) {
  std::string signature = StrCat("OpTypeFunction ", ResultType(function));
  if (function.recurses) StrAppend(&signature, " ", word_->id);
  for (const Type* parameter : function.parameters) StrAppend(&signature, " ", parameter->id);
  return types_.Declare("Signature", signature);
}

void Generator::EndFunction(const std::string& signature, const std::string& parameters) {
  StrAppend(&text_, "\n", function_.id, " = OpFunction ", ResultType(function_), " None ",
            signature, "\n", parameters, function_.id, "_entry = OpLabel\n", variables_,
            absl::StrJoin(code_, "\n"), "\nOpFunctionEnd\n");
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
  if (Has(kKernel)) Remember(Visible(scalar_argument_));
  if (WantsCalls()) Call();
  for (size_t calls = 0; calls < functions_.size() && choices_.Percent(70); ++calls) Call();
  Statements();
  if (Has(kStrays)) Stray();
  if (menu_.all[kTraps] && Has(kTraps)) Trap();
  for (const Root& root : std::vector(roots_)) {
    if (!root.is_buffer && choices_.Percent(70)) Observe(Reach(root));
  }
  Do("OpReturn");
  const std::vector<std::string> body = std::exchange(code_, {});
  scope_.clear();
  PublishArguments();
  // NOLINTNEXTLINE(modernize-loop-convert): an initial pointer may add a root.
  for (size_t number = 0; number < roots_.size(); ++number) {
    if (!roots_[number].needs_store) continue;
    const Value pointer = Reach(roots_[number]);
    Store(pointer, Initial(pointer.pointee()));
  }
  Do("OpBranch", start);
  code_.insert(code_.end(), body.begin(), body.end());
  // The parameters are not all known until the last kernel has been written.
  if (Has(kKernel)) {
    EndFunction("<signature>", StrCat("<parameters ", entry_points_.size(), ">"));
  } else {
    EndFunction(Signature(function_), "");
  }
  roots_.resize(common_roots);
}

Program Generator::Generate() {
  if (Has(kKernel)) {
    BeginKernels();
  } else if (style_.lanes > 1) {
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
  if (WantsCalls()) AddFunction();
  while (functions_.size() < kMostFunctions && choices_.Percent(60)) AddFunction();
  for (uint32_t left = Has(kEntryPoints) ? 2 + choices_.Below(2) : 1; left > 0; --left) AddMain();
  if (Has(kKernel)) EndKernels();
  program_.assembly = StrCat(comments_, Header(), types_.Text(), text_);
  return std::move(program_);
}

Program GenerateProgram(std::span<const uint8_t> bytes, const Menu& menu) {
  return Generator(bytes, menu).Generate();
}

Menu MenuOfInput(std::span<const uint8_t> bytes, Menu menu) {
  if (bytes.size() % 2 != 0) menu.all.set(kKernel);
  // Half of the inputs keep the menu's model.
  if (const size_t number = bytes.size() / 2 % (2 * kProvenanceModels.size());
      number < kProvenanceModels.size())
    menu.provenance = kProvenanceModels[number].model;
  if (bytes.size() % 5 == 4) menu.all.set(kStrays);
  return menu;
}

std::vector<uint8_t> BytesOfSeed(uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<uint8_t> bytes(200 + random() % 1800);
  for (uint8_t& byte : bytes) byte = random();
  return bytes;
}

}  // namespace qptr::fuzz
