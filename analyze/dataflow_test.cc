// The solvers, and the analyses that are written on them, in small pieces of IR.

#include <algorithm>
#include <set>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "analyze/dataflow_dense.h"
#include "analyze/dataflow_sparse.h"
#include "analyze/layouts.h"
#include "analyze/liveness.h"
#include "analyze/ranges.h"
#include "analyze/uniformity.h"
#include "gtest/gtest.h"
#include "qptr/builder.h"
#include "qptr/text.h"

namespace qptr::ir {
namespace {

class DataflowTest : public testing::Test {
 protected:
  // `body` is that of the entry point. It has the local %v, and the loaded %n and %b. A ";" ends a
  // line.
  void Parse(std::string_view body, std::string_view functions = "", std::string_view globals = "",
             std::string_view annotations = "") {
    std::string text = absl::StrCat(R"(qptr.ir 1
OpCapability Shader; OpCapability Linkage; OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"; OpExecutionMode %main LocalSize 8 4 1
)",
                                    annotations, R"(
%q = qptr.type; %void = OpTypeVoid; %bool = OpTypeBool; %u32 = OpTypeInt 32 0
%fn = OpTypeFunction %void; %unary = OpTypeFunction %u32 %u32
%0 = OpConstant %u32 0; %1 = OpConstant %u32 1; %4 = OpConstant %u32 4
%63 = OpConstant %u32 63; %64 = OpConstant %u32 64
%io = qptr.variable %q StorageBuffer Unsized 0 none none
%g = qptr.variable %q Private None 4 %u32 none
)",
                                    globals, R"(
%main = OpFunction %void None %fn; %entry = OpLabel
%v = qptr.variable %q Function None 4 %u32 none
%n = qptr.load %u32 %io 0 None; %b = qptr.load %bool %io 0 None
)",
                                    body, "; OpReturn; OpFunctionEnd;", functions, "\n");
    std::ranges::replace(text, ';', '\n');
    module_ = Module();
    for (const Diagnostic& fault : ParseModule(text, module_)) FAIL() << fault.message;
  }

  Id Named(std::string_view name) const {
    const auto found = std::ranges::find(module_.spellings, name);
    EXPECT_NE(found, module_.spellings.end()) << name;
    return static_cast<Id>(found - module_.spellings.begin());
  }
  uint32_t PositionOf(std::string_view name) const {
    return std::ranges::find(module_.code, Named(name), &Instruction::result) -
           module_.code.begin();
  }

  // The signed bounds of a value, where `place` is defined or else anywhere.
  std::string Bounds(std::string_view name, std::string_view place = "") const {
    const Ranges ranges(module_);
    EXPECT_TRUE(ranges.is_solved());
    const IntegerRange range =
        place.empty() ? ranges.Of(Named(name)) : ranges.At(Named(name), PositionOf(place));
    if (range.IsEmpty()) return "none";
    return range == IntegerRange::Any(32) ? "any" : absl::StrCat(range.smin, "..", range.smax);
  }

  std::set<std::string> Names(const std::vector<Id>& ids) const {
    std::set<std::string> names;
    for (const Id id : ids) names.insert(module_.spellings[id]);
    return names;
  }

  Module module_;
};

// Tests its counter at the top, with the comparison $0 against $1.
constexpr std::string_view kWhile = R"(OpBranch %loop
%loop = OpLabel; %i = OpPhi %u32 %0 %entry %next %body
%more = $0 %bool %i $1; OpBranchConditional %more %body %done
%body = OpLabel; %next = OpIAdd %u32 %i %1; OpBranch %loop
%done = OpLabel)";

constexpr std::string_view kTwoFunctions = R"(
%f = OpFunction %u32 None %unary; %p = OpFunctionParameter %u32; %in_f = OpLabel
OpReturnValue %p; OpFunctionEnd
%h = OpFunction %u32 None %unary; %unused = OpFunctionParameter %u32; %in_h = OpLabel
qptr.store %g %1 0 None; OpReturnValue %64; OpFunctionEnd)";
constexpr std::string_view kTheirAddresses = R"(%code = OpTypePointer CodeSectionINTEL %unary
%to_f = OpConstantFunctionPointerINTEL %code %f; %to_h = OpConstantFunctionPointerINTEL %code %h)";
constexpr std::string_view kIndirectCall =
    "%to = OpSelect %code %b %to_f %to_h; %r = OpFunctionPointerCallINTEL %u32 %to %4";
