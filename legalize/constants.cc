#include "legalize/constants.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "legalize/editing.h"
#include "qptr/builder.h"
#include "qptr/grammar.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

// Whether it is a constant expression that a shader has to compute as it runs.
bool IsOnlyForKernels(const Module& module, const Instruction& constant) {
  if (constant.op != Op::SpecConstantOp) return false;
  switch (as::SpecConstantOp(constant).opcode()) {
    case Op::ConvertFToS:
    case Op::ConvertSToF:
    case Op::ConvertFToU:
    case Op::ConvertUToF:
    case Op::Bitcast:
    case Op::FNegate:
    case Op::FAdd:
    case Op::FSub:
    case Op::FMul:
    case Op::FDiv:
    case Op::FRem:
    case Op::FMod:
      return true;
    case Op::UConvert:
      return module.version < kSpirv14;
    default:
      return false;
  }
}

// Whether a global surely stays as it is, which nearly all of a shader's do.
bool IsPlain(const Module& module, const Instruction& global) {
  if (global.type == 0 || global.op == Op::Constant || global.op == Op::ExtInst) return true;
  if (global.op == Op::QVariable) return !IsPointer(module, VariableOp(global).initializer);
  const as::TypeVector type(module.Def(global.type));
  const Op scalar = type.op == Op::TypeVector ? module.Def(type.component_type()).op : type.op;
  return IsOneOf<Op::TypeBool, Op::TypeInt, Op::TypeFloat>(scalar) &&
         IsOneOf<Op::ConstantTrue, Op::ConstantFalse, Op::ConstantComposite, Op::ConstantNull,
                 Op::SpecConstant, Op::SpecConstantComposite, Op::Undef>(global.op) &&
         std::ranges::none_of(global.operands(), [&](Id id) { return IsPointer(module, id); });
}

class ConstantSinker {
 public:
  explicit ConstantSinker(Module& module)
      : module_(module), builder_(module), marked_(module.bound()) {}

  void Run() {
    if (!Mark()) return;
    copies_.resize(marked_.size());
    Prologues initializers;
    const auto move_initializer = [&](Instruction& variable, Id owner) {
      const VariableOp operands(variable);
      if (variable.op == Op::QVariable && operands.storage != StorageClass::Workgroup &&
          (IsSunk(operands.initializer) || IsPointer(module_, operands.initializer))) {
        variable = MoveInitializer(module_, variable, owner, initializers);
      }
    };
    for (Instruction& global : module_.globals) move_initializer(global, 0);
    Id function = 0;
    for (const uint32_t at : PositionsOf<Op::Function, Op::QVariable>(module_.code)) {
      Instruction& instruction = module_.code[at];
      if (instruction.op == Op::Function) function = instruction.result;
      move_initializer(instruction, function);
    }
    InsertPrologues(module_, initializers);

    Prologues constants;
    const Positions users = PositionsByOperands(
        module_.code,
        [scanner = IdScanner(module_), is_marked = MarksIn(marked_)](const Instruction& at) {
          const bool is_boundary = IsOneOf<Op::Function, Op::FunctionEnd>(at.op);
          return scanner.NamesAny(at, is_marked) || is_boundary;
        });
    for (const uint32_t at : FetchedAhead(module_, users)) {
      Instruction& instruction = module_.code[at];
      if (instruction.op == Op::Function) function = instruction.result;
      instruction = MapIds(module_, instruction, [&](Id id) {
        return IsSunk(id) && !module_.Exhausted() ? Sink(id) : id;
      });
      if (instruction.op != Op::FunctionEnd || builder_.code.empty()) continue;
      constants[function] = std::exchange(builder_.code, {});
      first_copy_ = module_.bound();
    }
    InsertPrologues(module_, constants);
    // A null that is left initializes Workgroup memory, or is dropped with the unused types.
    std::erase_if(module_.globals, [&](const Instruction& global) {
      return IsSunk(global.result) && global.op != Op::ConstantNull;
    });
  }

 private:
  static constexpr uint8_t kType = 1, kConstant = 2;

  bool IsMarked(Id id) const { return id < marked_.size() && marked_[id] != 0; }
  bool IsSunk(Id id) const { return id < marked_.size() && marked_[id] == kConstant; }

  bool HasCopy(Id id) const { return copies_[id] >= first_copy_; }

