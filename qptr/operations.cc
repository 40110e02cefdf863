#include "qptr/operations.h"

#include <algorithm>
#include <numeric>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

using Mask = spv::MemoryAccessMask;

MemoryOperands MemoryOperands::Parse(Words words) {
  MemoryOperands parsed;
  if (words.empty()) return parsed;
  if (words.size() == 2 && words[0] == Word(Mask::Aligned))
    return {.alignment = LowestBit(words[1])};
  size_t next = 1;
  const auto argument = [&](Mask bit) {
    return (words[0] & Word(bit)) != 0 && next < words.size() ? words[next++] : 0;
  };
  parsed.mask = words[0] & ~Word(Mask::Aligned);
  parsed.alignment = LowestBit(argument(Mask::Aligned));  // The power of two that it implies.
  parsed.available = argument(Mask::MakePointerAvailable);
  parsed.visible = argument(Mask::MakePointerVisible);
  parsed.alias_scope = argument(Mask::AliasScopeINTELMask);
  parsed.no_alias = argument(Mask::NoAliasINTELMask);
  return parsed;
}

MemoryOperands MemoryOperands::ForRead() const {
  MemoryOperands kept = *this;
  kept.mask &= ~Word(Mask::MakePointerAvailable);
  kept.available = 0;
  return kept;
}

MemoryOperands MemoryOperands::ForWrite() const {
  MemoryOperands kept = *this;
  kept.mask &= ~Word(Mask::MakePointerVisible);
  kept.visible = 0;
  return kept;
}

MemoryOperands MemoryOperands::ForPrivate() const {
  MemoryOperands kept = ForRead().ForWrite();
  kept.mask &= ~Word(Mask::NonPrivatePointer);
  return kept;
}

MemoryOperands MemoryOperands::At(int64_t offset) const {
  MemoryOperands moved = *this;
  if (alignment != 0) moved.alignment = std::gcd(alignment, static_cast<uint32_t>(offset));
  return moved;
}

Access AsAccess(const Module& module, const Instruction& instruction) {
  Access access;
  access.pointer = as::PointerUse(instruction).pointer();
  access.type = instruction.type;
  switch (instruction.op) {
    case Op::QLoad:
    case Op::QStore: {
      access.writes = instruction.op == Op::QStore;
      const size_t layout = access.writes ? 2 : 1;
      access.kind = access.writes ? Access::kStore : Access::kLoad;
      if (access.writes) access.type = module.TypeOf(as::QStore(instruction).value());
      access.matrix_stride = instruction[layout];
      access.flags = instruction[layout + 1];
      access.memory = MemoryOperands::Parse(instruction.operands(layout + 2));
      return access;
    }
    case Op::QLength:
      access.kind = Access::kLength;
      access.type = 0;
      return access;
    case Op::QTyped:
      access.kind = Access::kTyped;
      access.type = as::QTyped(instruction).pointee();
      access.flags = as::QTyped(instruction).access_flags();
      return access;
    default:
      access.kind = Access::kAtomic;
      access.writes = instruction.op != Op::AtomicLoad;
      if (instruction.op == Op::AtomicStore)
        access.type = module.TypeOf(as::AtomicStore(instruction).value());
      return access;
  }
}

bool RunsOn(Op op) {
  switch (op) {
    case Op::CooperativeMatrixLoadKHR:
    case Op::CooperativeMatrixStoreKHR:
    case Op::CooperativeMatrixLoadNV:
    case Op::CooperativeMatrixStoreNV:
    case Op::SubgroupBlockReadINTEL:
    case Op::SubgroupBlockWriteINTEL:
      return true;
    default:
      return false;
  }
}

std::optional<size_t> RunStrideOperand(Op op) {
  if (op == Op::CooperativeMatrixLoadKHR) return 2;
  if (op == Op::CooperativeMatrixStoreKHR) return 3;
  return std::nullopt;
}

std::optional<int64_t> ConstantValue(const Module& module, Id id) {
  const Instruction constant = module.Def(id);
  if (constant.op != Op::Constant && constant.op != Op::ConstantNull) return std::nullopt;
  const as::TypeInt type(module.Def(constant.type));
  if (type.op != Op::TypeInt) return std::nullopt;
  const uint32_t unused_bits = 64 - std::clamp(type.width(), 1U, 64U);
  const uint64_t bits = as::Scalar(constant).bits();
  return static_cast<int64_t>(bits << unused_bits) >> unused_bits;
}

Id DeclaredType(const Module& module, Id value) {
  Id declared = 0;
  module.ForEachOwnAnnotation(value, [&](const Instruction& annotation) {
    if (annotation.op == Op::QDeclare) declared = as::QDeclare(annotation).declared();
  });
  return declared;
}

bool IsBufferClass(StorageClass storage) {
  return storage == StorageClass::StorageBuffer || storage == StorageClass::Uniform ||
         storage == StorageClass::PushConstant || storage == StorageClass::ShaderRecordBufferKHR;
}

}  // namespace qptr::ir
