// Asks about modules whose answers are known, in C++ and in C, and runs analyses on the solvers.

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "api/analysis.h"
#include "api/dataflow.h"
#include "api/pipeline.h"
#include "api/qptr_c.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "qptr/text.h"
#include "tests/kernels/kernel_file.h"
#include "tests/support/files.h"

namespace qptr::analysis {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

std::filesystem::path DataFile(const std::string& name) {
  return test::Runfile("qptr/tests/queries/testdata/" + name).value();
}

std::string Shader() { return test::ReadFile(DataFile("shader.spvasm")).value(); }

Offsets At(int64_t offset) { return {offset, offset, 0, 0}; }

// A Program that is asked by name.
struct Named : Program {
  explicit Named(std::string_view module, const Options& options = {})
      : Program(AnalyzeBytes(module, options)) {}

  Id operator[](std::string_view name) const {
    const std::vector<Id> ids = Find(name);
    EXPECT_EQ(ids.size(), 1) << name;
    return ids.empty() ? 0 : ids.front();
  }
  const Instruction& Def(std::string_view name) const { return *Definition((*this)[name]); }
  bool Alias(std::string_view a, std::string_view b) const {
    return MayAlias((*this)[a], (*this)[b]);
  }
  // Those that outlive a call.
  std::set<std::string> Names(const std::vector<Bytes>& all) const {
    std::set<std::string> names;
    for (const Bytes& bytes : all) {
      const Variable* variable = FindVariable(bytes.variable);
      if (variable == nullptr || variable->storage_class != "Function")
        names.insert(Name(bytes.variable));
    }
    return names;
  }
};

TEST(Queries, WalkTheInput) {
  const Named shader(Shader());
  ASSERT_TRUE(shader.ok());
  EXPECT_EQ(shader.entry_points().at(1).name, "other");
  EXPECT_EQ(shader.entry_points().at(1).model, "GLCompute");
  EXPECT_THAT(shader.FindFunction(shader["copy"])->parameters,
              ElementsAre(shader["%to"], shader["copy:from"]));
  EXPECT_THAT(shader.Find("main:from"), IsEmpty());
  const Block& loop = *shader.FindBlock(shader["loop"]);
  EXPECT_THAT(loop.predecessors, ElementsAre(shader["entry"], loop.id));
  EXPECT_THAT(loop.successors, ElementsAre(loop.id, shader["done"]));
  const Instruction& load = shader.Def("copied");
  EXPECT_EQ(shader.Text(load), "%copied = OpLoad %uint %from");
  EXPECT_EQ(load.opcode, "OpLoad");
  EXPECT_THAT(load.operands, ElementsAre(shader["from"]));
  EXPECT_EQ(load.file + ":" + std::to_string(load.line), "shader.c:7");
  ASSERT_EQ(load.accesses.size(), 1);
  EXPECT_EQ(load.accesses[0].size, 4U);
  EXPECT_EQ(shader.Constant(shader["one"]), 1U);
  EXPECT_EQ(shader.Constant(shader["i"]), std::nullopt);
}

TEST(Queries, NameVariablesThroughParameters) {
  const Named shader(Shader());
  EXPECT_THAT(shader.PointsTo(shader["q"]).targets, ElementsAre(Pointee{shader["b"], At(0)}));
  EXPECT_FALSE(shader.Alias("p", "q"));
  EXPECT_TRUE(shader.Alias("r", "s"));
  EXPECT_TRUE(shader.PointsTo(shader["maybe"]).may_be_null);
  EXPECT_THAT(shader.PointsTo(shader["null"]).targets, IsEmpty());
  EXPECT_THAT(shader.StorageClasses(shader["from"]), ElementsAre("Function", "StorageBuffer"));
  EXPECT_EQ(shader.Alignment(shader["item"]), 4);
}

TEST(Queries, TellBytesAndBindingsApart) {
  const Named shader(Shader());
  EXPECT_THAT(shader.PointsTo(shader["item"]).targets,
              ElementsAre(Pointee{shader["out"], {16, std::nullopt, 8, 0}}));
  EXPECT_FALSE(shader.Alias("count_ptr", "head"));
  EXPECT_TRUE(shader.Alias("item", "first"));  // On one binding.
  EXPECT_FALSE(shader.MayAlias(shader["head"], 16, shader["item"], 4));
  EXPECT_TRUE(shader.MayAlias(shader["head"], 17, shader["item"], 4));
  EXPECT_TRUE(shader.MayAlias(shader["head"], std::nullopt, shader["item"], UINT64_MAX));
  EXPECT_FALSE(shader.MayAlias(shader["head"], 0, shader["head"], 4));
}

TEST(Queries, FollowTheModel) {
  const Named coarse(Shader(), {.provenance = {ProvenanceModel::Flow::kUnification, false}});
  EXPECT_FALSE(Named(Shader()).Alias("item", "head"));
  EXPECT_TRUE(coarse.Alias("item", "head"));
}

TEST(Queries, GiveEachEntryPointItsOwnBytes) {
  const Named shader(Shader());
  EXPECT_THAT(shader.Names(shader.FootprintOf(shader["main"]).writes), ElementsAre("out"));
  const Footprint other = shader.FootprintOf(shader["other"]);
  EXPECT_THAT(other.reads, ElementsAre(Bytes{shader["view"], At(16), 4}));
  EXPECT_THAT(other.writes, ElementsAre(Bytes{shader["view"], At(0), 4}));
}

TEST(Queries, GiveLayouts) {
  const Named shader(Shader());
  const Layout& declared = *shader.DeclaredLayout(shader["out"]);
  EXPECT_EQ(&declared, shader.DeclaredLayout(shader["Data"]));
  ASSERT_EQ(declared.members.size(), 2);
  EXPECT_EQ(declared.members[1].name, "items");
  EXPECT_EQ(declared.members[1].layout->element->name, "u32");
  EXPECT_EQ(declared.size, std::nullopt);
  const Layout& recovered = *shader.RecoveredLayout(shader["out"]);
  ASSERT_EQ(recovered.members.size(), 1);
  EXPECT_EQ(recovered.members[0].offset, 16);
  EXPECT_EQ(recovered.members[0].layout->stride, 8);
  EXPECT_EQ(shader.DeclaredLayout(shader["i"]), nullptr);
}

TEST(Queries, TakeIrText) {
  Pipeline pipeline({});
  ASSERT_TRUE(pipeline.LoadBytes(Shader()) && pipeline.Lower());
  const Named text(ir::PrintModule(pipeline.module()));
  EXPECT_EQ(text.Def("copied").opcode, "qptr.load");
  EXPECT_FALSE(text.Alias("p", "q"));
  EXPECT_THAT(text.Names(text.FootprintOf(text["main"]).writes), ElementsAre("out"));
}

TEST(Queries, SayMayOfWhatIsUnknown) {
  const Named shader(Shader()), broken("OpNonsense");
  EXPECT_FALSE(broken.ok());
  EXPECT_EQ(broken.diagnostics().at(0).problem, Problem::kMalformed);
  EXPECT_TRUE(broken.MayAlias(1, 2));
  EXPECT_THAT(broken.FootprintOf(1).reads, IsEmpty());
  for (const Id id : {Id{0}, shader["i"], shader["main"], Id{UINT32_MAX}}) {
    EXPECT_TRUE(shader.PointsTo(id).may_be_anything);
    EXPECT_TRUE(shader.MayAlias(id, shader["a"]));
    EXPECT_EQ(shader.Alignment(id), 1);
    EXPECT_EQ(shader.RecoveredLayout(id), nullptr);
  }
}

TEST(Queries, WarnOfAKernelThatCannotBeFollowed) {
  const Named kernel(R"(
      OpCapability Addresses
      OpCapability Kernel
      OpMemoryModel Physical64 OpenCL
      OpEntryPoint Kernel %main "main"
      %void = OpTypeVoid
      %uint = OpTypeInt 32 0
      %length = OpSpecConstant %uint 2
      %Row = OpTypeArray %uint %length
      %Pair = OpTypeStruct %Row %uint
      %ptr = OpTypePointer CrossWorkgroup %Pair
      %action = OpTypeFunction %void %ptr
      %main = OpFunction %void None %action
      %pair = OpFunctionParameter %ptr
      %entry = OpLabel
      %value = OpLoad %Pair %pair
      OpReturn
      OpFunctionEnd)");
  ASSERT_TRUE(kernel.ok());
  EXPECT_EQ(kernel.diagnostics().at(0).problem, Problem::kWarning);
  EXPECT_TRUE(kernel.PointsTo(kernel["pair"]).may_be_anything);
  EXPECT_THAT(kernel.Names(kernel.FootprintOf(kernel["main"]).reads), ElementsAre("0", "pair"));
  EXPECT_EQ(kernel.RecoveredLayout(kernel["pair"]), nullptr);
}

TEST(Queries, AllowForTheCallersOfAnExportedShaderFunction) {
  const Named library(R"(
      OpCapability Shader
      OpCapability Linkage
      OpMemoryModel Logical GLSL450
      OpDecorate %set LinkageAttributes "set" Export
      OpDecorate %open LinkageAttributes "open" Export
      %void = OpTypeVoid
      %uint = OpTypeInt 32 0
      %ptr = OpTypePointer Private %uint
      %action = OpTypeFunction %void %ptr
      %open = OpVariable %ptr Private
      %set = OpFunction %void None %action
      %place = OpFunctionParameter %ptr
      %entry = OpLabel
      OpCopyMemory %place %open
      OpReturn
      OpFunctionEnd)");
  EXPECT_TRUE(library.Alias("place", "open"));
  EXPECT_THAT(library.Names(library.FootprintOf(library["set"]).writes), ElementsAre("0", "open"));
}

TEST(Queries, LetTheBuffersOfAnAliasedArrayOverlap) {
  const std::string declarations = R"(
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpDecorate %Pair Block
      OpDecorate %pairs Binding 0
      )";
  const std::string rest = R"(
      %void = OpTypeVoid
      %uint = OpTypeInt 32 0
      %zero = OpConstant %uint 0
      %one = OpConstant %uint 1
      %Pair = OpTypeStruct %uint %uint
      %Pairs = OpTypeRuntimeArray %Pair
      %ptr = OpTypePointer StorageBuffer %Pairs
      %word_ptr = OpTypePointer StorageBuffer %uint
      %action = OpTypeFunction %void
      %pairs = OpVariable %ptr StorageBuffer
      %main = OpFunction %void None %action
      %entry = OpLabel
      %p = OpAccessChain %word_ptr %pairs %zero %zero
      %q = OpAccessChain %word_ptr %pairs %one %one
      OpReturn
      OpFunctionEnd)";
  EXPECT_FALSE(Named(declarations + rest).Alias("p", "q"));
  EXPECT_TRUE(Named(declarations + "OpDecorate %pairs Aliased" + rest).Alias("p", "q"));
}

