#include "analyze/places.h"

#include <algorithm>
#include <ranges>

namespace qptr::ir {

Places::Places(const Module& module) : module_(&module) {
  for (const auto* section : {&module.globals, &module.code}) {
    for (const Instruction& instruction : *section) {
      if (IsDerivation(instruction.op)) Add(instruction);
    }
  }
}

void Places::Add(const Instruction& instruction) {
  Derivation derived = Find(instruction[0]);
  switch (instruction.op) {
    case Op::QOffset:
      derived.offset = Saturate(derived.offset + Saturate(OffsetOperand(instruction)));
      break;
    case Op::QIndex:
    case Op::QStep:
      derived.stride_bits |= instruction[2];
      has_fine_strides_ |= instruction[2] % 8 != 0;
      derived.dynamic = instruction.result;
      break;
    case Op::QElement:
      derived.dynamic = instruction.result;
      derived.non_uniform |= module_->Has(instruction[1], Decoration::NonUniform) ? 1 : 0;
      break;
    case Op::QView:
      derived.view = instruction[1];
      break;
    default:
      break;
  }
  derived.non_uniform |= module_->Has(instruction.result, Decoration::NonUniform) ? 1 : 0;

  derivations_[instruction.result] = derived;
}

Id Places::Learn(Id pointer) {
  absl::InlinedVector<Instruction, 8> unknown;
  for (Id at = pointer; Base(at) == at && IsDerivation(module_->Def(at).op);
       at = unknown.back()[0]) {
    unknown.push_back(module_->Def(at));
  }
  for (const Instruction& step : std::views::reverse(unknown)) Add(step);
  return pointer;
}

Place Places::Of(Id pointer) const {
  const Derivation found = Find(pointer);
  Place place;
  place.base = found.base;
  place.offset = found.offset;
  place.view = found.view;
  place.non_uniform = found.non_uniform != 0;
  for (Id at = found.dynamic; at != 0;) {
    const Instruction step = module_->Def(at);
    const Derivation before = Find(step[0]);
    if (step.op == Op::QElement) {
      place.descriptors.push_back(step[1]);
    } else if (step[2] != 0) {
      place.terms.push_back({.index = step[1],
                             .stride = step[2],
                             .count = step[3],
                             .length = step[4],
                             .source = at,
                             .is_step = step.op == Op::QStep,
                             .lead = found.offset - before.offset});
    }
    at = before.dynamic;
  }
  std::ranges::reverse(place.terms);
  std::ranges::reverse(place.descriptors);
  return place;
}

}  // namespace qptr::ir
