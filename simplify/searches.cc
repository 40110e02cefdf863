#include "simplify/searches.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/stack.h"

namespace qptr::ir {
namespace {

// Above the numbers of all bindings, and below that of the push constants.
constexpr uint32_t kFirstPartTag = 1 << 26;

}  // namespace

bool KeepsAllocationsApart(const Module& module) {
  return module.model.pointer_size != 4 &&
         std::ranges::any_of(module.names, [](const Instruction& name) {
           return name.op == Op::Name && as::Name(name).name() == kSearchName;
         });
}

void NumberProgramScopePart(Module& module, Id buffer, uint32_t number) {
  module.Decorate(buffer, Decoration::Index, number);
}

uint32_t TagOfProgramScopePart(const Module& module, Id buffer) {
  const std::optional<uint32_t> number = module.Find(buffer, Decoration::Index);
  return number ? kFirstPartTag + std::min(*number, kMostKeptApart) * kCheckedSpacing : 0;
}

bool JoinProgramScopeParts(Module& module) {
  std::vector<Id> parts;
  for (const Instruction& global : module.globals) {
    if (global.op == Op::QVariable && (VariableOp(global).flags & kProgramScopeVariable) != 0 &&
        module.Has(global.result, Decoration::Index)) {
      parts.push_back(global.result);
    }
  }
  if (parts.empty()) return false;
  module.RemoveAnnotations(parts.front(), [](const Instruction& annotation) {
    return annotation.op == Op::Decorate && annotation[1] == Word(Decoration::Index);
  });
  JoinParts(module, parts);
  return true;
}

}  // namespace qptr::ir
