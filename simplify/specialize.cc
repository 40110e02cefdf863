#include "simplify/specialize.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "analyze/handle_memory.h"
#include "analyze/handle_moves.h"
#include "analyze/leaves.h"
#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/positions.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

constexpr size_t kMostVariables = 8;  // That a pattern tells apart in one place.

// What a pointer or a handle comes from.
struct Origin {
  enum Kind : uint8_t {
    kGlobal,     // `id`, and for a descriptor its offset as `detail`.
    kLocal,      // `id`, in the copy of its function that is named `detail`.
    kParameter,  // Leaf `detail` of the parameter at position `id`.
    kTexel,      // Of any image of type `id`.
    kWhole,      // Any variable of type `id` and class `detail`.
    kMany,
  };

  auto operator<=>(const Origin&) const = default;

  Kind kind = kMany;
  Id id = 0;
  int64_t detail = 0;
};

using OriginSet = std::vector<Origin>;                // Sorted.
using Pattern = std::vector<std::vector<OriginSet>>;  // By parameter, and then by leaf.

// Traces the arguments and results of each function's calls to its parameters and to variables,
// callees first.
class OriginTracer {
 public:
  OriginTracer(Module& module, const Pointers& pointers, const IdMap<FunctionRange>& ranges)
      : module_(module),
        pointers_(pointers),
        graph_(module, LeafGraph::Follow::kHandlesAndPointers, kMostVariables),
        is_traced_(module.bound()),
        is_passed_in_(module.bound()),
        uses_(module.bound()) {
    FindTraced();
    for (const Instruction& global : module.globals) {
      if (is_traced_[global.result] != 0 && global.op == Op::QVariable)
        Add(global.result, {Origin::kGlobal, global.result});
    }
    for (const Function* function : std::views::reverse(pointers.order.callers_first)) {
      function_ = function->id;
      const std::span<const Instruction> code = CodeOf(module, ranges.ValueOr(function_));
      if (AddParameters(function->parameters)) NoteUses(code);
      const Positions traced(code, [&](const Instruction& at) {
        return (is_traced_[at.result] | uint32_t{at.op == Op::ReturnValue}) != 0;
      });
      for (const uint32_t at : traced) Trace(code[at]);
      graph_.Solve();
    }
  }

  LeafGraph& graph() { return graph_; }
  Origin OriginOf(uint32_t item) const {
    return item == LeafGraph::kMany ? Origin() : origins_[item];
  }
  bool IsUsed(Id parameter) const { return uses_[parameter] != Usage::kNone; }
  // Whether a parameter is only accessed, or passed whole to others that are.
  bool MayStay(Id parameter) const { return uses_[parameter] != Usage::kAsValue; }

 private:
  enum class Usage : uint8_t { kNone, kAccessed, kAsValue };

  uint32_t ItemFor(const Origin& origin) {
    const auto [found, is_new] = items_.try_emplace(origin, origins_.size());
    if (is_new) origins_.push_back(origin);
    return found->second;
  }
  void Add(Id value, const Origin& origin) { graph_.Add(graph_.NodesOf(value), ItemFor(origin)); }

  // Most pointers are only accessed through, and where those come from does not matter.
  void FindTraced() {
    std::vector<Id> pending;
    const auto add_operands = [&](const Instruction& user) {
      ForEachId(module_, user, [&](size_t, Id id) {
        if (MayHaveLeaves(module_, module_.TypeOf(id)) && std::exchange(is_traced_[id], 1) == 0)
          pending.push_back(id);
      });
    };
    for (const uint32_t at : PositionsOf<Op::FunctionCall, Op::ReturnValue>(module_.code))
      add_operands(module_.code[at]);
    while (!pending.empty()) {
      const Instruction value = module_.Def(pending.back());
      pending.pop_back();
      add_operands(value);
    }
  }

