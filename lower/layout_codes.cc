#include "lower/layout_codes.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lower/chain_operands.h"
#include "lower/variables.h"
#include "qptr/grammar.h"
#include "qptr/phi_edges.h"

namespace qptr::ir {
namespace {

bool TakesOut(Op op) { return op == Op::Load || op == Op::CompositeExtract; }

class LayoutCoder {
 public:
  LayoutCoder(Lowering& lowering, const PointerGraph& graph, const CallGraph& calls)
      : lowering_(lowering),
        module_(lowering.module),
        types_(lowering.types),
        contexts_(lowering.contexts),
        builder_(lowering.builder),
        graph_(graph),
        calls_(calls),
        is_shadowed_(graph.size()) {}

  void Run() {
    FindShadowed();
    for (const Instruction& instruction : module_.code) Prepare(instruction);
    // The builder adds types and constants to the globals meanwhile.
    size_t visited = 0;
    while (visited < module_.globals.size()) VisitGlobal(Instruction(module_.globals[visited++]));
    module_.globals = std::exchange(builder_.code, {});
    for (const Instruction& instruction : module_.code) {
      builder_.origin = instruction.origin;
      phis_.Visit(instruction, [&](Id value, Id phi) {
        return module_.TypeOf(phi) == builder_.Uint() ? CodeOf(value) : ShadowOf(value);
      });
      Visit(instruction);
    }
    phis_.Patch(builder_);
    builder_.Commit();
  }

 private:
  bool HasCode(Id value) const { return contexts_.HasSeveralLayouts(value); }
  bool IsInShadowedMemory(Id pointer) const {
    return types_.IsPointer(pointer) && is_shadowed_[graph_.MemoryOf(pointer)];
  }
  // Whether a shadow holds the pointer moved by its code, rather than the pointer's own shadow.
  bool IsMoved(Id value) const {
    if (!types_.IsPointer(value)) return false;
    const Id pointee = types_.Pointee(value);
    return pointee != 0 ? contexts_.TakesLayout(pointee) : !IsInShadowedMemory(value);
  }
  bool NeedsShadow(Id value) const { return is_shadowed_[value] && graph_.HoldsPointers(value); }

  // Goes back from each pointer whose code has to be taken out of something.
  void FindShadowed() {
    std::vector<Edge> needs;
    for (const auto [from, to] : graph_.edges()) {
      const Op source = graph_.IsMemory(to) ? Op::Nop : Unwrapped(module_.Def(to)).op;
      // Only its code is wanted of a moved pointer, and that comes another way.
      const bool is_put_in = !graph_.IsMemory(from) && types_.Pointee(from) != 0 && IsMoved(from) &&
                             !types_.IsPointer(to);
      if (!is_put_in && source != Op::RawAccessChainNV) needs.push_back({to, from});
    }
    for (const Id pointer : graph_.accessed()) needs.push_back({graph_.MemoryOf(pointer), pointer});
    const Lists needed(graph_.size(), needs);
    std::vector<bool> is_local_memory(graph_.size());
    std::vector<Node> pending;
    for (Id id = 0; !graph_.IsMemory(id); ++id) {
      if ((graph_.TraitsOf(id) & kLocalTrait) != 0) is_local_memory[graph_.MemoryOf(id)] = true;
      if (HasCode(id) && TakesOut(Unwrapped(module_.Def(id)).op)) pending.push_back(id);
    }
    while (!pending.empty()) {
      const Node node = pending.back();
      pending.pop_back();
      if (is_shadowed_[node] || (graph_.IsMemory(node) && !is_local_memory[node])) continue;
      is_shadowed_[node] = true;
      pending.insert(pending.end(), needed[node].begin(), needed[node].end());
    }
  }

  void Refuse(const Instruction& at, Id pointer) {
    lowering_.reporter.Error(
        Problem::kInexpressible, at,
        absl::StrCat(lowering_.reporter.Name(graph_.VariableOf(pointer)),
                     " holds pointers into matrices of different layouts, and is also reached in a "
                     "way that loses their layouts"),
        "keep those pointers in a variable of their own, whose address is not made an integer, or "
        "point at the structs that hold the matrices");
  }

