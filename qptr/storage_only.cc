#include "qptr/storage_only.h"

#include <algorithm>
#include <vector>

#include "qptr/layout_rules.h"

namespace qptr::ir {
namespace {

Instruction ScalarOf(const Module& module, Id type) {
  const Instruction definition = module.Def(type);
  return definition.op == Op::TypeVector ? module.Def(as::SequenceType(definition).element_type())
                                         : definition;
}

Id Convert(Builder& builder, Id type, Id value) {
  const bool is_float = ScalarOf(builder.module(), type).op == Op::TypeFloat;
  return builder.Emit(is_float ? Op::FConvert : Op::SConvert, type, {value});
}

}  // namespace

bool IsStorageOnly(const Module& module, Id type) {
  const as::NumberType scalar(ScalarOf(module, type));
  // A float with an encoding has a capability of its own, which allows all of this.
  if (scalar.op == Op::TypeFloat)
    return scalar.width() == 16 && scalar.count == 1 && !module.Has(Capability::Float16);
  return scalar.op == Op::TypeInt && scalar.width() < 32 &&
         !module.Has(scalar.width() == 8 ? Capability::Int8 : Capability::Int16);
}

bool IsStorageOnlyHalf(const Module& module, const Shape& shape) {
  return shape.kind == Shape::kFloat && shape.size == 2 && IsStorageOnly(module, shape.type);
}

bool MayHaveStorageOnlyHalves(const Module& module) {
  using enum Capability;
  const auto stores_halves = [](Capability capability) {
    return capability == StorageBuffer16BitAccess ||
           capability == UniformAndStorageBuffer16BitAccess ||
           capability == StoragePushConstant16 || capability == StorageInputOutput16 ||
           capability == WorkgroupMemoryExplicitLayout16BitAccessKHR;
  };
  return std::ranges::any_of(module.capabilities, stores_halves) && !module.Has(Float16);
}

bool NeedsStructToBeCast(const Module& module, const Shape& pointee) {
  return pointee.has_narrow && pointee.kind != Shape::kStruct && !module.Has(Capability::Int64) &&
         HasStorageOnlyTypes(module);
}

Id WideType(Builder& builder, Id type) {
  const Module& module = builder.module();
  if (!IsStorageOnly(module, type)) return type;
  const bool is_float = ScalarOf(module, type).op == Op::TypeFloat;
  const Id scalar = is_float ? builder.Global(Op::TypeFloat, 0, {32}) : builder.Uint();
  const Instruction vector = module.Def(type);
  return vector.op == Op::TypeVector
             ? builder.Vector(scalar, as::TypeVector(vector).component_count())
             : scalar;
}

Id Widen(Builder& builder, Id value) {
  const Id type = builder.module().TypeOf(value);
  const Id wide = WideType(builder, type);
  return wide == type ? value : Convert(builder, wide, value);
}

Id Narrow(Builder& builder, Id type, Id wide) {
  return IsStorageOnly(builder.module(), type) ? Convert(builder, type, wide) : wide;
}

Id EmitComposite(Builder& builder, Id type, Words parts) {
  const Id wide_type = WideType(builder, type);
  if (wide_type == type) return builder.Emit(Op::CompositeConstruct, type, parts);
  std::vector<Id> wide;
  for (const Id part : parts) wide.push_back(Widen(builder, part));
  return Convert(builder, type, builder.Emit(Op::CompositeConstruct, wide_type, wide));
}

Id EmitPart(Builder& builder, Id type, Id composite, uint32_t number) {
  const Id wide = Widen(builder, composite);
  if (wide == composite) return builder.Extract(type, composite, number);
  return Convert(builder, type, builder.Extract(WideType(builder, type), wide, number));
}

Id EmitGeneratedCall(Builder& builder, Id type, Operands function_and_arguments) {
  for (size_t argument = 1; argument < function_and_arguments.size(); ++argument)
    function_and_arguments[argument] = Widen(builder, function_and_arguments[argument]);
  const Id result = builder.Emit(Op::FunctionCall, WideType(builder, type), function_and_arguments);
  return Narrow(builder, type, result);
}

}  // namespace qptr::ir
