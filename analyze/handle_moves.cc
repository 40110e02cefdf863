#include "analyze/handle_moves.h"

#include <algorithm>

#include "analyze/leaves.h"
#include "qptr/grammar.h"
#include "qptr/graph.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/positions.h"

namespace qptr::ir {
namespace {

// Every valid shader with an image is scanned, and most of its instructions end here.
bool MattersWithoutHandleResult(Op op) {
  const bool is_of_image = ClassOf(op) == OpClass::kImage;
  return IsOneOf<Op::QStore, Op::QVariable, Op::Label, Op::Function, Op::FunctionCall,
                 Op::ReturnValue, Op::ImageTexelPointer>(op) ||
         is_of_image;
}

}  // namespace

HandleMoves::HandleMoves(const Module& module, const Pointers& pointers) {
  if (module.HasPhysicalPointers() || !FindTypes(module)) return;
  for (const Instruction& global : module.globals) {
    if (global.op == Op::QVariable || Holds(global.type)) Visit(module, pointers, global);
  }
  const Positions positions(module.code, [&](const Instruction& at) {
    const bool matters = MattersWithoutHandleResult(at.op);
    return Holds(at.type) || matters;
  });
  for (const uint32_t at : positions) Visit(module, pointers, module.code[at]);
}

bool HandleMoves::FindTypes(const Module& module) {
  // With this capability a handle is a value like any other.
  if (module.Has(Capability::BindlessTextureNV)) return false;
  for (const Instruction& global : module.globals) {
    if (!IsOneOf<Op::TypeImage, Op::TypeSampler, Op::TypeSampledImage,
                 Op::TypeAccelerationStructureKHR>(global.op))
      continue;
    holds_.resize(module.bound());
    holds_[global.result] = true;
  }
  if (holds_.empty()) return false;
  // Globals may be in any order.
  std::vector<Id> pending;
  std::vector<Edge> parts;
  const Positions composites =
      PositionsOf<Op::TypeStruct, Op::TypeArray, Op::TypeRuntimeArray>(module.globals);
  for (const uint32_t at : composites) {
    const Instruction& type = module.globals[at];
    if (std::ranges::any_of(type.operands(), [&](Id part) { return Holds(part); }))
      pending.push_back(type.result);
  }
  if (pending.empty()) return true;
  for (const uint32_t at : composites) {
    for (const Id part : module.globals[at].operands())
      parts.push_back({part, module.globals[at].result});
  }
  std::ranges::sort(parts, {}, &Edge::from);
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