class KernelQueries : public testing::TestWithParam<const char*> {
 protected:
  static Named Compile(const std::string& name, const std::string& flag = "-w") {
    test::KernelFile file{.path = DataFile(name),
                          .clang_flags = {"-fno-discard-value-names", flag}};
    if (name.ends_with(".cl")) file.clang_flags.emplace_back("-cl-std=CL2.0");
    return Named(test::Compile(file, GetParam()).value());
  }

  // Asks about the arguments of each call of a function whose name says the answer.
  static int AskPairs(const Program& program) {
    int pairs = 0;
    for (const Function& function : program.functions()) {
      for (const Block& block : function.blocks) {
        for (const Instruction& call : block.instructions) {
          const std::string name =
              call.opcode == "OpFunctionCall" ? program.Name(call.operands[0]) : "";
          if (!name.starts_with("may_") && !name.starts_with("never_")) continue;
          EXPECT_EQ(program.MayAlias(call.operands.at(1), 1, call.operands.at(2), 1),
                    name.starts_with("may_"))
              << name;
          ++pairs;
        }
      }
    }
    return pairs;
  }
};

TEST_P(KernelQueries, KnowWhatTheHostMayPass) {
  const Named kernel = Compile("arguments.cl");
  EXPECT_TRUE(kernel.Alias("first:a", "first:b"));
  EXPECT_FALSE(kernel.Alias("first:a", "first:c"));
  EXPECT_FALSE(kernel.Alias("first:a", "first:d"));
  EXPECT_FALSE(kernel.Alias("first:d", "first:e"));
  EXPECT_FALSE(kernel.Alias("first:a", "total"));
  EXPECT_TRUE(kernel.Alias("uncalled:any", "total"));
  EXPECT_THAT(kernel.StorageClasses(kernel["first:d"]), ElementsAre("Workgroup"));
  const auto parameters_alias = [&](std::string_view name) {
    const std::vector<Id>& parameters = kernel.FindFunction(kernel[name])->parameters;
    return kernel.MayAlias(parameters.at(0), parameters.at(1));
  };
  EXPECT_FALSE(parameters_alias("apart"));
  EXPECT_TRUE(parameters_alias("twice"));

  const Footprint second = kernel.FootprintOf(kernel["second"]);
  EXPECT_THAT(kernel.Names(second.writes), ElementsAre("count", "items"));
  EXPECT_THAT(second.writes,
              Contains(Bytes{kernel["second:items"], {std::nullopt, std::nullopt, 8, 4}, 4}));
}

