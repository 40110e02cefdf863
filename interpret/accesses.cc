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

// An integer takes its whole bytes. A handle has a nominal size, which may be more than a scalar
// holds.
uint32_t SizeOf(const Shape& leaf, uint32_t bits) {
  return std::min<int64_t>(leaf.extent, leaf.kind == Shape::kInteger ? (bits + 7) / 8 : 8);
}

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
Scalar Updated(Op op, const Value& old, const Value& operand, const Value& comparator) {
  const auto bits = [&](uint64_t updated) { return Scalar{updated, old[0].provenance}; };
  const auto number = [&](double updated) { return Scalar{EncodeFloat(updated, old.width)}; };
  const uint64_t a = old.Unsigned(), b = operand.Unsigned();
  switch (op) {
    case Op::AtomicCompareExchange:
    case Op::AtomicCompareExchangeWeak:
      return a == comparator.Unsigned() ? operand[0] : old[0];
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

// LLVM lets a copy's two sides be the same bytes, as when a struct is assigned to itself.
bool Accesses::IsHarmless(Range target, Range source) const {
  return target.allocation == source.allocation && target.offset == source.offset &&
         program_.module.IsKernel();
}

Scalar Accesses::Read(Range range, int64_t offset, const Shape& leaf) {
  const uint32_t bits = BitsOf(program_.module, leaf), size = SizeOf(leaf, bits);
  const uint64_t at = range.offset + offset;
  if (bits <= 64) {
    Scalar scalar = range.allocation->Read(at, size);
    if (leaf.kind == Shape::kInteger) scalar.bits = Truncate(scalar.bits, bits);
    return scalar;
  }
  WideIntegers::Bits all;
  for (uint32_t i = 0; i < size; ++i)
    all |= WideIntegers::Bits(range.allocation->bytes[at + i]) << 8 * i;
  return wide_.Encode(all, bits);
}

void Accesses::Write(Range range, int64_t offset, const Shape& leaf, Scalar scalar) {
  const uint32_t bits = BitsOf(program_.module, leaf), size = SizeOf(leaf, bits);
  if (bits <= 64) return memory_.Write(range, offset, size, scalar);
  const WideIntegers::Bits all = wide_.Decode(scalar, bits);
  for (uint32_t i = 0; i < size; ++i)
    memory_.Write(range, offset + i, 1, wide_.Encode(all >> 8 * i, 8));
}

void Accesses::Load(Scalar pointer, const Shape& shape, uint32_t alignment, const Value& result) {
  const Range range = Reach(pointer, shape, alignment, Memory::kRead);
  if (!range) return;
  size_t next = 0;
  ForEachLeaf(shape, 0, [&](const Shape& leaf, int64_t offset) {
    Scalar scalar = Read(range, offset, leaf);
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
    Write(range, offset, leaf, value[next++]);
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

void Accesses::Update(Op op, Scalar pointer, const Value& operand, const Value& comparator,
                      const Value& old) {
  if (old.shape == nullptr || !old.shape->IsLeaf()) {
    return supervisor_.Fail(Fault::kUnsupported, "the interpreter knows atomics on scalars only");
  }
  if (op != Op::AtomicStore) Load(pointer, *old.shape, 0, old);
  if (op == Op::AtomicLoad) return;
  Scalar updated = Updated(op, old, operand, comparator);
  Store(pointer, *old.shape, 0, {.scalars = {&updated, 1}});
}

void Accesses::Atomic(const Operation& operation) {
  const Op op = operation.op;
  const bool compares = op == Op::AtomicCompareExchange || op == Op::AtomicCompareExchangeWeak;
  const Value operand =
      operation[compares ? as::AtomicCompareExchange::kValue : as::AtomicIAdd::kValue];
  Update(op, operation[as::PointerUse::kPointer][0], operand,
         operation[as::AtomicCompareExchange::kComparator],
         op == Op::AtomicStore ? operand : operation.result);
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
  if (IsHarmless(target, source)) return;
  // The columns of a row-major matrix lie between one another, and share no bytes.
  if (Overlap(target, target_shape.extent, source, source_shape.extent) &&
      !target_shape.matrix.row_major && !source_shape.matrix.row_major) {
    return supervisor_.Fail(Fault::kUndefined, kOverlap);
  }
  if (!supervisor_.Grow(copied_peak_, source_shape.scalars, sizeof(Scalar))) return;
  std::vector<Scalar> moved;
  moved.reserve(source_shape.scalars);
  ForEachLeaf(source_shape, 0, [&](const Shape& leaf, int64_t offset) {
    moved.push_back(Read(source, offset, leaf));
  });
  size_t next = 0;
  ForEachLeaf(target_shape, 0, [&](const Shape& leaf, int64_t offset) {
    Write(target, offset, leaf, moved[next++]);
  });
}

void Accesses::CopyBytes(Scalar to, Scalar from, uint64_t size, ir::Words memory_accesses) {
  if (size == 0) return;
  const Range target = memory_.Reach(to, size, Memory::kWrite);
  const Range source = memory_.Reach(from, size, Memory::kRead);
  if (!target || !source || !supervisor_.Spend(size)) return;
  const auto [target_alignment, source_alignment] = Alignments(memory_accesses);
  memory_.CheckAlignment(target, 0, target_alignment);
  memory_.CheckAlignment(source, 0, source_alignment);
  if (IsHarmless(target, source)) return;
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
  // Only its allocation bounds a Kernel's chain.
  if (program_.module.pointer_semantics == ir::PointerSemantics::kLoose &&
      (index < 0 || (count != 0 && static_cast<uint64_t>(index) >= count))) {
    supervisor_.Fail(Fault::kUndefined,
                     absl::StrCat("out of bounds: the index is ", index,
                                  count != 0 ? absl::StrCat(", of ", count, " elements") : ""));
  }
  Advance(operation, static_cast<uint64_t>(index) * as::QIndex(instruction).stride());
}

// Lowering leaves the chains in a Kernel's OpSpecConstantOp as they are.
void Accesses::ConstantChain(const Operation& operation) {
  const ir::Words operands = operation.operands();
  const Shape* shape = &program_.shapes.Of(PointeeOf(program_.module, operands[0]));
  const bool steps =
      operation.op == Op::PtrAccessChain || operation.op == Op::InBoundsPtrAccessChain;
  uint64_t bytes = 0;
  for (size_t at = 1; at < operands.size(); ++at) {
    const uint64_t index = operation[at].Signed();
    if (steps && at == 1) {
      bytes += index * shape->size;
    } else if (shape->IsSequence()) {
      bytes += index * shape->stride;
      shape = shape->element;
    } else if (index < shape->fields.size()) {
      bytes += shape->fields[index].offset;
      shape = shape->fields[index].shape;
    } else {
      return supervisor_.Fail(Fault::kUndefined, "the chain's indices do not fit its type");
    }
  }
  Advance(operation, bytes);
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
  switch (operation.op) {
    case Op::AccessChain:
    case Op::InBoundsAccessChain:
    case Op::PtrAccessChain:
    case Op::InBoundsPtrAccessChain:
      if (PointeeOf(program_.module, operation.instruction[operation.first]) == 0) return false;
      ConstantChain(operation);
      break;
    case Op::AtomicFlagTestAndSet:
    case Op::AtomicFlagClear: {
      Scalar old, updated = {operation.op == Op::AtomicFlagTestAndSet};
      Update(Op::AtomicExchange, operation[as::PointerUse::kPointer][0], {.scalars = {&updated, 1}},
             {}, {.scalars = {&old, 1}, .shape = &program_.shapes.Unsigned(4)});
      result.Set(0, old.bits != 0);
      break;
    }
    case Op::QLoad:
    case Op::QStore:
      Transfer(operation);
      break;
    case Op::QCopy:
      Copy(operation);
      break;
    case Op::QCopyBytes:
      CopyBytes(operation[as::QCopyBytes::kTarget][0], operation[as::QCopyBytes::kSource][0],
                operation[as::QCopyBytes::kSize].Unsigned(), operation.operands(3));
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
