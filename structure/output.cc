#include "structure/output.h"

#include <algorithm>

#include "qptr/named_operands.h"

namespace qptr::ir::structure {

bool Output::MixesPointersAndNumbers() {
  if (mixes_) return *mixes_;
  const Module& module = builder.module();
  const auto has_pointer = [&](Id value) {
    return value != 0 && shapes.Of(module.TypeOf(value)).has_pointer;
  };
  const auto mixes = [&](const Instruction& instruction) {
    switch (instruction.op) {
      case Op::QLoad:
      case Op::ConstantNull:  // A step from null is an address.
        return shapes.Of(instruction.type).has_pointer;
      case Op::QStore:
        return has_pointer(as::QStore(instruction).value());
      case Op::QVariable:
        return has_pointer(as::QVariable(instruction).initializer());
      default:
        return IsOneOf<Op::QToAddress, Op::QFromAddress, Op::QDifference, Op::QHolds>(
            instruction.op);
    }
  };
  mixes_ = std::ranges::any_of(module.globals, mixes) || std::ranges::any_of(module.code, mixes);
  return *mixes_;
}

}  // namespace qptr::ir::structure
