#include "analyze/origin_constraints.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "analyze/moves.h"
#include "analyze/programs.h"
#include "qptr/effects.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

using Node = OriginGraph::Node;

// No device has memory at an address below this.
constexpr int64_t kFirstPage = 4096;

constexpr auto kMayConstrain = [](const Instruction& instruction) {
  return !IsOneOf<Op::Label, Op::Branch, Op::BranchConditional, Op::SelectionMerge, Op::LoopMerge,
                  Op::Line, Op::NoLine>(instruction.op);
};

class Constrainer {
 public:
  Constrainer(const Module& module, const CallGraph& calls, const Roots& roots, Shapes& shapes,
              OriginGraph& graph, OriginMemory& memory, OriginValues& values)
      : module_(module),
        calls_(calls),
        roots_(roots),
        shapes_(shapes),
        graph_(graph),
        memory_(memory),
        values_(values),
        arithmetic_(module, shapes, graph, values),
        moves_(module, shapes),
        lone_program_(FindLoneProgram(module, calls)),
        exposed_by_program_(graph.AddNodes(1)),
        exposed_(exposed_by_program_),
        pointer_size_(shapes.pointer_size()),
        declares_addresses_(MaySpellAddresses(module)) {}

  MaskedValues Run() {
    OverlayWorkgroupBlocks();
    BoundVariables();
    for (const Instruction& global : module_.globals) Constrain(global);
    graph_.Propagate();  // So that the code meets all that memory starts with.
    const Positions sites(module_.code, kMayConstrain);
    for (const uint32_t at : FetchedAhead(module_, sites)) Constrain(module_.code[at]);
    return arithmetic_.TakeMasked();
  }

 private:
  Node NodeOf(Id value) const { return values_.Of(value).first; }
  const Shape& ShapeOf(Id value) { return shapes_.Of(module_.TypeOf(value)); }

  void SeedNumber(Id value) {
    const auto bits = static_cast<uint8_t>(ShapeOf(value).scalar_size == 8 ? 64 : 32);
    values_.Seed(value, {.flags = Origins::kNumber, .outside_bits = bits});
  }

  void OverlayWorkgroupBlocks() {
    if (!module_.Has(Capability::WorkgroupMemoryExplicitLayoutKHR)) return;
    Id first = 0;
    for (const Root& root : roots_.all()) {
      if (root.storage != StorageClass::Workgroup || !module_.Has(root.declared, Decoration::Block))
        continue;
      if (first == 0) first = root.id;
      memory_.Overlay(root.id, first);
    }
  }

  void BoundVariables() {
    for (const Root& root : roots_.all()) {
      const Instruction definition = module_.Def(root.id);
      if (definition.op != Op::QVariable) continue;
      const VariableOp variable(definition);
      const Shape& declared = shapes_.Of(variable.declared);
      if (variable.declared != 0 && !declared.specialized && declared.block == Shape::kNoBlock)
        memory_.Bound(root.id, std::max<int64_t>(declared.size, variable.size));
    }
  }

  void ConstrainRoot(const Instruction& instruction, const Root& root) {
    graph_.Seed(NodeOf(root.id),
                {.traits = static_cast<uint8_t>(root.is_descriptor_array ? Origins::kElement : 0),
                 .targets = graph_.sets().OfStart(root.id)});
    if (instruction.op != Op::QVariable) return;
    graph_.Close(NodeOf(root.id));
    const Id initializer = VariableOp(instruction).initializer;
    values_.Write(initializer, ShapeOf(initializer), {NodeOf(root.id)});
  }

  void ConstrainHeld(const as::QHolds& held) {
    const OriginRule step{.kind = OriginRule::kStep,
                          .delta = Offsets::Exactly(Saturate(held.target_offset()))};
    values_.WriteScalar(graph_.Derived(step, NodeOf(held.target())), pointer_size_,
                        {NodeOf(held.variable()), held.offset()});
  }

