// A SPIR-V module, before or after lowering, as flat arrays with side tables indexed by id.

#ifndef QPTR_QPTR_MODULE_H_
#define QPTR_QPTR_MODULE_H_

#include <bitset>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "qptr/id_map.h"
#include "qptr/instruction.h"
#include "qptr/options.h"
#include "spirv/unified1/spirv.hpp11"

namespace qptr::ir {

using spv::Capability;
using spv::Decoration;
using spv::StorageClass;

inline constexpr uint32_t kSpirv13 = 0x10300, kSpirv14 = 0x10400, kSpirv15 = 0x10500;

// The word that encodes an enumerant.
template <typename Enum>
constexpr uint32_t Word(Enum value) {
  return static_cast<uint32_t>(value);
}

// The string literal that `words` starts with, and the words that encode one.
std::string_view DecodeString(Words words);
std::vector<uint32_t> EncodeString(std::string_view text);

inline bool IsMemberAnnotation(Op op) {
  return op == Op::MemberDecorate || op == Op::MemberDecorateString ||
         op == Op::MemberDecorateIdEXT;
}

class Module {
 public:
  uint32_t version = 0x10000;
  uint32_t generator = 0;
  PointerModel model;
  Limits limits;
  ProvenanceModel provenance_model;
  PointerSemantics pointer_semantics = PointerSemantics::kLoose;
  OutputKind output_kind = OutputKind::kShader;

  // The sections, in order.
  std::vector<Capability> capabilities;
  std::vector<std::string> extensions;
  std::vector<Instruction> imports;
  spv::AddressingModel addressing = spv::AddressingModel::Logical;
  spv::MemoryModel memory_model = spv::MemoryModel::GLSL450;
  std::vector<Instruction> entry_points;  // With whatever else stands before the strings.
  std::vector<Instruction> strings;       // OpString and OpSource*.
  std::vector<Instruction> names;         // Op(Member)Name and OpModuleProcessed.
  const std::vector<Instruction>& annotations() const { return annotations_; }
  std::vector<Instruction> globals;  // In any order until lifting ends.
  std::vector<Instruction> code;     // From the first function or graph to the end.

  // Internal: the room that `code` had before a pass wrote it anew, for the next pass to use. New
  // memory would cost more to touch than to fill.
  std::vector<Instruction> spare_code;

  // The capabilities that a pass has declared in case they serve. Lifting drops those that do not.
  std::vector<Capability> spare_capabilities;

  // For diagnostics: the words that `Instruction::origin` counts, and how text spelled each id.
  // Spellings are empty or unique, and have no "%".
  std::vector<uint32_t> input;
  std::vector<std::string> spellings;

  // Ids and their definitions.
  Id bound() const { return bound_; }
  void GrowBound(Id bound);
  Id NewId() {
    definitions_.emplace_back();
    return bound_++;
  }
  // An id with no definition gives OpNop.
  Instruction Def(Id id) const { return definitions_[id < bound() ? id : 0]; }
  Id TypeOf(Id id) const { return Def(id).type; }
  // Internal: starts to bring it into the cache.
  void FetchDefinition(Id id) const { __builtin_prefetch(&definitions_[id < bound() ? id : 0]); }
  // Makes `instruction` the definition of its result, if it has one below the bound.
  void Define(const Instruction& instruction) {
    if (instruction.result != 0 && instruction.result < bound()) {
      definitions_[instruction.result] = instruction;
    }
  }

  // Makes and defines an instruction, in no section yet.
  Instruction Make(Op op, Id type, Id result, Words operands, uint32_t origin = 0) {
    if (operands.size() > kMaxOperands) [[unlikely]]
      operands = Shorten(type, result, operands);
    const Instruction made{
        op, static_cast<uint16_t>(operands.size()), type, result, origin, NewWords(operands)};
    Define(made);
    return made;
  }
  Instruction Make(Op op, Id type, Id result, std::initializer_list<uint32_t> operands,
                   uint32_t origin = 0) {
    return Make(op, type, result, Words(operands.begin(), operands.size()), origin);
  }
  // Internal: a copy of `operands` for one new instruction, which counts as growth.
  uint32_t* NewWords(Words operands) {
    made_ += 1 + operands.size() / kWordsPerInstruction;
    if (operands.size() > free_words_.size()) [[unlikely]]
      AddChunk(operands.size());
    uint32_t* const words = free_words_.data();
    CopyWords(operands, words);
    free_words_ = free_words_.subspan(operands.size());
    return words;
  }
  // The same instruction with one operand changed.
  Instruction With(const Instruction& instruction, size_t index, uint32_t word);

  // True once the stages have made more than `limits` or SPIR-V's encoding allow. Anything that
  // multiplies instructions stops when it sees this, and its stage then refuses the module.
  bool Exhausted() const {
    return !overflow_.empty() || bound() > limits.ids || made_ > GrowthLimit();
  }
  // How many instructions the stages may make in all. A long one counts as several.
  uint64_t GrowthLimit() const { return growth_limit_; }
  // Counts instructions that are about to be copied, or as much other work.
  void CountGrowth(uint64_t instructions) { made_ += instructions; }
  // Says that something cannot be made within one of SPIR-V's own limits, named by a literal.
  void Overflow(std::string_view limit) { overflow_ = limit; }
  std::string_view overflow() const { return overflow_; }
  // Takes the present size as the one that growth is measured against.
  void MarkInputSize();

