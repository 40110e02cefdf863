// The layout rules, and the shapes that are recovered under them.

#include "analyze/recovery.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "qptr/builder.h"

namespace qptr::ir {
namespace {

std::string Describe(const Shape& shape) {
  if (shape.IsLeaf()) return absl::StrCat(shape.kind == Shape::kFloat ? "f" : "u", 8 * shape.size);
  if (shape.kind == Shape::kVector) return absl::StrCat(Describe(*shape.element), "x", shape.count);
  if (shape.IsSequence()) {
    return absl::StrCat(shape.carrier ? "words " : "", Describe(*shape.element), "[", shape.count,
                        " by ", shape.stride, "]");
  }
  std::string text;
  for (const Field& field : shape.fields)
    absl::StrAppend(&text, text.empty() ? "" : ", ", field.offset, ": ", Describe(*field.shape));
  return absl::StrCat("{", text, "}");
}

class LayoutTest : public testing::Test {
 protected:
  LayoutRules Rules(StorageClass storage,
                    const Target& target = {.relaxed_block_layout = true}) const {
    return {module_, target, storage, false};
  }
  const Shape& Float() { return shapes_.Of(builder_.Global(Op::TypeFloat, 0, {32})); }
  const Shape& Floats(uint32_t count) { return shapes_.Of(builder_.Vector(Float().type, count)); }
  const Shape& Uint(uint32_t bits) { return shapes_.Of(builder_.Uint(bits)); }

  static Demand At(int64_t offset, const Shape& shape, Terms terms = {}) {
    return {Site(offset, std::move(terms), shape.extent, kEndless), &shape};
  }

  // Also checks that the shape is legal and that every access can be made on it.
  std::string Recovered(StorageClass storage, const std::vector<Demand>& demands) {
    LayoutRules rules = Rules(storage);
    const Shape& shape = Recover(shapes_, rules, demands, {});
    EXPECT_TRUE(rules.Allows(shape));
    for (const Demand& demand : demands)
      EXPECT_TRUE(Fits(shape, demand.site, *demand.shape, Fitting::kShared));
    return Describe(shape);
  }

