#include "lift/lift.h"

#include <optional>
#include <utility>
#include <vector>

#include "lift/accesses.h"
#include "lift/addresses.h"
#include "lift/finish.h"
#include "lift/types.h"
#include "lift/variables.h"
#include "qptr/builder.h"
#include "qptr/grammar.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/phi_edges.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

class Lifter {
 public:
  Lifter(Module& module, const Target& target, Layouts& layouts)
      : module_(module),
        layouts_(layouts),
        shapes_(layouts.shapes()),
        reporter_(module),
        calls_(layouts.calls()),
        builder_(module),
        types_(builder_, target, layouts),
        addresses_(builder_, layouts, types_),
        variables_(builder_, layouts, types_),
        accesses_(builder_, layouts, types_, addresses_, variables_, reporter_),
        is_named_(module.bound()) {}

  Diagnostics Run() {
    LiftGlobals();
    for (const uint32_t at : PositionsOf<Op::Phi>(module_.code)) {
      const Instruction& phi = module_.code[at];
      if (!IsPointer(module_, phi.result)) continue;
      phis_.Add(phi, phi.result);
      has_pointer_phis_ = true;
    }
    builder_.Reserve();
    for (const Instruction& instruction : module_.code) {
      FetchValuesAhead(module_, instruction);
      if (IsUntouched(instruction)) {
        builder_.code.push_back(instruction);
        continue;
      }
      if (module_.Exhausted()) return reporter_.Finish();
      builder_.origin = instruction.origin;
      phis_.Visit(instruction,
                  [&](Id value, Id phi) { return addresses_.As(value, addresses_.TypeOf(phi)); });
      LiftInstruction(instruction);
    }
    types_.Finish();
    phis_.Patch(builder_);
    builder_.Commit();
    module_.spare_code = std::vector<Instruction>();
    if (!reporter_.failed() && !module_.Exhausted()) FinishModule(module_);
    return reporter_.Finish();
  }

 private:
  // Whether it is arithmetic or a branch that stays as it is, as about half of all code does.
  bool IsUntouched(const Instruction& instruction) const {
    const Op op = instruction.op;
    if (IsOneOf<Op::LoopMerge, Op::SelectionMerge, Op::Branch, Op::BranchConditional, Op::Return>(
            op))
      return !has_pointer_phis_ && !has_typed_uses_;
    return op >= Op::CompositeExtract && op <= Op::FwidthCoarse && op != Op::CompositeInsert &&
           !has_typed_uses_ && !IsPointerType(module_, instruction.type);
  }

  // Passes on an instruction whose result may be a pointer that is derived from no other.
  void Keep(const Instruction& instruction) {
    if (IsPointerType(module_, instruction.type) && instruction.result < is_named_.size())
      return KeepPointer(instruction);
    builder_.code.push_back(instruction);
  }

  [[gnu::noinline]] void KeepPointer(Instruction pointer) {
    pointer.type = TypeOfBase(pointer.result);
    is_named_[pointer.result] = true;
    builder_.code.push_back(pointer);
  }

  Id TypeOfBase(Id pointer) {
    return layouts_.AllocationOf(pointer) != nullptr ? variables_.TypeOfRoot(pointer)
                                                     : types_.OfAddress(addresses_.TypeOf(pointer));
  }

  void KeepWith(Instruction instruction, Words operands) {
    const Instruction made = module_.Make(instruction.op, instruction.type, 0, operands);
    instruction.words = made.words;
    instruction.count = made.count;
    Keep(instruction);
  }

  void LiftVariable(const Instruction& variable) {
    is_named_[variable.result] = true;
    if (!module_.HasPhysicalPointers()) return variables_.Lift(variable);
    const VariableOp operands(variable);
    Instruction lifted = variable;
    lifted.op = Op::Variable;
    KeepWith(lifted, Words(Operands{Word(operands.storage), operands.initializer})
                         .first(operands.initializer != 0 ? 2 : 1));
  }

  // Whether an instruction names a pointer that the output has no value for.
  bool NamesLostPointer(const Instruction& instruction, Id id) const {
    return IsPointer(module_, id) && id < is_named_.size() && !is_named_[id] &&
           IsDebugInfo(module_, instruction);
  }

