#include "qptr/naming.h"

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "gtest/gtest.h"
#include "qptr/module.h"

namespace qptr::ir {
namespace {

constexpr Id kMarked = 20, kOther = 21;
constexpr uint32_t kAligned = Word(spv::MemoryAccessMask::Aligned);
constexpr uint32_t kVisible = Word(spv::MemoryAccessMask::MakePointerVisible);

bool MayNameMarked(Op op, std::initializer_list<uint32_t> operands) {
  std::vector<uint8_t> marks(kOther + 1);
  marks[kMarked] = 1;
  Module module;
  return MayName(module.Make(op, 0, 0, operands), std::span<const uint8_t>(marks));
}

TEST(MayName, FindsAnIdInAnyPlace) {
  EXPECT_TRUE(MayNameMarked(Op::CopyObject, {kMarked}));
  EXPECT_TRUE(MayNameMarked(Op::Select, {kOther, kMarked, kOther}));
  EXPECT_TRUE(MayNameMarked(Op::Phi, {kOther, kOther, kMarked, kOther}));
  EXPECT_TRUE(MayNameMarked(Op::CompositeConstruct, {kOther, kOther, kOther, kMarked}));
  EXPECT_TRUE(MayNameMarked(Op::CompositeConstruct, {kOther, kOther, kOther, kMarked, kOther}));
  EXPECT_TRUE(MayNameMarked(Op::QLoad, {kOther, 0, 0, kVisible, kMarked}));
  EXPECT_TRUE(MayNameMarked(Op::QLoad, {kOther, 0, 0, kAligned | kVisible, 4, kMarked}));
}

TEST(MayName, PassesOverShortInstructionsAndAlignedAccesses) {
  EXPECT_FALSE(MayNameMarked(Op::Return, {}));
  EXPECT_FALSE(MayNameMarked(Op::Phi, {kOther, kOther, kOther, kOther}));
  EXPECT_FALSE(MayNameMarked(Op::QOffset, {kOther, ~0U, ~0U}));
  EXPECT_FALSE(MayNameMarked(Op::QLoad, {kOther, 0, 0, kAligned, 4}));
  EXPECT_FALSE(MayNameMarked(Op::QStore, {kOther, kOther, 0, 0, kAligned, 4}));
}

}  // namespace
}  // namespace qptr::ir
