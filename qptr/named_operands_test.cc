#include "qptr/named_operands.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "qptr/module.h"

namespace qptr::ir {
namespace {

using ::testing::ElementsAre;

TEST(NamedOperands, ReadEachKindOfOperand) {
  Module module;
  const as::Decorate decorate(module.Make(Op::Decorate, 0, 0, {7, Word(Decoration::Binding), 3}));
  EXPECT_EQ(decorate.target(), 7);
  EXPECT_EQ(decorate.decoration(), Decoration::Binding);
  EXPECT_EQ(decorate.parameter(), 3);
  EXPECT_EQ(as::QOffset(module.Make(Op::QOffset, 1, 0, {2, ~3U, ~0U})).offset(), -4);
  EXPECT_EQ(as::Name(module.Make(Op::Name, 0, 0, {7, 'a' | 'b' << 8})).name(), "ab");
  EXPECT_THAT(as::FunctionCall(module.Make(Op::FunctionCall, 1, 0, {2, 3, 4})).arguments(),
              ElementsAre(3, 4));
}

TEST(NamedOperands, WhatInputMayLeaveOutReadsAsZero) {
  Module module;
  EXPECT_EQ(as::Variable(module.Make(Op::Variable, 1, 0, {6})).initializer(), 0);
  EXPECT_EQ(as::TypeVector(module.Make(Op::TypeBool, 0, 0, {})).component_count(), 0);
}

TEST(NamedOperandsDeathTest, AMissingRequiredOperandAssertsInDebugBuilds) {
  Module module;
  const as::TypeVector vector(module.Make(Op::TypeVector, 0, 0, {1}));
  EXPECT_DEBUG_DEATH(EXPECT_EQ(vector.component_count(), 0), "index < count");
}

}  // namespace
}  // namespace qptr::ir
