#include "kernel/retyping.h"

#include <algorithm>
#include <vector>

#include "qptr/dead_code.h"
#include "qptr/grammar.h"
#include "qptr/positions.h"

namespace qptr::ir {

Retyping::Retyping(Builder& builder, absl::FunctionRef<Id(const Instruction&)> replace)
    : builder_(builder),
      module_(builder.module()),
      old_globals_(module_.globals.size()),
      old_bound_(module_.bound()),
      old_shapes_(module_) {
  const std::vector<Instruction> globals = module_.globals;
  for (const Instruction& global : globals) {
    if (!IsType(global.op)) continue;
    if (const Id replacement = replace(global)) leaves_[global.result] = replacement;
  }
  for (const Instruction& global : globals) {
    if (IsType(global.op) && FindHolder(global.result)) old_shapes_.Of(global.result);
  }
  Shapes shapes(module_);
  for (const Id holder : inner_first_) KeepLayout(OldShape(holder), shapes);
  for (const Instruction& global : globals) {
    if (global.op != Op::TypeFunction) continue;
    Operands types;
    for (const Id type : global.operands()) types.push_back(New(type));
    if (!std::ranges::equal(types, global.operands()))
      signatures_[global.result] = builder_.Global(Op::TypeFunction, 0, types);
  }
  is_changed_.resize(module_.bound());
  for (const Instruction& global : globals) {
    if (IsType(global.op) &&
        (New(global.result) != global.result || padded_.contains(global.result)))
      is_changed_[global.result] = 1;
  }
  for (const auto* section : {&module_.globals, &module_.code}) {
    for (const uint32_t at : Positions(
             *section, [&](const Instruction& value) { return is_changed_[value.type] != 0; })) {
      Instruction value = (*section)[at];
      if (!IsReplaced(value.type)) continue;
      old_types_[value.result] = value.type;
      value.type = New(value.type);
      module_.Define(value);
    }
  }
}

bool Retyping::Holds(Id type) const {
  const auto holder = is_holder_.find(type);
  return holder != is_holder_.end() ? holder->second : IsReplaced(type);
}

// Reading has bounded the depth of types.
bool Retyping::FindHolder(Id type) {
  const Instruction definition = module_.Def(type);
  const bool is_array = definition.op == Op::TypeArray || definition.op == Op::TypeRuntimeArray;
  if (is_holder_.contains(type) || (!is_array && definition.op != Op::TypeStruct))
    return Holds(type);
  bool holds = false;
  for (const Id part : definition.operands().first(is_array ? 1 : definition.count))
    holds |= FindHolder(part);
  if (holds) inner_first_.push_back(type);
  return is_holder_[type] = holds;
}

void Retyping::KeepLayout(const Shape& old, Shapes& shapes) {
  const Instruction type = module_.Def(old.type);
  Operands parts;
  for (const Id part : type.operands()) parts.push_back(New(part));
  if (old.kind == Shape::kStruct) {
    KeepStructLayout(old, parts, shapes);
  } else if (const Shape& element = shapes.Of(parts[as::SequenceType::kElementType]);
             RoundUp(element.size, element.alignment) != old.stride &&
             !module_.Has(old.type, Decoration::ArrayStride)) {
    module_.Decorate(old.type, Decoration::ArrayStride, old.stride);
  }
  module_.Make(type.op, 0, type.result, parts, type.origin);
}

void Retyping::KeepStructLayout(const Shape& old, Operands& members, Shapes& shapes) {
  module_.RemoveAnnotations(old.type, [](const Instruction& annotation) {
    return annotation.op == Op::MemberDecorate &&
           as::MemberDecorate(annotation).decoration() == Decoration::Offset;
  });
  int64_t end = 0;
  uint32_t alignment = 1;
  for (uint32_t number = 0; number < old.parts(); ++number) {
    const int64_t offset = old.fields[number].offset;
    const Shape& member = shapes.Of(members[number]);
    module_.DecorateMember(old.type, number, Decoration::Offset, static_cast<uint32_t>(offset));
    end = std::max(end, offset + member.size);
    alignment = std::max(alignment, std::min(member.alignment, old.alignment));
  }
  if (RoundUp(end, alignment) >= old.size) return;
  module_.DecorateMember(old.type, old.parts(), Decoration::Offset,
                         static_cast<uint32_t>(old.size));
  members.push_back(Empty());
  padded_.insert(old.type);
}

bool Retyping::IsOnReplaced(const Instruction& instruction) const {
  // The size of a switch's literals goes by the type that its selector no longer has.
  if (instruction.op == Op::Switch) return old_types_.contains(as::Switch(instruction).selector());
  return IsReplaced(instruction.type) ||
         scanner_.NamesAny(instruction, [&](Id id) { return old_types_.contains(id); });
}

void Retyping::Pad(Id type, Operands& parts) {
  if (padded_.contains(type)) parts.push_back(builder_.Null(Empty()));
}

Instruction Retyping::Retyped(const Instruction& instruction) {
  Instruction retyped = instruction;
  retyped.type = New(instruction.type);
  retyped = MapIds(module_, retyped, [&](Id id) { return New(id); });
  const bool lists_parts = retyped.op == Op::CompositeConstruct ||
                           retyped.op == Op::ConstantComposite ||
                           retyped.op == Op::SpecConstantComposite;
  if (!lists_parts || !padded_.contains(retyped.type)) return retyped;
  Operands parts(retyped.operands().begin(), retyped.operands().end());
  Pad(retyped.type, parts);
  return module_.Make(retyped.op, retyped.type, retyped.result, parts, retyped.origin);
}

void Retyping::Rewrite(absl::FunctionRef<Instruction(const Instruction&)> global,
                       absl::FunctionRef<bool(const Instruction&)> code) {
  for (size_t at = 0; at < old_globals_; ++at) {
    const Instruction old = module_.globals[at];
    if (New(old.result) != old.result) continue;
    builder_.origin = old.origin;
    const Instruction rewritten = IsType(old.op) ? Retyped(module_.Def(old.result)) : global(old);
    module_.globals[at] = rewritten;
  }
  builder_.Reserve();
  for (const Instruction& instruction : module_.code) {
    if (module_.Exhausted()) return;
    builder_.origin = instruction.origin;
    if (code(instruction)) continue;
    const bool changes =
        is_changed_[instruction.type] != 0 || scanner_.NamesAny(instruction, MarksIn(is_changed_));
    builder_.code.push_back(changes ? Retyped(instruction) : instruction);
  }
  builder_.Commit();
  std::erase_if(module_.globals,
                [&](const Instruction& type) { return New(type.result) != type.result; });
  RemoveDeadValues(module_, [&](const Instruction& value) {
    return value.op == Op::CompositeConstruct ||
           (value.result >= old_bound_ && value.op != Op::FunctionParameter &&
            value.op != Op::Function && value.op != Op::QVariable);
  });
}

bool OnlyMovesValues(const Module& module, const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Function:
    case Op::FunctionParameter:
    case Op::FunctionCall:
    case Op::FunctionPointerCallINTEL:
    case Op::ReturnValue:
    case Op::Phi:
    case Op::CopyObject:
    case Op::Undef:
    case Op::ConstantNull:
    case Op::ConstantComposite:
    case Op::SpecConstantComposite:
    case Op::CompositeConstruct:
    case Op::CompositeExtract:
    case Op::CompositeInsert:
    case Op::QVariable:
    case Op::QLoad:
    case Op::QStore:
      return true;
    default:
      return IsDebugInfo(module, instruction);
  }
}

Id PartOf(Builder& builder, Id type, Id composite, uint32_t number) {
  const Module& module = builder.module();
  const Instruction whole = module.Def(composite);
  if (whole.op == Op::ConstantNull) return builder.Null(type);
  const auto is_part = [&](Id part) { return module.TypeOf(part) == type; };
  if ((whole.op == Op::CompositeConstruct || whole.op == Op::ConstantComposite) &&
      number < whole.count && std::ranges::all_of(whole.operands().first(number + 1), is_part)) {
    return builder.Pin(whole[number]);
  }
  return builder.Extract(type, composite, number);
}

Id ArrayType(Builder& builder, Id element, uint32_t count) {
  return builder.Global(Op::TypeArray, 0, {element, builder.Constant(count)});
}

}  // namespace qptr::ir
