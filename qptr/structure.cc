#include "qptr/structure.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/structure_rules.h"

namespace qptr::ir::internal {
namespace rules {
namespace {

// Where an id is defined.
struct Place {
  uint32_t position = 0;  // Counts instructions from 1, so 0 is nowhere.
  Kind kind = Kind::kValue;
  bool global = false;  // Outside any function or graph.
};

// Whether it is a name or a common decoration that fits the grammar, and so has no id but its
// target. Shaders have many, and a walk of their operands is slow.
bool IsPlainAnnotation(const Instruction& at) {
  const size_t first = at.op == Op::MemberName || at.op == Op::MemberDecorate ? 2 : 1;
  if (at.op == Op::Name || at.op == Op::MemberName)
    return first + DecodeString(at.operands(first)).size() / 4 + 1 == at.count;
  if (at.op != Op::Decorate && at.op != Op::MemberDecorate) return false;
  switch (static_cast<Decoration>(at[first])) {
    case Decoration::RelaxedPrecision:
    case Decoration::Block:
    case Decoration::ColMajor:
    case Decoration::NonWritable:
      return at.count == first + 1;
    case Decoration::ArrayStride:
    case Decoration::MatrixStride:
    case Decoration::Location:
    case Decoration::Binding:
    case Decoration::DescriptorSet:
    case Decoration::Offset:
      return at.count == first + 2;
    default:
      return false;
  }
}

class Checker {
 public:
  Checker(const Module& module, Dialect dialect)
      : module_(module), dialect_(dialect), places_(module.bound()) {}

  std::optional<Fault> Run() {
    PlaceIds();
    CheckAll(module_.imports, [&](const Instruction& at) { CheckPreamble(at); });
    CheckAll(module_.strings, [&](const Instruction& at) { CheckPreamble(at); });
    CheckAll(module_.globals, [&](const Instruction& at) { CheckGlobal(at); });
    // In order, a type cannot nest deeper than there are globals.
    if (!fault_ && (dialect_ == Dialect::kIr || module_.globals.size() > module_.limits.type_depth))
      MeasureGlobals();
    CheckAll(module_.code, [&](const Instruction& at) { CheckCode(at); });
    for (const auto* section : {&module_.entry_points, &module_.names, &module_.annotations()}) {
      CheckAll(*section, [&](const Instruction& at) { CheckPreamble(at); });
    }
    return std::move(fault_);
  }

 private:
  enum class State : uint8_t { kOutside, kParameters, kBlock, kBetweenBlocks, kGraph };

  // Cold, so that the checks do not pay for the room that a message needs.
  [[gnu::cold]] void Fail(const Instruction& at, Id subject, std::string_view message,
                          Problem problem = Problem::kMalformed) {
    if (!fault_) fault_ = Fault{std::string(message), at, subject, problem};
  }
  [[gnu::cold]] void FailIsNot(const Instruction& at, Id subject, std::string_view what,
                               std::string_view more = "") {
    Fail(at, subject, absl::StrCat("is not ", what, more));
  }
  [[gnu::cold]] void FailOp(const Instruction& at, std::string_view message) {
    Fail(at, 0, absl::StrCat(OpName(at.op), " ", message));
  }

  Place PlaceOf(Id id) const { return places_[id < places_.size() ? id : 0]; }

  void PlaceIds() {
    const Instruction* open = nullptr;
    uint32_t position = 0;
    for (const auto* section :
         {&module_.imports, &module_.strings, &module_.globals, &module_.code}) {
      for (const Instruction& at : *section) {
        ++position;
        if (at.result != 0) {
          if (at.result >= places_.size()) return FailOp(at, "has a result past the id bound");
          Place& place = places_[at.result];
          if (place.position != 0) return Fail(at, at.result, "is defined twice");
          place = {position, KindOf(at.op), open == nullptr};
        }
        if (IsOrdinary(at.op)) continue;
        if (at.op == Op::Function || at.op == Op::GraphARM) {
          if (open != nullptr) return Fail(*open, open->result, "has no OpFunctionEnd");
          open = &at;
        } else if ((at.op == Op::FunctionEnd || at.op == Op::GraphEndARM) && open != nullptr) {
          scope_ends_.push_back(position);
          open = nullptr;
        }
      }
    }
    if (open != nullptr) Fail(*open, open->result, "has no end: the module is cut off");
  }

