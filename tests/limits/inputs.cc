#include "tests/limits/inputs.h"

#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "tests/limits/text.h"

namespace qptr::test {
namespace {

using absl::StrCat;
using absl::Substitute;

constexpr int kDeep = 100'000;
constexpr int kDagLevels = 26;  // 256 MiB of words.

// A local of the type %t`level`, whose first word is written through a cast.
std::string WithLocal(std::string_view types, int level, std::string_view annotations = "") {
  return Shader(StrCat(types, Substitute("\n%t_ptr = OpTypePointer Generic %t$0", level)),
                "%local = OpVariable %t_ptr Generic",
                "%cast = OpBitcast %uint_ptr %local\nOpStore %cast %word", annotations);
}

constexpr char kInnermost[] = "%t0 = OpTypeStruct %uint\n";

std::string NestedStructs(int depth) {
  return WithLocal(kInnermost + Levels("%t$0 = OpTypeStruct %t$1\n", depth), depth);
}

std::string NestedArrays(int depth) {
  return WithLocal(kInnermost + Levels("%t$0 = OpTypeArray %t$1 %one\n", depth), depth);
}

std::string NestedConstants(int depth) {
  return Shader(
      StrCat(kInnermost, "%c0 = OpConstantComposite %t0 %one\n",
             Levels("%t$0 = OpTypeStruct %t$1\n%c$0 = OpConstantComposite %t$0 %c$1\n", depth)));
}

// The length of an array, and an index into it, at the end of a chain of operations.
std::string NestedSpecConstants(int depth) {
  return Shader(
      StrCat("%c0 = OpSpecConstant %uint 4\n",
             Levels("%c$0 = OpSpecConstantOp %uint IAdd %c$1 %one\n", depth),
             Substitute("%t = OpTypeArray %uint %c$0\n%t_ptr = OpTypePointer Generic %t", depth)),
      "%local = OpVariable %t_ptr Generic",
      Substitute("%element = OpAccessChain %uint_ptr %local %c$0\nOpStore %element %word",
                 depth - 1));
}

std::string PointerTypes(int depth) {
  return "%p0 = OpTypePointer Generic %uint\n" +
         Levels("%p$0 = OpTypePointer Generic %p$1\n", depth);
}

// `**...*address = word`, from an address in the buffer.
std::string AddressesOfAddresses(int depth) {
  return Shader(PointerTypes(depth), "",
                StrCat(Substitute("%v$0 = OpBitcast %p$0 %at\n", depth),
                       LevelsDown("%v$1 = OpLoad %p$1 %v$0\n", depth), "OpStore %v0 %word"));
}

// The same through locals that each point to the one before.
std::string LocalsOfLocals(int depth) {
  return Shader(
      PointerTypes(depth),
      "%l0 = OpVariable %p0 Generic\n" + Levels("%l$0 = OpVariable %p$0 Generic\n", depth),
      StrCat(Levels("OpStore %l$0 %l$1\n", depth),
             Substitute("%v$0 = OpCopyObject %p$0 %l$0\n", depth),
             LevelsDown("%v$1 = OpLoad %p$1 %v$0\n", depth), "OpStore %v0 %word"));
}

std::string ChainedSteps(int depth) {
  return Body(StrCat("%v0 = OpCopyObject %uint_ptr %at\n",
                     Levels("%v$0 = OpPtrAccessChain %uint_ptr %v$1 %word\n", depth),
                     Substitute("OpStore %v$0 %word", depth)));
}

// A logical pointer that passes through a chain of integers.
std::string ChainedIntegers(int depth) {
  return Shader(
      "%four = OpConstant %uint 4", "",
      StrCat("%v0 = OpConvertPtrToU %uint %at\n", Levels("%v$0 = OpIAdd %uint %v$1 %four\n", depth),
             Substitute("%back = OpConvertUToPtr %uint_ptr %v$0\nOpStore %back %word", depth)));
}

std::string NestedSelections(int depth) {
  return Body(StrCat(Levels(R"(OpSelectionMerge %merge$0 None
OpBranchConditional %odd %then$0 %merge$0
%then$0 = OpLabel
)",
                            depth),
                     "OpStore %at %one\n",
                     LevelsDown("OpBranch %merge$0\n%merge$0 = OpLabel\n", depth)));
}

std::string NestedLoops(int depth) {
  return Body(StrCat(Levels(R"(OpBranch %loop$0
%loop$0 = OpLabel
OpLoopMerge %merge$0 %continue$0 None
OpBranchConditional %odd %body$0 %merge$0
%body$0 = OpLabel
)",
                            depth),
                     "OpStore %at %one\n",
                     LevelsDown(R"(OpBranch %continue$0
%continue$0 = OpLabel
OpBranch %loop$0
%merge$0 = OpLabel
)",
                                depth)));
}

