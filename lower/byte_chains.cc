#include "lower/byte_chains.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

// The operands of such a constant, after its opcode.
constexpr size_t kBase = 1, kElement = 2, kBytes = 3;

bool CountsBytes(const Module& module, const Instruction& global) {
  if (global.op != Op::SpecConstantOp || global.count != kBytes + 1) return false;
  const Op op = as::SpecConstantOp(global).opcode();
  const as::TypeInt pointee(module.Def(as::TypePointer(module.Def(global.type)).pointee()));
  return (op == Op::InBoundsPtrAccessChain || op == Op::PtrAccessChain) &&
         pointee.op == Op::TypeInt && pointee.width() == 8 &&
         ConstantValue(module, global[kElement]) == 0;
}

}  // namespace

void MendByteChains(Module& module) {
  const auto counts_bytes = [&](const Instruction& global) { return CountsBytes(module, global); };
  if (std::ranges::none_of(module.globals, counts_bytes)) return;
  for (const Instruction& global : std::exchange(module.globals, {})) {
    if (!counts_bytes(global)) {
      module.globals.push_back(global);
      continue;
    }
    const Id bytes = module.NewId();
    module.globals.push_back(module.Make(global.op, global.type, bytes,
                                         {Word(Op::Bitcast), global[kBase]}, global.origin));
    module.globals.push_back(module.Make(
        global.op, global.type, global.result,
        {Word(as::SpecConstantOp(global).opcode()), bytes, global[kBytes]}, global.origin));
  }
}

}  // namespace qptr::ir
