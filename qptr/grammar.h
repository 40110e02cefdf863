// What SPIR-V's grammar and qptr.grammar.json say about instructions and their operands.

#ifndef QPTR_QPTR_GRAMMAR_H_
#define QPTR_QPTR_GRAMMAR_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "qptr/grammar_tables.h"
#include "qptr/module.h"
#include "qptr/operands.h"

namespace qptr::ir {

// As in text, such as "OpLoad" or "qptr.load". Empty for an unknown opcode.
inline std::string_view OpName(Op op) { return grammar::Text(grammar::InfoOf(op).name); }

// The grammar's class of an instruction, such as kArithmetic.
inline OpClass ClassOf(Op op) { return grammar::InfoOf(op).op_class; }

// Whether the result is a type. OpTypeForwardPointer has no result.
inline bool IsType(Op op) { return grammar::InfoOf(op).is_type; }

// Whether the result is a constant or a specialization constant. OpUndef is neither.
inline bool IsConstant(Op op) { return grammar::InfoOf(op).is_constant; }

inline bool IsTerminator(Op op) {
  return IsOneOf<Op::Branch, Op::BranchConditional, Op::Switch, Op::Kill, Op::Return,
                 Op::ReturnValue, Op::Unreachable, Op::TerminateInvocation,
                 Op::IgnoreIntersectionKHR, Op::TerminateRayKHR, Op::EmitMeshTasksEXT,
                 Op::AbortKHR>(op);
}

std::string_view StorageClassName(StorageClass storage_class);

// The oldest SPIR-V version that has the module's instructions and enumerants, given its
// extensions.
uint32_t MinimumVersion(const Module& module);

// The words taken by the mask that `words` starts with and its arguments; never more than it has.
size_t MemoryAccessLength(Words words);

enum class ExtSet : uint8_t {
  kGlsl,
  kOpenCl,
  kDebugInfo,    // Any of the three sets of debug information.
  kNonSemantic,  // Any other non-semantic set.
  kOther,
};
ExtSet SetOf(const Module& module, Id import);

// Calls `visit(size_t index, Id id)` for each operand that is an id other than 0. The result and
// its type are not operands.
template <typename Visit>
void ForEachId(const Module& module, const Instruction& instruction, Visit visit) {
  const Instruction copy = instruction;  // `visit` may replace the original.
  const grammar::OpInfo& info = grammar::InfoOf(copy.op);
  if (copy.count <= info.fixed_words || grammar::IsOnlyAligned(copy, info)) {
    return info.ForEachMaskedWord(copy.count, [&](size_t index) {
      if (copy.words[index] != 0) visit(index, copy.words[index]);
    });
  }
  grammar::WalkIds(module, copy, [&](size_t index, Id id) { visit(index, id); });
}

// The instruction with each id operand replaced by `map(Id id)`, and defined anew if
// that changes it.
template <typename Map>
Instruction MapIds(Module& module, const Instruction& instruction, Map map) {
  const Instruction copy = instruction;
  uint32_t* words = nullptr;
  ForEachId(module, copy, [&](size_t index, Id id) {
    const Id mapped = map(id);
    if (mapped == id) return;
    if (words == nullptr) words = module.NewWords(copy.operands());
    words[index] = mapped;
  });
  if (words == nullptr) return copy;
  const Instruction made{copy.op, copy.count, copy.type, copy.result, copy.origin, words};
  module.Define(made);
  return made;
}

}  // namespace qptr::ir

#endif  // QPTR_QPTR_GRAMMAR_H_
