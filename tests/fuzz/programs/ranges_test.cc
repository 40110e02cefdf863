// Runs generated programs with an assertion, at each use of an integer, of what Ranges and
// RangeSlices claim of it.

#include "analyze/ranges.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "analyze/range_slices.h"
#include "api/pipeline.h"
#include "gtest/gtest.h"
#include "interpret/interpreter.h"
#include "qptr/builder.h"
#include "qptr/grammar.h"
#include "qptr/operations.h"
#include "tests/fuzz/programs/program_generator.h"

namespace qptr::fuzz {
namespace {

using ir::Id;
using ir::Op;

Id EmitContains(ir::Builder& builder, const ir::IntegerRange& range, Id value) {
  const Id type = builder.module().TypeOf(value), truth = builder.Bool();
  if (range.IsEmpty()) return builder.Global(Op::ConstantFalse, truth, {});
  const auto constant = [&](uint64_t bits) {
    return builder.Constant(type, static_cast<int64_t>(bits));
  };
  const Id known = builder.Emit(Op::BitwiseAnd, type, {value, constant(range.zeros | range.ones)});
  Id holds = builder.Emit(Op::IEqual, truth, {known, constant(range.ones)});
  const auto require = [&](Op op, uint64_t bound) {
    holds = builder.Emit(Op::LogicalAnd, truth,
                         {holds, builder.Emit(op, truth, {value, constant(bound)})});
  };
  require(Op::UGreaterThanEqual, range.umin);
  require(Op::ULessThanEqual, range.umax);
  require(Op::SGreaterThanEqual, range.smin);
  require(Op::SLessThanEqual, range.smax);
  return holds;
}

// A claim that fails loads through null. Gives the number of claims.
int AssertRanges(ir::Module& module) {
  const ir::Ranges ranges(module);
  EXPECT_TRUE(ranges.is_solved());
  std::vector<uint32_t> everywhere(module.code.size());
  std::iota(everywhere.begin(), everywhere.end(), 0);
  ir::RangeSlices slices(module, everywhere);
  ir::Builder builder(module);
  const Id word = builder.Uint(), pointer = builder.Pointer();
  const Id variable = builder.NewGlobal(
      Op::QVariable, pointer, ir::Operands{ir::Word(ir::StorageClass::Private), 0, 4, word, 0});
  int claims = 0;
  for (uint32_t at = 0; at < module.code.size(); ++at) {
    const ir::Instruction user = module.code[at];
    ir::ForEachId(module, user, [&](size_t, Id value) {
      const ir::Instruction definition = module.Def(value);
      const ir::as::TypeInt type(module.Def(definition.type));
      if (user.op == Op::Phi || ir::StartsBlockEnd(user.op) || type.op != Op::TypeInt ||
          type.width() > 64 || definition.op == Op::Function || ir::IsConstant(definition.op))
        return;
      const ir::IntegerRange range = ranges.At(value, at).Meet(slices.At(value, at));
      if (range == ir::IntegerRange::Any(type.width())) return;
      const Id holds = EmitContains(builder, range, value);
      const Id chosen = builder.Emit(Op::Select, pointer, {holds, variable, builder.Null(pointer)});
      builder.Emit(Op::QLoad, word, {chosen, 0, 0});
      ++claims;
    });
    builder.code.push_back(user);
  }
  builder.Commit();
  return claims;
}

// Functions with any control flow over a few small integers, which need not end. Specialization
// constants stand for input.
class FlowGenerator {
 public:
  explicit FlowGenerator(uint32_t seed) : random_(seed) {}

  std::string Generate() {
    text_ = R"(qptr.ir 1
OpCapability Shader
OpCapability Int8
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%q = qptr.type
%void = OpTypeVoid
%bool = OpTypeBool
%u8 = OpTypeInt 8 0
%fn = OpTypeFunction %void
%unary = OpTypeFunction %u8 %u8
)";
    for (uint32_t number = 0; number < kConstants; ++number) {
      Line("%k", number, number < 2 ? " = OpSpecConstant" : " = OpConstant", " %u8 ",
           Below(2) == 0 ? Below(6) : Below(256));
    }
    Line("%main = OpFunction %void None %fn\n%start = OpLabel");
    Value("OpFunctionCall %u8 %f0 ", Constant());
    Line("OpReturn\nOpFunctionEnd");
    for (uint32_t number = 0; number < kFunctions; ++number) Function(number);
    return text_;
  }

