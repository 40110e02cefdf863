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
#include "qptr/positions.h"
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
  FunctionPromoter(Builder& builder, Splices& splices, Replacements& replacements,
                   LeafGraph& leaves, FunctionRange range, const Slots& slots)
      : builder_(builder),
        module_(builder.module()),
        splices_(splices),
        replacements_(replacements),
        shapes_(leaves.shapes()),
        view_(module_, range),
        slots_(slots),
        values_(slots.all().size()),
        blocks_(view_.size()) {}

  // Rewrites the function, unless that would take too many phis.
  bool Run() {
    if (!PlacePhis()) return false;
    TakeDeclarations();
    changes_.reserve(slots_.accesses().size() + phis_.size());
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
    for (const Phi& phi : phis_) Write(phi);
    return true;
  }

 private:
  struct Phi {
    uint32_t slot;
    Node block;
    Id result;
    size_t operands;  // Where they start in `phi_operands_`.
  };
  struct BlockState {
    std::span<const SlotAccess> accesses;
    std::span<const Phi> phis;
    uint32_t phi_words = 0;  // That each of those has so far.
  };

  Id TypeOf(const Shape& shape) {
    return shape.kind == Shape::kPointer ? builder_.Pointer() : shape.type;
  }

  void TakeDeclarations() {
    for (const uint32_t position : slots_.descriptions()) {
      const as::ExtInst declaration(module_.code[position]);
      if (declaration.number() != kDebugDeclare || !slots_.Has(declaration[kDebugSubject]) ||
          position < view_.block(0).begin) {
        continue;
      }
      declarations_[declaration[kDebugSubject]] = declaration;
      splices_.Replace(position);
    }
  }

  bool PlacePhis() {
    PhiSites sites(view_, slots_.all().size());
    std::span<const SlotAccess> rest = slots_.accesses();
    for (Node block = 0; block < view_.size(); ++block) {
      size_t count = 0;
      for (; count < rest.size() && rest[count].position < view_.block(block).terminator; ++count) {
        const SlotAccess& access = rest[count];
        const bool writes = module_.code[access.position].op == Op::QStore;
        slots_.ForEachPiece(*access.shape, access.offset, [&](int64_t offset, const Shape& piece) {
          if (const auto slot = slots_.Find(access.variable, offset, piece))
            writes ? sites.Write(*slot, block) : sites.Read(*slot, block);
        });
      }
      blocks_[block].accesses = rest.first(count);
      rest = rest.subspan(count);
    }
    size_t words = 0;
    const bool has_room = sites.ForEach([&](uint32_t slot, Node block) {
      const Id result = module_.NewId();
      module_.Define(
          {.op = Op::Undef, .type = TypeOf(*slots_.all()[slot].shape), .result = result});
      phis_.push_back({slot, block, result, words});
      words += 2 * view_.graph().predecessors(block).size();
    });
    phi_operands_.resize(words);
    std::ranges::sort(phis_, {}, [](const Phi& phi) { return std::pair(phi.block, phi.slot); });
    for (size_t number = 0; number < phis_.size(); ++number) {
      std::span<const Phi>& own = blocks_[phis_[number].block].phis;
      own = std::span(phis_).first(number + 1).last(own.size() + 1);
    }
    return has_room;
  }

  void Undo(size_t count) {
    for (; changes_.size() > count; changes_.pop_back())
      values_[changes_.back().first] = changes_.back().second;
  }

  void Set(uint32_t slot, Id value) {
    changes_.emplace_back(slot, std::exchange(values_[slot], builder_.Pin(value)));
    if (!declarations_.empty()) Describe(slots_.all()[slot], value);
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

  // These two take the part of an access to `whole` that lies `offset` bytes into it.
  Id Read(const Access& access, const SlotAccess& whole, const Shape& shape, int64_t offset) {
    const int64_t start = whole.offset + offset;
    if (const auto slot = slots_.Find(whole.variable, start, shape)) return values_[*slot];
    if (!HasSlot(shape, whole.variable, start))
      return builder_.Load(TypeOf(shape), Narrowed(access, offset, shape));
    Operands parts;
    for (uint32_t number = 0; number < shape.parts(); ++number) {
      const Field part = shape.Part(number);
      parts.push_back(Read(access, whole, *part.shape, offset + part.offset));
    }
    return builder_.Emit(Op::CompositeConstruct, shape.type, parts);
  }

  // An access that does not write is an initializer, which memory has already.
  void Assign(const Access& access, const SlotAccess& whole, const Shape& shape, int64_t offset,
              Id value) {
    const int64_t start = whole.offset + offset;
    if (const auto slot = slots_.Find(whole.variable, start, shape)) return Set(*slot, value);
    if (!HasSlot(shape, whole.variable, start)) {
      if (access.writes) builder_.Store(value, Narrowed(access, offset, shape));
      return;
    }
    const Instruction source = module_.Def(value);
    for (uint32_t number = 0; number < shape.parts(); ++number) {
      const Field part = shape.Part(number);
      const bool is_at_hand = source.op == Op::CompositeConstruct && source.count == shape.parts();
      Assign(access, whole, *part.shape, offset + part.offset,
             is_at_hand ? replacements_.Resolve(source[number])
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
    for (const Id pointer : slots_.pointers()) {
      const Instruction variable = module_.Def(pointer);
      const Id value = variable.op == Op::QVariable ? VariableOp(variable).initializer : 0;
      if (value == 0) continue;
      Assign({.pointer = pointer}, {.variable = pointer}, shapes_.Of(module_.TypeOf(value)), 0,
             value);
    }
  }

  void Rewrite(const SlotAccess& whole) {
    const Instruction& instruction = module_.code[whole.position];
    const Shape& shape = *whole.shape;
    if (!HasSlot(shape, whole.variable, whole.offset)) return;
    builder_.origin = instruction.origin;
    const Access access = AsAccess(module_, instruction);
    if (access.writes) {
      Assign(access, whole, shape, 0, replacements_.Resolve(as::QStore(instruction).value()));
    } else {
      replacements_.Add(instruction.result, Read(access, whole, shape, 0));
    }
    splices_.Replace(whole.position);
  }

  void Rewrite(Node block) {
    const BlockState& state = blocks_[block];
    if (block == 0 || !state.phis.empty()) {
      const auto body =
          static_cast<uint32_t>(view_.block(block).begin + HeadSize(view_.code(block)));
      builder_.origin = module_.code[body - 1].origin;
      if (block == 0) StartFunction();
      for (const Phi& phi : state.phis) Set(phi.slot, phi.result);
      splices_.InsertBefore(body);
    }
    for (const SlotAccess& access : state.accesses) Rewrite(access);
    if (phis_.empty()) return;
    for (const Node successor : view_.graph().successors(block)) {
      BlockState& next = blocks_[successor];
      for (const Phi& phi : next.phis) {
        phi_operands_[phi.operands + next.phi_words] = values_[phi.slot];
        phi_operands_[phi.operands + next.phi_words + 1] = view_.block(block).label;
      }
      next.phi_words += 2;
    }
  }

  void Write(const Phi& phi) {
    builder_.origin = module_.Def(slots_.all()[phi.slot].variable).origin;
    builder_.EmitAs(phi.result, Op::Phi, module_.TypeOf(phi.result),
                    Words(phi_operands_).subspan(phi.operands, blocks_[phi.block].phi_words));
    splices_.InsertAfter(view_.block(phi.block).begin);
  }

  Builder& builder_;
  Module& module_;
  Splices& splices_;
  Replacements& replacements_;
  Shapes& shapes_;
  const FunctionView view_;
  const Slots& slots_;
  std::vector<Id> values_;                        // By slot, at the present place.
  std::vector<std::pair<uint32_t, Id>> changes_;  // Each with the value before it.
  std::vector<BlockState> blocks_;
  std::vector<Phi> phis_;  // By block, and then by slot.
  std::vector<uint32_t> phi_operands_;
  absl::flat_hash_map<Id, Instruction> declarations_;  // By variable.
};

class Promoter {
 public:
  explicit Promoter(Module& module)
      : module_(module),
        builder_(module),
        splices_(builder_),
        replacements_(builder_),
        leaves_(module, LeafGraph::Follow::kHandlesAndPointers, 0),
        slots_(module, leaves_),
        is_done_(module.bound()) {}

  // Says whether anything changed.
  bool RunRound() {
    const Id first_new = module_.bound();
    may_go_.clear();
    for (const FunctionRange range : FunctionRanges(module_)) {
      const Id function = module_.code[range.begin].result;
      if (!is_done_[function]) is_done_[function] = !Promote(range);
    }
    if (may_go_.empty()) return false;
    replacements_.Apply(builder_.code);
    splices_.Commit();
    for (Id id = first_new; id < module_.bound(); ++id) may_go_.push_back(id);
    RemoveDeadAmong(module_, may_go_);
    return true;
  }

 private:
  bool Promote(FunctionRange range) {
    if (module_.Exhausted() || !slots_.Analyze(range) ||
        !FunctionPromoter(builder_, splices_, replacements_, leaves_, range, slots_).Run()) {
      return false;
    }
    const std::span<Instruction> code = CodeOf(module_, range);
    replacements_.Apply(code);
    may_go_.insert(may_go_.end(), slots_.pointers().begin(), slots_.pointers().end());
    for (const uint32_t at : PositionsOf<Op::CompositeConstruct, Op::CompositeInsert>(code)) {
      if (leaves_.HasLeaves(code[at].type)) may_go_.push_back(code[at].result);
    }
    return true;
  }

  Module& module_;
  Builder builder_;
  Splices splices_;
  Replacements replacements_;
  LeafGraph leaves_;
  Slots slots_;
  std::vector<bool> is_done_;  // The functions that a round has left alone, as the next would too.
  std::vector<Id> may_go_;
};

}  // namespace

bool PromoteLocals(Module& module, Analyses& analyses) {
  if (!MayBeSimplified(module, analyses)) return false;
  int rounds = 0;
  Promoter promoter(module);
  while (rounds < kPromotionRounds && !module.Exhausted() && promoter.RunRound()) ++rounds;
  if (rounds == 0) return false;
  ForgetUndefined(module);
  SpreadNonUniform(module);
  return true;
}

}  // namespace qptr::ir
