#include "qptr/dead_code.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "qptr/call_graph.h"
#include "qptr/effects.h"
#include "qptr/entry_interface.h"
#include "qptr/grammar.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/positions.h"
#include "qptr/scans.h"

namespace qptr::ir {
namespace {

bool IsLinked(const Module& module, Id id) { return module.Has(id, Decoration::LinkageAttributes); }

// The values that are offered count as dead, until each is marked once from the instructions that
// must stay. Only the instructions that name one are looked at.
class DeadValueRemover {
 public:
  explicit DeadValueRemover(Module& module)
      : module_(module), is_dead_(module.bound()), values_(module.bound()) {}

  void Offer(const Instruction& value) {
    if (value.result == 0 || !CanGo(value)) return;
    is_dead_[value.result] = 1;
    if (value.op == Op::QVariable) values_[value.result].variable = value.result;
  }

  // A parameter of `function`, or the function itself, which is live if its result is.
  void OfferFromSignature(Id function, Id value) {
    if (!calls_) {
      for (const Function& caller : calls_.emplace(module_).functions()) {
        for (const Instruction& call : caller.calls) is_dead_[call.result] = 1;
      }
    }
    if (!IsLinked(module_, function) && calls_->Find(function).callers > 0) is_dead_[value] = 1;
  }

  void Run() {
    Scan users(module_.code,
               [scanner = IdScanner(module_), is_dead = MarksIn(is_dead_)](const Instruction& at) {
                 const bool starts_function = at.op == Op::Function;
                 return scanner.NamesAny(at, is_dead) || starts_function;
               });
    for (const uint32_t at : ScanNaming(module_, module_.globals, is_dead_))
      Connect(module_.globals[at]);
    for (const uint32_t at : users) Connect(module_.code[at]);
    while (!pending_.empty()) {
      uint32_t at = pending_.back();
      pending_.pop_back();
      for (; at != 0; at = needs_[at - 1].next) Mark(needs_[at - 1].id);
    }
    std::erase_if(module_.globals, [&](const Instruction& global) {
      return !IsLive(global.result) && (global.op == Op::QVariable || IsDerivation(global.op));
    });
    for (const auto& [store, variable] : stores_) {
      if (!IsLive(variable)) *store = {};
    }
    if (calls_) ShortenSignatures(*calls_);
    EraseWhere(module_.code, [is_dead = is_dead_.data()](const Instruction& at) {
      return (is_dead[at.result] | uint32_t{at.op == Op::Nop}) != 0;
    });
  }

 private:
  static constexpr Id kAlways = 0;

  struct Value {
    Id variable = kAlways;     // Of a pointer that is derived from one.
    uint32_t latest_need = 0;  // In `needs_`, from 1.
  };
  // What a value needs, kept only while the value may be dead.
  struct Link {
    Id id;
    uint32_t next;
  };

  bool IsLive(Id id) const { return id >= is_dead_.size() || is_dead_[id] == 0; }
  Id VariableOf(Id pointer) const {
    return pointer < values_.size() ? values_[pointer].variable : kAlways;
  }

  void Mark(Id id) {
    if (std::exchange(is_dead_[id], 0) != 0 && values_[id].latest_need != 0)
      pending_.push_back(values_[id].latest_need);
  }

  void Need(Id user, Id id) {
    if (IsLive(id)) return;
    if (IsLive(user)) return Mark(id);
    needs_.push_back({id, values_[user].latest_need});
    values_[user].latest_need = static_cast<uint32_t>(needs_.size());
  }

  bool IsPlain(const Instruction& instruction) const {
    const Access access = AsAccess(module_, instruction);
    return !access.memory.Has(spv::MemoryAccessMask::Volatile) &&
           (access.flags & kVolatileAccess) == 0;
  }

  bool CanGo(const Instruction& instruction) const {
    switch (instruction.op) {
      case Op::QVariable:
        return IsLocalClass(VariableOp(instruction).storage) &&
               !IsLinked(module_, instruction.result) &&
               !module_.Has(instruction.result, Decoration::Volatile);
      case Op::QLoad:
        return IsPlain(instruction);
      default:
        return instruction.op == Op::Phi || IsPure(instruction.op);
    }
  }

