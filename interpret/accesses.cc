#include "interpret/accesses.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::interpret {
namespace {

namespace as = ir::as;

using ir::MemoryOperands;
using ir::Op;
using ir::Shape;

constexpr const char* kOverlap = "overlapping copy: the source and the target share bytes";

// A handle has a nominal size, which may be more than a scalar holds.
uint32_t SizeOf(const Shape& leaf) { return std::min<int64_t>(leaf.extent, 8); }

// Those of a copy's target and of its source.
std::pair<uint32_t, uint32_t> Alignments(ir::Words masks) {
  return {MemoryOperands::Parse(masks).alignment,
          MemoryOperands::Parse(masks.subspan(ir::MemoryAccessLength(masks))).alignment};
}

bool Overlap(Range a, uint64_t a_size, Range b, uint64_t b_size) {
  return a.allocation->bytes.data() == b.allocation->bytes.data() && a.offset < b.offset + b_size &&
         b.offset < a.offset + a_size;
}

void Advance(const Operation& operation, uint64_t bytes) {
  const Scalar base = operation[as::PointerUse::kPointer][0];
  operation.result.Set(0, base.bits + bytes, base.provenance);
}

// What an atomic leaves in memory that held `old`.
Scalar Updated(const Operation& operation, const Value& old) {
  const Value operand = operation[as::AtomicIAdd::kValue];
  const auto bits = [&](uint64_t updated) { return Scalar{updated, old[0].provenance}; };
  const auto number = [&](double updated) { return Scalar{EncodeFloat(updated, old.width)}; };
  const uint64_t a = old.Unsigned(), b = operand.Unsigned();
  switch (operation.op) {
    case Op::AtomicCompareExchange:
    case Op::AtomicCompareExchangeWeak:
      return a == operation[as::AtomicCompareExchange::kComparator].Unsigned()
                 ? operation[as::AtomicCompareExchange::kValue][0]
                 : old[0];
    case Op::AtomicIIncrement:
      return bits(a + 1);
    case Op::AtomicIDecrement:
      return bits(a - 1);
    case Op::AtomicIAdd:
      return bits(a + b);
    case Op::AtomicISub:
      return bits(a - b);
    case Op::AtomicSMin:
      return bits(std::min(old.Signed(), operand.Signed()));
    case Op::AtomicUMin:
      return bits(std::min(a, b));
    case Op::AtomicSMax:
      return bits(std::max(old.Signed(), operand.Signed()));
    case Op::AtomicUMax:
      return bits(std::max(a, b));
    case Op::AtomicAnd:
      return bits(a & b);
    case Op::AtomicOr:
      return bits(a | b);
    case Op::AtomicXor:
      return bits(a ^ b);
    case Op::AtomicFAddEXT:
      return number(old.Float() + operand.Float());
    case Op::AtomicFMinEXT:
      return number(std::fmin(old.Float(), operand.Float()));
    case Op::AtomicFMaxEXT:
      return number(std::fmax(old.Float(), operand.Float()));
    default:
      return operand[0];
  }
}

}  // namespace

Range Accesses::Reach(Scalar pointer, const Shape& shape, uint32_t alignment, Memory::Use use) {
  if (shape.extent == 0 || !supervisor_.Spend(program_.Steps(shape))) return {};
  const Range range = memory_.Reach(pointer, shape.extent, use);
  if (!range) return {};
  memory_.CheckAlignment(range, 0, alignment);
  if (alignment == 0) {
    ForEachLeaf(shape, 0, [&](const Shape& leaf, int64_t offset) {
      memory_.CheckAlignment(range, offset, leaf.scalar_size);
    });
  }
  return supervisor_.fault() ? Range{} : range;
}

