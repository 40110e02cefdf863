#include "lift/accesses.h"

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/scans.h"

namespace qptr::ir {

Reached Accesses::Reach(const Instruction& user, Id pointer, const Shape& wanted) {
  const Allocation* allocation = AllocationBehind(pointer);
  if (allocation == nullptr) return addresses_.Reach(pointer, wanted);
  if (const auto reached = variables_.Reach(pointer, *allocation, wanted)) return *reached;
  reporter_.Error(
      Problem::kMalformed, user,
      "the instruction does not agree with the type of " + reporter_.Name(allocation->root.id));
  return {{pointer, 0}, {&wanted}};
}

void Accesses::AppendMemoryOperands(const Access& access, const Shape& shape, uint32_t qualifiers,
                                    Operands& operands) {
  MemoryOperands memory = access.memory;
  if (const Allocation* allocation = AllocationBehind(access.pointer)) {
    // Where the driver chooses the layout, the input's alignments say nothing.
    if (allocation->flavor != Flavor::kExplicit) memory.alignment = 0;
    if (memory.mask == 0 && memory.alignment == 0) return;
    if (!allocation->is_shared || allocation->root.storage == StorageClass::PushConstant)
      memory = memory.ForPrivate();
  } else if (!module_.TargetsKernel()) {
    if (memory.alignment == 0) memory.alignment = shape.scalar_size;
    // A cast or a recovered member has no qualifiers, and volatile accesses are coherent too.
    if ((access.flags & (kCoherentAccess | kVolatileAccess) & ~qualifiers) != 0) {
      memory.mask |= Word(spv::MemoryAccessMask::Volatile);
    }
  }
  memory.AppendTo(operands);
}

// If the access has to cast, a pointer is best loaded or stored with the type that it has.
const Shape& Accesses::ShapeOf(const Access& access, Id value) {
  const Shape& shape = shapes_.Of(access);
  if (shape.kind != Shape::kPointer || !module_.HasPhysicalPointers()) return shape;
  return shapes_.Of(DeclaredType(module_, layouts_.places().Base(value)));
}

void Accesses::BindResult(Id result, Value value, const Shape& leaf) {
  const AddressType own = addresses_.TypeOf(result);
  addresses_.Bind(result, value, own.pointee != nullptr ? own : layouts_.regions().TypeOf(leaf));
}

// Whether a load or a store takes all of a variable as it is declared, and says nothing that the
// output needs. `layout` is where its matrix stride and its flags stand.
inline bool Accesses::IsPlainAccess(const Instruction& access, Id type, size_t layout) const {
  return variables_.WholeType(as::PointerUse(access).pointer()) == type && type != 0 &&
         access[layout] == 0 && access[layout + 1] == 0 &&
         (access[layout + 2] & ~Word(spv::MemoryAccessMask::Aligned)) == 0;
}

// The first `count` operands stay, so their words serve again.
inline void Accesses::KeepAs(const Instruction& old, Op op, uint16_t count) {
  Append(builder_.code, {op, count, old.type, old.result, old.origin, old.words});
}

bool Accesses::LiftLoad(const Instruction& load) {
  if (IsPlainAccess(load, load.type, as::QLoad::kMatrixStride)) {
    KeepAs(load, Op::Load, 1);
    return false;
  }
  const Access access = AsAccess(module_, load);
  const Shape& shape = ShapeOf(access, load.result);
  const auto [pointer, node, qualifiers] = Reach(load, access.pointer, shape);
  Operands operands = {pointer.id};
  AppendMemoryOperands(access, shape, qualifiers, operands);
  const Id type = types_.Of(node);
  if (type != load.type && shape.kind != Shape::kPointer) {
    builder_.DefineAs(load.result,
                      types_.Convert(builder_.Emit(Op::Load, type, operands), node, {&shape}));
    return false;
  }
  EmitLifted(builder_, load.result, Op::Load, type, operands);
  if (shape.kind != Shape::kPointer) return false;
  BindResult(load.result, {load.result, type}, *node.shape);
  return true;
}

void Accesses::LiftStore(const Instruction& store) {
  if (IsPlainAccess(store, module_.TypeOf(as::QStore(store).value()), as::QStore::kMatrixStride))
    return KeepAs(store, Op::Store, 2);
  const Access access = AsAccess(module_, store);
  const Shape& shape = ShapeOf(access, as::QStore(store).value());
  const auto [pointer, node, qualifiers] = Reach(store, access.pointer, shape);
  Operands operands = {pointer.id, shape.kind == Shape::kPointer
                                       ? addresses_.As(as::QStore(store).value(),
                                                       layouts_.regions().TypeOf(*node.shape))
                                       : types_.Convert(as::QStore(store).value(), {&shape}, node)};
  AppendMemoryOperands(access, shape, qualifiers, operands);
  builder_.Emit(Op::Store, 0, operands);
}

void Accesses::LiftKernelCopy(const Instruction& copy) {
  const Id target = addresses_.AsAny(as::QCopyBytes(copy).target()).id;
  Operands operands = {target, addresses_.AsAny(as::QCopyBytes(copy).source()).id,
                       as::QCopyBytes(copy).size()};
  const Words masks = as::QCopyBytes(copy).memory_accesses();
  const MemoryOperands written = MemoryOperands::Parse(masks);
  const MemoryOperands read = MemoryOperands::Parse(masks.subspan(MemoryAccessLength(masks)));
  const bool has_two = module_.version >= kSpirv14 &&
                       (read.mask != written.mask || read.alignment != written.alignment);
  written.AppendTo(operands, has_two);
  if (has_two) read.AppendTo(operands, true);
  builder_.Emit(Op::CopyMemorySized, 0, operands);
}

}  // namespace qptr::ir
