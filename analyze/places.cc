#include "analyze/places.h"

#include <algorithm>
#include <ranges>

#include "qptr/named_operands.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"

namespace qptr::ir {

Places::Places(const Module& module)
    : Places(module,
             Positions(module.code, [](const Instruction& at) { return IsDerivation(at.op); })) {}

Places::Places(const Module& module, Words positions) : module_(&module), numbers_(module.bound()) {
  derivations_.reserve(1 + positions.size());
  derivations_.emplace_back();
  for (const Instruction& global : module.globals) {
    if (IsDerivation(global.op)) Add(global);
  }
  for (const uint32_t at : FetchedAhead(module, positions, FetchedAhead::kOperands))
    Add(module.code[at]);
}

void Places::Add(const Instruction& instruction) {
  Derivation derived = Find(as::PointerUse(instruction).pointer());
  switch (instruction.op) {
    case Op::QOffset:
      derived.offset = Saturate(derived.offset + Saturate(OffsetOperand(instruction)));
      break;
    case Op::QIndex:
    case Op::QStep:
      derived.stride_bits |= as::QStep(instruction).stride();
      has_fine_strides_ |= as::QStep(instruction).stride() % 8 != 0;
      derived.dynamic = instruction.result;
      break;
    case Op::QElement:
      derived.dynamic = instruction.result;
      derived.non_uniform |=
          module_->Has(as::QElement(instruction).index(), Decoration::NonUniform) ? 1 : 0;
      break;
    case Op::QView:
      derived.view = as::QView(instruction).number();
      break;
    default:
      break;
  }
  derived.non_uniform |= module_->Has(instruction.result, Decoration::NonUniform) ? 1 : 0;

  if (instruction.result >= numbers_.size()) numbers_.resize(module_->bound());
  numbers_[instruction.result] = static_cast<uint32_t>(derivations_.size());
  derivations_.push_back(derived);
}

Id Places::Learn(Id pointer) {
  absl::InlinedVector<Instruction, 8> unknown;
  for (Id at = pointer; Base(at) == at && IsDerivation(module_->Def(at).op);
       at = as::PointerUse(unknown.back()).pointer()) {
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
    const as::QIndex step(module_->Def(at));
    const Derivation before = Find(step.base());
    if (step.op == Op::QElement) {
      place.descriptors.push_back(step.index());
    } else if (step.stride() != 0) {
      place.terms.push_back({.index = step.index(),
                             .stride = step.stride(),
                             .count = step.element_count(),
                             .length = step.length(),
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
