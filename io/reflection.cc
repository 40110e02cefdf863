#include "io/reflection.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/prefetch.h"
#include "spirv/unified1/NonSemanticClspvReflection.h"

namespace qptr {
namespace {

using ir::Id;
using ir::Instruction;
using ir::Module;
using ir::Op;
using Kind = Reflection::Kind;
using Place = Reflection::Place;
using Storage = Reflection::Storage;

bool IsImportOf(const Instruction& import, std::string_view prefix) {
  return import.op == Op::ExtInstImport && ir::DecodeString(import.operands()).starts_with(prefix);
}

bool IsReflectionImport(const Instruction& import) {
  return IsImportOf(import, "NonSemantic.ClspvReflection.");
}

std::vector<Instruction> ReflectionInstructions(const Module& module) {
  std::vector<Instruction> found;
  if (std::ranges::none_of(module.imports, IsReflectionImport)) return found;
  constexpr size_t kUsualCount = 24;
  found.reserve(kUsualCount);
  Id known_set = 0;  // Spares the comparison of its name.
  for (const std::vector<Instruction>* section : {&module.globals, &module.code}) {
    for (const Instruction& at : *section) {
      if (at.op != Op::ExtInst) continue;
      const Id set = ir::as::ExtInst(at).set();
      if (set != known_set && !IsReflectionImport(module.Def(set))) continue;
      known_set = set;
      found.push_back(at);
    }
  }
  return found;
}

// By id: `reflection`, and the strings, constants and integer types that it names. Whatever the
// rest of the module uses is left out.
std::vector<uint8_t> MarkReflectionsOwn(const Module& module,
                                        std::span<const Instruction> reflection) {
  std::vector<uint8_t> is_own(module.bound());
  for (const Instruction& at : reflection) {
    is_own[at.result] = 1;
    ir::ForEachId(module, at, [&](size_t, Id id) {
      const Instruction operand = module.Def(id);
      if (operand.op != Op::String && operand.op != Op::Constant) return;
      is_own[id] = 1;
      if (module.Def(operand.type).op == Op::TypeInt) is_own[operand.type] = 1;
    });
  }
  const ir::IdScanner scanner(module);
  for (const auto* section : {&module.entry_points, &module.strings, &module.annotations(),
                              &module.globals, &module.code}) {
    for (const Instruction& user : *section) {
      ir::FetchOperandsAhead(*section, user);
      if (is_own[user.result] != 0) continue;
      is_own[user.type] = 0;
      scanner.ForEachIdOrZero(user, [marks = is_own.data()](Id id) { marks[id] = 0; });
    }
  }
  // A constant may have turned out to stay after it was passed over.
  for (const Instruction& global : module.globals) {
    if (is_own[global.result] == 0) is_own[global.type] = 0;
  }
  return is_own;
}

// Gives an instruction's operands in order. One that is missing or of another kind reads as zero.
class Cursor {
 public:
  Cursor(const Module& module, const Instruction& at, size_t& text_bytes)
      : module_(module), at_(at), text_bytes_(text_bytes) {}

  bool done() const { return next_ >= at_.count; }
  Id TakeId() { return at_[next_++]; }
  uint32_t TakeNumber() {
    const Instruction constant = module_.Def(TakeId());
    return constant.op == Op::Constant ? constant[0] : 0;
  }
  std::array<uint32_t, 3> TakeThree() { return {TakeNumber(), TakeNumber(), TakeNumber()}; }
  std::string_view TakeText() {
    const Instruction text = module_.Def(TakeId());
    text_bytes_ += text.operands().size_bytes();
    return text.op == Op::String ? ir::DecodeString(text.operands()) : "";
  }
  Descriptor TakeDescriptor() { return {.set = TakeNumber(), .binding = TakeNumber()}; }
  // A whole buffer, or a handle.
  Place TakeBinding(Storage storage) { return {storage, TakeDescriptor()}; }
  // Some bytes of a buffer or of the push constants.
  Place TakeBytes(Storage storage) {
    Place place = storage == Storage::kPushConstant ? Place{storage} : TakeBinding(storage);
    place.offset = TakeNumber();
    place.size = TakeNumber();
    return place;
  }

