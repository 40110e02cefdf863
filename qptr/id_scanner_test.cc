#include "qptr/id_scanner.h"

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"

namespace qptr::ir {
namespace {

std::vector<Id> Scanned(const Module& module, const Instruction& instruction) {
  std::vector<Id> ids;
  IdScanner(module).ForEachIdOrZero(instruction, [&](Id id) {
    if (id != 0) ids.push_back(id);
  });
  return ids;
}

TEST(IdScanner, AgreesWithTheGrammarOnEveryOpcodeAndLength) {
  Module module;
  for (uint32_t opcode = 0; opcode < grammar::kOpcodeEnd; ++opcode) {
    const auto op = static_cast<Op>(opcode);
    if (!grammar::InfoOf(op).known || op == Op::QLoad || op == Op::QStore) continue;
    for (const size_t count : {0, 1, 2, 3, 4, 5, 8, 31, 32, 33, 40}) {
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

}  // namespace
}  // namespace qptr::ir