  // Says whether any has leaves.
  bool AddParameters(Words parameters) {
    bool has_leaves = false;
    for (Id position = 0; position < parameters.size(); ++position) {
      const LeafGraph::Range nodes = graph_.NodesOf(parameters[position]);
      for (uint32_t leaf = 0; leaf < nodes.count; ++leaf)
        graph_.Add(nodes.first + leaf, ItemFor({Origin::kParameter, position, leaf}));
      if (nodes.count == 0) continue;
      is_passed_in_[parameters[position]] = 1;
      has_leaves = true;
    }
    return has_leaves;
  }

  // Of the parameters that have leaves, and the pointers that are derived from them.
  void NoteUses(std::span<const Instruction> code) {
    const Positions derivations(code, [](const Instruction& at) { return IsDerivation(at.op); });
    for (const uint32_t at : derivations)
      is_passed_in_[code[at].result] = is_passed_in_[pointers_.places.Base(code[at].result)];
    for (const uint32_t at : ScanNaming(module_, code, is_passed_in_)) {
      const Instruction& user = code[at];
      if (IsDebugInfo(module_, user)) continue;
      ForEachId(module_, user,
                [&](size_t, Id id) { uses_[id] = std::max(uses_[id], Usage::kAccessed); });
      ForEachPointerValue(module_, user, [&](size_t operand) {
        const bool stays = user.op == Op::FunctionCall && pointers_.places.IsBase(user[operand]) &&
                           MayStay(pointers_.calls.Parameter(user, operand));
        if (!stays) uses_[pointers_.places.Base(user[operand])] = Usage::kAsValue;
      });
    }
  }

  void TraceCall(const as::FunctionCall& call) {
    const LeafGraph::Range results = graph_.NodesOf(call.result);
    const LeafGraph::Range returned = graph_.NodesOf(call.function());
    for (uint32_t leaf = 0; leaf < std::min(results.count, returned.count); ++leaf) {
      const std::span<const uint32_t> known = graph_.ItemsOf(returned.first + leaf);
      for (const uint32_t item : std::vector<uint32_t>(known.begin(), known.end())) {
        const Origin origin = OriginOf(item);
        if (origin.kind != Origin::kParameter) {
          graph_.Add(results.first + leaf, item);
          continue;
        }
        const LeafGraph::Range argument =
            graph_.NodesOf(call[as::FunctionCall::kArguments + origin.id]);
        if (origin.detail < argument.count)
          graph_.Connect(results.first + leaf, argument.first + static_cast<Node>(origin.detail));
      }
    }
  }

  // Each element of an array of handles is a variable of its own.
  bool TraceElement(Id pointer) {
    if (!IsDescriptor(pointers_, pointer)) return false;
    const Place place = pointers_.places.Of(pointer);
    const Offsets offsets = OffsetsOf(module_, place);
    if (module_.Def(place.base).op != Op::QVariable) return false;
    Add(pointer, {Origin::kGlobal, place.base, offsets.IsExact() ? offsets.anchor : -1});
    return true;
  }

  void Trace(const Instruction& instruction) {
    const Id result = instruction.result;
    const Id first = as::Unary(instruction).operand();
    if (instruction.op == Op::ReturnValue) return graph_.Connect(function_, graph_.NodesOf(first));
    if (graph_.NodesOf(result).count == 0 || graph_.ConnectMove(instruction)) return;
    if (IsDerivation(instruction.op)) {
      if (!TraceElement(result)) graph_.Connect(result, graph_.NodesOf(first));
      return;
    }
    switch (instruction.op) {
      case Op::QVariable:
      case Op::QHeapBuffer:
        return Add(result, {Origin::kLocal, result});
      case Op::ImageTexelPointer:
        return Add(result, {Origin::kTexel, module_.TypeOf(first)});
      case Op::FunctionCall:
        return TraceCall(as::FunctionCall(instruction));
      case Op::QLoad: {
        const Root* root = pointers_.roots.Find(pointers_.places.Base(first));
        if (root != nullptr && IsBufferClass(root->storage)) return;  // It is an address.
        return graph_.Connect(result, graph_.NodesOf(first));
      }
      case Op::SampledImage:
      case Op::Image:
        for (const Id part : instruction.operands()) graph_.Connect(result, graph_.NodesOf(part));
        return;
      default:
        return;
    }
  }

