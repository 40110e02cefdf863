// What the audit knows of each type. Internal.

#ifndef QPTR_AUDIT_TYPES_H_
#define QPTR_AUDIT_TYPES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "qptr/module.h"

namespace qptr::audit {

using ir::Capability;
using ir::Decoration;
using ir::Id;
using ir::Instruction;
using ir::Op;
using ir::StorageClass;

// A set of the decorations that qualify memory.
using Marks = uint8_t;
inline constexpr Marks kCoherent = 1, kVolatile = 2, kNonReadable = 4, kNonWritable = 8,
                       kRestrict = 16, kAliased = 32, kRelaxed = 64;

struct Member {
  std::optional<uint32_t> offset;
  uint32_t matrix_stride = 0;
  Marks marks = 0;
};

// What lies behind a pointer is no part of the type that holds it.
struct Type {
  enum Content : uint8_t {
    k8Bit = 1,
    k16Bit = 2,
    kBool = 4,
    kHandle = 8,
    kMatrix = 16,
    kRuntimeArray = 32,
    kSpecializedArray = 64,
  };

  bool Holds(uint8_t content) const { return (contents & content) != 0; }

  uint8_t contents = 0;
  bool is_descriptor = false;  // A handle, a block or an array of them.
  Marks marks = 0;             // Of any member, at any depth.
  uint64_t signature = 0;      // Equal for types that differ only in decorations.
  // In C's layout where no decoration gives another, and at default lengths. A specialized length
  // that takes arithmetic counts as endless.
  double bytes = 0;  // Of the scalars alone.
  double extent = 0;
  double size = 0;
  double alignment = 1;
  std::vector<Member> members;
};

class Types {
 public:
  explicit Types(const ir::Module& module);

  // Anything but a type gives an empty one.
  const Type& operator[](Id type) const { return types_[type < types_.size() ? type : 0]; }
  // The element of an array of any depth, or else `type`.
  Id InsideArrays(Id type) const;

 private:
  Type Describe(const Instruction& type) const;
  Type DescribeArray(const Instruction& type) const;
  Type DescribeStruct(const Instruction& type) const;

  const ir::Module& module_;
  std::vector<Type> types_;  // By id.
};

// The marks that `id` itself is decorated with.
Marks MarksOf(const ir::Module& module, Id id);
bool IsPointerType(const Instruction& type);
bool IsArrayType(const Instruction& type);
bool IsBlock(const ir::Module& module, Id type);

}  // namespace qptr::audit

#endif  // QPTR_AUDIT_TYPES_H_
