#include "bench/shapes.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "bench/random_kernel.h"

namespace qptr::bench {
namespace {

using absl::StrAppend;
using absl::SubstituteAndAppend;

// A compute shader with one buffer of words. Its entry point loads the first of them as %seed.
struct Shader {
  std::string annotations, globals, functions, locals, body;

  std::string Text() const {
    return absl::StrCat(R"(OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %data
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %words ArrayStride 4
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
)",
                        annotations, R"(%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%main_type = OpTypeFunction %void
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%words = OpTypeRuntimeArray %uint
%Data = OpTypeStruct %words
%Data_ptr = OpTypePointer StorageBuffer %Data
%word_ptr = OpTypePointer StorageBuffer %uint
%local_ptr = OpTypePointer Function %uint
%data = OpVariable %Data_ptr StorageBuffer
)",
                        globals, functions, R"(%main = OpFunction %void None %main_type
%block0 = OpLabel
)",
                        locals, R"(%first = OpAccessChain %word_ptr %data %zero %zero
%seed = OpLoad %uint %first
)",
                        body, "OpReturn\nOpFunctionEnd\n");
  }
};

constexpr char kAnyPointer[] = "%any_ptr = OpTypePointer Generic %uint\n";

std::string Binding(const char* variable, uint32_t binding) {
  return absl::Substitute("OpDecorate $0 DescriptorSet 0\nOpDecorate $0 Binding $1\n", variable,
                          binding);
}

// A buffer's struct of floats and integers, each of which is written.
std::string Fields(uint32_t size) {
  Shader shader{.annotations = Binding("%record", 1),
                .globals = "%float = OpTypeFloat 32\n",
                .body =
                    "%value_float = OpConvertUToF %float %seed\n"
                    "%value_uint = OpIAdd %uint %seed %one\n"};
  std::string members;
  for (uint32_t i = 0; i < size; ++i) {
    const char* type = i % 2 == 0 ? "uint" : "float";
    StrAppend(&members, " %", type);
    SubstituteAndAppend(&shader.globals, "%index$0 = OpConstant %uint $0\n", i);
    SubstituteAndAppend(&shader.body, R"(%field$0 = OpAccessChain %$1_ptr %record %index$0
OpStore %field$0 %value_$1
)",
                        i, type);
  }
  StrAppend(&shader.globals, "%Record = OpTypeStruct", members, R"(
%Record_ptr = OpTypePointer StorageBuffer %Record
%uint_ptr = OpTypePointer Generic %uint
%float_ptr = OpTypePointer Generic %float
%record = OpVariable %Record_ptr StorageBuffer
)");
  return shader.Text();
}

// Local variables that all flow into one pointer, and as many accesses through it.
std::string Variables(uint32_t size) {
  Shader shader{.globals = kAnyPointer,
                .locals = "%choice0 = OpVariable %any_ptr Generic\n",
                .body = "%sum0 = OpIAdd %uint %seed %one\nOpStore %choice0 %seed\n"};
  for (uint32_t i = 1; i <= size; ++i) {
    SubstituteAndAppend(&shader.globals, "%number$0 = OpConstant %uint $0\n", i);
    SubstituteAndAppend(&shader.locals, "%variable$0 = OpVariable %any_ptr Generic\n", i);
    SubstituteAndAppend(&shader.body, R"(OpStore %variable$0 %number$0
%is$0 = OpIEqual %bool %seed %number$0
%choice$0 = OpSelect %any_ptr %is$0 %variable$0 %choice$1
)",
                        i, i - 1);
  }
  for (uint32_t i = 1; i <= size; ++i) {
    SubstituteAndAppend(&shader.body, R"(%old$0 = OpLoad %uint %choice$2
%sum$0 = OpIAdd %uint %old$0 %sum$1
OpStore %choice$2 %sum$0
)",
                        i, i - 1, size);
  }
  SubstituteAndAppend(&shader.body, "OpStore %first %sum$0\n", size);
  return shader.Text();
}

// `if (*cursor != 0) ++cursor;`, again and again.
std::string Phis(uint32_t size) {
  Shader shader{.globals = kAnyPointer,
                .body = "%cursor0 = OpAccessChain %any_ptr %data %zero %one\n"};
  for (uint32_t i = 1; i <= size; ++i) {
    SubstituteAndAppend(&shader.body, R"(%word$0 = OpLoad %uint %cursor$1
%more$0 = OpINotEqual %bool %word$0 %zero
OpSelectionMerge %block$0 None
OpBranchConditional %more$0 %step$0 %block$0
%step$0 = OpLabel
%next$0 = OpPtrAccessChain %any_ptr %cursor$1 %one
OpBranch %block$0
%block$0 = OpLabel
%cursor$0 = OpPhi %any_ptr %cursor$1 %block$1 %next$0 %step$0
)",
                        i, i - 1);
  }
  SubstituteAndAppend(&shader.body, "OpStore %cursor$0 %seed\n", size);
  return shader.Text();
}