  // Only a module that declares addresses can have the address of some memory written into it.
  void ConstrainConstant(const Instruction& constant) {
    const uint64_t bits = as::Scalar(constant).bits();
    const bool fits_word = bits >> 32 == 0 || bits >= 0xFFFF'FFFF'8000'0000;
    values_.Seed(constant.result,
                 {.flags = bits == 0                           ? Origins::kNull
                           : fits_word || !declares_addresses_ ? Origins::kSmall
                                                               : Origins::kNumber});
    if (!values_.Of(constant.result).is_large) graph_.Close(NodeOf(constant.result));
  }

  void ConstrainAtomic(const Instruction& atomic, const Shape& shape,
                       const OriginValues::Where& where) {
    const bool compares =
        atomic.op == Op::AtomicCompareExchange || atomic.op == Op::AtomicCompareExchangeWeak;
    const Id value = atomic.count > 3 ? atomic[compares ? 4 : 3] : 0;
    if (compares || atomic.op == Op::AtomicStore || atomic.op == Op::AtomicExchange)
      return values_.Write(value, shape, where);
    const OriginRule rule{OriginRule::kCompute, arithmetic_.OptionsOf(shape)};
    values_.WriteScalar(graph_.Derived(rule, NodeOf(atomic.result), NodeOf(value)),
                        shape.scalar_size, where);
  }

  // The instruction that takes the pointer may do anything to the bytes.
  void ConstrainTyped(const Instruction& typed, const Access& access, const Shape& shape) {
    values_.Copy(typed.result, access.pointer);
    const bool is_bounded = (access.flags & kRunAccess) == 0 && !shape.open_ended;
    const std::optional<Offsets> start =
        Offsets::MultiplesOf(1).Within(0, is_bounded ? shape.extent - 1 : kEndless);
    if (!start) return;
    const Node contents = contents_[typed.result] = graph_.AddNodes(1);
    graph_.Seed(contents, {.flags = Origins::kNumber, .outside_bits = 32});
    memory_.Load(contents, NodeOf(access.pointer), {.start = *start, .size = 1});
    memory_.Store(contents, NodeOf(access.pointer), {.start = *start, .size = 1});
  }

  void ConstrainAccess(const Instruction& instruction, const Access& access) {
    if (access.kind == Access::kLength) return SeedNumber(instruction.result);
    const Shape& shape = shapes_.Of(access);
    if (access.kind == Access::kTyped) return ConstrainTyped(instruction, access, shape);
    const OriginValues::Where where{.pointer = NodeOf(access.pointer),
                                    .alignment = access.memory.alignment};
    values_.Read(instruction.result, shape, where);
    if (!access.writes) return;
    if (access.kind == Access::kAtomic) return ConstrainAtomic(instruction, shape, where);
    if (const std::optional<Move> move = moves_.Of(instruction)) {
      memory_.Move(NodeOf(move->target), NodeOf(move->source), move->first, move->end,
                   /*by_bytes=*/shape.has_narrow);
    } else {
      values_.Write(instruction[1], shape, where);
    }
  }

  void ConstrainFromAddress(const Instruction& conversion) {
    const Id integer = as::QFromAddress(conversion).address();
    arithmetic_.ConstrainConversion(conversion);
    if (!IsConstant(module_.Def(integer).op)) {
      graph_.Derive(NodeOf(conversion.result), {OriginRule::kRecall}, values_.Any(integer),
                    exposed_);
    } else if (declares_addresses_ && ConstantValue(module_, integer) >= kFirstPage) {
      SeedNumber(conversion.result);
    }
  }

  // Whether the result depends on nothing but the operands, in this invocation or in others.
  bool IsComputed(const Instruction& instruction) const {
    Effects effects = EffectsOf(module_, instruction);
    effects.convergent = false;
    return effects == Effects{};
  }

