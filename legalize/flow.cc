#include "legalize/flow.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "legalize/buffer_arrays.h"
#include "legalize/code_cursor.h"
#include "legalize/dispatch.h"
#include "legalize/distances.h"
#include "legalize/editing.h"
#include "legalize/encodings.h"
#include "legalize/flow_sites.h"
#include "legalize/homes.h"
#include "legalize/tags.h"
#include "qptr/builder.h"
#include "qptr/dead_code.h"
#include "qptr/named_operands.h"
#include "qptr/phi_edges.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

// A step on null takes the targets of its index, or becomes an address. Such a result is made from
// its bits, so that every derived pointer keeps to its base. Says whether there were any.
bool RestartStepsOnNull(Module& module, const Provenance& provenance) {
  const auto leaves_base = [&](const Instruction& step) {
    if (step.op != Op::QStep && step.op != Op::QIndex) return false;
    const Origins& base = provenance.Of(as::QStep(step).base());
    const Origins& result = provenance.Of(step.result);
    if (!result.IsLogical() || (!base.Has(Origins::kNull) && !base.Has(Origins::kSmall)))
      return false;
    return (result.Has(Origins::kBlurred) && provenance.Of(as::QStep(step).index()).IsLogical()) ||
           result.Has(Origins::kNumber) != base.Has(Origins::kNumber);
  };
  if (std::ranges::none_of(PositionsOf<Op::QStep, Op::QIndex>(module.code), leaves_base,
                           [&](uint32_t at) { return module.code[at]; })) {
    return false;
  }
  Builder builder(module);
  builder.Reserve();
  for (const Instruction& step : module.code) {
    builder.origin = step.origin;
    if (leaves_base(step)) {
      const Id moved =
          builder.Step(as::QStep(step).base(), as::QStep(step).index(), as::QStep(step).stride());
      builder.EmitAs(step.result, Op::QFromAddress, step.type, {builder.ToWordPair(moved)});
    } else {
      builder.code.push_back(step);
    }
  }
  builder.Commit();
  return true;
}

PointerForm FormOf(const Encoding& encoding) {
  if (!encoding.target) return PointerForm::kTagged;
  if (encoding.HasWords()) return PointerForm::kWords;
  return encoding.kind == Encoding::kIndex ? PointerForm::kIndex : PointerForm::kNothing;
}

class FlowRemover {
 public:
  FlowRemover(Module& module, const Target& target, const Pointers& pointers, const Places& places,
              const Provenance& provenance, Reporter& reporter)
      : module_(module),
        calls_(pointers.calls),
        places_(places),
        roots_(pointers.roots),
        provenance_(provenance),
        first_new_(module.bound()),
        checks_bounds_(target.checks_bounds),
        builder_(module),
        homes_(builder_, roots_, places, provenance, reporter),
        arrays_(module, places, roots_, provenance),
        tags_(builder_, provenance, homes_, arrays_, reporter),
        encodings_(builder_, places, provenance, homes_, arrays_, tags_, checks_bounds_),
        distances_(builder_, places, encodings_),
        dispatcher_(builder_, provenance.crowds(), homes_, arrays_, tags_, reporter) {}

  FlowResult Run() {
    encodings_.AddRoots(roots_);
    const Positions sites = FindFlowSites(module_, roots_, provenance_);
    for (const uint32_t at : FetchedAhead(module_, sites)) Choose(module_.code[at]);

    builder_.Reserve();
    for (const uint32_t at : FetchedAhead(module_, sites)) {
      if (module_.Exhausted()) break;
      const Instruction& instruction = cursor_.Take(at);
      phis_.Visit(instruction,
                  [&](Id value, Id phi) { return encodings_.As(value, *encodings_.Of(phi)); });
      Rewrite(instruction);
    }
    if (!module_.Exhausted()) cursor_.PassOnRest();
    phis_.Patch(builder_);
    builder_.Commit();
    homes_.Finish();
    std::erase_if(module_.globals,
                  [](const Instruction& global) { return global.op == Op::QHolds; });
    MatchFunctionTypes(builder_);
    // What is derived from a root stays, so that the root is still seen to be used.
    RemoveUnused(module_, [&](Id id) {
      return id >= first_new_ || distances_.IsBypassed(id) ||
             (IsPointer(module_, id) && roots_.Find(module_.Def(id)[0]) == nullptr);
    });
    result_.tags = tags_.count();
    return std::move(result_);
  }

 private:
  // Null for a root, and for a pointer with no target.
  Encoding* Replacement(Id pointer) {
    Encoding* encoding = encodings_.Of(pointer);
    return encoding != nullptr && encoding->kind != Encoding::kRoot ? encoding : nullptr;
  }

