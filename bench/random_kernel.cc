#include "bench/random_kernel.h"

#include <algorithm>
#include <random>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"

namespace qptr::bench {
namespace {

using absl::StrAppend;
using absl::StrCat;
using absl::Substitute;
using absl::SubstituteAndAppend;

constexpr uint32_t kStatementsPerFunction = 40, kStatementsPerGlobal = 20, kLocals = 3;

constexpr char kHeader[] = R"(OpCapability Addresses
OpCapability Kernel
OpCapability GenericPointer
OpCapability Int8
OpCapability Int64
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "main"
%void = OpTypeVoid
%bool = OpTypeBool
%uchar = OpTypeInt 8 0
%uint = OpTypeInt 32 0
%ulong = OpTypeInt 64 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%seven = OpConstant %uint 7
%eight = OpConstant %uint 8
%bytes = OpTypeArray %uchar %eight
%Record = OpTypeStruct %uint %bytes
%no_record = OpConstantNull %Record
%any_ptr = OpTypePointer Generic %uint
%any_ptr_ptr = OpTypePointer Generic %any_ptr
%local_ptr = OpTypePointer Function %uint
%local_ptr_ptr = OpTypePointer Function %any_ptr
%global_ptr = OpTypePointer CrossWorkgroup %uint
%global_ptr_ptr = OpTypePointer CrossWorkgroup %any_ptr
%global_ptr_ptr_ptr = OpTypePointer CrossWorkgroup %any_ptr_ptr
%byte_ptr = OpTypePointer CrossWorkgroup %uchar
%Record_ptr = OpTypePointer CrossWorkgroup %Record
%main_type = OpTypeFunction %void %global_ptr
%function_type = OpTypeFunction %uint %any_ptr
%divide_type = OpTypeFunction %uint %uint %uint
)";

constexpr char kSafeDivideAndMain[] = R"(%safe_divide = OpFunction %uint None %divide_type
%dividend = OpFunctionParameter %uint
%divisor = OpFunctionParameter %uint
%check = OpLabel
%by_zero = OpIEqual %bool %divisor %zero
OpBranchConditional %by_zero %divided %divide
%divide = OpLabel
%quotient = OpUDiv %uint %dividend %divisor
OpBranch %divided
%divided = OpLabel
%safe = OpPhi %uint %dividend %check %quotient %divide
OpReturnValue %safe
OpFunctionEnd
%main = OpFunction %void None %main_type
%out = OpFunctionParameter %global_ptr
%start = OpLabel
%any_out = OpPtrCastToGeneric %any_ptr %out
%checksum = OpFunctionCall %uint %function1 %any_out
OpStore %out %checksum
OpReturn
OpFunctionEnd
)";

// Each draw stands in a statement of its own, as the order of a call's arguments is open.
class Generator {
 public:
  explicit Generator(uint32_t statements)
      : functions_(std::max(statements / kStatementsPerFunction, 1U)),
        globals_(std::max(statements / kStatementsPerGlobal, 1U)) {}

  std::string Text() && {
    for (uint32_t i = 0; i < globals_; ++i) Globals(i);
    for (uint32_t i = 1; i <= functions_; ++i) Function(i);
    return text_ + kSafeDivideAndMain;
  }

 private:
  uint32_t Below(uint32_t bound) { return random_() % bound; }
  std::string Global(std::string_view kind) { return StrCat("%", kind, Below(globals_)); }
  std::string Local(std::string_view kind) {
    return StrCat("%", kind, function_, "_", Below(kLocals));
  }
  std::string NewId() { return StrCat("%v", ++ids_); }

  template <typename... Operands>
  std::string Value(std::string_view operation, const Operands&... operands) {
    std::string id = NewId();
    StrAppend(&text_, id, " = ", operation, StrCat(" ", operands)..., "\n");
    return id;
  }

