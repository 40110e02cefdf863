#include "analyze/call_contexts.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "qptr/draft.h"
#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// How far back a recursive call looks for its callee. Past that it takes the first copy.
constexpr int kLongestCycle = 64;

class ContextMaker {
 public:
  ContextMaker(const Module& module, const CallGraph& calls)
      : module_(module), calls_(calls), out_{DraftOf(module), std::vector<Id>(module.bound())} {
    std::iota(out_.originals.begin(), out_.originals.end(), 0);
    renamed_ = out_.originals;
    for (const FunctionRange range : FunctionRanges(module))
      plans_[module.code[range.begin].result].range = range;
  }

  CallContexts Run() {
    const CallGraph::Order order = calls_.Sort();
    // One level of calls comes before longer chains.
    for (const Function* function : order.callers_first) {
      Plan& plan = plans_[function->id];
      plan.budget = kCopiesOfFunction * plan.size() + kInstructionsPerCall * function->callers;
      Afford(plan, function->callers);
    }
    for (const Function* function : order.callers_first) {
      MakeContexts(*function);
      for (const Id context : plans_[function->id].contexts) ListCalls(*function, context);
    }
    for (const Function* function : order.callers_first) {
      const Plan& plan = plans_[function->id];
      RedirectOriginal(plan.range, function->id);
      for (const Id context : std::span(plan.contexts).subspan(1)) Copy(plan.range, context);
    }
    out_.draft.MarkInputSize();
    return std::move(out_);
  }

 private:
  using Call = std::pair<Id, Id>;  // The context that it is in, and its result in the original.

  struct Plan {
    uint64_t size() const { return std::max<uint64_t>(range.end - range.begin, 1); }

    FunctionRange range;
    uint64_t budget = 0;       // In instructions.
    std::vector<Call> calls;   // Of it, but for the recursive ones.
    std::vector<Id> contexts;  // Its copies.
  };

  Id NewId(Id original) {
    out_.originals.push_back(original);
    return out_.draft.NewId();
  }

  // Says whether the budget has room for so many copies, and tops it up if that makes it so.
  bool Afford(Plan& plan, uint64_t copies) {
    const uint64_t lacking = std::max(copies * plan.size(), plan.budget) - plan.budget;
    if (lacking > spare_) return false;
    spare_ -= lacking;
    plan.budget += lacking;
    return true;
  }

  void MakeContexts(const Function& function) {
    Plan& plan = plans_[function.id];
    plan.contexts = {function.id};
    const bool follows_chains = Afford(plan, plan.calls.size());
    const uint64_t most = plan.budget / plan.size();
    absl::flat_hash_map<Call, uint64_t> numbers;
    for (const Call& call : plan.calls) {
      const Call key = {follows_chains ? call.first : 0, call.second};
      const uint64_t number = numbers.try_emplace(key, numbers.size()).first->second % most;
      if (number == plan.contexts.size()) plan.contexts.push_back(NewId(function.id));
      callees_[call] = plan.contexts[number];
      callers_.try_emplace(plan.contexts[number], call.first);
    }
  }

  // A callee that has its contexts already is on a cycle with the caller.
  void ListCalls(const Function& function, Id context) {
    for (const Instruction& call : function.calls) {
      const Id callee = as::FunctionCall(call).function();
      Plan* plan = plans_.Find(callee);
      if (plan == nullptr) continue;
      if (plan->contexts.empty()) {
        plan->calls.emplace_back(context, call.result);
      } else {
        callees_[{context, call.result}] = Enclosing(context, callee);
      }
    }
  }

  // The copy of `function` that has led to `context`.
  Id Enclosing(Id context, Id function) const {
    for (int depth = 0; depth < kLongestCycle; ++depth) {
      if (out_.originals[context] == function) return context;
      const auto caller = callers_.find(context);
      if (caller == callers_.end()) break;
      context = caller->second;
    }
    return function;
  }

  Id CalleeOf(const Instruction& call, Id context) const {
    const auto found = callees_.find({context, call.result});
    return found != callees_.end() ? found->second : as::FunctionCall(call).function();
  }

  void RedirectOriginal(FunctionRange range, Id function) {
    for (uint32_t at = range.begin; at < range.end; ++at) {
      const Instruction& call = module_.code[at];
      if (call.op != Op::FunctionCall) continue;
      out_.draft.code[at] =
          out_.draft.With(call, as::FunctionCall::kFunction, CalleeOf(call, function));
    }
  }

  void Copy(FunctionRange range, Id context) {
    Module& draft = out_.draft;
    const auto code = std::span(module_.code).subspan(range.begin, range.end - range.begin);
    for (const Instruction& instruction : code) {
      const Id result = instruction.result;
      if (result == 0) continue;
      renamed_[result] = instruction.op == Op::Function ? context : NewId(result);
      module_.ForEachOwnAnnotation(result, [&](const Instruction& annotation) {
        draft.Annotate(draft.With(annotation, 0, renamed_[result]));
      });
    }
    std::vector<uint32_t> operands;
    for (const Instruction& instruction : code) {
      operands.assign(instruction.operands().begin(), instruction.operands().end());
      ForEachId(module_, instruction, [&](size_t operand, Id id) {
        if (id < renamed_.size()) operands[operand] = renamed_[id];
      });
      if (instruction.op == Op::FunctionCall)
        operands[as::FunctionCall::kFunction] = CalleeOf(instruction, context);
      draft.code.push_back(draft.Make(instruction.op, instruction.type,
                                      renamed_[instruction.result], operands, instruction.origin));
    }
    for (const Instruction& instruction : code) renamed_[instruction.result] = instruction.result;
  }

  const Module& module_;
  const CallGraph& calls_;
  CallContexts out_;
  IdMap<Plan> plans_;  // By function.
  uint64_t spare_ = kSpareInstructions;
  absl::flat_hash_map<Call, Id> callees_;
  absl::flat_hash_map<Id, Id> callers_;  // By context: the first that calls it.
  std::vector<Id> renamed_;              // By original id, in the copy that is being made.
};

}  // namespace

CallContexts CopyForEachCall(const Module& module, const CallGraph& calls) {
  return ContextMaker(module, calls).Run();
}

}  // namespace qptr::ir
