// The views and plans that the accesses to one buffer get.

#include "analyze/layouts.h"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "analyze/plain_buffers.h"
#include "analyze/views.h"
#include "gtest/gtest.h"
#include "qptr/text.h"

namespace qptr::ir {
namespace {

class LayoutsTest : public testing::Test {
 protected:
  // `body` has the buffer %io, the number %n, and %at, which is %n steps of 16 bytes into %io.
  void Analyze(std::string_view body, const Target& target = {}) {
    const std::string text = absl::StrCat(R"(qptr.ir 1
OpCapability Shader
OpCapability Int64
OpCapability Float64
OpMemoryModel Logical GLSL450
%q = qptr.type
%void = OpTypeVoid
%u8 = OpTypeInt 8 0
%u32 = OpTypeInt 32 0
%s32 = OpTypeInt 32 1
%u64 = OpTypeInt 64 0
%s64 = OpTypeInt 64 1
%f32 = OpTypeFloat 32
%f64 = OpTypeFloat 64
%v2f32 = OpTypeVector %f32 2
%v2s32 = OpTypeVector %s32 2
%fn = OpTypeFunction %void
%n = OpUndef %u32
%io = qptr.variable %q StorageBuffer Unsized 0 none none
%main = OpFunction %void None %fn
%entry = OpLabel
%at = qptr.step %q %io %n 16
)",
                                          body, "\nOpReturn\nOpFunctionEnd\n");
    for (const Diagnostic& fault : ParseModule(text, module_)) FAIL() << fault.message;
    layouts_.Analyze(module_, target, std::make_unique<Pointers>(module_));
  }

  std::string Load(std::string_view type, int offset, std::string_view base = "%io") {
    return absl::Substitute("%p$0 = qptr.offset %q $1 $2\n%v$0 = qptr.load $3 %p$0 0 None\n",
                            ++loads_, base, offset, type);
  }

  const Allocation& buffer() const { return layouts_.allocations().front(); }
  bool IsPlain() { return FindPlainView(module_, layouts_, buffer()) != nullptr; }

  void ExpectWhatRecoveryGives() {
    Allocation recovered = buffer();
    recovered.views.clear();
    std::vector<Plan> plans;
    PlanViews(module_, layouts_, recovered, plans);
    ASSERT_EQ(recovered.views.size(), 1);
    EXPECT_TRUE(Congruent(*recovered.views[0], *buffer().views[0]));
    EXPECT_TRUE(plans.empty());
  }

  Module module_;
  Layouts layouts_;
  int loads_ = 0;
};

TEST_F(LayoutsTest, RecordIsPlain) {
  Analyze(Load("%f32", 12) + Load("%v2f32", 0) + Load("%f32", 12) + Load("%u64", 24));
  EXPECT_TRUE(IsPlain());
  ExpectWhatRecoveryGives();
}

TEST_F(LayoutsTest, ArrayOfRecordsIsPlain) {
  Analyze(Load("%f32", 12, "%at") + Load("%u64", 0, "%at"));
  EXPECT_TRUE(IsPlain());
  ExpectWhatRecoveryGives();
}

TEST_F(LayoutsTest, OverlappingMembersAreNotPlain) {
  Analyze(Load("%u64", 0) + Load("%u32", 4));
  EXPECT_FALSE(IsPlain());
}

TEST_F(LayoutsTest, MemberOfTheNextRecordIsNotPlain) {
  Analyze(Load("%u32", 16, "%at"));
  EXPECT_FALSE(IsPlain());
  EXPECT_EQ(layouts_.plans().size(), 1);
}

TEST_F(LayoutsTest, LikeAccessesEachGetThePlan) {
  Analyze(Load("%u8", 1) + Load("%u32", 0) + Load("%u8", 1));
  ASSERT_EQ(layouts_.plans().size(), 2);
  EXPECT_LT(layouts_.plans()[0].position, layouts_.plans()[1].position);
}

TEST_F(LayoutsTest, LikeAccessesShareAViewThoughOthersComeBetween) {
  std::string body;
  for (int round = 0; round < 2; ++round) {
    for (const char* type : {"%u64", "%s64", "%f64", "%v2f32", "%v2s32", "%u32"})
      body += Load(type, 0);
  }
  Analyze(body, {.untyped_pointers = true});
  EXPECT_EQ(buffer().views.size(), 6);
}

}  // namespace
}  // namespace qptr::ir
