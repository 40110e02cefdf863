// Tests of the grammar, the reader, the writer and diagnostics. Those that hold for
// any module also take each binary in the folder $QPTR_TEST_MODULES.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "qptr/grammar.h"
#include "qptr/reader.h"
#include "qptr/text.h"
#include "qptr/writer.h"
#include "spirv-tools/libspirv.hpp"

namespace qptr::ir {
namespace {

using Binary = std::vector<uint32_t>;
using ::testing::HasSubstr;

constexpr spv_target_env kEnvironment = SPV_ENV_UNIVERSAL_1_6;

Binary Assemble(const std::string& text) {
  Binary words;
  EXPECT_TRUE(spvtools::SpirvTools(kEnvironment).Assemble(text, &words)) << text;
  return words;
}

std::string Message(const Diagnostics& diagnostics) {
  return diagnostics.empty() ? "" : diagnostics[0].message;
}

std::string ReadError(const Binary& words, Limits limits = {}) {
  Module module;
  module.limits = limits;
  return Message(ReadSpirv(words, module));
}

constexpr char kShader[] = R"(
OpCapability Shader
OpExtension "SPV_KHR_variable_pointers"
%glsl = OpExtInstImport "GLSL.std.450"
%cl = OpExtInstImport "OpenCL.std"
%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %counter
OpExecutionMode %main LocalSize 1 2 3
%file = OpString "a.c"
%header = OpString "b.h"
OpName %counter "the counter"
OpName %x "x"
OpName %y "x"
OpName %f "f(u1;"
OpModuleProcessed "tool"
OpDecorate %f LinkageAttributes "f" Export
OpMemberDecorate %node 0 Offset 0
%void = OpTypeVoid
%u32 = OpTypeInt 32 0
%u64 = OpTypeInt 64 0
%one = OpConstant %u32 1
%seven = OpConstant %u32 7
%big = OpConstant %u64 5000000000
%node = OpTypeStruct %u32 %link
%link = OpTypePointer Generic %node
%nodes = OpTypeArray %node %seven
%pair = OpConstantNull %node
%part = OpSpecConstantOp %u32 CompositeExtract %pair 0
%ptr = OpTypePointer Private %u32
%counter = OpVariable %ptr Private
%fn = OpTypeFunction %void
%fn1 = OpTypeFunction %u32 %u32
%source = OpExtInst %void %debug DebugSource %header
%main = OpFunction %void None %fn
%entry = OpLabel
OpLine %file 12 0
%x = OpLoad %u32 %counter Aligned|MakePointerVisible 4 %one
OpCopyMemory %counter %counter Aligned 4 MakePointerVisible %one
OpSelectionMerge %end None
OpSwitch %big %end 5000000000 %case 3 %end
%case = OpLabel
%y = OpExtInst %u32 %glsl UMin %x %one
%line = OpExtInst %void %debug DebugLine %source %seven %seven %one %one
%z = OpExtInst %u32 %cl vloadn %one %counter 4
%called = OpFunctionCall %u32 %f %y
OpBranch %end
%end = OpLabel
%phi = OpPhi %u32 %x %entry %called %case
OpReturn
OpFunctionEnd
%f = OpFunction %u32 None %fn1
%n = OpFunctionParameter %u32
%body = OpLabel
OpReturnValue %n
OpFunctionEnd
)";

Binary Edited(std::string_view from, std::string_view to) {
  EXPECT_THAT(kShader, HasSubstr(std::string(from)));
  return Assemble(absl::StrReplaceAll(kShader, {{from, to}}));
}

template <typename Check>
void ForEachModule(Check check) {
  const auto read = [&](const Binary& words) {
    Module module;
    const Diagnostics errors = ReadSpirv(words, module);
    ASSERT_TRUE(errors.empty()) << errors[0].message << ": " << errors[0].instruction;
    check(words, module);
  };
  read(Assemble(kShader));
  const char* folder = std::getenv("QPTR_TEST_MODULES");
  if (folder == nullptr) return;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    SCOPED_TRACE(file.path().string());
    Binary words(file.file_size() / 4);
    std::ifstream(file.path(), std::ios::binary)
        .read(reinterpret_cast<char*>(words.data()), words.size() * 4);
    read(words);
  }
}