constexpr std::string_view kImport =
    "%f = OpFunction %u32 None %unary; %p = OpFunctionParameter %u32; OpFunctionEnd";

TEST_F(DataflowTest, ALoopConditionBoundsItsCounter) {
  for (const char* comparison : {"OpULessThan", "OpSLessThan", "OpINotEqual"}) {
    Parse(absl::Substitute(kWhile, comparison, "%64"));
    EXPECT_EQ(Bounds("i"), "0..64") << comparison;
    EXPECT_EQ(Bounds("i", "body"), "0..63") << comparison;
    EXPECT_EQ(Bounds("i", "done"), "64..64") << comparison;
  }
  Parse(absl::Substitute(kWhile, "OpULessThanEqual", "%64"));
  EXPECT_EQ(Bounds("i", "body"), "0..64");
  Parse(absl::Substitute(kWhile, "OpSLessThan", "%n"));
  EXPECT_EQ(Bounds("i", "body"), "0..2147483646");
  Parse(absl::Substitute(kWhile, "OpINotEqual", "%n"));
  EXPECT_EQ(Bounds("i", "body"), "any");
}

TEST_F(DataflowTest, ALoopMayTestAtItsEnd) {
  constexpr std::string_view kLoop = R"(%limit = OpBitwiseAnd %u32 %n %63; OpBranch %loop
%loop = OpLabel; %i = OpPhi %u32 %0 %entry %next %loop; %next = OpIAdd %u32 %i $0
%more = $1; OpBranchConditional %more %loop %done; %done = OpLabel)";
  Parse(absl::Substitute(kLoop, "%4", "OpINotEqual %bool %next %64"));
  EXPECT_EQ(Bounds("i"), "0..60");
  Parse(absl::Substitute(kLoop, "%1", "OpULessThan %bool %i %63"));
  EXPECT_EQ(Bounds("i"), "0..63");
  Parse(absl::Substitute(kLoop, "%1", "OpSLessThan %bool %next %limit"));
  EXPECT_EQ(Bounds("i"), "0..62");
  Parse(absl::Substitute(kLoop, "%4", "OpINotEqual %bool %next %63"));
  EXPECT_EQ(Bounds("i"), "-2147483648..2147483644");
}

TEST_F(DataflowTest, ACounterMayLieInALocal) {
  constexpr std::string_view kLoop = R"(qptr.store %v %0 0 None; OpBranch %loop
%loop = OpLabel; %i = qptr.load %u32 %v 0 None
%more = OpSLessThan %bool %i %64; OpBranchConditional %more %inner %done
%inner = OpLabel; %index = qptr.load %u32 %v 0 None; OpBranchConditional %b %inner %step
%step = OpLabel; %next = OpIAdd %u32 %index %1; qptr.store %v %next 0 None; OpBranch %loop
%done = OpLabel)";
  Parse(kLoop);
  EXPECT_EQ(Bounds("index"), "0..63");
  Parse(absl::StrCat("qptr.store %io %v 0 None;", kLoop));
  EXPECT_EQ(Bounds("index"), "any");
}

TEST_F(DataflowTest, AnUnwrittenLocalMayBeAnything) {
  Parse(R"(OpBranchConditional %b %set %join; %set = OpLabel; qptr.store %v %1 0 None
OpBranch %join; %join = OpLabel; %x = qptr.load %u32 %v 0 None)");
  EXPECT_EQ(Bounds("x"), "any");
}

TEST_F(DataflowTest, AConditionHoldsOnlyWhereItsEdgeDominates) {
  Parse(R"(%scaled = OpIMul %u32 %n %4; %small = OpULessThan %bool %n %64
%both = OpLogicalAnd %bool %small %b; OpBranchConditional %both %then %else
%then = OpLabel; OpBranch %join; %else = OpLabel; OpBranch %join
%join = OpLabel; %clamped = OpSelect %u32 %small %n %0)");
  EXPECT_EQ(Bounds("n", "then"), "0..63");
  EXPECT_EQ(Bounds("scaled", "then"), "0..252");
  EXPECT_EQ(Bounds("n", "else"), "any");
  EXPECT_EQ(Bounds("n", "join"), "any");
  EXPECT_EQ(Bounds("clamped"), "0..63");
}

