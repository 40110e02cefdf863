#include "kernel/image_imports.h"

#include <algorithm>
#include <string_view>

#include "kernel/editing.h"
#include "qptr/builder.h"

namespace qptr::ir {
namespace {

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

Id Query(Builder& builder, Op op, Id type, Id image, uint32_t first) {
  if (builder.module().Def(type).op != Op::TypeInt) return 0;
  const Id number = builder.Apply(Op::IAdd, builder.Emit(op, builder.Uint(), {image}), first);
  return builder.Resize(type, number, false);
}

// Zero for any other call.
Id Unmangled(Builder& builder, const as::FunctionCall& call) {
  const Module& module = builder.module();
  const std::string_view name = ImportName(module, call.function()).value_or("");
  const Words arguments = call.arguments();
  if (name.starts_with("_Z23get_image_channel_order") && arguments.size() == 1)
    return Query(builder, Op::ImageQueryOrder, call.type, arguments[0], kFirstChannelOrder);
  if (!name.starts_with("_Z11read_imageh")) return 0;
  if (arguments.size() == 2) return builder.Emit(Op::ImageRead, call.type, arguments);
  if (arguments.size() != 3 || module.Def(module.TypeOf(arguments[1])).op != Op::TypeSampler)
    return 0;
  const Id type = builder.Global(Op::TypeSampledImage, 0, {module.TypeOf(arguments[0])});
  const Id sampled = builder.Emit(Op::SampledImage, type, arguments.first(2));
  return builder.Emit(
      Op::ImageSampleExplicitLod, call.type,
      {sampled, arguments[2], Word(spv::ImageOperandsMask::Lod), builder.Constant(0)});
}

}  // namespace

void MendImageImports(Module& module) {
  const bool lacks_first_type = LacksFirstType(module);
  Builder builder(module);
  builder.Reserve();
  for (const Instruction& instruction : module.code) {
    builder.origin = instruction.origin;
    Id value = 0;
    if (instruction.op == Op::FunctionCall) {
      value = Unmangled(builder, as::FunctionCall(instruction));
    } else if (instruction.op == Op::ImageQueryFormat && lacks_first_type) {
      value = Query(builder, instruction.op, instruction.type,
                    as::ImageQueryFormat(instruction).image(), kFirstChannelType);
    }
    if (value != 0) {
      builder.DefineAs(instruction.result, value);
    } else {
      builder.code.push_back(instruction);
    }
  }
  builder.Commit();
}

}  // namespace qptr::ir
