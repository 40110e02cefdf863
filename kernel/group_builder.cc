#include "kernel/group_builder.h"

namespace qptr::ir {

void EmitIf(Builder& builder, FunctionBuilder& function, Id condition,
            absl::FunctionRef<void()> body) {
  const Id inside = builder.module().NewId();
  const Id merge = builder.module().NewId();
  builder.Emit(Op::SelectionMerge, 0, {merge, 0});
  builder.Emit(Op::BranchConditional, 0, {condition, inside, merge});
  function.StartBlock(inside);
  body();
  builder.Emit(Op::Branch, 0, {merge});
  function.StartBlock(merge);
}

Id GroupBuilder::Read(spv::BuiltIn built_in, uint32_t component) {
  const bool is_vector = built_in == spv::BuiltIn::WorkgroupSize;
  const Id type = is_vector ? Vector(Uint(), 3) : Uint();
  Id& variable = variables_[built_in];
  if (variable == 0) {
    variable = NewGlobal(Op::QVariable, Pointer(),
                         Operands{Word(StorageClass::Input), 0, is_vector ? 16U : 4U, type, 0});
    module().Decorate(variable, Decoration::BuiltIn, Word(built_in));
  }
  const Id value = Load(type, {.pointer = variable});
  return is_vector ? Extract(Uint(), value, component) : value;
}

Id GroupBuilder::Invocations() {
  Id product = Read(spv::BuiltIn::WorkgroupSize);
  for (const uint32_t component : {1U, 2U})
    product = Apply2(Op::IMul, product, Read(spv::BuiltIn::WorkgroupSize, component));
  return product;
}

void GroupBuilder::Barrier(spv::Scope scope, spv::MemorySemanticsMask memory) {
  const Id among = Constant(Word(scope));
  Emit(Op::ControlBarrier, 0,
       {among, among, Constant(Word(spv::MemorySemanticsMask::AcquireRelease | memory))});
}

}  // namespace qptr::ir