  // The variable that has yet to keep a store alive.
  Id OwnerOf(const Instruction& store) const {
    const Id variable = VariableOf(as::QStore(store).pointer());
    return IsLive(variable) || !IsPlain(store) ? kAlways : variable;
  }

  void Connect(Instruction& instruction) {
    Id user = instruction.result;
    if (instruction.op == Op::Function) {
      function_ = user;
    } else if (instruction.op == Op::FunctionCall && calls_) {
      Need(user, as::FunctionCall(instruction).function());
      for (size_t operand = as::FunctionCall::kArguments; operand < instruction.count; ++operand)
        Need(calls_->Parameter(instruction, operand), instruction[operand]);
      return;
    } else if (instruction.op == Op::ReturnValue) {
      user = function_;
    } else if (instruction.op == Op::QStore) {
      user = OwnerOf(instruction);
      if (user != kAlways) stores_.emplace_back(&instruction, user);
    } else if (IsDerivation(instruction.op)) {
      values_[user].variable = VariableOf(as::PointerUse(instruction).pointer());
    } else if (IsDebugInfo(module_, instruction)) {
      return;
    }
    ForEachId(module_, instruction, [&](size_t, Id id) { Need(user, id); });
  }

  Instruction Shortened(const as::FunctionCall& call, const CallGraph& calls, Builder& builder) {
    Operands operands = {call.function()};
    for (size_t operand = as::FunctionCall::kArguments; operand < call.count; ++operand) {
      if (IsLive(calls.Parameter(call, operand))) operands.push_back(call[operand]);
    }
    const bool has_result = IsLive(call.function());
    if (has_result && operands.size() == call.count) return call;
    const Id result = has_result ? call.result : module_.NewId();
    return module_.Make(call.op, has_result ? call.type : builder.Void(), result, operands,
                        call.origin);
  }

  // Functions and calls stay, but without their dead results and arguments.
  void ShortenSignatures(const CallGraph& calls) {
    Builder builder(module_);
    for (const uint32_t at :
         PositionsOf<Op::Function, Op::ReturnValue, Op::FunctionCall>(module_.code)) {
      Instruction& part = module_.code[at];
      builder.origin = part.origin;
      if (part.op == Op::Function) function_ = part.result;
      if (part.op == Op::FunctionCall) {
        is_dead_[part.result] = 0;
        part = Shortened(as::FunctionCall(part), calls, builder);
      } else if (!IsLive(function_)) {
        part = part.op == Op::Function
                   ? module_.Make(part.op, builder.Void(), function_, part.operands(), part.origin)
                   : module_.Make(Op::Return, 0, 0, {}, part.origin);
      }
    }
    for (const Function& function : calls.functions()) is_dead_[function.id] = 0;
    is_dead_.resize(module_.bound());
  }

  Module& module_;
  std::optional<CallGraph> calls_;  // If a signature may change.
  std::vector<uint8_t> is_dead_;    // By id.
  std::vector<Value> values_;       // By id.
  std::vector<Link> needs_;
  std::vector<uint32_t> pending_;  // The lists of needs of values that have been marked since.
  std::vector<std::pair<Instruction*, Id>> stores_;  // Each with the variable that it goes with.
  Id function_ = 0;
};

}  // namespace

Lists FindNamed(const Module& module, const std::vector<bool>& is_followed) {
  std::vector<Edge> edges;
  const auto add = [&](Id owner, const Instruction& user) {
    if (IsDebugInfo(module, user)) return;
    ForEachId(module, user, [&](size_t, Id id) {
      if (module.Def(id).op == Op::Function || (id < is_followed.size() && is_followed[id]))
        edges.push_back({owner, id});
    });
  };
  for (const Instruction& global : module.globals) add(global.result, global);
  Id function = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    add(function, instruction);
  }
  return {module.bound(), edges};
}

Lists FindNamed(const Module& module) {
  std::vector<bool> is_value(module.bound());
  for (const Instruction& global : module.globals)
    is_value[global.result] = global.type != 0 && global.op != Op::Constant;
  return FindNamed(module, is_value);
}

