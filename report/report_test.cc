#include "report/report.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "api/pipeline.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "qptr/text.h"
#include "report/build.h"
#include "report/render.h"
#include "tests/support/files.h"
#include "tests/support/is_ok.h"

namespace qptr::report {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr auto kRenderers = {&RenderText, &RenderJson, &RenderDot, &RenderHtml};

std::string Read(const std::string& path) {
  const auto text = test::ReadFile(test::Runfile("qptr/" + path).value_or(path));
  EXPECT_TRUE(test::IsOk(text));
  return text.value_or("");
}

std::string Tour() { return Read("report/testdata/tour.spvasm"); }

bool HasStack(std::string_view input) { return absl::StrContains(input, "; flags: --stack-size"); }

// Gives the first message if the module is refused.
std::string Build(std::string_view input, Report& report, const Limits& limits = {},
                  std::string_view title = "in", Interface interface = Interface::kKeep) {
  Pipeline pipeline({.interface = interface,
                     .target = {.environment = "vulkan1.2"},
                     .validate = false,
                     .stack_size = HasStack(input) ? std::optional(256U) : std::nullopt});
  if (!pipeline.LoadBytes(input) || !pipeline.Prepare()) return pipeline.diagnostics()[0].message;
  const ir::Diagnostics faults =
      BuildReport(pipeline.module(), pipeline.target(), title, report, limits);
  return faults.empty() ? "" : faults[0].message;
}

Report Analyze(std::string_view input, const Limits& limits = {}, std::string_view title = "in") {
  Report report;
  EXPECT_EQ(Build(input, report, limits, title), "");
  return report;
}

Report Recover(std::string_view input, const Limits& limits = {}) {
  Report report;
  EXPECT_EQ(Build(input, report, limits, "in", Interface::kRecover), "");
  return report;
}

std::string TextOfCase(const std::string& name) {
  return RenderText(Analyze(Read("tests/cases/" + name + ".spvasm")));
}

std::string Shader(std::string_view globals, std::string_view body) {
  return absl::StrCat(R"(
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      OpDecorate %buffer DescriptorSet 0
      OpDecorate %buffer Binding 0
      %void = OpTypeVoid
      %bool = OpTypeBool
      %uint = OpTypeInt 32 0
      %action = OpTypeFunction %void
      %zero = OpConstant %uint 0
      %one = OpConstant %uint 1
      %maybe = OpSpecConstantTrue %bool
      %uint_ptr = OpTypePointer Generic %uint
      %link = OpTypePointer Generic %Link
      %Link = OpTypeStruct %link
      %link_ptr = OpTypePointer Generic %link
      %buffer_ptr = OpTypePointer StorageBuffer %Link
      %buffer = OpVariable %buffer_ptr StorageBuffer
      )",
                      globals, "\n%main = OpFunction %void None %action\n%entry = OpLabel\n", body,
                      "\nOpReturn\nOpFunctionEnd\n");
}

// Follows `length` links from the buffer. In a ring, the last leads back to the first.
std::string Links(int length, bool is_ring) {
  std::string body = absl::Substitute(R"(
      %head_at = OpAccessChain %link_ptr %buffer %zero
      %head = OpLoad %link %head_at
      OpBranch %loop
      %loop = OpLabel
      %p0 = OpPhi %link %head %entry %$0 %loop
      )",
                                      is_ring ? absl::StrCat("p", length) : "head");
  for (int at = 0; at < length; ++at) {
    body += absl::Substitute(
        "%a$0 = OpAccessChain %link_ptr %p$0 %zero\n%p$1 = OpLoad %link %a$0\n", at, at + 1);
  }
  return Shader("", body + R"(OpLoopMerge %done %loop None
                              OpBranchConditional %maybe %loop %done
                              %done = OpLabel)");
}

