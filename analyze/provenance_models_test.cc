// What tells the models of provenance apart, in small pieces of IR.

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "analyze/call_contexts.h"
#include "analyze/layouts.h"
#include "analyze/provenance.h"
#include "gtest/gtest.h"
#include "qptr/text.h"

namespace qptr::ir {
namespace {

using enum ProvenanceModel::Flow;

constexpr std::string_view kIdentity = R"(%id = OpFunction %q None %fn_q
%p = OpFunctionParameter %q
%id_entry = OpLabel
OpReturnValue %p
OpFunctionEnd
)";

class ProvenanceModelsTest : public testing::Test {
 protected:
  // `body` has the variables %a, %b, %c and %d of 64 bytes, and the buffer %io.
  void Parse(std::string_view body, std::string_view before = "") {
    const std::string text =
        absl::StrCat(R"(qptr.ir 1
OpCapability Shader
OpCapability Int64
OpMemoryModel Logical GLSL450
%q = qptr.type
%void = OpTypeVoid
%bool = OpTypeBool
%u64 = OpTypeInt 64 0
%fn = OpTypeFunction %void
%fn_q = OpTypeFunction %q %q
%fn_qq = OpTypeFunction %void %q %q
%true = OpConstantTrue %bool
%zero = OpConstant %u64 0
%small = OpConstant %u64 0x10000
%a = qptr.variable %q Private None 64 none none
%b = qptr.variable %q Private None 64 none none
%c = qptr.variable %q Private None 64 none none
%d = qptr.variable %q Private None 64 none none
%io = qptr.variable %q StorageBuffer Unsized 0 none none
)",
                     before, "%main = OpFunction %void None %fn\n%entry = OpLabel\n", body,
                     "\nOpReturn\nOpFunctionEnd\n");
    for (const Diagnostic& fault : ParseModule(text, module_)) FAIL() << fault.message;
    pointers_ = std::make_unique<Pointers>(module_);
  }

  void Solve(ProvenanceModel::Flow flow, bool has_fields = true) {
    module_.provenance_model = {flow, has_fields};
    provenance_ = std::make_unique<Provenance>(module_, pointers_->calls, pointers_->roots);
    EXPECT_TRUE(provenance_->is_solved());
  }

  Id Named(std::string_view name) const {
    return static_cast<Id>(std::ranges::find(module_.spellings, name) - module_.spellings.begin());
  }
  const Origins& Of(std::string_view name) const { return provenance_->Of(Named(name)); }
  Targets TargetsOf(std::string_view name) const {
    return Of(name).Has(Origins::kCrowd) ? provenance_->crowds().Expand({{Of(name).crowd, {}}})
                                         : Of(name).targets;
  }
  std::string RootsOf(std::string_view name) const {
    std::vector<std::string> names;
    for (const PointerTarget& target : TargetsOf(name))
      names.push_back(module_.spellings[target.root]);
    std::ranges::sort(names);
    return absl::StrJoin(names, " ");
  }

  Module module_;
  std::unique_ptr<Pointers> pointers_;
  std::unique_ptr<Provenance> provenance_;
};

TEST_F(ProvenanceModelsTest, UnificationJoinsTheTargetsThatMeet) {
  Parse(R"(%x = OpSelect %q %true %a %b
%y = OpSelect %q %true %b %c
%alone = OpCopyObject %q %d
%direct = qptr.offset %q %a 4)");
  Solve(kInclusion);
  EXPECT_EQ(RootsOf("x"), "a b");
  Solve(kUnification);
  EXPECT_EQ(RootsOf("x"), "a b c");
  EXPECT_EQ(RootsOf("y"), "a b c");
  EXPECT_EQ(RootsOf("alone"), "d");
  EXPECT_EQ(RootsOf("direct"), "a");
}

TEST_F(ProvenanceModelsTest, UnificationJoinsWhatTheyHoldToo) {
  Parse(R"(qptr.store %a %c 0 None
qptr.store %b %d 0 None
%loaded = qptr.load %q %a 0 None
%late = OpSelect %q %true %a %b)");
  Solve(kInclusion);
  EXPECT_EQ(RootsOf("loaded"), "c");
  Solve(kUnification);
  EXPECT_EQ(RootsOf("loaded"), "c d");
}

TEST_F(ProvenanceModelsTest, AClassThatGainsABufferIsReadAgain) {
  Parse(R"(%chosen = qptr.load %q %c 0 None
%loaded = qptr.load %q %chosen 0 None
qptr.store %c %a 0 None
qptr.store %d %io 0 None
%late = qptr.load %q %d 0 None
qptr.store %c %late 0 None)");
  Solve(kUnification);
  EXPECT_TRUE(Of("loaded").MayBeAddress());
}

TEST_F(ProvenanceModelsTest, ALargeClassIsOneCrowd) {
  constexpr int kVariables = 40;
  std::string globals, body = "%x0 = OpCopyObject %q %a\n";
  for (int number = 1; number < kVariables; ++number) {
    absl::SubstituteAndAppend(&globals, "%v$0 = qptr.variable %q Private None 8 none none\n",
                              number);
    absl::SubstituteAndAppend(&body, "%x$0 = OpSelect %q %true %x$1 %v$0\n", number, number - 1);
  }
  Parse(body, globals);
  Solve(kUnification);
  EXPECT_EQ(TargetsOf("x0").size(), kVariables);
  EXPECT_EQ(provenance_->crowds().end(), kFirstCrowd + 1);
}

