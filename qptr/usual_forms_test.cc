#include "qptr/usual_forms.h"

#include <cstdint>
#include <vector>

#include "gtest/gtest.h"

namespace qptr::ir::internal::rules {
namespace {

// The largest literal that each operand takes, or an id.
std::vector<uint32_t> LargestWords(const UsualForm& form, size_t count) {
  std::vector<uint32_t> words;
  for (size_t index = 0; index < count; ++index) {
    const UsualForm::Operand operand = form.operands[index];
    words.push_back(operand.kinds != Kinds::kNone ? 1 : operand.literal_end - 1);
  }
  return words;
}

TEST(UsualForms, LetThroughOnlyWhatFitsTheGrammar) {
  const Module module;
  for (uint32_t opcode = 0; UsualForms::IsCore(static_cast<Op>(opcode)); ++opcode) {
    const auto op = static_cast<Op>(opcode);
    const UsualForm& form = UsualForms::Get().Of(op);
    for (uint16_t count = 0; count <= UsualForm::kMostWords; ++count) {
      if (count > 0 && form.operands[count - 1].kinds == Kinds::kNone &&
          form.operands[count - 1].literal_end == 0)
        break;
      if (!form.MayHave(count)) continue;
      const std::vector<uint32_t> words = LargestWords(form, count);
      const Instruction at{.op = op, .count = count, .words = words.data()};
      const grammar::Fit fit = grammar::WalkOperands(module, at, [&](const grammar::Operand& each) {
        EXPECT_EQ(each.is_id(), form.operands[each.index].kinds != Kinds::kNone) << OpName(op);
      });
      EXPECT_TRUE(fit.ok()) << fit.Describe(at);
    }
  }
}

TEST(UsualForms, EndWhereAnOperandBringsParameters) {
  const UsualForm& load = UsualForms::Get().Of(Op::Load);
  EXPECT_FALSE(load.MayHave(0));
  EXPECT_TRUE(load.MayHave(1));
  EXPECT_EQ(load.operands[1].literal_end, Word(spv::MemoryAccessMask::Aligned));
}

TEST(UsualForms, LeaveLongInstructionsAndExtensionsToTheGrammar) {
  const UsualForm& construct = UsualForms::Get().Of(Op::CompositeConstruct);
  EXPECT_TRUE(construct.MayHave(UsualForm::kMostWords));
  EXPECT_FALSE(construct.MayHave(UsualForm::kMostWords + 1));
  EXPECT_EQ(UsualForms::Get().Of(Op::TraceRayKHR).counts, 0);
}

}  // namespace
}  // namespace qptr::ir::internal::rules
