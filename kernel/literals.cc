#include "kernel/literals.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "kernel/constant_bytes.h"
#include "kernel/editing.h"
#include "qptr/grammar.h"

namespace qptr::ir {
namespace {

std::optional<std::string> TextAt(Module& module, Shapes& shapes, const OffsetPointer& place) {
  if (module.Def(place.base).op != Op::QVariable) return std::nullopt;
  const VariableOp variable(module.Def(place.base));
  const bool is_constant = variable.storage == StorageClass::UniformConstant ||
                           module.Has(place.base, Decoration::Constant);
  if (!is_constant || variable.initializer == 0) return std::nullopt;
  const std::optional<std::string> bytes = BytesOfConstant(module, shapes, variable.initializer);
  if (!bytes || place.offset < 0) return std::nullopt;
  const size_t end = bytes->find('\0', place.offset);
  if (end == std::string::npos) return std::nullopt;
  return bytes->substr(place.offset, end - place.offset);
}

LiteralChoice AllLiterals(Module& module, Shapes& shapes) {
  LiteralChoice all = {.is_traced = false};
  for (const Instruction& global : module.globals) {
    if (global.op != Op::QVariable) continue;
    const Shape& shape = shapes.Of(module.TypeOf(VariableOp(global).initializer));
    if (shape.kind != Shape::kArray || shape.stride != 1) continue;
    if (std::optional<std::string> text = TextAt(module, shapes, {global.result}))
      all.literals.push_back({global.result, *std::move(text)});
  }
  return all;
}

}  // namespace

std::optional<LiteralChoice> FindLiterals(Module& module, Shapes& shapes, Id pointer) {
  LiteralChoice found;
  absl::flat_hash_set<Id> seen = {pointer};
  for (std::vector<Id> pending = {pointer}; !pending.empty() && !module.Exhausted();) {
    const Instruction value = module.Def(pending.back());
    pending.pop_back();
    module.CountGrowth(1);
    const OffsetPointer place = PeelOffsets(module, value.result);
    const Op origin = module.Def(place.base).op;
    if (std::optional<std::string> text = TextAt(module, shapes, place)) {
      found.literals.push_back({value.result, *std::move(text)});
    } else if (origin == Op::ConstantNull || origin == Op::Undef) {
      found.literals.push_back({value.result, "(null)"});
    } else if (origin == Op::QVariable || origin == Op::QStep || value.op == Op::QOffset) {
      return std::nullopt;
    } else if (origin == Op::Phi || origin == Op::Select) {
      found.choices.push_back(value);
      ForEachId(module, value, [&](size_t, Id id) {
        if (IsPointer(module, id) && seen.insert(id).second) pending.push_back(id);
      });
    } else {
      found.is_traced = false;
    }
  }
  return found.is_traced ? found : AllLiterals(module, shapes);
}

}  // namespace qptr::ir