 private:
  const Module& module_;
  Instruction at_;
  size_t& text_bytes_;  // Of all the strings that were taken.
  size_t next_ = ir::as::ExtInst::kArguments;
};

struct ArgumentForm {
  NonSemanticClspvReflectionInstructions number;
  Kind kind;
  Storage storage = Storage::kNone;
};

constexpr ArgumentForm kArgumentForms[] = {
    {NonSemanticClspvReflectionArgumentStorageBuffer, Kind::kBuffer, Storage::kStorageBuffer},
    {NonSemanticClspvReflectionArgumentUniform, Kind::kBuffer, Storage::kUniformBuffer},
    {NonSemanticClspvReflectionArgumentPodStorageBuffer, Kind::kValue, Storage::kStorageBuffer},
    {NonSemanticClspvReflectionArgumentPodUniform, Kind::kValue, Storage::kUniformBuffer},
    {NonSemanticClspvReflectionArgumentPodPushConstant, Kind::kValue, Storage::kPushConstant},
    {NonSemanticClspvReflectionArgumentPointerPushConstant, Kind::kAddress, Storage::kPushConstant},
    {NonSemanticClspvReflectionArgumentPointerUniform, Kind::kAddress, Storage::kUniformBuffer},
    {NonSemanticClspvReflectionArgumentWorkgroup, Kind::kLocal},
    {NonSemanticClspvReflectionArgumentSampledImage, Kind::kSampledImage},
    {NonSemanticClspvReflectionArgumentStorageImage, Kind::kStorageImage},
    {NonSemanticClspvReflectionArgumentUniformTexelBuffer, Kind::kUniformTexelBuffer},
    {NonSemanticClspvReflectionArgumentStorageTexelBuffer, Kind::kStorageTexelBuffer},
    {NonSemanticClspvReflectionArgumentSampler, Kind::kSampler},
};

// A fact about an image or sampler argument, which the host passes beside it.
struct DetailForm {
  NonSemanticClspvReflectionInstructions number;
  std::optional<Place> Reflection::Argument::* field;
  Storage storage = Storage::kPushConstant;
};

constexpr DetailForm kDetailForms[] = {
    {NonSemanticClspvReflectionImageArgumentInfoChannelOrderPushConstant,
     &Reflection::Argument::channel_order},
    {NonSemanticClspvReflectionImageArgumentInfoChannelDataTypePushConstant,
     &Reflection::Argument::channel_data_type},
    {NonSemanticClspvReflectionImageArgumentInfoChannelOrderUniform,
     &Reflection::Argument::channel_order, Storage::kUniformBuffer},
    {NonSemanticClspvReflectionImageArgumentInfoChannelDataTypeUniform,
     &Reflection::Argument::channel_data_type, Storage::kUniformBuffer},
    {NonSemanticClspvReflectionNormalizedSamplerMaskPushConstant,
     &Reflection::Argument::sampler_mask},
};

template <typename Form, size_t Count>
const Form* FormOf(const Form (&forms)[Count], uint32_t number) {
  const Form* found = std::ranges::find_if(
      forms, [&](const Form& form) { return ir::Word(form.number) == number; });
  return found == std::end(forms) ? nullptr : found;
}

template <typename Value>
Value& Present(std::optional<Value>& value) {
  return value ? *value : value.emplace(Value{});
}

class Reader {
 public:
  explicit Reader(const Module& module) : module_(module) {}

  Reflection Read() && {
    const std::vector<Instruction> instructions = ReflectionInstructions(module_);
    arguments_.reserve(instructions.size());
    for (const Instruction& at : instructions) {
      if (text_bytes_ > kMostTextBytes || !Take(at))
        result_.unread.push_back(ir::as::ExtInst(at).number());
    }
    for (Reflection::Kernel& kernel : result_.kernels) {
      std::ranges::sort(kernel.arguments, {}, &Reflection::Argument::ordinal);
    }
    return std::move(result_);
  }

 private:
  // One string may be named any number of times, so a small module could fill all memory.
  static constexpr size_t kMostTextBytes = size_t{1} << 30;
  // A kernel may claim any number of arguments.
  static constexpr uint32_t kMostReserved = 8;

