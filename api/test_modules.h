// Small modules for the API's tests.

#ifndef QPTR_API_TEST_MODULES_H_
#define QPTR_API_TEST_MODULES_H_

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "api/qptr.h"

namespace qptr::test {

struct Sections {
  std::string capabilities;
  std::string annotations;  // With the debug instructions before them.
  std::string globals;
  std::string body;
  std::string functions;
};

inline std::string Shader(const Sections& sections = {}) {
  return absl::StrCat("OpCapability Shader\n", sections.capabilities, R"(
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      )",
                      sections.annotations, R"(
      %void = OpTypeVoid
      %action = OpTypeFunction %void
      %uint = OpTypeInt 32 0
      %zero = OpConstant %uint 0
      %one = OpConstant %uint 1
      )",
                      sections.globals, R"(
      %main = OpFunction %void None %action
      %entry = OpLabel
      )",
                      sections.body, "\nOpReturn\nOpFunctionEnd\n", sections.functions);
}

// Stores to the second member of a buffer `struct { first; uint; }` with no layout.
inline std::string StoreAfter(std::string_view first) {
  return Shader({.annotations = "OpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0",
                 .globals = absl::StrCat("%first = ", first, R"(
                     %Pair = OpTypeStruct %first %uint
                     %Pair_ptr = OpTypePointer StorageBuffer %Pair
                     %uint_ptr = OpTypePointer Generic %uint
                     %buffer = OpVariable %Pair_ptr StorageBuffer)"),
                 .body = "%second = OpAccessChain %uint_ptr %buffer %one\nOpStore %second %one"});
}

// Every diagnostic's message, on a line of its own.
inline std::string Messages(const Result& result) {
  std::string messages;
  for (const Diagnostic& diagnostic : result.diagnostics) messages += diagnostic.message + "\n";
  return messages;
}

}  // namespace qptr::test

#endif  // QPTR_API_TEST_MODULES_H_
