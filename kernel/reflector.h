// Writes the NonSemantic.ClspvReflection instructions that describe a converted kernel. Internal.

#ifndef QPTR_KERNEL_REFLECTOR_H_
#define QPTR_KERNEL_REFLECTOR_H_

#include <cstdint>
#include <string_view>

#include "qptr/builder.h"
#include "spirv/unified1/NonSemanticClspvReflection.h"

namespace qptr::ir {

// A kernel's own descriptors are in one set, and those that all kernels share in the next.
inline constexpr uint32_t kArgumentSet = 0, kSharedSet = 1;
inline constexpr uint32_t kProgramScopeBinding = 0, kPrintfBinding = 1, kFirstSamplerBinding = 2;

// The instructions go among the builder's generated code, and so after the functions they name.
class Reflector {
 public:
  explicit Reflector(Builder& builder) : builder_(builder), module_(builder.module()) {}

  // Gives the instruction's result. All its operands are ids.
  Id Add(NonSemanticClspvReflectionInstructions what, Words operands);
  Id Add(NonSemanticClspvReflectionInstructions what, WordList operands) {
    return Add(what, Words(operands.begin(), operands.size()));
  }
  Id Number(uint32_t value) { return builder_.Constant(value); }
  Id String(std::string_view text);

 private:
  Id Import();

  Builder& builder_;
  Module& module_;
  Id import_ = 0, void_ = 0;
};

// Declares a variable with its descriptor set and binding. A buffer needs no type.
Id DeclareResource(Builder& builder, StorageClass storage, Descriptor descriptor, uint32_t size = 0,
                   Id type = 0, Id result = 0);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_REFLECTOR_H_