TEST_F(ProvenanceModelsTest, WithoutFieldsAnAllocationIsOnePlace) {
  Parse(R"(%second = qptr.offset %q %a 8
qptr.store %a %b 0 None
qptr.store %second %c 0 None
%loaded = qptr.load %q %a 0 None)");
  for (const auto flow : {kUnification, kInclusion, kCallSites}) {
    Solve(flow);
    EXPECT_EQ(RootsOf("loaded"), "b");
    EXPECT_EQ(Of("second").targets.at(0).offsets, Offsets::Exactly(8));
    Solve(flow, /*has_fields=*/false);
    EXPECT_EQ(RootsOf("loaded"), "b c");
    EXPECT_TRUE(Of("loaded").IsPure());
    EXPECT_EQ(Of("second").targets.at(0).offsets, Offsets::Run(1, 0));
  }
}

TEST_F(ProvenanceModelsTest, ATargetThatTheModelAddsHidesNoAddress) {
  Parse(R"(%second = qptr.offset %q %a 8
qptr.store %a %b 0 None
qptr.store %second %small 0 None
%loaded = qptr.load %q %second 0 None)");
  Solve(kInclusion);
  EXPECT_TRUE(Of("loaded").MayBeAddress());
  Solve(kInclusion, /*has_fields=*/false);
  EXPECT_EQ(RootsOf("loaded"), "b");
  EXPECT_TRUE(Of("loaded").MayBeAddress());
}

TEST_F(ProvenanceModelsTest, CallSitesTellCallsApart) {
  Parse(R"(%x = OpFunctionCall %q %id %a
%y = OpFunctionCall %q %id %b
%null = qptr.from_address %q %zero
%z = OpFunctionCall %q %id %null)",
        kIdentity);
  Solve(kInclusion);
  EXPECT_EQ(RootsOf("x"), "a b");
  Solve(kCallSites);
  EXPECT_EQ(RootsOf("x"), "a");
  EXPECT_TRUE(Of("x").IsPure());
  EXPECT_EQ(RootsOf("y"), "b");
  EXPECT_EQ(RootsOf("z"), "");
  EXPECT_EQ(RootsOf("p"), "a b");
}

TEST_F(ProvenanceModelsTest, EachCallHasItsOwnLocalsAndCallees) {
  Parse("%x = OpFunctionCall %q %spill %a\n%y = OpFunctionCall %q %spill %b",
        absl::StrCat(kIdentity, R"(%spill = OpFunction %q None %fn_q
%given = OpFunctionParameter %q
%spill_entry = OpLabel
%slot = qptr.variable %q Function None 8 none none
qptr.store %slot %given 0 None
%again = qptr.load %q %slot 0 None
%result = OpFunctionCall %q %id %again
OpReturnValue %result
OpFunctionEnd
)"));
  Solve(kCallSites);
  EXPECT_EQ(RootsOf("x"), "a");
  EXPECT_EQ(RootsOf("y"), "b");
  EXPECT_EQ(RootsOf("slot"), "slot");
}

TEST_F(ProvenanceModelsTest, EachCallWritesThroughItsOwnArgument) {
  Parse(R"(%first = OpFunctionCall %void %set %a %c
%second = OpFunctionCall %void %set %b %d
%field = qptr.offset %q %a 8
%x = qptr.load %q %field 0 None)",
        R"(%set = OpFunction %void None %fn_qq
%out = OpFunctionParameter %q
%value = OpFunctionParameter %q
%set_entry = OpLabel
%member = qptr.offset %q %out 8
qptr.store %member %value 0 None
OpReturn
OpFunctionEnd
)");
  Solve(kInclusion);
  EXPECT_EQ(RootsOf("x"), "c d");
  Solve(kCallSites);
  EXPECT_EQ(RootsOf("x"), "c");
  EXPECT_EQ(Of("member").targets, Targets({{Named("out"), Offsets::Exactly(8)}}));
}

TEST_F(ProvenanceModelsTest, RecursionStaysInTheCallThatBeganIt) {
  constexpr std::string_view kCalling = R"(%$0 = OpFunction %q None %fn_q
%$0_p = OpFunctionParameter %q
%$0_entry = OpLabel
%$0_inner = OpFunctionCall %q %$1 %$0_p
%$0_result = OpSelect %q %true %$0_inner %$0_p
OpReturnValue %$0_result
OpFunctionEnd
)";
  Parse("%x = OpFunctionCall %q %even %a\n%y = OpFunctionCall %q %even %b",
        absl::Substitute(kCalling, "even", "odd") + absl::Substitute(kCalling, "odd", "even"));
  Solve(kCallSites);
  EXPECT_EQ(RootsOf("x"), "a");
  EXPECT_EQ(RootsOf("y"), "b");
}

TEST_F(ProvenanceModelsTest, ChainsOfCallsPastTheBudgetShareCopies) {
  constexpr int kDepth = 40;
  std::string functions(kIdentity);
  for (int depth = 0; depth < kDepth; ++depth) {
    absl::SubstituteAndAppend(&functions, R"(%f$0 = OpFunction %q None %fn_q
%p$0 = OpFunctionParameter %q
%entry$0 = OpLabel
%first$0 = OpFunctionCall %q %$1 %p$0
%second$0 = OpFunctionCall %q %$1 %first$0
OpReturnValue %second$0
OpFunctionEnd
)",
                              depth, depth == 0 ? "id" : absl::StrCat("f", depth - 1));
  }
  Parse(absl::StrCat("%deep = OpFunctionCall %q %f", kDepth - 1,
                     " %a\n%y = OpFunctionCall %q %id %b"),
        functions);
  EXPECT_LE(CopyForEachCall(module_, pointers_->calls).draft.code.size(),
            (kCopiesOfFunction + kInstructionsPerCall) * module_.code.size() + kSpareInstructions);
  Solve(kCallSites);
  EXPECT_EQ(RootsOf("deep"), "a");
  EXPECT_EQ(RootsOf("y"), "b");
}

}  // namespace
}  // namespace qptr::ir
