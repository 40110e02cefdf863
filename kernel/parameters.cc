#include "kernel/parameters.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "kernel/editing.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/id_scanner.h"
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

// By id, or empty if no parameter is.
std::vector<uint8_t> MarkByValue(const Module& module) {
  std::vector<uint8_t> marks;
  if (!module.MayHave(Decoration::FuncParamAttr)) return marks;
  for (const Instruction& annotation : module.annotations()) {
    const as::Decorate decorate(annotation);
    if (decorate.op != Op::Decorate || decorate.decoration() != Decoration::FuncParamAttr ||
        decorate.parameter() != Word(spv::FunctionParameterAttribute::ByVal) ||
        module.Def(decorate.target()).op != Op::FunctionParameter ||
        !IsPointer(module, decorate.target()))
      continue;
    marks.resize(module.bound());
    marks[decorate.target()] = 1;
  }
  return marks;
}

}  // namespace

void WrapCalledKernels(Builder& builder, const CallGraph& calls) {
  Module& module = builder.module();
  absl::flat_hash_set<Id> addressed;
  for (const Instruction& global : module.globals) {
    if (global.op == Op::ConstantFunctionPointerINTEL)
      addressed.insert(as::FunctionCall(global).function());
  }
  IdMap<Id> wrappers;
  for (const Instruction& entry : module.entry_points) {
    if (entry.op != Op::EntryPoint) continue;
    const Id kernel = as::EntryPoint(entry).entry_point();
    if (calls.Find(kernel).callers != 0 || addressed.contains(kernel)) wrappers[kernel] = 0;
  }
  if (wrappers.empty()) return;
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
  const std::vector<uint8_t> is_by_value = MarkByValue(module);
  if (is_by_value.empty()) return;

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
  const IdScanner scanner(module);
  const auto matters = [&](const Instruction& at) {
    return is_by_value[at.result] != 0 || scanner.NamesAny(at, MarksIn(is_by_value));
  };
  HoistVariables(module);
  RewriteFunctions(builder, start, matters, [&](const Instruction& instruction) {
    if (instruction.op == Op::Function) parameters.clear();
    if (instruction.op == Op::FunctionParameter) parameters.push_back(instruction.result);
    if (instruction.op == Op::Function || instruction.op == Op::FunctionParameter) return false;
    builder.code.push_back(
        MapIds(module, instruction, [&](Id id) { return copies.ValueOr(id, id); }));
    return true;
  });
}

}  // namespace qptr::ir