  // Each of these is false if the instruction has no place in the result.
  bool Take(const Instruction& at) {
    const uint32_t number = ir::as::ExtInst(at).number();
    Cursor operands(module_, at, text_bytes_);
    if (const ArgumentForm* form = FormOf(kArgumentForms, number)) {
      return TakeArgument(*form, operands);
    }
    if (const DetailForm* form = FormOf(kDetailForms, number)) {
      Reflection::Argument* argument = ArgumentOf(operands);
      if (argument != nullptr) argument->*form->field = operands.TakeBytes(form->storage);
      return argument != nullptr;
    }
    switch (number) {
      case NonSemanticClspvReflectionKernel:
        operands.TakeId();  // Its function.
        kernels_[at.result] = result_.kernels.size();
        result_.kernels.push_back({.name = std::string(operands.TakeText())});
        result_.kernels.back().arguments.reserve(std::min(operands.TakeNumber(), kMostReserved));
        return true;
      case NonSemanticClspvReflectionArgumentInfo:
        return true;  // Read with its argument.
      case NonSemanticClspvReflectionPropertyRequiredWorkgroupSize: {
        Reflection::Kernel* kernel = KernelOf(operands.TakeId());
        if (kernel != nullptr) kernel->required_size = operands.TakeThree();
        return kernel != nullptr;
      }
      default:
        return TakeShared(number, operands);
    }
  }

  bool TakeArgument(const ArgumentForm& form, Cursor& operands) {
    Reflection::Argument* argument = ArgumentOf(operands);
    if (argument == nullptr) return false;
    argument->kind = form.kind;
    if (form.kind == Kind::kLocal) {
      argument->length_id = operands.TakeNumber();
      argument->element_size = operands.TakeNumber();
    } else if (form.kind == Kind::kValue || form.kind == Kind::kAddress) {
      argument->place = operands.TakeBytes(form.storage);
    } else {
      argument->place = operands.TakeBinding(form.storage);
    }
    argument->name = Cursor(module_, module_.Def(operands.TakeId()), text_bytes_).TakeText();
    return true;
  }

  bool TakeShared(uint32_t number, Cursor& operands) {
    switch (number) {
      case NonSemanticClspvReflectionSpecConstantWorkgroupSize:
        result_.workgroup_size_ids = operands.TakeThree();
        return true;
      case NonSemanticClspvReflectionSpecConstantGlobalOffset:
        result_.global_offset_ids = operands.TakeThree();
        return true;
      case NonSemanticClspvReflectionSpecConstantWorkDim:
        result_.work_dimensions_id = operands.TakeNumber();
        return true;
      case NonSemanticClspvReflectionSpecConstantSubgroupMaxSize:
        result_.subgroup_max_size_id = operands.TakeNumber();
        return true;
      case NonSemanticClspvReflectionProgramScopeVariablesStorageBuffer:
        return TakeData(operands.TakeBinding(Storage::kStorageBuffer), operands);
      case NonSemanticClspvReflectionProgramScopeVariablePointerPushConstant:
        return TakeData(operands.TakeBytes(Storage::kPushConstant), operands);
      case NonSemanticClspvReflectionProgramScopeVariablePointerRelocation: {
        const auto [target, offset, size] = operands.TakeThree();
        Present(result_.program_scope).relocations.push_back({target, offset, size});
        return true;
      }
      case NonSemanticClspvReflectionLiteralSampler:
        result_.literal_samplers.push_back({operands.TakeDescriptor(), operands.TakeNumber()});
        return true;
      case NonSemanticClspvReflectionPrintfBufferStorageBuffer:
      case NonSemanticClspvReflectionPrintfBufferPointerPushConstant:
        Present(result_.printf).place =
            number == NonSemanticClspvReflectionPrintfBufferStorageBuffer
                ? operands.TakeBinding(Storage::kStorageBuffer)
                : operands.TakeBytes(Storage::kPushConstant);
        result_.printf->buffer_size = operands.TakeNumber();
        return true;
      case NonSemanticClspvReflectionPrintfInfo: {
        Reflection::Format format{operands.TakeNumber(), std::string(operands.TakeText())};
        while (!operands.done()) format.argument_sizes.push_back(operands.TakeNumber());
        Present(result_.printf).formats.push_back(std::move(format));
        return true;
      }
      default:
        return false;
    }
  }