void Accesses::Load(Scalar pointer, const Shape& shape, uint32_t alignment, const Value& result) {
  const Range range = Reach(pointer, shape, alignment, Memory::kRead);
  if (!range) return;
  size_t next = 0;
  ForEachLeaf(shape, 0, [&](const Shape& leaf, int64_t offset) {
    Scalar scalar = range.allocation->Read(range.offset + offset, SizeOf(leaf));
    if (leaf.kind == Shape::kBool) scalar = {scalar.bits != 0};
    if (leaf.kind == Shape::kPointer) scalar = memory_.ToPointer(scalar);
    result.Put(next++, scalar);
  });
}

void Accesses::Store(Scalar pointer, const Shape& shape, uint32_t alignment, const Value& value) {
  const Range range = Reach(pointer, shape, alignment, Memory::kWrite);
  if (!range) return;
  size_t next = 0;
  ForEachLeaf(shape, 0, [&](const Shape& leaf, int64_t offset) {
    memory_.Write(range, offset, SizeOf(leaf), value[next++]);
  });
}

void Accesses::Transfer(const Operation& operation) {
  const ir::Access access = ir::AsAccess(program_.module, operation.instruction);
  const Shape& shape = program_.shapes.Of(access);
  if (access.writes)
    return Store(operation[as::QStore::kPointer][0], shape, access.memory.alignment,
                 operation[as::QStore::kValue]);
  Load(operation[as::PointerUse::kPointer][0], shape, access.memory.alignment, operation.result);
}

void Accesses::Atomic(const Operation& operation) {
  const Scalar pointer = operation[as::PointerUse::kPointer][0];
  const Value value =
      operation.op == Op::AtomicStore ? operation[as::AtomicStore::kValue] : operation.result;
  if (value.shape == nullptr || !value.shape->IsLeaf()) {
    return supervisor_.Fail(Fault::kUnsupported, "the interpreter knows atomics on scalars only");
  }
  if (operation.op == Op::AtomicStore) return Store(pointer, *value.shape, 0, value);
  Load(pointer, *value.shape, 0, value);
  if (operation.op == Op::AtomicLoad) return;
  Scalar updated = Updated(operation, value);
  Store(pointer, *value.shape, 0, {.scalars = {&updated, 1}});
}

void Accesses::Copy(const Operation& operation) {
  const ir::Instruction& copy = operation.instruction;
  const auto shape_at = [&](size_t layout) -> const Shape& {
    return program_.shapes.Of(as::QCopy(copy).value_type(),
                              {copy[layout], (copy[layout + 1] & ir::kRowMajorAccess) != 0});
  };
  const Shape& target_shape = shape_at(3);
  const Shape& source_shape = shape_at(5);
  const auto [target_alignment, source_alignment] = Alignments(as::QCopy(copy).memory_accesses());
  const Range target =
      Reach(operation[as::QCopy::kTarget][0], target_shape, target_alignment, Memory::kWrite);
  const Range source =
      Reach(operation[as::QCopy::kSource][0], source_shape, source_alignment, Memory::kRead);
  if (!target || !source) return;
  // The columns of a row-major matrix lie between one another, and share no bytes.
  if (Overlap(target, target_shape.extent, source, source_shape.extent) &&
      !target_shape.matrix.row_major && !source_shape.matrix.row_major) {
    return supervisor_.Fail(Fault::kUndefined, kOverlap);
  }
  if (!supervisor_.Grow(copied_peak_, source_shape.scalars, sizeof(Scalar))) return;
  std::vector<Scalar> moved;
  moved.reserve(source_shape.scalars);
  ForEachLeaf(source_shape, 0, [&](const Shape& leaf, int64_t offset) {
    moved.push_back(source.allocation->Read(source.offset + offset, SizeOf(leaf)));
  });
  size_t next = 0;
  ForEachLeaf(target_shape, 0, [&](const Shape& leaf, int64_t offset) {
    memory_.Write(target, offset, SizeOf(leaf), moved[next++]);
  });
}

