#include "lift/types.h"

#include <algorithm>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/scans.h"

namespace qptr::ir {
namespace {

constexpr StorageClass kAddressClass = StorageClass::PhysicalStorageBuffer;

bool IsLayoutDecoration(const Instruction& annotation) {
  const bool is_of_member = annotation.op == Op::MemberDecorate;
  if (!is_of_member && annotation.op != Op::Decorate) return false;
  switch (static_cast<Decoration>(annotation[is_of_member ? 2 : 1])) {
    case Decoration::Block:
    case Decoration::BufferBlock:
    case Decoration::Offset:
    case Decoration::MatrixStride:
    case Decoration::RowMajor:
    case Decoration::ColMajor:
      return true;
    default:
      return false;
  }
}

}  // namespace

LiftedTypes::LiftedTypes(Builder& builder, const Target& target, Layouts& layouts)
    : builder_(builder),
      module_(builder.module()),
      layouts_(layouts),
      // The validator takes untyped addresses for variable pointers, which may not lead to a
      // matrix.
      has_untyped_addresses_(
          target.untyped_pointers && !module_.TargetsKernel() &&
          std::ranges::count(module_.globals, Op::TypeMatrix, &Instruction::op) == 0),
      casts_through_integers_(HasStorageOnlyTypes(module_) && module_.Has(Capability::Int64) &&
                              !has_untyped_addresses_) {
  if (!module_.HasPhysicalPointers()) return;
  // A kernel keeps all its pointer types.
  for (const Instruction& global : module_.globals) {
    if (global.op != Op::QDeclared) continue;
    const as::QDeclared declared(global);
    Id& type = InternedPointer(declared.storage_class(), declared.pointee(), 0);
    if (type == 0) type = global.result;
    OfAddress(layouts.regions().TypeOf(layouts.shapes().Of(global.result)));
  }
}

Id& LiftedTypes::Interned(Op op, uint32_t first, uint32_t second, uint32_t stride) {
  return interned_[{uint64_t{Word(op)} << 32 | stride, uint64_t{first} << 32 | second}];
}

Id& LiftedTypes::InternedPointer(StorageClass storage, Id pointee, uint32_t stride) {
  if (stride != 0) return Interned(Op::TypePointer, Word(storage), pointee, stride);
  auto& pointers = plain_pointers_[pointee];
  for (auto& [its_storage, type] : pointers) {
    if (its_storage == storage) return type;
  }
  return pointers.emplace_back(storage, 0).second;
}

Id LiftedTypes::Of(Held held) {
  const Shape& shape = *held.shape;
  if (shape.kind == Shape::kPointer) return OfAddress(layouts_.regions().TypeOf(shape));
  if (shape.kind < Shape::kArray && shape.type != 0) return shape.type;
  if (held.flavor == Flavor::kExplicit && !held.is_top && shape.block != Shape::kNoBlock) {
    held.shape = &layouts_.shapes().AsBlock(shape, Shape::kNoBlock);
  }
  if (Layouts::KeepsType(*held.shape, held.flavor)) return shape.type;
  const uint32_t index = held.shape->index;
  if (const Id built = built_[index][Word(held.flavor)]) return built;
  const Id type = Build(held);
  return built_[index][Word(held.flavor)] = type;
}

Id LiftedTypes::LengthOf(const Shape& array) {
  if (array.type != 0) return module_.Def(array.type)[1];
  if (const auto closed = closed_lengths_.find(array.index); closed != closed_lengths_.end())
    return closed->second;
  return array.length != 0 || array.count == 0 ? array.length : builder_.Constant(array.count);
}

Id LiftedTypes::Build(Held held) {
  const Shape& shape = *held.shape;
  if (shape.IsLeaf()) return builder_.Uint(8 * shape.scalar_size);
  if (shape.kind == Shape::kStruct) return BuildStruct(held);
  const Id element = Of(held.Part(0));
  if (shape.kind == Shape::kVector) return builder_.Vector(element, shape.count);
  return Array(element, LengthOf(shape), held.flavor == Flavor::kExplicit ? shape.stride : 0);
}

// A twin of a declared struct has its names and its decorations, with another layout.
Id LiftedTypes::BuildStruct(Held held) {
  const Shape& shape = *held.shape;
  Operands members(shape.parts());
  for (uint32_t number = 0; number < shape.parts(); ++number)
    members[number] = Of(held.Part(number));
  const Id type = builder_.NewGlobal(Op::TypeStruct, 0, members);
  if (shape.type != 0) {
    module_.ForEachAnnotation(shape.type, [&](const Instruction& annotation) {
      if (!IsLayoutDecoration(annotation))
        module_.Annotate(module_.With(annotation, as::Annotation::kTarget, type));
    });
    if (names_.empty()) {
      names_[0] = {};
      for (const Instruction& name : module_.names) {
        if (name.op != Op::ModuleProcessed &&
            module_.Def(as::Annotation(name).target()).op == Op::TypeStruct)
          names_[as::Annotation(name).target()].push_back(name);
      }
    }
    for (const Instruction& name : names_[shape.type])
      module_.names.push_back(module_.With(name, as::Annotation::kTarget, type));
  }
  if (held.flavor != Flavor::kExplicit) return type;
  if (shape.block != Shape::kNoBlock)
    module_.Decorate(type,
                     shape.block == Shape::kBlock ? Decoration::Block : Decoration::BufferBlock);
  for (uint32_t number = 0; number < shape.parts(); ++number) {
    module_.DecorateMember(type, number, Decoration::Offset,
                           static_cast<uint32_t>(shape.fields[number].offset));
    const std::optional<MatrixLayout> matrix = MatrixLayoutOf(*shape.fields[number].shape);
    if (!matrix) continue;
    module_.DecorateMember(type, number,
                           matrix->row_major ? Decoration::RowMajor : Decoration::ColMajor);
    module_.DecorateMember(type, number, Decoration::MatrixStride, matrix->stride);
  }
  return type;
}

Id LiftedTypes::Array(Id element, Id length, uint32_t stride) {
  Id& type = Interned(Op::TypeArray, element, length, stride);
  if (type != 0) return type;
  type = length != 0 ? builder_.NewGlobal(Op::TypeArray, 0, Operands{element, length})
                     : builder_.NewGlobal(Op::TypeRuntimeArray, 0, Operands{element});
  if (stride != 0) module_.Decorate(type, Decoration::ArrayStride, stride);
  return type;
}

Id LiftedTypes::PointerTo(StorageClass storage, Id pointee, uint32_t stride) {
  if (storage == kAddressClass && has_untyped_addresses_) return UntypedPointer(storage, stride);
  if (module_.TargetsKernel()) stride = 0;
  Id& type = InternedPointer(storage, pointee, stride);
  if (type != 0) return type;
  type = builder_.NewGlobal(Op::TypePointer, 0, Operands{Word(storage), pointee});
  if (stride != 0) module_.Decorate(type, Decoration::ArrayStride, stride);
  return type;
}

Id LiftedTypes::UntypedPointer(StorageClass storage, uint32_t stride) {
  Id& type = Interned(Op::TypeUntypedPointerKHR, Word(storage), 0, stride);
  if (type != 0) return type;
  type = builder_.NewGlobal(Op::TypeUntypedPointerKHR, 0, Operands{Word(storage)});
  if (stride != 0) module_.Decorate(type, Decoration::ArrayStride, stride);
  return type;
}

Id LiftedTypes::AddressInteger() {
  if (module_.TargetsKernel() && layouts_.shapes().pointer_size() == 4) return builder_.Uint();
  return module_.Has(Capability::Int64) ? builder_.Uint(64) : builder_.WordPair();
}

bool LiftedTypes::IsAddressInteger(Id type) const {
  const Op op = module_.Def(type).op;
  return op == Op::TypeInt || op == Op::TypeVector;
}

Held LiftedTypes::Pointee(const AddressType& address) const {
  return {address.pointee, module_.TargetsKernel() ? Flavor::kAsDeclared : Flavor::kExplicit, true};
}

Id LiftedTypes::OfAddress(const AddressType& address) {
  if (address.pointee == nullptr) return AddressInteger();
  if (has_untyped_addresses_) return UntypedPointer(kAddressClass, address.step);
  if (address.declared == 0 && !address.pointee->has_pointer)
    return PointerTo(kAddressClass, Of(Pointee(address)), address.step);
  Id& type = address.declared != 0 ? declared_addresses_[address.declared]
                                   : region_addresses_[address.region];
  if (type == 0) {
    type = address.declared != 0 ? address.declared : module_.NewId();
    promised_.emplace_back(type, address);
  }
  return type;
}

void LiftedTypes::DefinePointer(Id id, const AddressType& address) {
  const uint32_t storage = address.declared != 0 ? module_.Def(id)[0] : Word(kAddressClass);
  if (address.declared == 0 && address.step != 0)
    module_.Decorate(id, Decoration::ArrayStride, address.step);
  // The old definition stays in the table, for the declared types that have yet to be lifted.
  Instruction pointer =
      module_.Make(Op::TypePointer, 0, 0, {storage, Of(Pointee(address))}, module_.Def(id).origin);
  pointer.result = id;
  module_.globals.push_back(pointer);
}

void LiftedTypes::CloseArray(const Shape& view, const Shape& declared) {
  const auto [start, array] = TailOf(view);
  const auto [declared_start, declared_array] = TailOf(declared);
  if (!array->IsRuntimeArray() || declared_array->length == 0) return;
  Id length = declared_array->length;
  if (start != declared_start || array->stride != declared_array->stride) {
    const auto apply = [&](Op op, int64_t operand) {
      length =
          builder_.Global(Op::SpecConstantOp, builder_.Uint(),
                          {Word(op), length, builder_.Constant(static_cast<uint32_t>(operand))});
    };
    apply(Op::IMul, declared_array->stride);
    apply(Op::IAdd, declared_start - start + array->stride - 1);
    apply(Op::UDiv, array->stride);
  }
  closed_lengths_[array->index] = length;
}

Id LiftedTypes::Cast(Value address, Id type) {
  if (address.type == type) return address.id;
  const bool from_scalar = module_.Def(address.type).op == Op::TypeInt;
  const as::TypeInt to(module_.Def(type));
  if (from_scalar && !IsAddressInteger(type))
    return builder_.Emit(Op::ConvertUToPtr, type, {address.id});
  if (to.op == Op::TypeInt && !IsAddressInteger(address.type)) {
    return builder_.Bitcast(
        type, builder_.Emit(Op::ConvertPtrToU, builder_.Uint(to.width()), {address.id}));
  }
  if (casts_through_integers_ && !from_scalar && to.op != Op::TypeInt) {
    const Id integer = builder_.Uint(64);
    return Cast({Cast(address, integer), integer}, type);
  }
  const as::Unary definition(module_.Def(address.id));
  if (definition.op == Op::Bitcast && module_.TypeOf(definition.operand()) == type)
    return definition.operand();
  return builder_.Emit(Op::Bitcast, type, {address.id});
}

bool LiftedTypes::MatchLogically(Held a, Held b) {
  if ((a.shape->type != 0 && a.shape->type == b.shape->type && !a.shape->IsLeaf()) ||
      Of(a) == Of(b))
    return true;
  if (a.shape->kind != b.shape->kind || a.shape->parts() != b.shape->parts()) return false;
  if (a.shape->kind == Shape::kArray)
    return LengthOf(*a.shape) == LengthOf(*b.shape) && MatchLogically(a.Part(0), b.Part(0));
  for (uint32_t number = 0; number < a.shape->fields.size(); ++number) {
    if (!MatchLogically(a.Part(number), b.Part(number))) return false;
  }
  return a.shape->kind == Shape::kStruct;
}

Id LiftedTypes::Convert(Id value, Held from, Held to) {
  const Id from_type = Of(from);
  const Id to_type = Of(to);
  if (from_type == to_type || module_.Exhausted()) return value;
  if (from.shape->kind < Shape::kArray || from.shape->kind != to.shape->kind ||
      from.shape->parts() != to.shape->parts()) {
    return Cast({value, from_type}, to_type);
  }
  if (module_.version >= kSpirv14 && MatchLogically(from, to))
    return builder_.Emit(Op::CopyLogical, to_type, {value});
  std::vector<Id> parts;
  for (uint32_t number = 0; number < from.shape->parts() && !module_.Exhausted(); ++number) {
    parts.push_back(Convert(builder_.Extract(Of(from.Part(number)), value, number),
                            from.Part(number), to.Part(number)));
  }
  return builder_.Emit(Op::CompositeConstruct, to_type, parts);
}

void LiftedTypes::PatchMembers(Instruction& type) {
  const Shape& shape = layouts_.shapes().Of(type.result);
  Operands operands(type.operands().begin(), type.operands().end());
  for (uint32_t number = 0; number < (shape.kind == Shape::kStruct ? shape.parts() : 1); ++number) {
    if (IsPointerType(module_, operands[number])) operands[number] = Of({shape.Part(number).shape});
  }
  type.words = module_.Make(type.op, 0, 0, operands).words;
}

void LiftedTypes::Finish() {
  const size_t declared = module_.HasPhysicalPointers() ? 0 : module_.globals.size();
  for (size_t at = 0; at < declared; ++at) {
    if (!IsOneOf<Op::TypeStruct, Op::TypeArray, Op::TypeRuntimeArray>(module_.globals[at].op))
      continue;
    Instruction type = module_.globals[at];
    if (std::ranges::none_of(type.operands(),
                             [&](Id part) { return IsPointerType(module_, part); }))
      continue;
    PatchMembers(type);
    module_.globals[at] = type;
  }
  // Each declared type and each region is promised once.
  size_t defined = 0;
  while (defined < promised_.size()) {
    const auto [id, address] = promised_[defined++];
    DefinePointer(id, address);
  }
  EraseWhere(module_.globals, [](const Instruction& global) {
    return IsOneOf<Op::QType, Op::QDeclared>(global.op);
  });
  for (const Instruction& global : module_.globals) module_.Define(global);
}

}  // namespace qptr::ir