TEST_F(DataflowTest, AConditionMayShortCircuit) {
  Parse(R"(%low = OpSGreaterThanEqual %bool %n %0; OpBranchConditional %low %second %test
%second = OpLabel; %high = OpSLessThan %bool %n %64; OpBranch %test
%test = OpLabel; %both = OpPhi %bool %low %entry %high %second
OpBranchConditional %both %then %else; %then = OpLabel; OpReturn; %else = OpLabel)");
  EXPECT_EQ(Bounds("n", "then"), "0..63");
  EXPECT_EQ(Bounds("n", "else"), "any");
}

TEST_F(DataflowTest, ASwitchBoundsItsCasesButNotItsDefault) {
  Parse(R"(OpSwitch %n %other 2 %case 5 %case 9 %other
%case = OpLabel; OpReturn; %other = OpLabel)");
  EXPECT_EQ(Bounds("n", "case"), "2..5");
  EXPECT_EQ(Bounds("n", "other"), "any");
}

TEST_F(DataflowTest, ALoopMayHaveTwoEntries) {
  Parse(R"(OpBranchConditional %b %left %right
%left = OpLabel; %i = OpPhi %u32 %0 %entry %j %right; %next = OpIAdd %u32 %i %1; OpBranch %right
%right = OpLabel; %j = OpPhi %u32 %4 %entry %next %left
%more = OpULessThan %bool %j %64; OpBranchConditional %more %left %done; %done = OpLabel)");
  EXPECT_EQ(Bounds("i"), "0..63");
}

TEST_F(DataflowTest, SpecializedAndUndefinedValuesMayBeAnything) {
  Parse(R"(%small = OpULessThan %bool %undefined %4; OpBranchConditional %small %then %else
%then = OpLabel; OpReturn; %else = OpLabel)",
        "", "%special = OpSpecConstant %u32 3; %undefined = OpUndef %u32");
  EXPECT_EQ(Bounds("special"), "any");
  EXPECT_EQ(Bounds("undefined", "then"), "any");
}

TEST_F(DataflowTest, AnInvocationLiesWithinItsWorkgroup) {
  Parse(R"(%all = qptr.load %v3 %id 0 None; %x = OpCompositeExtract %u32 %all 0
%second = qptr.offset %q %id 4; %y = qptr.load %u32 %second 0 None)",
        "", "%v3 = OpTypeVector %u32 3; %id = qptr.variable %q Input None 12 %v3 none",
        "OpDecorate %id BuiltIn LocalInvocationId");
  EXPECT_EQ(Bounds("x"), "0..7");
  EXPECT_EQ(Bounds("y"), "0..3");
}

TEST_F(DataflowTest, FactsGoThroughRecursion) {
  constexpr std::string_view kCountUp = R"(
%f = OpFunction %u32 None %unary; %p = OpFunctionParameter %u32; %start = OpLabel
%more = OpULessThan %bool %p %64; OpBranchConditional %more %again %stop
%again = OpLabel; %next = OpIAdd %u32 %p %1; %rest = OpFunctionCall %u32 %f %next
OpReturnValue %rest; %stop = OpLabel; OpReturnValue %p; OpFunctionEnd)";
  Parse("%r = OpFunctionCall %u32 %f %1", kCountUp);
  EXPECT_EQ(Bounds("p"), "1..64");
  EXPECT_EQ(Bounds("r"), "64..64");
  Parse("%r = OpFunctionCall %u32 %f %1", kCountUp, "",
        R"(OpDecorate %f LinkageAttributes "f" Export)");
  EXPECT_EQ(Bounds("p"), "any");
}

TEST_F(DataflowTest, FactsGoThroughIndirectCalls) {
  Parse(kIndirectCall, kTwoFunctions, kTheirAddresses);
  EXPECT_EQ(Bounds("p"), "4..4");
  EXPECT_EQ(Bounds("r"), "4..64");
  // Another module may now call these, or give the pointer.
  Parse(kIndirectCall, kTwoFunctions, kTheirAddresses,
        R"(OpDecorate %h LinkageAttributes "h" Export)");
  EXPECT_EQ(Bounds("p"), "any");
  EXPECT_EQ(Bounds("r"), "any");
}

