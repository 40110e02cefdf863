#include "qptr/reader.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "qptr/decoration_groups.h"
#include "qptr/grammar.h"
#include "qptr/huge_pages.h"
#include "qptr/named_operands.h"
#include "qptr/scans.h"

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
    if (auto fault = ReadInstructions()) {
      module_.globals.clear();
      module_.code.clear();
      return fault;
    }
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
  std::optional<Fault> ReadInstructions() {
    // Until the preamble is dealt out, it stands before the globals.
    if (auto fault = Decode</*kIsCode=*/false>(module_.globals)) return fault;
    if (auto fault = Decode</*kIsCode=*/true>(module_.code)) return fault;
    module_.GrowBound(largest_id_ + 1);
    if (auto fault = DealOutPreamble()) return fault;
    for (const Instruction& at : module_.code) module_.Define(at);
    return std::nullopt;
  }

  // Fills the list with the next instructions, up to the start of the code or to its end. Checks
  // that they are known and whole.
  template <bool kIsCode>
  std::optional<Fault> Decode(std::vector<Instruction>& list) {
    const Words input = input_;
    const uint32_t opcode_end =
        dialect_ == Dialect::kIr ? grammar::kOpcodeEnd : grammar::kSpirvOpcodeEnd;
    const Id id_end = std::max(std::min(input[kBoundWord], module_.limits.ids), 1U);
    size_t at = next_;
    Id largest = largest_id_;
    // Few modules have shorter instructions on average, or more than this many before the code.
    constexpr size_t kWordsPerInstruction = 3, kUsualPreamble = 1024;
    const size_t guess = (input.size() - at) / kWordsPerInstruction + 1;
    ReserveHuge(list, kIsCode ? guess : std::min(guess, kUsualPreamble));
    while (at < input.size()) {
      const uint32_t length = input[at] >> 16;
      const Op op = static_cast<Op>(input[at] & 0xFFFF);
      if (!kIsCode && StartsCode(op)) break;
      if (Word(op) >= opcode_end) return Unknown(op, at);
      const grammar::OpInfo& info = grammar::InfoOf(op);
      if (!info.known) return Unknown(op, at);
      if (length <= Word(info.has_type) + Word(info.has_result) || length > input.size() - at)
        return BadLength(op, at);
      const Instruction instruction = grammar::DecodeWhole(input, at);
      if (instruction.result < Word(info.has_result) || instruction.result >= id_end)
        return BadResult(grammar::Decode(input, at));
      if (kIsCode && SectionOf(op) != Section::kBody) return Misplaced(grammar::Decode(input, at));
      Append(list, instruction);
      largest = std::max(largest, instruction.result);
      at += length;
    }
    next_ = at;
    largest_id_ = largest;
    return std::nullopt;
  }

  [[gnu::cold]] static Fault Unknown(Op op, size_t at) {
    return {absl::StrCat("unknown opcode ", Word(op), " at word ", at)};
  }

  [[gnu::cold]] Fault BadLength(Op op, size_t at) const {
    const uint32_t length = input_[at] >> 16;
    if (length <= Word(grammar::InfoOf(op).has_type) + Word(grammar::InfoOf(op).has_result))
      return {absl::StrCat(OpName(op), " at word ", at, " has a word count of ", length)};
    return {absl::StrCat("the module is cut off in the ", OpName(op), " at word ", at)};
  }

  [[gnu::cold]] static Fault Misplaced(const Instruction& at) {
    return {absl::StrCat(OpName(at.op), " comes after the first function"), at};
  }

  [[gnu::cold]] Fault BadResult(const Instruction& at) const {
    if (at.result == 0) return {absl::StrCat(OpName(at.op), " defines the id 0"), at};
    if (at.result >= input_[kBoundWord]) {
      return {absl::StrCat("is not below the header's id bound of ", input_[kBoundWord]), at,
              at.result};
    }
    return {absl::StrCat("is past the limit of ", module_.limits.ids, " ids"), at, at.result,
            Problem::kLimit, "number the ids compactly, or raise the limit"};
  }

  // What stock compilers write against the grammar.
  void Mend(Instruction& at) {
    // Clang 22 names the type of a null event twice.
    if (at.op == Op::ConstantNull && at.count == 1 && at[0] == at.type) at.count = 0;
    // The translator's debug information has -1 for the class of a pointer that has none.
    constexpr uint32_t kDebugTypePointer = 3, kItsClass = as::ExtInst::kArguments + 1;
    if (at.op == Op::ExtInst && at[kItsClass] == ~0U &&
        as::ExtInst(at).number() == kDebugTypePointer &&
        SetOf(module_, as::ExtInst(at).set()) == ExtSet::kDebugInfo) {
      at = module_.With(at, kItsClass, Word(StorageClass::Generic));
    }
  }

  // Moves each run of one section from the globals to where it belongs.
  std::optional<Fault> DealOutPreamble() {
    std::vector<Instruction>& all = module_.globals;
    auto globals_end = all.begin();
    for (auto first = all.begin(); first != all.end();) {
      const Section section = SectionOf(first->op);
      const auto end = std::find_if(first + 1, all.end(), [&](const Instruction& next) {
        return SectionOf(next.op) != section;
      });
      const std::span<Instruction> run(std::exchange(first, end), end);
      if (section != Section::kBody) {
        if (auto fault = ReadPreamble(section, run)) return fault;
        continue;
      }
      for (Instruction& global : run) {
        if (global.op == Op::ConstantNull || global.op == Op::ExtInst) Mend(global);
        module_.Define(global);
        *globals_end++ = global;
      }
    }
    all.erase(globals_end, all.end());
    return std::nullopt;
  }

  std::optional<Fault> ReadPreamble(Section section, std::span<const Instruction> run) {
    constexpr size_t kUsualCapabilities = 8;
    const auto append_to = [&](std::vector<Instruction>& list) {
      list.insert(list.end(), run.begin(), run.end());
    };
    switch (section) {
      case Section::kSetting:
        module_.capabilities.reserve(kUsualCapabilities);
        for (const Instruction& at : run) {
          if (auto fault = ReadSetting(at)) return fault;
        }
        break;
      case Section::kImport:
      case Section::kString:
        for (const Instruction& at : run) module_.Define(at);
        append_to(section == Section::kImport ? module_.imports : module_.strings);
        break;
      case Section::kEntryPoint:
        append_to(module_.entry_points);
        break;
      case Section::kName:
        append_to(module_.names);
        break;
      default:
        has_groups_ |= section == Section::kGroup;
        append_to(annotations_);
        break;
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
        return Fault{module_.globals.empty() ? "is never defined: the module may be cut off"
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

  Module& module_;
  const Words input_;
  const Dialect dialect_;
  size_t next_ = kHeaderWords;  // The word that Decode has come to.
  Id largest_id_ = 0;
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
  ReserveHuge(module.input, words.size());
  module.input.assign(words.begin(), words.end());
  return ReadOwnInput(module);
}

Diagnostics ReadOwnInput(Module& module) { return internal::Report(module, ReadBinary(module)); }

}  // namespace qptr::ir
