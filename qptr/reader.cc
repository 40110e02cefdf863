#include "qptr/reader.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "qptr/decoration_groups.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

using grammar::kBoundWord;
using grammar::kHeaderWords;
using internal::Dialect;
using internal::Fault;

constexpr uint32_t kNewestVersion = spv::Version;

enum class Section : uint8_t {
  kSetting,  // The module keeps these as values.
  kImport,
  kEntryPoint,
  kString,
  kName,
  kAnnotation,
  kGroup,
  kBody,  // Globals, and then code.
};

constexpr Section FindSection(Op op) {
  switch (op) {
    case Op::Capability:
    case Op::Extension:
    case Op::MemoryModel:
      return Section::kSetting;
    case Op::ExtInstImport:
      return Section::kImport;
    case Op::ConditionalCapabilityINTEL:
    case Op::ConditionalExtensionINTEL:
    case Op::SamplerImageAddressingModeNV:
    case Op::EntryPoint:
    case Op::ConditionalEntryPointINTEL:
    case Op::ExecutionMode:
    case Op::ExecutionModeId:
      return Section::kEntryPoint;
    case Op::String:
    case Op::Source:
    case Op::SourceContinued:
    case Op::SourceExtension:
      return Section::kString;
    case Op::Name:
    case Op::MemberName:
    case Op::ModuleProcessed:
      return Section::kName;
    case Op::Decorate:
    case Op::DecorateId:
    case Op::DecorateString:
    case Op::MemberDecorate:
    case Op::MemberDecorateIdEXT:
    case Op::MemberDecorateString:
    case Op::QDeclare:
      return Section::kAnnotation;
    case Op::DecorationGroup:
    case Op::GroupDecorate:
    case Op::GroupMemberDecorate:
      return Section::kGroup;
    default:
      return Section::kBody;
  }
}

// A table, as a switch would be mispredicted for every other instruction.
Section SectionOf(Op op) {
  static constexpr auto kOfCore = [] {
    std::array<Section, Word(Op::PtrDiff) + 1> sections = {};
    for (size_t at = 0; at < sections.size(); ++at) sections[at] = FindSection(static_cast<Op>(at));
    return sections;
  }();
  return Word(op) < kOfCore.size() ? kOfCore[Word(op)] : FindSection(op);
}

bool StartsCode(Op op) {
  return op == Op::Function || op == Op::GraphARM || op == Op::GraphEntryPointARM;
}

uint32_t SwapBytes(uint32_t word) { return __builtin_bswap32(word); }

class Reader {
 public:
  Reader(Module& module, Dialect dialect)
      : module_(module), input_(module.input), dialect_(dialect) {}

  std::optional<Fault> Run() {
    if (auto fault = Survey()) return fault;
    if (auto fault = ReadPreambleAndGlobals()) return fault;
    ReadCode();
    if (!has_memory_model_) return Fault{"there is no OpMemoryModel: the module may be cut off"};
    module_.AdoptKernelSettings();
    if (has_groups_) {
      if (auto fault = internal::ExpandDecorationGroups(module_, annotations_)) return fault;
    }
    if (auto fault = Annotate()) return fault;
    module_.MarkInputSize();
    return internal::CheckStructure(module_, dialect_);
  }

 private:
  size_t& count(Section section) { return counts_[Word(section)]; }

