#include "simplify/promote.h"

#include <algorithm>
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
#include "qptr/named_operands.h"
#include "simplify/editing.h"
#include "simplify/phi_sites.h"
#include "simplify/slots.h"

namespace qptr::ir {
namespace {

// Both newer sets of debug information have these numbers, and the same operands for them.
constexpr uint32_t kDebugDeclare = 28, kDebugValue = 29;
constexpr size_t kDebugSubject = 3;  // The variable, or the value.

class FunctionPromoter {
 public:
  FunctionPromoter(Builder& builder, Replacements& replacements, LeafGraph& leaves,
                   FunctionRange range, const Slots& slots)
      : builder_(builder),
        module_(builder.module()),
        replacements_(replacements),
        shapes_(leaves.shapes()),
        view_(module_, range),
        slots_(slots),
        values_(slots.all().size()),
        phis_(view_.size()),
        blocks_(view_.size()) {}

  // Emits the function, unless that would take too many phis.
  bool Run() {
    if (!PlacePhis()) return false;
    std::vector<Instruction> before = std::exchange(builder_.code, {});
    // A walk down the dominator tree. What is never reached sees the values of the entry.
    const DominatorTree& tree = view_.dominators();
    std::vector<std::pair<Node, size_t>> open;
    for (const Node block : tree.preorder()) {
      for (; !open.empty() && !tree.Dominates(open.back().first, block); open.pop_back())
        Undo(open.back().second);
      open.emplace_back(block, changes_.size());
      Rewrite(block);
    }
    for (Node block = 0; block < view_.size(); ++block) {
      if (tree.IsReached(block)) continue;
      Undo(0);
      Rewrite(block);
    }
    builder_.code = std::move(before);
    builder_.Copy(view_.range().begin, view_.block(0).begin);
    for (Node block = 0; block < view_.size(); ++block) Write(block);
    builder_.code.push_back(module_.code[view_.range().end - 1]);
    return true;
  }

 private:
  struct Phi {
    uint32_t slot;
    Id result;
    Operands operands;
  };

  // With the lines and debug information that may follow its terminator.
  std::span<const Instruction> CodeOfBlock(Node block) const {
    const uint32_t end =
        block + 1 < view_.size() ? view_.block(block + 1).begin : view_.range().end - 1;
    return CodeOf(module_, {view_.block(block).begin, end});
  }

  Id TypeOf(const Shape& shape) {
    return shape.kind == Shape::kPointer ? builder_.Pointer() : shape.type;
  }

  bool IsDeclaration(const Instruction& instruction) const {
    return IsDebugInfo(module_, instruction) &&
           as::ExtInst(instruction).number() == kDebugDeclare &&
           slots_.VariableOf(instruction[kDebugSubject]) != 0;
  }

  std::optional<int64_t> OffsetOfAccess(const Instruction& instruction) const {
    if (instruction.op != Op::QLoad && instruction.op != Op::QStore) return std::nullopt;
    return slots_.OffsetOf(as::PointerUse(instruction).pointer());
  }

  bool PlacePhis() {
    PhiSites sites(view_, slots_.all().size());
    for (Node block = 0; block < view_.size(); ++block) {
      for (const Instruction& instruction : CodeOfBlock(block)) {
        if (IsDeclaration(instruction)) declarations_[instruction[kDebugSubject]] = instruction;
        if (instruction.op == Op::QVariable && VariableOp(instruction).initializer != 0 &&
            slots_.VariableOf(instruction.result) != 0) {
          initializers_.push_back(instruction);
        }
        const std::optional<int64_t> start = OffsetOfAccess(instruction);
        if (!start) continue;
        const Access access = AsAccess(module_, instruction);
        const Id variable = slots_.VariableOf(access.pointer);
        slots_.ForEachPiece(shapes_.Of(access), *start, [&](int64_t offset, const Shape& piece) {
          if (const auto slot = slots_.Find(variable, offset, piece))
            access.writes ? sites.Write(*slot, block) : sites.Read(*slot, block);
        });
      }
    }
    return sites.ForEach([&](uint32_t slot, Node block) {
      const Id result = module_.NewId();
      module_.Define(
          {.op = Op::Undef, .type = TypeOf(*slots_.all()[slot].shape), .result = result});
      phis_[block].push_back({slot, result, {}});
    });
  }

  void Undo(size_t count) {
    for (; changes_.size() > count; changes_.pop_back())
      values_[changes_.back().first] = changes_.back().second;
  }