  Module& module_;
  const Pointers& pointers_;
  LeafGraph graph_;
  std::vector<Origin> origins_;  // By item.
  std::map<Origin, uint32_t> items_;
  // By id.
  std::vector<uint8_t> is_traced_;
  std::vector<uint8_t> is_passed_in_;
  std::vector<Usage> uses_;
  Id function_ = 0;
};

IdMap<FunctionRange> RangesByFunction(const Module& module) {
  IdMap<FunctionRange> ranges;
  for (const FunctionRange range : FunctionRanges(module))
    ranges[module.code[range.begin].result] = range;
  return ranges;
}

class Specializer {
 public:
  Specializer(Module& module, const Pointers& pointers, const HandleMoves& moves)
      : module_(module),
        pointers_(pointers),
        moves_(moves),
        ranges_(RangesByFunction(module)),
        tracer_(module, pointers, ranges_),
        budget_(kCopiesPerInstruction * module.code.size() + kFreeCopies) {}

  bool Run() {
    for (const Function& function : pointers_.calls.functions()) versions_[function.id];
    for (const Function* function : pointers_.order.callers_first) {
      Versions& versions = versions_[function->id];
      if (versions.empty()) versions[{}].id = function->id;
      for (auto& [pattern, version] : versions) {
        for (const Instruction& call : function->calls)
          version.callees.push_back(CalleeFor(as::FunctionCall(call), pattern, version.id));
      }
    }
    if (has_copies_) Write();
    return has_copies_;
  }

 private:
  struct Version {
    Id id = 0;
    std::vector<Id> callees;  // For each of its calls.
  };
  using Versions = std::map<Pattern, Version>;  // The empty pattern serves any call.

  // The class and type of a variable that Vulkan allows as an argument, and that hides no other.
  std::optional<Origin> AsWhole(Id argument) {
    const Root* root = pointers_.roots.Find(pointers_.places.Base(argument));
    if (root == nullptr || module_.Def(root->id).op != Op::QVariable) return std::nullopt;
    const bool is_whole = pointers_.places.IsBase(argument);
    const Shape& shape = tracer_.graph().shapes().Of(root->declared);
    if (root->storage == StorageClass::UniformConstant)
      return Origin{Origin::kWhole, is_whole ? shape.type : shape.InsideArrays().type, -1};
    if (!is_whole || !tracer_.graph().LeavesOf(shape).empty() ||
        (!IsLocalClass(root->storage) && root->storage != StorageClass::Workgroup)) {
      return std::nullopt;
    }
    return Origin{Origin::kWhole, root->declared, Word(root->storage)};
  }

  OriginSet Resolve(Node node, const Pattern& caller, Id caller_id) {
    OriginSet set;
    for (const uint32_t item : tracer_.graph().ItemsOf(node)) {
      Origin origin = tracer_.OriginOf(item);
      if (origin.kind == Origin::kLocal) origin.detail = caller_id;
      if (origin.kind != Origin::kParameter) {
        set.push_back(origin);
      } else if (origin.id < caller.size() &&
                 std::cmp_less(origin.detail, caller[origin.id].size())) {
        const OriginSet& passed = caller[origin.id][origin.detail];
        set.insert(set.end(), passed.begin(), passed.end());
      } else {
        set.emplace_back();
      }
    }
    std::ranges::sort(set);
    set.erase(std::ranges::unique(set).begin(), set.end());
    const bool is_many =
        set.size() > kMostVariables || (!set.empty() && set.back().kind == Origin::kMany);
    return is_many ? OriginSet(1) : set;
  }

