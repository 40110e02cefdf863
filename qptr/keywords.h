// Internal: finds the grammar's operations and enumerants by their names in text.

#ifndef QPTR_QPTR_KEYWORDS_H_
#define QPTR_QPTR_KEYWORDS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "qptr/op.h"

namespace qptr::ir::grammar {

// By a name such as "OpLoad" or "qptr.load".
std::optional<Op> OpNamed(std::string_view name);

// An enumerant, or an instruction of an extended set.
std::optional<uint32_t> EnumerantNamed(uint16_t enumeration, std::string_view name);

// The bits of a mask such as "Volatile|Aligned", each of which `find_bit` reads.
using FindBit = std::optional<uint32_t> (*)(uint16_t enumeration, std::string_view name);
std::optional<uint32_t> MaskNamed(uint16_t enumeration, std::string_view names,
                                  FindBit find_bit = EnumerantNamed);

}  // namespace qptr::ir::grammar

#endif  // QPTR_QPTR_KEYWORDS_H_
