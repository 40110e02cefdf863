#include "qptr/dead_code.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "qptr/call_graph.h"
#include "qptr/effects.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

bool IsLinked(const Module& module, Id id) { return module.Has(id, Decoration::LinkageAttributes); }

// Each value is marked once, from the instructions that must stay.
class DeadValueRemover {
 public:
  DeadValueRemover(Module& module, absl::FunctionRef<bool(const Instruction&)> may_go)
      : module_(module),
        may_go_(may_go),
        calls_(module),
        builder_(module),
        values_(module.bound()) {
    values_[kAlways].is_live = true;
  }

  void Run() {
    for (const Instruction& global : module_.globals) Connect(global);
    for (const Instruction& instruction : module_.code) Connect(instruction);
    while (!pending_.empty()) {
      uint32_t at = pending_.back();
      pending_.pop_back();
      for (; at != 0; at = needs_[at - 1].next) Mark(needs_[at - 1].id);
    }
    std::erase_if(module_.globals, [&](const Instruction& global) {
      return (global.op == Op::QVariable || IsDerivation(global.op)) && !IsLive(global.result);
    });
    builder_.Reserve();
    for (const Instruction& instruction : module_.code) Sweep(instruction);
    builder_.Commit();
    MatchFunctionTypes(builder_);
    ForgetUndefined(module_);
  }

 private:
  static constexpr Id kAlways = 0;

  struct Value {
    Id variable = kAlways;     // Of a pointer that is derived from one.
    uint32_t latest_need = 0;  // In `needs_`, from 1.
    bool is_live = false;
  };
  // What a value needs, kept only while the value may be dead.
  struct Link {
    Id id;
    uint32_t next;
  };

  bool IsLive(Id id) const { return values_[id].is_live; }
  Id VariableOf(Id pointer) const {
    return pointer < values_.size() ? values_[pointer].variable : kAlways;
  }

  void Mark(Id id) {
    Value& value = values_[id];
    if (!std::exchange(value.is_live, true) && value.latest_need != 0)
      pending_.push_back(value.latest_need);
  }

  void Need(Id user, Id id) {
    if (id >= values_.size() || user >= values_.size() || IsLive(id)) return;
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
      case Op::Function:
      case Op::FunctionParameter:
        return !IsLinked(module_, function_) && calls_.Find(function_).callers > 0;
      case Op::QVariable:
        return IsLocalClass(VariableOp(instruction).storage) &&
               !IsLinked(module_, instruction.result) &&
               !module_.Has(instruction.result, Decoration::Volatile);
      case Op::QLoad:
        return IsPlain(instruction);
      default:
        return instruction.op == Op::Phi || instruction.op == Op::Undef || IsPure(instruction.op);
    }
  }

  // The variable that has yet to keep a store alive.
  Id OwnerOf(const Instruction& store) const {
    const Id variable = VariableOf(as::QStore(store).pointer());
    return IsLive(variable) || !IsPlain(store) ? kAlways : variable;
  }

  // A function is live if its result is.
  void Connect(const Instruction& instruction) {
    const Id result = instruction.result;
    if (instruction.op == Op::Function) function_ = result;
    if (IsDebugInfo(module_, instruction)) return;
    if (instruction.op == Op::FunctionCall) {
      Need(result, as::FunctionCall(instruction).function());
      for (size_t operand = as::FunctionCall::kArguments; operand < instruction.count; ++operand)
        Need(calls_.Parameter(instruction, operand), instruction[operand]);
      return;
    }
    if (result != 0 && !(may_go_(instruction) && CanGo(instruction))) Need(kAlways, result);
    if (instruction.op == Op::QVariable) values_[result].variable = result;
    if (IsDerivation(instruction.op))
      values_[result].variable = VariableOf(as::PointerUse(instruction).pointer());
    const Id user = instruction.op == Op::ReturnValue ? function_
                    : instruction.op == Op::QStore    ? OwnerOf(instruction)
                                                      : result;
    ForEachId(module_, instruction, [&](size_t, Id id) { Need(user, id); });
  }

  void SweepCall(const as::FunctionCall& call) {
    Operands operands = {call.function()};
    for (size_t operand = as::FunctionCall::kArguments; operand < call.count; ++operand) {
      const Id parameter = calls_.Parameter(call, operand);
      if (IsLive(parameter)) operands.push_back(call[operand]);
    }
    const bool has_result = IsLive(call.function());
    if (has_result && operands.size() == call.count) return builder_.code.push_back(call);
    builder_.EmitAs(has_result ? call.result : module_.NewId(), call.op,
                    has_result ? call.type : builder_.Void(), operands);
  }

  void Sweep(const Instruction& instruction) {
    builder_.origin = instruction.origin;
    bool stays = IsLive(instruction.result) || IsDebugInfo(module_, instruction);
    switch (instruction.op) {
      case Op::Function:
        function_ = instruction.result;
        if (stays) break;
        return builder_.EmitAs(function_, instruction.op, builder_.Void(), instruction.operands());
      case Op::ReturnValue:
        if (IsLive(function_)) break;
        return builder_.EmitAs(0, Op::Return, 0, {});
      case Op::FunctionCall:
        return SweepCall(as::FunctionCall(instruction));
      case Op::QStore:
        stays = OwnerOf(instruction) == kAlways;
        break;
      default:
        break;
    }
    if (stays) builder_.code.push_back(instruction);
  }

  Module& module_;
  absl::FunctionRef<bool(const Instruction&)> may_go_;
  const CallGraph calls_;
  Builder builder_;
  std::vector<Value> values_;  // By id.
  std::vector<Link> needs_;
  std::vector<uint32_t> pending_;  // The lists of needs of values that have been marked since.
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
  DeadValueRemover(module, may_go).Run();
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
    std::vector<uint32_t> operands(entry.operands().begin(), entry.operands().end());
    const size_t header = as::EntryPoint::kName + as::EntryPoint(entry).name().size() / 4 + 1;
    operands.erase(std::remove_if(operands.begin() + header, operands.end(), is_gone),
                   operands.end());
    if (operands.size() != entry.count) entry = module.Make(entry.op, 0, 0, operands, entry.origin);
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
  const CallGraph calls(module);
  for (Instruction& function : module.code) {
    if (function.op != Op::Function) continue;
    Operands signature = {function.type};
    for (const Id parameter : calls.Find(function.result).parameters)
      signature.push_back(module.TypeOf(parameter));
    function = module.With(function, as::Function::kFunctionType,
                           builder.Global(Op::TypeFunction, 0, signature));
  }
}

}  // namespace qptr::ir
