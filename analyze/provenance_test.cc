// The facts that the provenance analysis finds in small pieces of IR.

#include "analyze/provenance.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "analyze/layouts.h"
#include "gtest/gtest.h"
#include "qptr/text.h"

namespace qptr::ir {
namespace {

class ProvenanceTest : public testing::Test {
 protected:
  // `body` has the variables %a, %b and %c of 64 bytes, the buffer %io, and the number %n.
  void Analyze(std::string_view body, std::string_view globals = "") {
    const std::string text = absl::StrCat(R"(qptr.ir 1
OpCapability Shader
OpCapability Int64
OpMemoryModel Logical GLSL450
%q = qptr.type
%void = OpTypeVoid
%bool = OpTypeBool
%u32 = OpTypeInt 32 0
%u64 = OpTypeInt 64 0
%fn = OpTypeFunction %void
%true = OpConstantTrue %bool
%one = OpConstant %u64 1
%not_3 = OpConstant %u64 0xfffffffffffffffc
%a = qptr.variable %q Private None 64 none none
%b = qptr.variable %q Private None 64 none none
%c = qptr.variable %q Private None 64 none none
%io = qptr.variable %q StorageBuffer Unsized 0 none none
)",
                                          globals, R"(
%main = OpFunction %void None %fn
%entry = OpLabel
%n = qptr.load %u32 %io 0 None
)",
                                          body, "\nOpReturn\nOpFunctionEnd\n");
    for (const Diagnostic& fault : ParseModule(text, module_)) FAIL() << fault.message;
    pointers_ = std::make_unique<Pointers>(module_);
    provenance_ = std::make_unique<Provenance>(module_, pointers_->calls, pointers_->roots);
    ASSERT_TRUE(provenance_->is_solved());
  }

  Id Named(std::string_view name) const {
    return static_cast<Id>(std::ranges::find(module_.spellings, name) - module_.spellings.begin());
  }
  const Origins& Of(std::string_view name) const { return provenance_->Of(Named(name)); }
  Targets At(std::string_view root, const Offsets& offsets) const {
    return {{Named(root), offsets}};
  }

  Module module_;
  std::unique_ptr<Pointers> pointers_;
  std::unique_ptr<Provenance> provenance_;
};

TEST_F(ProvenanceTest, ALoopEndsWithAnOpenRun) {
  Analyze(R"(%start = qptr.offset %q %a 8
OpBranch %loop
%loop = OpLabel
%cursor = OpPhi %q %start %entry %next %loop
%next = qptr.offset %q %cursor 4
OpBranchConditional %true %loop %done
%done = OpLabel)");
  EXPECT_EQ(Of("cursor").targets, At("a", Offsets::Exactly(8) + Offsets::Run(4, 0)));
}

TEST_F(ProvenanceTest, MemoryKeepsAPointerApartFromItsLength) {
  Analyze(R"(%slice = qptr.index %q %a %n 16 4 none none 0 None
%length = qptr.offset %q %slice 12
qptr.store %slice %b 0 None
qptr.store %length %n 0 None
%third = qptr.offset %q %a 32
%loaded = qptr.load %q %third 0 None)");
  EXPECT_EQ(Of("loaded").targets, At("b", {}));
  EXPECT_TRUE(Of("loaded").IsPure());
}

TEST_F(ProvenanceTest, ACopyByWordsKeepsEachInItsPlace) {
  Analyze(R"(%number = qptr.offset %q %a 12
qptr.store %a %c 0 None
qptr.store %number %n 0 None
%to = qptr.index %q %b %n 4 0 none none 0 None
%from = qptr.index %q %a %n 4 0 none none 0 None
%word = qptr.load %u32 %from 0 None
qptr.store %to %word 0 None
%loaded = qptr.load %q %b 0 None)");
  EXPECT_EQ(Of("loaded").targets, At("c", {}));
  EXPECT_TRUE(Of("loaded").IsPure());
}

