#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "tests/limits/inputs.h"
#include "tests/limits/text.h"

namespace qptr::test {
namespace {

using absl::StrCat;
using absl::Substitute;

constexpr int kWide = 30'000;
constexpr int kMostMembers = 16'000;

constexpr char kBindings[] = "OpDecorate %b$0 DescriptorSet 1\nOpDecorate %b$0 Binding $0\n";

// For `Levels`, if the name has $0 in it.
std::string Function(std::string_view name, std::string_view body = "") {
  return StrCat(name, " = OpFunction %void None %main_type\n", name, "_entry = OpLabel\n", body,
                "OpReturn\nOpFunctionEnd\n");
}

// Makes %e1 to %e`count` entry points too.
std::string WithEntryPoints(std::string_view shader, int count) {
  constexpr char kMode[] = "OpExecutionMode %main";
  return absl::StrReplaceAll(
      shader, {{kMode, StrCat(Levels("OpEntryPoint GLCompute %e$0 \"e$0\"\n", count),
                              Levels("OpExecutionMode %e$0 LocalSize 1 1 1\n", count), kMode)}});
}

std::string BigStruct(int size, std::string_view member = " %uint") {
  return StrCat("%big = OpTypeStruct", Levels(member, std::min(size, kMostMembers)),
                " %uint %uint\n");
}

// Each of the functions %e1 to %e`count` reaches all of as many others.
std::string Fan(int count) {
  return Shader(StrCat(Levels(Function("%leaf$0"), count),
                       Function("%hub", Levels("%down$0 = OpFunctionCall %void %leaf$0\n", count)),
                       Levels(Function("%e$0", "%in$0 = OpFunctionCall %void %hub\n"), count)));
}

std::string EntryPoints(int count) {
  return WithEntryPoints(Shader(Levels(Function("%e$0"), count)), count);
}

std::string EntryPointsOverAFan(int count) { return WithEntryPoints(Fan(count), count); }

// Every entry point has to initialize every variable, since each gets another type.
std::string EntryPointsAndInitializers(int count) {
  return WithEntryPoints(
      Shader(StrCat(
          "%flag_ptr = OpTypePointer Generic %bool\n%true = OpConstantTrue %bool\n",
          Levels("%g$0 = OpVariable %flag_ptr Private %true\n", count),
          Levels(Function("%e$0", "%c$0 = OpBitcast %uint_ptr %g$0\nOpStore %c$0 %one\n"), count))),
      count);
}

std::string Decorations(int count) {
  return Shader("", "", "", Levels("OpDecorateString %buffer UserSemantic \"$0\"\n", count));
}

// The block breaks the layout rules, so that each buffer is recovered.
std::string BuffersOfABigBlock(int count) {
  return Shader(
      StrCat(BigStruct(count), "%big_ptr = OpTypePointer StorageBuffer %big\n",
             Levels("%b$0 = OpVariable %big_ptr StorageBuffer\n", count)),
      "", Levels("%p$0 = OpAccessChain %uint_ptr %b$0 %one\nOpStore %p$0 %one\n", count),
      StrCat(Levels(kBindings, count),
             Levels("OpMemberDecorate %big $1 Offset $000\n", std::min(count, kMostMembers) + 1),
             Substitute("OpMemberDecorate %big $0 Offset 1\n", std::min(count, kMostMembers) + 1)));
}

std::string ValuesOfABigStruct(int count) {
  return Shader(BigStruct(count) + "%any = OpUndef %big", "",
                Levels("%v$0 = OpCopyObject %big %any\n", count));
}

// A pointer flows, so that every value is followed.
std::string MembersAfterEmptyOnes(int count) {
  return Shader(
      StrCat("%empty = OpTypeStruct\n", BigStruct(count, " %empty"), "%any = OpUndef %big"),
      "%local = OpVariable %uint_ptr Generic",
      StrCat("%either = OpSelect %uint_ptr %odd %local %at\nOpStore %either %one\n",
             Levels(StrCat("%v$0 = OpCompositeExtract %uint %any ", std::min(count, kMostMembers),
                           "\n"),
                    count)));
}

// More places than a struct may have members, in memory that a cast retypes.
std::string ConstantIndices(int count) {
  return Shader(
      StrCat(Levels("%k$0 = OpConstant %uint $0\n", count + 1),
             Substitute("%flags = OpTypeArray %bool %k$0\n", count + 1),
             "%flags_ptr = OpTypePointer Generic %flags"),
      "%local = OpVariable %flags_ptr Generic",
      StrCat("%cast = OpBitcast %uint_ptr %local\n",
             Levels("%p$0 = OpPtrAccessChain %uint_ptr %cast %k$0\nOpStore %p$0 %word\n", count)));
}

// Each index goes on from the one before, and each is stored through.
std::string ChainedIndices(int count) {
  return Body(
      StrCat("%v0 = OpCopyObject %uint_ptr %at\n", Levels(R"(%c$0 = OpBitcast %words_ptr %v$1
%v$0 = OpAccessChain %uint_ptr %c$0 %word
OpStore %v$0 %one
)",
                                                          count)));
}

std::string BuffersIntoOnePointer(int count) {
  return Shader(Levels("%b$0 = OpVariable %words_ptr StorageBuffer\n", count), "",
                StrCat("%s0 = OpCopyObject %uint_ptr %at\n",
                       Levels(R"(%p$0 = OpAccessChain %uint_ptr %b$0 %one
%s$0 = OpSelect %uint_ptr %odd %p$0 %s$1
OpStore %s$0 %one
)",
                              count)),
                Levels(kBindings, count));
}

