#include "simplify/indirect_calls.h"

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "qptr/builder.h"
#include "qptr/function_builder.h"
#include "qptr/grammar.h"
#include "qptr/operations.h"
#include "qptr/storage_only.h"
#include "simplify/reflow.h"

namespace qptr::ir {
namespace {

// A switch of a call's own knows its constant arguments and its line. Longer ones are shared, or
// functions that all call through one table would grow by the square of their number.
constexpr size_t kMostOwnCases = 8;

// Those of an OpFunctionPointerCallINTEL follow the pointer.
Words ArgumentsOf(const Instruction& call) { return call.operands(1); }

bool IsNumberLike(const Module& module, Id type) {
  const Op op = module.Def(type).op;
  return op == Op::TypeInt || op == Op::TypeBool || op == Op::QType;
}

bool IsVoid(const Module& module, Id type) { return module.Def(type).op == Op::TypeVoid; }

// Compilers declare one C struct several times.
bool AreTwins(const Module& module, Shapes& shapes, Id a, Id b) {
  return !IsVoid(module, a) && !IsVoid(module, b) && !shapes.Of(a).IsLeaf() &&
         Congruent(shapes.Of(a), shapes.Of(b));
}

bool Converts(const Module& module, Shapes& shapes, Id from, Id to) {
  return from == to || (IsNumberLike(module, from) && IsNumberLike(module, to)) ||
         AreTwins(module, shapes, from, to);
}

class CallWriter {
 public:
  CallWriter(Module& module, absl::FunctionRef<uint32_t(Id)> address_of)
      : module_(module),
        address_of_(address_of),
        calls_(module),
        shapes_(module),
        builder_(module) {}

  void Run(const CallTargets& targets) {
    builder_.Reserve();
    for (const Instruction& instruction : module_.code) {
      if (instruction.op != Op::FunctionPointerCallINTEL || module_.Exhausted()) {
        builder_.code.push_back(instruction);
        continue;
      }
      builder_.origin = instruction.origin;
      Undeclare(module_, instruction.result);
      const auto found = targets.find(instruction.result);
      if (found != targets.end() && !found->second.empty()) {
        Write(instruction, found->second);
      } else if (!IsVoid(module_, instruction.type)) {
        builder_.EmitAs(instruction.result, Op::Undef, instruction.type, {});
      }
    }
    builder_.Commit();
    DropUnusedTyped(module_);
  }

 private:
  void Write(const Instruction& call, const std::vector<Id>& targets) {
    Operands arguments;
    for (const Id argument : ArgumentsOf(call)) arguments.push_back(Untyped(module_, argument));
    const auto type_of = [&](Id value) { return module_.TypeOf(value); };
    const Id only = targets.size() == 1 ? targets.front() : 0;
    if (call.type == type_of(only) &&
        std::ranges::equal(arguments, calls_.Find(only).parameters, {}, type_of, type_of)) {
      arguments.insert(arguments.begin(), only);
      return builder_.EmitAs(call.result, Op::FunctionCall, call.type, arguments);
    }

    const Id address =
        only != 0 ? 0 : builder_.Emit(Op::QToAddress, builder_.Uint(), {CalleeOf(module_, call)});
    if (targets.size() > kMostOwnCases) {
      arguments.insert(arguments.begin(), {SharedSwitch(call.type, arguments, targets), address});
      return builder_.DefineAs(call.result, EmitGeneratedCall(builder_, call.type, arguments));
    }
    FunctionBuilder function(builder_, "qptr.call", call.type);
    const Id selector = only != 0 ? 0 : function.Pass(address);
    for (Id& argument : arguments) argument = function.Pass(argument);
    WriteSwitch(function, call.type, selector, arguments, targets);
    builder_.DefineAs(call.result, function.Call());
  }

