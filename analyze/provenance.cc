#include "analyze/provenance.h"

#include <algorithm>
#include <bit>

#include "analyze/origin_graph.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"

namespace qptr::ir {

// Turns instructions into constraints. A value has one node for each scalar or vector of its
// type, and the elements of an array share theirs.
class ProvenanceSolver {
 public:
  ProvenanceSolver(const Module& module, const CallGraph& calls, const Roots& roots,
                   Provenance& out)
      : module_(module),
        calls_(calls),
        roots_(roots),
        out_(out),
        shapes_(module),
        graph_(roots, out.origins_, out.crowd_) {}

  void Run() {
    out_.first_node_.resize(module_.bound());
    out_.node_count_.resize(module_.bound());
    uint32_t nodes = 0;
    const Node first = graph_.AddNodes(0);
    for (const auto* section : {&module_.globals, &module_.code}) {
      for (const Instruction& instruction : *section) {
        if (instruction.type == 0) continue;
        const auto count = static_cast<uint8_t>(PartsOf(shapes_.Of(instruction.type)).size());
        out_.first_node_[instruction.result] = count == 0 ? 0 : first + nodes;
        out_.node_count_[instruction.result] = count;
        nodes += count;
      }
    }
    graph_.AddNodes(nodes);
    // A call's result is its callee's, so that both choose one form for it.
    for (const Instruction& call : module_.code) {
      if (call.op != Op::FunctionCall || module_.TypeOf(call[0]) != call.type) continue;
      out_.first_node_[call.result] = out_.first_node_[call[0]];
    }
    for (const Instruction& global : module_.globals) Constrain(global);
    for (const Instruction& instruction : module_.code) Constrain(instruction);
    graph_.Solve();
  }

 private:
  using Node = OriginGraph::Node;

  // A type with more parts than this has one node for them all.
  static constexpr size_t kMostParts = 64;
  static constexpr int64_t kSmallest = 4096;  // No device address is below it.

  struct Part {
    Offsets offsets;
    int64_t size;
    bool is_pointer = false;
  };
  struct Nodes {
    Node first;
    uint32_t count;
  };

  // Moving a vector leaves its items in place, so the result stays valid.
  std::span<const Part> PartsOf(const Shape& shape) {
    if (const std::vector<Part>* known = parts_.Find(shape.index)) return *known;
    std::vector<Part> parts;
    if (shape.kind == Shape::kArray) {
      const Offsets run = Offsets::Run(shape.stride, shape.length != 0 ? 0 : shape.count);
      for (const Part& part : PartsOf(*shape.element))
        parts.push_back({part.offsets + run, part.size, part.is_pointer});
    }
    for (size_t number = 0; number < shape.fields.size() && parts.size() <= kMostParts; ++number) {
      const Field& field = shape.fields[number];
      first_parts_[shape.index].push_back(static_cast<uint8_t>(parts.size()));
      for (const Part& part : PartsOf(*field.shape)) {
        parts.push_back(
            {part.offsets + Offsets::Exactly(field.offset), part.size, part.is_pointer});
      }
    }
    if (shape.kind < Shape::kArray || parts.size() > kMostParts) {
      parts = {{{}, shape.extent, shape.kind == Shape::kPointer}};
    }
    return parts_[shape.index] = std::move(parts);
  }

  Nodes NodesOf(Id value) const {
    if (value >= out_.first_node_.size()) return {0, 0};
    return {out_.first_node_[value], out_.node_count_[value]};
  }
  Node NodeOf(Id value) const { return NodesOf(value).first; }

  // The nodes of one part of a composite value.
  Nodes Within(Id value, Words indices) {
    Nodes nodes = NodesOf(value);
    const Shape* shape = &shapes_.Of(module_.TypeOf(value));
    for (const uint32_t index : indices) {
      if (nodes.count <= 1 || (shape->kind == Shape::kStruct && index >= shape->parts())) break;
      if (shape->kind == Shape::kStruct) nodes.first += first_parts_[shape->index][index];
      shape = shape->Part(index).shape;
      nodes.count = static_cast<uint32_t>(PartsOf(*shape).size());
    }
    return nodes;
  }

  void Copy(Nodes to, Nodes from) {
    if (to.count == 0 || from.count == 0) return;
    for (uint32_t part = 0; part < std::max(to.count, from.count); ++part) {
      graph_.Copy(to.first + part % to.count, from.first + part % from.count);
    }
  }
  void Copy(Id to, Id from) { Copy(NodesOf(to), NodesOf(from)); }

  void Flag(Id value, Origins::Flag flag) {
    const Nodes nodes = NodesOf(value);
    for (Node node = nodes.first; node < nodes.first + nodes.count; ++node) {
      graph_.Seed(node, {.flags = flag, .targets = {}});
    }
  }

