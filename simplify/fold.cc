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
#include "qptr/positions.h"
#include "qptr/prefetch.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

class Folder {
 public:
  explicit Folder(Module& module)
      : module_(module),
        builder_(module),
        splices_(builder_),
        replacements_(builder_),
        leaves_(module, LeafGraph::Follow::kHandlesAndPointers, 0) {}

  bool Run() {
    const Id first_new = module_.bound();
    for (const FunctionRange range : FunctionRanges(module_)) FoldFunction(range);
    if (!has_changed_) return false;
    replacements_.Apply(builder_.code);
    splices_.Commit();
    for (Id id = first_new; id < module_.bound(); ++id) may_go_.push_back(id);
    RemoveDeadAmong(module_, may_go_);
    ForgetUndefined(module_);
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

  void Replace(uint32_t position, Id value) {
    replacements_.Add(module_.code[position].result, value);
    splices_.Replace(position);
    has_changed_ = has_replaced_ = true;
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

  void FoldPhi(uint32_t position, Id label) {
    Instruction& phi = module_.code[position];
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
    if (has_one && only != 0) return Replace(position, only);
    if (!std::ranges::equal(operands, phi.operands()))
      phi = module_.Make(phi.op, phi.type, phi.result, operands, phi.origin);
  }

  // Follows the part back through a bounded number of instructions that build the composite.
  bool FoldExtract(uint32_t position) {
    const as::CompositeExtract extract(module_.code[position]);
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
    Replace(position, value);
    return true;
  }

  void Fold(uint32_t position, Id label) {
    Instruction& move = module_.code[position];
    builder_.origin = move.origin;
    if (move.op == Op::CompositeExtract && FoldExtract(position)) return;
    const Id first = as::Unary(move).operand();
    if (move.op == Op::ReturnValue) {
      if (!live_.empty() && !live_.contains(label) && leaves_.HasLeaves(module_.TypeOf(first)))
        move = module_.With(move, 0, Unused(first));
      return;
    }
    if (!leaves_.HasLeaves(move.type)) return;
    may_go_.push_back(move.result);
    if (move.op == Op::Phi) return FoldPhi(position, label);
    const std::optional<int64_t> condition = move.op == Op::Select ? ValueOf(first) : std::nullopt;
    const as::Select select(move);
    if (condition) Replace(position, *condition != 0 ? select.object_1() : select.object_2());
  }

  void FindConstantConditions(FunctionRange range) {
    const std::span<const Instruction> code = CodeOf(module_, range);
    const Positions tests(
        code, [&](const Instruction& at) { return module_.Def(at.type).op == Op::TypeBool; });
    for (const uint32_t at : tests) {
      if (const auto truth = Evaluate(as::Binary(code[at])))
        truths_[code[at].result] = *truth ? 1 : 0;
    }
    if (std::ranges::any_of(PositionsOf<Op::BranchConditional, Op::Switch>(code),
                            [&](uint32_t at) { return OnlyTarget(code[at]) != 0; })) {
      FindLiveBlocks(FunctionView(module_, range));
    }
  }

  // After the entry's variables.
  void PlaceUndefined(FunctionRange range) {
    uint32_t head = 0;
    for (uint32_t at = range.begin; at < range.end; ++at) {
      const Op op = module_.code[at].op;
      if (op == Op::QVariable || (op == Op::Label && head == 0)) head = at;
    }
    builder_.code.insert(builder_.code.end(), undefined_.begin(), undefined_.end());
    splices_.InsertAfter(head);
    undefined_.clear();
  }

  void FoldFunction(FunctionRange range) {
    const std::span<Instruction> code = CodeOf(module_, range);
    FetchFunction(module_, code);
    const Positions moves =
        PositionsOf<Op::Phi, Op::Select, Op::CompositeConstruct, Op::CompositeInsert,
                    Op::CompositeExtract, Op::ReturnValue>(code);
    const auto chooses = [&](uint32_t at) {
      return IsOneOf<Op::Phi, Op::Select>(code[at].op) && leaves_.HasLeaves(code[at].type);
    };
    live_.clear();
    if (leaves_.HasLeaves(code.front().type) || std::ranges::any_of(moves, chooses))
      FindConstantConditions(range);
    Id label = 0;  // It matters only if some blocks never run.
    uint32_t passed = 0;
    for (const uint32_t at : moves) {
      for (; !live_.empty() && passed < at; ++passed) {
        if (code[passed].op == Op::Label) label = code[passed].result;
      }
      Fold(range.begin + at, label);
    }
    if (!undefined_.empty()) PlaceUndefined(range);
    if (std::exchange(has_replaced_, false)) replacements_.Apply(code);
  }

  Module& module_;
  Builder builder_;
  Splices splices_;
  Replacements replacements_;
  LeafGraph leaves_;
  std::vector<Id> may_go_;
  IdMap<int64_t> truths_;
  // The blocks that may run, each with the one label that it can go to or 0. Empty: all may.
  absl::flat_hash_map<Id, Id> live_;
  std::vector<Instruction> undefined_;
  bool has_changed_ = false;
  bool has_replaced_ = false;  // In this function.
};

}  // namespace

bool FoldChoices(Module& module) { return Folder(module).Run(); }

}  // namespace qptr::ir
