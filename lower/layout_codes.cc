#include "lower/layout_codes.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "lower/chain_operands.h"
#include "lower/shadow_variables.h"
#include "lower/variables.h"
#include "qptr/grammar.h"
#include "qptr/graph.h"
#include "qptr/phi_edges.h"

namespace qptr::ir {
namespace {

bool TakesOut(Op op) { return op == Op::Load || op == Op::CompositeExtract; }

// The composite values and the memory that a code may be taken out of, and all that flows there.
std::vector<bool> FindShadowed(const Lowering& lowering, const PointerGraph& graph) {
  const Graph flows(graph.size(), graph.edges());
  std::vector<Node> pending;
  for (Id id = 0; !graph.IsMemory(id); ++id) {
    if (lowering.contexts.HasSeveralLayouts(id) && TakesOut(Unwrapped(lowering.module.Def(id)).op))
      pending.push_back(id);
  }
  std::vector<bool> is_shadowed(graph.size());
  while (!pending.empty()) {
    const Nodes sources = flows.predecessors(pending.back());
    pending.pop_back();
    for (const Node source : sources) {
      const bool is_pointer = !graph.IsMemory(source) && lowering.types.IsPointer(source);
      if (is_pointer || is_shadowed[source]) continue;
      is_shadowed[source] = true;
      pending.push_back(source);
    }
  }
  return is_shadowed;
}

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
        is_shadowed_(FindShadowed(lowering, graph)),
        variables_(lowering, graph, is_shadowed_) {}