  // The builder adds types and constants to the globals meanwhile, and these need no lifting.
  void LiftGlobals() {
    std::vector<Instruction>& globals = module_.globals;
    std::vector<Instruction>& lifted = builder_.code;
    lifted.reserve(globals.size() + kSpareGlobals);
    for (size_t at = 0; at < globals.size(); ++at) {
      const Instruction& global = globals[at];
      if (!IsPointerType(module_, global.type) && global.op != Op::ExtInst &&
          global.op != Op::QHolds) {
        lifted.push_back(global);
        continue;
      }
      const size_t before = globals.size();
      LiftGlobal(global);
      // A variable's new type goes straight before it, so that most modules need no ordering.
      if (globals.size() > before && !lifted.empty() && lifted.back().op == Op::Variable &&
          lifted.back().type == globals.back().result &&
          as::Variable(lifted.back()).initializer() == 0) {
        lifted.insert(lifted.end() - 1, globals.back());
        globals.pop_back();
      }
    }
    globals = std::exchange(lifted, {});
  }

  void LiftGlobal(Instruction global) {
    builder_.origin = global.origin;
    if (global.op == Op::QVariable) return LiftVariable(global);
    if (IsDerivation(global.op) || global.op == Op::QHolds ||
        (global.op == Op::ConstantNull && !module_.HasPhysicalPointers() &&
         IsPointer(module_, global.result)))
      return;
    if (global.op != Op::ExtInst) return Keep(global);
    Keep(MapIds(module_, global, [&](Id id) {
      // A variable that has moved may be lifted later. The validator takes no untyped one here.
      const Allocation* allocation = layouts_.AllocationOf(id);
      const bool is_lost = allocation != nullptr
                               ? allocation->is_untyped && IsDebugInfo(module_, global)
                               : NamesLostPointer(global, id);
      constexpr uint32_t kDebugInfoNone = 0;
      return is_lost ? builder_.Emit(Op::ExtInst, global.type,
                                     {as::ExtInst(global).set(), kDebugInfoNone})
                     : id;
    }));
  }

  Id TypeOfParameter(Id parameter) {
    return IsPointer(module_, parameter) ? TypeOfBase(parameter) : module_.TypeOf(parameter);
  }

  void LiftFunction(const Instruction& function) {
    function_ = function.result;
    Operands signature = {IsPointerType(module_, function.type)
                              ? types_.OfAddress(addresses_.TypeOf(function_))
                              : function.type};
    for (const Id parameter : calls_.Find(function_).parameters)
      signature.push_back(TypeOfParameter(parameter));
    const bool is_same = std::ranges::equal(
        signature, module_.Def(as::Function(function).function_type()).operands());
    if (is_same) return Keep(function);
    KeepWith(function, Operands{as::Function(function).function_control(),
                                builder_.Global(Op::TypeFunction, 0, signature)});
  }

  void LiftParameter(const Instruction& parameter) {
    Keep(parameter);
    const Id id = parameter.result;
    if (module_.HasPhysicalPointers() || !IsPointer(module_, id)) return;
    if (layouts_.AllocationOf(id) != nullptr) return variables_.DecorateAliasing(id);
    if (addresses_.TypeOf(id).pointee == nullptr) {
      module_.RemoveAnnotations(id, [](const Instruction&) { return true; });
    } else if (!module_.Has(id, Decoration::Aliased) && !module_.Has(id, Decoration::Restrict)) {
      module_.Decorate(id, Decoration::Aliased);
    }
  }

  bool NamesPointer(const Instruction& user) const {
    return scanner_.NamesAny(user, [&](Id id) { return IsPointer(module_, id); });
  }