TEST_F(ProvenanceTest, ACopyThatShiftsItsOwnSourceEnds) {
  Analyze(R"(qptr.store %a %c 0 None
%later = qptr.offset %q %a 8
%to = qptr.index %q %later %n 4 0 none none 0 None
%from = qptr.index %q %a %n 4 0 none none 0 None
%word = qptr.load %u32 %from 0 None
qptr.store %to %word 0 None
%last = qptr.offset %q %a 56
%loaded = qptr.load %q %last 0 None)");
  EXPECT_EQ(Of("loaded").targets, At("c", {}));
}

// A large memory's progressions are made last, and give the same facts.
TEST_F(ProvenanceTest, AChoiceOfPlacesReadsJustThoseInAMemoryOfAnySize) {
  for (const int places : {100, 600}) {
    std::string body;
    for (int place = 0; place < places; ++place) {
      absl::SubstituteAndAppend(&body, "%at$0 = qptr.offset %q %table $1\n", place, 8 * place);
      absl::SubstituteAndAppend(&body, "qptr.store %at$0 $1 0 None\n", place,
                                place == 5 || place == 9 ? "%a" : "%c");
    }
    module_ = Module();
    Analyze(body + R"(%from = OpSelect %q %true %at5 %at9
%found = qptr.load %q %from 0 None
%to = OpSelect %q %true %at9 %at20
qptr.store %to %b 0 None)",
            "%table = qptr.variable %q Private None 8192 none none");
    EXPECT_EQ(Of("found").targets, (Targets{{Named("a"), {}}, {Named("b"), {}}})) << places;
  }
}

TEST_F(ProvenanceTest, ASecondLoadHasTheFactsOfTheFirstOnlyIfItIsAlike) {
  Analyze(R"(%second = qptr.offset %q %a 8
%first = qptr.load %q %second 0 None
%word = qptr.load %u32 %second 0 None
%same = qptr.offset %q %a 8
%again = qptr.load %q %same 0 None
%once_more = qptr.load %q %same 0 None
%other = qptr.load %q %a 0 None
qptr.store %same %b 0 None
qptr.store %a %c 0 None)");
  for (const char* load : {"first", "again", "once_more"}) {
    EXPECT_EQ(Of(load).targets, At("b", {})) << load;
    EXPECT_FALSE(Of(load).Has(Origins::kLowWord)) << load;
  }
  EXPECT_TRUE(Of("word").Has(Origins::kLowWord));
  EXPECT_EQ(Of("other").targets, At("c", {}));
}

TEST_F(ProvenanceTest, ALoadThatIsARootIsNoRepeat) {
  Analyze(R"(qptr.store %a %b 0 None
%root = qptr.load %q %a 0 None
%plain = qptr.load %q %a 0 None
%other_root = qptr.load %q %a 0 None)",
          R"(%texel = qptr.declared Image %u32
qptr.declare %root %texel
qptr.declare %other_root %texel)");
  EXPECT_EQ(Of("root").targets, At("root", {}));
  EXPECT_EQ(Of("plain").targets, At("b", {}));
  EXPECT_EQ(Of("other_root").targets, At("other_root", {}));
}

// Each row is written against the way that its pointer goes, so all change at once, and again.
TEST_F(ProvenanceTest, ManyChangesAtOnceReachTheReadersBeforeAndAfterThem) {
  constexpr int kRows = 600, kHops = 3;
  std::string globals, body;
  for (int row = 0; row < kRows; ++row) {
    for (int hop = 0; hop <= kHops; ++hop) {
      absl::SubstituteAndAppend(&globals, "%v$0_$1 = qptr.variable %q Private None 8 none none\n",
                                row, hop);
    }
    for (int hop = 0; hop < kHops; ++hop) {
      absl::SubstituteAndAppend(&body, R"(%got$0_$1 = qptr.load %q %v$0_$2 0 None
%moved$0_$1 = qptr.offset %q %got$0_$1 4
qptr.store %v$0_$1 %moved$0_$1 0 None
)",
                                row, hop, hop + 1);
    }
    absl::SubstituteAndAppend(&body, "qptr.store %v$0_$1 %$2 0 None\n", row, kHops,
                              row % 2 == 0 ? "a" : "b");
  }
  Analyze(body, globals);
  for (int row = 0; row < kRows; ++row) {
    EXPECT_EQ(Of(absl::StrCat("moved", row, "_0")).targets,
              At(row % 2 == 0 ? "a" : "b", Offsets::Exactly(int64_t{4} * kHops)));
  }
}

