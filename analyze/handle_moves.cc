#include "analyze/handle_moves.h"

#include <algorithm>

#include "analyze/leaves.h"
#include "qptr/grammar.h"
#include "qptr/graph.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

// Every valid shader with an image is scanned, and most of its instructions end here.
bool MattersWithoutHandleResult(Op op) {
  return op == Op::QStore || op == Op::QVariable || op == Op::Label || op == Op::Function ||
         op == Op::FunctionCall || op == Op::ReturnValue || op == Op::ImageTexelPointer ||
         ClassOf(op) == OpClass::kImage;
}

}  // namespace

HandleMoves::HandleMoves(const Module& module, const Pointers& pointers) {
  if (module.HasPhysicalPointers() || !FindTypes(module)) return;
  for (const Instruction& global : module.globals) {
    if (global.op == Op::QVariable || Holds(global.type)) Visit(module, pointers, global);
  }
  for (const Instruction& instruction : module.code) {
    if (Holds(instruction.type) || MattersWithoutHandleResult(instruction.op))
      Visit(module, pointers, instruction);
  }
}

bool HandleMoves::FindTypes(const Module& module) {
  // With this capability a handle is a value like any other.
  if (module.Has(Capability::BindlessTextureNV)) return false;
  std::vector<Id> pending;
  for (const Instruction& global : module.globals) {
    if (global.type == 0 && IsHandleType(module, global.result)) pending.push_back(global.result);
  }
  if (pending.empty()) return false;
  // Globals may be in any order.
  std::vector<Edge> parts;
  for (const Instruction& type : module.globals) {
    if (type.op != Op::TypeStruct && type.op != Op::TypeArray && type.op != Op::TypeRuntimeArray)
      continue;
    for (const Id part : type.operands()) {
      const Op op = module.Def(part).op;
      if (op != Op::TypeVector && op != Op::TypeFloat && op != Op::TypeInt && IsType(op))
        parts.push_back({part, type.result});
    }
  }
  std::ranges::sort(parts, {}, &Edge::from);
  holds_.resize(module.bound());
  while (!pending.empty()) {
    const Id type = pending.back();
    pending.pop_back();
    if (holds_[type]) continue;
    holds_[type] = true;
    for (const Edge& edge : std::ranges::equal_range(parts, type, {}, &Edge::from))
      pending.push_back(edge.to);
  }
  return true;
}

void HandleMoves::Move(Id value) {
  webs_.Join(0, value);
  any_ = true;
}

void HandleMoves::Visit(const Module& module, const Pointers& pointers,
                        const Instruction& instruction) {
  const Id result = instruction.result;
  const auto holds = [&](Id value) { return Holds(module.TypeOf(value)); };
  const auto is_linked = [&](Id id) { return module.Has(id, Decoration::LinkageAttributes); };
  const auto join_operands = [&](Id web) {
    ForEachId(module, instruction, [&](size_t, Id id) {
      if (holds(id)) web == 0 ? Move(id) : webs_.Join(id, web);
    });
  };
  switch (instruction.op) {
    case Op::Label:
      block_ = result;
      return;
    case Op::Function:
      function_ = result;
      if (holds(result) && !is_linked(result)) Move(result);
      return;
    case Op::FunctionParameter:
      if (holds(result) && !IsHandleType(module, instruction.type) && !is_linked(function_))
        Move(result);
      return;
    case Op::FunctionCall:
      if (is_linked(as::FunctionCall(instruction).function())) return;
      if (holds(result)) Move(result);
      for (size_t operand = as::FunctionCall::kArguments; operand < instruction.count; ++operand) {
        const Id argument = instruction[operand];
        if (!holds(argument)) continue;
        if (blocks_.contains(argument)) Move(argument);
        if (const Id parameter = pointers.calls.Parameter(instruction, operand))
          webs_.Join(argument, parameter);
      }
      return;
    case Op::QVariable: {
      const VariableOp variable(instruction);
      any_ |= IsLocalClass(variable.storage) && Holds(variable.declared);
      return;
    }
    case Op::QLoad:
      if (Holds(instruction.type) && !(IsHandleType(module, instruction.type) &&
                                       IsDescriptor(pointers, as::QLoad(instruction).pointer()))) {
        Move(result);
      }
      return;
    case Op::ReturnValue:
      if (!is_linked(function_)) join_operands(0);
      return;
    case Op::QStore:
      if (holds(as::QStore(instruction).value())) Move(as::QStore(instruction).value());
      return;
    case Op::ImageTexelPointer:
      return join_operands(0);
    case Op::SampledImage:
      blocks_[result] = block_;
      return join_operands(result);
    case Op::Image:
    case Op::CopyObject:
      if (Holds(instruction.type)) join_operands(result);
      break;
    case Op::Phi:
    case Op::Select:
    case Op::Undef:
    case Op::ConstantNull:
    case Op::ConstantComposite:
    case Op::CopyLogical:
    case Op::CompositeConstruct:
    case Op::CompositeConstructReplicateEXT:
    case Op::CompositeExtract:
    case Op::CompositeInsert:
      if (!Holds(instruction.type)) return;
      Move(result);
      return join_operands(0);
    default:
      break;
  }
  if (ClassOf(instruction.op) != OpClass::kImage) return;
  const Id image = as::Unary(instruction).operand();
  if (blocks_.ValueOr(image, block_) != block_) Move(image);
}

}  // namespace qptr::ir