TEST_P(KernelQueries, FollowPointersThroughVectorStores) {
  const Named kernel = Compile("arguments.cl");
  EXPECT_THAT(kernel.Names(kernel.FootprintOf(kernel["third"]).writes), Contains("hidden"));
}

TEST_P(KernelQueries, AllowForImports) {
  const Named kernel = Compile("imports.c");
  std::set<std::string> written;
  for (const Block& block : kernel.FindFunction(kernel["run"])->blocks) {
    for (const Instruction& at : block.instructions) {
      if (at.opcode != "OpStore" || kernel.Constant(at.operands[1]) != 5U) continue;
      for (const Pointee& target : kernel.PointsTo(at.operands[0]).targets)
        written.insert(kernel.Name(target.variable));
    }
  }
  EXPECT_THAT(written, ElementsAre("given", "held", "kept", "other"));
}

TEST_P(KernelQueries, AllowForTheCallersOfALibrary) {
  const Named library = Compile("library.c");
  EXPECT_TRUE(library.Alias("any", "counter"));
  EXPECT_FALSE(library.Alias("any", "own"));
}

TEST_P(KernelQueries, KnowDeclaredPointers) {
  const Named kernel = Compile("runs.c");
  const Layout& layout = *kernel.DeclaredLayout(kernel["previous"]);
  EXPECT_EQ(layout.kind, Layout::Kind::kPointer);
  EXPECT_EQ(layout.size, 8U);
}

