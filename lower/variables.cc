#include "lower/variables.h"

#include <algorithm>
#include <limits>

#include "lower/chain_operands.h"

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

// Only some memory can follow a length that moves its parts. In an interface no one sees the bytes,
// so nominal offsets serve there for as long as the shader does not look at them either.
void RefuseMovingParts(Lowering& lowering, const Instruction& variable) {
  lowering.reporter.Error(
      Problem::kInexpressible, variable,
      "places in " + lowering.reporter.Name(variable.result) +
          " depend on a specialization constant, but its type has to stay",
      "give its members offsets and its arrays strides, put the array of that length last, or "
      "work on a copy in Function, Private or Workgroup memory");
}

}  // namespace

Id DataTypeOf(const Module& module, const PointerTypes& types, Id variable) {
  const Instruction definition = module.Def(variable);
  return definition.op == Op::UntypedVariableKHR ? as::UntypedVariableKHR(definition).data_type()
                                                 : types.Pointee(variable);
}

Id InitializerOf(const Instruction& variable) {
  if (variable.op == Op::Variable) return as::Variable(variable).initializer();
  return variable.op == Op::UntypedVariableKHR ? as::UntypedVariableKHR(variable).initializer() : 0;
}

StorageClass ClassOfVariable(const Module& module, const PointerTypes& types, Id variable) {
  const Instruction definition = module.Def(variable);
  return definition.op == Op::BufferPointerEXT ? types.Storage(variable)
                                               : as::Variable(definition).storage_class();
}

bool IsLocalVariable(const Module& module, const PointerTypes& types, Id variable) {
  const Instruction definition = module.Def(variable);
  if (definition.op == Op::BufferPointerEXT || !types.IsPointer(variable)) return false;
  const StorageClass storage = as::Variable(definition).storage_class();
  return IsLocalClass(storage) || storage == StorageClass::Workgroup ||
         storage == StorageClass::Generic;
}

bool HasOwnType(const Module& module, const PointerTypes& types, Id variable) {
  const bool is_overlaid =
      as::Variable(module.Def(variable)).storage_class() == StorageClass::Workgroup &&
      module.Has(Capability::WorkgroupMemoryExplicitLayoutKHR) &&
      module.Has(DataTypeOf(module, types, variable), Decoration::Block);
  return IsLocalVariable(module, types, variable) && !is_overlaid &&
         !module.Has(variable, Decoration::LinkageAttributes);
}

void LowerVariable(Lowering& lowering, const Instruction& variable, bool is_global) {
  Module& module = lowering.module;
  const bool is_heap_buffer = variable.op == Op::BufferPointerEXT;
  const bool is_untyped = variable.op == Op::UntypedVariableKHR;
  Id type = DataTypeOf(module, lowering.types, variable.result);
  Id source = is_heap_buffer ? as::BufferPointerEXT(variable).buffer() : InitializerOf(variable);
  auto storage = ClassOfVariable(module, lowering.types, variable.result);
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
  const Id whole_type = type;
  if (is_buffer && !is_heap_buffer) lengths = PeelDescriptorArray(module, type);
  PointerContext context{.descriptor_levels =
                             static_cast<uint8_t>(std::min<size_t>(lengths.size(), 255))};
  if (!lengths.empty()) lowering.descriptor_levels[whole_type] = context.descriptor_levels;
  // Only its own type can end a push constant where a specialization constant says.
  const bool is_pushed = storage == StorageClass::PushConstant;
  bool loses_type = is_buffer && lowering.interface == Interface::kRecover &&
                    !(is_pushed && lowering.shapes.Of(type).specialized);
  if (lowering.specialization.IsExact(variable.result) && IsSpecialized(lowering.shapes.Of(type))) {
    if (HasOwnType(module, lowering.types, variable.result)) {
      type = lowering.specialization.TypeOfStorage(variable.result, type);
      if (module.Def(source).op == Op::ConstantNull) source = lowering.builder.Null(type);
    } else if (lowering.measures.HasMovingParts(lowering.shapes.Of(type))) {
      context.is_nominal = !is_buffer;
      loses_type = is_buffer;
      if (is_buffer ? storage == StorageClass::PushConstant
                    : lowering.specialization.NeedsBytes(variable.result)) {
        RefuseMovingParts(lowering, variable);
      }
    }
  }
  lowering.contexts.Set(variable.result, context);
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
    size = std::max(size, lowering.LargestBaseType(variable.result));
  }
  if ((flags & kUnsizedVariable) != 0)
    size = std::min<int64_t>(size, std::numeric_limits<uint32_t>::max());
  if (size > std::numeric_limits<uint32_t>::max()) {
    lowering.reporter.Error(Problem::kLimit, variable,
                            lowering.reporter.Name(variable.result) + " takes 4 GiB or more");
    return;
  }
  if (loses_type && (is_heap_buffer || source == 0) &&
      !module.Has(variable.result, Decoration::LinkageAttributes)) {
    HoistQualifiers(module, shape.qualifiers, variable.result);
    // The new type has to stay within the bytes of this one.
    if (is_pushed && !is_untyped)
      lowering.types.Declare(variable.result, lowering.types.Of(variable.result));
    type = 0;
  }
  if (is_untyped && lowering.types.IsPointerType(type)) type = lowering.types.quasi();

  Operands operands = {Word(storage), flags, static_cast<uint32_t>(size), type, source};
  for (const Id length : lengths) operands.push_back(length);
  lowering.builder.EmitAs(variable.result, is_heap_buffer ? Op::QHeapBuffer : Op::QVariable,
                          lowering.types.quasi(), operands);
}

}  // namespace qptr::ir
