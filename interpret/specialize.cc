#include "interpret/specialize.h"

#include <algorithm>
#include <optional>

#include "absl/numeric/int128.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "interpret/value.h"
#include "qptr/named_operands.h"
#include "qptr/shape.h"

namespace qptr::interpret {
namespace {

using ir::Instruction;
using ir::Op;

std::optional<uint64_t> ParseBits(const Instruction& type, const std::string& text) {
  const uint32_t width = ir::as::TypeInt(type).width();
  if (width == 0 || width > 64) return std::nullopt;
  if (double real = 0; type.op == Op::TypeFloat && absl::SimpleAtod(text, &real)) {
    return EncodeFloat(real, width);
  }
  absl::int128 integer = 0;
  const absl::int128 range = absl::int128(1) << static_cast<int>(width);
  if (type.op != Op::TypeInt || !absl::SimpleAtoi(text, &integer) || integer >= range ||
      integer < -range / 2) {
    return std::nullopt;
  }
  const uint64_t bits = absl::Int128Low64(integer);
  return ir::as::TypeInt(type).signedness() != 0 ? SignExtend(bits, width) : Truncate(bits, width);
}

bool SetDefault(ir::Module& module, Instruction& constant, const std::string& text) {
  if (constant.op != Op::SpecConstant) {
    bool value = false;
    if (!absl::SimpleAtob(text, &value)) return false;
    constant.op = value ? Op::SpecConstantTrue : Op::SpecConstantFalse;
  } else {
    const std::optional<uint64_t> bits = ParseBits(module.Def(constant.type), text);
    if (!bits) return false;
    constant = module.With(constant, 0, static_cast<uint32_t>(*bits));
    if (constant.count > 1) constant = module.With(constant, 1, static_cast<uint32_t>(*bits >> 32));
  }
  module.Define(constant);
  return true;
}

// Lowering leaves a variable such a type only if its offsets are nominal.
bool HasNominalOffsets(const ir::Module& module) {
  ir::Shapes shapes(module);
  const auto is_nominal = [&](const Instruction& variable) {
    if (variable.op != Op::QVariable) return false;
    const ir::VariableOp operands(variable);
    const ir::Shape& shape = shapes.Of(operands.declared);
    const ir::Shape& rest = shape.length != 0 ? *shape.element : shape;
    return rest.specialized && !rest.has_handle && !ir::IsBufferClass(operands.storage);
  };
  return std::ranges::any_of(module.globals, is_nominal) ||
         std::ranges::any_of(module.code, is_nominal);
}

}  // namespace

ir::Diagnostics Specialize(ir::Module& module, const Specialization& values) {
  if (!values.empty() && HasNominalOffsets(module)) {
    return {{.message = "the IR has offsets that hold only for the default lengths of its arrays",
             .hint = "specialize the SPIR-V module that it was lowered from"}};
  }
  for (Instruction& constant : module.globals) {
    if (constant.op != Op::SpecConstant && constant.op != Op::SpecConstantTrue &&
        constant.op != Op::SpecConstantFalse) {
      continue;
    }
    const std::optional<uint32_t> id = module.Find(constant.result, ir::Decoration::SpecId);
    const auto value = id ? values.find(*id) : values.end();
    if (value != values.end() && !SetDefault(module, constant, value->second)) {
      return {{.message = absl::StrCat("'", value->second,
                                       "' is no value of specialization constant ", *id)}};
    }
  }
  return {};
}

}  // namespace qptr::interpret