  Module module_;
  Builder builder_{module_};
  Shapes shapes_{module_};
};

TEST_F(LayoutTest, AVectorIsAlignedByTheRulesInForce) {
  EXPECT_FALSE(Rules(StorageClass::StorageBuffer, {}).Allows(Floats(3), 4));
  EXPECT_TRUE(Rules(StorageClass::StorageBuffer).Allows(Floats(3), 4));
  EXPECT_FALSE(Rules(StorageClass::StorageBuffer).Allows(Floats(3), 8));  // It would straddle.
  EXPECT_TRUE(
      Rules(StorageClass::StorageBuffer, {.scalar_block_layout = true}).Allows(Floats(3), 8));
}

TEST_F(LayoutTest, UniformArraysNeedStridesOfSixteen) {
  const Shape& tight = shapes_.Array(Float(), 4, 4);
  EXPECT_FALSE(Rules(StorageClass::Uniform).Allows(tight));
  EXPECT_TRUE(Rules(StorageClass::Uniform).Allows(shapes_.Array(Float(), 4, 16)));
  EXPECT_TRUE(Rules(StorageClass::Uniform, {.uniform_buffer_standard_layout = true}).Allows(tight));
  EXPECT_TRUE(Rules(StorageClass::PushConstant).Allows(tight));
}

TEST_F(LayoutTest, NoElementOfARuntimeArrayMayStraddle) {
  const Shape& element = shapes_.Struct({{0, &Float()}, {4, &Floats(2)}});
  EXPECT_TRUE(Rules(StorageClass::StorageBuffer).Allows(shapes_.Array(element, 0, 16)));
  EXPECT_FALSE(Rules(StorageClass::StorageBuffer).Allows(shapes_.Array(element, 0, 24)));
}

TEST_F(LayoutTest, NoMemberSitsInTailPadding) {
  const Shape& inner = shapes_.Struct({{0, &Floats(2)}, {8, &Float()}});
  EXPECT_FALSE(
      Rules(StorageClass::StorageBuffer).Allows(shapes_.Struct({{0, &inner}, {12, &Float()}})));
  EXPECT_TRUE(
      Rules(StorageClass::StorageBuffer).Allows(shapes_.Struct({{0, &inner}, {16, &Float()}})));
}

TEST_F(LayoutTest, NarrowTypesNeedTheirOwnClassesCapability) {
  module_.capabilities = {Capability::Int8, Capability::StorageBuffer16BitAccess};
  EXPECT_TRUE(Rules(StorageClass::Function).Allows(Uint(8)));
  EXPECT_FALSE(Rules(StorageClass::StorageBuffer).Allows(Uint(8)));
  EXPECT_TRUE(Rules(StorageClass::StorageBuffer).Allows(Uint(16)));
  EXPECT_FALSE(Rules(StorageClass::Uniform).Allows(Uint(16)));
}

TEST_F(LayoutTest, UndecoratedTypesFollowThePointerModel) {
  const Id record = builder_.Global(
      Op::TypeStruct, 0, {builder_.Bool(), builder_.Bool(), builder_.Pointer(), Floats(3).type});
  const auto offsets = [&](PointerModel model) {
    module_.model = model;
    Shapes shapes(module_);
    std::vector<int64_t> found;
    for (const Field& field : shapes.Of(record).fields) found.push_back(field.offset);
    found.push_back(shapes.Of(record).size);
    return found;
  };
  EXPECT_EQ(offsets({}), (std::vector<int64_t>{0, 4, 8, 16, 32}));
  EXPECT_EQ(offsets({.pointer_size = 4, .bool_size = 1}), (std::vector<int64_t>{0, 1, 4, 8, 20}));
  EXPECT_EQ(offsets({4, 1, DefaultLayout::kStd430}), (std::vector<int64_t>{0, 1, 4, 16, 32}));
}

TEST_F(LayoutTest, AConstantIndexJoinsTheElementThatItFallsIn) {
  EXPECT_EQ(
      Recovered(StorageClass::StorageBuffer,
                {At(0, Uint(32)), At(16, Float(), {{.stride = 8, .count = 4}}), At(36, Uint(32))}),
      "{0: u32, 16: {0: f32, 4: u32}[4 by 8]}");
}

TEST_F(LayoutTest, OnlyTheBytesInDisputeGetACarrier) {
  EXPECT_EQ(Recovered(StorageClass::StorageBuffer,
                      {At(0, Floats(2)), At(8, Uint(64)), At(12, Float()), At(16, Float())}),
            "{0: f32x2, 8: u32, 12: u32, 16: f32}");
  EXPECT_EQ(Recovered(StorageClass::StorageBuffer,
                      {At(0, Float()), At(5, Uint(8), {{.stride = 1, .count = 6}})}),
            "{0: f32, 4: words u32[2 by 4]}");
}

TEST_F(LayoutTest, AnArrayThatTheRulesForbidIsRebuilt) {
  EXPECT_EQ(Recovered(StorageClass::StorageBuffer, {At(0, Floats(3), {{.stride = 12}})}),
            "{0: {0: f32, 4: f32, 8: f32}[0 by 12]}");
  EXPECT_EQ(Recovered(StorageClass::Uniform,
                      {At(4, Float(), {{.stride = 4, .count = 6}}), At(32, Float())}),
            "{0: words u32x4[2 by 16], 32: f32}");
}

TEST_F(LayoutTest, AFlatIndexFlattensNestedArrays) {
  EXPECT_EQ(
      Recovered(StorageClass::Function, {At(4, Float(), {{.stride = 8, .count = 3, .lead = 4}}),
                                         At(0, Float(), {{.stride = 4, .count = 6}})}),
      "{0: f32[6 by 4]}");
}

}  // namespace
}  // namespace qptr::ir