  void LiftCall(const Instruction& call) {
    if (!IsPointer(module_, call.result) && !NamesPointer(call)) return Keep(call);
    Operands operands(call.operands().begin(), call.operands().end());
    for (size_t operand = 1; operand < call.count; ++operand) {
      if (!IsPointer(module_, call[operand])) continue;
      const Id parameter = calls_.Parameter(call, operand);
      const Allocation* bound = layouts_.AllocationOf(parameter);
      if (bound == nullptr) {
        operands[operand] = addresses_.As(call[operand], addresses_.TypeOf(parameter));
      } else if (bound == accesses_.AllocationBehind(call[operand]) &&
                 layouts_.places().IsBase(call[operand])) {
        operands[operand] = layouts_.places().Base(call[operand]);
      } else {
        operands[operand] = accesses_.Reach(call, call[operand], *bound->views[0]).pointer.id;
      }
    }
    if (!IsPointer(module_, call.result)) return KeepWith(call, operands);
    const Id type = types_.OfAddress(addresses_.TypeOf(as::FunctionCall(call).function()));
    EmitLifted(builder_, call.result, call.op, type, operands);
    addresses_.Bind(call.result, {call.result, type}, addresses_.TypeOf(call.result));
  }

  void LiftComposite(const Instruction& composite) {
    if (!shapes_.Of(composite.type).has_pointer) return Keep(composite);
    Operands operands(composite.operands().begin(), composite.operands().end());
    ForEachPointerValue(module_, composite, [&](size_t operand) {
      const auto part = static_cast<uint32_t>(operand);
      const Shape& slot = shapes_.Of(composite.type)
                              .PartAt(composite.op == Op::CompositeInsert ? composite.operands(2)
                                                                          : Words(&part, 1));
      operands[operand] = addresses_.As(composite[operand], layouts_.regions().TypeOf(slot));
    });
    KeepWith(composite, operands);
  }

  // An instruction that wants typed pointers, or none.
  void LiftForeign(const Instruction& instruction) {
    if (!NamesPointer(instruction)) return Keep(instruction);
    Operands operands;
    bool is_lost = false;
    ForEachId(module_, instruction, [&](size_t operand, Id id) {
      is_lost |= NamesLostPointer(instruction, id);
      const as::QTyped typed(module_.Def(id));
      if (typed.op != Op::QTyped) return;
      if (operands.empty())
        operands.assign(instruction.operands().begin(), instruction.operands().end());
      const Shape& shape = shapes_.Of(typed.pointee());
      const Allocation* allocation = accesses_.AllocationBehind(id);
      const Reached reached = accesses_.Reach(instruction, id, shape);
      operands[operand] = reached.pointer.id;
      if (module_.HasPhysicalPointers() && types_.Of(reached.node) != types_.Of({&shape}))
        operands[operand] = addresses_.Retype(id, reached.pointer, shape);
      const auto stride = RunStrideOperand(instruction.op);
      const bool is_untyped =
          allocation != nullptr ? allocation->is_untyped : types_.has_untyped_addresses();
      if (!stride || *stride >= operands.size() || !is_untyped) return;
      const Id type = module_.TypeOf(operands[*stride]);
      operands[*stride] =
          builder_.Emit(Op::IMul, type, {operands[*stride], builder_.Constant(type, shape.size)});
    });
    if (!is_lost) operands.empty() ? Keep(instruction) : KeepWith(instruction, operands);
  }

