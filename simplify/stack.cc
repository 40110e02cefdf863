#include "simplify/stack.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "qptr/dead_code.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "simplify/trap_table.h"

namespace qptr::ir {
namespace {

// The name of each part, and its UserSemantic.
constexpr std::string_view kMark = "qptr.stack";

bool IsMark(const Instruction& annotation) {
  return annotation.op == Op::DecorateString && DecodeString(annotation.operands(2)) == kMark;
}

}  // namespace

Id Stack::NewPart(const Shape& contents) {
  const uint32_t size = std::max(units_, 1U) * kStackUnit;
  const Id part = NewGlobalVariable(builder_, StorageClass::Private,
                                    contents.has_handle ? contents.type : 0, size, kMark);
  std::vector<uint32_t> mark = EncodeString(kMark);
  mark.insert(mark.begin(), {part, Word(Decoration::UserSemantic)});
  builder_.module().Annotate(builder_.module().Make(Op::DecorateString, 0, 0, mark));
  return part;
}

Id Stack::TopVariable() {
  if (top_ != 0) return top_;
  const Id zero = builder_.Constant(0);
  return top_ = NewGlobalVariable(builder_, StorageClass::Private, builder_.Uint(),
                                  sizeof(uint32_t), "qptr.stack_top", zero);
}

void Stack::GrowTo(Id top, Reflow& flow, std::string_view function) {
  Module& module = builder_.module();
  const Id is_full =
      builder_.Emit(Op::UGreaterThan, builder_.Bool(), {top, builder_.Constant(units_)});
  const Id full = module.NewId();
  const Id fits = module.NewId();
  builder_.Emit(Op::BranchConditional, 0, {is_full, full, fits});
  flow.StartPiece(full);
  builder_.code.push_back(MakeTrap(module, TrapKind::kStackOverflow,
                                   absl::StrCat("the stack is full in ", function),
                                   builder_.origin));
  builder_.Emit(Op::Unreachable, 0, {});
  flow.StartPiece(fits);
  SetTop(top);
}

bool IsStackPart(const Module& module, Id variable) {
  const as::QVariable definition(module.Def(variable));
  if (definition.op != Op::QVariable || definition.storage_class() != StorageClass::Private)
    return false;
  bool is_marked = false;
  module.ForEachOwnAnnotation(
      variable, [&](const Instruction& annotation) { is_marked |= IsMark(annotation); });
  return is_marked;
}

void JoinParts(Module& module, std::span<const Id> parts) {
  const Id whole = parts.front();
  const absl::flat_hash_set<Id> others(parts.begin() + 1, parts.end());
  std::erase_if(module.globals,
                [&](const Instruction& global) { return others.contains(global.result); });
  for (auto* section : {&module.globals, &module.code}) {
    for (Instruction& instruction : *section) {
      instruction =
          MapIds(module, instruction, [&](Id id) { return others.contains(id) ? whole : id; });
    }
  }
  ForgetUndefined(module);
}

bool JoinStackParts(Module& module) {
  std::vector<Id> parts;
  for (Instruction& global : module.globals) {
    if (global.op != Op::QVariable || !IsStackPart(module, global.result)) continue;
    if (parts.empty()) global = module.With(global, as::QVariable::kDeclaredType, 0);
    parts.push_back(global.result);
  }
  if (parts.empty()) return false;
  module.RemoveAnnotations(parts.front(), IsMark);
  JoinParts(module, parts);
  return true;
}

}  // namespace qptr::ir
