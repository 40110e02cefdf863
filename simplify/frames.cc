#include "simplify/frames.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/shape.h"
#include "simplify/editing.h"
#include "simplify/reflow.h"

namespace qptr::ir {
namespace {

using Code = std::span<const Instruction>;

// A larger variable is cheaper to leave on the stack than to copy there at each call.
constexpr int64_t kLargestRegister = 32;
// Aligning to more than this would waste more than exact provenance is worth.
constexpr int64_t kLargestRecord = 256;
constexpr uint32_t kLargestAlignment = 1 << 16;
// More than any stack has, and so little that sums of a few do not wrap.
constexpr int64_t kTooManyBytes = int64_t{kLargestStack} + kStackUnit;

bool UsesStack(const Instruction& instruction) {
  return instruction.op == Op::VariableLengthArrayINTEL || instruction.op == Op::SaveMemoryINTEL ||
         instruction.op == Op::RestoreMemoryINTEL;
}

// Memory that starts at a multiple of this has each pointer in `shape` at a known place in its
// record, so that provenance tells it from the other fields.
uint32_t GranuleOf(const Module& module, Id pointer, const Shape& shape) {
  const uint32_t asked = LowestBit(module.Find(pointer, Decoration::Alignment).value_or(1));
  const uint32_t alignment =
      std::clamp(std::max(asked, LowestBit(shape.alignment)), kStackUnit, kLargestAlignment);
  const Shape& record = shape.InsideArrays();
  if (!record.has_pointer || record.size == 0 || record.size > kLargestRecord) return alignment;
  return std::lcm(alignment, static_cast<uint32_t>(record.size));
}

// The variables of a function that can stay variables, and the other names that they have.
class Registers {
 public:
  Registers(const Module& module, Shapes& shapes, Code code) : module_(module), shapes_(shapes) {
    for (const Instruction& instruction : code) Name(instruction);
    for (const Instruction& instruction : code) {
      if (!variables_.contains(instruction.result) && !IsDebugInfo(module, instruction))
        Check(instruction);
    }
  }

  // The variable that `pointer` is, or 0 if that has to go on the stack or there is none.
  Id Find(Id pointer) const {
    const auto found = variables_.find(pointer);
    return found == variables_.end() || lost_.contains(found->second) ? 0 : found->second;
  }

 private:
  void Name(const Instruction& instruction) {
    if (instruction.op == Op::QVariable) {
      variables_[instruction.result] = instruction.result;
      if (const Id initializer = VariableOp(instruction).initializer)
        types_[instruction.result] = module_.TypeOf(initializer);
    }
    if (instruction.op != Op::CopyObject &&
        (instruction.op != Op::QOffset || OffsetOperand(instruction) != 0)) {
      return;
    }
    if (const Id variable = Find(as::Unary(instruction).operand()))
      variables_[instruction.result] = variable;
  }

  void Check(const Instruction& instruction) {
    ForEachId(module_, instruction, [&](size_t operand, Id id) {
      const Id variable = Find(id);
      if (variable != 0 && (operand != 0 || !IsWholeAccess(instruction, variable)))
        lost_.insert(variable);
    });
  }

  bool IsWholeAccess(const Instruction& instruction, Id variable) {
    if (instruction.op != Op::QLoad && instruction.op != Op::QStore) return false;
    const Access access = AsAccess(module_, instruction);
    return access.flags == 0 && access.matrix_stride == 0 &&
           types_.try_emplace(variable, access.type).first->second == access.type &&
           shapes_.Of(access.type).size <= kLargestRegister;
  }

  const Module& module_;
  Shapes& shapes_;
  absl::flat_hash_map<Id, Id> variables_;  // By each of their names.
  absl::flat_hash_map<Id, Id> types_;
  absl::flat_hash_set<Id> lost_;
};

class FrameWriter {
 public:
  FrameWriter(Builder& builder, Stack& stack, Reporter& reporter)
      : builder_(builder),
        module_(builder.module()),
        stack_(stack),
        reporter_(reporter),
        shapes_(module_),
        flow_(builder) {}

  void Run(const absl::flat_hash_set<Id>& recursive) {
    builder_.Reserve();
    size_t copied = 0;
    for (const FunctionRange range : FunctionRanges(module_)) {
      const Code code = CodeOf(module_, range);
      const bool is_recursive = recursive.contains(code.front().result);
      if (!is_recursive && std::ranges::none_of(code, UsesStack)) continue;
      builder_.Copy(copied, range.begin);
      Write(code, is_recursive);
      copied = range.end;
    }
    builder_.Copy(copied, module_.code.size());
    flow_.Commit();
  }

