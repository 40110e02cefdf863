// The rules of structure.h for types, constants and global variables.

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "qptr/named_operands.h"
#include "qptr/structure_checker.h"

namespace qptr::ir::internal::rules {

// Whether a global may name `id` though it comes later, and so perhaps close a cycle.
bool Checker::MayReferForward(const Instruction& at, Id id) const {
  if (IsPointerType(at.op)) return true;
  if (IsType(at.op) || at.op == Op::TypeForwardPointer || at.op == Op::TypeStructContinuedINTEL) {
    return IsPointerType(module_.Def(id).op);
  }
  return at.op == Op::ConstantFunctionPointerINTEL || at.op == Op::ExtInstWithForwardRefsKHR ||
         IsDebugInfo(at);
}

void Checker::CheckDeclaration(const Instruction& at) {
  const Op first = module_.Def(as::Unary(at).operand()).op;
  switch (at.op) {
    case Op::TypeInt:
    case Op::TypeFloat:
      if (as::NumberType(at).width() == 0) Fail(at, at.result, "has a width of 0");
      break;
    case Op::TypeVector:
      Expect(at, as::TypeVector(at).component_type(),
             first == Op::TypeBool || first == Op::TypeInt || first == Op::TypeFloat ||
                 IsPointerType(first),
             "a scalar type");
      if (as::TypeVector(at).component_count() == 0) Fail(at, at.result, "has no components");
      break;
    case Op::TypeMatrix:
      Expect(at, as::TypeMatrix(at).column_type(), Op::TypeVector);
      if (as::TypeMatrix(at).column_count() == 0) Fail(at, at.result, "has no columns");
      break;
    case Op::TypeArray:
      Expect(at, as::TypeArray(at).length(), IsConstant(module_.Def(as::TypeArray(at).length()).op),
             "a constant");
      break;
    case Op::TypeForwardPointer:
      Expect(at, as::TypeForwardPointer(at).pointer_type(), IsPointerType(first), "a pointer type");
      break;
    case Op::TypeStructContinuedINTEL:
      has_continued_struct_ = true;
      break;
    case Op::Constant:
    case Op::SpecConstant: {
      const Op type = module_.Def(at.type).op;
      Expect(at, at.type, type == Op::TypeInt || type == Op::TypeFloat, "a number type");
      break;
    }
    case Op::Line:
      Expect(at, at[0], Op::String);
      break;
    default:
      break;
  }
}

void Checker::CheckGlobal(const Instruction& at) {
  if (IsExtInst(at.op)) Expect(at, at[0], Op::ExtInstImport);
  if (!MayBeGlobal(at.op) && !IsNonSemantic(at)) return FailOp(at, "is outside any function");
  const uint32_t end = dialect_ == Dialect::kIr ? globals_end() + 1 : position_;
  if (PlaceOf(at.type).position >= end) return Fail(at, at.type, "is used before its definition");
  CheckOperands(at, [&](size_t index, Id id) {
    if (!IsDefined(at, id)) return;
    CheckKind(at, index, id);
    if (!PlaceOf(id).global && !MayReferForward(at, id) && !fault_) {
      Fail(at, id, "is a local of a function, which no global can name");
      fault_->hint =
          "if a compiler wrote this, its output is broken: try another optimization level, or "
          "set the pointer at run time";
    } else if (PlaceOf(id).position >= end && !MayReferForward(at, id)) {
      Fail(at, id, id == at.result ? "contains itself" : "is used before its definition");
    }
  });
  if (!fault_) CheckDeclaration(at);
}

// Calls `visit(Id)` for the globals that one needs before itself.
template <typename Visit>
void Checker::ForEachNeed(const Instruction& at, Visit visit) const {
  if (at.type != 0) visit(at.type);
  ForEachId(module_, at, [&](size_t, Id id) {
    if (!MayReferForward(at, id)) visit(id);
  });
}

// Finds cycles and the depth of types, by a search that keeps its own stack.
void Checker::MeasureGlobals() {
  constexpr uint32_t kOpen = ~0u;
  std::vector<uint32_t> depths(globals_end() + 1);  // By position. 0 until reached.
  const auto depth_of = [&](Id id) -> uint32_t& {
    const uint32_t position = PlaceOf(id).position;
    return depths[position < depths.size() ? position : 0];
  };
  const auto measure = [&](const Instruction& at) {
    uint32_t depth = 1;
    if (IsType(at.op) && !IsPointerType(at.op)) {
      ForEachNeed(at, [&](Id id) { depth = std::max(depth, depth_of(id) + 1); });
    }
    depth_of(at.result) = depth;
    if (depth - 1 <= module_.limits.type_depth) return;
    Fail(at, at.result,
         absl::StrCat("nests types deeper than the limit of ", module_.limits.type_depth),
         Problem::kLimit);
  };
  std::vector<Id> stack;
  for (const Instruction& global : module_.globals) {
    if (global.result == 0) continue;
    if (dialect_ == Dialect::kIr) {
      stack.push_back(global.result);
    } else if (IsType(global.op)) {
      measure(global);  // They are in order.
    }
    while (!stack.empty() && !fault_) {
      const Id top = stack.back();
      const Instruction at = module_.Def(top);
      if (depth_of(top) != 0) {
        if (depth_of(top) == kOpen) measure(at);
        stack.pop_back();
        continue;
      }
      depth_of(top) = kOpen;
      ForEachNeed(at, [&](Id id) {
        if (depth_of(id) == kOpen) Fail(at, id, "contains itself");
        if (depth_of(id) == 0) stack.push_back(id);
      });
    }
    if (fault_) return;
  }
}

// The length of its operand depends on its type, which no form can say.
inline bool Checker::TakeIfUsualConstant(const Instruction& at) {
  const Instruction type = module_.Def(at.type);
  if ((type.op != Op::TypeInt && type.op != Op::TypeFloat) || at.result == 0 ||
      PlaceOf(at.type).at_hand != Only(Kind::kType) || at.count != grammar::NumberWords(type))
    return false;
  table()[at.result].at_hand = Only(Kind::kValue);
  return true;
}

void Checker::CheckGlobals() {
  const Table places = table();
  const auto passes = [&](const Instruction& at) {
    if (at.op == Op::Constant) return TakeIfUsualConstant(at);
    if (!TakeIfUsual(places, forms_.Of(at.op), at, kGlobals)) return false;
    if (at.op != Op::TypePointer && at.op != Op::Variable) CheckDeclaration(at);
    return true;
  };
  CheckAll(module_.globals, passes, [&](const Instruction& at) { CheckGlobal(at); });
  // In order, a type cannot nest deeper than there are globals.
  if (!fault_ && (dialect_ == Dialect::kIr || module_.globals.size() > module_.limits.type_depth))
    MeasureGlobals();
}

}  // namespace qptr::ir::internal::rules