  template <typename Check>
  void CheckAll(const std::vector<Instruction>& section, Check check) {
    for (const Instruction& at : section) {
      if (fault_) return;
      ++position_;
      const grammar::OpInfo& info = grammar::InfoOf(at.op);
      if (at.op == Op::Nop && dialect_ == Dialect::kIr) continue;
      if (info.has_result != (at.result != 0) || info.has_type != (at.type != 0)) {
        return FailOp(at, "has a missing or surplus result or result type");
      }
      if (at.type != 0 && PlaceOf(at.type).kind != Kind::kType && IsDefined(at, at.type)) {
        return Fail(at, at.type, "is not a type");
      }
      check(at);
    }
  }

  bool IsDefined(const Instruction& at, Id id) {
    if (PlaceOf(id).position == 0) FailUndefined(at, id);
    return PlaceOf(id).position != 0;
  }

  [[gnu::cold]] void FailUndefined(const Instruction& at, Id id) {
    if (id == 0) {
      FailOp(at, "uses the id 0");
    } else {
      Fail(at, id,
           module_.code.empty() ? "is never defined, and no function is: the module may be cut off"
                                : "is never defined");
    }
  }

  // Checks that the operands fit the grammar, and calls `use(index, id)` for each id.
  template <typename Use>
  void CheckOperands(const Instruction& at, Use use) {
    const grammar::OpInfo& info = grammar::InfoOf(at.op);
    if (at.count >= info.min_words && at.count <= info.plain_words) {
      return info.ForEachMaskedWord(at.count, [&](size_t index) { use(index, at.words[index]); });
    }
    const grammar::Fit fit =
        grammar::WalkOperandsInline(module_, at, [&](const grammar::Operand& operand) {
          const Id id = at.words[operand.index];
          if (operand.encoding == grammar::Encoding::kId || (operand.is_id() && id != 0)) {
            use(operand.index, id);
          }
        });
    if (!fit.ok()) Fail(at, 0, fit.Describe(at));
  }

  // Whether the instruction only describes the program, and so may name anything in it.
  bool IsNonSemantic(const Instruction& at) const {
    if (!IsExtInst(at.op)) return false;
    const ExtSet set = SetOf(module_, at[0]);
    return set == ExtSet::kDebugInfo || set == ExtSet::kNonSemantic;
  }
  bool IsDebugInfo(const Instruction& at) const {
    return IsExtInst(at.op) && SetOf(module_, at[0]) == ExtSet::kDebugInfo;
  }

  // See lower/function_arguments.h.
  bool MayPassFunctions(const Instruction& at) const {
    return (at.op == Op::FunctionCall || at.op == Op::FunctionPointerCallINTEL) &&
           dialect_ != Dialect::kIr && module_.Has(Capability::FunctionPointersINTEL);
  }

  void CheckKind(const Instruction& at, size_t index, Id id) {
    const Kind kind = PlaceOf(id).kind;
    const std::optional<Kind> required = RequiredKind(at.op, index);
    if (required ? kind == *required : Accepts(at.op, kind) || IsNonSemantic(at)) return;
    if (kind == Kind::kFunction && index != 0 && MayPassFunctions(at)) return;
    static constexpr std::string_view kNames[] = {"a value", "a type", "a label", "a function"};
    FailIsNot(at, id, kNames[Word(required.value_or(Kind::kValue))]);
  }

  void Expect(const Instruction& at, Id id, bool holds, std::string_view what) {
    if (!holds) FailIsNot(at, id, what);
  }
  void Expect(const Instruction& at, Id id, Op op) {
    if (module_.Def(id).op != op) FailIsNot(at, id, "an ", OpName(op));
  }

