#include "qptr/grammar.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_split.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

using grammar::Encoding;
using grammar::Enumerant;
using grammar::FindEnumerant;

template <typename Visit>
void ForEachSetBit(uint16_t enumeration, uint32_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) {
    const Enumerant* bit = FindEnumerant(enumeration, LowestBit(mask));
    if (bit != nullptr) visit(*bit);
  }
}

class VersionFinder {
 public:
  explicit VersionFinder(const Module& module) : module_(module) {}

  uint32_t version() const { return 0x10000 | (minor_ << 8); }

  void AddEnumerant(uint16_t enumeration, uint32_t value) {
    const Enumerant* enumerant = FindEnumerant(enumeration, value);
    if (enumerant != nullptr) Add(enumerant->availability);
  }

  void AddSection(const std::vector<Instruction>& section) {
    for (const Instruction& instruction : section) {
      const grammar::OpInfo& info = grammar::InfoOf(instruction.op);
      Add(info.availability);
      AddRulesOnTypes(instruction);
      if (instruction.count <= info.plain_words) continue;
      grammar::WalkOperands(module_, instruction, [&](const grammar::Operand& operand) {
        const uint32_t word = instruction[operand.index];
        if (operand.encoding == Encoding::kEnum) AddEnumerant(operand.enumeration, word);
        if (operand.encoding == Encoding::kOpcode)
          Add(grammar::InfoOf(static_cast<Op>(word)).availability);
        if (operand.encoding == Encoding::kMask) {
          ForEachSetBit(operand.enumeration, word,
                        [&](const Enumerant& bit) { Add(bit.availability); });
        }
      });
    }
  }

 private:
  // What the grammar does not record.
  void AddRulesOnTypes(const Instruction& instruction) {
    if (instruction.op != Op::Select) return;
    const Op result = module_.Def(instruction.type).op;
    const bool is_composite = result == Op::TypeVector || result == Op::TypeMatrix ||
                              result == Op::TypeArray || result == Op::TypeStruct;
    if (is_composite &&
        module_.Def(module_.TypeOf(as::Select(instruction).condition())).op == Op::TypeBool)
      minor_ = std::max(minor_, 4U);
  }

  void Add(grammar::Availability availability) {
    const uint32_t extensions = availability.extensions;
    if (availability.minor <= minor_ || declared_.contains(extensions)) return;
    for (const std::string_view extension :
         absl::StrSplit(grammar::Text(extensions), ' ', absl::SkipEmpty())) {
      if (module_.Has(extension)) {
        declared_.insert(extensions);
        return;
      }
    }
    minor_ = availability.minor;
  }

  const Module& module_;
  absl::flat_hash_set<uint32_t> declared_;  // Lists of extensions of which the module has one.
  uint32_t minor_ = 0;
};

}  // namespace

std::string_view StorageClassName(StorageClass storage_class) {
  const Enumerant* found = FindEnumerant(grammar::kStorageClassEnumeration, Word(storage_class));
  return found != nullptr ? grammar::Text(found->name) : "unknown";
}

uint32_t MinimumVersion(const Module& module) {
  VersionFinder finder(module);
  for (const Capability capability : module.capabilities) {
    finder.AddEnumerant(grammar::kCapabilityEnumeration, Word(capability));
  }
  finder.AddEnumerant(grammar::kAddressingModelEnumeration, Word(module.addressing));
  finder.AddEnumerant(grammar::kMemoryModelEnumeration, Word(module.memory_model));
  for (const auto* section : {&module.entry_points, &module.strings, &module.names,
                              &module.annotations(), &module.globals, &module.code}) {
    finder.AddSection(*section);
  }
  return std::max(finder.version(), module.Has("SPV_KHR_vulkan_memory_model") ? kSpirv13 : 0);
}

size_t MemoryAccessLength(Words words) {
  if (words.empty()) return 0;
  size_t length = 1;
  ForEachSetBit(grammar::kMemoryAccessEnumeration, words[0], [&](const Enumerant& bit) {
    for (size_t at = bit.parameters; grammar::kOperands[at].encoding != Encoding::kEnd; ++at)
      ++length;
  });
  return std::min(length, words.size());
}

ExtSet SetOf(const Module& module, Id import) {
  switch (grammar::GrammarOfSet(module.Def(import))) {
    case grammar::SetGrammar::kGlsl:
      return ExtSet::kGlsl;
    case grammar::SetGrammar::kOpenCl:
      return ExtSet::kOpenCl;
    case grammar::SetGrammar::kNone:
      break;
    default:
      return ExtSet::kDebugInfo;
  }
  constexpr std::string_view kPrefix = "NonSemantic.";
  const Instruction definition = module.Def(import);
  const bool non_semantic =
      definition.op == Op::ExtInstImport && definition.count > kPrefix.size() / 4 &&
      DecodeString(definition.operands().first(kPrefix.size() / 4)) == kPrefix;
  return non_semantic ? ExtSet::kNonSemantic : ExtSet::kOther;
}

}  // namespace qptr::ir