  void ConstrainAny(const Instruction& instruction) {
    const bool has_result = NodeOf(instruction.result) != 0;
    if ((!has_result && contents_.empty()) || IsDebugInfo(module_, instruction)) return;
    absl::InlinedVector<Node, 4> inputs;
    absl::InlinedVector<Node, 1> written;
    ForEachId(module_, instruction, [&](size_t, Id id) {
      if (const Node* contents = contents_.Find(id)) written.push_back(*contents);
      const Node input = contents_.contains(id) ? contents_.ValueOr(id) : values_.Any(id);
      if (input != 0) inputs.push_back(input);
    });
    if (inputs.empty() || !IsComputed(instruction)) SeedNumber(instruction.result);
    if (inputs.empty() || (!has_result && written.empty())) return;

    const OriginRule rule = arithmetic_.RuleOf(instruction);
    Node rest = inputs.size() > 1 ? inputs[1] : 0;
    for (size_t number = 2; number < inputs.size(); ++number)
      rest = graph_.Derived(rule, rest, inputs[number]);
    const OriginValues::Nodes nodes = values_.Of(instruction.result);
    if (nodes.count == 1 && !nodes.is_large && written.empty())
      return graph_.Derive(nodes.first, rule, inputs[0], rest);
    const Node computed = graph_.Derived(rule, inputs[0], rest);
    values_.Fill(instruction.result, computed);
    for (const Node contents : written) graph_.Copy(contents, computed);
  }

  void ConstrainCall(const Instruction& call) {
    for (size_t operand = 1; operand < call.count; ++operand) {
      const Id parameter = calls_.Parameter(call, operand);
      if (roots_.Find(parameter) == nullptr) values_.Copy(parameter, call[operand]);
    }
  }

  void ConstrainSelect(const Instruction& select) {
    values_.Copy(select.result, select[1], OriginRule::kChoose);
    values_.Copy(select.result, select[2], OriginRule::kChoose);
    const OriginValues::Nodes nodes = values_.Of(select.result);
    if (nodes.is_large || shapes_.Of(select.type).has_pointer) return;
    const Node condition = values_.Any(select[0]);
    for (Node node = nodes.first; node < nodes.first + nodes.count; ++node)
      graph_.Derive(node, {OriginRule::kDecide}, condition, node);
  }

  // The components of the result come from any operand, each from the place that `source` gives.
  template <typename Source>
  void ConstrainComponents(const Instruction& vector, Words operands, Source source) {
    absl::InlinedVector<Node, 8> components;
    for (const Id operand : operands) {
      const OriginValues::Nodes nodes = values_.Of(operand);
      for (int64_t part = 0; part < ShapeOf(operand).scalars && nodes.count != 0; ++part)
        components.push_back(nodes.first + part % nodes.count);
    }
    const OriginValues::Nodes nodes = values_.Of(vector.result);
    for (uint32_t part = 0; part < shapes_.Of(vector.type).count && nodes.count != 0; ++part) {
      if (source(part) < components.size())
        graph_.Copy(nodes.first + part % nodes.count, components[source(part)]);
    }
  }

  void ConstrainConstruct(const Instruction& composite) {
    const Shape& shape = shapes_.Of(composite.type);
    if (shape.kind == Shape::kVector && !shape.has_handle)
      return ConstrainComponents(composite, composite.operands(), [](uint32_t n) { return n; });
    for (uint32_t part = 0; part < composite.count; ++part)
      values_.Insert(composite.result, Words(&part, 1), composite[part]);
  }

