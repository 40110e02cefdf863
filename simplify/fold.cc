#include "simplify/fold.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyze/leaves.h"
#include "qptr/builder.h"
#include "qptr/dead_code.h"
#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

class Folder {
 public:
  explicit Folder(Module& module)
      : module_(module),
        builder_(module),
        replacements_(builder_),
        leaves_(module, LeafGraph::Follow::kHandlesAndPointers, 0),
        may_go_(module.bound()) {}

  bool Run() {
    builder_.Reserve();
    size_t copied = 0;
    for (const FunctionRange range : FunctionRanges(module_)) {
      builder_.Copy(std::exchange(copied, range.end), range.begin);
      FoldFunction(range);
    }
    if (!has_changed_) return false;
    builder_.Copy(copied, module_.code.size());
    replacements_.Apply();
    builder_.Commit();
    RemoveDeadValues(module_, [&](const Instruction& instruction) {
      return instruction.result >= may_go_.size() || may_go_[instruction.result];
    });
    SpreadNonUniform(module_);
    return true;
  }

 private:
  // Of a bool or an integer, which is sign-extended.
  std::optional<int64_t> ValueOf(Id id) const {
    const Instruction definition = module_.Def(id);
    if (module_.Def(definition.type).op != Op::TypeBool) return ConstantValue(module_, id);
    if (definition.op == Op::ConstantTrue) return 1;
    if (definition.op == Op::ConstantFalse || definition.op == Op::ConstantNull) return 0;
    const int64_t* truth = truths_.Find(id);
    return truth != nullptr ? std::optional<int64_t>(*truth) : std::nullopt;
  }

  std::optional<bool> Evaluate(const as::Binary& test) const {
    const std::optional<int64_t> left = ValueOf(test.left());
    if (test.op == Op::LogicalNot && left) return *left == 0;
    const std::optional<int64_t> right = ValueOf(test.right());
    if (!left || !right) return std::nullopt;
    // Extending the sign keeps the order of unsigned numbers too.
    const auto is_below = [](uint64_t a, uint64_t b) { return a < b; };
    switch (test.op) {
      case Op::IEqual:
      case Op::LogicalEqual:
        return left == right;
      case Op::INotEqual:
      case Op::LogicalNotEqual:
        return left != right;
      case Op::LogicalAnd:
        return *left != 0 && *right != 0;
      case Op::LogicalOr:
        return *left != 0 || *right != 0;
      case Op::SLessThan:
      case Op::SGreaterThanEqual:
        return (left < right) == (test.op == Op::SLessThan);
      case Op::SGreaterThan:
      case Op::SLessThanEqual:
        return (left > right) == (test.op == Op::SGreaterThan);
      case Op::ULessThan:
      case Op::UGreaterThanEqual:
        return is_below(*left, *right) == (test.op == Op::ULessThan);
      case Op::UGreaterThan:
      case Op::ULessThanEqual:
        return is_below(*right, *left) == (test.op == Op::UGreaterThan);
      default:
        return std::nullopt;
    }
  }

  // The one label that a terminator can go to, or 0.
  Id OnlyTarget(const Instruction& terminator) const {
    if (terminator.op != Op::BranchConditional && terminator.op != Op::Switch) return 0;
    const std::optional<int64_t> value = ValueOf(as::Unary(terminator).operand());
    if (!value) return 0;
    if (terminator.op == Op::BranchConditional) {
      const as::BranchConditional branch(terminator);
      return *value != 0 ? branch.true_label() : branch.false_label();
    }
    const as::Switch choice(terminator);
    if (builder_.WidthOf(choice.selector()) != 32) return 0;
    for (size_t at = as::Switch::kCases; at + 1 < choice.count; at += 2) {
      if (choice[at] == static_cast<uint32_t>(*value)) return choice[at + 1];
    }
    return choice.default_label();
  }

  void FindLiveBlocks(const FunctionView& view) {
    for (std::vector<Node> pending = {0}; !pending.empty();) {
      const Node block = pending.back();
      pending.pop_back();
      const Id only = OnlyTarget(view.terminator(block));
      if (!live_.try_emplace(view.block(block).label, only).second) continue;
      for (const Node next : view.graph().successors(block)) {
        if (only == 0 || only == view.block(next).label) pending.push_back(next);
      }
    }
  }

  bool IsTaken(Id from, Id to) const {
    const auto found = live_.find(from);
    return live_.empty() || (found != live_.end() && (found->second == 0 || found->second == to));
  }

  void Replace(Id result, Id value) {
    replacements_.Add(result, value);
    has_changed_ = true;
  }

  // What stands for a value that is never used. It is defined in the entry.
  Id Unused(Id value) {
    if (module_.Def(value).op == Op::Undef) return value;
    has_changed_ = true;
    return undefined_
        .emplace_back(
            module_.Make(Op::Undef, module_.TypeOf(value), module_.NewId(), {}, builder_.origin))
        .result;
  }

