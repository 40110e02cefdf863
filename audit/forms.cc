#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "audit/rules.h"
#include "qptr/named_operands.h"

namespace qptr::audit {
namespace {

namespace as = ir::as;

using ir::Word;
using Faults = std::map<std::string_view, Instruction>;  // One instruction for each message.

// Reports the faults of the output that the input does not have.
void ReportNew(const Case& audit, Faults (*find)(const Shader&)) {
  const Faults before = find(audit.input);
  for (const auto& [message, instruction] : find(audit.output)) {
    if (!before.contains(message)) audit.report(instruction, message);
  }
}

// What a class needs to hold 8 bits and 16. Nothing if it has no explicit layout.
std::optional<std::pair<Capability, Capability>> NarrowStorage(const Shader& shader,
                                                               const Pointer& pointer) {
  using enum spv::Capability;
  if (shader.IsStorageBuffer(pointer) || pointer.storage == StorageClass::PhysicalStorageBuffer)
    return {{StorageBuffer8BitAccess, StorageBuffer16BitAccess}};
  if (pointer.storage == StorageClass::Uniform && pointer.variable != 0)
    return {{UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess}};
  if (pointer.storage == StorageClass::PushConstant)
    return {{StoragePushConstant8, StoragePushConstant16}};
  return std::nullopt;
}

Faults FaultsOfBlocks(const Shader& shader) {
  Faults faults;
  Instruction buffer_block, storage_buffer;
  for (const Id variable : shader.variables) {
    const Pointer pointer = shader.PointerOf(variable);
    const Instruction definition = shader.module.Def(variable);
    const Type& block = shader.types[shader.types.InsideArrays(shader.DataType(variable))];
    if (shader.IsStorageBuffer(pointer))
      (pointer.storage == StorageClass::Uniform ? buffer_block : storage_buffer) = definition;
    if (NarrowStorage(shader, pointer) && block.Holds(Type::kSpecializedArray))
      faults["a block has an array of specialized length"] = definition;
  }
  if (buffer_block.result != 0 && storage_buffer.result != 0)
    faults["BufferBlock is mixed with the StorageBuffer class"] = buffer_block;
  return faults;
}

Faults FaultsOfAddresses(const Shader& shader) {
  Faults faults;
  const ir::Module& module = shader.module;
  for (const Instruction& type : module.globals) {
    if (type.op == Op::TypePointer && IsBlock(module, as::TypePointer(type).pointee()) &&
        module.Has(type.result, Decoration::ArrayStride)) {
      faults["a block is stepped over"] = type;
    }
  }
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::PtrAccessChain &&
        IsBlock(module, shader.DataType(as::PtrAccessChain(instruction).base())))
      faults["a block is stepped over"] = instruction;
    if (instruction.op == Op::ArrayLength &&
        shader.PointerOf(as::PointerUse(instruction).pointer()).storage ==
            StorageClass::PhysicalStorageBuffer) {
      faults["an array behind an address is asked for its length"] = instruction;
    }
    if (instruction.op != Op::Bitcast) continue;
    const Instruction from = module.Def(module.TypeOf(as::Unary(instruction).operand()));
    const Instruction to = module.Def(instruction.type);
    if (!IsPointerType(from) && !IsPointerType(to)) continue;
    if (from.result == to.result) faults["a pointer is cast to its own type"] = instruction;
    if (shader.types[from.result].bytes != shader.types[to.result].bytes)
      faults["a pointer is cast to another width"] = instruction;
  }
  for (const Access& access : shader.accesses) {
    const bool is_address = access.pointer.storage == StorageClass::PhysicalStorageBuffer;
    if (is_address && !access.pointer.is_in_struct &&
        module.Def(shader.types.InsideArrays(access.type)).op == Op::TypeMatrix) {
      faults["a matrix behind an address is not reached from its struct"] = access.instruction;
    }
    const as::NumberType scalar(module.Def(access.type));
    if (is_address && access.instruction.op == Op::Store &&
        (scalar.op == Op::TypeInt || scalar.op == Op::TypeFloat) &&
        ((access.operands & Word(spv::MemoryAccessMask::Aligned)) == 0 ||
         access.instruction[3] < scalar.width() / 8)) {
      faults["a store through an address is not aligned for its scalar"] = access.instruction;
    }
  }
  return faults;
}

}  // namespace

void CheckHandles(const Case& audit) {
  const Shader& output = audit.output;
  // That extension makes values of handles.
  if (output.Has(Capability::BindlessTextureNV)) return;
  for (const Instruction& instruction : output.module.code) {
    const Op op = instruction.op;
    const Id type =
        op == Op::Store ? output.module.TypeOf(as::Store(instruction).object()) : instruction.type;
    if ((op == Op::Phi || op == Op::Select || op == Op::Store) &&
        output.types[type].Holds(Type::kHandle)) {
      audit.report(instruction, "a handle goes through a phi, a select or a store");
    }
  }
  if (output.Has(Capability::DescriptorHeapEXT)) return;
  for (const Id variable : output.variables) {
    const Id type = output.types.InsideArrays(output.DataType(variable));
    if (output.module.Def(type).op == Op::TypeStruct && output.types[type].Holds(Type::kHandle) &&
        output.PointerOf(variable).storage != StorageClass::UniformConstant) {
      audit.report(output.module.Def(variable), "a handle lies in a struct");
    }
  }
}

void CheckStoredTypes(const Case& audit) {
  const Shader& output = audit.output;
  ReportNew(audit, FaultsOfBlocks);
  for (const Access& access : output.accesses) {
    const auto needs = NarrowStorage(output, access.pointer);
    const Type& type = output.types[access.type];
    if (type.Holds(Type::kRuntimeArray))
      audit.report(access.instruction, "a runtime array is accessed as a whole");
    if (!needs) continue;
    if (type.Holds(Type::kBool)) audit.report(access.instruction, "a bool lies in laid-out memory");
    const bool is_untyped = output.DataType(access.pointer_id) == 0;
    const bool lacks_storage = (type.Holds(Type::k8Bit) && !output.Has(needs->first)) ||
                               (type.Holds(Type::k16Bit) && !output.Has(needs->second));
    if (lacks_storage && !access.IsAtomic() && (!is_untyped || type.extent < 4))
      audit.report(access.instruction, "a narrow type is accessed without its storage capability");
  }
}

void CheckAddresses(const Case& audit) {
  ReportNew(audit, FaultsOfAddresses);
  const ir::Module& module = audit.output.module;
  if (module.addressing == spv::AddressingModel::PhysicalStorageBuffer64) return;
  for (const Instruction& type : module.globals) {
    if (IsPointerType(type) &&
        as::TypePointer(type).storage_class() == StorageClass::PhysicalStorageBuffer)
      audit.report(type, "there are addresses, but not their addressing model");
  }
}

}  // namespace qptr::audit
