#include "tests/fuzz/mutate.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "qptr/operands.h"
#include "spirv-tools/libspirv.hpp"
#include "spirv/unified1/spirv.hpp11"
#include "tests/fuzz/option_bits.h"
#include "tests/support/words.h"

namespace qptr::fuzz {
namespace {

using ir::grammar::kBoundWord;
using ir::grammar::kHeaderWords;
using spv::Decoration;
using spv::Op;
using spv::StorageClass;
using test::BytesOf;
using test::Words;
using test::WordsOf;

constexpr uint32_t kEdgeValues[] = {
    0,  1,  2,  3,   4,   6,       8,          12,         16,         20,         24,
    32, 48, 64, 255, 256, 0x10000, 0x40000000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFC, 0xFFFFFFFF};

constexpr StorageClass kClasses[] = {
    StorageClass::Function,     StorageClass::Private,         StorageClass::Workgroup,
    StorageClass::Generic,      StorageClass::StorageBuffer,   StorageClass::Uniform,
    StorageClass::PushConstant, StorageClass::UniformConstant, StorageClass::PhysicalStorageBuffer,
    StorageClass::Input,        StorageClass::Output,          StorageClass::CrossWorkgroup};

constexpr Decoration kPlainDecorations[] = {
    Decoration::Block,       Decoration::BufferBlock, Decoration::RowMajor, Decoration::ColMajor,
    Decoration::Volatile,    Decoration::Coherent,    Decoration::Aliased,  Decoration::Restrict,
    Decoration::NonWritable, Decoration::NonReadable, Decoration::CPacked,  Decoration::NonUniform};

constexpr Decoration kNumberDecorations[] = {Decoration::Offset,       Decoration::ArrayStride,
                                             Decoration::MatrixStride, Decoration::Alignment,
                                             Decoration::Binding,      Decoration::SpecId};

// Each row holds opcodes whose operands have the same form, and is filled up with OpNop.
constexpr Op kLikeOpcodes[][8] = {
    {Op::OpAccessChain, Op::OpInBoundsAccessChain, Op::OpPtrAccessChain,
     Op::OpInBoundsPtrAccessChain},
    {Op::OpBitcast, Op::OpCopyObject, Op::OpCopyLogical, Op::OpConvertPtrToU, Op::OpConvertUToPtr,
     Op::OpPtrCastToGeneric, Op::OpUConvert, Op::OpLoad},
    {Op::OpIAdd, Op::OpISub, Op::OpIMul, Op::OpBitwiseAnd, Op::OpBitwiseOr, Op::OpBitwiseXor,
     Op::OpShiftLeftLogical, Op::OpUDiv},
    {Op::OpPtrEqual, Op::OpPtrNotEqual, Op::OpPtrDiff, Op::OpIEqual, Op::OpINotEqual,
     Op::OpULessThan},
    {Op::OpStore, Op::OpCopyMemory},
    {Op::OpAtomicIAdd, Op::OpAtomicExchange, Op::OpAtomicUMax, Op::OpAtomicSMin, Op::OpAtomicAnd},
    {Op::OpAtomicLoad, Op::OpAtomicIIncrement, Op::OpSelect},
    {Op::OpConstant, Op::OpSpecConstant},
    {Op::OpConstantComposite, Op::OpSpecConstantComposite},
    {Op::OpConstantNull, Op::OpUndef},
    {Op::OpTypeRuntimeArray, Op::OpTypeStruct},
    {Op::OpTypeArray, Op::OpTypeStruct},
    {Op::OpReturn, Op::OpUnreachable, Op::OpKill},
};

// The standard's distributions differ between libraries.
size_t Below(size_t count, Random& random) { return random() % count; }

template <typename Range>
auto& Pick(Range& range, Random& random) {
  return range[Below(std::size(range), random)];
}

uint32_t ChangeNumber(uint32_t number, Random& random) {
  switch (Below(4, random)) {
    case 0:
      return number + Below(9, random) - 4;
    case 1:
      return number * 2;
    case 2:
      return number + 16;
    default:
      return Pick(kEdgeValues, random);
  }
}

struct Instruction {
  Words words;
  std::vector<spv_parsed_operand_t> operands;
  uint32_t type = 0;
  uint32_t result = 0;

  Op op() const { return static_cast<Op>(words[0] & spv::OpCodeMask); }
};

// A module taken apart by SPIRV-Tools, so that qptr's own reader has no say in what is tried. Make
// one change to it, and then take its words.
class Mutator {
 public:
  static std::optional<Mutator> Parse(const Words& words, Random& random) {
    if (words.size() <= kHeaderWords || words[0] != spv::MagicNumber) return std::nullopt;
    Mutator mutator(Words(words.begin(), words.begin() + kHeaderWords), random);
    const auto add = [](void* self, const spv_parsed_instruction_t* parsed) {
      static_cast<Mutator*>(self)->instructions_.push_back(
          {{parsed->words, parsed->words + parsed->num_words},
           {parsed->operands, parsed->operands + parsed->num_operands},
           parsed->type_id,
           parsed->result_id});
      return SPV_SUCCESS;
    };
    const spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
    if (spvBinaryParse(context.CContext(), &mutator, words.data(), words.size(), nullptr, add,
                       nullptr) != SPV_SUCCESS) {
      return std::nullopt;
    }
    return mutator;
  }