  void LiftInstruction(const Instruction& instruction) {
    const Id result = instruction.result;
    switch (instruction.op) {
      case Op::QTyped:
        has_typed_uses_ = true;
        return;
      case Op::QOffset:
      case Op::QIndex:
      case Op::QStep:
      case Op::QElement:
      case Op::QView:
        return variables_.Mention(as::PointerUse(instruction).pointer());
      case Op::QVariable:
      case Op::QHeapBuffer:
        return LiftVariable(instruction);
      case Op::QLoad:
        if (accesses_.LiftLoad(instruction)) is_named_[result] = true;
        return;
      case Op::QStore:
        return accesses_.LiftStore(instruction);
      case Op::QCopyBytes:
        return accesses_.LiftKernelCopy(instruction);
      case Op::QLength:
        if (const Allocation* allocation =
                accesses_.AllocationBehind(as::PointerUse(instruction).pointer()))
          return variables_.LiftLength(instruction, *allocation);
        return reporter_.Error(Problem::kInexpressible, instruction,
                               "only a storage buffer has a length");
      case Op::QToAddress:
        return addresses_.LiftToAddress(instruction);
      case Op::QFromAddress:
        return addresses_.LiftFromAddress(instruction);
      case Op::Undef:
        // Null is as good a value, and Mesa fails on an undefined address that is used.
        if (!module_.HasFlatPointers() || !IsPointer(module_, result)) return Keep(instruction);
        return addresses_.LiftFromAddress(module_.Make(Op::QFromAddress, instruction.type, result,
                                                       {builder_.Constant(0)}, instruction.origin));
      case Op::QDifference:
        return addresses_.LiftDifference(instruction);
      case Op::PtrEqual:
      case Op::PtrNotEqual:
        return IsPointer(module_, as::Binary(instruction).left())
                   ? addresses_.LiftComparison(instruction)
                   : Keep(instruction);
      case Op::Function:
        has_typed_uses_ = false;
        return LiftFunction(instruction);
      case Op::FunctionParameter:
        return LiftParameter(instruction);
      case Op::FunctionCall:
        return LiftCall(instruction);
      case Op::Label:
        variables_.StartBlock();
        return builder_.code.push_back(instruction);
      case Op::ReturnValue:
        if (!IsPointer(module_, as::ReturnValue(instruction).value())) return Keep(instruction);
        return KeepWith(instruction, Operands{addresses_.As(as::ReturnValue(instruction).value(),
                                                            addresses_.TypeOf(function_))});
      case Op::Select:
      case Op::CopyObject:
        return IsPointer(module_, result) ? LiftChoice(instruction) : Keep(instruction);
      case Op::CompositeExtract: {
        if (!IsPointer(module_, result)) return builder_.code.push_back(instruction);
        const Shape& slot =
            shapes_.Of(module_.TypeOf(as::CompositeExtract(instruction).composite()))
                .PartAt(as::CompositeExtract(instruction).indexes());
        EmitLifted(builder_, result, instruction.op, types_.Of({&slot}), instruction.operands());
        is_named_[result] = true;
        return accesses_.BindResult(result, {result, types_.Of({&slot})}, slot);
      }
      case Op::CompositeConstruct:
      case Op::CompositeConstructReplicateEXT:
      case Op::CompositeInsert:
        return LiftComposite(instruction);
      case Op::CopyLogical:
        if (!shapes_.Of(instruction.type).has_pointer) return Keep(instruction);
        return builder_.DefineAs(
            result, types_.Convert(as::Unary(instruction).operand(),
                                   {&shapes_.Of(module_.TypeOf(as::Unary(instruction).operand()))},
                                   {&shapes_.Of(instruction.type)}));
      default:
        if (const auto atomic = DecodeAccess(module_, instruction)) {
          const Id pointer =
              accesses_.Reach(instruction, atomic->pointer, shapes_.Of(*atomic)).pointer.id;
          return Keep(module_.With(instruction, as::PointerUse::kPointer, pointer));
        }
        return has_typed_uses_ || instruction.op == Op::ExtInst ? LiftForeign(instruction)
                                                                : Keep(instruction);
    }
  }

  void LiftChoice(const Instruction& choice) {
    const AddressType type = addresses_.TypeOf(choice.result);
    const Id lifted = types_.OfAddress(type);
    Id value = addresses_.As(choice[choice.op == Op::Select ? 1 : 0], type);
    if (choice.op == Op::Select)
      value = builder_.Select(lifted, as::Select(choice).condition(), value,
                              addresses_.As(as::Select(choice).object_2(), type));
    addresses_.Bind(choice.result, {value, lifted}, type);
  }

  Module& module_;
  Layouts& layouts_;
  Shapes& shapes_;
  Reporter reporter_;
  const CallGraph& calls_;
  Builder builder_;
  LiftedTypes types_;
  Addresses addresses_;
  Variables variables_;
  Accesses accesses_;
  const IdScanner scanner_{module_};
  PhiEdges phis_;
  std::vector<bool> is_named_;  // The pointers that the output defines under their own ids.
  Id function_ = 0;
  bool has_pointer_phis_ = false;
  bool has_typed_uses_ = false;
};

}  // namespace

Diagnostics Lift(Module& module, const Target& target, Layouts& layouts) {
  return Lifter(module, target, layouts).Run();
}

}  // namespace qptr::ir