// Each function passes its pointer down, and the result back up.
std::string CallChain(int depth) {
  return Shader(StrCat(R"(%f_type = OpTypeFunction %uint_ptr %uint_ptr
%f0 = OpFunction %uint_ptr None %f_type
%a0 = OpFunctionParameter %uint_ptr
%b0 = OpLabel
OpReturnValue %a0
OpFunctionEnd
)",
                       Levels(R"(%f$0 = OpFunction %uint_ptr None %f_type
%a$0 = OpFunctionParameter %uint_ptr
%b$0 = OpLabel
%r$0 = OpFunctionCall %uint_ptr %f$1 %a$0
OpReturnValue %r$0
OpFunctionEnd
)",
                              depth)),
                "", Substitute("%r = OpFunctionCall %uint_ptr %f$0 %at\nOpStore %r %one", depth));
}

// The first function calls the last, and each of the others the one before.
std::string CallCycle(int /*size*/) {
  constexpr char kFunction[] = R"(%f$0 = OpFunction %void None %main_type
%b$0 = OpLabel
%r$0 = OpFunctionCall %void %f$1
OpReturn
OpFunctionEnd
)";
  return Shader(Substitute(kFunction, 0, kDeep) + Levels(kFunction, kDeep), "",
                "%r = OpFunctionCall %void %f0");
}

// %t`levels` has 2^`levels` words, and %u`levels` as many floats. %dag points into the buffer.
std::string WithDag(int levels, std::string_view body) {
  return Shader(
      StrCat(kInnermost, "%float = OpTypeFloat 32\n%u0 = OpTypeStruct %float\n",
             Levels("%t$0 = OpTypeStruct %t$1 %t$1\n%u$0 = OpTypeStruct %u$1 %u$1\n", levels),
             Substitute("%t_ptr = OpTypePointer Generic %t$0\n%u_ptr = OpTypePointer Generic %u$0",
                        levels)),
      "%local = OpVariable %t_ptr Generic\n%other = OpVariable %t_ptr Generic",
      "%dag = OpBitcast %t_ptr %at\n" + Substitute(body, levels));
}

std::string DagMovedBetweenLocals(int levels) {
  return WithDag(levels, "%value = OpLoad %t$0 %local\nOpStore %other %value");
}

std::string DagLoadedFromWords(int levels) {
  return WithDag(levels, "%value = OpLoad %t$0 %dag\nOpStore %local %value");
}

std::string DagCopiedFromWords(int levels) { return WithDag(levels, "OpCopyMemory %local %dag"); }

std::string DagCast(int levels) {
  return WithDag(levels, R"(%value = OpLoad %t$0 %other
OpStore %local %value
%cast = OpBitcast %u_ptr %local
%floats = OpLoad %u$0 %cast)");
}

std::string HugeMatrix(int /*size*/) {
  return Shader(R"(%float = OpTypeFloat 32
%column = OpTypeVector %float 1024
%matrix = OpTypeMatrix %column 1024
%Holder = OpTypeStruct %matrix)",
                "", "%value = OpLoad %Holder %at\nOpStore %at %value",
                "OpMemberDecorate %Holder 0 RowMajor\nOpMemberDecorate %Holder 0 MatrixStride 16");
}

void AddBrokenIds(std::vector<ExtremeInput>& inputs) {
  const auto add = [&](const char* name, std::string (*generate)(int), const char* text) {
    inputs.push_back({name, generate, 0, Malformed(text)});
  };
  add(
      "undefined_pointer", [](int) { return Body("OpStore %missing %one"); },
      "%missing is never defined");
  add(
      "undefined_type", [](int) { return Shader("%t = OpTypeStruct %missing"); },
      "%missing is never defined");
  add(
      "undefined_function", [](int) { return Body("%r = OpFunctionCall %void %missing"); },
      "%missing is never defined");
  add(
      "undefined_label", [](int) { return Body("OpBranch %missing\n%next = OpLabel"); },
      "%missing is never defined");
  add(
      "value_defined_twice", [](int) { return Body("%word = OpLoad %uint %at"); },
      "%word is defined twice");
  add(
      "label_defined_twice", [](int) { return Body("OpBranch %entry\n%entry = OpLabel"); },
      "%entry is defined twice");
  add("value_as_type", [](int) { return Body("%x = OpLoad %one %at"); }, "%one is not a type");
  add("type_as_pointer", [](int) { return Body("%x = OpLoad %uint %uint_ptr"); }, "%uint_ptr");
  add("integer_as_pointer", [](int) { return Body("OpStore %word %one"); }, "%word is no pointer");
  add("label_as_value", [](int) { return Body("OpStore %at %entry"); }, "%entry");
  add(
      "variable_as_function", [](int) { return Body("%r = OpFunctionCall %void %buffer"); },
      "%buffer");
  add("type_as_length", [](int) { return Shader("%t = OpTypeArray %uint %uint"); }, "%uint");
  add("chain_on_itself", [](int) { return Body("%x = OpPtrAccessChain %uint_ptr %x %one"); }, "%x");
  add(
      "struct_in_itself", [](int) { return WithLocal("%t0 = OpTypeStruct %uint %t0", 0); },
      "%t0 contains itself");
  add(
      "array_of_itself", [](int) { return WithLocal("%t0 = OpTypeArray %t0 %one", 0); },
      "%t0 contains itself");
  add(
      "structs_in_each_other",
      [](int) { return WithLocal("%t0 = OpTypeStruct %t1\n%t1 = OpTypeStruct %t0", 0); }, "%t");
  add(
      "constant_in_itself",
      [](int) { return Shader("%t = OpTypeStruct %uint\n%c = OpConstantComposite %t %c"); },
      "%c contains itself");
}