  bool Has(Capability capability) const;
  bool Has(std::string_view extension) const;
  void Require(Capability capability);
  void Require(std::string_view extension);

  // Whether the module declares itself a Kernel. The stages go by the settings instead.
  bool IsKernel() const;
  // If it does, sets OpenCL's data layout, physical pointers and a Kernel as output. Reading does.
  void AdoptKernelSettings();
  bool HasPhysicalPointers() const { return pointer_semantics == PointerSemantics::kPhysical; }
  bool HasFlatPointers() const { return pointer_semantics == PointerSemantics::kFlat; }
  // Whether a pointer that is made from a number may lead to memory.
  bool MayHaveAddresses() const {
    return !HasFlatPointers() || Has(Capability::PhysicalStorageBufferAddresses);
  }
  bool TargetsKernel() const { return output_kind == OutputKind::kKernel; }

  // Annotations, which have their target as the first operand. There are no decoration groups.
  void Annotate(const Instruction& annotation);
  void Decorate(Id target, Decoration decoration, std::optional<uint32_t> value = {});
  void DecorateMember(Id type, uint32_t member, Decoration decoration,
                      std::optional<uint32_t> value = {});
  // The first operand of a decoration, or 0 if it takes none.
  std::optional<uint32_t> Find(Id target, Decoration decoration) const {
    return MayHave(decoration) ? Search(target, decoration) : std::nullopt;
  }
  // False if no id or member has ever had the decoration, so that a pass need not look for it.
  bool MayHave(Decoration decoration) const { return decorations_[SlotOf(decoration)]; }
  bool Has(Id target, Decoration decoration) const { return Find(target, decoration).has_value(); }

  // Calls `visit(Instruction)` for each annotation of `target` itself, in order. The reader bounds
  // their number.
  template <typename Visit>
  void ForEachOwnAnnotation(Id target, Visit visit) const {
    ForEachIn(annotation_lists_.ValueOr(target).own, visit);
  }
  // The same, and then those of its members.
  template <typename Visit>
  void ForEachAnnotation(Id target, Visit visit) const {
    const Lists lists = annotation_lists_.ValueOr(target);
    ForEachIn(lists.own, visit);
    ForEachIn(lists.of_members, visit);
  }
  // Removed annotations stay in `annotations()` as OpNop.
  template <typename Predicate>
  void RemoveAnnotations(Id target, Predicate matches) {
    for (List Lists::* const list : {&Lists::own, &Lists::of_members}) {
      const uint32_t first = (annotation_lists_.ValueOr(target).*list).first;
      bool any_stays = false;
      for (uint32_t at = first; at != 0; at = next_annotation_[at - 1]) {
        if (matches(annotations_[at - 1])) annotations_[at - 1].op = Op::Nop;
        any_stays |= annotations_[at - 1].op != Op::Nop;
      }
      if (first != 0 && !any_stays) annotation_lists_[target].*list = {};
    }
  }
  // Internal: removes those of any target, and leaves no OpNop for later scans to step over.
  void SiftAnnotations(absl::FunctionRef<bool(const Instruction&)> goes);
  void ReserveAnnotations(size_t count);

 private:
  static constexpr uint64_t kFreeGrowth = 1 << 16;
  static constexpr size_t kWordsPerInstruction = 4;   // For measuring growth.
  static constexpr size_t kMaxOperands = 0xFFFF - 3;  // The opcode, type and result take three.
  static constexpr size_t kDecorationSlots = 512, kCoreDecorations = 64;

  // Each core decoration has a slot of its own, and the extensions' share the rest.
  static constexpr size_t SlotOf(Decoration decoration) {
    const size_t value = Word(decoration);
    return value < kCoreDecorations
               ? value
               : kCoreDecorations + value % (kDecorationSlots - kCoreDecorations);
  }

  // Annotations that are linked through `next_annotation_`, and numbered from 1.
  struct List {
    uint32_t first = 0;
    uint32_t last = 0;
  };
  struct Lists {
    List own;
    List of_members;
  };

  template <typename Visit>
  void ForEachIn(List list, Visit& visit) const {
    for (uint32_t at = list.first; at != 0; at = next_annotation_[at - 1]) {
      const Instruction annotation = annotations_[at - 1];
      if (annotation.op != Op::Nop) visit(annotation);
    }
  }
  std::optional<uint32_t> Search(Id target, Decoration decoration) const;
  Words Shorten(Id type, Id result, Words operands);
  void AddChunk(size_t least_words);

  std::vector<Instruction> definitions_ = std::vector<Instruction>(1);
  Id bound_ = 1;  // Their number, which the vector would divide for at every look-up.
  std::vector<Instruction> annotations_;
  IdMap<Lists> annotation_lists_;
  std::bitset<kDecorationSlots> decorations_;
  std::vector<uint32_t> next_annotation_;
  std::vector<std::unique_ptr<uint32_t[]>> chunks_;
  std::span<uint32_t> free_words_;
  uint64_t growth_limit_ = kFreeGrowth;
  uint64_t made_ = 0;
  std::string_view overflow_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_MODULE_H_