TEST_P(KernelQueries, AllowForEarlierRuns) { EXPECT_EQ(AskPairs(Compile("runs.c")), 6); }

TEST_P(KernelQueries, AllowForWhatOtherModulesLearn) {
  EXPECT_EQ(AskPairs(Compile("linked.c")), 3);
  EXPECT_EQ(AskPairs(Compile("linked.c", "-DNO_CALLS")), 1);
}

TEST_P(KernelQueries, KnowTheBuiltInsThatClangImports) {
  const Named kernel = Compile("arguments.cl");
  EXPECT_THAT(kernel.FootprintOf(kernel["fourth"]).reads,
              Contains(Bytes{kernel["fourth:counts"], At(4), 4}));
  EXPECT_THAT(kernel.Names(kernel.FootprintOf(kernel["fourth"]).writes),
              ElementsAre("counts", "found"));
}

INSTANTIATE_TEST_SUITE_P(Clang, KernelQueries, testing::Values("O0", "O2"));

TEST(Solvers, FollowValuesThroughPhisAndCalls) {
  using Sources = std::set<std::string>;
  const Named shader(Shader());
  const Lattice<Sources> sets{.join = [](Sources a, const Sources& b) {
    a.insert(b.begin(), b.end());
    return a;
  }};
  const auto facts = SolveSparse(shader, sets, [&](const Instruction& at, const auto& operands) {
    Sources sources;
    if (operands.empty()) sources.insert(shader.Name(at.result));
    for (const Sources& operand : operands) sources = sets.join(sources, operand);
    return sources;
  });
  ASSERT_TRUE(facts);
  EXPECT_THAT(facts->Of(shader["i"]), ElementsAre("one", "zero"));
  EXPECT_THAT(facts->Of(shader["to"]), ElementsAre("one", "out", "view", "zero"));
  EXPECT_THAT(facts->Of(UINT32_MAX), IsEmpty());
}

TEST(Solvers, FindLiveValuesBackward) {
  const Named shader(Shader());
  const Id count = shader["count"];
  const auto is_live = SolveDense(shader, Lattice<bool>{.join = std::logical_or()}, false,
                                  [&](const Instruction& at, bool after) {
                                    return at.result != count &&
                                           (after || std::ranges::count(at.operands, count) != 0);
                                  },
                                  {.direction = Direction::kBackward});
  ASSERT_TRUE(is_live);
  EXPECT_FALSE(is_live->Before(shader.Def("count")));
  EXPECT_TRUE(is_live->After(shader.Def("more")));
  EXPECT_FALSE(is_live->Before(shader.Def("maybe")));
}