  void Set(uint32_t slot, Id value) {
    changes_.emplace_back(slot, std::exchange(values_[slot], builder_.Pin(value)));
    Describe(slots_.all()[slot], value);
  }

  // A field is named by the indices that lead to it in the declared type.
  void Describe(const Slot& slot, Id value) {
    const auto found = declarations_.find(slot.variable);
    if (found == declarations_.end()) return;
    const as::ExtInst declaration(found->second);
    if (DecodeString(module_.Def(declaration.set()).operands()) == "DebugInfo") return;
    Operands operands(declaration.operands().begin(), declaration.operands().end());
    operands[as::ExtInst::kNumber] = kDebugValue;
    operands[kDebugSubject] = value;
    const Shape* node = &shapes_.Of(VariableOp(module_.Def(slot.variable)).declared);
    for (int64_t offset = slot.offset; offset != 0 || TypeOf(*node) != TypeOf(*slot.shape);) {
      uint32_t part = 0;
      if (node->IsSequence() && node->stride != 0 && offset >= 0) {
        part = static_cast<uint32_t>(std::min<int64_t>(offset / node->stride, node->count));
      } else {
        while (part + 1 < node->fields.size() && node->fields[part + 1].offset <= offset) ++part;
      }
      if (part >= node->parts()) return;
      operands.push_back(builder_.Constant(part));
      offset -= node->Part(part).offset;
      node = node->Part(part).shape;
    }
    builder_.Emit(declaration.op, declaration.type, operands);
  }

  // The access to a piece that stays in memory, `offset` bytes into the whole access.
  Access Narrowed(Access access, int64_t offset, const Shape& piece) {
    access.pointer = builder_.Offset(access.pointer, offset);
    access.memory = access.memory.At(offset);
    access.matrix_stride = piece.matrix.stride;
    access.flags = piece.matrix.row_major ? kRowMajorAccess : 0;
    return access;
  }

  bool HasSlot(const Shape& shape, Id variable, int64_t start) const {
    bool has_slot = false;
    slots_.ForEachPiece(shape, start, [&](int64_t offset, const Shape& piece) {
      has_slot |= slots_.Find(variable, offset, piece).has_value();
    });
    return has_slot;
  }

  Id Read(const Access& access, int64_t start, const Shape& shape, int64_t offset) {
    const Id variable = slots_.VariableOf(access.pointer);
    if (!HasSlot(shape, variable, start + offset))
      return builder_.Load(TypeOf(shape), Narrowed(access, offset, shape));
    if (const auto slot = slots_.Find(variable, start + offset, shape)) return values_[*slot];
    Operands parts;
    for (uint32_t number = 0; number < shape.parts(); ++number) {
      const Field part = shape.Part(number);
      parts.push_back(Read(access, start, *part.shape, offset + part.offset));
    }
    return builder_.Emit(Op::CompositeConstruct, shape.type, parts);
  }

  // An access that does not write is an initializer, which memory has already.
  void Assign(const Access& access, int64_t start, const Shape& shape, int64_t offset, Id value) {
    const Id variable = slots_.VariableOf(access.pointer);
    if (!HasSlot(shape, variable, start + offset)) {
      if (access.writes) builder_.Store(value, Narrowed(access, offset, shape));
      return;
    }
    if (const auto slot = slots_.Find(variable, start + offset, shape)) return Set(*slot, value);
    const Instruction whole = module_.Def(value);
    for (uint32_t number = 0; number < shape.parts(); ++number) {
      const Field part = shape.Part(number);
      const bool is_at_hand = whole.op == Op::CompositeConstruct && whole.count == shape.parts();
      Assign(access, start, *part.shape, offset + part.offset,
             is_at_hand ? replacements_.Resolve(whole[number])
                        : builder_.Extract(TypeOf(*part.shape), value, number));
    }
  }

  void StartFunction() {
    for (uint32_t slot = 0; slot < values_.size(); ++slot) {
      const Shape& shape = *slots_.all()[slot].shape;
      values_[slot] = shape.kind == Shape::kPointer  ? builder_.FromAddress(builder_.Constant(0))
                      : shape.kind == Shape::kHandle ? builder_.Emit(Op::Undef, shape.type, {})
                                                     : builder_.Null(shape.type);
    }
    for (const Instruction& variable : initializers_) {
      const Id value = VariableOp(variable).initializer;
      Assign({.pointer = variable.result}, 0, shapes_.Of(module_.TypeOf(value)), 0, value);
    }
  }

