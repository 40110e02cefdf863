#include "kernel/constant_bytes.h"

#include <algorithm>
#include <span>

namespace qptr::ir {
namespace {

// Recurses as deep as the shape.
bool Write(Module& module, const Shape& shape, Id id, std::span<char> bytes) {
  const Instruction constant = module.Def(id);
  module.CountGrowth(1);
  if (module.Exhausted() || shape.extent > std::ssize(bytes)) return false;
  switch (constant.op) {
    case Op::Undef:
    case Op::ConstantNull:
    case Op::ConstantFalse:
      return true;
    case Op::ConstantTrue:
      if (!bytes.empty()) bytes.front() = 1;
      return true;
    case Op::Constant:
      for (int64_t at = 0; at < shape.extent; ++at)
        bytes[at] = static_cast<char>(constant[at / 4] >> at % 4 * 8);
      return true;
    case Op::ConstantComposite:
      for (uint32_t number = 0; number < std::min<uint32_t>(constant.count, shape.parts());
           ++number) {
        const auto [offset, part] = shape.Part(number);
        if (!Write(module, *part, constant[number],
                   bytes.subspan(std::min<size_t>(offset, bytes.size())))) {
          return false;
        }
      }
      return true;
    default:
      return false;
  }
}

}  // namespace

std::optional<std::string> BytesOfConstant(Module& module, Shapes& shapes, Id constant) {
  const Shape& shape = shapes.Of(module.TypeOf(constant));
  module.CountGrowth(shape.size / sizeof(Instruction));
  if (module.Exhausted()) return std::nullopt;
  std::string bytes(shape.size, '\0');
  if (!Write(module, shape, constant, bytes)) return std::nullopt;
  return bytes;
}

}  // namespace qptr::ir