TEST(Text, ReadsLikeCWithTheReasons) {
  const std::string text = RenderText(Analyze(Tour()));
  EXPECT_THAT(text, HasSubstr(R"(
// %event: local 0 of main, Private (moved from Function), 8 bytes, recovered from its accesses
struct Event {
  u32 at0;                          // offset 0, size 4
      // store u32 at 0: #45  OpStore %kind_at %value
      // store u32 at 0: #61  OpStore %total %wide
  u32 carrier4;                     // offset 4, size 4
      // carrier: these bytes are accessed as f32 and u16
      // the next two conflict
      // store f32 at 4: #53  OpStore %weight_at %weight
      //   cost: one access and a bitcast
      // load u16 at 6: #56  %code = OpLoad %ushort %code_at
      //   cost: put together from words, with shifts and masks where it cuts one
} event;
)"));
  EXPECT_THAT(text, HasSubstr("// %list: StorageBuffer, set 0, binding 0, unsized, as declared\n"
                              "struct List {\n  struct Node* head;"));
  EXPECT_THAT(text, HasSubstr("// Recursive types\n// Node\n"));
  EXPECT_THAT(text, HasSubstr("// %code_at (static) -> %event at 6; aligned to 2\n"));
  EXPECT_THAT(text, HasSubstr(R"(
// %total (tagged) -> %list at 8 | %event at 0; aligned to 8
//     cost: two words; each access is a call that switches on the tag, among up to 2 cases
//     made by #60  %total = OpSelect %uint_ptr %is_zero %sum_at %kind_at
//     from #58  %sum_at = OpAccessChain %uint_ptr %list %one
//     from #39  %kind_at = OpAccessChain %uint_ptr %event %zero
//     switches in #61  OpStore %total %wide
)"));
}

TEST(Text, NamesTheCosts) {
  EXPECT_THAT(TextOfCase("narrow-buffer-bytes"),
              HasSubstr("OpStore %target %next_letter\n      //   cost: atomics on each word"));
  EXPECT_THAT(TextOfCase("cast-atomic-on-float"),
              HasSubstr("cost: one access, through a second variable on the binding"));
  EXPECT_THAT(TextOfCase("cast-enum-local"), HasSubstr("as u64 and u32"));
}

TEST(Json, HasAVersionAndNumbers) {
  std::string json = RenderJson(Analyze(Tour()));
  std::erase_if(json, absl::ascii_isspace);
  EXPECT_THAT(json, HasSubstr(R"("format":"qptr-report")"));
  EXPECT_THAT(json, HasSubstr(R"("version":1})"));
  EXPECT_THAT(json, HasSubstr(R"("cycles":[[2]])"));
  EXPECT_THAT(json, HasSubstr(R"({"field":"head","from":0,"kind":"address","line":null,"to":2})"));
  EXPECT_THAT(json, HasSubstr(R"({"cost":"pieces","kind":"load","line":56,"offsets":{"anchor":6,)"
                              R"("greatest":6,"least":6,"stride":0},"size":2,"type":"u16"})"));
}

TEST(Dot, HasAnEdgeForEachWayToPoint) {
  const std::string dot = RenderDot(Analyze(Tour()));
  EXPECT_THAT(dot, HasSubstr(R"(m0 -> m2 [label="head"];)"));
  EXPECT_THAT(dot, HasSubstr(R"(m2 -> m2 [label="at8"];)"));
  EXPECT_THAT(dot, HasSubstr(R"(p0 -> m1 [label="%event", style=dashed];)"));
}

TEST(Html, LinksFieldsAndLinesBothWays) {
  const std::string html = RenderHtml(Analyze(Tour()));
  EXPECT_THAT(html, HasSubstr(R"(href="#m1-0-2" title="carrier4: u32, offset 4, size 4")"));
  EXPECT_THAT(html, HasSubstr(R"(<a href="#L53">#53</a> store f32 at 4)"));
  EXPECT_THAT(html,
              HasSubstr(R"(<b>53</b><code>OpStore <a href="#L52">%weight_at</a> <a href="#L19">)"
                        R"(%weight</a></code> <a href="#m1-0-2">%event.carrier4</a>)"));
  EXPECT_THAT(html, Not(HasSubstr("://")));
}

TEST(Report, NamesStayText) {
  const std::string name = "<script>\\\"&lt;\\\\\n\x1b[2J\xff\xc3";
  const Report report =
      Analyze(absl::StrReplaceAll(Tour(), {{"\"head\"", "\"" + name + "\""}}), {}, name);
  for (const auto render : kRenderers) {
    EXPECT_TRUE(std::ranges::all_of(render(report),
                                    [](char c) { return c == '\n' || absl::ascii_isprint(c); }));
  }
  EXPECT_THAT(RenderText(report), HasSubstr(R"(* <script>\"&lt;\\\n\033[2J\377\303;)"));
  EXPECT_THAT(RenderJson(report), HasSubstr(R"("<script>\\\"&lt;\\\\\\n\\033[2J\\377\\303")"));
  EXPECT_THAT(RenderDot(report), HasSubstr(R"([label="<script>\\\"&amp;lt;\\\\\\n\\033)"));
  EXPECT_THAT(RenderHtml(report), HasSubstr(R"(&lt;script&gt;\&quot;&amp;lt;)"));
  EXPECT_THAT(RenderHtml(report), Not(HasSubstr("<script>\\")));
}

TEST(Report, SaysWhatStandsForEachPointer) {
  const std::string text = RenderText(Analyze(Shader(R"(
      %four = OpConstant %uint 4
      %Array = OpTypeArray %uint %four
      %Array_ptr = OpTypePointer Private %Array
      %slot_ptr = OpTypePointer Private %uint_ptr
      %array = OpVariable %Array_ptr Private
      %slot = OpVariable %slot_ptr Private)",
                                                     R"(
      %first = OpAccessChain %uint_ptr %array %zero
      %second = OpAccessChain %uint_ptr %array %one
      %either = OpSelect %uint_ptr %maybe %first %second
      OpStore %slot %either Volatile
      %loaded = OpLoad %uint_ptr %slot
      OpStore %loaded %one)")));
  EXPECT_THAT(text, HasSubstr("%second (static) -> %array at 4; aligned to 4\n"));
  EXPECT_THAT(text, HasSubstr("%either (index) -> %array at 0..4 by 4; aligned to 4\n"));
  EXPECT_THAT(text, HasSubstr("%loaded (words) -> %array at 0..4 by 4; aligned to 4\n"));
  EXPECT_THAT(text, HasSubstr("//     from #31  OpStore %slot %either Volatile\n"));
  EXPECT_THAT(
      text, HasSubstr("// %slot may hold one into %array: #31  OpStore %slot %either Volatile\n"));
}

TEST(Report, FindsARingOfTypesThatItHasNoRoomFor) {
  const Report ring = Recover(Links(20000, true), {.pointees = 10, .pointers = 10, .listing = 10});
  ASSERT_EQ(ring.cycles.size(), 1);
  EXPECT_EQ(ring.cycles[0].size(), 10);
  EXPECT_THAT(RenderText(ring),
              HasSubstr("Left out: 39993 pointers, 19990 or more pointee types."));
  for (const auto render : kRenderers) EXPECT_LT(render(ring).size(), 50000);

  EXPECT_TRUE(Recover(Links(5, false)).cycles.empty());
}

TEST(Report, CutsATypeOfAMillionFields) {
  std::string types = "%T0 = OpTypeStruct %uint\n";
  for (int at = 0; at < 20; ++at) {
    types += absl::Substitute("%T$1 = OpTypeStruct %T$0 %T$0\n", at, at + 1);
  }
  const Report report = Analyze(Shader(types + R"(%T_ptr = OpTypePointer Private %T20
                                                  %huge = OpVariable %T_ptr Private)",
                                       ""));
  const Layout& layout = report.memories.at(1).views.at(0);
  EXPECT_EQ(layout[0].size, 4 << 20);
  EXPECT_EQ(layout[0].omitted_members, 1);
  EXPECT_EQ(layout.size(), Limits().fields_of_view);
}

TEST(Report, QuotesIrTextByItsOwnInstructions) {
  Pipeline pipeline({});
  ASSERT_TRUE(pipeline.LoadBytes(Tour()) && pipeline.Lower());
  EXPECT_THAT(RenderText(Analyze(ir::PrintModule(pipeline.module()))),
              testing::ContainsRegex("store f32 at 4: #[0-9]+  qptr.store %weight_at %weight"));
}

TEST(Report, CountsEachAccessOnceThoughItShowsFew) {
  std::string body = R"(%a = OpVariable %uint_ptr Function
                        %b = OpVariable %uint_ptr Function
                        %p = OpSelect %uint_ptr %maybe %a %b)";
  for (int store = 0; store < 20; ++store) body += "\nOpStore %p %one";
  const Report report = Analyze(Shader("", body));
  ASSERT_EQ(report.pointers.size(), 1);
  EXPECT_EQ(report.pointers[0].accesses.count, 20);
  EXPECT_EQ(report.pointers[0].accesses.lines.size(), 20);
  EXPECT_THAT(RenderText(report), HasSubstr("//     and 4 more\n"));

  const Report cut = Analyze(Shader("", body), {.further = 0});
  EXPECT_EQ(cut.pointers.at(0).accesses.lines.size(), 16);
  EXPECT_THAT(RenderHtml(cut), HasSubstr("<summary>12 more</summary>"));
  EXPECT_THAT(RenderHtml(cut), HasSubstr("4 left out"));
}

// `%outer` passes its two parameters on to `%inner`, which is defined first.
std::string Calls(std::string_view calls) {
  return Shader(R"(
      %own = OpTypePointer Function %uint
      %pair = OpTypeFunction %void %own %own
      %inner = OpFunction %void None %pair
      %to = OpFunctionParameter %own
      %from = OpFunctionParameter %own
      %inner_entry = OpLabel
      %value = OpLoad %uint %from
      OpStore %to %value
      OpReturn
      OpFunctionEnd
      %outer = OpFunction %void None %pair
      %p = OpFunctionParameter %own
      %q = OpFunctionParameter %own
      %outer_entry = OpLabel
      %passed = OpFunctionCall %void %inner %p %q
      OpReturn
      OpFunctionEnd)",
                absl::StrCat("%a = OpVariable %own Function\n%b = OpVariable %own Function\n"
                             "%c = OpVariable %own Function\n",
                             calls));
}

TEST(Report, NamesTheVariablesBehindAParameter) {
  const Report apart = Analyze(Calls("%r = OpFunctionCall %void %outer %a %b"));
  EXPECT_THAT(RenderText(apart), HasSubstr("// %to (static) -> %a at 0;"));
  EXPECT_THAT(RenderText(apart), HasSubstr("// %from (static) -> %b at 0;"));
  EXPECT_THAT(RenderText(apart), HasSubstr("// %a: local 0 of main, Function"));
  EXPECT_THAT(RenderDot(apart), HasSubstr(R"([shape=ellipse, label="%from\n%q\n"])"));
  EXPECT_THAT(RenderHtml(apart), HasSubstr("-&gt; %b</a>"));

  const Report same = Analyze(Calls("%r = OpFunctionCall %void %outer %a %a"));
  EXPECT_THAT(RenderText(same), HasSubstr("// %from (static) -> %a at 0;"));

  // All three share a layout, but each parameter is given only two.
  const std::string twice = Calls(R"(%r = OpFunctionCall %void %outer %a %b
                                     %s = OpFunctionCall %void %outer %b %c)");
  EXPECT_THAT(RenderText(Analyze(twice)), HasSubstr("// %from (static) -> %b at 0 | %c at 0;"));
  EXPECT_EQ(Analyze(twice, {.examples = 1}).pointers.at(0).root_count, 3);
}

TEST(Report, NamesRecoveredFieldsAsTheInputDoes) {
  const std::string text = RenderText(Recover(Read("report/testdata/names.spvasm")));
  for (const std::string_view line :
       {"// %13: a Scene, StorageBuffer", "struct Scene {", "  u32 header.count;", "  f32 tint.z;",
        "  u32 slots_2;", "  struct Light {", "    f32 range;", "  } lights[];"}) {
    EXPECT_THAT(text, HasSubstr(line));
  }
}

TEST(Report, SinglesOutTheAccessesThatConflict) {
  std::string body = R"(%local = OpVariable %Pair_ptr Function
                        %word = OpBitcast %uint_ptr %local
                        %half = OpBitcast %half_ptr %local
                        %upper = OpPtrAccessChain %half_ptr %half %one)";
  for (int store = 0; store < 20; ++store) body += "\nOpStore %word %one";
  const Report report = Analyze(Shader(R"(%ushort = OpTypeInt 16 0
                                          %Pair = OpTypeStruct %uint
                                          %Pair_ptr = OpTypePointer Function %Pair
                                          %half_ptr = OpTypePointer Generic %ushort)",
                                       body + "\n%read = OpLoad %ushort %upper"));
  const Field& carrier = report.memories.at(1).views.at(0).back();
  ASSERT_TRUE(carrier.has_conflict);
  ASSERT_EQ(carrier.accesses.size(), 21);
  EXPECT_EQ(carrier.accesses[0].type, "u32");
  EXPECT_EQ(carrier.accesses[1].type, "u16");
}

TEST(Report, CountsTheFunctionsThatAccessesNeed) {
  const std::string input = Read("tests/cases/cast-float-add-on-shared-integer.spvasm");
  EXPECT_EQ(Analyze(input).totals.functions_added, 1);
}

TEST(Report, CrowdsOfTheSameVariablesNeedOneFunction) {
  constexpr int kVariables = 20;
  std::string globals = "%shared_ptr = OpTypePointer Workgroup %uint\n";
  std::string body = "%up0 = OpCopyObject %shared_ptr %v0\n%down0 = OpCopyObject %shared_ptr %v0\n";
  for (int i = 0; i < kVariables; ++i)
    absl::SubstituteAndAppend(&globals, "%v$0 = OpVariable %shared_ptr Workgroup\n", i);
  for (int i = 1; i < kVariables; ++i) {
    absl::SubstituteAndAppend(&body, R"(%up$0 = OpSelect %shared_ptr %maybe %v$0 %up$1
%down$0 = OpSelect %shared_ptr %maybe %v$2 %down$1
)",
                              i, i - 1, kVariables - i);
  }
  absl::SubstituteAndAppend(&body, "OpStore %up$0 %one\nOpStore %down$0 %one\n", kVariables - 1);
  EXPECT_EQ(Analyze(Shader(globals, body)).totals.functions_added, 1);
}

TEST(Report, NamesAKernelsVariablesAndParameters) {
  const std::string kernel = Read("report/testdata/kernel.spvasm");
  for (const std::string& input : {kernel, absl::StrReplaceAll(kernel, {{"OpEntryPoint", ";"}})}) {
    Pipeline pipeline({.validate = false});
    ASSERT_TRUE(pipeline.LoadBytes(input) && pipeline.Lower());
    Report report;
    ASSERT_TRUE(BuildReport(pipeline.module(), pipeline.target(), "in", report).empty());
    const std::string text = RenderText(report);
    EXPECT_THAT(text, HasSubstr("// %io: argument 0 of main, CrossWorkgroup, unsized"));
    EXPECT_THAT(text, HasSubstr("// %a (address) -> %io at 8;"));
    EXPECT_THAT(text, HasSubstr("// %target (address) -> %local at 0 | %io at 8 | null;"));
    EXPECT_THAT(text, HasSubstr("// %slot may hold one into %local"));
    EXPECT_THAT(text,
                HasSubstr("// %io (address) -> the memory passed as argument 0 of main at 0"));
    EXPECT_THAT(
        text, testing::ContainsRegex("u32 local;\n +// store u32 at 0: #[0-9]+  OpStore %target"));
  }
}

TEST(Report, CoversEveryCaseOrRefusesIt) {
  const auto paths = test::ListDataFiles("tests/cases");
  ASSERT_TRUE(test::IsOk(paths));
  for (const std::filesystem::path& path : *paths) {
    if (path.extension() != ".spvasm") continue;
    SCOPED_TRACE(path.string());
    Report report;
    const std::string input = test::ReadFile(path).value_or("");
    const std::string refusal = Build(input, report);
    EXPECT_EQ(!refusal.empty(), test::TestName(path).starts_with("refuse")) << refusal;
    if (HasStack(input)) continue;  // No one instruction needs the code that keeps a stack.
    for (const auto render : kRenderers) {
      EXPECT_THAT(render(report), Not(HasSubstr("generated code")));
    }
  }
}

}  // namespace
}  // namespace qptr::report