  // Checks that the words divide into known instructions, and sizes the module's tables.
  std::optional<Fault> Survey() {
    const uint32_t opcode_end =
        dialect_ == Dialect::kIr ? grammar::kOpcodeEnd : grammar::kSpirvOpcodeEnd;
    const Id id_end = std::max(std::min(input_[kBoundWord], module_.limits.ids), 1U);
    Id largest = 0;
    code_start_ = input_.size();
    for (size_t at = kHeaderWords; at < input_.size();) {
      const uint32_t length = input_[at] >> 16;
      const Op op = static_cast<Op>(input_[at] & 0xFFFF);
      const grammar::OpInfo& info = grammar::InfoOf(op);
      if (!info.known || Word(op) >= opcode_end) {
        return Fault{absl::StrCat("unknown opcode ", Word(op), " at word ", at)};
      }
      const uint32_t result_word = (info.has_type ? 1 : 0) + (info.has_result ? 1 : 0);
      if (length <= result_word) {
        return Fault{absl::StrCat(OpName(op), " at word ", at, " has a word count of ", length)};
      }
      if (length > input_.size() - at) {
        return Fault{absl::StrCat("the module is cut off in the ", OpName(op), " at word ", at)};
      }
      const Id result = input_[at + result_word] * Word(info.has_result);
      if (result < Word(info.has_result) || result >= id_end)
        return BadResult(grammar::Decode(input_, at));
      largest = std::max(largest, result);
      const Section section = SectionOf(op);
      if (at < code_start_ && StartsCode(op)) code_start_ = at;
      if (at < code_start_) {
        ++count(section);
      } else if (section == Section::kBody) {
        ++code_count_;
      } else {
        return Fault{absl::StrCat(OpName(op), " comes after the first function"),
                     grammar::Decode(input_, at)};
      }
      at += length;
    }
    module_.GrowBound(largest + 1);
    module_.capabilities.reserve(count(Section::kSetting));
    module_.entry_points.reserve(count(Section::kEntryPoint));
    module_.strings.reserve(count(Section::kString));
    module_.names.reserve(count(Section::kName));
    annotations_.reserve(count(Section::kAnnotation));
    module_.globals.reserve(count(Section::kBody) + 1);  // Lowering adds the quasi-pointer type.
    module_.code.reserve(code_count_);
    has_groups_ = count(Section::kGroup) != 0;
    return std::nullopt;
  }

  Fault BadResult(const Instruction& at) const {
    if (at.result == 0) return {absl::StrCat(OpName(at.op), " defines the id 0"), at};
    if (at.result >= input_[kBoundWord]) {
      return {absl::StrCat("is not below the header's id bound of ", input_[kBoundWord]), at,
              at.result};
    }
    return {absl::StrCat("is past the limit of ", module_.limits.ids, " ids"), at, at.result,
            Problem::kLimit, "number the ids compactly, or raise the limit"};
  }

  // What stock compilers write against the grammar.
  Instruction Mended(Instruction at) {
    // Clang 22 names the type of a null event twice.
    if (at.op == Op::ConstantNull && at.count == 1 && at[0] == at.type) at.count = 0;
    // The translator's debug information has -1 for the class of a pointer that has none.
    constexpr uint32_t kDebugTypePointer = 3, kItsClass = as::ExtInst::kArguments + 1;
    if (at.op == Op::ExtInst && at[kItsClass] == ~0U &&
        as::ExtInst(at).number() == kDebugTypePointer &&
        SetOf(module_, as::ExtInst(at).set()) == ExtSet::kDebugInfo) {
      return module_.With(at, kItsClass, Word(StorageClass::Generic));
    }
    return at;
  }

  std::optional<Fault> ReadPreambleAndGlobals() {
    for (size_t origin = kHeaderWords; origin < code_start_; origin += input_[origin] >> 16) {
      const Instruction at = Mended(grammar::DecodeWhole(input_, origin));
      if (at.op != Op::DecorationGroup) module_.Define(at);
      switch (SectionOf(at.op)) {
        case Section::kSetting:
          if (auto fault = ReadSetting(at)) return fault;
          break;
        case Section::kImport:
          module_.imports.push_back(at);
          break;
        case Section::kEntryPoint:
          module_.entry_points.push_back(at);
          break;
        case Section::kString:
          module_.strings.push_back(at);
          break;
        case Section::kName:
          module_.names.push_back(at);
          break;
        case Section::kAnnotation:
        case Section::kGroup:
          annotations_.push_back(at);
          break;
        case Section::kBody:
          module_.globals.push_back(at);
          break;
      }
    }
    return std::nullopt;
  }

