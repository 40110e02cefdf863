#include "legalize/unrotate.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "analyze/range_rules.h"
#include "legalize/editing.h"
#include "qptr/builder.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/positions.h"

namespace qptr::ir {
namespace {

// The blocks lie in this order, and each field is a place in `Module::code`:
//
//   guard:     a branch to the join or the entry, which ends a header
//   entry:     harmless code
//   header:    phis, the body, OpLoopMerge, and a branch to the exit or the latch
//   latch:     harmless code
//   exit:      code that only moves lanes
//   join:      phis
struct RotatedLoop {
  uint32_t guard = 0, header = 0, body = 0, merge = 0, exit = 0, join = 0, end = 0;
  std::array<Id, 2> tested{};  // What stands for the test's operands at the start of a round.
  // The guard says more than the test, so this phi must start at the other operand if it fails.
  Id stopped = 0;
};

struct Comparison {
  Op op = Op::Nop;
  Id left = 0, right = 0;
};

// Whether it may run once more than it did.
bool IsHarmless(const Instruction& instruction) {
  return IsOneOf<Op::IAdd, Op::ISub, Op::IMul, Op::ShiftLeftLogical, Op::ShiftRightLogical,
                 Op::ShiftRightArithmetic, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor,
                 Op::UConvert, Op::SConvert, Op::CompositeExtract, Op::QOffset, Op::QStep>(
      instruction.op);
}

// Whether it may run in each round instead of once, and cost nothing.
bool MovesLanes(const Instruction& instruction) {
  return IsOneOf<Op::VectorShuffle, Op::CompositeExtract, Op::CompositeInsert>(instruction.op);
}

class LoopFinder {
 public:
  explicit LoopFinder(const Module& module) : module_(module) {}

  std::optional<RotatedLoop> Find(uint32_t merge) {
    loop_ = {.merge = merge};
    if (!FindBlocks() || !HasExpectedEdges() || !MatchTests()) return std::nullopt;
    return loop_;
  }

 private:
  // OpNop outside the code, where a search backward may end up too.
  Instruction At(uint32_t at) const {
    return at < module_.code.size() ? module_.code[at] : Instruction();
  }
  std::span<const Instruction> Between(uint32_t begin, uint32_t end) const {
    return std::span(module_.code).subspan(begin, end - begin);
  }
  uint32_t AfterPhis(uint32_t label) const {
    uint32_t at = label + 1;
    while (At(at).op == Op::Phi) ++at;
    return at;
  }
  bool BranchesTo(uint32_t at, uint32_t label) const {
    return At(at).op == Op::Branch && At(label).op == Op::Label && At(at)[0] == At(label).result;
  }
  bool ChoosesBetween(uint32_t at, uint32_t a, uint32_t b) const {
    const as::BranchConditional branch(At(at));
    const std::pair labels(At(a).result, At(b).result);
    return branch.op == Op::BranchConditional && At(a).op == Op::Label && At(b).op == Op::Label &&
           (labels == std::pair(branch.true_label(), branch.false_label()) ||
            labels == std::pair(branch.false_label(), branch.true_label()));
  }

  bool FindBlocks() {
    loop_.header = loop_.merge;
    while (At(loop_.header).op != Op::Label && At(loop_.header).op != Op::Nop) --loop_.header;
    uint32_t entry = loop_.header - 2, latch_end = loop_.merge + 3;
    while (IsHarmless(At(entry))) --entry;
    while (IsHarmless(At(latch_end))) ++latch_end;
    loop_.guard = entry - 1;
    loop_.body = AfterPhis(loop_.header);
    loop_.exit = latch_end + 1;
    uint32_t exit_end = loop_.exit + 1;
    while (MovesLanes(At(exit_end))) ++exit_end;
    loop_.join = exit_end + 1;
    loop_.end = AfterPhis(loop_.join);
    return At(loop_.end).op != Op::Nop;
  }