  void Run() {
    for (const Instruction& instruction : module_.code) Prepare(instruction);
    function_ = 0;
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
  bool NeedsShadow(Id value) const { return is_shadowed_[value] && graph_.HoldsPointers(value); }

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

  // For a pointer that is accessed. One that is derived from a variable knows its shadow.
  Id ShadowToAccess(Id pointer) {
    if (shadows_.contains(pointer) || !types_.IsPointer(pointer)) return ShadowOf(pointer);
    const Id found = variables_.Locate(pointer);
    return found != 0 ? found : pointer;
  }

  // What a shadow holds in place of `value`.
  Id AsPart(Id value) {
    if (!types_.IsPointer(value)) return ShadowOf(value);
    const PointerContext context = contexts_.Of(value);
    const Id moved = context.layout_code != 0 ? builder_.Step(value, context.layout_code, 1)
                                              : builder_.Offset(value, LayoutCode(context.matrix));
    lowering_.types.Adopt(moved, value);
    return moved;
  }

  // Gives ids to what may be used before the code reaches it.
  void Prepare(const Instruction& instruction) {
    const Id result = instruction.result;
    if (instruction.op == Op::Variable || instruction.op == Op::UntypedVariableKHR ||
        (instruction.op == Op::Label && !head_ends_.contains(function_))) {
      head_ends_[function_] = result;
    }
    // A second result goes through a Private variable, which the caller reads at once.
    if (instruction.op == Op::Function) {
      function_ = result;
      if (HasCode(result)) result_codes_[result] = NewCell(lowering_, builder_.Uint());
      if (NeedsShadow(result)) result_shadows_[result] = NewCell(lowering_, instruction.type);
    }
    if (instruction.op != Op::Phi) return;
    const auto add = [&](Id id) {
      Instruction phi = instruction;
      phi.result = id;
      phis_.Add(phi, id);
    };
    if (HasCode(result)) add(NewCode(result));
    if (NeedsShadow(result)) add(shadows_[result] = NewShadow(lowering_, result));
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
      if (HasShadowParameter(parameter, function_)) signature.push_back(module_.TypeOf(parameter));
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
      const Id shadow = shadows_[parameter] = NewShadow(lowering_, parameter);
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
    const Id shadow = shadows_[call.result] = NewShadow(lowering_, call.result);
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
    const Id shadow = variables_.Of(variable.result);
    shadows_[variable.result] = shadow != 0 ? shadow : variable.result;
    if (shadow == 0) return;
    Operands operands(variable.operands().begin(), variable.operands().end());
    if (const Id initializer = InitializerOf(variable)) {
      // No instruction may come among a function's variables.
      const size_t size = builder_.code.size();
      operands.back() = AsPart(initializer);
      if (function_ != 0 && builder_.code.size() > size) {
        module_.globals.push_back(builder_.code.back());
        builder_.code.pop_back();
      }
    }
    builder_.EmitAs(shadow, variable.op, variable.type, operands);
  }

  // Whether the write may change a pointer, and so has to be made in the shadow too.
  bool MayWritePointer(const Instruction& write) const {
    const Id target = as::PointerUse(write).pointer();
    if (!types_.IsPointer(target) || !is_shadowed_[graph_.MemoryOf(target)]) return false;
    if ((graph_.TraitsOf(target) & kCastTrait) != 0 || write.op == Op::CopyMemorySized) return true;
    if (write.op == Op::Store) return graph_.HoldsPointers(as::Store(write).object());
    return write.op == Op::CopyMemory && lowering_.shapes.Of(types_.Pointee(target)).has_pointer;
  }

  // The shadow is written first. Where it is the memory itself, the real value then wins. An atomic
  // must not be made twice there, and goes to a variable that nothing reads.
  void VisitWrite(const Instruction& write) {
    if (!MayWritePointer(write)) return;
    const Id target = as::PointerUse(write).pointer();
    Id shadow = ShadowToAccess(target);
    if (shadow == target) return;
    Operands operands(write.operands().begin(), write.operands().end());
    if (!IsAtomic(write.op)) {
      Id& source = operands[as::Store::kObject];
      source = write.op == Op::Store ? AsPart(source) : ShadowToAccess(source);
    } else if (!shadows_.contains(target)) {
      if (sink_ == 0) sink_ = NewCell(lowering_, builder_.WordPair());
      const Id is_own = builder_.Emit(Op::PtrEqual, builder_.Bool(), {shadow, target});
      const Id other = builder_.Emit(Op::QOffset, types_.quasi(), {shadow, 0, 0});
      const Id chosen = builder_.Select(types_.quasi(), is_own, sink_, other);
      shadow = NewShadow(lowering_, target);
      builder_.EmitAs(shadow, Op::QOffset, types_.quasi(), {chosen, 0, 0});
    }
    operands[as::PointerUse::kPointer] = shadow;
    builder_.Emit(write.op, write.type, operands);
  }

  // Does to the shadows what the instruction does. Gives its own result if they are the same.
  Id Repeat(const Instruction& instruction) {
    Operands operands(instruction.operands().begin(), instruction.operands().end());
    ForEachId(module_, instruction, [&](size_t operand, Id id) {
      operands[operand] = instruction.op == Op::Load   ? ShadowToAccess(id)
                          : MovesParts(instruction.op) ? AsPart(id)
                                                       : ShadowOf(id);
    });
    if (std::ranges::equal(operands, instruction.operands())) return instruction.result;
    const Id shadow = NewShadow(lowering_, instruction.result);
    const Op op =
        instruction.op == Op::ConstantComposite ? Op::SpecConstantComposite : instruction.op;
    builder_.EmitAs(shadow, op, instruction.type, operands);
    return shadow;
  }

  void VisitValue(const Instruction& instruction) {
    const Id result = instruction.result;
    const Op op = instruction.op;
    if (!types_.IsPointer(result)) {
      if (NeedsShadow(result) && (MovesParts(op) || IsAlias(op) || op == Op::Load))
        shadows_[result] = Repeat(instruction);
    } else if (IsDerived(op)) {
      const Id base =
          IsChain(op) ? ChainOperands(instruction, types_).base : as::Unary(instruction).operand();
      if (HasCode(result)) SetCode(result, CodeOf(base));
      if (types_.IsPointer(base) && shadows_.contains(base)) shadows_[result] = Repeat(instruction);
    } else if (HasCode(result) && op == Op::Select) {
      const as::Select select(instruction);
      const Id first = CodeOf(select.object_1());
      const Id second = CodeOf(select.object_2());
      SetCode(result, builder_.Select(builder_.Uint(), select.condition(), first, second));
    } else if (HasCode(result) && TakesOut(op)) {
      const Id moved = Repeat(instruction);
      SetCode(result, builder_.Emit(Op::QDifference, builder_.Uint(), {moved, result, 1}));
    }
  }

  void Visit(const Instruction& instruction) {
    const Id result = instruction.result;
    const Op op = instruction.op;
    if (op == Op::Function) return VisitFunction(instruction);
    if (op == Op::FunctionCall) return VisitCall(as::FunctionCall(instruction));
    if (op == Op::ReturnValue) VisitReturn(instruction);
    if (op == Op::Store || op == Op::CopyMemory || op == Op::CopyMemorySized ||
        (IsAtomic(op) && op != Op::AtomicLoad)) {
      VisitWrite(instruction);
    }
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
    if (result != 0 && result == head_ends_.ValueOr(function_)) variables_.Publish(function_);
  }

  Lowering& lowering_;
  Module& module_;
  const PointerTypes& types_;
  Contexts& contexts_;
  Builder& builder_;
  const PointerGraph& graph_;
  const CallGraph& calls_;
  const std::vector<bool> is_shadowed_;  // By node.
  ShadowVariables variables_;
  IdMap<Id> shadows_;       // Of composite values, and of pointers that are derived from variables.
  IdMap<Id> result_codes_;  // The variables of each function.
  IdMap<Id> result_shadows_;
  IdMap<Id> head_ends_;  // By function: its last variable, or else its first label.
  PhiEdges phis_;
  Id sink_ = 0;
  Id function_ = 0;
  Id last_parameter_ = 0;
};

}  // namespace

void AddLayoutCodes(Lowering& lowering, const PointerGraph& graph, const CallGraph& calls) {
  LayoutCoder(lowering, graph, calls).Run();
}

}  // namespace qptr::ir