  Words Mutated() && {
    constexpr void (Mutator::* kChanges[])() = {
        &Mutator::ReplaceId,     &Mutator::ReplaceId,     &Mutator::ReplaceId,
        &Mutator::SwapOperands,  &Mutator::ChangeType,    &Mutator::ChangeClass,
        &Mutator::ChangeLiteral, &Mutator::ChangeLiteral, &Mutator::AddDecoration,
        &Mutator::ChangeOpcode,  &Mutator::Drop,          &Mutator::Duplicate,
        &Mutator::ChangeOptions};
    (this->*Pick(kChanges, random_))();
    for (const Instruction& at : instructions_) {
      header_.insert(header_.end(), at.words.begin(), at.words.end());
    }
    return std::move(header_);
  }

 private:
  struct Place {
    size_t instruction;
    size_t word;
  };

  Mutator(Words header, Random& random) : header_(std::move(header)), random_(random) {}

  uint32_t& At(Place place) { return instructions_[place.instruction].words[place.word]; }
  bool OneIn(size_t count) { return Below(count, random_) == 0; }

  std::vector<Place> Operands(std::initializer_list<spv_operand_type_t> kinds) const {
    std::vector<Place> places;
    for (size_t i = 0; i < instructions_.size(); ++i) {
      const Op op = instructions_[i].op();
      if (op == Op::OpName || op == Op::OpMemberName || op == Op::OpLine) continue;
      for (const spv_parsed_operand_t& operand : instructions_[i].operands) {
        if (std::ranges::count(kinds, operand.type) != 0) places.push_back({i, operand.offset});
      }
    }
    return places;
  }

  // Mostly takes an earlier id of the same type, or a type of the same kind, which often leaves the
  // module valid.
  void ReplaceWithLike(Place place) {
    const auto old = std::ranges::find(instructions_, At(place), &Instruction::result);
    const bool any = old == instructions_.end() || OneIn(8);
    const size_t end = OneIn(8) ? instructions_.size() : place.instruction;
    const bool any_type = OneIn(3);
    Words candidates;
    for (const Instruction& at : std::span(instructions_).first(end)) {
      if (at.result == 0 || at.result == At(place)) continue;
      if (any || (at.type == old->type && (at.type != 0 || any_type || at.op() == old->op()))) {
        candidates.push_back(at.result);
      }
    }
    if (!candidates.empty()) At(place) = Pick(candidates, random_);
  }

  void ReplaceId() {
    const std::vector<Place> places = Operands({SPV_OPERAND_TYPE_ID});
    if (!places.empty()) ReplaceWithLike(Pick(places, random_));
  }

  void ChangeType() {
    const std::vector<Place> places = Operands({SPV_OPERAND_TYPE_TYPE_ID});
    if (!places.empty()) ReplaceWithLike(Pick(places, random_));
  }

  void SwapOperands() {
    std::vector<Place> places = Operands({SPV_OPERAND_TYPE_ID});
    if (places.empty()) return;
    const Place first = Pick(places, random_);
    std::erase_if(places, [&](Place place) { return place.instruction != first.instruction; });
    std::swap(At(first), At(Pick(places, random_)));
  }

  // Changes one use of a class, or all of them.
  void ChangeClass() {
    const std::vector<Place> places = Operands({SPV_OPERAND_TYPE_STORAGE_CLASS});
    if (places.empty()) return;
    const Place first = Pick(places, random_);
    const uint32_t to = static_cast<uint32_t>(Pick(kClasses, random_));
    const uint32_t from = std::exchange(At(first), to);
    if (OneIn(2)) return;
    for (const Place place : places) {
      if (At(place) == from) At(place) = to;
    }
  }

  // Constants, offsets, strides, widths, alignments and indices.
  void ChangeLiteral() {
    const std::vector<Place> places =
        Operands({SPV_OPERAND_TYPE_LITERAL_INTEGER, SPV_OPERAND_TYPE_TYPED_LITERAL_NUMBER});
    if (places.empty()) return;
    uint32_t& word = At(Pick(places, random_));
    word = ChangeNumber(word, random_);
  }