  void Rewrite(const Instruction& instruction) {
    builder_.origin = instruction.origin;
    if (IsDeclaration(instruction)) return;
    const std::optional<int64_t> start = OffsetOfAccess(instruction);
    if (!start) return builder_.code.push_back(instruction);
    const Access access = AsAccess(module_, instruction);
    const Shape& shape = shapes_.Of(access);
    if (!HasSlot(shape, slots_.VariableOf(access.pointer), *start))
      return builder_.code.push_back(instruction);
    if (!access.writes)
      return replacements_.Add(instruction.result, Read(access, *start, shape, 0));
    Assign(access, *start, shape, 0, replacements_.Resolve(as::QStore(instruction).value()));
  }

  void Rewrite(Node block) {
    const std::span<const Instruction> code = CodeOfBlock(block);
    const size_t head = HeadSize(code);
    for (const Instruction& instruction : code.subspan(1, head - 1)) Rewrite(instruction);
    if (block == 0) StartFunction();
    for (const Phi& phi : phis_[block]) Set(phi.slot, phi.result);
    for (const Instruction& instruction : code.subspan(head)) Rewrite(instruction);
    blocks_[block] = std::exchange(builder_.code, {});
    for (const Node successor : view_.graph().successors(block)) {
      for (Phi& phi : phis_[successor])
        phi.operands.insert(phi.operands.end(), {values_[phi.slot], view_.block(block).label});
    }
  }

  void Write(Node block) {
    const Instruction& label = module_.code[view_.block(block).begin];
    builder_.code.push_back(label);
    for (const Phi& phi : phis_[block]) {
      builder_.origin = module_.Def(slots_.all()[phi.slot].variable).origin;
      builder_.EmitAs(phi.result, Op::Phi, module_.TypeOf(phi.result), phi.operands);
    }
    builder_.code.insert(builder_.code.end(), blocks_[block].begin(), blocks_[block].end());
  }

  Builder& builder_;
  Module& module_;
  Replacements& replacements_;
  Shapes& shapes_;
  const FunctionView view_;
  const Slots& slots_;
  std::vector<Id> values_;                        // By slot, at the present place.
  std::vector<std::pair<uint32_t, Id>> changes_;  // Each with the value before it.
  std::vector<std::vector<Phi>> phis_;            // By block.
  std::vector<std::vector<Instruction>> blocks_;
  std::vector<Instruction> initializers_;
  absl::flat_hash_map<Id, Instruction> declarations_;  // By variable.
};

// `is_done` has the functions that a round has left as they were, as the next would too.
bool PromoteOnce(Module& module, std::vector<bool>& is_done) {
  const Id first_new = module.bound();
  Builder builder(module);
  Replacements replacements(builder);
  LeafGraph leaves(module, LeafGraph::Follow::kHandlesAndPointers, 0);
  std::vector<bool> may_go(first_new);
  bool has_changed = false;
  size_t copied = 0;
  for (const FunctionRange range : FunctionRanges(module)) {
    const Id function = module.code[range.begin].result;
    if (is_done[function]) continue;
    is_done[function] = true;
    const Slots slots(module, leaves, CodeOf(module, range));
    if (slots.all().empty() || module.Exhausted()) continue;
    builder.Copy(std::exchange(copied, range.begin), range.begin);
    if (!FunctionPromoter(builder, replacements, leaves, range, slots).Run()) continue;
    copied = range.end;
    has_changed = true;
    is_done[function] = false;
    for (const Instruction& instruction : CodeOf(module, range)) {
      const bool builds =
          instruction.op == Op::CompositeConstruct || instruction.op == Op::CompositeInsert;
      may_go[instruction.result] = slots.VariableOf(instruction.result) != 0 ||
                                   (builds && leaves.HasLeaves(instruction.type));
    }
  }
  if (!has_changed) return false;
  builder.Copy(copied, module.code.size());
  replacements.Apply();
  builder.Commit();
  RemoveDeadValues(module, [&](const Instruction& instruction) {
    return instruction.result >= first_new || may_go[instruction.result];
  });
  return true;
}

}  // namespace

bool PromoteLocals(Module& module, Analyses& analyses) {
  if (!HidesVariables(analyses)) return false;
  int rounds = 0;
  std::vector<bool> is_done(module.bound());
  while (rounds < kPromotionRounds && !module.Exhausted() && PromoteOnce(module, is_done)) ++rounds;
  if (rounds > 0) SpreadNonUniform(module);
  return rounds > 0;
}

}  // namespace qptr::ir
