#include "simplify/weaver.h"

#include <algorithm>
#include <utility>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/editing.h"

namespace qptr::ir {

Weaver::Weaver(Builder& builder, Reflow& flow, std::span<const FunctionRange> members,
               std::span<const Id> entries)
    : builder_(builder), module_(builder.module()), flow_(flow), shapes_(module_) {
  for (const FunctionRange range : members) {
    const Instruction function = module_.code[range.begin];
    Member member{.range = range, .id = function.result, .exit = module_.NewId()};
    if (!IsVoid(function.type)) member.result = NewVariable(function.type);
    for (const Instruction& instruction : CodeOf(module_, range)) {
      if (instruction.op == Op::Label && member.start == 0) member.start = instruction.result;
      if (instruction.op == Op::Phi) phi_edges_.Add(instruction, instruction.result);
      if (instruction.op != Op::FunctionParameter) continue;
      member.parameters.push_back(instruction.result);
      registers_[instruction.result] = NewVariable(instruction.type);
    }
    numbers_[member.id] = members_.size();
    members_.push_back(std::move(member));
  }
  for (const Id entry : entries) ++members_[numbers_[entry]].calls;
  for (const Member& member : members_) {
    for (const Instruction& instruction : CodeOf(module_, member.range)) {
      if (IsMemberCall(instruction)) CountCall(instruction);
    }
  }
}

bool Weaver::IsMemberCall(const Instruction& instruction) const {
  return instruction.op == Op::FunctionCall &&
         numbers_.contains(as::FunctionCall(instruction).function());
}

bool Weaver::IsPause(const Instruction& instruction) const {
  return IsMemberCall(instruction) || IsOtherPause(instruction);
}

void Weaver::CountCall(const Instruction& call) {
  Member& callee = members_[numbers_[as::FunctionCall(call).function()]];
  ++callee.calls;
  for (size_t number = 0; number < callee.parameters.size(); ++number) {
    if (call[as::FunctionCall::kArguments + number] != callee.parameters[number])
      changing_.insert(callee.parameters[number]);
  }
}

Id Weaver::NewVariable(Id type) {
  const auto size = static_cast<uint32_t>(shapes_.Of(type).size);
  const Instruction variable = module_.Make(Op::QVariable, builder_.Pointer(), module_.NewId(),
                                            {Word(StorageClass::Function), 0, size, type, 0});
  return variables_.emplace_back(variable).result;
}

void Weaver::Begin(std::span<const Instruction> head) {
  for (const Instruction& instruction : head) flow_.Pass(instruction);
  flow_.StartBlock(module_.NewId());
  outer_code_ = std::exchange(builder_.code, {});
}

void Weaver::End() {
  for (const Member& member : members_) {
    if (!module_.Exhausted()) WriteMember(member);
  }
  for (const Member& member : members_) {
    flow_.StartBlock(member.exit);
    Dispatch(member.ways.size() > 1 ? WayBack(member.id) : 0, member.ways);
  }
  builder_.Emit(Op::FunctionEnd, 0, {});
  phi_edges_.Patch(builder_);
  outer_code_.insert(outer_code_.end(), variables_.begin(), variables_.end());
  outer_code_.insert(outer_code_.end(), builder_.code.begin(), builder_.code.end());
  builder_.code = std::move(outer_code_);
}

void Weaver::Dispatch(Id number, std::span<const Id> labels) {
  constexpr size_t kMostCases = 16383;
  if (labels.size() > kMostCases) module_.Overflow("16383 cases in one switch");
  if (module_.Exhausted()) return;
  if (labels.size() == 1) return flow_.Branch(labels.front());
  std::vector<uint32_t> operands = {number, labels.front()};
  for (uint32_t way = 1; way < labels.size(); ++way)
    operands.insert(operands.end(), {way, labels[way]});
  builder_.Emit(Op::Switch, 0, operands);
}

Id Weaver::CallMember(Id callee, Words arguments) {
  return EmitCall({.callee = callee}, arguments);
}

Id Weaver::EmitCall(Call call, Words arguments) {
  Member& callee = members_[numbers_[call.callee]];
  if (callee.calls > 1) call.way = callee.ways.size();
  Leave(call);
  for (size_t number = 0; number < std::min(arguments.size(), callee.parameters.size()); ++number) {
    const Id parameter = callee.parameters[number];
    if (call.caller == 0 || changing_.contains(parameter))
      StoreTo(builder_, registers_[parameter], arguments[number]);
  }
  flow_.Branch(callee.start);
  flow_.StartPiece(callee.ways.emplace_back(module_.NewId()));
  Resume(call);
  return callee.result != 0 ? LoadFrom(builder_, module_.TypeOf(callee.id), callee.result) : 0;
}

void Weaver::WriteMember(const Member& member) {
  crossings_ = FindCrossings(module_, member.range, [this](const Instruction& instruction) {
    return IsPause(instruction);
  });
  for (const std::vector<Id>& live : crossings_.live) {
    for (const Id value : live) {
      if (module_.Def(value).op != Op::QVariable && !registers_.contains(value))
        registers_[value] = NewVariable(module_.TypeOf(value));
    }
  }
  const FunctionView function(module_, member.range);
  size_t pause = 0;
  for (Node block = 0; block < function.size(); ++block) {
    std::vector<Id> phis;
    for (const Instruction& instruction : function.code(block)) {
      if (module_.Exhausted()) return;
      builder_.origin = instruction.origin;
      if (instruction.op == Op::Phi) {
        phis.push_back(builder_.code.emplace_back(instruction).result);
        continue;
      }
      if (IsDebugInfo(module_, instruction)) continue;
      if (instruction.op != Op::Line && instruction.op != Op::NoLine) {
        for (const Id phi : std::exchange(phis, {})) Keep(phi);
      }
      phi_edges_.Visit(instruction, [this](Id value, Id) { return Fetch(value); });
      if (IsMemberCall(instruction)) {
        WriteCall(member, instruction, crossings_.live[pause++]);
      } else if (IsOtherPause(instruction)) {
        ++pause;
        EmitOtherPause(instruction);
      } else {
        WriteInstruction(member, instruction);
      }
    }
  }
}

void Weaver::WriteCall(const Member& member, const Instruction& call, std::span<const Id> live) {
  Call made{.caller = member.id, .callee = as::FunctionCall(call).function()};
  for (const Id value : live) {
    const Op op = module_.Def(value).op;
    if (op == Op::FunctionParameter && !changing_.contains(value)) continue;
    made.live.push_back(
        {op == Op::QVariable ? value : registers_[value], crossings_.types[value], value});
  }
  Operands arguments;
  for (const Id argument : call.operands(as::FunctionCall::kArguments))
    arguments.push_back(Fetch(Untyped(module_, argument)));
  const Id result = EmitCall(std::move(made), arguments);
  if (result == 0) return;
  Undeclare(module_, call.result);
  builder_.DefineAs(call.result, result);
  Keep(call.result);
}

void Weaver::WriteInstruction(const Member& member, const Instruction& instruction) {
  if (crossings_.rederived.contains(instruction.result)) return;
  if (instruction.op == Op::QVariable) {
    variables_.push_back(module_.With(instruction, VariableOp::kInitializer, 0));
    if (const Id initializer = VariableOp(instruction).initializer)
      StoreTo(builder_, instruction.result, initializer);
  } else if (instruction.op == Op::Return || instruction.op == Op::ReturnValue) {
    if (instruction.op == Op::ReturnValue && member.result != 0)
      StoreTo(builder_, member.result,
              Fetch(Untyped(module_, as::ReturnValue(instruction).value())));
    flow_.Branch(member.exit);
  } else {
    flow_.Pass(MapIds(module_, instruction, [this](Id id) { return Fetch(id); }));
    Keep(instruction.result);
  }
}

void Weaver::Keep(Id value) {
  if (const auto found = registers_.find(value); found != registers_.end())
    StoreTo(builder_, found->second, value);
}

// A derivation is short, and leads to no other pointer than its base.
Id Weaver::Fetch(Id value) {
  Id fetched = value;
  if (const auto found = registers_.find(value); found != registers_.end()) {
    fetched = LoadFrom(builder_, module_.TypeOf(value), found->second);
  } else if (crossings_.rederived.contains(value)) {
    Instruction copy = module_.Def(value);
    copy.result = fetched = module_.NewId();
    module_.Define(copy);
    builder_.code.push_back(MapIds(module_, copy, [this](Id id) { return Fetch(id); }));
  }
  if (fetched != value && module_.Has(value, Decoration::NonUniform))
    module_.Decorate(fetched, Decoration::NonUniform);
  return fetched;
}

}  // namespace qptr::ir