  void CheckPreamble(const Instruction& at) {
    const auto use = [&](size_t index, Id id) {
      if (!IsDefined(at, id)) return;
      if (at.op == Op::EntryPoint || at.op == Op::ExecutionMode) CheckKind(at, index, id);
      if (at.op == Op::EntryPoint && index > 1) {
        Expect(at, id, IsVariable(module_.Def(id).op) && PlaceOf(id).global, "a global variable");
      }
    };
    if (IsPlainAnnotation(at)) {
      IsDefined(at, as::Annotation(at).target());
    } else {
      CheckOperands(at, use);
    }
    if (at.op == Op::Source && at.count > 2) Expect(at, at[2], Op::String);
    if (at.op == Op::MemberName || IsMemberAnnotation(at.op)) {
      Expect(at, at[0], Op::TypeStruct);
      if (at[1] >= module_.Def(at[0]).count && !has_continued_struct_) {
        Fail(at, at[0], absl::StrCat("has no member ", at[1]));
      }
    }
  }

  // Whether a global may name `id` though it comes later, and so perhaps close a cycle.
  bool MayReferForward(const Instruction& at, Id id) const {
    if (IsPointerType(at.op)) return true;
    if (IsType(at.op) || at.op == Op::TypeForwardPointer || at.op == Op::TypeStructContinuedINTEL) {
      return IsPointerType(module_.Def(id).op);
    }
    return at.op == Op::ConstantFunctionPointerINTEL || at.op == Op::ExtInstWithForwardRefsKHR ||
           IsDebugInfo(at);
  }

