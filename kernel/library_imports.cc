#include "kernel/library_imports.h"

#include <cstdint>
#include <iterator>
#include <string_view>

#include "absl/strings/match.h"
#include "kernel/editing.h"
#include "kernel/library_conversions.h"
#include "kernel/library_emitter.h"
#include "kernel/mangled.h"
#include "qptr/builder.h"
#include "qptr/named_operands.h"

namespace qptr::ir::library {
namespace {

// In the order of spv::FPRoundingMode.
constexpr std::string_view kRoundings[] = {"_rte", "_rtz", "_rtp", "_rtn"};

std::string_view SymbolOf(const Module& module, const Instruction& call) {
  return ImportName(module, as::FunctionCall(call).function()).value_or("");
}

bool IsConversionCall(const Module& module, const Instruction& call) {
  if (call.op != Op::FunctionCall || as::FunctionCall(call).arguments().size() != 1) return false;
  const Numbers to(module, call.type);
  if (!to.is_float) return false;
  const std::string_view name = PlainName(SymbolOf(module, call));
  if (!name.starts_with("convert_half") && !name.starts_with("convert_double")) return false;
  const Numbers from(module, module.TypeOf(call[as::FunctionCall::kArguments]));
  return (from.is_float || from.is_integer) && from.count == to.count;
}

bool TestsSigns(const Module& module, const Instruction& test) {
  return (test.op == Op::Any || test.op == Op::All) &&
         Numbers(module, module.TypeOf(as::Unary(test).operand())).is_integer;
}

bool ConvertsToOwnType(const Module& module, const Instruction& conversion) {
  return (conversion.op == Op::UConvert || conversion.op == Op::SConvert ||
          conversion.op == Op::FConvert) &&
         module.TypeOf(as::Unary(conversion).operand()) == conversion.type &&
         !IsSpecialConversion(module, conversion);
}

void WriteConversion(Builder& builder, const Instruction& call) {
  Module& module = builder.module();
  const Id value = call[as::FunctionCall::kArguments];
  if (module.TypeOf(value) == call.type) return builder.DefineAs(call.result, value);
  const std::string_view symbol = SymbolOf(module, call);
  for (uint32_t mode = 0; mode < std::size(kRoundings); ++mode) {
    if (PlainName(symbol).ends_with(kRoundings[mode]))
      module.Decorate(call.result, Decoration::FPRoundingMode, mode);
  }
  // A symbol ends in the code of the operand's component: these are char, short, int and long.
  const Op op = Numbers(module, module.TypeOf(value)).is_float ? Op::FConvert
                : absl::StrContains("csil", symbol.back())     ? Op::ConvertSToF
                                                               : Op::ConvertUToF;
  builder.EmitAs(call.result, op, call.type, {value});
}

void WriteSignTest(Builder& builder, const as::Unary& test) {
  const Id type = builder.module().TypeOf(test.operand());
  const uint32_t count = Numbers(builder.module(), type).count;
  const Id bools = count == 1 ? builder.Bool() : builder.Vector(builder.Bool(), count);
  const Id signs = builder.Emit(Op::SLessThan, bools, {test.operand(), builder.Null(type)});
  if (count == 1) return builder.DefineAs(test.result, signs);
  builder.EmitAs(test.result, test.op, test.type, {signs});
}

}  // namespace

void MendUntranslatedCalls(Module& module) {
  Builder builder(module);
  const Positions suspects =
      PositionsOf<Op::FunctionCall, Op::Any, Op::All, Op::UConvert, Op::SConvert, Op::FConvert>(
          module.code);
  RewriteAt(builder, suspects, [&](const Instruction& instruction) {
    if (IsConversionCall(module, instruction)) {
      WriteConversion(builder, instruction);
    } else if (TestsSigns(module, instruction)) {
      WriteSignTest(builder, as::Unary(instruction));
    } else if (ConvertsToOwnType(module, instruction)) {
      builder.DefineAs(instruction.result, as::Unary(instruction).operand());
    } else {
      return false;
    }
    return true;
  });
}

}  // namespace qptr::ir::library