// Node types that each point to the next, and the last to the first. The shader goes round once,
// and a phi joins where it ends to where it began.
std::string Ring(uint32_t size) {
  Shader shader{.globals = kAnyPointer};
  for (uint32_t i = 0; i < size; ++i) {
    SubstituteAndAppend(&shader.globals, R"(%Node$0_ptr = OpTypePointer Generic %Node$0
%Node$0_ptr_ptr = OpTypePointer Generic %Node$0_ptr
)",
                        i);
  }
  SubstituteAndAppend(&shader.body, R"(%head_at = OpBitcast %Node0_ptr_ptr %first
%head = OpLoad %Node0_ptr %head_at
OpBranch %loop
%loop = OpLabel
%node0 = OpPhi %Node0_ptr %head %block0 %node$0 %loop
)",
                      size);
  for (uint32_t i = 0; i < size; ++i) {
    const uint32_t next = (i + 1) % size;
    SubstituteAndAppend(&shader.globals, "%Node$0 = OpTypeStruct %uint %Node$1_ptr\n", i, next);
    SubstituteAndAppend(&shader.body, R"(%value$0 = OpAccessChain %any_ptr %node$0 %zero
OpStore %value$0 %seed
%link$0 = OpAccessChain %Node$1_ptr_ptr %node$0 %one
%node$2 = OpLoad %Node$1_ptr %link$0
)",
                        i, next, i + 1);
  }
  SubstituteAndAppend(&shader.body, R"(%more = OpPtrNotEqual %bool %node$0 %head
OpLoopMerge %done %loop None
OpBranchConditional %more %loop %done
%done = OpLabel
)",
                      size);
  return shader.Text();
}

// `f(a, b) { g(a, b); g(b, a); }` all the way down, from a local and a word of the buffer.
std::string Calls(uint32_t size) {
  Shader shader{
      .globals = absl::StrCat(kAnyPointer, "%pair_type = OpTypeFunction %void %any_ptr %any_ptr\n"),
      .locals = "%local = OpVariable %any_ptr Generic\n",
      .body = R"(OpStore %local %seed
%shared = OpAccessChain %any_ptr %data %zero %one
%call = OpFunctionCall %void %level1 %local %shared
)"};
  for (uint32_t i = 1; i <= size; ++i) {
    SubstituteAndAppend(&shader.functions, R"(%level$0 = OpFunction %void None %pair_type
%a$0 = OpFunctionParameter %any_ptr
%b$0 = OpFunctionParameter %any_ptr
%entry$0 = OpLabel
)",
                        i);
    if (i < size) {
      SubstituteAndAppend(&shader.functions, R"(%same$0 = OpFunctionCall %void %level$1 %a$0 %b$0
%swapped$0 = OpFunctionCall %void %level$1 %b$0 %a$0
)",
                          i, i + 1);
    } else {
      SubstituteAndAppend(&shader.functions, R"(%old = OpLoad %uint %b$0
%new = OpIAdd %uint %old %one
OpStore %a$0 %new
)",
                          i);
    }
    shader.functions += "OpReturn\nOpFunctionEnd\n";
  }
  return shader.Text();
}

// An array of structs that is copied from a buffer to a local, changed, and moved as one value to
// another buffer.
std::string Elements(uint32_t size) {
  return Shader{.annotations = Binding("%source", 1) + Binding("%target", 2),
                .globals = absl::Substitute(R"(%float = OpTypeFloat 32
%length = OpConstant %uint $0
%Element = OpTypeStruct %uint %float
%Array = OpTypeArray %Element %length
%Array_buffer_ptr = OpTypePointer StorageBuffer %Array
%Array_local_ptr = OpTypePointer Function %Array
%source = OpVariable %Array_buffer_ptr StorageBuffer
%target = OpVariable %Array_buffer_ptr StorageBuffer
)",
                                            size),
                .locals = "%copy = OpVariable %Array_local_ptr Function\n",
                .body = R"(OpCopyMemory %copy %source
%changed = OpAccessChain %local_ptr %copy %seed %zero
OpStore %changed %one
%whole = OpLoad %Array %copy
OpStore %target %whole
)"}
      .Text();
}

