// Internal: tests of opcodes as tables, so that a scan of code takes no branch for them.

#ifndef QPTR_QPTR_OP_TABLE_H_
#define QPTR_QPTR_OP_TABLE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "qptr/grammar.h"
#include "qptr/module.h"
#include "qptr/positions.h"

namespace qptr::ir {

// What `kOf` says of an opcode, from a table that is made once in a process.
template <auto kOf>
class OpTable {
 public:
  auto operator()(Op op) const { return table_[std::min<size_t>(Word(op), grammar::kOpcodeEnd)]; }

 private:
  using Table = std::array<decltype(kOf(Op::Nop)), grammar::kOpcodeEnd + 1>;

  static Table Make() {
    Table table = {};
    for (size_t opcode = 0; opcode < grammar::kOpcodeEnd; ++opcode) {
      const auto op = static_cast<Op>(opcode);
      if (grammar::InfoOf(op).known) table[opcode] = kOf(op);
    }
    return table;
  }
  static const Table& Shared() {
    static const Table table = Make();
    return table;
  }

  const Table& table_ = Shared();
};

// The instructions whose opcodes pass `kTest`.
template <bool (*kTest)(Op)>
Positions PositionsWhere(std::span<const Instruction> section) {
  return {section, [passes = OpTable<kTest>()](const Instruction& at) { return passes(at.op); }};
}

}  // namespace qptr::ir

#endif  // QPTR_QPTR_OP_TABLE_H_