  // An id for a value of the same type as `original`, to be defined later.
  Id NewShadow(Id original) {
    const Id shadow = module_.NewId();
    module_.Define({.op = Op::Undef, .type = module_.TypeOf(original), .result = shadow});
    lowering_.types.Adopt(shadow, original);
    lowering_.specialization.Adopt(shadow, original);
    contexts_.Set(shadow, contexts_.Of(original));
    return shadow;
  }

  Id NewCode(Id pointer) {
    const Id code = module_.NewId();
    module_.Define({.op = Op::Undef, .type = builder_.Uint(), .result = code});
    SetCode(pointer, code);
    return code;
  }

  void SetCode(Id pointer, Id code) {
    PointerContext context = contexts_.Of(pointer);
    context.layout_code = code;
    contexts_.Set(pointer, context);
  }

  Id CodeOf(Id pointer) {
    const PointerContext context = contexts_.Of(pointer);
    return context.layout_code != 0 ? context.layout_code
                                    : builder_.Constant(LayoutCode(context.matrix));
  }

  Id ShadowOf(Id value) const { return shadows_.ValueOr(value, value); }

  // What a shadow holds in place of `value`.
  Id AsPart(const Instruction& user, Id value) {
    const PointerContext context = contexts_.Of(value);
    const bool has_layout = context.layout_code != 0 || context.matrix.stride != 0;
    if (!IsMoved(value)) {
      if (has_layout) Refuse(user, value);
      return ShadowOf(value);
    }
    if (!has_layout) return value;
    const Id moved = context.layout_code != 0 ? builder_.Step(value, context.layout_code, 1)
                                              : builder_.Offset(value, LayoutCode(context.matrix));
    lowering_.types.Adopt(moved, value);
    return moved;
  }

  Id LoweredType(Id type) const { return types_.IsPointerType(type) ? types_.quasi() : type; }

  // A second result goes through a Private variable, which the caller reads at once.
  Id NewResultVariable(Id type) {
    const auto size = static_cast<uint32_t>(lowering_.shapes.Of(type).size);
    return builder_.NewGlobal(Op::QVariable, types_.quasi(),
                              Operands{Word(StorageClass::Private), 0, size, type, 0});
  }

  // Gives ids to what may be used before the code reaches it.
  void Prepare(const Instruction& instruction) {
    const Id result = instruction.result;
    if (instruction.op == Op::Function) {
      if (HasCode(result)) result_codes_[result] = NewResultVariable(builder_.Uint());
      if (NeedsShadow(result))
        result_shadows_[result] = NewResultVariable(LoweredType(instruction.type));
    }
    if (instruction.op != Op::Phi) return;
    const auto add = [&](Id id) {
      Instruction phi = instruction;
      phi.result = id;
      phis_.Add(phi, id);
    };
    if (HasCode(result)) add(NewCode(result));
    if (NeedsShadow(result)) add(shadows_[result] = NewShadow(result));
  }

  // Among the globals, an operation is a constant only as an OpSpecConstantOp.
  void VisitGlobal(const Instruction& global) {
    builder_.origin = global.origin;
    if (global.type == 0 || global.result == 0 || graph_.IsMemory(global.result))
      return builder_.code.push_back(global);
    const size_t first = builder_.code.size();
    Visit(Unwrapped(global));
    for (size_t at = first; global.op == Op::SpecConstantOp && at < builder_.code.size(); ++at) {
      Instruction& made = builder_.code[at];
      if (IsDerivation(made.op) || made.op == Op::QDifference) continue;
      Operands operands = {Word(made.op)};
      operands.insert(operands.end(), made.operands().begin(), made.operands().end());
      made = module_.Make(Op::SpecConstantOp, made.type, made.result, operands, made.origin);
    }
  }