// Each use may have any of the loads before it, but those are of two descriptors.
std::string LoadsIntoOneHandle(int count) {
  return Shader(StrCat(R"(%image = OpTypeImage %uint 2D 0 0 0 2 R32ui
%image_ptr = OpTypePointer UniformConstant %image
%pair = OpTypeVector %uint 2
%corner = OpConstantNull %pair
)",
                       Levels("%b$0 = OpVariable %image_ptr UniformConstant\n", 2)),
                "",
                StrCat("%s0 = OpLoad %image %b1\n", Levels(R"(%h$0 = OpLoad %image %b2
%s$0 = OpSelect %image %odd %h$0 %s$1
OpImageWrite %s$0 %corner %one
)",
                                                           count)),
                Levels(kBindings, 2));
}

std::string PointerArray(int length) {
  return Substitute("%length = OpConstant %uint $0\n%pointers = OpTypeArray %uint_ptr %length\n",
                    length);
}

std::string PointersInOneValue(int count) {
  return Shader(PointerArray(count), "",
                "%all = OpCompositeConstruct %pointers" + Levels(" %at", count));
}

// Each function gets its own copy of the constant.
std::string NullPointersInEachFunction(int count) {
  return Shader(
      StrCat(PointerArray(count), "%nulls = OpConstantNull %pointers\n",
             Levels(Function("%f$0", "%x$0 = OpCompositeExtract %uint_ptr %nulls 0\n"), count)));
}

// Each load becomes hundreds of short instructions.
std::string UnalignedLoads(int count) {
  return Shader(R"(%length = OpConstant %uint 64
%row = OpTypeArray %uint %length
%row_ptr = OpTypePointer Generic %row
%byte_ptr = OpTypePointer Generic %uint)",
                "",
                StrCat(R"(%bytes = OpBitcast %byte_ptr %at
%byte = OpPtrAccessChain %byte_ptr %bytes %word
%row_at = OpBitcast %row_ptr %byte
)",
                       Levels("%v$0 = OpLoad %row %row_at Aligned 1\n", count)),
                "OpDecorate %byte_ptr ArrayStride 1");
}

std::string Globals(int count) {
  return Shader(Levels("%g$0 = OpVariable %uint_ptr Generic\n", count));
}

}  // namespace

void AddWideInputs(std::vector<ExtremeInput>& inputs) {
  const Expectation module;
  const Expectation too_large = PastLimit("new instructions");
  const Expectation too_many_calls = PastLimit("too many entry points, or too many functions");
  const Expectation too_many_members = PastLimit("the types have too many nested members");
  inputs.insert(
      inputs.end(),
      {
          {"fan", Fan, kWide, too_many_calls, module},
          {"entry_points", EntryPoints, kWide, too_many_calls, module},
          {"entry_points_over_a_fan", EntryPointsOverAFan, kWide, too_many_calls, too_large},
          {"entry_points_and_initializers", EntryPointsAndInitializers, kWide, too_many_calls,
           too_large},
          {"decorations", Decorations, kWide,
           PastLimit("%buffer is past the limit of 256 decorations")},
          {"buffers_of_a_big_block", BuffersOfABigBlock, kWide, module},
          {"values_of_a_big_struct", ValuesOfABigStruct, kWide, too_many_members, module},
          {"members_after_empty_ones", MembersAfterEmptyOnes, kWide, module},
          {"constant_indices", ConstantIndices, kWide, module},
          {"chained_indices", ChainedIndices, kWide, module},
          {"buffers_into_one_pointer", BuffersIntoOnePointer, kWide, too_large},
          {"loads_into_one_handle", LoadsIntoOneHandle, kWide / 3, module},
          {"pointers_in_one_value", PointersInOneValue, kWide, module},
          {"null_pointers_in_each_function", NullPointersInEachFunction, kWide, too_large},
          {"unaligned_loads", UnalignedLoads, 100'000, too_large},
          {"globals", Globals, 65'535, PastLimit("65535 global variables")},
      });
}

}  // namespace qptr::test