  bool TakeData(const Place& place, Cursor& operands) {
    std::string bytes;
    if (!absl::HexStringToBytes(operands.TakeText(), &bytes)) return false;
    Reflection::ProgramScope& scope = Present(result_.program_scope);
    scope.place = place;
    scope.data.insert(scope.data.end(), bytes.begin(), bytes.end());
    return true;
  }

  Reflection::Kernel* KernelOf(Id declaration) {
    const auto found = kernels_.find(declaration);
    return found == kernels_.end() ? nullptr : &result_.kernels[found->second];
  }

  // The argument that the next two operands name, which is added if it is new.
  Reflection::Argument* ArgumentOf(Cursor& operands) {
    const Id declaration = operands.TakeId();
    const uint32_t ordinal = operands.TakeNumber();
    Reflection::Kernel* kernel = KernelOf(declaration);
    if (kernel == nullptr) return nullptr;
    const auto [at, is_new] =
        arguments_.try_emplace({declaration, ordinal}, kernel->arguments.size());
    if (is_new) kernel->arguments.push_back({.ordinal = ordinal});
    return &kernel->arguments[at->second];
  }

  const Module& module_;
  Reflection result_;
  size_t text_bytes_ = 0;
  absl::flat_hash_map<Id, size_t> kernels_;
  absl::flat_hash_map<std::pair<Id, uint32_t>, size_t> arguments_;
};

}  // namespace

Reflection ReadReflection(const Module& module) { return Reader(module).Read(); }

ir::Diagnostics CheckReflectionFits(const Module& module) {
  const auto has_data = [](const Instruction& at) {
    const uint32_t number = ir::as::ExtInst(at).number();
    return number == NonSemanticClspvReflectionProgramScopeVariablesStorageBuffer ||
           number == NonSemanticClspvReflectionProgramScopeVariablePointerPushConstant;
  };
  if (std::ranges::count_if(ReflectionInstructions(module), has_data) <= 1) return {};
  const size_t size =
      ReadReflection(module).program_scope.value_or(Reflection::ProgramScope{}).data.size();
  return {
      {.problem = ir::Problem::kLimit,
       .message = absl::StrCat("the program-scope variables have ", size,
                               " bytes, and the reflection in a module holds about 128 kB"),
       .hint = "give --strip-reflection and --reflection=FILE, and have the host read the file"}};
}

ir::Diagnostics StripReflection(Module& module) {
  if (std::ranges::none_of(module.imports, IsReflectionImport)) return {};
  std::vector<Instruction> reflection = ReflectionInstructions(module);
  std::ranges::copy_if(module.imports, std::back_inserter(reflection), IsReflectionImport);
  for (const Instruction& at : reflection)
    module.RemoveAnnotations(at.result, [](const Instruction&) { return true; });
  const std::vector<uint8_t> goes = MarkReflectionsOwn(module, reflection);
  for (const Instruction& at : reflection) {
    if (goes[at.result] != 0) continue;
    ir::Reporter reporter(module);
    reporter.Error(ir::Problem::kInexpressible, at,
                   "the reflection cannot be stripped, as another instruction names " +
                       reporter.Name(at.result),
                   "remove that instruction, or do without --strip-reflection");
    return reporter.Finish();
  }
  for (auto* section : {&module.imports, &module.strings, &module.globals, &module.code})
    std::erase_if(*section, [&](const Instruction& at) { return goes[at.result] != 0; });
  std::erase_if(module.names, [&](const Instruction& at) {
    return at.op == Op::Name && goes[ir::as::Name(at).target()] != 0;
  });
  if (std::ranges::none_of(module.imports,
                           [](const Instruction& at) { return IsImportOf(at, "NonSemantic."); })) {
    std::erase(module.extensions, "SPV_KHR_non_semantic_info");
  }
  return {};
}

}  // namespace qptr
