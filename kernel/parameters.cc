#include "kernel/parameters.h"

#include <algorithm>
#include <vector>

#include "kernel/editing.h"
#include "qptr/call_graph.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

Id Wrap(Builder& builder, const Function& kernel, const IdMap<Instruction>& names) {
  Module& module = builder.module();
  const Instruction function = module.Def(kernel.id);
  const Id wrapper = module.NewId();
  builder.origin = function.origin;
  builder.EmitAs(wrapper, Op::Function, function.type, function.operands());
  Operands call = {kernel.id};
  for (const Id parameter : kernel.parameters) {
    const Id copy = call.emplace_back(module.NewId());
    module.ForEachOwnAnnotation(parameter, [&](const Instruction& annotation) {
      module.Annotate(module.With(annotation, as::Annotation::kTarget, copy));
    });
    if (const Instruction* name = names.Find(parameter))
      module.names.push_back(module.With(*name, as::Annotation::kTarget, copy));
    builder.origin = module.Def(parameter).origin;
    builder.EmitAs(copy, Op::FunctionParameter, module.TypeOf(parameter), {});
  }
  builder.EmitAs(module.NewId(), Op::Label, 0, {});
  builder.Emit(Op::FunctionCall, function.type, call);
  builder.Emit(Op::Return, 0, {});
  builder.Emit(Op::FunctionEnd, 0, {});
  return wrapper;
}

}  // namespace

void WrapCalledKernels(Builder& builder) {
  Module& module = builder.module();
  const std::vector<bool> is_kernel = MarkKernels(module);
  IdMap<Id> wrappers;
  for (const auto* section : {&module.globals, &module.code}) {
    for (const Instruction& use : *section) {
      const bool names_function =
          use.op == Op::FunctionCall || use.op == Op::ConstantFunctionPointerINTEL;
      if (names_function && is_kernel[as::FunctionCall(use).function()])
        wrappers[as::FunctionCall(use).function()] = 0;
    }
  }
  if (wrappers.empty()) return;
  const CallGraph calls(module);
  IdMap<Instruction> names;
  for (const Instruction& name : module.names) {
    if (name.op == Op::Name) names[as::Annotation(name).target()] = name;
  }
  builder.Copy(0, module.code.size());
  for (Instruction& entry : module.entry_points) {
    const size_t operand =
        entry.op == Op::EntryPoint ? as::EntryPoint::kEntryPoint : as::ExecutionMode::kEntryPoint;
    Id* wrapper = wrappers.Find(entry[operand]);
    if (wrapper == nullptr) continue;
    if (*wrapper == 0) *wrapper = Wrap(builder, calls.Find(entry[operand]), names);
    entry = module.With(entry, operand, *wrapper);
  }
  builder.Commit();
}

void CopyByValueParameters(Builder& builder, Shapes& shapes) {
  Module& module = builder.module();
  const auto is_by_value = [&](const Instruction& parameter) {
    return parameter.op == Op::FunctionParameter && IsPointer(module, parameter.result) &&
           HasAttribute(module, parameter.result, spv::FunctionParameterAttribute::ByVal);
  };
  if (std::ranges::none_of(module.code, is_by_value)) return;

  std::vector<Id> parameters;  // Of the present function.
  IdMap<Id> copies;
  const auto start = [&](Id) {
    for (const Id parameter : parameters) {
      const Id type = as::QDeclared(module.Def(DeclaredType(module, parameter))).pointee();
      const auto size = static_cast<uint32_t>(shapes.Of(type).size);
      const Id copy = builder.Emit(Op::QVariable, builder.Pointer(),
                                   {Word(StorageClass::Function), 0, size, type, 0});
      if (const auto alignment = module.Find(parameter, Decoration::Alignment))
        module.Decorate(copy, Decoration::Alignment, alignment);
      copies[parameter] = copy;
    }
    // Bytes, since a union may keep something in what its type takes for padding.
    for (const Id parameter : parameters) {
      const VariableOp copy(module.Def(copies[parameter]));
      const uint32_t alignment = shapes.Of(copy.declared).alignment;
      Operands operands = {copies[parameter], parameter, builder.Constant(copy.size)};
      MemoryOperands{.alignment = alignment}.AppendTo(operands);
      MemoryOperands{
          .alignment = std::min(alignment,
                                module.Find(parameter, Decoration::Alignment).value_or(alignment))}
          .AppendTo(operands);
      builder.Emit(Op::QCopyBytes, 0, operands);
    }
  };
  RewriteFunctions(builder, start, [&](const Instruction& instruction) {
    if (instruction.op == Op::Function) parameters.clear();
    if (is_by_value(instruction)) parameters.push_back(instruction.result);
    builder.code.push_back(parameters.empty() ? instruction
                                              : MapIds(module, instruction, [&](Id id) {
                                                  return copies.ValueOr(id, id);
                                                }));
  });
}

}  // namespace qptr::ir