TEST_F(DataflowTest, AnImportMayDoAnything) {
  Parse("qptr.store %g %1 0 None; %r = OpFunctionCall %u32 %f %1", kImport);
  EXPECT_EQ(Bounds("r"), "any");
  EXPECT_TRUE(Liveness(module_).MayBeReadAfter(Named("g"), PositionOf("r") - 1));
  EXPECT_FALSE(Liveness(module_).MayBeReadAfter(Named("g"), PositionOf("r")));
}

TEST_F(DataflowTest, APassMayAskForRangesWhileItMakesValues) {
  Parse(R"(qptr.store %v %0 0 None; OpBranchConditional %b %set %join; %set = OpLabel
qptr.store %v %4 0 None; OpBranch %join; %join = OpLabel; %x = qptr.load %u32 %v 0 None)");
  const Ranges ranges(module_);
  const Id made = Builder(module_).Emit(Op::IAdd, Named("u32"), {Named("64"), Named("64")});
  EXPECT_EQ(ranges.At(Named("x"), PositionOf("x")).umax, 4);
  EXPECT_EQ(ranges.Of(made), IntegerRange::Any(32));
}

TEST_F(DataflowTest, PastTheBoundOnWorkNothingIsKnown) {
  Parse(absl::Substitute(kWhile, "OpULessThan", "%64"));
  for (int64_t steps = 0; steps < 1500; steps += 50) {
    const Ranges ranges(module_, steps);
    EXPECT_TRUE(ranges.is_solved() ? ranges.Of(Named("i")).Contains(64)
                                   : ranges.Of(Named("i")) == IntegerRange::Any(32));
  }
  EXPECT_FALSE(Ranges(module_, 100).is_solved());
  const Liveness liveness(module_, 10);
  EXPECT_FALSE(liveness.is_solved());
  EXPECT_TRUE(Names(liveness.ValuesAfter(PositionOf("done"))).contains("n"));
  EXPECT_TRUE(liveness.MayBeReadAfter(Named("v"), PositionOf("done")));
}

TEST_F(DataflowTest, AValueIsLiveAroundItsLoopAndAPhiUsesItOnTheEdge) {
  Parse(absl::Substitute(kWhile, "OpULessThan", "%n"));
  const Liveness liveness(module_);
  using Set = std::set<std::string>;
  EXPECT_EQ(Names(liveness.ValuesBefore(PositionOf("i"))), Set({"n"}));
  EXPECT_EQ(Names(liveness.ValuesAfter(PositionOf("more"))), Set({"i", "more", "n"}));
  EXPECT_EQ(Names(liveness.ValuesAfter(PositionOf("next"))), Set({"n", "next"}));
  EXPECT_EQ(Names(liveness.ValuesAfter(PositionOf("done"))), Set());
}

TEST_F(DataflowTest, ACalleeReadsOrReplacesAVariable) {
  constexpr std::string_view kBody = R"(qptr.store %g %0 0 None; qptr.store %v %0 0 None
%r = OpFunctionCall %u32 $0 %n; %x = qptr.load %u32 %g 0 None; %y = qptr.load %u32 %v 0 None)";
  for (const bool replaces : {false, true}) {
    Parse(absl::Substitute(kBody, replaces ? "%h" : "%f"), kTwoFunctions);
    const Liveness liveness(module_);
    EXPECT_EQ(liveness.MayBeReadAfter(Named("g"), PositionOf("r") - 1), !replaces);
    EXPECT_TRUE(liveness.MayBeReadAfter(Named("v"), PositionOf("r") - 1));
    EXPECT_FALSE(liveness.MayBeReadAfter(Named("v"), PositionOf("r") - 2));
    EXPECT_FALSE(liveness.MayBeReadAfter(Named("g"), PositionOf("x")));
    EXPECT_EQ(Names(liveness.ValuesBefore(PositionOf("r"))), std::set<std::string>({"n", "v"}));
  }
  Parse("%inside = qptr.offset %q %v 2; qptr.store %io %inside 0 None; %last = OpIAdd %u32 %n %n");
  EXPECT_TRUE(Liveness(module_).MayBeReadAfter(Named("v"), PositionOf("last")));
}