  std::optional<Fault> ReadSetting(const Instruction& at) {
    const grammar::Fit fit = grammar::WalkOperands(module_, at, [](const grammar::Operand&) {});
    if (!fit.ok()) return Fault{fit.Describe(at), at};
    if (at.op == Op::Capability) {
      module_.Require(static_cast<Capability>(at[0]));
    } else if (at.op == Op::Extension) {
      // Module::Has searches this list, so its length is bounded.
      constexpr size_t kMaxExtensions = 1024;
      if (module_.extensions.size() >= kMaxExtensions) {
        return Fault{absl::StrCat("more than ", kMaxExtensions, " extensions are declared"), at, 0,
                     Problem::kLimit};
      }
      module_.Require(DecodeString(at.operands()));
    } else if (std::exchange(has_memory_model_, true)) {
      return Fault{"there is a second OpMemoryModel", at};
    } else {
      module_.addressing = as::MemoryModel(at).addressing_model();
      module_.memory_model = as::MemoryModel(at).memory_model();
    }
    return std::nullopt;
  }

  std::optional<Fault> Annotate() {
    // Finding a decoration of an id goes through them all.
    constexpr uint32_t kMostDecorations = 256;
    IdMap<uint32_t> decorations;
    module_.ReserveAnnotations(annotations_.size());
    for (const Instruction& at : annotations_) {
      if (as::Annotation(at).target() >= module_.bound()) {
        return Fault{count(Section::kBody) == 0 ? "is never defined: the module may be cut off"
                                                : "is never defined",
                     at, as::Annotation(at).target()};
      }
      if (annotations_.size() > kMostDecorations && !IsMemberAnnotation(at.op) &&
          ++decorations[as::Annotation(at).target()] > kMostDecorations) {
        return Fault{absl::StrCat("is past the limit of ", kMostDecorations, " decorations"), at,
                     as::Annotation(at).target(), Problem::kLimit};
      }
      module_.Annotate(at);
    }
    return std::nullopt;
  }

  void ReadCode() {
    for (size_t origin = code_start_; origin < input_.size(); origin += input_[origin] >> 16) {
      module_.Define(module_.code.emplace_back(grammar::DecodeWhole(input_, origin)));
    }
  }

  Module& module_;
  const Words input_;
  const Dialect dialect_;
  size_t counts_[Word(Section::kBody) + 1] = {};  // Before the code.
  size_t code_start_ = 0;
  size_t code_count_ = 0;
  std::vector<Instruction> annotations_;
  bool has_groups_ = false;
  bool has_memory_model_ = false;
};

std::optional<Fault> ReadBinary(Module& module) {
  const Words words = module.input;
  if (words.empty()) return Fault{"the input is empty"};
  const bool swapped = words[0] == SwapBytes(spv::MagicNumber);
  if (words[0] != spv::MagicNumber && !swapped) {
    return Fault{absl::StrCat("the input is not SPIR-V: its magic number is 0x",
                              absl::Hex(words[0], absl::kZeroPad8), ", not 0x07230203")};
  }
  if (words.size() < kHeaderWords) return Fault{"the module is cut off in its header"};
  if (words.size() > module.limits.input_words) {
    return Fault{.message = absl::StrCat("the module has ", words.size(),
                                         " words, past the limit of ", module.limits.input_words),
                 .problem = Problem::kLimit};
  }
  if (swapped) std::ranges::transform(module.input, module.input.begin(), SwapBytes);
  return internal::ReadInput(module, Dialect::kSpirv);
}

}  // namespace

std::optional<Fault> internal::ReadInput(Module& module, Dialect dialect) {
  const uint32_t version = module.input[grammar::kVersionWord];
  if ((version & 0xFFFF00FF) != 0x10000 || version > kNewestVersion) {
    return Fault{absl::StrCat("unknown SPIR-V version 0x", absl::Hex(version, absl::kZeroPad8))};
  }
  module.version = version;
  module.generator = module.input[grammar::kGeneratorWord];
  return Reader(module, dialect).Run();
}

Diagnostics ReadSpirv(Words words, Module& module) {
  module.input.assign(words.begin(), words.end());
  return ReadOwnInput(module);
}

Diagnostics ReadOwnInput(Module& module) { return internal::Report(module, ReadBinary(module)); }

}  // namespace qptr::ir
