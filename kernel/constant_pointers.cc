#include "kernel/constant_pointers.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "qptr/builder.h"
#include "qptr/default_values.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

class ConstantLowerer {
 public:
  ConstantLowerer(Module& module, Shapes& shapes, Reporter& reporter)
      : module_(module), builder_(module), shapes_(shapes), reporter_(reporter) {}

  void Run() {
    builder_.Pointer();
    for (const Instruction& global : module_.globals) {
      builder_.origin = global.origin;
      if (global.op != Op::SpecConstantOp || !Lower(as::SpecConstantOp(global)))
        builder_.code.push_back(global);
    }
    module_.globals = std::exchange(builder_.code, {});
  }

 private:
  Id Advance(Id pointer, Id index, int64_t stride) {
    return builder_.Step(pointer, index, static_cast<uint32_t>(stride));
  }

  // `operands` are the base and the indices. False if they do not fit the type.
  bool LowerChain(Id result, Id type, Words operands, bool has_element) {
    const auto is_index = [&](Id id) { return module_.Def(module_.TypeOf(id)).op == Op::TypeInt; };
    if (operands.size() < (has_element ? 2 : 1) || !IsPointer(module_, operands.front()) ||
        !IsPointer(module_, result) || !std::ranges::all_of(operands.subspan(1), is_index)) {
      return false;
    }
    Id pointer = operands.front();
    if (type == 0) type = as::QDeclared(module_.Def(DeclaredType(module_, pointer))).pointee();
    const Shape* shape = &shapes_.Of(type);
    if (has_element) pointer = Advance(pointer, operands[1], shape->size);
    for (const Id index : operands.subspan(has_element ? 2 : 1)) {
      if (shape->IsSequence()) {
        pointer = Advance(pointer, index, shape->stride);
        shape = shape->element;
        continue;
      }
      const int64_t member = ConstantValue(module_, index).value_or(-1);
      if (member < 0 || std::cmp_greater_equal(member, shape->fields.size())) return false;
      pointer = builder_.Offset(pointer, shape->fields[member].offset);
      shape = shape->fields[member].shape;
    }
    builder_.EmitAs(result, Op::QOffset, builder_.Pointer(), {pointer, 0, 0});
    return true;
  }

  bool LowerCast(const Instruction& cast, Id operand) {
    const bool from_pointer = IsPointer(module_, operand);
    const bool to_pointer = IsPointer(module_, cast.result);
    if (from_pointer && to_pointer) {
      builder_.EmitAs(cast.result, Op::QOffset, cast.type, {operand, 0, 0});
    } else if (from_pointer || to_pointer) {
      builder_.EmitAs(cast.result, from_pointer ? Op::QToAddress : Op::QFromAddress, cast.type,
                      {operand});
    }
    return from_pointer || to_pointer;
  }

  // False if the constant is not about pointers.
  bool Lower(const as::SpecConstantOp& constant) {
    const Words operands = constant.operands(1);
    const Id first = operands.empty() ? 0 : operands.front();
    bool fits = false;
    switch (const Op op = constant.opcode()) {
      case Op::Bitcast:
        return LowerCast(constant, first);
      case Op::PtrCastToGeneric:
      case Op::GenericCastToPtr:
      case Op::ConvertPtrToU:
      case Op::ConvertUToPtr:
        fits = LowerCast(constant, first);
        break;
      case Op::AccessChain:
      case Op::InBoundsAccessChain:
      case Op::PtrAccessChain:
      case Op::InBoundsPtrAccessChain:
        fits = LowerChain(constant.result, 0, operands,
                          op == Op::PtrAccessChain || op == Op::InBoundsPtrAccessChain);
        break;
      case Op::UntypedAccessChainKHR:
      case Op::UntypedInBoundsAccessChainKHR:
      case Op::UntypedPtrAccessChainKHR:
      case Op::UntypedInBoundsPtrAccessChainKHR:
        fits = LowerChain(
            constant.result, first, constant.operands(2),
            op == Op::UntypedPtrAccessChainKHR || op == Op::UntypedInBoundsPtrAccessChainKHR);
        break;
      default:
        return false;
    }
    if (!fits)
      reporter_.Error(Problem::kMalformed, constant,
                      "the operands do not fit this expression on a pointer");
    return fits;
  }

  Module& module_;
  Builder builder_;
  Shapes& shapes_;
  Reporter& reporter_;
};

bool HasConstantExpressions(const Module& module) {
  return std::ranges::find(module.globals, Op::SpecConstantOp, &Instruction::op) !=
         module.globals.end();
}

}  // namespace

void FoldIntegers(Module& module) {
  if (!HasConstantExpressions(module)) return;
  std::vector<bool> is_fixed(module.bound());
  for (Instruction& global : module.globals) {
    const as::TypeInt type(module.Def(global.type));
    if (type.op != Op::TypeInt || type.width() > 64) continue;
    bool fixed =
        global.op == Op::Constant || global.op == Op::ConstantNull ||
        (global.op == Op::SpecConstantOp && as::SpecConstantOp(global).opcode() != Op::Bitcast);
    ForEachId(module, global, [&](size_t, Id id) { fixed = fixed && is_fixed[id]; });
    is_fixed[global.result] = fixed;
    if (!fixed || global.op != Op::SpecConstantOp) continue;
    const uint64_t value = DefaultValue(module, global.result);
    const uint32_t words[] = {static_cast<uint32_t>(value), static_cast<uint32_t>(value >> 32)};
    global = module.Make(Op::Constant, global.type, global.result,
                         Words(words, type.width() > 32 ? 2 : 1), global.origin);
  }
}

void LowerConstantPointers(Module& module, Shapes& shapes, Reporter& reporter) {
  if (HasConstantExpressions(module)) ConstantLowerer(module, shapes, reporter).Run();
}

}  // namespace qptr::ir
