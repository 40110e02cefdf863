#include "simplify/reflow.h"

#include <cstddef>
#include <vector>

#include "qptr/function_view.h"
#include "qptr/grammar.h"

namespace qptr::ir {

void Reflow::Pass(const Instruction& instruction) {
  if (IsMerge(instruction.op)) return;
  if (instruction.op == Op::Label) block_ = instruction.result;
  builder_.code.push_back(instruction);
  if (instruction.op != Op::Function) return;
  // It now writes the stack or the trap's code.
  constexpr uint32_t kPromises =
      Word(spv::FunctionControlMask::Pure) | Word(spv::FunctionControlMask::Const);
  constexpr size_t kControl = as::Function::kFunctionControl;
  builder_.code.back() = module_.With(instruction, kControl, instruction[kControl] & ~kPromises);
}

void Reflow::StartBlock(Id label) { builder_.EmitAs(block_ = label, Op::Label, 0, {}); }

void Reflow::StartPiece(Id label) {
  builder_.EmitAs(label, Op::Label, 0, {});
  last_pieces_[block_] = label;
}

void Reflow::LeaveIf(Id condition, Id label) {
  const Id next = module_.NewId();
  builder_.Emit(Op::BranchConditional, 0, {condition, label, next});
  StartPiece(next);
}

void Reflow::Commit() {
  for (Instruction& phi : builder_.code) {
    if (phi.op != Op::Phi) continue;
    phi = MapIds(module_, phi, [&](Id id) {
      const auto found = last_pieces_.find(id);
      return found != last_pieces_.end() ? found->second : id;
    });
  }
  last_pieces_.clear();
  builder_.Commit();
}

Id NewGlobalVariable(Builder& builder, StorageClass storage, Id type, uint32_t size,
                     std::string_view name, Id initializer) {
  const Operands operands = {Word(storage), 0, size, type, initializer};
  const Id variable = builder.NewGlobal(Op::QVariable, builder.Pointer(), operands);
  std::vector<uint32_t> words = EncodeString(name);
  words.insert(words.begin(), variable);
  builder.module().names.push_back(builder.module().Make(Op::Name, 0, 0, words));
  return variable;
}

void DropUnusedTyped(Module& module) {
  std::vector<bool> is_used(module.bound());
  for (const Instruction& instruction : module.code)
    ForEachId(module, instruction, [&](size_t, Id id) { is_used[id] = true; });
  std::erase_if(module.code, [&](const Instruction& instruction) {
    return instruction.op == Op::QTyped && !is_used[instruction.result];
  });
}

void Undeclare(Module& module, Id value) {
  module.RemoveAnnotations(
      value, [](const Instruction& annotation) { return annotation.op == Op::QDeclare; });
}

}  // namespace qptr::ir