  void Transfer(Id value, Id pointer, const Shape& shape, bool writes) {
    const Nodes nodes = NodesOf(value);
    const std::span<const Part> parts = PartsOf(shape);
    for (uint32_t part = 0; part < std::min<size_t>(nodes.count, parts.size()); ++part) {
      const auto& [offsets, size, is_pointer] = parts[part];
      if (writes) {
        graph_.Store(nodes.first + part, NodeOf(pointer), offsets, size);
      } else if (is_pointer && size == 8) {
        graph_.LoadPointer(nodes.first + part, NodeOf(pointer), offsets);
      } else {
        graph_.Load(nodes.first + part, NodeOf(pointer), offsets, size);
      }
    }
  }

  void ConstrainAccess(const Instruction& instruction, const Access& access) {
    const Shape& shape = shapes_.Of(access);
    if (access.kind == Access::kLength) return Flag(instruction.result, Origins::kNumber);
    if (access.kind == Access::kTyped) return Copy(instruction.result, access.pointer);
    Transfer(instruction.result, access.pointer, shape, false);
    if (access.kind == Access::kStore) Transfer(instruction[1], access.pointer, shape, true);
    if (access.kind == Access::kAtomic && access.writes) {
      for (const Id value : instruction.operands(3)) Transfer(value, access.pointer, shape, true);
      const bool computes = instruction.op > Op::AtomicCompareExchangeWeak;
      const Node updated = graph_.AddNodes(1);
      if (computes) graph_.Blur(updated, NodeOf(instruction.result), 0);
      graph_.Store(updated, NodeOf(access.pointer), {}, shape.extent);
    }
  }

  void ConstrainRoot(const Instruction& instruction, const Root& root) {
    graph_.Seed(NodeOf(root.id), {.flags = 0, .targets = {{root.id, {}}}});
    if (instruction.op != Op::QVariable) return;
    const Id initializer = VariableOp(instruction).initializer;
    Transfer(initializer, root.id, shapes_.Of(module_.TypeOf(initializer)), true);
  }

  // The offsets that `index * stride` may have.
  Offsets Scaled(Id index, uint32_t stride) const {
    const Offsets values = KnownValues(module_, index);
    const int64_t period = int64_t{values.stride} * stride;
    const Offsets start = Offsets::Exactly(Saturate(SaturatingMultiply(values.anchor, stride)));
    if (values.IsExact()) return start;
    return period > 0xFFFF ? Offsets::MultiplesOf(stride)
                           : start + Offsets::MultiplesOf(static_cast<uint32_t>(period));
  }

  void ConstrainMask(const Instruction& mask) {
    const Node result = NodeOf(mask.result);
    for (const size_t side : {0, 1}) {
      const Offsets bits = KnownValues(module_, mask[1 - side]);
      if (!bits.IsExact()) continue;
      if (bits.anchor >= 0 && bits.anchor < kSmallest) return Flag(mask.result, Origins::kNumber);
      if (bits.anchor < 0 && bits.anchor >= -kSmallest &&
          std::has_single_bit<uint64_t>(-bits.anchor)) {
        out_.alignment_ = std::max(out_.alignment_, static_cast<uint32_t>(-bits.anchor));
        return graph_.AlignDown(result, NodeOf(mask[side]), static_cast<uint32_t>(-bits.anchor));
      }
    }
    Blur(mask);
  }

  // Any instruction that the analysis has no rule for.
  void Blur(const Instruction& instruction) {
    const Nodes results = NodesOf(instruction.result);
    const Shape& shape = shapes_.Of(instruction.type);
    const Shape& scalar = shape.kind == Shape::kVector ? *shape.element : shape;
    const bool is_arithmetic =
        (instruction.op >= Op::UConvert && instruction.op <= Op::SMulExtended) ||
        (instruction.op >= Op::ShiftRightLogical && instruction.op <= Op::BitReverse);
    if (instruction.op != Op::ExtInst && !is_arithmetic)
      return Flag(instruction.result, Origins::kNumber);
    if (scalar.kind != Shape::kInteger && scalar.kind != Shape::kStruct) {
      return Flag(instruction.result, Origins::kNumber);
    }
    const Words values = instruction.operands(instruction.op == Op::ExtInst ? 2 : 0);
    for (Node result = results.first; result < results.first + results.count; ++result) {
      for (size_t number = 0; number < values.size(); ++number) {
        const Id other = values.size() < 2 ? 0 : values[number == 0 ? 1 : 0];
        graph_.Blur(result, NodeOf(values[number]), NodeOf(other));
      }
    }
  }

  void ConstrainCall(const Instruction& call) {
    for (size_t operand = 1; operand < call.count; ++operand) {
      const Id parameter = calls_.Parameter(call, operand);
      if (roots_.Find(parameter) == nullptr) Copy(parameter, call[operand]);
    }
  }