  void FoldPhi(const Instruction& phi, Id label) {
    Operands operands(phi.operands().begin(), phi.operands().end());
    Id only = 0;
    bool has_one =
        !module_.Has(phi.result, Decoration::NonUniform) && DeclaredType(module_, phi.result) == 0;
    for (size_t at = 0; at + 1 < operands.size(); at += 2) {
      const Id value = replacements_.Resolve(operands[at]);
      if (!IsTaken(operands[at + 1], label)) operands[at] = Unused(value);
      if (value == phi.result) continue;
      has_one &= only == 0 || only == value;
      only = value;
    }
    if (has_one && only != 0) return Replace(phi.result, only);
    builder_.EmitAs(phi.result, phi.op, phi.type, operands);
  }

  // Follows the part back through a bounded number of instructions that build the composite.
  bool FoldExtract(const as::CompositeExtract& extract) {
    constexpr int kMostSteps = 64;
    Id value = extract.composite();
    Words indices = extract.indexes();
    for (int step = 0; step < kMostSteps && !indices.empty(); ++step) {
      const as::CompositeInsert source(module_.Def(replacements_.Resolve(value)));
      if (!leaves_.HasLeaves(source.type)) break;
      if (source.op == Op::CompositeConstruct && indices.front() < source.count) {
        value = source[indices.front()];
        indices = indices.subspan(1);
        continue;
      }
      if (source.op != Op::CompositeInsert) break;
      const Words inserted = source.indexes();
      const auto [ours, theirs] = std::ranges::mismatch(indices, inserted);
      if (ours == indices.end() && theirs != inserted.end()) break;
      value = theirs == inserted.end() ? source.object() : source.composite();
      if (theirs == inserted.end()) indices = indices.subspan(inserted.size());
    }
    if (!indices.empty() || module_.TypeOf(value) != extract.type) return false;
    Replace(extract.result, value);
    return true;
  }

  void Fold(const Instruction& instruction, Id label) {
    builder_.origin = instruction.origin;
    const Op op = instruction.op;
    if (op == Op::CompositeExtract && FoldExtract(as::CompositeExtract(instruction))) return;
    const Id first = as::Unary(instruction).operand();
    if (op == Op::ReturnValue && !live_.empty() && !live_.contains(label) &&
        leaves_.HasLeaves(module_.TypeOf(first))) {
      return builder_.EmitAs(0, op, 0, {Unused(first)});
    }
    const bool is_move = op == Op::Phi || op == Op::Select || op == Op::CompositeConstruct ||
                         op == Op::CompositeInsert || op == Op::CompositeExtract;
    if (!is_move || !leaves_.HasLeaves(instruction.type))
      return builder_.code.push_back(instruction);
    may_go_[instruction.result] = true;
    if (op == Op::Phi) return FoldPhi(instruction, label);
    const std::optional<int64_t> condition = op == Op::Select ? ValueOf(first) : std::nullopt;
    if (!condition) return builder_.code.push_back(instruction);
    const as::Select select(instruction);
    Replace(select.result, *condition != 0 ? select.object_1() : select.object_2());
  }

  void FoldFunction(FunctionRange range) {
    const std::span<const Instruction> code = CodeOf(module_, range);
    bool has_constant_branch = false;
    for (const Instruction& instruction : code) {
      has_constant_branch |= OnlyTarget(instruction) != 0;
      if (module_.Def(instruction.type).op != Op::TypeBool) continue;
      if (const auto truth = Evaluate(as::Binary(instruction)))
        truths_[instruction.result] = *truth ? 1 : 0;
    }
    live_.clear();
    if (has_constant_branch) FindLiveBlocks(FunctionView(module_, range));
    Id label = 0;
    size_t body = 0;  // In the new code: after the entry's variables.
    for (const Instruction& instruction : code) {
      if (instruction.op == Op::Label) label = instruction.result;
      Fold(instruction, label);
      if (instruction.op == Op::QVariable || (instruction.op == Op::Label && body == 0))
        body = builder_.code.size();
    }
    builder_.code.insert(builder_.code.begin() + body, undefined_.begin(), undefined_.end());
    undefined_.clear();
  }

  Module& module_;
  Builder builder_;
  Replacements replacements_;
  LeafGraph leaves_;
  std::vector<bool> may_go_;
  IdMap<int64_t> truths_;
  // The blocks that may run, each with the one label that it can go to or 0. Empty: all may.
  absl::flat_hash_map<Id, Id> live_;
  std::vector<Instruction> undefined_;
  bool has_changed_ = false;
};

}  // namespace

bool FoldChoices(Module& module, Analyses& analyses) {
  return HidesVariables(analyses) && Folder(module).Run();
}

}  // namespace qptr::ir