  void VisitFunction(const Instruction& instruction) {
    function_ = instruction.result;
    const as::Function function(instruction);
    const Instruction type = module_.Def(function.function_type());
    Operands signature(type.operands().begin(), type.operands().end());
    const Words parameters = calls_.Find(function_).parameters;
    last_parameter_ = parameters.empty() ? 0 : parameters.back();
    for (const Id parameter : parameters) {
      if (HasCode(parameter)) signature.push_back(builder_.Uint());
      if (HasShadowParameter(parameter, function_))
        signature.push_back(LoweredType(module_.TypeOf(parameter)));
    }
    builder_.code.push_back(signature.size() == type.count
                                ? instruction
                                : module_.With(instruction, as::Function::kFunctionType,
                                               builder_.Global(Op::TypeFunction, 0, signature)));
  }

  bool HasShadowParameter(Id parameter, Id function) const {
    return NeedsShadow(parameter) && calls_.Find(function).callers > 0 &&
           !module_.Has(function, Decoration::LinkageAttributes);
  }

  void AddParameters() {
    for (const Id parameter : calls_.Find(function_).parameters) {
      if (HasCode(parameter))
        builder_.EmitAs(NewCode(parameter), Op::FunctionParameter, builder_.Uint(), {});
      if (!HasShadowParameter(parameter, function_)) continue;
      const Id shadow = shadows_[parameter] = NewShadow(parameter);
      builder_.EmitAs(shadow, Op::FunctionParameter, module_.TypeOf(parameter), {});
    }
  }

  void VisitCall(const as::FunctionCall& call) {
    Operands operands(call.operands().begin(), call.operands().end());
    for (size_t operand = as::FunctionCall::kArguments; operand < call.count; ++operand) {
      const Id parameter = calls_.Parameter(call, operand);
      if (HasCode(parameter)) operands.push_back(CodeOf(call[operand]));
      if (HasShadowParameter(parameter, call.function()))
        operands.push_back(ShadowOf(call[operand]));
    }
    builder_.EmitAs(call.result, call.op, call.type, operands);
    if (HasCode(call.result)) {
      SetCode(call.result,
              builder_.Load(builder_.Uint(), {.pointer = result_codes_.ValueOr(call.function())}));
    }
    const Id variable = result_shadows_.ValueOr(call.function());
    if (variable == 0 || !NeedsShadow(call.result)) return;
    const Id shadow = shadows_[call.result] = NewShadow(call.result);
    builder_.EmitAs(shadow, Op::QLoad, call.type, {variable, 0, 0});
  }

  void VisitReturn(const Instruction& instruction) {
    const Id value = as::Unary(instruction).operand();
    if (const Id variable = result_codes_.ValueOr(function_))
      builder_.Store(CodeOf(value), {.pointer = variable});
    if (const Id variable = result_shadows_.ValueOr(function_))
      builder_.Store(ShadowOf(value), {.pointer = variable});
  }

  void VisitVariable(const Instruction& variable) {
    const Id id = variable.result;
    if (!IsInShadowedMemory(id) || !IsLocalVariable(module_, types_, id)) return;
    if ((graph_.TraitsOf(id) & kOpaqueTrait) != 0) Refuse(variable, id);
    Operands operands(variable.operands().begin(), variable.operands().end());
    if (const Id initializer = InitializerOf(variable)) {
      // No instruction may come among a function's variables.
      const size_t size = builder_.code.size();
      operands.back() = AsPart(variable, initializer);
      if (function_ != 0 && builder_.code.size() > size) {
        module_.globals.push_back(builder_.code.back());
        builder_.code.pop_back();
      }
    }
    const Id shadow = shadows_[id] = NewShadow(id);
    builder_.EmitAs(shadow, variable.op, variable.type, operands);
  }

  // The shadow is written first. Where it is the memory itself, the real value then wins.
  void VisitWrite(const Instruction& write) {
    const Id target = as::PointerUse(write).pointer();
    if (!IsInShadowedMemory(target) || ShadowOf(target) == target) return;
    Operands operands(write.operands().begin(), write.operands().end());
    Id& source = operands[as::Store::kObject];
    if (write.op == Op::Store && !graph_.HoldsPointers(source) &&
        (graph_.TraitsOf(target) & kCastTrait) == 0) {
      return;
    }
    operands[as::Store::kPointer] = ShadowOf(target);
    source = write.op == Op::Store ? AsPart(write, source) : ShadowOf(source);
    builder_.Emit(write.op, 0, operands);
  }