// Dense and forward: the most stores on a path from the start.
struct StoreCount {
  static constexpr int kMany = 1 << 30;
  struct Fact {
    bool operator==(const Fact&) const = default;
    Fact Join(const Fact& other) const { return {std::max(most, other.most)}; }
    static Fact Widen(const Fact& /*before*/) { return {kMany}; }
    int most = -1;
  };
  static Fact Top() { return {kMany}; }
  static Fact Boundary(Id /*function*/) { return {0}; }
  static void Transfer(const Instruction& instruction, Fact& fact) {
    if (instruction.op == Op::QStore && fact.most >= 0 && fact.most < kMany) ++fact.most;
  }
};

TEST_F(DataflowTest, ADenseAnalysisGoesForwardThroughCallsAndWidens) {
  Parse(absl::StrCat("qptr.store %v %0 0 None;", kIndirectCall, R"(; OpBranch %loop
%loop = OpLabel; qptr.store %v %0 0 None; OpBranchConditional %b %loop %done; %done = OpLabel)"),
        kTwoFunctions, kTheirAddresses);
  const auto facts = SolveDense<FlowDirection::kForward>(module_, StoreCount());
  EXPECT_TRUE(facts.is_solved());
  EXPECT_EQ(facts.Before(PositionOf("r")).most, 1);
  EXPECT_EQ(facts.Before(PositionOf("in_f")).most, 1);
  EXPECT_EQ(facts.After(PositionOf("r")).most, 2);
  EXPECT_EQ(facts.Before(PositionOf("done")).most, StoreCount::kMany);

  Parse("%r = OpFunctionCall %u32 %f %1", kImport);
  EXPECT_EQ(SolveDense<FlowDirection::kForward>(module_, StoreCount()).After(PositionOf("r")).most,
            StoreCount::kMany);
}

// Sparse and backward: the values on which an effect depends.
struct Need {
  struct Fact {
    bool operator==(const Fact&) const = default;
    Fact Join(const Fact& other) const { return {is_needed || other.is_needed}; }
    bool is_needed = false;
  };
  static Fact Top(Id /*type*/) { return {true}; }
  static Fact Transfer(const Instruction& user, size_t /*operand*/, const FactReader<Fact>& of) {
    return user.result == 0 ? Fact{true} : of(user.result);
  }
};

TEST_F(DataflowTest, ASparseAnalysisGoesBackwardThroughCallsAndLocals) {
  Parse(R"(%kept = OpIAdd %u32 %n %1; %lost = OpIAdd %u32 %n %4; %replaced = OpIAdd %u32 %n %63
qptr.store %v %replaced 0 None; qptr.store %v %kept 0 None; %x = qptr.load %u32 %v 0 None
%r = OpFunctionCall %u32 %f %x; %s = OpFunctionCall %u32 %h %lost
%sum = OpIAdd %u32 %r %s; qptr.store %io %sum 0 None)",
        kTwoFunctions);
  const auto facts = SolveSparse<FlowDirection::kBackward>(module_, Need());
  for (const char* name : {"n", "kept", "p", "s"})
    EXPECT_TRUE(facts[Named(name)].is_needed) << name;
  for (const char* name : {"b", "lost", "replaced", "unused"})
    EXPECT_FALSE(facts[Named(name)].is_needed) << name;
}

TEST_F(DataflowTest, DivergenceGoesThroughBranchesAndTheChoiceOfACallee) {
  const auto is_uniform = [&](std::string_view name) {
    const Pointers pointers(module_);
    return Uniformity(module_, pointers.calls, pointers.places, pointers.roots)
        .IsUniform(Named(name));
  };
  Parse(absl::Substitute(kWhile, "OpULessThan", "%64"));
  EXPECT_TRUE(is_uniform("i"));
  Parse(absl::Substitute(kWhile, "OpULessThan", "%n"));
  EXPECT_FALSE(is_uniform("i"));
  Parse(kIndirectCall, kTwoFunctions, kTheirAddresses);
  EXPECT_TRUE(is_uniform("p"));
  EXPECT_FALSE(is_uniform("r"));
}

}  // namespace
}  // namespace qptr::ir