  void Constrain(const Instruction& instruction) {
    const Id result = instruction.result;
    if (const Root* root = roots_.Find(result)) return ConstrainRoot(instruction, *root);
    if (const auto access = DecodeAccess(module_, instruction))
      return ConstrainAccess(instruction, *access);
    const Node node = NodeOf(result);
    const Node first = NodeOf(instruction[0]);
    switch (instruction.op) {
      case Op::Function:
        function_ = result;
        is_linked_ = module_.Has(result, Decoration::LinkageAttributes);
        if (is_linked_) Flag(result, Origins::kNumber);
        return;
      case Op::FunctionParameter:
        if (is_linked_ || (calls_.Find(function_).callers == 0 && IsPointer(module_, result)))
          Flag(result, Origins::kNumber);
        return;
      case Op::FunctionCall:
        return ConstrainCall(instruction);
      case Op::ReturnValue:
        return Copy(function_, instruction[0]);
      case Op::Undef:
        return;
      case Op::Constant:
      case Op::ConstantNull: {
        const int64_t value =
            ConstantValue(module_, result).value_or(instruction.count == 0 ? 0 : -1);
        return Flag(result, value >= 0 && value < kSmallest ? Origins::kSmall : Origins::kNumber);
      }
      case Op::QFromAddress:
        if (ConstantValue(module_, instruction[0]) == 0) return Flag(result, Origins::kNull);
        [[fallthrough]];
      case Op::QToAddress:
      case Op::QElement:
      case Op::QView:
      case Op::CopyObject:
      case Op::CopyLogical:
      case Op::Bitcast:
      case Op::UConvert:
      case Op::SConvert:
      case Op::VectorExtractDynamic:
      case Op::CompositeConstructReplicateEXT:
        return Copy(result, instruction[0]);
      case Op::QOffset:
        return graph_.Copy(node, first, Offsets::Exactly(Saturate(OffsetOperand(instruction))));
      case Op::QIndex:
        if (instruction[4] == 0 && ConstantValue(module_, instruction[1])) {
          return graph_.Copy(node, first, Scaled(instruction[1], instruction[2]));
        }
        return graph_.Copy(node, first,
                           Offsets::Run(instruction[2], instruction[4] != 0 ? 0 : instruction[3]));
      case Op::QStep:
        return graph_.Copy(node, first, Scaled(instruction[1], instruction[2]));
      case Op::Phi:
        for (size_t operand = 0; operand < instruction.count; operand += 2)
          Copy(result, instruction[operand]);
        return;
      case Op::Select:
        Copy(result, instruction[1]);
        return Copy(result, instruction[2]);
      case Op::VectorShuffle:
      case Op::VectorInsertDynamic:
        Copy(result, instruction[0]);
        return Copy(result, instruction[1]);
      case Op::CompositeExtract:
        return Copy(NodesOf(result), Within(instruction[0], instruction.operands(1)));
      case Op::CompositeInsert:
        Copy(result, instruction[1]);
        return Copy(Within(result, instruction.operands(2)), NodesOf(instruction[0]));
      case Op::ConstantComposite:
      case Op::CompositeConstruct:
        for (uint32_t part = 0; part < instruction.count; ++part) {
          Copy(Within(result, Words(&part, 1)), NodesOf(instruction[part]));
        }
        return;
      case Op::IAdd:
        graph_.Add(node, first, NodeOf(instruction[1]), KnownValues(module_, instruction[1]));
        return graph_.Add(node, NodeOf(instruction[1]), first,
                          KnownValues(module_, instruction[0]));
      case Op::ISub:
        return graph_.Subtract(node, first, NodeOf(instruction[1]),
                               KnownValues(module_, instruction[1]));
      case Op::BitwiseAnd:
        return ConstrainMask(instruction);
      case Op::UMod:
      case Op::SMod:
      case Op::SRem:
        return Flag(result, Origins::kNumber);
      default:
        if (node != 0) Blur(instruction);
    }
  }

  const Module& module_;
  const CallGraph& calls_;
  const Roots& roots_;
  Provenance& out_;
  Shapes shapes_;
  OriginGraph graph_;
  IdMap<std::vector<Part>> parts_;           // By shape.
  IdMap<std::vector<uint8_t>> first_parts_;  // Of each member, in a struct that has several.
  Id function_ = 0;
  bool is_linked_ = false;
};

Provenance::Provenance(const Module& module, const CallGraph& calls, const Roots& roots) {
  ProvenanceSolver(module, calls, roots, *this).Run();
}

std::span<const Origins> Provenance::OfParts(Id value) const {
  if (value >= first_node_.size()) return {};
  return std::span(origins_).subspan(first_node_[value], node_count_[value]);
}

}  // namespace qptr::ir