TEST_F(ProvenanceTest, WhatABufferHoldsIsAnAddress) {
  Analyze("%loaded = qptr.load %q %io 0 None");
  EXPECT_TRUE(Of("loaded").MayBeAddress());
  EXPECT_FALSE(Of("loaded").IsLogical());
}

TEST_F(ProvenanceTest, ADifferenceIsPlainOnlyWithinOneAllocation) {
  Analyze(R"(%item = qptr.step %q %a %n 4
%end = qptr.to_address %u64 %item
%start = qptr.to_address %u64 %a
%other = qptr.to_address %u64 %b
%within = OpISub %u64 %end %start
%between = OpISub %u64 %other %start
%moved = OpIAdd %u64 %end %between)");
  EXPECT_FALSE(Of("within").IsLogical());
  EXPECT_EQ(Of("moved").targets, (Targets{{Named("a"), Offsets::MultiplesOf(1)},
                                          {Named("b"), Offsets::MultiplesOf(1)}}));
  EXPECT_FALSE(Of("moved").MayBeAddress());
}

TEST_F(ProvenanceTest, AnInstructionWithNoRuleKeepsTheTargets) {
  Analyze(R"(%bits = qptr.to_address %u64 %a
%reversed = OpBitReverse %u64 %bits)");
  EXPECT_EQ(Of("reversed").targets, At("a", Offsets::MultiplesOf(1)));
  EXPECT_TRUE(Of("reversed").Has(Origins::kBlurred));
}

TEST_F(ProvenanceTest, AMarkInTheLowBitsComesOffExactly) {
  Analyze(R"(%item = qptr.index %q %a %n 16 4 none none 0 None
%bits = qptr.to_address %u64 %item
%marked = OpBitwiseOr %u64 %bits %one
%clean = OpBitwiseAnd %u64 %marked %not_3)");
  EXPECT_EQ(Of("marked").targets, At("a", Offsets::Exactly(1) + Offsets::Run(16, 4)));
  EXPECT_EQ(Of("clean").targets, At("a", Offsets::Run(16, 4)));
}

TEST_F(ProvenanceTest, ACrowdKnowsItsOwnTargetsAndTheirOffsets) {
  constexpr int kVariables = 3 * kMostTargets;
  std::string globals;
  std::string body = "%choice0 = OpCopyObject %q %a\n";
  for (int number = 1; number <= kVariables; ++number) {
    absl::SubstituteAndAppend(&globals, "%v$0 = qptr.variable %q Private None 256 none none\n",
                              number);
    absl::SubstituteAndAppend(&body, R"(%at$0 = qptr.offset %q %v$0 $0
%choice$0 = OpSelect %q %true %at$0 %choice$1
)",
                              number, number - 1);
  }
  Analyze(body + "%moved = qptr.offset %q %choice20 100", globals);
  EXPECT_EQ(provenance_->crowd().size(), kVariables + 1);
  ASSERT_TRUE(Of("moved").Has(Origins::kCrowd));
  const Targets targets = provenance_->crowds().Expand({{Of("moved").crowd, {}}});
  ASSERT_EQ(targets.size(), 21);
  EXPECT_EQ(targets.back(), (PointerTarget{Named("v20"), Offsets::Exactly(120)}));
}

}  // namespace
}  // namespace qptr::ir