  // Does to the shadows what the instruction does. Gives its own result if they are the same.
  Id Repeat(const Instruction& instruction) {
    const bool puts_in = MovesParts(instruction.op) && !types_.IsPointer(instruction.result);
    Operands operands(instruction.operands().begin(), instruction.operands().end());
    ForEachId(module_, instruction, [&](size_t operand, Id id) {
      operands[operand] = puts_in ? AsPart(instruction, id) : ShadowOf(id);
    });
    if (std::ranges::equal(operands, instruction.operands())) return instruction.result;
    const Id shadow = NewShadow(instruction.result);
    const Op op =
        instruction.op == Op::ConstantComposite ? Op::SpecConstantComposite : instruction.op;
    builder_.EmitAs(shadow, op, instruction.type, operands);
    return shadow;
  }

  void VisitValue(const Instruction& instruction) {
    const Id result = instruction.result;
    const Op op = instruction.op;
    const bool derives = IsChain(op) || IsAlias(op) || op == Op::Bitcast;
    if (!derives && !MovesParts(op) && op != Op::Load) return;
    if (TakesOut(op) && IsMoved(result)) {
      if (IsInShadowedMemory(result) && op == Op::Load &&
          (graph_.TraitsOf(as::Load(instruction).pointer()) & kCastTrait) != 0) {
        Refuse(instruction, result);
      }
      if (!HasCode(result)) return;
      const Id moved = Repeat(instruction);
      return SetCode(result, builder_.Emit(Op::QDifference, builder_.Uint(), {moved, result, 1}));
    }
    if (HasCode(result) && op == Op::Select) {
      const as::Select select(instruction);
      const Id first = CodeOf(select.object_1());
      SetCode(result, builder_.Select(builder_.Uint(), select.condition(), first,
                                      CodeOf(select.object_2())));
    } else if (HasCode(result) && derives) {
      SetCode(result, CodeOf(IsChain(op) ? ChainOperands(instruction, types_).base
                                         : as::Unary(instruction).operand()));
    }
    if (NeedsShadow(result)) shadows_[result] = Repeat(instruction);
  }

  void Visit(const Instruction& instruction) {
    const Id result = instruction.result;
    const Op op = instruction.op;
    if (op == Op::Function) return VisitFunction(instruction);
    if (op == Op::FunctionCall) return VisitCall(as::FunctionCall(instruction));
    if (op == Op::ReturnValue) VisitReturn(instruction);
    if (op == Op::Store || op == Op::CopyMemory || op == Op::CopyMemorySized)
      VisitWrite(instruction);
    builder_.code.push_back(instruction);
    if (op == Op::FunctionParameter) {
      if (result == last_parameter_) AddParameters();
    } else if (op == Op::Phi) {
      if (HasCode(result))
        builder_.EmitAs(CodeOf(result), op, builder_.Uint(), instruction.operands());
      if (NeedsShadow(result))
        builder_.EmitAs(ShadowOf(result), op, instruction.type, instruction.operands());
    } else if (op == Op::Variable || op == Op::UntypedVariableKHR) {
      VisitVariable(instruction);
    } else if (result != 0) {
      VisitValue(instruction);
    }
  }

  Lowering& lowering_;
  Module& module_;
  const PointerTypes& types_;
  Contexts& contexts_;
  Builder& builder_;
  const PointerGraph& graph_;
  const CallGraph& calls_;
  std::vector<bool> is_shadowed_;  // By node.
  IdMap<Id> shadows_;
  IdMap<Id> result_codes_;  // The variables of each function.
  IdMap<Id> result_shadows_;
  PhiEdges phis_;
  Id function_ = 0;
  Id last_parameter_ = 0;
};

}  // namespace

void AddLayoutCodes(Lowering& lowering, const PointerGraph& graph, const CallGraph& calls) {
  LayoutCoder(lowering, graph, calls).Run();
}

}  // namespace qptr::ir
