// The pieces that extreme inputs are put together from.

#ifndef QPTR_TESTS_LIMITS_TEXT_H_
#define QPTR_TESTS_LIMITS_TEXT_H_

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"

namespace qptr::test {

// A compute shader with a buffer of words. %at points to the first, which is loaded as %word.
inline std::string Shader(std::string_view globals, std::string_view locals = "",
                          std::string_view body = "", std::string_view annotations = "") {
  return absl::StrCat(R"(OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
)",
                      annotations, R"(
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%main_type = OpTypeFunction %void
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%words = OpTypeRuntimeArray %uint
%words_ptr = OpTypePointer StorageBuffer %words
%uint_ptr = OpTypePointer Generic %uint
%buffer = OpVariable %words_ptr StorageBuffer
)",
                      globals, "\n%main = OpFunction %void None %main_type\n%entry = OpLabel\n",
                      locals,
                      R"(
%at = OpAccessChain %uint_ptr %buffer %zero
%word = OpLoad %uint %at
%odd = OpIEqual %bool %word %one
)",
                      body, "\nOpReturn\nOpFunctionEnd\n");
}

inline std::string Body(std::string_view body) { return Shader("", "", body); }

// The pattern for each level from 1 to `count`, with $0 for the level and $1 for the one before.
inline std::string Levels(std::string_view pattern, int count) {
  std::string text;
  for (int i = 1; i <= count; ++i) absl::SubstituteAndAppend(&text, pattern, i, i - 1);
  return text;
}

// The same from `count` down to 1.
inline std::string LevelsDown(std::string_view pattern, int count) {
  std::string text;
  for (int i = count; i > 0; --i) absl::SubstituteAndAppend(&text, pattern, i, i - 1);
  return text;
}

}  // namespace qptr::test

#endif  // QPTR_TESTS_LIMITS_TEXT_H_