 private:
  using Targets = std::vector<uint32_t>;

  static constexpr uint32_t kConstants = 8, kFunctions = 2, kLocals = 3, kBlocks = 7;

  uint32_t Below(size_t count) { return random_() % count; }
  const char* OneOf(const std::vector<const char*>& words) { return words[Below(words.size())]; }
  void Line(const auto&... words) { absl::StrAppend(&text_, words..., "\n"); }
  std::string Value(const auto&... words) {
    Line("%t", ++values_, " = ", words...);
    return absl::StrCat("%t", values_);
  }
  std::string Constant() { return absl::StrCat("%k", Below(kConstants)); }
  std::string Local() { return Name("v", Below(kLocals)); }
  std::string Load() { return Value("qptr.load %u8 ", Local(), " 0 None"); }
  std::string Operand() { return Below(3) == 0 ? Load() : Constant(); }
  std::string Binary(const char* op, const char* type) {
    const std::string left = Load();
    return Value(op, type, left, " ", Operand());
  }

  std::string Comparison() {
    return Binary(OneOf({"OpIEqual", "OpINotEqual", "OpULessThan", "OpSLessThan",
                         "OpUGreaterThanEqual", "OpSGreaterThan"}),
                  " %bool ");
  }

  std::string Condition() {
    std::string first = Comparison();
    const uint32_t kind = Below(5);
    if (kind == 0) return Value("OpLogicalNot %bool ", first);
    if (kind > 2) return first;
    if (kind == 1) {
      const char* op = OneOf({"OpLogicalAnd", "OpLogicalOr"});
      return Value(op, " %bool ", first, " ", Comparison());
    }
    const uint32_t number = ++values_;
    Line(absl::Substitute(
        "OpBranch %a$0\n%a$0 = OpLabel\nOpBranchConditional $1 %$2$0 %$3$0\n%x$0 = OpLabel", number,
        first, number % 2 == 0 ? "x" : "y", number % 2 == 0 ? "y" : "x"));
    const std::string second = Comparison();
    Line("OpBranch %y", number, "\n%y", number, " = OpLabel");
    return Value(absl::Substitute("OpPhi %bool $1 %a$0 $2 %x$0", number, first, second));
  }

  std::string Expression() {
    const uint32_t kind = Below(10);
    if (kind > 2) {
      return Binary(OneOf({"OpIAdd", "OpIAdd", "OpIAdd", "OpISub", "OpIMul", "OpBitwiseAnd",
                           "OpUMod", "OpShiftRightLogical"}),
                    " %u8 ");
    }
    std::string operand = Load();
    if (kind == 0) return operand;
    if (kind == 1) return Value("OpFunctionCall %u8 %f", kFunctions - 1, " ", operand);
    const std::string other = Operand();
    return Value("OpSelect %u8 ", Condition(), " ", operand, " ", other);
  }

  std::string Name(const char* kind, uint32_t number) const {
    return absl::StrCat("%", kind, function_, "_", number);
  }

  // The block ends in one of its own, where each local is loaded for the phis.
  void End(uint32_t block, const Targets& targets) {
    const std::string operand = targets.size() == 2 ? Condition() : Load();
    Line("OpBranch ", Name("end", block), "\n", Name("end", block), " = OpLabel");
    for (uint32_t local = 0; local < kLocals; ++local)
      Line(Name("last", block), "_", local, " = qptr.load %u8 ", Name("v", local), " 0 None");
    const auto to = [&](size_t number) { return Name("b", targets[number]); };
    if (targets.empty()) Line("OpReturnValue ", operand);
    if (targets.size() == 1) Line("OpBranch ", to(0));
    if (targets.size() == 2) Line("OpBranchConditional ", operand, " ", to(0), " ", to(1));
    if (targets.size() == 3) Line("OpSwitch ", operand, " ", to(0), " 1 ", to(1), " 3 ", to(2));
  }

  // Stores in a local what it holds already, by way of a phi.
  void Phi(uint32_t block, const std::vector<Targets>& targets) {
    const uint32_t local = Below(kLocals);
    std::string operands;
    for (uint32_t from = 0; from < kBlocks; ++from) {
      if (std::ranges::count(targets[from], block) != 0)
        absl::StrAppend(&operands, " ", Name("last", from), "_", local, " ", Name("end", from));
    }
    if (operands.empty()) return;
    const std::string phi = Value("OpPhi %u8", operands);
    Line("qptr.store ", Name("v", local), " ", phi, " 0 None");
  }