void RemoveDeadValues(Module& module, absl::FunctionRef<bool(const Instruction&)> may_go) {
  DeadValueRemover remover(module);
  Id function = 0;
  for (const auto* section : {&module.globals, &module.code}) {
    for (const uint32_t at :
         Positions(*section, [&](const Instruction& value) { return value.type != 0; })) {
      const Instruction& value = (*section)[at];
      if (value.op == Op::Function) function = value.result;
      if (!may_go(value)) continue;
      if (value.op == Op::Function || value.op == Op::FunctionParameter) {
        remover.OfferFromSignature(function, value.result);
      } else {
        remover.Offer(value);
      }
    }
  }
  remover.Run();
  Builder builder(module);
  MatchFunctionTypes(builder);
  ForgetUndefined(module);
}

void RemoveDeadAmong(Module& module, std::span<const Id> values) {
  DeadValueRemover remover(module);
  for (const Id value : values) remover.Offer(module.Def(value));
  remover.Run();
}

void ForgetUndefined(Module& module) {
  std::vector<uint8_t> is_defined(module.bound());
  for (const auto* section : {&module.imports, &module.strings, &module.globals, &module.code}) {
    for (const Instruction& instruction : *section) is_defined[instruction.result] = 1;
  }
  const auto is_gone = [&](Id id) { return id < is_defined.size() && is_defined[id] == 0; };
  std::erase_if(module.names, [&](const Instruction& name) {
    return name.op != Op::ModuleProcessed && is_gone(as::Annotation(name).target());
  });
  for (const Instruction& annotation : module.annotations()) {
    const Id target = as::Annotation(annotation).target();
    if (annotation.op != Op::Nop && is_gone(target))
      module.RemoveAnnotations(target, [](const Instruction&) { return true; });
  }
  for (Instruction& entry : module.entry_points) {
    if (entry.op != Op::EntryPoint) continue;
    const size_t header = InterfaceStart(entry);
    if (std::ranges::none_of(entry.operands(header), is_gone)) continue;
    std::vector<uint32_t> operands(entry.operands().begin(), entry.operands().end());
    operands.erase(std::remove_if(operands.begin() + header, operands.end(), is_gone),
                   operands.end());
    entry = module.Make(entry.op, 0, 0, operands, entry.origin);
  }
  const auto describes = [&](const Instruction& import) {
    return SetOf(module, import.result) == ExtSet::kDebugInfo;
  };
  if (std::ranges::none_of(module.imports, describes)) return;
  std::erase_if(module.code, [&](const Instruction& instruction) {
    return IsDebugInfo(module, instruction) &&
           std::ranges::any_of(as::ExtInst(instruction).arguments(),
                               [&](Id id) { return is_gone(id) && module.TypeOf(id) != 0; });
  });
  std::vector<Instruction> globals;
  globals.reserve(module.globals.size());
  for (Instruction global : module.globals) {
    if (IsDebugInfo(module, global)) {
      global = MapIds(module, global, [&](Id id) {
        if (!is_gone(id)) return id;
        constexpr uint32_t kDebugInfoNone = 0;
        const Id set = as::ExtInst(global).set();
        return globals
            .emplace_back(module.Make(Op::ExtInst, global.type, module.NewId(),
                                      {set, kDebugInfoNone}, global.origin))
            .result;
      });
    }
    globals.push_back(global);
  }
  module.globals = std::move(globals);
}

void MatchFunctionTypes(Builder& builder) {
  Module& module = builder.module();
  const Positions parts = PositionsOf<Op::Function, Op::FunctionParameter>(module.code);
  for (const uint32_t* at = parts.begin(); at != parts.end();) {
    Instruction& function = module.code[*at++];
    if (function.op != Op::Function) continue;
    Operands signature = {function.type};
    for (; at != parts.end() && module.code[*at].op == Op::FunctionParameter; ++at)
      signature.push_back(module.code[*at].type);
    function = module.With(function, as::Function::kFunctionType,
                           builder.Global(Op::TypeFunction, 0, signature));
  }
}

}  // namespace qptr::ir
