#include "kernel/image_queries.h"

#include <algorithm>

#include "kernel/editing.h"
#include "qptr/builder.h"

namespace qptr::ir {
namespace {

bool IsOrderImport(const Module& module, Id function) {
  return ImportName(module, function).value_or("").starts_with("_Z23get_image_channel_order");
}

// A back end that has been corrected adds the first number itself.
bool LacksFirstType(const Module& module) {
  constexpr uint32_t kLlvmBackEnd = 43;
  return module.generator >> 16 == kLlvmBackEnd &&
         std::ranges::none_of(module.code, [&](const Instruction& instruction) {
           const as::Binary sum(instruction);
           return sum.op == Op::IAdd && module.Def(sum.left()).op == Op::ImageQueryFormat &&
                  ConstantValue(module, sum.right()) == kFirstChannelType;
         });
}

}  // namespace

void MendChannelQueries(Module& module) {
  const bool lacks_first_type = LacksFirstType(module);
  Builder builder(module);
  builder.Reserve();
  for (const Instruction& instruction : module.code) {
    builder.origin = instruction.origin;
    const auto query = [&](Op op, Id image, uint32_t first) {
      const Id number = builder.Apply(Op::IAdd, builder.Emit(op, builder.Uint(), {image}), first);
      builder.DefineAs(instruction.result, builder.Resize(instruction.type, number, false));
    };
    const bool is_integer = module.Def(instruction.type).op == Op::TypeInt;
    if (is_integer && instruction.op == Op::FunctionCall &&
        IsOrderImport(module, as::FunctionCall(instruction).function())) {
      query(Op::ImageQueryOrder, instruction[as::FunctionCall::kArguments], kFirstChannelOrder);
    } else if (is_integer && instruction.op == Op::ImageQueryFormat && lacks_first_type) {
      query(Op::ImageQueryFormat, as::ImageQueryFormat(instruction).image(), kFirstChannelType);
    } else {
      builder.code.push_back(instruction);
    }
  }
  builder.Commit();
}

}  // namespace qptr::ir