  // int g; struct Record record; int *p = &g; int **pp = &p;
  void Globals(uint32_t number) {
    SubstituteAndAppend(&text_, R"(%g$0 = OpVariable %global_ptr CrossWorkgroup %seven
%record$0 = OpVariable %Record_ptr CrossWorkgroup %no_record
%g_at$0 = OpSpecConstantOp %any_ptr PtrCastToGeneric %g$0
%p$0 = OpVariable %global_ptr_ptr CrossWorkgroup %g_at$0
%p_at$0 = OpSpecConstantOp %any_ptr_ptr PtrCastToGeneric %p$0
%pp$0 = OpVariable %global_ptr_ptr_ptr CrossWorkgroup %p_at$0
)",
                        number);
  }

  // Where a pointer to globals is kept.
  std::string GlobalSlot() {
    return Below(2) == 0 ? Global("p") : Value("OpLoad %any_ptr_ptr", Global("pp"));
  }

  std::string GlobalAddress() {
    return Below(2) == 0 ? Global("g_at") : Value("OpLoad %any_ptr", GlobalSlot());
  }

  std::string Address() {
    switch (Below(3)) {
      case 0:
        return Value("OpPtrCastToGeneric %any_ptr", Local("l"));
      case 1:
        return Value("OpLoad %any_ptr", Local("lp"));
      default:
        return GlobalAddress();
    }
  }

  std::string Place() { return Below(2) == 0 ? Address() : Local("l"); }
  std::string Number() { return Value("OpLoad %uint", Place()); }

  void Store(std::string_view place, std::string_view value) {
    StrAppend(&text_, "OpStore ", place, " ", value, "\n");
  }

  // record.bytes[n & 7] = m;
  void StoreByte() {
    const std::string index =
        Value("OpUConvert %ulong", Value("OpBitwiseAnd %uint %seven", Number()));
    const std::string at =
        Value("OpInBoundsPtrAccessChain %byte_ptr", Global("record"), "%zero %one", index);
    Store(at, Value("OpUConvert %uchar", Number()));
  }

  void Assignment() {
    switch (Below(6)) {
      case 0: {
        const std::string address = GlobalAddress();
        return Store(GlobalSlot(), address);
      }
      case 1: {
        const std::string address = Address();
        return Store(Local("lp"), address);
      }
      case 2:
        return StoreByte();
      default: {
        const std::string left = Number();
        const std::string right = Number();
        const std::string result =
            Value(Below(2) == 0 ? "OpFunctionCall %uint %safe_divide" : "OpBitwiseXor %uint", left,
                  right);
        return Store(Place(), result);
      }
    }
  }

  // An assignment, alone or as the body of an `if` or a `while`.
  void Statement() {
    const uint32_t kind = Below(8);
    if (kind > 1) return Assignment();
    const std::string test = NewId(), body = NewId(), after = NewId();
    text_ += Substitute("OpBranch $0\n$0 = OpLabel\n", test);
    const std::string holds = Value("OpULessThan %bool %seven", Number());
    text_ += Substitute("OpBranchConditional $0 $1 $2\n$1 = OpLabel\n", holds, body, after);
    Assignment();
    text_ += Substitute("OpBranch $0\n$1 = OpLabel\n", kind == 0 ? test : after, after);
  }

  // The calls form a binary tree.
  void Function(uint32_t number) {
    function_ = number;
    SubstituteAndAppend(&text_, R"(%function$0 = OpFunction %uint None %function_type
%argument$0 = OpFunctionParameter %any_ptr
%entry$0 = OpLabel
)",
                        number);
    for (uint32_t i = 0; i < kLocals; ++i) {
      SubstituteAndAppend(&text_, R"(%l$0_$1 = OpVariable %local_ptr Function %one
%lp$0_$1 = OpVariable %local_ptr_ptr Function
)",
                          number, i);
    }
    for (uint32_t i = 0; i < kLocals; ++i)
      Store(StrCat("%lp", number, "_", i), StrCat("%argument", number));
    for (const uint32_t callee : {2 * number, 2 * number + 1}) {
      for (uint32_t i = 0; i < kStatementsPerFunction / 2; ++i) Statement();
      if (callee > functions_) continue;
      const std::string result = Value(StrCat("OpFunctionCall %uint %function", callee), Address());
      Store(Local("l"), result);
    }
    const std::string result = Number();
    StrAppend(&text_, "OpReturnValue ", result, "\nOpFunctionEnd\n");
  }

  uint32_t functions_;
  uint32_t globals_;
  uint32_t function_ = 0;
  uint32_t ids_ = 0;
  std::minstd_rand random_;  // The standard fixes its sequence.
  std::string text_ = kHeader;
};

}  // namespace

std::string RandomKernel(uint32_t statements) { return Generator(statements).Text(); }

}  // namespace qptr::bench
