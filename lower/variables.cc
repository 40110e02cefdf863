#include "lower/variables.h"

#include <algorithm>
#include <limits>

namespace qptr::ir {
namespace {

// The class of the OpTypeBufferEXT that a pointer into a descriptor heap leads to.
StorageClass ClassOfHeapSlot(const Module& module, Id slot) {
  const Instruction chain = module.Def(slot);
  Instruction type = module.Def(IsChain(chain.op) ? chain[0] : 0);
  for (const Id index : chain.operands(2)) {
    const int64_t member = type.op == Op::TypeStruct ? ConstantValue(module, index).value_or(0) : 0;
    type = module.Def(type[member]);
  }
  return type.op == Op::TypeBufferEXT ? static_cast<StorageClass>(type[0])
                                      : StorageClass::StorageBuffer;
}

// Takes the levels of a descriptor array off `type`, and gives their lengths.
Operands PeelDescriptorArray(const Module& module, Id& type) {
  Operands lengths;
  Instruction inner = module.Def(type);
  for (; inner.op == Op::TypeArray || inner.op == Op::TypeRuntimeArray;
       inner = module.Def(inner[0])) {
    lengths.push_back(inner[1]);
  }
  // Nothing else could hold several structs that have no size.
  const bool is_unsized =
      inner.op == Op::TypeStruct && module.Def(inner[inner.count - 1]).op == Op::TypeRuntimeArray;
  if (!is_unsized && !module.Has(inner.result, Decoration::Block) &&
      !module.Has(inner.result, Decoration::BufferBlock)) {
    return {};
  }
  type = inner.result;
  return lengths;
}

}  // namespace

void LowerVariable(Lowering& lowering, const Instruction& variable, bool is_global) {
  Module& module = lowering.module;
  const bool is_heap_buffer = variable.op == Op::BufferPointerEXT;
  const bool is_untyped = variable.op == Op::UntypedVariableKHR;
  Id type = is_untyped ? variable[1] : lowering.types.Pointee(variable.result);
  const Id source = variable[is_heap_buffer ? 0 : is_untyped ? 2 : 1];
  auto storage = is_heap_buffer ? lowering.types.Storage(variable.result)
                                : static_cast<StorageClass>(variable[0]);
  if (storage == StorageClass::Generic) {
    storage = is_heap_buffer ? ClassOfHeapSlot(module, source)
              : is_global    ? StorageClass::Private
                             : StorageClass::Function;
  }
  const bool is_buffer = IsBufferClass(storage);
  if (storage == StorageClass::PhysicalStorageBuffer || (type == 0 && !is_buffer) ||
      (!is_heap_buffer && is_global == (storage == StorageClass::Function))) {
    lowering.reporter.Error(Problem::kMalformed, variable,
                            "a variable needs a data type, and a storage class that fits its place",
                            "use Function inside a function, and a class such as Private outside");
    return;
  }

  Operands lengths;
  if (is_buffer && !is_heap_buffer) lengths = PeelDescriptorArray(module, type);
  lowering.chains.SetContext(
      variable.result,
      {.descriptor_levels = static_cast<uint8_t>(std::min<size_t>(lengths.size(), 255))});
  const Shape& shape = type != 0 ? lowering.shapes.Of(type) : lowering.shapes.Unsigned(4);
  const bool is_buffer_block =
      storage == StorageClass::Uniform && shape.block == Shape::kBufferBlock;
  uint32_t flags = is_buffer_block ? kBufferBlockVariable : 0;
  if (storage == StorageClass::StorageBuffer || is_buffer_block || shape.extent == kEndless) {
    flags |= kUnsizedVariable;
  }
  int64_t size = shape.size;
  // An untyped pointer may go past the data type, as far as the buffer is bound.
  const bool is_open =
      type == 0 || shape.specialized || (is_untyped && storage == StorageClass::Uniform);
  if (is_buffer && is_open && (flags & kUnsizedVariable) == 0) {
    size = std::max<int64_t>(size, 1 << 16);  // The usual limit on a bound range.
  } else if (is_untyped && storage == StorageClass::PushConstant) {
    size = std::max(size, lowering.chains.LargestBaseType(variable.result));
  }
  if ((flags & kUnsizedVariable) != 0)
    size = std::min<int64_t>(size, std::numeric_limits<uint32_t>::max());
  if (size > std::numeric_limits<uint32_t>::max()) {
    lowering.reporter.Error(Problem::kLimit, variable,
                            lowering.reporter.Name(variable.result) + " takes 4 GiB or more");
    return;
  }
  if (is_buffer && lowering.interface == Interface::kRecover && (is_heap_buffer || source == 0) &&
      !module.Has(variable.result, Decoration::LinkageAttributes)) {
    HoistQualifiers(module, shape.qualifiers, variable.result);
    type = 0;
  }
  if (is_untyped && lowering.types.IsPointerType(type)) type = lowering.types.quasi();

  Operands operands = {Word(storage), flags, static_cast<uint32_t>(size), type, source};
  for (const Id length : lengths) operands.push_back(length);
  lowering.builder.EmitAs(variable.result, is_heap_buffer ? Op::QHeapBuffer : Op::QVariable,
                          lowering.types.quasi(), operands);
}

}  // namespace qptr::ir
