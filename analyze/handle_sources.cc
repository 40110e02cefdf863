#include "analyze/handle_sources.h"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "analyze/handle_memory.h"
#include "qptr/effects.h"
#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {

class HandleTracer {
 public:
  HandleTracer(Module& module, const Pointers& pointers, const HandleMoves& moves,
               HandleSources& out)
      : module_(module),
        pointers_(pointers),
        moves_(moves),
        out_(out),
        graph_(out.graph_),
        is_uniform_(module.bound()) {}

  void Run(Reporter& reporter) {
    for (const Instruction& global : module_.globals) FindUniform(global);
    for (const FunctionRange range : FunctionRanges(module_)) {
      const auto code = std::span(module_.code).first(range.end).subspan(range.begin);
      function_ = code.front().result;
      may_diverge_ = false;
      returns_ = 0;
      for (const Instruction& instruction : code) FindUniform(instruction);
      for (const Instruction& instruction : code) Trace(instruction);
    }
    ConnectHandleMemory(module_, pointers_, graph_, reporter);
    graph_.Solve();
    NumberRanges();
  }

 private:
  using Item = HandleSources::Item;
  using SourceKey = std::tuple<HandleSource::Kind, Id, Id, uint32_t, int64_t, int64_t, uint32_t>;

  // Marks what is computed from constants, uniform buffers and push constants alone.
  void FindUniform(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::BranchConditional || op == Op::Switch)
      may_diverge_ |= !is_uniform_[as::Unary(instruction).operand()];
    if (op == Op::ReturnValue) ++returns_;
    bool is_uniform = IsConstant(op) || IsType(op);
    if (op == Op::QVariable) {
      const Root* root = pointers_.roots.Find(instruction.result);
      is_uniform =
          root != nullptr && !root->IsStorageBuffer() &&
          (root->storage == StorageClass::Uniform || root->storage == StorageClass::PushConstant);
    } else if (!is_uniform && (op == Op::QLoad || IsPure(op)) && op != Op::Phi && op != Op::Undef &&
               op != Op::FunctionParameter && op != Op::QFromAddress) {
      is_uniform = true;
      ForEachId(module_, instruction, [&](size_t, Id id) { is_uniform &= is_uniform_[id]; });
    }
    if (instruction.result != 0) is_uniform_[instruction.result] = is_uniform;
  }

  // All loads of the same descriptors are one source, or each use would have a list of them all.
  uint32_t FindSource(const HandleSource& source) {
    const Offsets& elements = source.elements;
    const Id foreign = source.kind == HandleSource::kForeign ? source.value : 0;
    const auto [found, is_new] =
        numbers_.try_emplace({source.kind, foreign, source.type, source.range, elements.least,
                              elements.greatest, elements.stride},
                             static_cast<uint32_t>(out_.sources_.size()));
    if (is_new) out_.sources_.push_back(source);
    return found->second;
  }

  void AddSource(Node node, const HandleSource& source) {
    const uint32_t number = FindSource(source);
    if (!out_.first_sources_.contains(source.value)) out_.first_sources_[source.value] = number;
    graph_.Add(node, Item::kFirstSource + number);
    if (module_.Def(source.type).op == Op::TypeSampledImage) graph_.Add(node, Item::kOwnSampler);
  }

  void AddForeign(Id value, HandleSource::Kind kind = HandleSource::kForeign) {
    const LeafGraph::Range nodes = graph_.NodesOf(value);
    const Id type = IsHandleType(module_, module_.TypeOf(value)) ? module_.TypeOf(value) : 0;
    for (uint32_t leaf = 0; leaf < nodes.count; ++leaf)
      AddSource(nodes.first + leaf, {kind, value, type});
  }

  uint32_t FindRange(const DescriptorRange& range, Id array_type) {
    const auto [found, is_new] = ranges_.try_emplace({range.variable, array_type},
                                                     static_cast<uint32_t>(out_.ranges_.size()));
    if (is_new) out_.ranges_.push_back(range);
    return found->second;
  }

  // The elements that some bytes of a variable start. An unbounded range has a count of zero.
  static Offsets Elements(const Offsets& bytes, uint32_t size, uint32_t count) {
    if (bytes.IsExact()) return Offsets::Exactly(bytes.anchor / size);
    const bool is_regular = bytes.AreMultiplesOf(size);
    const uint32_t stride = is_regular ? bytes.stride / size : 1;
    const int64_t first = !is_regular        ? 0
                          : bytes.least >= 0 ? bytes.least / size
                                             : FloorMod(bytes.anchor / size, stride);
    int64_t last = bytes.greatest >= kEndless ? kEndless : bytes.greatest / size;
    if (count != 0) last = std::min<int64_t>(last, count - 1);
    return {first, last, first, stride};
  }

  void AddDescriptors(Node node, Id value, const Shape& part, const Offsets& bytes,
                      DescriptorRange range) {
    const uint32_t size = graph_.shapes().pointer_size();
    if (part.IsLeaf()) {
      if (!IsHandleType(module_, part.type)) return;
      return AddSource(node, {HandleSource::kDescriptor, value, part.type, FindRange(range, 0),
                              Elements(bytes, size, range.count)});
    }
    // One node stands for all these, so only its number says which it is.
    graph_.Add(node, Item::kDiverges);
    graph_.Add(node, Item::kMadeIndex);
    module_.CountGrowth(part.fields.size());
    if (module_.Exhausted() || !part.has_handle) return;
    if (part.element != nullptr) {
      return AddDescriptors(node, value, *part.element,
                            bytes + Offsets::Run(part.stride, part.count), range);
    }
    for (const Field& field : part.fields)
      AddDescriptors(node, value, *field.shape, bytes + Offsets::Exactly(field.offset), range);
  }

  void TraceLoad(const as::QLoad& load) {
    const LeafGraph::Range nodes = graph_.NodesOf(load.result);
    if (!IsDescriptor(pointers_, load.pointer())) return graph_.Add(nodes, Item::kDiverges);
    const Place place = pointers_.places.Of(load.pointer());
    const Instruction variable = module_.Def(place.base);
    const Shape& shape = graph_.shapes().Of(load.type);
    if (variable.op != Op::QVariable || shape.specialized) return AddForeign(load.result);
    const bool is_non_uniform = std::ranges::any_of(place.terms, [&](const Term& term) {
      return module_.Has(term.index, Decoration::NonUniform);
    });
    if (is_non_uniform || place.non_uniform) graph_.Add(nodes, Item::kNonUniform);
    const Shape& declared = graph_.shapes().Of(VariableOp(variable).declared);
    const bool is_open = declared.open_ended || declared.specialized;
    const int64_t count = is_open ? 0 : declared.size / graph_.shapes().pointer_size();
    const Offsets start = OffsetsOf(module_, place);
    Node node = nodes.first;
    for (const Field& leaf : graph_.LeavesOf(shape)) {
      AddDescriptors(node++, load.result, *leaf.shape, start + Offsets::Exactly(leaf.offset),
                     {.variable = place.base, .count = static_cast<uint32_t>(count)});
    }
  }

  void TraceHeapLoad(const as::Load& load) {
    const as::UntypedAccessChainKHR chain(module_.Def(load.pointer()));
    const bool is_element = chain.op == Op::UntypedAccessChainKHR && chain.indexes().size() == 1 &&
                            module_.Def(chain.base()).op == Op::UntypedVariableKHR &&
                            IsHandleType(module_, load.type);
    if (!is_element) return AddForeign(load.result);
    const uint32_t range =
        FindRange({.variable = chain.base(), .heap_chain = chain}, chain.base_type());
    AddSource(graph_.NodesOf(load.result).first,
              {HandleSource::kDescriptor, load.result, load.type, range, Offsets::Run(1, 0)});
  }

  void TraceCall(const as::FunctionCall& call) {
    if (module_.Has(call.function(), Decoration::LinkageAttributes)) return AddForeign(call.result);
    graph_.Connect(call.result, graph_.NodesOf(call.function()));
    for (size_t operand = as::FunctionCall::kArguments; operand < call.count; ++operand)
      graph_.Connect(pointers_.calls.Parameter(call, operand), graph_.NodesOf(call[operand]));
  }

  void Trace(const Instruction& instruction) {
    const Id result = instruction.result;
    if (instruction.op == Op::FunctionCall) TraceCall(as::FunctionCall(instruction));
    if (instruction.op == Op::ReturnValue && moves_.Moves(function_)) {
      graph_.Connect(function_, graph_.NodesOf(as::ReturnValue(instruction).value()));
      if (may_diverge_ && returns_ > 1) graph_.Add(graph_.NodesOf(function_), Item::kDiverges);
    }
    if (!moves_.Moves(result)) return;
    const LeafGraph::Range nodes = graph_.NodesOf(result);
    if (module_.Has(result, Decoration::NonUniform)) graph_.Add(nodes, Item::kNonUniform);
    const bool chooses = instruction.op == Op::Select
                             ? !is_uniform_[as::Select(instruction).condition()]
                             : instruction.op == Op::Phi && may_diverge_;
    if (chooses) graph_.Add(nodes, Item::kDiverges);
    if (MarksMadeIndex(module_, instruction)) graph_.Add(nodes, Item::kMadeIndex);
    if (graph_.ConnectMove(instruction)) return;
    switch (instruction.op) {
      case Op::QLoad:
        return TraceLoad(as::QLoad(instruction));
      case Op::Load:
        return TraceHeapLoad(as::Load(instruction));
      case Op::SampledImage:
      case Op::Image:
        for (const Id part : instruction.operands()) graph_.Connect(result, graph_.NodesOf(part));
        return;
      case Op::ConvertUToAccelerationStructureKHR:
        return AddForeign(result, HandleSource::kAddress);
      case Op::FunctionParameter:
        if (module_.Has(function_, Decoration::LinkageAttributes)) AddForeign(result);
        return;
      case Op::Function:
      case Op::FunctionCall:
      case Op::Undef:
        return;
      default:
        return AddForeign(result);
    }
  }

  // Ranges with no bound share the numbers that the others leave. The last number is no element's.
  void NumberRanges() {
    constexpr uint64_t kNumbers = std::numeric_limits<uint32_t>::max();
    constexpr uint64_t kLeastUnbounded = 1 << 20;
    uint64_t bounded = 0;
    uint64_t unbounded = 0;
    for (const DescriptorRange& range : out_.ranges_) {
      bounded += range.count;
      unbounded += range.count == 0 ? 1 : 0;
    }
    if (bounded + unbounded * kLeastUnbounded > kNumbers)
      return module_.Overflow("2^32 descriptors among which handles choose");
    uint32_t next = 0;
    for (DescriptorRange& range : out_.ranges_) {
      if (range.count == 0) range.count = static_cast<uint32_t>((kNumbers - bounded) / unbounded);
      range.first = std::exchange(next, next + range.count);
    }
  }

  Module& module_;
  const Pointers& pointers_;
  const HandleMoves& moves_;
  HandleSources& out_;
  LeafGraph& graph_;
  std::vector<bool> is_uniform_;
  std::map<std::pair<Id, Id>, uint32_t> ranges_;  // By variable, and a heap's array type.
  std::map<SourceKey, uint32_t> numbers_;         // Of the sources.
  Id function_ = 0;
  bool may_diverge_ = false;  // At some branch of the function.
  uint32_t returns_ = 0;
};

