// What only a Kernel has: arguments, program-scope initializers and flow with no structure.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "tests/fuzz/programs/generator.h"

namespace qptr::fuzz {
namespace {

using absl::StrAppend;
using absl::StrCat;
using interpret::Buffer;
using Passed = interpret::Argument;

}  // namespace

void Generator::BeginKernels() {
  interpret::Launch& launch = program_.job.launch.emplace();
  if (choices_.Percent(50)) launch.local_size = {style_.lanes, 1, 1};  // Or the kernels require it.
  if (style_.lanes > 1) {
    const bool is_global = choices_.Percent(50);
    launch.global_offset[0] = is_global ? choices_.Below(8) : 0;
    const Type* ids = types_.Vector(types_.Integer(program_.options.model.pointer_size), 3);
    lane_ = types_.Add(
        "lane", StrCat("OpVariable ", types_.Pointer(ids, "Input", {})->id, " Input"),
        StrCat("OpDecorate $ BuiltIn ", is_global ? "Global" : "Local", "InvocationId\n"));
  }
  if (Has(kTraps)) {
    types_.Decorate("%abort", "OpDecorate $ LinkageAttributes \"abort\" Import\n");
    const std::string result = ResultType({});
    StrAppend(&text_, "%abort = OpFunction ", result, " None ", Signature({}), "\nOpFunctionEnd\n");
  }
  const Type* type = AnyData(1);
  if (type->has_bool) type = word_;
  Passed value;
  value.value.bytes.resize(RoundUp(type->size, 4));
  for (uint8_t& byte : value.value.bytes) byte = random_() >> 8;
  scalar_argument_ = NewArgument(type, std::move(value));
}

Value Generator::NewArgument(const Type* type, Passed passed, std::string decorations) {
  program_.job.launch->arguments.push_back(std::move(passed));
  Value value{StrCat("%argument", arguments_.size()), type, Life::kProgram, ++last_root_};
  arguments_.push_back({value, std::move(decorations)});
  return value;
}

// Passes the job's last buffer. In place of push constants, its bytes are passed by value.
Value Generator::BindArgument(const Type* pointer) {
  const Passed passed{.kind = Passed::kBuffer, .buffer = program_.job.buffers.size() - 1};
  if (pointer->storage != "Function") return NewArgument(pointer, passed);
  return NewArgument(pointer, passed,
                     StrCat("OpDecorate $ FuncParamAttr ByVal\nOpDecorate $ Alignment ",
                            pointer->promise.alignment, "\n"));
}

// Local memory or a buffer, in place of a variable.
Value Generator::InArgument(const Type* pointer) {
  const Type* pointee = pointer->element;
  if (pointer->storage == "Workgroup")
    return NewArgument(pointer, {.kind = Passed::kLocal, .local_bytes = pointee->size});
  Buffer& buffer = program_.job.buffers[AddRandomBuffer(pointee->size)];
  if (pointee->has_pointer) buffer.name.insert(0, kHoldsPointers);
  return BindArgument(pointer);
}

// The variable or argument as the present function knows it.
Value Generator::Visible(Value variable) {
  const auto argument = std::ranges::find_if(
      arguments_, [&](const Argument& each) { return each.value.id == variable.id; });
  if (argument == arguments_.end()) return variable;
  if (own_life_ == Life::kProgram) {
    StrAppend(&variable.id, "_", entry_points_.size());
    return variable;
  }
  if (argument->slot.empty()) {
    const Type* slot =
        types_.Pointer(variable.type, choices_.Among({"CrossWorkgroup", "Workgroup"}), {});
    argument->slot = types_.Add("slot", StrCat("OpVariable ", slot->id, " ", slot->storage));
  }
  variable.id = Emit("OpLoad", variable.type, argument->slot).id;
  return variable;
}

// All invocations store the same bytes.
void Generator::PublishArguments() {
  for (const Argument& argument : arguments_) {
    if (!argument.slot.empty()) Do("OpStore", argument.slot, Visible(argument.value).id);
  }
}

void Generator::EndKernels() {
  for (Passed& passed : program_.job.launch->arguments) {
    if (passed.kind != Passed::kBuffer) continue;
    Buffer& buffer = program_.job.buffers[passed.buffer];
    if (buffer.kind != Buffer::kPushConstants) continue;
    passed = {.value = {.bytes = std::exchange(buffer.bytes, {})}};
    buffer.kind = Buffer::kStorage;
  }
  Function kernel;
  for (const Argument& argument : arguments_) kernel.parameters.push_back(argument.value.type);
  absl::StrReplaceAll({{"<signature>", Signature(kernel)}}, &text_);
  for (size_t number = 1; number <= entry_points_.size(); ++number) {
    std::string parameters;
    for (const Argument& argument : arguments_) {
      const std::string id = StrCat(argument.value.id, "_", number);
      StrAppend(&parameters, id, " = OpFunctionParameter ", argument.value.type->id, "\n");
      types_.Decorate(id, argument.decorations);
    }
    absl::StrReplaceAll({{StrCat("<parameters ", number, ">"), parameters}}, &text_);
  }
}

// A loop with two ways in and two ways out, which carries a value in memory.
void Generator::Tangle() {
  const std::string first = NewId(), second = NewId(), done = NewId();
  const Value trips = NewVariable(word_), start = Make(AnyType(), Life::kCall);
  const Value carried = NewVariable(start.type);
  Do("OpStore", trips.id, Word(0));
  Store(carried, start);
  const auto body = [&](const std::string& label) {
    Label(label);
    Block([&] {
      Remember(Load(carried));
      Statements();
      Store(carried, Make(start.type, Life::kCall));
    });
  };
  const Value way = Below(4);
  Do("OpSwitch", way.id, first, 1, second, 2, second, 3, done);
  repeats_ *= 2;
  body(first);
  const Value leaves = Condition();
  Do("OpBranchConditional", leaves.id, choices_.Percent(30) ? done : second, second);
  body(second);
  repeats_ /= 2;
  const Value trip = Binary("OpIAdd", Load(trips), 1);
  Store(trips, trip);
  Do("OpBranchConditional", Emit("OpULessThan", types_.Bool(), trip.id, Word(2)).id, first, done);
  Label(done);
  Remember(Load(carried));
}

void Generator::Barrier() {
  if (own_life_ != Life::kProgram || nesting_ != 0) return;  // All must reach it, or have trapped.
  const std::string workgroup = Word(2);
  Do("OpControlBarrier", workgroup, workgroup, Word(0x310));
}

// A table whose initializer has pointers to elements of other program-scope variables.
void Generator::InitialPointers() {
  const Type* element = AnyData(1);
  const Type* array = types_.Array(element, 3);
  const Type* type =
      types_.Pointer(element, "Generic", {element->plain_bytes(), element->alignment, false});
  const auto variable = [&](const Type* held, const std::string& contents) {
    const Type* pointer =
        types_.Pointer(held, choices_.Among({"CrossWorkgroup", "UniformConstant"}), {});
    return Value{types_.Add("global", StrCat("OpVariable ", pointer->id, " ", pointer->storage, " ",
                                             contents)),
                 pointer};
  };
  const auto expression = [&](const Type* result, const std::string& text) {
    return types_.Add("expression", StrCat("OpSpecConstantOp ", result->id, " ", text));
  };
  const Type* table = types_.Array(type, 2);
  std::string contents = "OpConstantComposite " + table->id;
  for (uint32_t number = 0; number < table->count; ++number) {
    const Value target = variable(array, Initial(array).id);
    const std::string index = Word(choices_.Below(array->count));
    const std::string chain =
        choices_.Percent(50)
            ? StrCat("InBoundsPtrAccessChain ", target.id, " ", Word(0))
            : StrCat("PtrAccessChain ", expression(type, "PtrCastToGeneric " + target.id));
    StrAppend(&contents, " ", expression(type, StrCat(chain, " ", index)));
  }
  const Value holder = variable(table, types_.Add("constant", contents));
  const Value index = Below(table->count);
  Use(Emit(
      "OpLoad", type,
      Emit("OpAccessChain", types_.Pointer(type, holder.type->storage, {}), holder.id, index.id)
          .id));
}

}  // namespace qptr::fuzz
