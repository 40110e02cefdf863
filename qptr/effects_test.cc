#include "qptr/effects.h"

#include "gtest/gtest.h"
#include "qptr/builder.h"
#include "qptr/grammar.h"
#include "qptr/operations.h"
#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::ir {
namespace {

TEST(Effects, TellComputingFromReadingWritingAndMeeting) {
  for (const Op op : {Op::IAdd, Op::Select, Op::Bitcast, Op::QOffset, Op::QToAddress}) {
    EXPECT_TRUE(IsPure(op)) << OpName(op);
  }
  EXPECT_EQ(EffectsOf(Op::QLoad), Effects{.reads = true});
  EXPECT_EQ(EffectsOf(Op::ImageWrite), Effects{.writes = true});
  EXPECT_FALSE(EffectsOf(Op::ImageSampleExplicitLod).convergent);
  for (const Op op : {Op::DPdx, Op::ImageSampleImplicitLod, Op::ControlBarrier,
                      Op::GroupNonUniformBallot, Op::CooperativeMatrixMulAddKHR}) {
    EXPECT_TRUE(EffectsOf(op).convergent) << OpName(op);
  }
}

TEST(Effects, NothingWithoutAResultIsPureAndWhatIsUnknownWrites) {
  for (uint16_t opcode = 1; opcode <= grammar::kOpcodeEnd; ++opcode) {
    const auto op = static_cast<Op>(opcode);
    const grammar::OpInfo& info = grammar::InfoOf(op);
    // A continued instruction is the rest of the one before it.
    if (op == Op::CompositeConstructContinuedINTEL) continue;
    EXPECT_TRUE(info.has_result || !IsPure(op)) << OpName(op);
    EXPECT_TRUE(info.known || EffectsOf(op).writes) << opcode;
    EXPECT_TRUE(!IsTerminator(op) || EffectsOf(op).controls) << OpName(op);
  }
}

TEST(Effects, DependOnOperandsWhereTheyMust) {
  Module module;
  const Id glsl = Builder(module).Glsl();
  const auto effects = [&](Op op, WordList operands) {
    return EffectsOf(module, module.Make(op, 0, 0, operands));
  };
  EXPECT_EQ(effects(Op::ExtInst, {glsl, GLSLstd450Sin, 1}), Effects{});
  EXPECT_TRUE(effects(Op::ExtInst, {glsl, GLSLstd450Modf, 1, 1}).writes);
  EXPECT_FALSE(effects(Op::QLoad, {1, 0, 0}).writes);
  EXPECT_TRUE(effects(Op::QLoad, {1, 0, kVolatileAccess}).writes);
}

}  // namespace
}  // namespace qptr::ir