// The places of the id operands among the words, according to SPIRV-Tools.
std::vector<size_t> IdPlaces(const Binary& words) {
  std::vector<size_t> places;
  size_t origin = grammar::kHeaderWords;
  EXPECT_TRUE(spvtools::SpirvTools(kEnvironment)
                  .Parse(
                      words, [](auto...) { return SPV_SUCCESS; },
                      [&](const spv_parsed_instruction_t& at) {
                        for (const auto& operand : std::span(at.operands, at.num_operands)) {
                          const bool is_type = at.type_id != 0 && operand.offset == 1;
                          if (operand.type == SPV_OPERAND_TYPE_ID ||
                              operand.type == SPV_OPERAND_TYPE_SCOPE_ID ||
                              operand.type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID ||
                              (operand.type == SPV_OPERAND_TYPE_TYPE_ID && !is_type)) {
                            places.push_back(origin + operand.offset);
                          }
                        }
                        origin += at.num_words;
                        return SPV_SUCCESS;
                      }));
  return places;
}

// The module's binary, with ids numbered in order of definition.
Binary Renumbered(const Module& module) {
  const Binary words = WriteSpirv(module);
  Binary numbers(module.bound());
  Binary renumbered = words;
  Id count = 0;
  grammar::ForEachInputInstruction(words, [&](const Instruction& at) {
    if (at.result == 0) return;
    renumbered[at.words - words.data() - 1] = numbers[at.result] = ++count;
  });
  grammar::ForEachInputInstruction(words, [&](const Instruction& at) {
    if (at.type != 0) renumbered[at.origin + 1] = numbers[at.type];
  });
  for (const size_t place : IdPlaces(words)) renumbered[place] = numbers[words[place]];
  renumbered[3] = count;
  return renumbered;
}

TEST(Grammar, FindsTheSameIdsAsSpirvTools) {
  ForEachModule([](const Binary& words, const Module& module) {
    std::vector<size_t> places;
    grammar::ForEachInputInstruction(words, [&](const Instruction& at) {
      ForEachId(module, at,
                [&](size_t index, Id) { places.push_back(at.words - words.data() + index); });
    });
    EXPECT_TRUE(places == IdPlaces(words));
  });
}

TEST(Grammar, AnswersQuestions) {
  EXPECT_EQ(OpName(Op::SDotKHR), "OpSDot");
  EXPECT_EQ(OpName(Op::QCopyBytes), "qptr.copy_bytes");
  EXPECT_TRUE(IsType(Op::QDeclared) && IsType(Op::TypeNodePayloadArrayAMDX));
  EXPECT_FALSE(IsType(Op::TypeForwardPointer) || IsConstant(Op::Undef));
  EXPECT_TRUE(IsConstant(Op::SpecConstantOp));
  EXPECT_EQ(StorageClassName(StorageClass::PhysicalStorageBuffer), "PhysicalStorageBuffer");
  EXPECT_EQ(MemoryAccessLength({}), 0);
  EXPECT_EQ(MemoryAccessLength(Binary{0x1 | 0x2 | 0x10, 4, 9, 0}), 3);
  EXPECT_EQ(MemoryAccessLength(Binary{0x2}), 1);

  Module module;
  ASSERT_EQ(Message(ReadSpirv(Assemble(kShader), module)), "");
  EXPECT_EQ(SetOf(module, module.imports[1].result), ExtSet::kOpenCl);
  EXPECT_EQ(SetOf(module, module.imports[2].result), ExtSet::kDebugInfo);
  const Id printf = module.NewId();
  module.Make(Op::ExtInstImport, 0, printf, EncodeString("NonSemantic.DebugPrintf"));
  EXPECT_EQ(SetOf(module, printf), ExtSet::kNonSemantic);
  EXPECT_EQ(MinimumVersion(module), kSpirv15);  // For MakePointerVisible.
  module.Require("SPV_KHR_vulkan_memory_model");
  EXPECT_EQ(MinimumVersion(module), kSpirv13);  // For the extension itself.
}

TEST(Binary, IsWrittenAsItWasReadInEitherByteOrder) {
  ForEachModule([](Binary words, const Module& module) {
    const Binary written = WriteSpirv(module);
    std::vector<std::pair<Op, Id>> once;  // Groups and repeated declarations do not come back.
    bool exact = true;
    grammar::ForEachInputInstruction(words, [&](const Instruction& at) {
      if (at.op == Op::Capability || at.op == Op::Extension) once.emplace_back(at.op, at[0]);
      exact &= at.op != Op::DecorationGroup;
    });
    if (exact && once.size() == module.capabilities.size() + module.extensions.size()) {
      words[3] = module.bound();
      EXPECT_TRUE(written == words);
    }
    for (uint32_t& word : words) word = __builtin_bswap32(word);
    Module swapped;
    EXPECT_EQ(Message(ReadSpirv(words, swapped)), "");
    EXPECT_TRUE(WriteSpirv(swapped) == written);
  });
}