 private:
  void Write(Code code, bool is_recursive) {
    name_ = reporter_.Name(code.front().result);
    const Registers registers(module_, shapes_, is_recursive ? code : Code());
    std::vector<Instruction> kept, moved;
    for (const Instruction& variable : code) {
      if (variable.op != Op::QVariable) continue;
      (is_recursive && registers.Find(variable.result) == 0 ? moved : kept).push_back(variable);
    }
    const bool has_frame = !moved.empty() || std::ranges::any_of(code, UsesStack);
    bool has_begun = false;
    Id bottom = 0;
    for (const Instruction& instruction : code) {
      if (instruction.op == Op::QVariable || registers.Find(instruction.result) != 0) continue;
      builder_.origin = instruction.origin;
      if (UsesStack(instruction)) {
        Replace(instruction);
        continue;
      }
      if (has_frame && (instruction.op == Op::Return || instruction.op == Op::ReturnValue))
        stack_.SetTop(bottom);
      flow_.Pass(MapIds(module_, instruction, [&](Id id) {
        const Id variable = registers.Find(id);
        return variable != 0 ? variable : id;
      }));
      if (instruction.op != Op::Label || std::exchange(has_begun, true)) continue;
      builder_.code.insert(builder_.code.end(), kept.begin(), kept.end());
      builder_.origin = code.front().origin;
      if (has_frame) bottom = stack_.Top();
      if (!moved.empty()) PlaceLocals(moved, bottom);
    }
  }

  // The number of the first granule that starts at or above `top`.
  Id GranuleAbove(Id top, uint32_t granule) {
    const uint32_t units = granule / kStackUnit;
    return builder_.Apply(Op::UDiv, builder_.Apply(Op::IAdd, top, units - 1), units);
  }

  void PlaceLocals(const std::vector<Instruction>& variables, Id top) {
    std::map<uint32_t, std::vector<Instruction>> by_granule;
    for (const Instruction& variable : variables) {
      const Shape& shape = shapes_.Of(VariableOp(variable).declared);
      if (shape.specialized) RefuseSpecializedSize(variable, reporter_);
      by_granule[GranuleOf(module_, variable.result, shape)].push_back(variable);
    }
    for (const auto& [granule, members] : by_granule) {
      const Id index = GranuleAbove(top, granule);
      int64_t size = 0;
      for (const Instruction& variable : members) {
        size = RoundUp(size, granule);
        const Id start = builder_.Step(stack_.NewPart(shapes_.Of(VariableOp(variable).declared)),
                                       index, granule);
        Redefine(variable.result, Op::QOffset, {start, static_cast<uint32_t>(size), 0});
        size = std::min(size + std::max(VariableOp(variable).size, 1U), kTooManyBytes);
      }
      top = builder_.Apply(Op::IAdd, builder_.Apply(Op::IMul, index, granule / kStackUnit),
                           RoundUp(size, kStackUnit) / kStackUnit);
      stack_.GrowTo(top, flow_, name_);
    }
    for (const Instruction& variable : variables) {
      if (const Id initializer = VariableOp(variable).initializer)
        StoreTo(builder_, variable.result, initializer);
    }
  }

  void Redefine(Id pointer, Op op, WordList operands) {
    module_.RemoveAnnotations(pointer, [](const Instruction&) { return true; });
    builder_.EmitAs(pointer, op, builder_.Pointer(), operands);
  }

  void PlaceArray(const Instruction& array) {
    const Id bytes = array[0];
    const uint32_t alignment = module_.Find(array.result, Decoration::Alignment).value_or(1);
    const uint32_t granule = std::lcm(std::clamp(alignment, 1U, kLargestAlignment), kStackUnit);
    const Id index = GranuleAbove(stack_.Top(), granule);
    const Id start = builder_.Apply(Op::IMul, index, granule / kStackUnit);
    stack_.GrowTo(builder_.Apply2(Op::IAdd, start, UnitsOf(bytes)), flow_, name_);
    Redefine(array.result, Op::QStep, {stack_.NewPart(), index, granule});
  }