HandleSources::HandleSources(Module& module, const Pointers& pointers, const HandleMoves& moves,
                             Reporter& reporter)
    : graph_(module, LeafGraph::Follow::kHandles, std::numeric_limits<size_t>::max()) {
  HandleTracer(module, pointers, moves, *this).Run(reporter);
}

HandleFacts HandleSources::Of(Id handle) {
  HandleFacts facts;
  const LeafGraph::Range nodes = graph_.NodesOf(handle);
  if (nodes.count == 0) return facts;
  for (const uint32_t item : graph_.ItemsOf(nodes.first)) {
    facts.has_own_sampler |= item == kOwnSampler;
    facts.is_non_uniform |= item == kNonUniform;
    facts.may_diverge |= item == kDiverges;
    facts.has_made_index |= item == kMadeIndex;
    if (item >= kFirstSource) facts.sources.push_back(&sources_[item - kFirstSource]);
  }
  std::ranges::sort(facts.sources);
  return facts;
}

const HandleSource* HandleSources::MadeBy(Id value) const {
  const uint32_t* first = first_sources_.Find(value);
  return first != nullptr ? &sources_[*first] : nullptr;
}

bool MarksMadeIndex(const Module& module, const Instruction& select) {
  if (select.op != Op::Select) return false;
  const as::Select choice(select);
  return choice.object_1() == choice.object_2() && module.Def(choice.condition()).op == Op::Undef;
}

}  // namespace qptr::ir