// Loops with no merge instructions, each inside the last. Each may leave half of those around it,
// with its counter.
std::string NestedLoops(uint32_t size) {
  Shader shader{.body = "OpBranch %block1\n"};
  for (uint32_t i = 1; i <= size; ++i) {
    SubstituteAndAppend(&shader.body, R"(%block$0 = OpLabel
%count$0 = OpPhi %uint %seed %block$1 %next$0 %latch$0
%at$0 = OpAccessChain %word_ptr %data %zero %count$0
%word$0 = OpLoad %uint %at$0
%stays$0 = OpINotEqual %bool %word$0 %zero
OpBranchConditional %stays$0 %block$2 %latch$3
)",
                        i, i - 1, i + 1, i / 2);
  }
  SubstituteAndAppend(&shader.body, "%block$0 = OpLabel\nOpBranch %latch$1\n", size + 1, size);
  for (uint32_t i = size; i >= 1; --i) {
    SubstituteAndAppend(&shader.body, R"(%latch$0 = OpLabel
%next$0 = OpIAdd %uint %count$0 %one
OpStore %at$0 %next$0
%more$0 = OpULessThan %bool %next$0 %word$0
OpBranchConditional %more$0 %block$0 %latch$1
)",
                        i, i - 1);
  }
  shader.body += "%latch0 = OpLabel\n";
  return shader.Text();
}

// Blocks in a row that each pass a value on, to the next or to one far before or after them.
std::string Irreducible(uint32_t size) {
  constexpr uint64_t kPrime = 7919;  // It divides no size, so each block is jumped to once.
  const auto jump = [&](uint32_t from) { return static_cast<uint32_t>(1 + from * kPrime % size); };
  std::vector<uint32_t> jumpers(size + 1);
  for (uint32_t i = 1; i <= size; ++i) jumpers[jump(i)] = i;
  Shader shader{.body = "%sum0 = OpIAdd %uint %seed %one\nOpBranch %block1\n"};
  for (uint32_t i = 1; i <= size; ++i) {
    SubstituteAndAppend(&shader.body, "%block$0 = OpLabel\n%in$0 = OpPhi %uint %sum$1 %block$1", i,
                        i - 1);
    if (jumpers[i] != i - 1) SubstituteAndAppend(&shader.body, " %sum$0 %block$0", jumpers[i]);
    SubstituteAndAppend(&shader.body, R"(
%at$0 = OpAccessChain %word_ptr %data %zero %in$0
%word$0 = OpLoad %uint %at$0
%sum$0 = OpIAdd %uint %in$0 %word$0
%stays$0 = OpINotEqual %bool %word$0 %one
OpBranchConditional %stays$0 %block$1 %block$2
)",
                        i, i + 1, jump(i));
  }
  SubstituteAndAppend(&shader.body, "%block$0 = OpLabel\nOpStore %first %sum$1\n", size + 1, size);
  return shader.Text();
}

constexpr uint32_t kMaxStructMembers = 16'383;

constexpr Shape kShapes[] = {
    {"functions", SmallFunctions},
    {"fields", Fields, kMaxStructMembers},
    {"variables", Variables},
    {"phis", Phis},
    {"ring", Ring},
    {"calls", Calls},
    {"nested_loops", NestedLoops},
    {"irreducible", Irreducible},
    {"elements", Elements},
    {"csmith", RandomKernel},
};

}  // namespace

std::string SmallFunctions(uint32_t size) {
  Shader shader{.globals = "%function_type = OpTypeFunction %uint %local_ptr\n",
                .locals = "%state = OpVariable %local_ptr Function\n",
                .body = "OpStore %state %seed\n"};
  for (uint32_t i = 1; i <= size; ++i) {
    SubstituteAndAppend(&shader.functions, R"(%function$0 = OpFunction %uint None %function_type
%argument$0 = OpFunctionParameter %local_ptr
%entry$0 = OpLabel
%local$0 = OpVariable %local_ptr Function
%index$0 = OpLoad %uint %argument$0
%at$0 = OpAccessChain %word_ptr %data %zero %index$0
%old$0 = OpLoad %uint %at$0
%sum$0 = OpIAdd %uint %old$0 %index$0
OpStore %local$0 %sum$0
%kept$0 = OpLoad %uint %local$0
%mixed$0 = OpBitwiseXor %uint %kept$0 %one
OpStore %at$0 %mixed$0
OpReturnValue %old$0
OpFunctionEnd
)",
                        i);
    SubstituteAndAppend(&shader.body, R"(%result$0 = OpFunctionCall %uint %function$0 %state
OpStore %state %result$0
)",
                        i);
  }
  return shader.Text();
}

std::vector<uint32_t> Shape::Sizes() const {
  std::vector<uint32_t> sizes;
  for (const uint32_t size : {800, 8'000, 80'000}) {
    if (size <= max_size) sizes.push_back(size);
  }
  return sizes;
}

std::span<const Shape> Shapes() { return kShapes; }

}  // namespace qptr::bench
