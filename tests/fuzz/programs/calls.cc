// Functions, and calls that are direct, through pointers, recursive or never return.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "tests/fuzz/programs/generator.h"

namespace qptr::fuzz {
namespace {

using absl::StrAppend;
using absl::StrCat;

constexpr uint32_t kMostCost = 20'000;  // Of the calls of one function.
constexpr uint32_t kMostFanOut = 5;

}  // namespace

void Generator::AddFunction() {
  fuel_ = kFuelOfFunction;
  const std::string id = StrCat("%function", functions_.size());
  // Functions that are alike can be called through one pointer.
  const bool is_twin = Has(kIndirectCalls) && !functions_.empty() && choices_.Percent(60);
  const Function model = is_twin ? choices_.Among(functions_) : Function{};
  BeginFunction(id, is_twin ? model.result : choices_.Percent(70) ? AnyType() : nullptr);
  function_.recurses =
      is_twin ? model.recurses : Has(kRecursion) && (functions_.empty() || choices_.Percent(50));
  std::string parameters;
  if (function_.recurses)
    StrAppend(&parameters, depth_ = NewId(), " = OpFunctionParameter ", word_->id, "\n");
  for (size_t number = 0;
       is_twin ? number < model.parameters.size() : number < 4 && choices_.Percent(70); ++number) {
    Value parameter{NewId(), nullptr, Life::kCaller};
    const bool by_value = is_twin ? model.by_value[number] : Has(kKernel) && choices_.Percent(20);
    const Type* type = is_twin ? model.parameters[number] : AnyType();
    if (by_value && !is_twin)
      type = types_.Pointer(type, "Function", {0, type->scalar_size, false});
    function_.parameters.push_back(parameter.type = type);
    function_.by_value.push_back(by_value);
    StrAppend(&parameters, parameter.id, " = OpFunctionParameter ", type->id, "\n");
    if (by_value) {
      const uint32_t alignment = type->promise.alignment;
      types_.Decorate(
          parameter.id,
          StrCat("OpDecorate $ FuncParamAttr ByVal\nOpDecorate $ Alignment ", alignment, "\n"));
      parameter.type =
          types_.Pointer(type->element, "Function", {type->element->plain_bytes(), alignment});
      parameter.life = Life::kCall;
    }
    Remember(parameter);
  }
  Block([&] {
    Statements();
    if (function_.recurses && (fan_out_ == 0 || choices_.Percent(30))) {
      Recurse();
      Statements();
    }
    Return();
  });
  EndFunction(Signature(function_), parameters);
  if (function_.recurses) {
    function_.depths = fan_out_ == 1                                      ? 5
                       : fan_out_ == 2 && function_.cost < kMostCost / 16 ? 4
                       : function_.cost < kMostCost / 32                  ? 3
                                                                          : 2;
    uint32_t calls = 0;
    for (uint32_t depth = 0; depth < function_.depths; ++depth) calls = 1 + fan_out_ * calls;
    function_.cost *= calls;
  }
  functions_.push_back(function_);
  if (has_go_between_) AddGoBetween();
}

void Generator::Return() {
  if (function_.result == nullptr) return Do("OpReturn");
  Do("OpReturnValue", Make(function_.result, Life::kCaller).id);
}

void Generator::Call() {
  if (functions_.empty()) return;
  const Function& chosen = functions_[functions_.size() - 1 - choices_.Below(functions_.size())];
  std::vector<const Function*> callees = {&chosen};
  uint32_t cost = chosen.cost, depths = chosen.depths;
  for (const Function& other : functions_) {
    if (!Has(kIndirectCalls) || &other == &chosen || !other.IsLike(chosen) || choices_.Percent(25))
      continue;
    callees.push_back(&other);
    cost = std::max(cost, other.cost);
    depths = std::min(depths, other.depths);
  }
  // An entry point's first call is made whatever it costs, if calls are what the program is for.
  const bool is_wanted =
      WantsCalls() && own_life_ == Life::kProgram && !std::exchange(has_called_, true);
  if (!is_wanted && function_.cost + repeats_ * cost > kMostCost) return;
  function_.cost += repeats_ * cost;
  std::string depth;
  if (chosen.recurses) depth = Binary("OpIAdd", Below(depths - 1), 1).id;
  CallOneOf(callees, depth, Has(kIndirectCalls) && (is_wanted || choices_.Percent(70)));
}

// Calls the first, or through a pointer any of them.
void Generator::CallOneOf(const std::vector<const Function*>& callees, const std::string& depth,
                          bool is_indirect) {
  const Function& callee = *callees.front();
  std::string arguments = is_indirect ? PointerTo(callees).id : callee.id;
  if (!depth.empty()) StrAppend(&arguments, " ", depth);
  Life life = Life::kProgram;
  for (const Type* parameter : callee.parameters) {
    const Value argument = Make(parameter, Life::kCall);
    life = std::max(life, argument.life);
    StrAppend(&arguments, " ", argument.id);
  }
  const Value result{NewId(), callee.result, life};
  Do(result.id.c_str(), is_indirect ? "= OpFunctionPointerCallINTEL" : "= OpFunctionCall",
     ResultType(callee), arguments);
  if (callee.result == nullptr) return;
  Remember(result);
  Observe(result);
}

// It comes from a choice, or from a table that an initializer or the function fills.
Value Generator::PointerTo(const std::vector<const Function*>& callees) {
  const Type* type =
      types_.Pointer(types_.Opaque(Signature(*callees.front())), "CodeSectionINTEL", {});
  std::vector<std::string> pointers;
  pointers.reserve(callees.size());
  for (const Function* callee : callees) {
    pointers.push_back(types_.Declare(
        "address", StrCat("OpConstantFunctionPointerINTEL ", type->id, " ", callee->id)));
  }
  if (choices_.Percent(50)) {
    Value chosen{pointers.front(), type};
    for (size_t number = 1; number < pointers.size(); ++number) {
      chosen = Emit("OpSelect", type, Condition().id, pointers[number], chosen.id);
    }
    return Hide(chosen);
  }
  const Type* array = types_.Array(type, pointers.size());
  const std::string contents = types_.Declare(
      "constant", StrCat("OpConstantComposite ", array->id, " ", absl::StrJoin(pointers, " ")));
  Value table;
  if (choices_.Percent(50)) {
    table.type = types_.Pointer(
        array, Has(kKernel) ? choices_.Among({"CrossWorkgroup", "UniformConstant"}) : "Private",
        {});
    table.id = types_.Add(
        "table", StrCat("OpVariable ", table.type->id, " ", table.type->storage, " ", contents));
  } else {
    table = NewVariable(array);
    Do("OpStore", table.id, contents);
  }
  const Value index = Below(pointers.size());
  return Emit(
      "OpLoad", type,
      Emit("OpAccessChain", types_.Pointer(type, table.type->storage, {}), table.id, index.id).id);
}

// The function calls itself, or another that does, while its depth lasts.
void Generator::Recurse() {
  if (!function_.recurses || fan_out_ + repeats_ > kMostFanOut) return;
  fan_out_ += repeats_;
  Function callee = function_;
  if (choices_.Percent(30)) {
    callee.id += "_again";
    has_go_between_ = true;
  }
  const Value depth{depth_, word_};
  Branch(Emit("OpINotEqual", types_.Bool(), depth_, Word(0)), nullptr, Life::kCall,
         [&](bool goes_on) {
           if (goes_on) {
             const Value less = Binary("OpISub", depth, 1);
             CallOneOf({&callee}, less.id, Has(kIndirectCalls) && choices_.Percent(40));
             Statements();
           }
           return Value{};
         });
}

// Passes its arguments on to the function that was just written.
void Generator::AddGoBetween() {
  const Function callee = function_;
  BeginFunction(callee.id + "_again", callee.result);
  std::vector<const Type*> types = callee.parameters;
  types.insert(types.begin(), word_);
  std::string parameters, arguments = callee.id;
  for (const Type* type : types) {
    const std::string id = NewId();
    StrAppend(&parameters, id, " = OpFunctionParameter ", type->id, "\n");
    StrAppend(&arguments, " ", id);
  }
  const std::string result = NewId();
  Do(result.c_str(), "= OpFunctionCall", ResultType(callee), arguments);
  callee.result != nullptr ? Do("OpReturnValue", result) : Do("OpReturn");
  EndFunction(Signature(callee), parameters);
}

// It lasts until the function returns, or only for a moment.
void Generator::RunTimeArray() {
  const Type* element = AnyData(1);
  const Type* type =
      types_.Pointer(element, "Function", {element->plain_bytes(), element->alignment});
  const bool is_brief = choices_.Percent(50);
  const std::string saved =
      is_brief ? Emit("OpSaveMemoryINTEL", types_.Pointer(word_, "Function", {})).id : "";
  const Value last = Below(4), count = Binary("OpIAdd", last, 1);
  const Value first = Emit("OpVariableLengthArrayINTEL", type, count.id);
  Loop(count, Number(word_, 0), [&](const Value& index) {
    const Value at = Emit("OpPtrAccessChain", type, first.id, index.id);
    Store(at, Make(element, Life::kCall, 1));
    return Binary("OpIAdd", index, 1);
  });
  const Value pointer{Emit("OpPtrAccessChain", type, first.id, last.id).id, type, own_life_};
  if (!is_brief) return Use(pointer);
  Observe(pointer);
  Do("OpRestoreMemoryINTEL", saved);
}

void Generator::Trap() {
  const Value word = AnyWord();
  const Value mixed = Binary("OpIAdd", word, Lane());
  const Value bits =
      Binary("OpBitwiseAnd", mixed, own_life_ == Life::kProgram && nesting_ == 0 ? 3 : 7);
  Leave(Emit("OpIEqual", types_.Bool(), bits.id, Word(choices_.Below(4))), [&] {
    const std::string id = NewId();
    Do(id.c_str(), "= OpFunctionCall", ResultType({}), "%abort");
    Do("OpUnreachable");
  });
}

}  // namespace qptr::fuzz
