// Which struct members are Coherent or Volatile. Internal.

#ifndef QPTR_QPTR_MEMBER_QUALIFIERS_H_
#define QPTR_QPTR_MEMBER_QUALIFIERS_H_

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// All results are AccessFlags.
class MemberQualifiers {
 public:
  explicit MemberQualifiers(const Module& module);

  bool empty() const { return of_members_.empty(); }
  uint8_t Of(const Shape& record, uint32_t member) const;
  // Those of any member, at any depth.
  uint8_t Within(const Shape& shape);

 private:
  absl::flat_hash_map<std::pair<Id, uint32_t>, uint8_t> of_members_;
  absl::flat_hash_map<Id, uint8_t> within_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_MEMBER_QUALIFIERS_H_