  Pattern PatternOf(const as::FunctionCall& call, const Pattern& caller, Id caller_id) {
    Pattern pattern;
    for (size_t operand = as::FunctionCall::kArguments; operand < call.count; ++operand) {
      std::vector<OriginSet>& leaves = pattern.emplace_back();
      const Id parameter = pointers_.calls.Parameter(call, operand);
      if (!tracer_.IsUsed(parameter) ||
          (IsHandleType(module_, module_.TypeOf(parameter)) && !moves_.Moves(parameter))) {
        continue;
      }
      if (const auto whole = tracer_.MayStay(parameter) ? AsWhole(call[operand]) : std::nullopt) {
        leaves = {{*whole}};
        continue;
      }
      const LeafGraph::Range nodes = tracer_.graph().NodesOf(call[operand]);
      for (uint32_t leaf = 0; leaf < nodes.count; ++leaf)
        leaves.push_back(Resolve(nodes.first + leaf, caller, caller_id));
    }
    return pattern;
  }

  Id CalleeFor(const as::FunctionCall& call, const Pattern& caller, Id caller_id) {
    const Id callee = call.function();
    Versions* versions = versions_.Find(callee);
    if (versions == nullptr || module_.Has(callee, Decoration::LinkageAttributes)) return callee;
    Pattern pattern = PatternOf(call, caller, caller_id);
    if (versions->empty()) return (*versions)[std::move(pattern)].id = callee;
    if (const auto known = versions->find(pattern); known != versions->end())
      return known->second.id;
    const size_t size = CodeOf(module_, ranges_.ValueOr(callee)).size();
    if (size > budget_) pattern.clear();
    Version& version = (*versions)[std::move(pattern)];
    if (version.id == 0) version.id = module_.NewId();
    if (size <= budget_) budget_ -= size;
    has_copies_ = true;
    return version.id;
  }

  void WriteVersion(std::span<const Instruction> original, const Version& version, Copier& copier,
                    std::vector<Instruction>& code) {
    const size_t start = code.size();
    if (version.id == original.front().result) {
      code.insert(code.end(), original.begin(), original.end());
    } else {
      copier.CopyFunction(original, version.id, {}, code);
    }
    auto callee = version.callees.begin();
    for (Instruction& call : std::span(code).subspan(start)) {
      if (call.op == Op::FunctionCall)
        call = module_.With(call, as::FunctionCall::kFunction, *callee++);
    }
  }

  // A function's copies stand beside it, in the order that they were asked for.
  void Write() {
    Copier copier(module_);
    std::vector<Instruction> code;
    auto copied = module_.code.begin();
    for (const FunctionRange range : ranges_.values()) {
      code.insert(code.end(), copied, module_.code.begin() + range.begin);
      copied = module_.code.begin() + range.end;
      std::vector<const Version*> versions;
      for (const auto& [pattern, version] : versions_[module_.code[range.begin].result])
        versions.push_back(&version);
      std::ranges::sort(versions, {}, &Version::id);
      for (const Version* version : versions)
        WriteVersion(CodeOf(module_, range), *version, copier, code);
    }
    code.insert(code.end(), copied, module_.code.end());
    module_.code = std::move(code);
  }

  Module& module_;
  const Pointers& pointers_;
  const HandleMoves& moves_;
  const IdMap<FunctionRange> ranges_;
  OriginTracer tracer_;
  IdMap<Versions> versions_;  // By function.
  size_t budget_;
  bool has_copies_ = false;
};

}  // namespace

bool SpecializeFunctions(Module& module, Analyses& analyses) {
  const Pointers& pointers = analyses.pointers();
  const auto may_vary = [&](Id parameter) {
    return MayHaveLeaves(module, module.TypeOf(parameter));
  };
  const bool has_choice = std::ranges::any_of(pointers.calls.functions(), [&](const Function& one) {
    return one.callers > 1 && std::ranges::any_of(one.parameters, may_vary);
  });
  return has_choice && HidesVariables(analyses) &&
         Specializer(module, pointers, analyses.handle_moves()).Run();
}

}  // namespace qptr::ir