  void CheckGlobal(const Instruction& at) {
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

  uint32_t globals_end() const {
    return module_.imports.size() + module_.strings.size() + module_.globals.size();
  }

  void CheckDeclaration(const Instruction& at) {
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
        Expect(at, as::TypeArray(at).length(),
               IsConstant(module_.Def(as::TypeArray(at).length()).op), "a constant");
        break;
      case Op::TypeForwardPointer:
        Expect(at, as::TypeForwardPointer(at).pointer_type(), IsPointerType(first),
               "a pointer type");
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

  // Calls `visit(Id)` for the globals that one needs before itself.
  template <typename Visit>
  void ForEachNeed(const Instruction& at, Visit visit) const {
    if (at.type != 0) visit(at.type);
    ForEachId(module_, at, [&](size_t, Id id) {
      if (!MayReferForward(at, id)) visit(id);
    });
  }

  // Finds cycles and the depth of types, by a search that keeps its own stack.
  void MeasureGlobals() {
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

  bool IsValueAtHand(Id id) const {
    const Place place = PlaceOf(id);
    return place.position < position_ && (place.global || place.position > scope_start_) &&
           place.kind == Kind::kValue;
  }

  [[gnu::noinline]] void CheckUse(const Instruction& at, size_t index, Id id) {
    if (!IsDefined(at, id)) return;
    CheckKind(at, index, id);
    const Place place = PlaceOf(id);
    const bool local = place.position > scope_start_ && place.position < scope_end_;
    if (state_ != State::kOutside && !place.global && !local) {
      return Fail(at, id, "belongs to another function");
    }
    const bool may_be_later = place.kind == Kind::kLabel || place.kind == Kind::kFunction ||
                              (at.op == Op::Phi && local) || at.op == Op::GraphEntryPointARM ||
                              at.op == Op::ExtInstWithForwardRefsKHR;
    if (place.position >= position_ && !may_be_later) Fail(at, id, "is used before its definition");
  }

  void CheckCode(const Instruction& at) {
    const bool takes_only_values = CheckNesting(at);
    CheckOperands(at, [&](size_t index, Id id) {
      if (!takes_only_values || !IsValueAtHand(id)) CheckUse(at, index, id);
    });
    if (takes_only_values || fault_) return;
    if (at.op == Op::Function) {
      Expect(at, as::Function(at).function_type(), Op::TypeFunction);
      parameters_left_ = module_.Def(as::Function(at).function_type()).count - 1;
    } else if (at.op == Op::FunctionCall) {
      const Instruction type = module_.Def(module_.Def(at[0])[1]);
      if (type.op == Op::TypeFunction && type.count != at.count) {
        Fail(at, as::FunctionCall(at).function(),
             absl::StrCat("takes ", type.count - 1, " arguments, but is given ", at.count - 1));
      }
    } else if (at.op == Op::Switch) {
      Expect(at, as::Switch(at).selector(),
             module_.Def(module_.TypeOf(as::Switch(at).selector())).op == Op::TypeInt,
             "an integer");
    }
  }

  void Enter(const Instruction& at, State state) {
    state_ = state;
    function_ = at;
    blocks_ = 0;
    scope_start_ = position_;
    scope_end_ = next_scope_ < scope_ends_.size() ? scope_ends_[next_scope_++] : 0;
  }

  void EndParametersOrBlock(const Instruction& at) {
    if (state_ == State::kBlock) Fail(at, block_, "does not end with a terminator");
    if (state_ == State::kOutside || state_ == State::kGraph) FailOp(at, "is outside any function");
    if (parameters_left_ != 0) {
      Fail(function_, function_.result, "does not have as many parameters as its type");
    }
  }

  // Follows functions and blocks. Returns whether any value will do for each id operand.
  bool CheckNesting(const Instruction& at) {
    if (state_ == State::kBlock && IsOrdinary(at.op)) return true;
    switch (at.op) {
      case Op::Function:
        Enter(at, State::kParameters);
        return false;
      case Op::GraphARM:
        Enter(at, State::kGraph);
        return false;
      case Op::FunctionParameter:
        if (state_ != State::kParameters) FailOp(at, "is not at the start of a function");
        --parameters_left_;
        return true;
      case Op::Label:
        EndParametersOrBlock(at);
        state_ = State::kBlock;
        block_ = at.result;
        ++blocks_;
        return true;
      case Op::FunctionEnd:
        EndParametersOrBlock(at);
        state_ = State::kOutside;
        return true;
      case Op::GraphEndARM:
        if (state_ != State::kGraph) FailOp(at, "is outside any graph");
        state_ = State::kOutside;
        return true;
      case Op::GraphEntryPointARM:
        if (state_ != State::kOutside) FailOp(at, "is inside a function or graph");
        return false;
      case Op::Line:
        Expect(at, at[0], Op::String);
        return true;
      case Op::NoLine:
        return true;
      case Op::ExtInst:
      case Op::ExtInstWithForwardRefsKHR:
        Expect(at, at[0], Op::ExtInstImport);
        if (state_ == State::kBlock) return true;
        if (state_ == State::kOutside ? IsNonSemantic(at) : IsDebugInfo(at)) return true;
        break;
      default:
        break;
    }
    if (MustBeGlobal(at.op)) {
      FailOp(at, "comes after the first function");
    } else if (state_ == State::kGraph) {
      if (IsTerminator(at.op) || IsVariable(at.op)) FailOp(at, "is inside a graph");
    } else if (state_ != State::kBlock) {
      FailOp(at, state_ == State::kOutside ? "is outside any function" : "is outside any block");
    } else if (IsTerminator(at.op)) {
      state_ = State::kBetweenBlocks;
    } else if (IsVariable(at.op) && blocks_ != 1) {
      FailOp(at, "is not in its function's first block");
    }
    return !RequiredKind(at.op, 0);
  }

  const Module& module_;
  const Dialect dialect_;
  std::optional<Fault> fault_;
  std::vector<Place> places_;
  absl::InlinedVector<uint32_t, 16> scope_ends_;  // Of the functions and graphs.
  uint32_t position_ = 0;
  bool has_continued_struct_ = false;

  State state_ = State::kOutside;
  Instruction function_;
  size_t next_scope_ = 0;
  uint32_t scope_start_ = 0, scope_end_ = 0;
  int parameters_left_ = 0;
  uint32_t blocks_ = 0;
  Id block_ = 0;
};

}  // namespace
}  // namespace rules

std::optional<Fault> CheckStructure(const Module& module, Dialect dialect) {
  return rules::Checker(module, dialect).Run();
}

Diagnostics Report(const Module& module, const std::optional<Fault>& fault) {
  if (!fault) return {};
  Reporter reporter(module);
  reporter.Error(fault->problem, fault->at,
                 fault->subject == 0
                     ? fault->message
                     : absl::StrCat(reporter.Name(fault->subject), " ", fault->message),
                 fault->hint);
  return reporter.Finish();
}

}  // namespace qptr::ir::internal