void Accesses::CopyBytes(const Operation& operation) {
  const uint64_t size = operation[as::QCopyBytes::kSize].Unsigned();
  if (size == 0) return;
  const Range target = memory_.Reach(operation[as::QCopyBytes::kTarget][0], size, Memory::kWrite);
  const Range source = memory_.Reach(operation[as::QCopyBytes::kSource][0], size, Memory::kRead);
  if (!target || !source || !supervisor_.Spend(size)) return;
  const auto [target_alignment, source_alignment] = Alignments(operation.operands(3));
  memory_.CheckAlignment(target, 0, target_alignment);
  memory_.CheckAlignment(source, 0, source_alignment);
  if (Overlap(target, size, source, size)) return supervisor_.Fail(Fault::kUndefined, kOverlap);
  for (uint64_t i = 0; i < size; ++i) {
    memory_.Write(target, i, 1, source.allocation->Read(source.offset + i, 1));
  }
}

void Accesses::Index(const Operation& operation) {
  const ir::Instruction& instruction = operation.instruction;
  const int64_t index = operation[as::QIndex::kIndex].Signed();
  const uint64_t count = as::QIndex(instruction).length() != 0
                             ? operation[as::QIndex::kLength].Unsigned()
                             : as::QIndex(instruction).element_count();
  if (index < 0 || (count != 0 && static_cast<uint64_t>(index) >= count)) {
    supervisor_.Fail(Fault::kUndefined,
                     absl::StrCat("out of bounds: the index is ", index,
                                  count != 0 ? absl::StrCat(", of ", count, " elements") : ""));
  }
  Advance(operation, static_cast<uint64_t>(index) * as::QIndex(instruction).stride());
}

void Accesses::Length(const Operation& operation) {
  // The range that is bound may end before the array starts.
  const Scalar array = memory_.Resolve(operation[as::QLength::kPointer][0]);
  const Range start =
      memory_.Reach({memory_.AllocationOf(array).address, array.provenance}, 0, Memory::kRead);
  if (!start) return;
  const uint64_t offset = array.bits - start.allocation->address;
  const uint64_t size = start.allocation->bytes.size();
  operation.result.Set(0, (size - std::min(offset, size)) /
                              std::max(as::QLength(operation.instruction).stride(), 1U));
}

bool Accesses::Execute(const Operation& operation) {
  const ir::Instruction& instruction = operation.instruction;
  const Value& result = operation.result;
  switch (instruction.op) {
    case Op::QLoad:
    case Op::QStore:
      Transfer(operation);
      break;
    case Op::QCopy:
      Copy(operation);
      break;
    case Op::QCopyBytes:
      CopyBytes(operation);
      break;
    case Op::QOffset:
      Advance(operation, ir::OffsetOperand(instruction));
      break;
    case Op::QIndex:
      Index(operation);
      break;
    case Op::QStep:
      Advance(operation, static_cast<uint64_t>(operation[as::QStep::kIndex].Signed()) *
                             as::QStep(instruction).stride());
      break;
    case Op::QLength:
      Length(operation);
      break;
    case Op::QDifference: {
      const int64_t bytes = SignExtend(
          operation[as::QDifference::kA].Unsigned() - operation[as::QDifference::kB].Unsigned(),
          operation[as::QDifference::kA].width);
      result.Set(0, bytes / std::max(as::QDifference(instruction).stride(), 1U));
      break;
    }
    case Op::QToAddress: {
      const Scalar pointer = operation[as::QToAddress::kPointer][0];
      result.Set(0, pointer.bits, pointer.provenance);
      result.Set(1, pointer.bits >> 32, pointer.provenance);
      break;
    }
    case Op::QFromAddress: {
      const Value integer = operation[as::QFromAddress::kAddress];
      const uint64_t high = integer.size() > 1 ? integer.Unsigned(1) << 32 : 0;
      result.Put(0, memory_.ToPointer({Truncate(high | integer.Unsigned(), result.width),
                                       integer[0].provenance}));
      break;
    }
    default:
      if (!ir::IsAtomic(instruction.op)) return false;
      Atomic(operation);
  }
  return true;
}

}  // namespace qptr::interpret
