#include "kernel/handle_flow.h"

#include "qptr/call_graph.h"
#include "qptr/grammar.h"
#include "qptr/graph.h"
#include "qptr/operations.h"
#include "qptr/shape.h"

namespace qptr::ir {
namespace {

// A variable stands for what it holds, and a function for what it returns.
class FlowGraph {
 public:
  explicit FlowGraph(const Module& module)
      : module_(module), shapes_(module), calls_(module), escapes_(module.bound()) {}

  Lists Build() {
    for (const auto* section : {&module_.globals, &module_.code}) {
      for (const Instruction& instruction : *section) FindEscapes(instruction);
    }
    for (const auto* section : {&module_.globals, &module_.code}) {
      for (const Instruction& instruction : *section) Connect(instruction);
    }
    return Lists(module_.bound(), edges_);
  }

 private:
  static constexpr Id kMemory = 0;

  void FindEscapes(const Instruction& user) {
    if (IsDebugInfo(module_, user)) return;
    const bool names_its_target =
        user.op == Op::QLoad || user.op == Op::QStore || user.op == Op::FunctionCall;
    ForEachId(module_, user, [&](size_t operand, Id id) {
      if ((operand != 0 || !names_its_target) && id < escapes_.size()) escapes_[id] = true;
    });
  }

  bool Carries(Id value) {
    const Id type = module_.TypeOf(value);
    return type != 0 && module_.Def(type).op != Op::TypeVoid && shapes_.Of(type).has_handle;
  }
  Id Contents(Id pointer) const {
    return module_.Def(pointer).op == Op::QVariable && !escapes_[pointer] ? pointer : kMemory;
  }
  void Flow(Id from, Id to) {
    if (from < escapes_.size() && to < escapes_.size()) edges_.push_back({from, to});
  }

  void ConnectCall(const as::FunctionCall& call) {
    const bool is_direct = call.op == Op::FunctionCall;
    if (Carries(call.result)) Flow(is_direct ? call.function() : kMemory, call.result);
    for (size_t at = as::FunctionCall::kArguments; at < call.count; ++at) {
      if (Carries(call[at])) Flow(call[at], is_direct ? calls_.Parameter(call, at) : kMemory);
    }
  }

  void Connect(const Instruction& instruction) {
    const Id result = instruction.result;
    switch (instruction.op) {
      case Op::Function:
        function_ = result;
        if (escapes_[result]) Flow(result, kMemory);
        return;
      case Op::FunctionParameter:
        if (escapes_[function_] && Carries(result)) Flow(kMemory, result);
        return;
      case Op::FunctionCall:
      case Op::FunctionPointerCallINTEL:
        return ConnectCall(as::FunctionCall(instruction));
      case Op::ReturnValue:
        return Flow(as::ReturnValue(instruction).value(), function_);
      case Op::QVariable:
        if (const Id first = VariableOp(instruction).initializer) Flow(first, Contents(result));
        return;
      case Op::QStore:
        if (const as::QStore store(instruction); Carries(store.value()))
          Flow(store.value(), Contents(store.pointer()));
        return;
      case Op::QLoad:
        if (Carries(result)) Flow(Contents(as::QLoad(instruction).pointer()), result);
        return;
      default:
        if (!Carries(result)) return;
        ForEachId(module_, instruction, [&](size_t, Id id) {
          if (Carries(id)) Flow(id, result);
        });
    }
  }

  const Module& module_;
  Shapes shapes_;
  const CallGraph calls_;
  std::vector<bool> escapes_;  // Of variables and functions.
  std::vector<Edge> edges_;
  Id function_ = 0;
};

}  // namespace

IdMap<std::vector<uint32_t>> FollowHandles(Module& module, Words sources) {
  const Lists successors = FlowGraph(module).Build();
  IdMap<std::vector<uint32_t>> reached;
  for (uint32_t source = 0; source < sources.size() && !module.Exhausted(); ++source) {
    for (std::vector<Id> pending = {sources[source]}; !pending.empty();) {
      const Id value = pending.back();
      pending.pop_back();
      std::vector<uint32_t>& known = reached[value];
      if (!known.empty() && known.back() == source) continue;
      known.push_back(source);
      module.CountGrowth(1);
      for (const Id next : successors[value]) pending.push_back(next);
    }
  }
  return reached;
}

}  // namespace qptr::ir