  bool HasExpectedEdges() const {
    const uint32_t entry = loop_.guard + 1, latch = loop_.merge + 2;
    const auto has_two_ways = [](const Instruction& phi) { return phi.count == 4; };
    const auto is_phi = [](const Instruction& each) { return each.op == Op::Phi; };
    // After any other block, there might be another way to the entry.
    const Instruction header = At(loop_.guard - 1);
    return (header.op == Op::LoopMerge ||
            (header.op == Op::SelectionMerge && header[0] == At(loop_.join).result)) &&
           At(loop_.merge)[0] == At(loop_.exit).result && At(loop_.merge)[1] == At(latch).result &&
           ChoosesBetween(loop_.guard, entry, loop_.join) &&
           BranchesTo(loop_.header - 1, loop_.header) &&
           ChoosesBetween(loop_.merge + 1, latch, loop_.exit) &&
           BranchesTo(loop_.exit - 1, loop_.header) && BranchesTo(loop_.join - 1, loop_.join) &&
           std::ranges::all_of(Between(loop_.header + 1, loop_.body), has_two_ways) &&
           std::ranges::all_of(Between(loop_.join + 1, loop_.end), has_two_ways) &&
           // Lines may lie among phis.
           std::ranges::none_of(Between(loop_.body, loop_.merge), is_phi) &&
           BodyStart(module_.code, loop_.join) == loop_.end;
  }

  // The condition under which the branch at `at` goes on to the next block.
  Comparison ConditionOf(uint32_t at) const {
    const as::BranchConditional branch(At(at));
    const as::Binary test(module_.Def(branch.condition()));
    const Op negated = NegatedComparison(test.op);
    if (negated == Op::Nop) return {};
    return {branch.true_label() == At(at + 1).result ? test.op : negated, test.left(),
            test.right()};
  }

  bool IsZero(Id value) const { return ConstantValue(module_, value) == 0; }

  // One spelling for the ways to compare with zero, among them `a != a + n`.
  Comparison Normalize(Comparison test) const {
    const as::Binary end(module_.Def(test.right));
    if (test.op == Op::INotEqual && IsOneOf<Op::IAdd, Op::ISub>(end.op) &&
        end.left() == test.left) {
      test.left = end.right();
    } else if (IsZero(test.left)) {
      test = {SwappedComparison(test.op), test.right, test.left};
    } else if (!IsZero(test.right)) {
      return test;
    }
    if (test.op == Op::UGreaterThan) test.op = Op::INotEqual;
    const as::Unary extension(module_.Def(test.left));
    const bool extends = (extension.op == Op::UConvert || extension.op == Op::SConvert) &&
                         !module_.Has(test.left, Decoration::SaturatedConversion) &&
                         ValueWidth(module_, extension.operand()) < ValueWidth(module_, test.left);
    return {test.op, test.op == Op::INotEqual && extends ? extension.operand() : test.left, 0};
  }

  bool MatchTests() {
    const Comparison test = ConditionOf(loop_.merge + 1);
    if (test.op == Op::Nop) return false;
    loop_.tested = {test.left, test.right};
    std::array<Id, 2> start = loop_.tested;
    Id counter = 0;
    for (const size_t side : {0, 1}) {
      const auto own = Between(loop_.header, loop_.merge);
      if (std::ranges::find(own, start[side], &Instruction::result) == own.end()) continue;
      const Instruction phi = PhiThatGets(start[side]);
      if (phi.op == Op::Nop) return false;
      counter = loop_.tested[side] = phi.result;
      start[side] = phi[2 - OperandFrom(phi, At(loop_.merge)[1])];
    }
    const Comparison first = Normalize({test.op, start[0], start[1]});
    const Comparison guard = Normalize(ConditionOf(loop_.guard));
    const bool has_same_operands = first.left == guard.left && first.right == guard.right;
    if (first.op == guard.op && has_same_operands) return true;
    const bool has_swapped_operands = first.left == guard.right && first.right == guard.left;
    if (first.op != Op::INotEqual || !(has_same_operands || has_swapped_operands)) return false;
    if (guard.op == Op::INotEqual) return true;
    // `a < b` lets in a loop that counts from one to the other.
    const bool has_one_counter = (loop_.tested[0] == test.left) != (loop_.tested[1] == test.right);
    loop_.stopped = counter;
    return IsOneOf<Op::SLessThan, Op::SGreaterThan, Op::ULessThan, Op::UGreaterThan>(guard.op) &&
           has_one_counter && module_.TypeOf(test.left) == module_.TypeOf(test.right);
  }

