#include "structure/output.h"

#include <algorithm>
#include <cstddef>

#include "qptr/named_operands.h"

namespace qptr::ir::structure {

Id Output::Number(uint32_t value) {
  constexpr size_t kUsualNumbers = 128;
  const Id type = builder.Uint();
  if (value >= numbers_.size()) {
    // The table doubles, so the globals are searched only a few times.
    numbers_.resize(size_t{2} * value + kUsualNumbers);
    for (const Instruction& global : builder.module().globals) {
      if (global.type != type || global.op != Op::Constant || global.count != 1) continue;
      const uint32_t known = as::Scalar(global).low_word();
      if (known < numbers_.size() && numbers_[known] == 0) numbers_[known] = global.result;
    }
  }
  Id& number = numbers_[value];
  if (number == 0) number = builder.NewGlobal(Op::Constant, type, Words(&value, 1));
  return number;
}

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
