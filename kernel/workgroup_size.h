// Says where each converted kernel gets the size of its workgroups from. Internal.

#ifndef QPTR_KERNEL_WORKGROUP_SIZE_H_
#define QPTR_KERNEL_WORKGROUP_SIZE_H_

#include <array>
#include <cstdint>

#include "absl/container/flat_hash_set.h"
#include "kernel/reflector.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"
#include "qptr/id_map.h"
#include "qptr/options.h"

namespace qptr::ir {

using Extent = std::array<uint32_t, 3>;

// Hands out the lowest specialization ids that the input leaves free.
class SpecIds {
 public:
  explicit SpecIds(const Module& module);

  struct Constant {
    Id value;
    uint32_t spec_id;
  };
  // Declares a 32-bit specialization constant.
  Constant Add(Builder& builder, uint32_t default_value);
  // Declares a vector of three, and reflects their ids as `what`.
  Id AddVector(Builder& builder, const Extent& default_value,
               NonSemanticClspvReflectionInstructions what);

 private:
  absl::flat_hash_set<uint32_t> taken_;
  uint32_t next_ = 0;
};

class WorkgroupSizes {
 public:
  // Unless every kernel requires a size, this declares the constant that gives it.
  WorkgroupSizes(Builder& builder, const Target& target, SpecIds& spec_ids, Reporter& reporter);

  // What a kernel requires, or --local-size gives it.
  const Extent* Required(Id kernel) const { return required_.Find(kernel); }
  // The vector that holds the size in every kernel. Zero if each has a LocalSize of its own.
  Id specialized() const { return specialized_; }
  // The vector that holds it in one kernel, and in all, which is 0 if they differ.
  Id ValueIn(Builder& builder, Id kernel) const;
  Id CommonValue(Builder& builder) const;

 private:
  IdMap<Extent> required_;
  Id specialized_ = 0;
};

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_WORKGROUP_SIZE_H_