  void Function(uint32_t number) {
    function_ = number;
    std::vector<Targets> targets(kBlocks);
    for (Targets& each : targets) {
      each.resize(Below(2) == 0 ? Below(4) : 2);
      for (uint32_t& target : each) target = 1 + Below(kBlocks - 1);
    }
    Line("%f", number, " = OpFunction %u8 None %unary");
    const std::string parameter = Value("OpFunctionParameter %u8");
    Line(Name("b", 0), " = OpLabel");
    for (uint32_t local = 0; local < kLocals; ++local)
      Line(Name("v", local), " = qptr.variable %q Function None 1 %u8 none");
    for (uint32_t local = 0; local < kLocals; ++local)
      Line("qptr.store ", Name("v", local), " ", local == 0 ? parameter : Constant(), " 0 None");
    for (uint32_t block = 0; block < kBlocks; ++block) {
      if (block != 0) Line(Name("b", block), " = OpLabel");
      if (Below(2) == 0) Phi(block, targets);
      for (uint32_t count = Below(3); count > 0; --count) {
        const std::string value = Expression();
        Line("qptr.store ", Local(), " ", value, " 0 None");
      }
      End(block, targets[block]);
    }
    Line("OpFunctionEnd");
  }

  std::mt19937 random_;
  std::string text_;
  uint32_t values_ = 0;
  uint32_t function_ = 0;
};

TEST(RangesTest, TheyHoldUnderAnyControlFlow) {
  int claims = 0;
  for (uint32_t seed = 0; seed < 800; ++seed) {
    std::string text = FlowGenerator(seed).Generate();
    // Slices follow only 64 bits across calls.
    if (seed % 4 == 3) {
      absl::StrReplaceAll(
          {{"Int8", "Int64"}, {"TypeInt 8", "TypeInt 64"}, {"None 1 %", "None 8 %"}}, &text);
    }
    Pipeline pipeline({});
    ASSERT_TRUE(pipeline.LoadBytes(text)) << pipeline.diagnostics().front().message;
    claims += AssertRanges(pipeline.module());
    interpret::Job job;
    const auto fault = interpret::Run(pipeline.module(), {.steps = 20'000}, job);
    ASSERT_TRUE(!fault || fault->kind == interpret::Fault::kLimit)
        << fault->diagnostic.message << text;
  }
  EXPECT_GT(claims, 10'000);
}

// What a slice says of the last of so many sums, each of the one before and 1.
ir::IntegerRange SliceOfChain(int length) {
  std::string text = R"(qptr.ir 1
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%u32 = OpTypeInt 32 0
%fn = OpTypeFunction %void
%v0 = OpConstant %u32 1
%main = OpFunction %void None %fn
%start = OpLabel
)";
  for (int sum = 0; sum < length; ++sum)
    absl::SubstituteAndAppend(&text, "%v$0 = OpIAdd %u32 %v$1 %v0\n", sum + 1, sum);
  Pipeline pipeline({});
  if (!pipeline.LoadBytes(text + "OpReturn\nOpFunctionEnd\n")) return {};
  const ir::Module& module = pipeline.module();
  const uint32_t last = module.code.size() - 3;
  return ir::RangeSlices(module, {}).At(module.code[last].result, last + 1);
}

TEST(RangesTest, ASliceEndsAtSomeDepth) {
  EXPECT_EQ(SliceOfChain(40).constant(), 41);
  EXPECT_EQ(SliceOfChain(20'000), ir::IntegerRange::Any(32));
}

TEST(RangesTest, TheyHoldInShadersAndKernels) {
  int claims = 0;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const Features calls = Features().set(kKernel).set(kRecursion).set(kIndirectCalls);
    Program program = GenerateProgram(
        BytesOfSeed(seed),
        {.some = Features().set(kIntegers), .all = seed % 2 == 0 ? calls : Features()});
    Pipeline pipeline(program.options);
    ASSERT_TRUE(pipeline.LoadBytes(program.assembly) && pipeline.Lower()) << seed;
    claims += AssertRanges(pipeline.module());
    const auto fault = interpret::Run(pipeline.module(), {}, program.job);
    ASSERT_FALSE(fault) << "seed " << seed << ": " << fault->diagnostic.message;
  }
  EXPECT_GT(claims, 500);
}

}  // namespace
}  // namespace qptr::fuzz
