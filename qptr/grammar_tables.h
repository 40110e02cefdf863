// Internal: the tables that generate_grammar.cc writes. They hold offsets and no pointers, so that
// they cost nothing at start-up.

#ifndef QPTR_QPTR_GRAMMAR_TABLES_H_
#define QPTR_QPTR_GRAMMAR_TABLES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "qptr/op.h"

namespace qptr::ir::grammar {

// How an operand is written in words.
enum class Encoding : uint8_t {
  kEnd,  // Of a list of operands.
  kId,
  kIdOrNone,
  kInteger,
  kSigned64,
  kFloat,
  kString,
  kNumber,  // Of the result's type or, in OpSwitch, the selector's.
  kExtInstruction,
  kOpcode,
  kEnum,
  kMask,
};

struct OperandInfo {
  Encoding encoding;
  bool is_required;
  int8_t step;          // To the next in its list: 0 if it repeats, and -1 at the end of a pair.
  uint8_t enumeration;  // Of an enum or mask.
};

// An instruction or enumerant exists from SPIR-V 1.`minor` on, and before that with an extension.
struct Availability {
  uint32_t extensions : 24;  // In kText, with spaces between them.
  uint32_t minor : 8;
};

struct alignas(32) OpInfo {
  // With at most `fixed_words` operand words, bit i of `id_mask` says whether word i is an id, and
  // the last bit stands for all later words.
  uint32_t id_mask;
  uint16_t fixed_words;
  // Any `min_words` to `plain_words` words fit the grammar, if the ids among them are not zero.
  uint16_t min_words;
  uint16_t plain_words;
  Op op;
  uint16_t operands;  // In kOperands.
  bool known;
  bool has_type;
  bool has_result;
  bool is_type;
  bool is_constant;
  OpClass op_class;
  uint32_t name;  // In kText.
  Availability availability;

  // Calls `visit(size_t index)` for each of the first `count` words that `id_mask` has for an id.
  template <typename Visit>
  void ForEachMaskedWord(size_t count, Visit visit) const {
    auto rest = static_cast<int32_t>(id_mask);  // Signed, so that shifting repeats the last bit.
    for (size_t index = 0; index < count && rest != 0; ++index, rest >>= 1) {
      if ((rest & 1) != 0) visit(index);
    }
  }
};

// An enumerant, or an instruction of an extended set.
struct Enumerant {
  uint32_t value;
  uint32_t name;        // In kText.
  uint32_t parameters;  // In kOperands.
  Availability availability;
};

// A run of kEnumerants: `count` of them sorted by value, and then their aliases.
struct Enumeration {
  uint32_t name;  // In kText.
  uint16_t first;
  uint16_t count;
  uint16_t aliases;
};

// The extended instruction sets that have a grammar, which are the first enumerations.
enum class SetGrammar : uint8_t {
  kGlsl,
  kOpenCl,
  kDebugInfo,
  kOpenClDebugInfo,
  kShaderDebugInfo,
  kNone,
};

extern const char kText[];             // Strings that end in NUL.
extern const OperandInfo kOperands[];  // Lists that end in Encoding::kEnd. The first is empty.
extern const Enumerant kEnumerants[];
extern const Enumeration kEnumerations[];
extern const OpInfo kOps[];  // The first stands for unknown opcodes. Aliases have their own.
extern const size_t kOpCount;
extern const uint16_t kOpIndex[kOpcodeEnd];  // In kOps.

inline std::string_view Text(uint32_t offset) { return &kText[offset]; }

inline const OpInfo& InfoOf(Op op) {
  const auto opcode = static_cast<uint16_t>(op);
  return kOps[opcode < kOpcodeEnd ? kOpIndex[opcode] : 0];
}

// Null if the enumeration has no such value.
inline const Enumerant* FindEnumerant(uint16_t enumeration, uint32_t value) {
  const Enumeration& run = kEnumerations[enumeration];
  const std::span<const Enumerant> all(&kEnumerants[run.first], run.count);
  if (value < all.size() && all[value].value == value) return &all[value];
  const auto found = std::ranges::lower_bound(all, value, {}, &Enumerant::value);
  return found != all.end() && found->value == value ? &*found : nullptr;
}

}  // namespace qptr::ir::grammar

#endif  // QPTR_QPTR_GRAMMAR_TABLES_H_
