#include "qptr/id_scanner.h"

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"

namespace qptr::ir {
namespace {

constexpr Id kBound = 64;

// Without the zeros and repetitions.
std::vector<Id> Scanned(const Module& module, const Instruction& instruction) {
  std::vector<Id> ids;
  IdScanner(module).ForEachIdOrZero(instruction, [&](Id id) {
    if (id != 0 && (ids.empty() || ids.back() != id)) ids.push_back(id);
  });
  return ids;
}

TEST(IdScanner, AgreesWithTheGrammarOnEveryOpcodeAndLength) {
  Module module;
  module.GrowBound(kBound);
  for (uint32_t opcode = 0; opcode < grammar::kOpcodeEnd; ++opcode) {
    const auto op = static_cast<Op>(opcode);
    if (!grammar::InfoOf(op).known || op == Op::QLoad || op == Op::QStore) continue;
    for (const size_t count : {0, 1, 2, 3, 4, 5, 6, 7, 8, 14, 15, 16, 31, 32, 33, 40}) {
      std::vector<uint32_t> words(count);
      std::iota(words.begin(), words.end(), 1);
      const Instruction instruction{
          .op = op, .count = static_cast<uint16_t>(count), .words = words.data()};
      std::vector<Id> expected;
      ForEachId(module, instruction, [&](size_t, Id id) { expected.push_back(id); });
      ASSERT_EQ(Scanned(module, instruction), expected) << OpName(op) << " of " << count;
    }
  }
}

TEST(IdScanner, TellsAnAlignmentFromAScope) {
  using enum spv::MemoryAccessMask;
  constexpr uint32_t kAligned = Word(Aligned), kVisible = Word(MakePointerVisible);
  Module module;
  module.GrowBound(kBound);
  const auto scan = [&](Op op, const std::vector<uint32_t>& words) {
    return Scanned(module, module.Make(op, 0, 0, words));
  };
  using Ids = std::vector<Id>;
  EXPECT_EQ(scan(Op::QLoad, {7, 0, 0}), Ids({7}));
  EXPECT_EQ(scan(Op::QLoad, {7, 0, 0, kAligned | Word(Volatile), 4}), Ids({7}));
  EXPECT_EQ(scan(Op::QLoad, {7, 0, 0, kVisible, 4}), Ids({7, 4}));
  EXPECT_EQ(scan(Op::QLoad, {7, 0, 0, kAligned | kVisible, 4, 9}), Ids({7, 9}));
  EXPECT_EQ(scan(Op::QStore, {7, 8, 0, 0, kAligned, 4}), Ids({7, 8}));
  EXPECT_EQ(scan(Op::QStore, {7, 8, 0, 0, Word(MakePointerAvailable), 4}), Ids({7, 8, 4}));
}

TEST(IdScanner, PassesOverWordsPastTheBound) {
  Module module;
  module.GrowBound(kBound);
  EXPECT_EQ(Scanned(module, module.Make(Op::Switch, 0, 0, {1, 2, 3, kBound, 5, 6})),
            std::vector<Id>({1, 2, 6}));
}

TEST(ScanNaming, FindsMarkedIdsInAnyPlaceButNoLiterals) {
  constexpr Id kMarked = 4, kOther = kBound - 1;
  Module module;
  module.GrowBound(kBound);
  const std::vector<Instruction> code = {
      module.Make(Op::CopyObject, 0, 0, {kMarked}),
      module.Make(Op::Return, 0, 0, {}),
      module.Make(Op::Phi, 0, 0, {kOther, kOther, kOther, kMarked}),
      module.Make(Op::QOffset, 0, 0, {kOther, kMarked, 0}),
      module.Make(Op::CompositeConstruct, 0, 0, {kOther, kOther, kOther, kOther, kMarked}),
      module.Make(Op::QLoad, 0, 0, {kOther, 0, 0, Word(spv::MemoryAccessMask::Aligned), kMarked}),
      module.Make(Op::Select, kMarked, 0, {kOther, kOther, kOther})};
  std::vector<uint8_t> marks(kMarked + 1);
  marks[kMarked] = 1;
  std::vector<uint32_t> found;
  for (const uint32_t at : ScanNaming(module, code, marks)) found.push_back(at);
  EXPECT_EQ(found, std::vector<uint32_t>({0, 2, 4}));
}

TEST(Scan, FindsWhatPositionsDoesInStretchesThatAreFullOrEmpty) {
  std::vector<Instruction> code(2 * kCachedCode + 1);
  for (size_t at = 1000; at < 4000; ++at) code[at].op = Op::Label;
  code[kCachedCode].op = code.back().op = Op::Label;
  for (const size_t size : {size_t{0}, size_t{1000}, size_t{2048}, code.size()}) {
    const auto section = std::span(code).first(size);
    const Positions all = PositionsOf<Op::Label>(section);
    std::vector<uint32_t> found;
    for (const uint32_t at :
         Scan(section, [](const Instruction& one) { return one.op == Op::Label; }))
      found.push_back(at);
    EXPECT_EQ(found, std::vector(all.begin(), all.end())) << size;
  }
}

TEST(IsOneOf, HoldsOfJustItsOpcodes) {
  for (uint32_t opcode = 0; opcode <= UINT16_MAX; ++opcode) {
    const auto op = static_cast<Op>(opcode);
    ASSERT_EQ(IsOneOf<Op::Nop>(op), op == Op::Nop) << opcode;
    ASSERT_EQ((IsOneOf<Op::Load, Op::QLoad, Op::Label, Op::Nop>(op)),
              op == Op::Load || op == Op::QLoad || op == Op::Label || op == Op::Nop)
        << opcode;
  }
}

}  // namespace
}  // namespace qptr::ir
