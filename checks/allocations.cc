#include "checks/allocations.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "kernel/editing.h"
#include "qptr/call_graph.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/callers.h"

namespace qptr::ir::checks {
namespace {

constexpr uint32_t kWord = 4;

bool IsWorkgroupBlock(const Module& module, const Instruction& variable) {
  return variable.op == Op::QVariable && VariableOp(variable).storage == StorageClass::Workgroup &&
         module.Has(VariableOp(variable).declared, Decoration::Block);
}

// Workgroup blocks all start at the same byte, so each is as large as the largest.
std::optional<uint32_t> SizeOfWorkgroupBlocks(const Module& module, Shapes& shapes) {
  uint32_t size = 0;
  for (const Instruction& global : module.globals) {
    if (!IsWorkgroupBlock(module, global)) continue;
    if (shapes.Of(VariableOp(global).declared).specialized) return std::nullopt;
    size = std::max(size, VariableOp(global).size);
  }
  return size;
}

Allocation OfVariable(const Module& module, Shapes& shapes, const Instruction& instruction) {
  const VariableOp variable(instruction);
  const Shape& shape = variable.declared != 0 ? shapes.Of(variable.declared) : shapes.Unsigned(1);
  Allocation allocation{.id = instruction.result,
                        .storage = variable.storage,
                        .has_handle = shape.has_handle,
                        .is_descriptor_array = !variable.descriptor_lengths.empty()};
  if ((variable.flags & kUnsizedVariable) != 0) {
    const bool has_length = variable.storage == StorageClass::StorageBuffer ||
                            (variable.flags & kBufferBlockVariable) != 0;
    // A kernel's own buffers are arguments. Any other is printf's, which minds its length.
    if (has_length && !module.HasFlatPointers() &&
        !module.Has(instruction.result, Decoration::LinkageAttributes)) {
      allocation.size = Allocation::kBound;
    }
  } else if (!shape.specialized) {
    allocation.size = Allocation::kFixed;
    allocation.bytes = variable.size;
  } else if (shape.length != 0 && !shape.element->specialized) {
    allocation.size = Allocation::kCounted;
    allocation.bytes = shape.stride;
    allocation.length = shape.length;
  }
  return allocation;
}

// As the pass `interface` will bind it. An address is no allocation that the shader can know.
std::optional<Allocation> OfArgument(const Module& module, const Target& target, Shapes& shapes,
                                     Id parameter) {
  const as::QDeclared declared(module.Def(DeclaredType(module, parameter)));
  if (declared.op != Op::QDeclared) return std::nullopt;
  if (HasAttribute(module, parameter, spv::FunctionParameterAttribute::ByVal)) {
    return Allocation{.id = parameter,
                      .storage = StorageClass::PushConstant,
                      .size = Allocation::kFixed,
                      .bytes = static_cast<uint32_t>(shapes.Of(declared.pointee()).size)};
  }
  const bool is_local = declared.storage_class() == StorageClass::Workgroup;
  if (!is_local && target.arguments == Arguments::kAddresses) return std::nullopt;
  return Allocation{.id = parameter,
                    .storage = is_local ? StorageClass::Workgroup : StorageClass::StorageBuffer,
                    .size = Allocation::kBound};
}

Allocation OfArray(const Module& module, const Instruction& array) {
  const Id bytes = as::Unary(array).operand();
  const bool is_counted = module.Def(module.TypeOf(bytes)).op == Op::TypeInt;
  return {.id = array.result,
          .size = is_counted ? Allocation::kCounted : Allocation::kUnknown,
          .bytes = 1,
          .length = bytes,
          .is_on_stack = true};
}

}  // namespace

Allocations::Allocations(const Module& module, const Target& target, Shapes& shapes) {
  const std::optional<uint32_t> blocks = SizeOfWorkgroupBlocks(module, shapes);
  for (const Instruction& global : module.globals) {
    if (global.op != Op::QVariable) continue;
    Allocation& allocation = all_[global.result] = OfVariable(module, shapes, global);
    allocation.is_program_scope =
        module.HasFlatPointers() && (allocation.storage == StorageClass::CrossWorkgroup ||
                                     allocation.storage == StorageClass::UniformConstant);
    if (!IsWorkgroupBlock(module, global)) continue;
    allocation.size = blocks ? Allocation::kFixed : Allocation::kUnknown;
    allocation.bytes = blocks.value_or(0);
  }

  absl::flat_hash_set<Id> recursive;
  for (const std::vector<Id>& cycle : FindCycles(CallGraph(module)))
    recursive.insert(cycle.begin(), cycle.end());
  const std::vector<bool> is_kernel = MarkKernels(module);
  Id function = 0;
  uint32_t parameters = 0;
  for (const Instruction& instruction : module.code) {
    std::optional<Allocation> allocation;
    if (instruction.op == Op::Function) {
      function = instruction.result;
      parameters = 0;
    } else if (instruction.op == Op::QVariable || instruction.op == Op::QHeapBuffer) {
      allocation = OfVariable(module, shapes, instruction);
      allocation->is_on_stack = instruction.op == Op::QVariable && recursive.contains(function);
    } else if (instruction.op == Op::VariableLengthArrayINTEL) {
      allocation = OfArray(module, instruction);
    } else if (instruction.op == Op::FunctionParameter && module.HasFlatPointers() &&
               is_kernel[function]) {
      ++parameters;
      allocation = OfArgument(module, target, shapes, instruction.result);
      if (allocation) allocation->argument = parameters;
    }
    if (!allocation || !IsPointer(module, instruction.result)) continue;
    allocation->function = function;
    all_[instruction.result] = *allocation;
  }
}

Id EmitSize(Builder& builder, const Allocation& allocation, Id start) {
  switch (allocation.size) {
    case Allocation::kFixed:
      return builder.Constant(allocation.bytes);
    case Allocation::kCounted:
      return builder.Apply(Op::IMul, builder.Resize(builder.Uint(), allocation.length, false),
                           allocation.bytes);
    case Allocation::kBound:
      return builder.Apply(Op::IMul, builder.Emit(Op::QLength, builder.Uint(), {start, kWord}),
                           kWord);
    case Allocation::kUnknown:
      break;
  }
  return builder.Constant(UINT32_MAX);
}

}  // namespace qptr::ir::checks