void AddOverflows(std::vector<ExtremeInput>& inputs) {
  const auto add = [&](const char* name, std::string (*generate)(int), const char* text) {
    inputs.push_back({name, generate, 0, PastLimit(text)});
  };
  add("huge_id", [](int) { return Shader("%4294967290 = OpConstant %uint 2"); }, "ids");
  add(
      "array_of_4_gib",
      [](int) {
        return WithLocal("%n = OpConstant %uint 0x40000000\n%t0 = OpTypeArray %uint %n", 0);
      },
      "%local takes 4 GiB or more");
  add(
      "size_that_wraps_64_bits",
      [](int) {
        return WithLocal(StrCat("%n = OpConstant %uint 0x10000\n", kInnermost,
                                Levels("%t$0 = OpTypeArray %t$1 %n\n", 4)),
                         4);
      },
      "%local takes 4 GiB or more");
  add(
      "offset_that_wraps",
      [](int) { return WithLocal(kInnermost, 0, "OpMemberDecorate %t0 0 Offset 0xFFFFFFFC"); },
      "%local takes 4 GiB or more");
  add(
      "stride_that_wraps",
      [](int) {
        return WithLocal("%n = OpConstant %uint 3\n%t0 = OpTypeArray %uint %n", 0,
                         "OpDecorate %t0 ArrayStride 0x80000000");
      },
      "%local takes 4 GiB or more");
  add("dag_of_2_to_the_100_words", [](int) { return DagCast(100); }, "4 GiB or more");
}

}  // namespace

std::vector<ExtremeInput> ExtremeInputs() {
  const Expectation module;
  const Expectation too_deep = PastLimit("nests types deeper than the limit of 255");
  const Expectation too_slow = PastLimit("validation would take more than the limit");
  std::vector<ExtremeInput> inputs = {
      {"nested_structs", NestedStructs, kDeep, too_deep},
      {"nested_arrays", NestedArrays, kDeep, too_deep},
      {"nested_constants", NestedConstants, kDeep, too_deep},
      {"nested_spec_constants", NestedSpecConstants, kDeep, module},
      {"addresses_of_addresses", AddressesOfAddresses, kDeep, too_slow, module},
      {"locals_of_locals", LocalsOfLocals, kDeep, module},
      {"chained_steps", ChainedSteps, kDeep, module},
      {"chained_integers", ChainedIntegers, kDeep, module},
      {"nested_selections", NestedSelections, kDeep, too_slow, module},
      {"nested_loops", NestedLoops, kDeep, too_slow, module},
      {"call_chain", CallChain, kDeep, PastLimit("calls nest"), module},
      {"longer_call_chain", CallChain, 1 << 17, PastLimit("calls nest")},
      {"call_cycle", CallCycle, 0, {Problem::kInexpressible, "calls itself"}},
      {"dag_moved_between_locals", DagMovedBetweenLocals, kDagLevels, too_slow, module},
      {"dag_loaded_from_words", DagLoadedFromWords, kDagLevels, too_slow, module},
      {"dag_copied_from_words", DagCopiedFromWords, kDagLevels, too_slow, module},
      {"huge_matrix", HugeMatrix, 0, PastLimit("split into its scalars")},
      {"dag_cast", DagCast, kDagLevels, PastLimit("limit")},
  };
  AddBrokenIds(inputs);
  AddOverflows(inputs);
  AddWideInputs(inputs);
  return inputs;
}

}  // namespace qptr::test
