#include "legalize/handle_numbers.h"

#include <vector>

#include "analyze/leaves.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

HandleNumbers::HandleNumbers(Builder& builder, const HandleMoves& moves)
    : builder_(builder), module_(builder.module()), moves_(moves), shapes_(module_) {
  for (const Instruction& user : module_.code) {
    if (user.op == Op::ConvertUToAccelerationStructureKHR && moves.Moves(user.result))
      wide_.insert(user.type);
    const bool passes_on = user.op == Op::QStore || user.op == Op::ReturnValue ||
                           user.op == Op::FunctionCall ||
                           (moves.Moves(user.result) && user.op != Op::Image);
    if (!passes_on) continue;
    ForEachId(module_, user, [&](size_t, Id id) {
      if (module_.Def(id).op == Op::SampledImage) wide_.insert(module_.TypeOf(id));
    });
  }
}

Id HandleNumbers::TypeFor(Id type) {
  if (!moves_.Holds(type)) return type;
  if (IsHandleType(module_, type)) return IsWide(type) ? builder_.WordPair() : builder_.Uint();
  if (const Id known = types_.ValueOr(type)) return known;
  const Id made = MakeType(module_.Def(type));
  return types_[type] = made;
}

bool HandleNumbers::HoldsWide(Id type) {
  return TypeFor(type) != type && (IsWide(type) || holds_wide_.contains(type));
}

// A number is smaller than a handle, so the new type may need decorations for the old layout.
Id HandleNumbers::MakeType(const Instruction& type) {
  Operands operands;
  for (const Id part : type.operands()) {
    operands.push_back(TypeFor(part));
    if (HoldsWide(part)) holds_wide_.insert(type.result);
  }
  const Shape& old = shapes_.Of(type.result);
  const Shape& plain = shapes_.Of(module_.Make(type.op, 0, module_.NewId(), operands).result);
  const Id made = builder_.NewGlobal(type.op, 0, operands);
  module_.ForEachAnnotation(type.result, [&](const Instruction& annotation) {
    const bool places = annotation.op == Op::MemberDecorate
                            ? as::MemberDecorate(annotation).decoration() == Decoration::Offset
                            : annotation.op == Op::Decorate &&
                                  as::Decorate(annotation).decoration() == Decoration::ArrayStride;
    if (!places) module_.Annotate(module_.With(annotation, as::Annotation::kTarget, made));
  });
  if (plain.stride != old.stride) module_.Decorate(made, Decoration::ArrayStride, old.stride);
  bool has_moved = old.has_layout;
  for (size_t member = 0; member < old.fields.size(); ++member)
    has_moved |= plain.fields[member].offset != old.fields[member].offset;
  for (uint32_t member = 0; has_moved && member < old.fields.size(); ++member) {
    module_.DecorateMember(made, member, Decoration::Offset,
                           static_cast<uint32_t>(old.fields[member].offset));
  }
  return made;
}

Id HandleNumbers::Of(Id value) {
  const Instruction definition = module_.Def(value);
  if (!moves_.Moves(value) || definition.op == Op::Function) return value;
  if (const Id known = numbers_.ValueOr(value)) return known;
  const Id type = TypeFor(definition.type);
  Id number = 0;
  if (definition.op == Op::ConstantComposite) {
    Operands parts;
    for (const Id part : definition.operands()) parts.push_back(Of(part));
    number = builder_.Global(definition.op, type, parts);
  } else if (definition.op == Op::ConstantNull || definition.op == Op::Undef) {
    // A type with pointers has no constants any more.
    number = shapes_.Of(type).has_pointer ? 0 : builder_.Null(type);
  }
  if (number == 0) {
    number = module_.NewId();
    module_.Define({.op = Op::Undef, .type = type, .result = number});
  }
  return numbers_[value] = number;
}

void HandleNumbers::Set(Id value, Id number) {
  if (const Id promised = numbers_.ValueOr(value)) return builder_.DefineAs(promised, number);
  numbers_[value] = builder_.Pin(number);
}

Id HandleNumbers::FirstWord(Id handle) {
  const Instruction definition = module_.Def(handle);
  if (definition.op == Op::SampledImage) return Of(as::SampledImage(definition).image());
  return IsWide(definition.type) ? builder_.Extract(builder_.Uint(), Of(handle), 0) : Of(handle);
}

Id HandleNumbers::OfDescriptor(Id type, Id number) {
  if (!IsWide(type)) return number;
  const Id second =
      builder_.Constant(module_.Def(type).op == Op::TypeSampledImage ? kNoDescriptor : kNoAddress);
  return builder_.Emit(Op::CompositeConstruct, builder_.WordPair(), {number, second});
}

void HandleNumbers::CopyNames() {
  for (const Instruction& name : std::vector<Instruction>(module_.names)) {
    if (name.op == Op::ModuleProcessed) continue;
    const Id old = as::Annotation(name).target();
    const bool is_parameter = module_.Def(old).op == Op::FunctionParameter;
    if (const Id made = (is_parameter ? numbers_ : types_).ValueOr(old))
      module_.names.push_back(module_.With(name, as::Annotation::kTarget, made));
  }
}

}  // namespace qptr::ir