  // A function of the address and of any arguments that have the types of these.
  Id SharedSwitch(Id result_type, const Operands& arguments, const std::vector<Id>& targets) {
    Operands types;
    for (const Id argument : arguments) types.push_back(module_.TypeOf(argument));
    Id& shared = switches_[{result_type, types, targets}];
    if (shared != 0) return shared;
    FunctionBuilder function(builder_, "qptr.call", result_type);
    const Id selector = function.Parameter(builder_.Uint());
    Operands parameters;
    for (const Id type : types) parameters.push_back(function.Parameter(type));
    WriteSwitch(function, result_type, selector, parameters, targets);
    return shared = function.Finish();
  }

  void WriteSwitch(FunctionBuilder& function, Id result_type, Id selector,
                   const Operands& arguments, const std::vector<Id>& targets) {
    const auto type_of = [&](Id value) { return module_.TypeOf(value); };
    std::vector<uint32_t> labels;
    for (size_t number = 0; number + 1 < targets.size(); ++number)
      labels.push_back(address_of_(targets[number]));
    function.Switch(selector, labels, [&](size_t number) {
      Operands operands = {targets[number]};
      for (const Id parameter : calls_.Find(targets[number]).parameters) {
        const size_t at = operands.size() - 1;
        operands.push_back(
            Convert(function, at < arguments.size() ? arguments[at] : 0, type_of(parameter)));
      }
      const Id result = builder_.Emit(Op::FunctionCall, type_of(targets[number]), operands);
      return IsVoid(module_, result_type) ? result : Convert(function, result, result_type);
    });
  }

  // What cannot be converted is undefined.
  Id Convert(FunctionBuilder& function, Id value, Id type) {
    const Id from = module_.TypeOf(value);
    if (from == type) return value;
    if (value == 0 || !Converts(module_, shapes_, from, type))
      return builder_.Emit(Op::Undef, type, {});
    if (IsNumberLike(module_, type)) return ConvertNumber(value, type);
    const Id variable = function.Variable(from, shapes_.Of(from).size);
    StoreTo(builder_, variable, value);
    return LoadFrom(builder_, type, variable);
  }

  Id ConvertNumber(Id value, Id type) {
    const Op to = module_.Def(type).op;
    const Id word = builder_.Uint();
    if (IsPointer(module_, value)) {
      value = builder_.Emit(Op::QToAddress, to == Op::TypeInt ? type : word, {value});
    } else if (module_.Def(module_.TypeOf(value)).op == Op::TypeBool) {
      value = builder_.Select(word, value, builder_.Constant(1), builder_.Constant(0));
    }
    if (to == Op::QType) return builder_.FromAddress(value);
    if (to == Op::TypeInt) return builder_.Resize(type, value, /*is_signed=*/false);
    return builder_.Emit(Op::INotEqual, type, {value, builder_.Null(module_.TypeOf(value))});
  }

  Module& module_;
  absl::FunctionRef<uint32_t(Id)> address_of_;
  const CallGraph calls_;
  Shapes shapes_;
  Builder builder_;
  // By result type, argument types and targets.
  absl::flat_hash_map<std::tuple<Id, Operands, std::vector<Id>>, Id> switches_;
};

}  // namespace

Id CalleeOf(const Module& module, const Instruction& call) { return Untyped(module, call[0]); }

void MakeCallsDirect(Module& module, const CallTargets& targets,
                     absl::FunctionRef<uint32_t(Id)> address_of) {
  CallWriter(module, address_of).Run(targets);
}

Signatures::Signatures(const Module& module)
    : module_(module), calls_(module), shapes_(module), is_used_(module.bound()) {
  for (const Instruction& instruction : module.code)
    ForEachId(module, instruction, [&](size_t, Id id) { is_used_[id] = true; });
}

bool Signatures::Fit(const Instruction& call, Id function) {
  if (is_used_[call.result] && !Converts(module_, shapes_, module_.TypeOf(function), call.type))
    return false;
  const Words arguments = ArgumentsOf(call);
  const Words parameters = calls_.Find(function).parameters;
  for (size_t at = 0; at < parameters.size(); ++at) {
    if (is_used_[parameters[at]] &&
        (at >= arguments.size() || !Converts(module_, shapes_, module_.TypeOf(arguments[at]),
                                             module_.TypeOf(parameters[at])))) {
      return false;
    }
  }
  return true;
}

}  // namespace qptr::ir