  void Choose(const Instruction& instruction) {
    if (IsAccess(module_, instruction)) {
      if (Encoding* base = encodings_.Behind(as::PointerUse(instruction).pointer()))
        base->is_accessed = true;
    }
    const Id result = instruction.result;
    if (!IsPointerType(module_, instruction.type) || IsDerivation(instruction.op) ||
        !provenance_.Of(result).IsLogical() || encodings_.Of(result) != nullptr) {
      return;
    }
    const Encoding& encoding = encodings_.Choose(instruction);
    if (instruction.op == Op::Phi && encoding.type != 0) phis_.Add(instruction, encoding.value);
    module_.RemoveAnnotations(result, [](const Instruction& annotation) {
      return annotation.op == Op::QDeclare ||
             as::Decorate(annotation).decoration() != Decoration::NonUniform;
    });
    result_.forms[result] = FormOf(encoding);
  }

  // Makes a pointer with one target one that is derived from its root again.
  void Define(const Instruction& definition) {
    Encoding& encoding = *encodings_.Of(definition.result);
    if (!encoding.target || !encoding.is_accessed) return;
    const auto& [root, offsets] = *encoding.target;
    // Only a variable is sure to be defined on every way here, if the pointer may be null.
    const bool may_precede_root = encoding.HasWords() && module_.Def(root).op != Op::QVariable &&
                                  module_.Def(root).op != Op::FunctionParameter;
    homes_.Reach(root, may_precede_root ? 0 : function_, definition);
    const Id start = tags_.EmitStart(root, provenance_.Of(definition.result), encoding.value);
    const Id pointer = encoding.HasWords() ? tags_.EmitPointer(start, offsets, encoding.value,
                                                               encoding.unit, encoding.index)
                                           : tags_.EmitPointer(start, offsets, encoding.index);
    builder_.EmitAs(definition.result, Op::QOffset, definition.type, {pointer, 0, 0});
  }

  // Other calls of the function give logical pointers, but this one is known to give a number.
  void EmitCallWithoutTargets(const Instruction& call, Words operands, const Encoding& returned) {
    const Id words = module_.NewId();
    builder_.EmitAs(words, call.op, returned.type != 0 ? returned.type : builder_.Void(), operands);
    if (returned.kind != Encoding::kFlat)  // It was never set.
      return builder_.EmitAs(call.result, Op::Undef, call.type, {});
    const bool is_number = provenance_.Of(call.result).Has(Origins::kNumber);
    builder_.DefineAs(call.result, is_number ? builder_.FromAddress(words) : tags_.Pack(words));
  }

  void RewriteCall(const Instruction& call) {
    Operands operands = {as::FunctionCall(call).function()};
    for (size_t operand = 1; operand < call.count; ++operand) {
      const Encoding* parameter = Replacement(calls_.Parameter(call, operand));
      if (parameter == nullptr) {
        operands.push_back(call[operand]);
      } else if (parameter->type != 0) {
        operands.push_back(encodings_.As(call[operand], *parameter));
      }
    }
    const Encoding* encoding = Replacement(call.result);
    const Encoding* returned = Replacement(as::FunctionCall(call).function());
    if (returned != nullptr && encodings_.Of(call.result) == nullptr)
      return EmitCallWithoutTargets(call, operands, *returned);
    if (encoding == nullptr) return builder_.EmitAs(call.result, call.op, call.type, operands);
    const bool is_void = encoding->type == 0;
    builder_.EmitAs(is_void ? module_.NewId() : encoding->value, call.op,
                    is_void ? builder_.Void() : encoding->type, operands);
    Define(call);
  }

  void RewriteChoice(const Instruction& choice, const Encoding& encoding) {
    if (encoding.type != 0) {
      Id value = encodings_.As(choice[choice.op == Op::Select ? 1 : 0], encoding);
      if (choice.op == Op::Select)
        value = builder_.Select(encoding.type, as::Select(choice).condition(), value,
                                encodings_.As(as::Select(choice).object_2(), encoding));
      builder_.DefineAs(encoding.value, value);
    }
    Define(choice);
  }

  // The instruction with each logical pointer that it takes as a value made a carrier of its bits.
  Instruction WithCarriers(const Instruction& user) {
    Operands operands;
    ForEachPointerValue(module_, user, [&](size_t operand) {
      if (encodings_.Behind(user[operand]) == nullptr) return;
      if (operands.empty()) operands.assign(user.operands().begin(), user.operands().end());
      tags_.CheckPackable(provenance_.Of(user[operand]), user);
      operands[operand] = encodings_.Carried(user[operand]);
    });
    if (operands.empty()) return user;
    return module_.Make(user.op, user.type, user.result, operands, user.origin);
  }

  // A wild pointer may come back to its target by a long step. The offsets on the way then add up
  // only as bytes, so the access starts from their sum.
  Instruction FromSumOfOffsets(const Instruction& access) {
    const Id pointer = as::PointerUse(access).pointer();
    if (!provenance_.Of(places_.Base(pointer)).IsWild()) return access;
    const Place place = places_.Of(pointer);
    const bool may_be_long = std::ranges::any_of(place.terms, &Term::is_step) ||
                             place.offset != static_cast<int32_t>(place.offset);
    if (!may_be_long) return access;
    const Origins& origins = provenance_.Of(pointer);
    const auto [root, offsets] = homes_.TargetsOf(origins).front();
    const Id words = encodings_.Flat(pointer);
    Id index = 0;
    return module_.With(
        access, as::PointerUse::kPointer,
        tags_.EmitPointer(tags_.EmitStart(root, origins, words), offsets, words, 1, index));
  }

