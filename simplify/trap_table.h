// The table that says what the code in a trap buffer means. It is OpString instructions, which
// Vulkan ignores.

#ifndef QPTR_SIMPLIFY_TRAP_TABLE_H_
#define QPTR_SIMPLIFY_TRAP_TABLE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// The first operand of qptr.trap.
enum class TrapKind : uint8_t {
  kAbort = 1,
  kStackOverflow = 2,
  kOutOfBounds = 3,
  kNull = 4,
  kMisaligned = 5,
};

// A number that is no kind's stands for an abort.
TrapKind TrapKindOf(uint32_t number);
// Such as "abort" or "stack-overflow".
std::string_view TrapKindName(TrapKind kind);

// A qptr.trap, in no section yet. A very long message is cut.
Instruction MakeTrap(Module& module, TrapKind kind, std::string_view message, uint32_t origin);

// The buffer has two words, which the host clears: the first trap's code, and then its kind.
inline constexpr uint32_t kTrapBufferBytes = 8;

struct TrapSite {
  uint32_t code = 0;  // From 1.
  TrapKind kind = TrapKind::kAbort;
  std::string message;
  std::string file;  // Empty if the input has no source line for it.
  uint32_t line = 0;
};

struct TrapTable {
  Descriptor buffer;
  std::vector<TrapSite> sites;
};

// Of a module at any stage. Nothing if it writes no trap buffer.
std::optional<TrapTable> ReadTrapTable(const Module& module);

void WriteTrapTable(const TrapTable& table, Module& module);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_TRAP_TABLE_H_
