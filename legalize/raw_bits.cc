#include "legalize/raw_bits.h"

#include "analyze/paths.h"
#include "qptr/grammar.h"

namespace qptr::ir {

Sides SidesOfCopy(const Instruction& instruction) {
  const as::QCopy copy(instruction);
  const bool is_typed = copy.op == Op::QCopy;
  const Words first = is_typed ? copy.memory_accesses() : as::QCopyBytes(copy).memory_accesses();
  Sides sides{{.pointer = copy.target(), .memory = MemoryOperands::Parse(first)},
              {.pointer = copy.source(),
               .memory = MemoryOperands::Parse(first.subspan(MemoryAccessLength(first)))}};
  if (!is_typed) return sides;
  sides.target.type = sides.source.type = copy.value_type();
  sides.target.matrix_stride = copy.target_matrix_stride();
  sides.target.flags = copy.target_flags();
  sides.source.matrix_stride = copy.source_matrix_stride();
  sides.source.flags = copy.source_flags();
  return sides;
}

const Shape* RawBits::DeclaredAround(const Access& access) {
  const Place place = places_.Of(access.pointer);
  const Root* root = pointers_.roots.Find(place.base);
  const Id declared = root != nullptr
                          ? root->declared
                          : as::QDeclared(module_.Def(DeclaredType(module_, place.base))).pointee();
  if (declared == 0 || (root == nullptr && pointers_.roots.any_flows())) return nullptr;
  const Shape& whole = shapes_.Of(declared);
  const Shape& shape = shapes_.Of(access);
  const Site site = root != nullptr ? Site(place.offset, place.terms, shape.extent, kEndless)
                                    : SiteBehindAddress(place);
  return Descend(whole, site, shape).is_exact ? &whole : nullptr;
}

bool RawBits::IsOnDeclaredHalves(const Access& access) {
  const Shape* whole = DeclaredAround(access);
  if (whole == nullptr) return false;
  const Root* root = pointers_.roots.Find(places_.Base(access.pointer));
  if (root != nullptr && root->is_fixed) return true;
  const bool is_explicit =
      root == nullptr || IsBufferClass(root->storage) || whole->block != Shape::kNoBlock;
  return is_explicit && !whole->lacks_layout;
}

Id RawBits::GroupOf(Id pointer) const {
  return copied_.Find(pointers_.roots.Group(places_.Base(pointer)));
}

// A variable's bools are 0 or 1 if all that is written to it has its declared types, and all that
// is copied to it comes from such a variable.
void RawBits::FindRawVariables() {
  std::vector<Id> raw;
  const auto note = [&](const Access& access) {
    const Root* root = pointers_.roots.Find(places_.Base(access.pointer));
    const bool is_plain =
        root != nullptr && !IsBufferClass(root->storage) &&
        (!shapes_.Of(root->declared).has_bool || DeclaredAround(access) != nullptr);
    if (!is_plain) raw.push_back(access.pointer);
  };
  for (const Instruction& instruction : module_.code) {
    if (instruction.op == Op::QCopy) {
      const auto [target, source] = SidesOfCopy(instruction);
      note(target);
      if (!shapes_.Of(target.type).has_bool) continue;
      note(source);
      if (DeclaredAround(source) == nullptr) raw.push_back(source.pointer);
      copied_.Join(GroupOf(target.pointer), GroupOf(source.pointer));
    } else if (instruction.op == Op::QCopyBytes) {
      raw.push_back(as::QCopyBytes(instruction).target());
    } else if (const auto access = DecodeAccess(module_, instruction)) {
      if (access->writes || access->kind == Access::kTyped) note(*access);
    }
    ForEachPointerValue(module_, instruction, [&](size_t operand) {
      const bool stays_whole =
          instruction.op == Op::FunctionCall &&
          pointers_.roots.Find(pointers_.calls.Parameter(instruction, operand)) != nullptr;
      if (!stays_whole) raw.push_back(instruction[operand]);
    });
  }
  is_raw_.resize(module_.bound());
  for (const Id pointer : raw) is_raw_[GroupOf(pointer)] = true;
}

bool RawBits::MayHaveRawBools(const Access& source) {
  if (is_raw_.empty()) FindRawVariables();
  return is_raw_[GroupOf(source.pointer)];
}

}  // namespace qptr::ir