  void Constrain(const Instruction& instruction) {
    const Id result = instruction.result;
    if (values_.Of(result).is_repeat) return;
    if (const Root* root = roots_.Find(result)) return ConstrainRoot(instruction, *root);
    if (IsAccess(module_, instruction))
      return ConstrainAccess(instruction, AsAccess(module_, instruction));
    switch (instruction.op) {
      case Op::Function:
        function_ = result;
        memory_.Enter(result);
        exposed_ = lone_program_.contains(result) ? exposed_by_program_ : graph_.AddNodes(1);
        is_linked_ = module_.Has(result, Decoration::LinkageAttributes);
        if (is_linked_) SeedNumber(result);
        return;
      case Op::FunctionParameter:
        // A function that nothing calls keeps its accesses, as those of addresses.
        if (is_linked_ || (calls_.Find(function_).callers == 0 && IsPointer(module_, result)))
          SeedNumber(result);
        return;
      case Op::FunctionCall:
        return ConstrainCall(instruction);
      case Op::ReturnValue:
        return values_.Copy(function_, instruction[0], OriginRule::kChoose);
      case Op::Undef:
        return;
      case Op::QHolds:
        return ConstrainHeld(as::QHolds(instruction));
      case Op::Constant:
      case Op::ConstantNull:
      case Op::ConstantFalse:
        return ConstrainConstant(instruction);
      case Op::ConstantTrue:
      case Op::PtrEqual:
      case Op::PtrNotEqual:
        return values_.Seed(result, {.flags = Origins::kSmall});
      case Op::QFromAddress:
        return ConstrainFromAddress(instruction);
      case Op::QToAddress:
        graph_.Copy(exposed_, NodeOf(instruction[0]));
        // An address of four bytes is no wider than an index, and has to be told from one here.
        if (pointer_size_ == 4)
          graph_.Derive(NodeOf(result), OriginRule::kExpose, NodeOf(instruction[0]));
        [[fallthrough]];
      case Op::Bitcast:
      case Op::UConvert:
      case Op::SConvert:
        return arithmetic_.ConstrainConversion(instruction);
      case Op::QElement:
      case Op::QView:
      case Op::CopyObject:
      case Op::CopyLogical:
      case Op::VectorExtractDynamic:
        return values_.Copy(result, instruction[0]);
      case Op::QOffset:
      case Op::QIndex:
      case Op::QStep:
        return arithmetic_.ConstrainStep(instruction);
      case Op::Phi:
        for (size_t operand = 0; operand < instruction.count; operand += 2)
          values_.Copy(result, instruction[operand], OriginRule::kChoose);
        return;
      case Op::Select:
        return ConstrainSelect(instruction);
      case Op::VectorShuffle:
        return ConstrainComponents(instruction, instruction.operands().first(2),
                                   [&](uint32_t part) { return instruction[2 + part]; });
      case Op::VectorInsertDynamic:
        values_.Copy(result, instruction[0]);
        return values_.Copy(result, instruction[1]);
      case Op::CompositeExtract:
        return values_.Extract(result, instruction[0], instruction.operands(1));
      case Op::CompositeInsert:
        values_.Copy(result, instruction[1]);
        return values_.Insert(result, instruction.operands(2), instruction[0]);
      case Op::CompositeConstructReplicateEXT:
      case Op::ConstantCompositeReplicateEXT:
        return values_.Copy(result, instruction[0]);
      case Op::ConstantComposite:
      case Op::SpecConstantComposite:
      case Op::CompositeConstruct:
        return ConstrainConstruct(instruction);
      case Op::IAdd:
      case Op::ISub:
      case Op::IAddCarry:
      case Op::ISubBorrow:
      case Op::QDifference:
      case Op::BitwiseAnd:
      case Op::BitwiseOr:
      case Op::BitwiseXor:
        if (arithmetic_.ConstrainArithmetic(instruction)) return;
        [[fallthrough]];
      default:
        return ConstrainAny(instruction);
    }
  }

  const Module& module_;
  const CallGraph& calls_;
  const Roots& roots_;
  Shapes& shapes_;
  OriginGraph& graph_;
  OriginMemory& memory_;
  OriginValues& values_;
  OriginArithmetic arithmetic_;
  Moves moves_;
  const absl::flat_hash_set<Id> lone_program_;
  const Node exposed_by_program_;
  Node exposed_;  // The pointers that become integers in the lone program, or else this function.
  const uint32_t pointer_size_;
  const bool declares_addresses_;
  IdMap<Node> contents_;  // What lies behind each qptr.typed.
  Id function_ = 0;
  bool is_linked_ = false;
};

}  // namespace

MaskedValues AddConstraints(const Module& module, const CallGraph& calls, const Roots& roots,
                            Shapes& shapes, OriginGraph& graph, OriginMemory& memory,
                            OriginValues& values) {
  return Constrainer(module, calls, roots, shapes, graph, memory, values).Run();
}

}  // namespace qptr::ir