TEST(Solvers, WidenOrGiveUp) {
  constexpr int kMany = 1 << 30;
  const Named shader(Shader());
  Lattice<int> most{.join = [](int a, int b) { return std::max(a, b); }};
  const auto count_stores = [](const Instruction& at, int before) {
    return before < kMany && std::ranges::any_of(at.accesses, &Access::writes) ? before + 1
                                                                               : before;
  };
  EXPECT_EQ(SolveDense(shader, most, 0, count_stores).value().After(shader.Def("maybe")), 0);
  EXPECT_FALSE(SolveDense(shader, most, 0, count_stores, {.follows_calls = true}));
  most.widen = [](int, int) { return kMany; };
  const auto facts = SolveDense(shader, most, 0, count_stores, {.follows_calls = true});
  ASSERT_TRUE(facts);
  EXPECT_EQ(facts->Before(shader.Def("count")), 2);
  EXPECT_EQ(facts->After(shader.Def("maybe")), kMany);
}

TEST(Solvers, PassOnExceptions) {
  const auto fail = [](const Instruction&, const auto&) -> bool { throw std::domain_error("no"); };
  EXPECT_THROW(SolveSparse(Named(Shader()), Lattice<bool>{.join = std::logical_or()}, fail),
               std::domain_error);
}

TEST(QueriesInC, GiveTheSameAnswers) {
  const std::string module = Shader();
  const Named shader(module);
  qptr_program* program = qptr_analyze_bytes(module.data(), module.size(), nullptr);
  ASSERT_TRUE(qptr_program_ok(program));
  std::array<uint32_t, 2> ids = {};
  EXPECT_EQ(qptr_program_list(program, QPTR_LIST_FUNCTIONS, 0, ids.data(), ids.size()), 5);
  EXPECT_THAT(ids, ElementsAre(shader["apart"], shader["twice"]));
  EXPECT_EQ(qptr_program_find(program, "item", ids.data(), 1), 1);
  EXPECT_EQ(ids[0], shader["item"]);
  std::array<char, 12> text = {};
  EXPECT_EQ(qptr_program_storage_classes(program, shader["from"], text.data(), text.size()), 22);
  EXPECT_STREQ(text.data(), "Function St");

  const qptr_instruction* load = qptr_program_instruction(program, shader["copy_entry"], 0);
  EXPECT_EQ(load, qptr_program_definition(program, shader["copied"]));
  EXPECT_STREQ(qptr_instruction_opcode(load), "OpLoad");
  EXPECT_EQ(qptr_program_instruction(program, shader["copy_entry"], 3), nullptr);
  qptr_access access = {};
  EXPECT_EQ(qptr_instruction_accesses(load, &access, 1), 1);
  EXPECT_TRUE(access.pointer == shader["from"] && access.reads && !access.writes);

  qptr_bytes bytes = {};
  int flags = 0;
  EXPECT_EQ(qptr_program_points_to(program, shader["maybe"], &flags, &bytes, 1), 1);
  EXPECT_EQ(flags, QPTR_MAY_BE_NULL);
  EXPECT_EQ(bytes.variable, shader["b"]);
  EXPECT_EQ(qptr_program_reads(program, shader["other"], &bytes, 1), 1);
  EXPECT_TRUE(bytes.least == 16 && bytes.size == 4);
  EXPECT_FALSE(qptr_program_may_alias(program, shader["head"], shader["item"]));
  EXPECT_TRUE(
      qptr_program_may_alias_bytes(program, shader["head"], QPTR_ANY_SIZE, shader["item"], 4));

  uint64_t offset = 0;
  const qptr_layout* items =
      qptr_layout_part(qptr_program_declared_layout(program, shader["in"]), 1, &offset, nullptr);
  EXPECT_EQ(offset, 16);
  EXPECT_STREQ(qptr_layout_name(qptr_layout_part(items, 3, &offset, nullptr)), "u32");
  EXPECT_EQ(offset, 24);
  qptr_program_destroy(program);
}

TEST(QueriesInC, TakeFailures) {
  qptr_program* program = qptr_analyze(nullptr, 0, nullptr);
  EXPECT_FALSE(qptr_program_ok(program));
  EXPECT_EQ(qptr_diagnostic_problem(qptr_program_diagnostic(program, 0)), QPTR_PROBLEM_MALFORMED);
  qptr_program_destroy(program);
  EXPECT_TRUE(qptr_program_may_alias(nullptr, 1, 2));
  EXPECT_EQ(qptr_program_writes(nullptr, 1, nullptr, 0), QPTR_NO_ANSWER);
}

}  // namespace
}  // namespace qptr::analysis
