#include "query/listing.h"

#include <algorithm>
#include <string>
#include <utility>

#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::query {
namespace {

namespace as = ir::as;

using ir::Id;
using ir::Op;

bool IsSilent(Op op) { return op == Op::Nop || op == Op::Line || op == Op::NoLine; }

}  // namespace

Listing::Listing(const ir::Module& input, const ir::Module& lowered, const Names& names)
    : input_(input) {
  for (const ir::Instruction& at : lowered.code) {
    if (at.op == Op::FunctionCall) calls_.insert(at.origin);
  }
  const ir::SourceLines lines(input);
  for (const ir::Instruction& global : input.globals) {
    if (!IsSilent(global.op)) globals_.push_back(Describe(global, lines));
  }
  AddCode(names, lines);
  AddEntryPoints();
  Index();
  LinkBlocks();
  FindRoles();
  MarkLive();
}

analysis::Instruction Listing::Describe(const ir::Instruction& at, const ir::SourceLines& lines) {
  ir::SourceLines::Line line = lines.At(at.origin);
  analysis::Instruction described{.index = static_cast<uint32_t>(as_read_.size()),
                                  .opcode = std::string(ir::OpName(at.op)),
                                  .result = at.result,
                                  .type = at.type,
                                  .words = {at.operands().begin(), at.operands().end()},
                                  .file = std::move(line.file),
                                  .line = line.number};
  ir::ForEachId(input_, at, [&](size_t, Id id) { described.operands.push_back(id); });
  as_read_.push_back(at);
  return described;
}

void Listing::AddCode(const Names& names, const ir::SourceLines& lines) {
  Id function = 0, block = 0;
  for (const ir::Instruction& at : input_.code) {
    if (IsSilent(at.op)) continue;
    if (at.op == Op::Function) {
      function = at.result;
      functions_.push_back({.id = function, .name = names.Of(function)});
    } else if (function != 0 && at.op == Op::FunctionParameter) {
      functions_.back().parameters.push_back(at.result);
    } else if (function != 0 && at.op == Op::Label) {
      block = at.result;
      functions_.back().blocks.push_back({.id = block});
    }
    analysis::Instruction described = Describe(at, lines);
    described.function = function;
    described.block = block;
    (block != 0 && at.op != Op::Label ? functions_.back().blocks.back().instructions : others_)
        .push_back(std::move(described));
    if (ir::IsTerminator(at.op)) block = 0;
    if (at.op == Op::FunctionEnd) function = block = 0;
  }
}

void Listing::AddEntryPoints() {
  for (const ir::Instruction& at : input_.entry_points) {
    if (at.op != Op::EntryPoint) continue;
    const as::EntryPoint entry(at);
    std::string model;
    ir::grammar::WalkOperands(input_, at, [&](const ir::grammar::Operand& operand) {
      if (operand.index != as::EntryPoint::kExecutionModel) return;
      model = ir::grammar::Text(
          ir::grammar::FindEnumerant(operand.enumeration, at[operand.index])->name);
    });
    entry_points_.push_back({std::string(entry.name()), std::move(model), entry.entry_point()});
    roles_[entry.entry_point()].is_entry_point = true;
  }
}

void Listing::Index() {
  all_.resize(as_read_.size());
  const auto add = [&](std::vector<analysis::Instruction>& instructions) {
    for (analysis::Instruction& at : instructions) {
      all_[at.index] = &at;
      if (at.result != 0) definitions_[at.result] = &at;
      if (IsPointer(at.result)) pointers_.push_back(at.result);
    }
  };
  add(globals_);
  add(others_);
  for (analysis::Function& function : functions_) {
    functions_by_id_[function.id] = &function;
    for (analysis::Block& block : function.blocks) {
      blocks_[block.id] = &block;
      add(block.instructions);
    }
  }
  std::ranges::sort(pointers_);
}

// Reading has made sure that each block ends in a terminator, and that its targets are blocks.
void Listing::LinkBlocks() {
  for (analysis::Block* from : blocks_.values()) {
    const ir::Instruction& terminator = AsRead(from->instructions.back().index);
    ir::ForEachTarget(input_, terminator, [&](size_t operand) {
      analysis::Block* to = blocks_.ValueOr(terminator[operand]);
      if (to == nullptr || (!to->predecessors.empty() && to->predecessors.back() == from->id))
        return;
      to->predecessors.push_back(from->id);
      from->successors.push_back(to->id);
    });
  }
}

void Listing::FindRoles() {
  for (const analysis::Instruction* at : all_) {
    const ir::Instruction& read = AsRead(at->index);
    if (ir::IsDebugInfo(input_, read)) continue;
    for (size_t number = 0; number < at->operands.size(); ++number) {
      const Id function = at->operands[number];
      if (FindFunction(function) == nullptr) continue;
      if (read.op == Op::FunctionCall && number == 0) {
        roles_[function].is_called |= function != at->function;
      } else if (!std::exchange(roles_[function].is_taken, true)) {
        taken_.push_back(function);
        takes_import_ |= IsImport(function);
      }
    }
  }
  calls_out_ =
      std::ranges::any_of(all_, [&](const analysis::Instruction* at) { return MayCallOut(*at); });
}

void Listing::MarkLive() {
  std::vector<Id> pending = taken_;
  for (const analysis::EntryPoint& entry : entry_points_) pending.push_back(entry.function);
  while (!pending.empty()) {
    const analysis::Function* function = FindFunction(pending.back());
    pending.pop_back();
    if (function == nullptr || std::exchange(roles_[function->id].is_live, true)) continue;
    for (const analysis::Block& block : function->blocks) {
      for (const analysis::Instruction& at : block.instructions) {
        const as::FunctionCall call(AsRead(at.index));
        if (call.op == Op::FunctionCall) pending.push_back(call.function());
      }
    }
  }
}

bool Listing::IsPointer(Id id) const {
  const ir::Instruction definition = input_.Def(id);
  const Op type = input_.Def(definition.type).op;
  return definition.op != Op::Function &&
         (type == Op::TypePointer || type == Op::TypeUntypedPointerKHR || type == Op::QType);
}

bool Listing::IsImport(Id function) const {
  const analysis::Function* found = FindFunction(function);
  return found != nullptr && found->blocks.empty();
}

// A compiler exports every function that is not static, even beside kernels.
bool Listing::IsCalledFromOutside(Id function) const {
  const Role role = roles_.ValueOr(function);
  return role.is_entry_point || (role.is_taken ? is_library() || calls_out_ : !role.is_called) ||
         (input_.Has(function, ir::Decoration::LinkageAttributes) &&
          (is_library() || !input_.IsKernel()));
}

std::span<const Id> Listing::CalleesOf(const analysis::Instruction& call) const {
  const Op op = AsRead(call.index).op;
  if (op == Op::FunctionPointerCallINTEL) return taken_;
  return std::span(call.operands).first(op == Op::FunctionCall && !call.operands.empty() ? 1 : 0);
}

bool Listing::MayCallOut(const analysis::Instruction& call) const {
  const ir::Instruction& read = AsRead(call.index);
  if (read.op == Op::FunctionPointerCallINTEL) return is_library() || takes_import_;
  return read.op == Op::FunctionCall && IsImport(as::FunctionCall(read).function()) &&
         calls_.contains(read.origin) && call.index + 1 < size() &&
         AsRead(call.index + 1).op != Op::Unreachable;
}

}  // namespace qptr::query
