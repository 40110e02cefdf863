// Variables and accesses taken apart, and classes of instructions.

#ifndef QPTR_QPTR_OPERATIONS_H_
#define QPTR_QPTR_OPERATIONS_H_

#include <cstdint>
#include <optional>

#include "qptr/grammar.h"
#include "qptr/module.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

// How the matrices of a struct member lie. A stride of zero is the type's own layout.
struct MatrixLayout {
  uint32_t stride = 0;
  bool row_major = false;

  bool operator==(const MatrixLayout&) const = default;
};

// The bits of AccessFlags and VariableFlags.
inline constexpr uint32_t kRowMajorAccess = 1, kByteAccess = 2, kCoherentAccess = 4,
                          kVolatileAccess = 8, kRunAccess = 16;
inline constexpr uint32_t kBufferBlockVariable = 1, kUnsizedVariable = 2, kProgramScopeVariable = 4;

// The operands of qptr.variable and qptr.heap_buffer.
struct VariableOp {
  static constexpr size_t kStorage = as::QVariable::kStorageClass;
  static constexpr size_t kInitializer = as::QVariable::kInitializer;

  explicit VariableOp(const Instruction& instruction) : VariableOp(as::QVariable(instruction)) {}
  explicit VariableOp(const as::QVariable& variable)
      : storage(variable.storage_class()),
        flags(variable.variable_flags()),
        size(variable.size()),
        declared(variable.declared_type()),
        initializer(variable.op == Op::QVariable ? variable.initializer() : 0),
        descriptor_lengths(variable.descriptor_array_lengths()) {}

  StorageClass storage;
  uint32_t flags;
  uint32_t size;
  Id declared;
  Id initializer;
  Words descriptor_lengths;
};

// A memory operand mask and its arguments.
struct MemoryOperands {
  static MemoryOperands Parse(Words words);
  bool Has(spv::MemoryAccessMask bit) const { return (mask & Word(bit)) != 0; }
  // Keeps what is legal on a read, on a write, or in memory that no other invocation sees.
  MemoryOperands ForRead() const;
  MemoryOperands ForWrite() const;
  MemoryOperands ForPrivate() const;
  // What still holds `offset` bytes further on.
  MemoryOperands At(int64_t offset) const;
  // Writes nothing for an empty mask, unless it is `required`.
  template <typename Vector>
  void AppendTo(Vector& words, bool required = false) const {
    const uint32_t bits = mask | (alignment != 0 ? Word(spv::MemoryAccessMask::Aligned) : 0);
    if (bits != 0 || required) words.push_back(bits);
    for (const uint32_t argument : {alignment, available, visible, alias_scope, no_alias}) {
      if (argument != 0) words.push_back(argument);
    }
  }

  uint32_t mask = 0;       // Without Aligned.
  uint32_t alignment = 0;  // Zero: each scalar has its own.
  Id available = 0;
  Id visible = 0;
  Id alias_scope = 0;
  Id no_alias = 0;
};

// A load, a store, an atomic, an array length or a typed use, seen alike.
struct Access {
  enum Kind : uint8_t { kLoad, kStore, kAtomic, kLength, kTyped };

  MatrixLayout matrix() const { return {matrix_stride, (flags & kRowMajorAccess) != 0}; }

  Kind kind = kLoad;
  bool writes = false;
  Id pointer = 0;
  Id type = 0;  // Of the value in memory. An array length has none.
  uint32_t matrix_stride = 0;
  uint32_t flags = 0;
  MemoryOperands memory;
};

inline bool IsAtomic(Op op) {
  // The flag instructions take no value that would give the access a type.
  return ClassOf(op) == OpClass::kAtomic && op != Op::AtomicFlagTestAndSet &&
         op != Op::AtomicFlagClear;
}

inline bool IsPointerType(const Module& module, Id type) {
  const Op op = module.Def(type).op;
  return op == Op::QType || op == Op::QDeclared;
}

inline bool IsPointer(const Module& module, Id value) {
  const Instruction definition = module.Def(value);
  return definition.op != Op::Function && module.Def(definition.type).op == Op::QType;
}

// Whether `instruction` is an access through a quasi-pointer. The pointer is operand 0.
inline bool IsAccess(const Module& module, const Instruction& instruction) {
  const Op op = instruction.op;
  return op == Op::QLoad || op == Op::QStore || op == Op::QLength || op == Op::QTyped ||
         (IsAtomic(op) && IsPointer(module, as::PointerUse(instruction).pointer()));
}

// For an instruction that is known to be one, and for any.
Access AsAccess(const Module& module, const Instruction& instruction);
inline std::optional<Access> DecodeAccess(const Module& module, const Instruction& instruction) {
  if (!IsAccess(module, instruction)) return std::nullopt;
  return AsAccess(module, instruction);
}

// Whether the result is operand 0, moved within its allocation or descriptor array.
inline bool IsDerivation(Op op) {
  return IsOneOf<Op::QOffset, Op::QIndex, Op::QStep, Op::QElement, Op::QTyped, Op::QView>(op);
}

// Whether the instruction goes on from the element that its pointer names to later ones.
bool RunsOn(Op op);
// The operand of such an instruction that counts elements, or bytes if the pointer is untyped.
std::optional<size_t> RunStrideOperand(Op op);
// Whether code that must run last in a block goes before this instruction.
inline bool StartsBlockEnd(Op op) {
  return op == Op::SelectionMerge || op == Op::LoopMerge || IsTerminator(op);
}
// Whether the instruction only describes the program to a debugger.
inline bool IsDebugInfo(const Module& module, const Instruction& instruction) {
  return (instruction.op == Op::ExtInst || instruction.op == Op::ExtInstWithForwardRefsKHR) &&
         SetOf(module, as::ExtInst(instruction).set()) == ExtSet::kDebugInfo;
}

inline int64_t OffsetOperand(const Instruction& offset) { return as::QOffset(offset).offset(); }

// Internal: the bits of a value that is an integer or a float.
inline uint32_t ValueWidth(const Module& module, Id number) {
  return as::NumberType(module.Def(module.TypeOf(number))).width();
}
// Internal: the same for an integer, and 0 for any other value.
inline uint32_t IntegerValueWidth(const Module& module, Id value) {
  return module.Def(module.TypeOf(value)).op == Op::TypeInt ? ValueWidth(module, value) : 0;
}

// The value of an integer constant, sign-extended as an index is. Specializable ones have none.
std::optional<int64_t> ConstantValue(const Module& module, Id id);

// The qptr.declared type that `value` is annotated with, or 0.
Id DeclaredType(const Module& module, Id value);

// Whether variables of this class are bound by the host and laid out explicitly.
bool IsBufferClass(StorageClass storage);
// Whether only one invocation sees memory of this class, and the program chooses its type.
inline bool IsLocalClass(StorageClass storage) {
  return storage == StorageClass::Function || storage == StorageClass::Private;
}

// Whether other invocations, or the host, see memory of this class.
inline bool IsSharedClass(StorageClass storage) {
  return IsBufferClass(storage) || storage == StorageClass::Workgroup ||
         storage == StorageClass::TaskPayloadWorkgroupEXT ||
         storage == StorageClass::NodePayloadAMDX;
}

}  // namespace qptr::ir

#endif  // QPTR_QPTR_OPERATIONS_H_
