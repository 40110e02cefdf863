#include "qptr/module.h"

#include <algorithm>

#include "qptr/huge_pages.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

constexpr size_t kMostRequiredOperands = 32;  // What is kept of an instruction that is too long.
constexpr size_t kChunkWords = 256;

}  // namespace

std::string_view DecodeString(Words words) {
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  return bytes.substr(0, bytes.find('\0'));
}

std::vector<uint32_t> EncodeString(std::string_view text) {
  std::vector<uint32_t> words(text.size() / 4 + 1);
  std::ranges::copy(text, reinterpret_cast<char*>(words.data()));
  return words;
}

void Module::GrowBound(Id bound) {
  if (bound <= bound_) return;
  // Converting a Kernel doubles or trebles its ids. Pages that stay unused cost nothing, but for a
  // small input more room makes the allocator give its heap back after each run.
  constexpr size_t kSpareIds = 64, kLargeInput = 1 << 16;
  if (bound > definitions_.capacity())
    ReserveHuge(definitions_, (input.size() < kLargeInput ? 2 : 4) * size_t{bound} + kSpareIds);
  definitions_.resize(bound);
  bound_ = bound;
}

void Module::AddChunk(size_t least_words) {
  constexpr size_t kDoublings = 8;
  const size_t usual = chunks_.size() < kDoublings
                           ? kChunkWords << chunks_.size()
                           : std::max(kChunkWords << kDoublings, input.size());
  const size_t size = std::max(least_words, usual);
  chunks_.push_back(std::make_unique_for_overwrite<uint32_t[]>(size));
  free_words_ = {chunks_.back().get(), size};
  AdviseHugePages(free_words_.data(), free_words_.size_bytes());
}

Words Module::Shorten(Id type, Id result, Words operands) {
  if (operands.size() <= kMaxOperands + (type == 0 ? 1 : 0) + (result == 0 ? 1 : 0))
    return operands;
  Overflow("65535 words in one instruction");
  return operands.first(kMostRequiredOperands);
}

Instruction Module::With(const Instruction& instruction, size_t index, uint32_t word) {
  if (index >= instruction.count || instruction[index] == word) return instruction;
  uint32_t* const words = NewWords(instruction.operands());
  words[index] = word;
  Instruction made = instruction;
  made.words = words;
  Define(made);
  return made;
}

void Module::MarkInputSize() {
  const uint64_t size = std::max(annotations_.size() + globals.size() + code.size(),
                                 input.size() / kWordsPerInstruction);
  // Past a small module the allowance tapers, or a refusal would take gigabytes to reach.
  constexpr uint64_t kSmallModule = 4096, kTaper = 32;
  const uint64_t small = std::min(size, kSmallModule);
  growth_limit_ = kFreeGrowth + small * limits.growth + (size - small) * limits.growth / kTaper;
  made_ = 0;
}

bool Module::Has(Capability capability) const {
  return std::ranges::find(capabilities, capability) != capabilities.end();
}

bool Module::Has(std::string_view extension) const {
  return std::ranges::find(extensions, extension) != extensions.end();
}

void Module::Require(Capability capability) {
  if (!Has(capability)) capabilities.push_back(capability);
}

void Module::Require(std::string_view extension) {
  if (!Has(extension)) extensions.emplace_back(extension);
}

bool Module::IsKernel() const {
  return memory_model == spv::MemoryModel::OpenCL ||
         (Has(Capability::Kernel) && !Has(Capability::Shader));
}

void Module::AdoptKernelSettings() {
  if (!IsKernel()) return;
  model = {.pointer_size = addressing == spv::AddressingModel::Physical32 ? 4U : 8U,
           .bool_size = 1,
           .layout = DefaultLayout::kOpenCl};
  if (!HasFlatPointers()) pointer_semantics = PointerSemantics::kPhysical;
  output_kind = OutputKind::kKernel;
}

void Module::Annotate(const Instruction& annotation) {
  const Id target = as::Annotation(annotation).target();
  if (target >= bound()) return;

  const bool is_of_member = IsMemberAnnotation(annotation.op);
  if (annotation.op != Op::QDeclare)
    decorations_.set(SlotOf(static_cast<Decoration>(annotation[is_of_member ? 2 : 1])));
  annotations_.push_back(annotation);
  next_annotation_.push_back(0);
  const auto number = static_cast<uint32_t>(annotations_.size());
  Lists& lists = annotation_lists_[target];
  auto& [first, last] = is_of_member ? lists.of_members : lists.own;
  (last == 0 ? first : next_annotation_[last - 1]) = number;
  last = number;
}

void Module::SiftAnnotations(absl::FunctionRef<bool(const Instruction&)> goes) {
  std::vector<Instruction> kept;
  for (const Instruction& annotation : annotations_) {
    if (annotation.op != Op::Nop && !goes(annotation)) kept.push_back(annotation);
  }
  annotations_ = std::vector<Instruction>();
  next_annotation_ = std::vector<uint32_t>();
  annotation_lists_ = {};
  ReserveAnnotations(2 * kept.size());
  for (const Instruction& annotation : kept) Annotate(annotation);
}

void Module::ReserveAnnotations(size_t count) {
  annotations_.reserve(count);
  next_annotation_.reserve(count);
  if (count != 0) annotation_lists_.Reserve(bound(), std::min<size_t>(count, bound()));
}

void Module::Decorate(Id target, Decoration decoration, std::optional<uint32_t> value) {
  const uint32_t operands[] = {target, Word(decoration), value.value_or(0)};
  Annotate(Make(Op::Decorate, 0, 0, Words(operands, value ? 3 : 2)));
}

void Module::DecorateMember(Id type, uint32_t member, Decoration decoration,
                            std::optional<uint32_t> value) {
  const uint32_t operands[] = {type, member, Word(decoration), value.value_or(0)};
  Annotate(Make(Op::MemberDecorate, 0, 0, Words(operands, value ? 4 : 3)));
}

std::optional<uint32_t> Module::Search(Id target, Decoration decoration) const {
  std::optional<uint32_t> found;
  ForEachOwnAnnotation(target, [&](const Instruction& annotation) {
    const as::Decorate decorate(annotation);
    if (decorate.op == Op::Decorate && decorate.decoration() == decoration)
      found = decorate.parameter();
  });
  return found;
}

}  // namespace qptr::ir