TEST(Reader, NamesTheCauseOfABadFile) {
  const Binary good = Assemble(kShader);
  const auto with = [&](size_t index, uint32_t word) {
    Binary words = good;
    words[index] = word;
    return words;
  };
  EXPECT_THAT(ReadError({}), HasSubstr("empty"));
  EXPECT_THAT(ReadError(with(0, 0x72657623)), HasSubstr("magic number is 0x72657623"));
  EXPECT_THAT(ReadError(with(1, 0x20000)), HasSubstr("unknown SPIR-V version"));
  EXPECT_THAT(ReadError(with(3, 9)), HasSubstr("id bound of 9"));
  EXPECT_THAT(ReadError(with(5, Word(Op::Capability))), HasSubstr("word count of 0"));
  EXPECT_THAT(ReadError(with(5, 0x20000 | Word(Op::QType))), HasSubstr("unknown opcode"));
  EXPECT_THAT(ReadError(with(6, 999)), HasSubstr("unknown Capability 999"));
  EXPECT_THAT(ReadError(good, {.input_words = 20}), HasSubstr("limit of 20"));
  EXPECT_THAT(ReadError(good, {.ids = 20}), HasSubstr("limit of 20 ids"));
  EXPECT_THAT(ReadError(good, {.type_depth = 1}), HasSubstr("deeper than the limit of 1"));
  EXPECT_EQ(ReadError(good, {.type_depth = 2}), "");
  for (const size_t size : {3, 5, 6, 100}) {
    EXPECT_THAT(ReadError(Binary(good.begin(), good.begin() + size)), HasSubstr("cut off"));
  }
  EXPECT_THAT(ReadError(Binary(good.begin(), good.end() - 1)), HasSubstr("cut off"));

  Module module;
  EXPECT_EQ(Message(ReadSpirv(with(3, 0xFFFFFFFF), module)), "");
  EXPECT_EQ(module.bound(), good[3]);
}

TEST(Reader, RefusesBrokenStructure) {
  const struct {
    const char *from, *to, *message;
  } cases[] = {
      {"UMin %x", "UMin %nothing", "is never defined"},
      {"UMin %x", "UMin !0", "uses the id 0"},
      {"UMin %x", "UMin %called", "is used before its definition"},
      {"UMin %x", "UMin %u32", "is not a value"},
      {"UMin %x", "UMin %f", "%f is not a value"},
      {"UMin %x %one", "UMin !1", "too few operands"},
      {"OpReturnValue %n", "OpReturnValue !1 %n", "too many operands"},
      {"%z =", "%y =", "is defined twice"},
      {"OpReturnValue %n", "OpReturnValue %x", "%x belongs to another function"},
      {"%called %case", "%called %body", "belongs to another function"},
      {"%called %case", "%called %x", "%x is not a label"},
      {"OpPhi %u32", "OpPhi %one", "is not a type"},
      {"OpBranch %end", "", "does not end with a terminator"},
      {"%body = OpLabel", "", "is outside any block"},
      {"%n = OpFunctionParameter %u32", "", "as many parameters"},
      {"%f %y", "%f", "%f takes 1 arguments, but is given 0"},
      {"%f %y", "%y %y", "is not a function"},
      {"GLCompute %main", "GLCompute %one", "is not a function"},
      {"\"main\" %counter", "\"main\" %x", "is not a global variable"},
      {"%node 0 Offset", "%node 2 Offset", "has no member 2"},
      {"Struct %u32", "Struct %node", "contains itself"},
      {"Struct %u32", "Struct %nodes", "is used before its definition"},
      {"Generic %node", "Generic %one", "is not a type"},
      {"%node %seven", "%node %file", "is not a constant"},
      {"OpConstantNull %node", "OpIAdd %u32 %one %one", "is outside any function"},
      {"OpBranch %end", "%t = OpTypeBool", "comes after the first function"},
      {"OpBranch %end", "%v = OpVariable %ptr Function", "first block"},
      {"OpReturn\nOpFunctionEnd", "OpReturn", "has no OpFunctionEnd"},
  };
  for (const auto& [from, to, message] : cases) {
    EXPECT_THAT(ReadError(Edited(from, to)), HasSubstr(message)) << to;
  }
}