  // Marks the types that hold a pointer, and the constants that have to go.
  bool Mark() {
    std::vector<uint8_t> is_pointer(marked_.size());
    for (const Instruction& global : module_.globals) {
      marked_[global.result] = IsOneOf<Op::QType, Op::QDeclared>(global.op) ? kType : 0;
      is_pointer[global.result] = module_.Def(global.type).op == Op::QType ? 1 : 0;
    }
    bool has_work = false;
    for (const Instruction& global : module_.globals) {
      if (global.op == Op::QVariable)
        has_work |= IsPointer(module_, VariableOp(global).initializer);
      if (global.op == Op::QVariable || global.op == Op::Constant || global.op == Op::ExtInst ||
          global.op == Op::ExtInstWithForwardRefsKHR || global.result == 0 ||
          IsMarked(global.result)) {
        continue;
      }
      bool involves =
          IsMarked(global.type) || (module_.HasFlatPointers() && IsOnlyForKernels(module_, global));
      ForEachId(module_, global, [&](size_t, Id id) {
        involves |= id < marked_.size() && (marked_[id] | is_pointer[id]) != 0;
      });
      if (!involves) continue;
      marked_[global.result] = global.type != 0 ? kConstant : kType;
      has_work |= global.type != 0;
    }
    return has_work;
  }

  Id Null(Id type) {
    if (!IsMarked(type) || module_.Exhausted()) return builder_.Null(type);
    if (HasCopy(type)) return copies_[type];
    const as::TypeArray definition(module_.Def(type));
    std::vector<Id> parts;
    if (definition.op == Op::TypeStruct) {
      for (const Id member : definition.operands()) parts.push_back(Null(member));
    } else if (definition.op == Op::TypeArray) {
      const int64_t count = ConstantValue(module_, definition.length()).value_or(1 << 16);
      parts.assign(std::clamp<int64_t>(count, 0, 1 << 16), Null(definition.element_type()));
    } else {
      return copies_[type] = builder_.FromAddress(builder_.Constant(0));
    }
    return copies_[type] = builder_.Emit(Op::CompositeConstruct, type, parts);
  }

  Id Copy(Instruction constant) {
    builder_.origin = constant.origin;
    // As null, it would give a kernel's pointer a second word wherever it flows.
    if (constant.op == Op::Undef && module_.HasFlatPointers() &&
        IsPointer(module_, constant.result))
      return builder_.Emit(Op::Undef, constant.type, {});
    if (constant.op == Op::ConstantNull || constant.op == Op::Undef) return Null(constant.type);
    Operands operands(constant.operands().begin(), constant.operands().end());
    ForEachId(module_, constant, [&](size_t operand, Id id) {
      if (IsSunk(id)) operands[operand] = copies_[id];
    });
    if (constant.op == Op::SpecConstantOp) {
      return builder_.Emit(as::SpecConstantOp(constant).opcode(), constant.type,
                           Words(operands).subspan(1));
    }
    const bool is_composite =
        constant.op == Op::ConstantComposite || constant.op == Op::SpecConstantComposite;
    return builder_.Emit(is_composite ? Op::CompositeConstruct : constant.op, constant.type,
                         operands);
  }

  // Constants refer only to earlier ones, so the stack empties.
  Id Sink(Id constant) {
    if (HasCopy(constant)) return copies_[constant];
    absl::InlinedVector<std::pair<Id, bool>, 8> stack = {{constant, false}};
    while (!stack.empty()) {
      const auto [id, is_ready] = stack.back();
      stack.pop_back();
      if (is_ready) {
        const Id copy = Copy(module_.Def(id));
        copies_[id] = copy;
      } else if (!HasCopy(id)) {
        stack.emplace_back(id, true);
        ForEachId(module_, module_.Def(id), [&](size_t, Id part) {
          if (IsSunk(part)) stack.emplace_back(part, false);
        });
      }
    }
    return copies_[constant];
  }

  Module& module_;
  Builder builder_;
  std::vector<uint8_t> marked_;
  std::vector<Id> copies_;  // By id: the latest of each constant, and of the null of each type.
  Id first_copy_ = 1;       // Those below it are in other functions.
};

}  // namespace

void SinkPointerConstants(Module& module) {
  const auto is_plain = [&](const Instruction& global) { return IsPlain(module, global); };
  if (!std::ranges::all_of(module.globals, is_plain)) ConstantSinker(module).Run();
}

}  // namespace qptr::ir
