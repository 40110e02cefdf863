#include "qptr/builder.h"

#include <cstdint>

#include "gtest/gtest.h"

namespace qptr::ir {
namespace {

// On both sides of the size below which a builder keeps them apart.
class BuilderConstants : public testing::TestWithParam<uint32_t> {
 protected:
  Id Declare(Op op, Id type, WordList operands) {
    return module_.globals.emplace_back(module_.Make(op, type, module_.NewId(), operands)).result;
  }

  Module module_;
  const Id int_ = Declare(Op::TypeInt, 0, {32, 1});
  const Id uint_ = Declare(Op::TypeInt, 0, {32, 0});
};

TEST_P(BuilderConstants, FindsTheFirstThatIsDeclared) {
  const Id with_sign = Declare(Op::Constant, int_, {GetParam()});
  const Id first = Declare(Op::Constant, uint_, {GetParam()});
  Declare(Op::Constant, uint_, {GetParam()});
  Builder builder(module_);
  EXPECT_EQ(builder.Constant(GetParam()), first);
  EXPECT_EQ(builder.Constant(int_, GetParam()), with_sign);
  EXPECT_EQ(builder.Index(GetParam()), with_sign);
  EXPECT_EQ(module_.globals.size(), 5);
}

TEST_P(BuilderConstants, DeclaresEachOnceHoweverItIsAskedFor) {
  Builder builder(module_);
  const Id made = builder.Constant(uint_, GetParam());
  EXPECT_EQ(ConstantValue(module_, made), GetParam());
  EXPECT_EQ(builder.Constant(GetParam()), made);
  EXPECT_EQ(builder.Index(GetParam()), made);
  EXPECT_EQ(builder.Global(Op::Constant, uint_, {GetParam()}), made);
  EXPECT_EQ(module_.globals.size(), 3);
}

TEST_P(BuilderConstants, FindsOneAgainOnceItHasBecomeSmallBesideTheModule) {
  Builder builder(module_);
  const Id made = builder.Constant(GetParam());
  ASSERT_EQ(builder.Index(GetParam()), made);
  for (uint32_t value = 0; value <= GetParam() + 1; ++value) builder.Index(value);
  EXPECT_EQ(builder.Constant(GetParam()), made);
  EXPECT_EQ(builder.Index(GetParam()), made);
  EXPECT_EQ(module_.globals.size(), GetParam() + 4);
}

INSTANTIATE_TEST_SUITE_P(Values, BuilderConstants, testing::Values(0, 63, 64, 200, 70'000));

}  // namespace
}  // namespace qptr::ir
