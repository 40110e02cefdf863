#include "checks/touches.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir::checks {
namespace {

constexpr std::string_view kCopyTo = "the target of a copy", kCopyFrom = "the source of a copy";

uint32_t Cut(uint64_t bytes) {
  return static_cast<uint32_t>(std::min<uint64_t>(bytes, UINT32_MAX));
}

// Where the first of the largest scalars lies. If that is aligned, so are the others.
uint32_t LeadOf(const Shape& whole) {
  int64_t lead = 0;
  for (const Shape* shape = &whole; shape->element != nullptr || !shape->fields.empty();) {
    const auto field = std::ranges::find_if(shape->fields, [&](const Field& one) {
      return one.shape->scalar_size == shape->scalar_size;
    });
    if (shape->element == nullptr && field == shape->fields.end()) break;
    if (shape->element == nullptr) lead += field->offset;
    shape = shape->element != nullptr ? shape->element : field->shape;
  }
  return static_cast<uint32_t>(lead);
}

// A value with no fixed size has its first byte, at least.
Touch OfValue(Id pointer, std::string_view noun, const Shape& shape, uint32_t alignment) {
  const bool is_open = shape.open_ended || shape.specialized;
  Touch touch{pointer, noun, is_open ? 1 : Cut(shape.extent)};
  if (shape.has_handle) return touch;
  touch.alignment = std::max(LowestBit(alignment != 0 ? alignment : shape.scalar_size), 1U);
  touch.lead = alignment != 0 ? 0 : LeadOf(shape) % touch.alignment;
  return touch;
}

// Of a copy's target and of its source.
std::pair<uint32_t, uint32_t> AlignmentsOf(Words masks) {
  return {MemoryOperands::Parse(masks).alignment,
          MemoryOperands::Parse(masks.subspan(MemoryAccessLength(masks))).alignment};
}

// These name a pointer with a type, and leave the memory alone.
bool OnlyNames(const Module& module, const Instruction& user) {
  return IsDerivation(user.op) || user.op == Op::FunctionCall || user.op == Op::ReturnValue ||
         user.op == Op::RestoreMemoryINTEL || user.op == Op::LifetimeStart ||
         user.op == Op::LifetimeStop || IsDebugInfo(module, user);
}

}  // namespace

absl::InlinedVector<Touch, 2> TouchesOf(const Module& module, Shapes& shapes,
                                        const Instruction& instruction) {
  absl::InlinedVector<Touch, 2> touches;
  const auto add = [&](const Touch& touch) {
    if (touch.bytes != 0 || touch.length != 0) touches.push_back(touch);
  };
  if (const std::optional<Access> access = DecodeAccess(module, instruction)) {
    if (access->kind > Access::kAtomic) return touches;
    const std::string_view noun = access->kind == Access::kAtomic ? "an atomic"
                                  : access->writes                ? "a store"
                                                                  : "a load";
    add(OfValue(access->pointer, noun, shapes.Of(*access), access->memory.alignment));
  } else if (instruction.op == Op::QCopy) {
    const as::QCopy copy(instruction);
    const auto [to, from] = AlignmentsOf(copy.memory_accesses());
    const auto shape_at = [&](size_t layout) -> const Shape& {
      return shapes.Of(copy.value_type(),
                       {copy[layout], (copy[layout + 1] & kRowMajorAccess) != 0});
    };
    add(OfValue(copy.target(), kCopyTo, shape_at(as::QCopy::kValueType + 1), to));
    add(OfValue(copy.source(), kCopyFrom, shape_at(as::QCopy::kValueType + 3), from));
  } else if (instruction.op == Op::QCopyBytes) {
    const as::QCopyBytes copy(instruction);
    const auto [to, from] = AlignmentsOf(copy.memory_accesses());
    // A constant comes with its sign extended.
    const int64_t constant = ConstantValue(module, copy.size()).value_or(-1);
    const uint32_t bytes = constant >= 0 ? Cut(constant) : 0;
    const Id length = constant >= 0 ? 0 : copy.size();
    add({copy.target(), kCopyTo, bytes, length, std::max(LowestBit(to), 1U)});
    add({copy.source(), kCopyFrom, bytes, length, std::max(LowestBit(from), 1U)});
  } else if (!OnlyNames(module, instruction)) {
    ForEachId(module, instruction, [&](size_t, Id id) {
      const as::QTyped typed(module.Def(id));
      if (typed.op == Op::QTyped)
        add(OfValue(typed.pointer(), "an access", shapes.Of(AsAccess(module, typed)), 0));
    });
  }
  return touches;
}

}  // namespace qptr::ir::checks
