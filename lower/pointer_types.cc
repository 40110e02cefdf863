#include "lower/pointer_types.h"

#include <algorithm>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/scans.h"

namespace qptr::ir {

PointerTypes::PointerTypes(Module& module, Interface interface)
    : module_(module), interface_(interface) {
  quasi_ = module.NewId();
  of_value_.resize(module.bound());
  fates_.resize(module.bound());
  ConvertPointerTypes();
  for (const auto* section : {&module.globals, &module.code}) {
    for (const Instruction& at : *section)
      of_value_[at.result] = at.type * Word(FateOf(at.type) != Fate::kNoPointer);
  }
  // Being fixed matters only for what holds an address.
  if (has_addresses_) MarkFixedTypes();
  if (has_generic_ && interface == Interface::kKeep && !module_.HasPhysicalPointers())
    FindAddressTypes();
  RewriteMembers();
}

void PointerTypes::ConvertPointerTypes() {
  bool has_forward = false;
  module_.globals.insert(module_.globals.begin(), module_.Make(Op::QType, 0, quasi_, {}));
  for (Instruction& type : module_.globals) {
    has_forward |= type.op == Op::TypeForwardPointer;
    if (!IsOneOf<Op::TypePointer, Op::TypeUntypedPointerKHR>(type.op)) continue;
    const StorageClass storage = as::TypePointer(type).storage_class();
    if (type.op == Op::TypePointer) {
      type.op = Op::QDeclared;  // Its operands are the same.
      module_.Define(type);
    } else if (module_.Has(Capability::DescriptorHeapEXT) &&
               (storage == StorageClass::UniformConstant || storage == StorageClass::Image)) {
      continue;  // It points into a heap.
    } else {
      type = module_.Make(Op::QDeclared, 0, type.result, {Word(storage), 0}, type.origin);
    }
    fates_[type.result] = Fate::kDropped;
    has_addresses_ |= storage == StorageClass::PhysicalStorageBuffer;
    has_generic_ |= storage == StorageClass::Generic;
  }
  if (!has_forward) return;
  std::erase_if(module_.globals,
                [](const Instruction& global) { return global.op == Op::TypeForwardPointer; });
}

void PointerTypes::MarkFixedTypes() {
  std::vector<Id> pending;
  for (const Instruction& global : module_.globals) {
    if (global.op != Op::Variable) continue;
    const StorageClass storage = as::Variable(global).storage_class();
    const bool is_ours = IsBufferClass(storage) || IsLocalClass(storage) ||
                         storage == StorageClass::Workgroup || storage == StorageClass::Generic;
    if (!is_ours || module_.Has(global.result, Decoration::LinkageAttributes)) {
      pending.push_back(Pointee(global.result));
    }
  }
  for (const Instruction& annotation : module_.annotations()) {
    const as::Function target(module_.Def(as::Annotation(annotation).target()));
    if (target.op == Op::Function &&
        as::Decorate(annotation).decoration() == Decoration::LinkageAttributes) {
      pending.push_back(target.function_type());
    }
  }
  fixed_ = Closure(std::move(pending));
}

// Marks the types, and all that they are made of or point to.
std::vector<bool> PointerTypes::Closure(std::vector<Id> types) const {
  std::vector<bool> marked(module_.bound());
  while (!types.empty()) {
    const Instruction type = module_.Def(types.back());
    types.pop_back();
    if (!IsType(type.op) || marked[type.result]) continue;
    marked[type.result] = true;
    ForEachId(module_, type, [&](size_t, Id part) { types.push_back(part); });
  }
  return marked;
}

// A pointer in a buffer is an address, so the struct that it names is part of the interface.
void PointerTypes::FindAddressTypes() {
  const auto names_struct = [&](const Instruction& type) {
    return type.op == Op::QDeclared &&
           as::QDeclared(type).storage_class() == StorageClass::Generic &&
           module_.Def(as::QDeclared(type).pointee()).op == Op::TypeStruct;
  };
  if (std::ranges::none_of(module_.globals, names_struct)) return;
  std::vector<Id> blocks;
  for (const Instruction& global : module_.globals) {
    if (global.op == Op::Variable && IsBufferClass(as::Variable(global).storage_class()))
      blocks.push_back(Pointee(global.result));
  }
  const std::vector<bool> in_buffers = Closure(std::move(blocks));
  was_generic_.resize(module_.bound());
  for (Instruction& type : module_.globals) {
    if (!names_struct(type) || !in_buffers[type.result]) continue;
    was_generic_[type.result] = true;
    type =
        module_.With(type, as::QDeclared::kStorageClass, Word(StorageClass::PhysicalStorageBuffer));
  }
}

bool PointerTypes::IsAlwaysKept(Id type) const {
  const as::QDeclared declared(module_.Def(type));
  return module_.HasPhysicalPointers() ||
         (interface_ == Interface::kKeep && declared.pointee() != 0 &&
          declared.storage_class() == StorageClass::PhysicalStorageBuffer);
}

void PointerTypes::RewriteMembers() {
  for (Instruction& type : module_.globals) {
    if (!IsType(type.op) || std::ranges::all_of(type.operands(), [&](uint32_t word) {
          return FateOf(word) == Fate::kNoPointer;
        }))
      continue;
    type = MapIds(module_, type, [&](Id part) {
      if (!IsPointerType(part)) return part;
      const bool is_address = module_.Def(part)[0] == Word(StorageClass::PhysicalStorageBuffer);
      const bool keeps = type.op == Op::TypeFunction
                             ? module_.HasPhysicalPointers()
                             : IsAlwaysKept(part) || (is_address && IsFixed(type.result));
      if (keeps) fates_[part] = Fate::kKept;
      return keeps ? part : quasi_;
    });
  }
}

void PointerTypes::Adopt(Id value, Id original) {
  of_value_.resize(module_.bound());
  of_value_[value] = Of(original);
}

void PointerTypes::Declare(Id value, Id type) {
  if (FateOf(type) == Fate::kDropped) fates_[type] = Fate::kKept;
  module_.Annotate(module_.Make(Op::QDeclare, 0, 0, {value, type}));
}

void PointerTypes::Finish() {
  if (module_.HasPhysicalPointers()) return;
  const auto is_dropped = [&](Id id) { return FateOf(id) == Fate::kDropped; };
  std::erase_if(module_.names, [&](const Instruction& name) {
    return is_dropped(as::Annotation(name).target()) && name.op == Op::Name;
  });
  for (const Instruction& annotation : module_.annotations()) {
    const Id target = as::Annotation(annotation).target();
    if (is_dropped(target) && annotation.op != Op::Nop)
      module_.RemoveAnnotations(target, [](const Instruction&) { return true; });
  }
  EraseWhere(module_.globals, [&](const Instruction& global) { return is_dropped(global.result); });
}

}  // namespace qptr::ir