TEST(Reader, ExpandsDecorationGroups) {
  const Binary words = Edited("OpMemberDecorate %node 0 Offset 0", R"(
      OpName %group "group"
      OpDecorate %group Volatile
      %group = OpDecorationGroup
      OpGroupDecorate %group %counter %x
      OpGroupMemberDecorate %group %node 1)");
  Module module;
  ASSERT_EQ(Message(ReadSpirv(words, module)), "");
  const std::string text = PrintModule(module);
  EXPECT_THAT(text, HasSubstr("OpDecorate %the_counter Volatile\nOpDecorate %x Volatile\n"
                              "OpMemberDecorate %struct 1 Volatile\n"));
  EXPECT_EQ(text.find("roup"), std::string::npos);
  EXPECT_THAT(ReadError(words, {.growth = 0}), HasSubstr("groups expand past the limit"));
}

TEST(Text, LosesOnlyTheNumbersOfIds) {
  ForEachModule([](const Binary&, const Module& module) {
    const std::string text = PrintModule(module);
    Module parsed;
    ASSERT_EQ(Message(ParseModule(text, parsed)), "");
    EXPECT_EQ(PrintModule(parsed), text);
    EXPECT_TRUE(Renumbered(parsed) == Renumbered(module));
  });
}

TEST(Text, HoldsWhateverTheReaderAcceptsOfADamagedModule) {
  std::mt19937 random(1);
  int accepted = 0;
  ForEachModule([&](const Binary& good, const Module&) {
    for (size_t trial = 0; trial < 500'000 / good.size(); ++trial) {
      Binary words = good;
      uint32_t& word = words[random() % words.size()];
      word = trial % 2 == 0 ? random() % good[3] : word ^ (1u << (random() % 32));
      Module module, parsed;
      module.limits.ids = 1 << 16;
      if (!ReadSpirv(words, module).empty()) continue;
      ++accepted;
      const std::string text = PrintModule(module);
      ASSERT_EQ(Message(ParseModule(text, parsed)), "");
      ASSERT_EQ(PrintModule(parsed), text);
      if (accepted % 64 == 0) return;
    }
  });
  EXPECT_GE(accepted, 64);
}

TEST(Reporter, ShowsTheInputsInstructionAndLineOnce) {
  Module module;
  ASSERT_EQ(Message(ReadSpirv(Assemble(kShader), module)), "");
  const Instruction load = module.code[3], minimum = module.code[8], vload = module.code[10];
  module.spellings.resize(module.bound());
  module.spellings[load.type] = "uint";
  module.spellings[load[3]] = "one";
  module.spellings[minimum[0]] = "glsl";
  module.names.clear();
  Reporter reporter(module);
  reporter.Error(Problem::kLimit, module.Make(Op::QLoad, 0, 0, {}, load.origin), "a", "hint");
  reporter.Error(Problem::kLimit, load, "a");
  reporter.Error(Problem::kLimit, minimum, "a");
  reporter.Error(Problem::kLimit, vload, "a");
  reporter.Error(Problem::kLimit, module.Make(Op::QOffset, 0, 0, {load.result, ~3u, ~0u}), "a");
  reporter.Error(Problem::kLimit, {}, "a");
  EXPECT_EQ(reporter.Name(vload.result), absl::StrCat("%", vload.result));
  module.limits.ids = 1;

  std::vector<std::string> shown;
  for (const Diagnostic& error : reporter.Finish()) {
    shown.push_back(absl::StrCat(error.file, ":", error.line, " ", error.instruction));
  }
  ASSERT_EQ(shown.size(), 6);  // The last is for the limit.
  EXPECT_EQ(shown[0], "a.c:12 %x = OpLoad %uint %the_counter Aligned|MakePointerVisible 4 %one");
  EXPECT_EQ(shown[1], ":0 %x.2 = OpExtInst %uint %glsl UMin %x %one");
  EXPECT_TRUE(shown[2].starts_with("b.h:7 ")) << shown[2];
  EXPECT_EQ(shown[3], ":0 qptr.offset %x -4");
  EXPECT_EQ(shown[4], ":0 ");
}

}  // namespace
}  // namespace qptr::ir
