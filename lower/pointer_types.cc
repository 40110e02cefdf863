#include "lower/pointer_types.h"

#include <algorithm>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {

PointerTypes::PointerTypes(Module& module, Interface interface)
    : module_(module), interface_(interface) {
  quasi_ = module.NewId();
  of_value_.resize(module.bound());
  kept_.resize(module.bound());
  ConvertPointerTypes();
  for (const auto* section : {&module.globals, &module.code}) {
    for (const Instruction& instruction : *section) {
      if (IsPointerType(instruction.type)) of_value_[instruction.result] = instruction.type;
    }
  }
  MarkFixedTypes();
  if (interface == Interface::kKeep && !module_.HasPhysicalPointers()) FindAddressTypes();
  RewriteMembers();
}

void PointerTypes::ConvertPointerTypes() {
  const bool has_heaps = module_.Has(Capability::DescriptorHeapEXT);
  std::erase_if(module_.globals,
                [](const Instruction& global) { return global.op == Op::TypeForwardPointer; });
  for (Instruction& type : module_.globals) {
    if (type.op != Op::TypePointer && type.op != Op::TypeUntypedPointerKHR) continue;
    const bool is_heap_pointer =
        has_heaps && type.op == Op::TypeUntypedPointerKHR &&
        (as::TypePointer(type).storage_class() == StorageClass::UniformConstant ||
         as::TypePointer(type).storage_class() == StorageClass::Image);
    if (is_heap_pointer) continue;
    type =
        module_.Make(Op::QDeclared, 0, type.result,
                     {Word(as::TypePointer(type).storage_class()), as::TypePointer(type).pointee()},
                     type.origin);
  }
  module_.globals.insert(module_.globals.begin(), module_.Make(Op::QType, 0, quasi_, {}));
}

void PointerTypes::MarkFixedTypes() {
  const auto is_address = [](const Instruction& type) {
    return type.op == Op::QDeclared &&
           as::QDeclared(type).storage_class() == StorageClass::PhysicalStorageBuffer;
  };
  // Being fixed matters only for what holds an address.
  if (std::ranges::none_of(module_.globals, is_address)) return;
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
    if (!IsType(type.op)) continue;
    type = MapIds(module_, type, [&](Id part) {
      if (!IsPointerType(part)) return part;
      const bool is_address = module_.Def(part)[0] == Word(StorageClass::PhysicalStorageBuffer);
      const bool keeps = type.op == Op::TypeFunction
                             ? module_.HasPhysicalPointers()
                             : IsAlwaysKept(part) || (is_address && IsFixed(type.result));
      if (keeps) kept_[part] = true;
      return keeps ? part : quasi_;
    });
  }
}

void PointerTypes::Adopt(Id value, Id original) {
  of_value_.resize(module_.bound());
  of_value_[value] = Of(original);
}

void PointerTypes::Declare(Id value, Id type) {
  if (type < kept_.size()) kept_[type] = true;
  module_.Annotate(module_.Make(Op::QDeclare, 0, 0, {value, type}));
}

void PointerTypes::Finish() {
  if (module_.HasPhysicalPointers()) return;
  const auto is_dropped = [&](Id id) {
    return id < kept_.size() && !kept_[id] && IsPointerType(id);
  };
  std::erase_if(module_.names, [&](const Instruction& name) {
    return name.op == Op::Name && is_dropped(as::Annotation(name).target());
  });
  std::erase_if(module_.globals, [&](const Instruction& global) {
    if (!is_dropped(global.result)) return false;
    module_.RemoveAnnotations(global.result, [](const Instruction&) { return true; });
    return true;
  });
}

}  // namespace qptr::ir
