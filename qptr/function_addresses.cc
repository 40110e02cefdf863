#include "qptr/function_addresses.h"

#include "qptr/named_operands.h"

namespace qptr::ir {

IdMap<uint32_t> FunctionAddresses(const Module& module) {
  constexpr uint32_t kSpacing = 16;
  IdMap<uint32_t> of_functions, of_constants;
  for (const Instruction& global : module.globals) {
    if (global.op != Op::ConstantFunctionPointerINTEL) continue;
    uint32_t& address = of_functions[as::Unary(global).operand()];
    if (address == 0) address = kSpacing * static_cast<uint32_t>(of_functions.values().size());
    of_constants[global.result] = address;
  }
  return of_constants;
}

}  // namespace qptr::ir