  Id UnitsOf(Id bytes) {
    return builder_.Apply(Op::UDiv, builder_.Apply(Op::IAdd, bytes, kStackUnit - 1), kStackUnit);
  }

  bool IsWellTyped(const Instruction& instruction) const {
    if (instruction.op == Op::RestoreMemoryINTEL) return IsPointer(module_, instruction[0]);
    return IsPointer(module_, instruction.result) &&
           (instruction.op == Op::SaveMemoryINTEL ||
            module_.TypeOf(instruction[0]) == builder_.Uint());
  }

  void Replace(const Instruction& instruction) {
    if (!IsWellTyped(instruction))
      return reporter_.Error(Problem::kMalformed, instruction,
                             "an operand or the result has the wrong type");
    if (instruction.op == Op::VariableLengthArrayINTEL) return PlaceArray(instruction);
    if (marks_ == 0) marks_ = stack_.NewPart();
    if (instruction.op == Op::SaveMemoryINTEL)
      return Redefine(instruction.result, Op::QStep, {marks_, stack_.Top(), kStackUnit});
    const Id mark = Untyped(module_, instruction[0]);
    stack_.SetTop(builder_.Emit(Op::QDifference, builder_.Uint(), {mark, marks_, kStackUnit}));
  }

  Builder& builder_;
  Module& module_;
  Stack& stack_;
  Reporter& reporter_;
  Shapes shapes_;
  Reflow flow_;
  std::string name_;  // Of the function.
  Id marks_ = 0;      // The part that OpSaveMemoryINTEL points into.
};

// A length that no stack could hold is cut first, so that the product cannot wrap.
Id EmitBytes(Builder& builder, Id length, int64_t stride) {
  const Id type = builder.module().TypeOf(length);
  stride = std::clamp<int64_t>(stride, 1, kTooManyBytes);
  const int64_t most = RoundUp(kTooManyBytes, stride) / stride;
  const Id wide =
      builder.WidthOf(length) > 32 ? length : builder.Resize(builder.Uint(), length, false);
  const Id limit = builder.Constant(wide == length ? type : builder.Uint(), most);
  const Id fits = builder.Emit(Op::ULessThan, builder.Bool(), {wide, limit});
  const Id count = builder.Select(builder.Uint(), fits, builder.Resize(builder.Uint(), wide, false),
                                  builder.Constant(most));
  return builder.Apply(Op::IMul, count, stride);
}

}  // namespace

void RefuseSpecializedSize(const Instruction& value, Reporter& reporter) {
  reporter.Error(
      Problem::kInexpressible, value,
      absl::StrCat(reporter.Name(value.result),
                   " has to go on the stack, but a specialization constant gives its size"),
      "use a type of a fixed size, in an OpVariableLengthArrayINTEL if need be");
}

bool HasRunTimeArrays(const Module& module) { return std::ranges::any_of(module.code, UsesStack); }

Diagnostics CountArraysInBytes(Module& module) {
  Reporter reporter(module);
  Shapes shapes(module);
  Builder builder(module);
  builder.Reserve();
  for (const Instruction& instruction : module.code) {
    const Id declared = instruction.op == Op::VariableLengthArrayINTEL
                            ? DeclaredType(module, instruction.result)
                            : 0;
    if (declared == 0) {
      builder.code.push_back(instruction);
      continue;
    }
    if (module.Def(module.TypeOf(instruction[0])).op != Op::TypeInt) {
      reporter.Error(Problem::kMalformed, instruction, "the length is not an integer");
      return reporter.Finish();
    }
    builder.origin = instruction.origin;
    const Shape& element = shapes.Of(as::QDeclared(module.Def(declared)).pointee());
    if (element.specialized) RefuseSpecializedSize(instruction, reporter);
    const uint32_t granule = GranuleOf(module, instruction.result, element);
    module.RemoveAnnotations(instruction.result, [](const Instruction&) { return true; });
    module.Decorate(instruction.result, Decoration::Alignment, granule);
    const Id bytes = EmitBytes(builder, instruction[0], element.size);
    builder.code.push_back(module.With(instruction, 0, bytes));
  }
  builder.Commit();
  return reporter.Finish();
}

void AllocateFrames(Builder& builder, Stack& stack, const absl::flat_hash_set<Id>& recursive,
                    Reporter& reporter) {
  FrameWriter(builder, stack, reporter).Run(recursive);
}

}  // namespace qptr::ir
