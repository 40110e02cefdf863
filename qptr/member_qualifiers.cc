#include "qptr/member_qualifiers.h"

#include "qptr/operations.h"

namespace qptr::ir {

MemberQualifiers::MemberQualifiers(const Module& module) {
  if (!module.MayHave(Decoration::Coherent) && !module.MayHave(Decoration::Volatile)) return;
  for (const Instruction& annotation : module.annotations()) {
    if (annotation.op != Op::MemberDecorate) continue;
    const as::MemberDecorate member(annotation);
    const Decoration decoration = member.decoration();
    if (decoration != Decoration::Coherent && decoration != Decoration::Volatile) continue;
    of_members_[{member.structure_type(), member.member()}] |=
        decoration == Decoration::Coherent ? kCoherentAccess : kVolatileAccess;
  }
}

uint8_t MemberQualifiers::Of(const Shape& record, uint32_t member) const {
  const auto found = of_members_.find({record.type, member});
  return found != of_members_.end() ? found->second : 0;
}

uint8_t MemberQualifiers::Within(const Shape& shape) {
  if (empty() || shape.kind < Shape::kArray || shape.type == 0) return 0;
  if (shape.kind == Shape::kArray) return Within(*shape.element);
  if (const auto known = within_.find(shape.type); known != within_.end()) return known->second;
  uint8_t qualifiers = 0;
  for (uint32_t number = 0; number < shape.parts(); ++number)
    qualifiers |= Of(shape, number) | Within(*shape.fields[number].shape);
  return within_[shape.type] = qualifiers;
}

}  // namespace qptr::ir
