// Internal: tests of opcodes as tables, so that a scan of code takes no branch for them.

#ifndef QPTR_QPTR_OP_TABLE_H_
#define QPTR_QPTR_OP_TABLE_H_

#include <array>
#include <bit>
#include <cstddef>
#include <span>

#include "qptr/grammar.h"
#include "qptr/module.h"
#include "qptr/positions.h"

namespace qptr::ir {

// Each known opcode has its own slot, and any other number still has one.
inline constexpr size_t kOpSlots = std::bit_ceil<size_t>(grammar::kOpcodeEnd);
constexpr size_t SlotOf(Op op) { return Word(op) % kOpSlots; }

// What `kOf` says of an opcode, from a table that is made once in a process.
template <auto kOf>
class OpTable {
 public:
  const auto& operator()(Op op) const { return table_[SlotOf(op)]; }

 private:
  using Table = std::array<decltype(kOf(Op::Nop)), kOpSlots>;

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