  // Emits an instruction that may go through a pointer, with a dispatch if that needs one.
  void EmitUser(const Instruction& user) {
    std::optional<size_t> dispatched;
    const bool is_access = IsAccess(module_, user);
    const auto reach = [&](size_t operand) {
      const Encoding* base = encodings_.Behind(user[operand]);
      if (base != nullptr && !base->target) dispatched = operand;
    };
    if (is_access) {
      reach(as::PointerUse::kPointer);
    } else {
      ForEachId(module_, user, [&](size_t operand, Id id) {
        if (module_.Def(id).op == Op::QTyped) reach(operand);
      });
    }
    if (dispatched) {
      uint32_t unit = 1;
      const Id words = encodings_.ForAccess(user[*dispatched], unit);
      dispatcher_.Emit(user, {*dispatched, provenance_.Of(user[*dispatched]), words, unit});
    } else if (is_access && encodings_.Behind(as::PointerUse(user).pointer()) != nullptr) {
      const Instruction access = FromSumOfOffsets(user);
      builder_.code.push_back(access);
    } else if (is_access && !provenance_.Of(as::PointerUse(user).pointer()).MayBeAddress()) {
      EmitNoAccess(builder_, user);
    } else {
      builder_.code.push_back(user);
    }
  }

  // Accesses, composites, conversions and the rest, which see a pointer only as its bits.
  void RewriteUser(const Instruction& original) {
    Instruction user = WithCarriers(original);
    const Encoding* encoding = Replacement(original.result);
    if (encoding == nullptr) return EmitUser(user);
    user.result = module_.NewId();
    module_.Define(user);
    EmitUser(user);
    tags_.CheckPackable(provenance_.Of(original.result), original);
    builder_.DefineAs(encoding->value, encodings_.Uncarried(user.result, original.result));
    Define(original);
  }

  void Rewrite(const Instruction& instruction) {
    if (IsDerivation(instruction.op)) {
      const Encoding* base = encodings_.Behind(instruction.result);
      if (base == nullptr || base->kind == Encoding::kRoot || (base->target && base->is_accessed))
        builder_.code.push_back(instruction);
      return;
    }
    const Encoding* encoding = Replacement(instruction.result);
    switch (instruction.op) {
      case Op::Function:
        function_ = instruction.result;
        if (encoding == nullptr) break;
        return builder_.EmitAs(function_, instruction.op,
                               encoding->type != 0 ? encoding->type : builder_.Void(),
                               instruction.operands());
      case Op::FunctionParameter:
      case Op::Phi:
        if (encoding == nullptr) break;
        if (encoding->type != 0)
          builder_.EmitAs(encoding->value, instruction.op, encoding->type, instruction.operands());
        return cursor_.FollowUp();
      case Op::Select:
      case Op::CopyObject:
        if (encoding == nullptr) break;
        return RewriteChoice(instruction, *encoding);
      case Op::FunctionCall:
        return RewriteCall(instruction);
      case Op::ReturnValue:
        encoding = Replacement(function_);
        if (encoding == nullptr) break;
        if (encoding->type == 0) return builder_.EmitAs(0, Op::Return, 0, {});
        return builder_.EmitAs(0, Op::ReturnValue, 0,
                               {encodings_.As(as::ReturnValue(instruction).value(), *encoding)});
      case Op::PtrEqual:
      case Op::PtrNotEqual:
      case Op::QDifference:
        if (!encodings_.Behind(as::Binary(instruction).left()) &&
            !encodings_.Behind(as::Binary(instruction).right()))
          break;
        return builder_.DefineAs(instruction.result, instruction.op == Op::QDifference
                                                         ? encodings_.Subtract(instruction)
                                                         : encodings_.Compare(instruction));
      default:
        if (!checks_bounds_ && distances_.Rewrite(instruction)) return;
        return RewriteUser(instruction);
    }
    builder_.code.push_back(instruction);
  }

  Module& module_;
  const CallGraph& calls_;
  const Places& places_;
  const Roots& roots_;
  const Provenance& provenance_;
  const Id first_new_;
  const bool checks_bounds_;
  Builder builder_;
  Homes homes_;
  const BufferArrays arrays_;
  Tags tags_;
  Encodings encodings_;
  Distances distances_;
  Dispatcher dispatcher_;
  PhiEdges phis_;
  FlowResult result_;
  CodeCursor cursor_{builder_, [this](const Instruction& definition) { Define(definition); }};
  Id function_ = 0;
};

}  // namespace

FlowResult RemovePointerFlow(Module& module, const Target& target, const Pointers& pointers,
                             const Provenance& provenance, Reporter& reporter) {
  if (!provenance.is_solved()) {
    module.CountGrowth(module.GrowthLimit() + 1);
    return {};
  }
  std::optional<Places> restarted;
  if (RestartStepsOnNull(module, provenance)) restarted.emplace(module);
  return FlowRemover(module, target, pointers, restarted ? *restarted : pointers.places, provenance,
                     reporter)
      .Run();
}

}  // namespace qptr::ir