  // For the next round.
  Instruction PhiThatGets(Id value) const {
    for (const Instruction& phi : Between(loop_.header + 1, loop_.body)) {
      if (phi[OperandFrom(phi, At(loop_.merge)[1])] == value && phi.result != value) return phi;
    }
    return {};
  }

  const Module& module_;
  RotatedLoop loop_;
};

void CopyHarmless(Builder& builder, uint32_t begin, uint32_t end) {
  builder.Copy(begin, end);
  for (uint32_t at = begin; at < end; ++at)
    DropPromisesOfNoWrap(builder.module(), builder.module().code[at].result);
}

void Unrotate(Builder& builder, const RotatedLoop& loop) {
  Module& module = builder.module();
  const std::vector<Instruction>& code = module.code;
  const as::BranchConditional guard(code[loop.guard]), branch(code[loop.merge + 1]);
  const Id entry = code[loop.guard + 1].result, latch = code[loop.merge + 2].result;
  const Id exit = code[loop.exit].result, body = module.NewId();

  builder.origin = guard.origin;
  builder.Emit(Op::Branch, 0, {entry});
  CopyHarmless(builder, loop.guard + 1, loop.header - 1);
  Instruction stopped = module.Def(loop.stopped);
  if (loop.stopped != 0) {
    const size_t first = 2 - OperandFrom(stopped, latch);
    Id if_true = stopped[first], if_false = loop.tested[loop.tested[0] == loop.stopped ? 1 : 0];
    if (guard.true_label() != entry) std::swap(if_true, if_false);
    stopped = module.With(stopped, first,
                          builder.Select(stopped.type, guard.condition(), if_true, if_false));
  }
  builder.Copy(loop.header - 1, loop.header + 1);
  for (uint32_t at = loop.header + 1; at < loop.body; ++at)
    builder.code.push_back(code[at].result == loop.stopped ? stopped : code[at]);
  for (uint32_t at = loop.join + 1; at < loop.end; ++at) {
    const Instruction& phi = code[at];
    const size_t last = OperandFrom(phi, exit);
    builder.EmitAs(phi.result, Op::Phi, phi.type, {phi[2 - last], entry, phi[last], latch});
  }

  builder.origin = branch.origin;
  const Instruction test = module.Def(branch.condition());
  const Id condition = builder.Emit(test.op, test.type, {loop.tested[0], loop.tested[1]});
  builder.code.push_back(code[loop.merge]);
  const bool leaves_if_true = branch.true_label() == exit;
  builder.Emit(Op::BranchConditional, 0,
               {condition, leaves_if_true ? exit : body, leaves_if_true ? body : exit});
  builder.EmitAs(body, Op::Label, 0, {});
  builder.Copy(loop.body, loop.merge);
  builder.Copy(loop.exit + 1, loop.join - 1);
  builder.Emit(Op::Branch, 0, {latch});
  CopyHarmless(builder, loop.merge + 2, loop.exit - 1);
  builder.Copy(loop.exit - 1, loop.exit + 1);
  builder.Copy(loop.join - 1, loop.join + 1);
}

}  // namespace

bool UnrotateLoops(Module& module) {
  if (!module.HasFlatPointers()) return false;
  LoopFinder finder(module);
  Builder builder(module);
  std::vector<Id> old_tests;
  uint32_t copied = 0;
  for (const uint32_t merge : PositionsOf<Op::LoopMerge>(module.code)) {
    const std::optional<RotatedLoop> loop = finder.Find(merge);
    if (!loop) continue;
    if (copied == 0) builder.Reserve();
    const bool has_selection = module.code[loop->guard - 1].op == Op::SelectionMerge;
    builder.Copy(std::exchange(copied, loop->end), loop->guard - (has_selection ? 1 : 0));
    Unrotate(builder, *loop);
    for (const uint32_t at : {loop->guard, merge + 1}) old_tests.push_back(module.code[at][0]);
  }
  if (copied == 0) return false;
  builder.Copy(copied, module.code.size());
  builder.Commit();
  std::ranges::sort(old_tests);
  RemoveUnused(module, [&](Id id) { return std::ranges::binary_search(old_tests, id); });
  return true;
}

}  // namespace qptr::ir