  void AddDecoration() {
    const auto first_type = std::ranges::find_if(instructions_, [](const Instruction& at) {
      return at.op() >= Op::OpTypeVoid && at.op() <= Op::OpTypeForwardPointer;
    });
    const Instruction& target = Pick(instructions_, random_);
    if (target.result == 0) return;
    const size_t members = target.op() == Op::OpTypeStruct ? target.words.size() - 2 : 0;
    const bool on_member = members != 0 && !OneIn(4);
    Words words = {static_cast<uint32_t>(on_member ? Op::OpMemberDecorate : Op::OpDecorate),
                   target.result};
    if (on_member) words.push_back(Below(members, random_));
    if (OneIn(2)) {
      words.push_back(static_cast<uint32_t>(Pick(kPlainDecorations, random_)));
    } else {
      words.push_back(static_cast<uint32_t>(Pick(kNumberDecorations, random_)));
      words.push_back(Pick(kEdgeValues, random_));
    }
    words[0] |= words.size() << spv::WordCountShift;
    instructions_.insert(first_type, Instruction{.words = std::move(words)});
  }

  void ChangeOpcode() {
    const auto& row = Pick(kLikeOpcodes, random_);
    const std::span like(row, std::ranges::find(row, Op::OpNop));
    std::vector<Instruction*> candidates;
    for (Instruction& at : instructions_) {
      if (std::ranges::count(like, at.op()) != 0) candidates.push_back(&at);
    }
    if (candidates.empty()) return;
    uint32_t& word = Pick(candidates, random_)->words[0];
    word = (word & ~spv::OpCodeMask) | static_cast<uint32_t>(Pick(like, random_));
  }

  void Drop() { instructions_.erase(instructions_.begin() + Below(instructions_.size(), random_)); }

  // The copy comes next or a little later, and has a result of its own.
  void Duplicate() {
    const size_t from = Below(instructions_.size(), random_);
    Instruction copy = instructions_[from];
    if (copy.result != 0) copy.words[copy.type != 0 ? 2 : 1] = header_[kBoundWord]++;
    const size_t to = std::min(from + 1 + (OneIn(2) ? 0 : Below(8, random_)), instructions_.size());
    instructions_.insert(instructions_.begin() + to, std::move(copy));
  }

  void ChangeOptions() { header_[kOptionsWord] ^= 1U << Below(kOptionBitCount, random_); }

  Words header_;
  std::vector<Instruction> instructions_;
  Random& random_;
};

}  // namespace

std::string MutateStructure(std::string_view module, Random& random) {
  constexpr int kAttempts = 16;
  Words words = WordsOf(module);
  size_t changes = 1 + Below(2, random);
  for (int attempt = 0; attempt < kAttempts && changes != 0; ++attempt) {
    std::optional<Mutator> mutator = Mutator::Parse(words, random);
    if (!mutator) return "";
    Words changed = std::move(*mutator).Mutated();
    if (changed == words || !Mutator::Parse(changed, random)) continue;
    words = std::move(changed);
    --changes;
  }
  return BytesOf(words);
}

std::string OverwriteWords(std::string_view module, Random& random) {
  Words words = WordsOf(module);
  for (size_t left = 1 + Below(4, random); left != 0 && !words.empty(); --left) {
    const size_t at = Below(words.size(), random);
    const uint32_t choices[] = {
        ChangeNumber(words[at], random), Pick(words, random), words[at] ^ (1U << Below(32, random)),
        static_cast<uint32_t>(Below(64, random)), static_cast<uint32_t>(random())};
    words[at] = Pick(choices, random);
  }
  return BytesOf(words);
}

std::string ReplaceTokens(std::string_view text, Random& random) {
  std::string changed(text);
  for (size_t left = 1 + Below(2, random); left != 0; --left) {
    std::vector<std::string_view> tokens =
        absl::StrSplit(changed, absl::ByAnyChar(" \n"), absl::SkipEmpty());
    if (tokens.empty()) break;
    const std::string_view old = Pick(tokens, random);
    std::string replacement;
    if (uint32_t number = 0; absl::SimpleAtoi(old, &number)) {
      replacement = std::to_string(static_cast<int32_t>(ChangeNumber(number, random)));
    } else {
      std::erase_if(tokens, [&](std::string_view token) { return token[0] != old[0]; });
      replacement = Pick(tokens, random);
    }
    changed.replace(old.data() - changed.data(), old.size(), replacement);
  }
  return changed;
}

std::string MutateBytes(std::string_view input, Random& random) {
  std::string bytes(input);
  for (size_t left = 1 + Below(3, random); left != 0 && !bytes.empty(); --left) {
    const size_t at = Below(bytes.size(), random);
    const size_t length = size_t{1} << Below(6, random);
    const std::string run = bytes.substr(Below(bytes.size(), random), length);
    switch (Below(8, random)) {
      case 0:
        bytes.resize(at);
        break;
      case 1:
        bytes.erase(at, length);
        break;
      case 2:
        bytes.insert(at, run);
        break;
      case 3:
        bytes.replace(at, run.size(), run);
        break;
      case 4:
        bytes[at] = static_cast<char>(random());
        break;
      default:
        bytes[at] = static_cast<char>(bytes[at] ^ (1 << Below(3, random)));
    }
  }
  return bytes;
}

}  // namespace qptr::fuzz
