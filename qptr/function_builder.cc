#include "qptr/function_builder.h"

#include <utility>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/storage_only.h"

namespace qptr::ir {

bool IsGlobalValue(const Module& module, Id value) {
  const Instruction definition = module.Def(value);
  return IsConstant(definition.op) || definition.type == 0 || definition.op == Op::Function ||
         (definition.op == Op::QVariable &&
          VariableOp(definition).storage != StorageClass::Function);
}

FunctionBuilder::FunctionBuilder(Builder& builder, std::string_view name, Id result_type)
    : builder_(builder),
      module_(builder.module()),
      outer_code_(std::exchange(builder.code, {})),
      function_(module_.NewId()),
      result_type_(result_type != 0 ? result_type : builder.Void()),
      entry_(module_.NewId()),
      block_(entry_),
      call_{function_} {
  std::vector<uint32_t> operands = EncodeString(name);
  operands.insert(operands.begin(), function_);
  module_.names.push_back(module_.Make(Op::Name, 0, 0, operands));
}

Id FunctionBuilder::Parameter(Id type) {
  const Id wide = WideType(builder_, type);
  parameters_.push_back(
      module_.Make(Op::FunctionParameter, wide, module_.NewId(), {}, builder_.origin));
  return Narrow(builder_, type, parameters_.back().result);
}

Id FunctionBuilder::Pass(Id value) {
  if (IsGlobalValue(module_, value)) return value;
  Id& parameter = passed_[value];
  if (parameter == 0) {
    parameter = Parameter(module_.TypeOf(value));
    call_.push_back(value);
  }
  return parameter;
}

Id FunctionBuilder::Variable(Id type, uint32_t size) {
  const Instruction variable =
      module_.Make(Op::QVariable, builder_.Pointer(), module_.NewId(),
                   {Word(StorageClass::Function), 0, size, type, 0}, builder_.origin);
  return variables_.emplace_back(variable).result;
}

void FunctionBuilder::StartBlock(Id label) { builder_.EmitAs(block_ = label, Op::Label, 0, {}); }

void FunctionBuilder::Loop(Id count, absl::FunctionRef<void(Id)> body) {
  const Id before = block_;
  const Id header = module_.NewId();
  const Id inside = module_.NewId();
  const Id latch = module_.NewId();
  const Id merge = module_.NewId();
  const Id next = module_.NewId();
  builder_.Emit(Op::Branch, 0, {header});
  StartBlock(header);
  const Id index =
      builder_.Emit(Op::Phi, builder_.Uint(), {builder_.Constant(0), before, next, latch});
  const Id more = builder_.Emit(Op::ULessThan, builder_.Bool(), {index, count});
  builder_.Emit(Op::LoopMerge, 0, {merge, latch, 0});
  builder_.Emit(Op::BranchConditional, 0, {more, inside, merge});
  StartBlock(inside);
  body(index);
  builder_.Emit(Op::Branch, 0, {latch});
  StartBlock(latch);
  builder_.EmitAs(next, Op::IAdd, builder_.Uint(), {index, builder_.Constant(1)});
  builder_.Emit(Op::Branch, 0, {header});
  StartBlock(merge);
}

void FunctionBuilder::Switch(Id selector, Words labels, absl::FunctionRef<Id(size_t)> body) {
  constexpr size_t kMostCases = 16383;
  if (labels.size() > kMostCases) module_.Overflow("16383 cases in one switch");
  if (labels.empty() || module_.Exhausted()) return Return(body(0));
  std::vector<Id> cases(labels.size() + 1);
  for (Id& label : cases) label = module_.NewId();
  std::vector<uint32_t> operands = {selector, cases.back()};
  for (size_t number = 0; number < labels.size(); ++number)
    operands.insert(operands.end(), {labels[number], cases[number]});
  const Id merge = module_.NewId();
  builder_.Emit(Op::SelectionMerge, 0, {merge, 0});
  builder_.Emit(Op::Switch, 0, operands);
  std::vector<Id> incoming;
  for (size_t number = 0; number < cases.size() && !module_.Exhausted(); ++number) {
    StartBlock(cases[number]);
    const Id value = Widen(builder_, body(number));
    incoming.insert(incoming.end(), {value, block_});
    builder_.Emit(Op::Branch, 0, {merge});
  }
  StartBlock(merge);
  const bool is_void = result_type_ == builder_.Void();
  Return(is_void ? 0 : builder_.Emit(Op::Phi, WideType(builder_, result_type_), incoming));
}

void FunctionBuilder::Return(Id value) {
  if (result_type_ == builder_.Void()) {
    builder_.Emit(Op::Return, 0, {});
  } else {
    builder_.Emit(Op::ReturnValue, 0, {Widen(builder_, value)});
  }
}

Id FunctionBuilder::Finish() {
  Operands signature = {WideType(builder_, result_type_)};
  for (const Instruction& parameter : parameters_) signature.push_back(parameter.type);
  const Id type = builder_.Global(Op::TypeFunction, 0, signature);
  std::vector<Instruction>& out = builder_.generated;
  out.push_back(module_.Make(Op::Function, signature[as::TypeFunction::kReturnType], function_,
                             {0, type}, builder_.origin));
  out.insert(out.end(), parameters_.begin(), parameters_.end());
  out.push_back(module_.Make(Op::Label, 0, entry_, {}));
  out.insert(out.end(), variables_.begin(), variables_.end());
  out.insert(out.end(), builder_.code.begin(), builder_.code.end());
  out.push_back(module_.Make(Op::FunctionEnd, 0, 0, {}));
  builder_.code = std::move(outer_code_);
  return function_;
}

Id FunctionBuilder::Call() {
  Finish();
  return EmitGeneratedCall(builder_, result_type_, call_);
}

}  // namespace qptr::ir
