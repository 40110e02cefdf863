#include "legalize/flow.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "legalize/dispatch.h"
#include "legalize/editing.h"
#include "legalize/homes.h"
#include "qptr/builder.h"
#include "qptr/phi_edges.h"

namespace qptr::ir {
namespace {

// What stands for a logical pointer that is not derived from another.
struct Form {
  // With one target and no address, accesses need no dispatch.
  bool IsDirect() const { return targets->size() == 1 && !may_be_address; }
  const PointerTarget& target() const { return targets->front(); }

  const Targets* targets = nullptr;
  bool may_be_address = false;
  bool is_root = false;
  bool has_words = false;  // Else it is an index, or nothing at all if its offset is exact.
  bool is_accessed = false;
  uint32_t unit = 1;  // The low word counts this many bytes.
  Id type = 0;
  Id value = 0;
  Id index = 0;  // Of a direct pointer, into the offsets of its target.
};

class FlowRemover {
 public:
  FlowRemover(Module& module, const Pointers& pointers, const Provenance& provenance,
              Reporter& reporter)
      : module_(module),
        calls_(pointers.calls),
        places_(pointers.places),
        roots_(pointers.roots),
        provenance_(provenance),
        first_new_(module.bound()),
        builder_(module),
        homes_(builder_, roots_, provenance, reporter),
        dispatcher_(builder_, homes_, reporter) {}

  FlowResult Run() {
    for (const Instruction& global : module_.globals) ChooseFormOfRoot(global);
    for (const Instruction& instruction : module_.code) ChooseFormOfRoot(instruction);
    for (const Instruction& instruction : module_.code) ChooseForm(instruction);
    builder_.Reserve();
    size_t body_start = 0;
    for (size_t at = 0; at < module_.code.size() && !module_.Exhausted(); ++at) {
      const Instruction& instruction = module_.code[at];
      if (at == body_start) DefinePending();
      if (instruction.op == Op::Label) body_start = BodyStart(module_.code, at);
      builder_.origin = instruction.origin;
      phis_.Visit(instruction, [&](Id value, Id phi) { return ValueFor(value, *FormOf(phi)); });
      Rewrite(instruction);
    }
    phis_.Patch(builder_);
    builder_.Commit();
    homes_.Finish();
    UpdateFunctionTypes();
    // What is derived from a root stays, so that the root is still seen to be used.
    RemoveUnused(module_, [&](Id id) {
      return id >= first_new_ ||
             (IsPointer(module_, id) && roots_.Find(module_.Def(id)[0]) == nullptr);
    });
    result_.tags = homes_.tag_count();
    return std::move(result_);
  }

 private:
  // Null for an address.
  Form* FormOf(Id base) { return forms_.Find(base); }
  Form* FormBehind(Id pointer) { return FormOf(places_.Base(pointer)); }

  void ChooseFormOfRoot(const Instruction& instruction) {
    if (roots_.Find(instruction.result) == nullptr) return;
    forms_[instruction.result] = {.targets = &homes_.TargetsOf(provenance_.Of(instruction.result)),
                                  .is_root = true};
  }

  void ChooseForm(const Instruction& instruction) {
    if (const auto access = DecodeAccess(module_, instruction)) {
      if (Form* form = FormBehind(access->pointer)) form->is_accessed = true;
    }
    const Id result = instruction.result;
    const Origins& origins = provenance_.Of(result);
    if (!IsPointerType(module_, instruction.type) || IsDerivation(instruction.op) ||
        !origins.IsLogical() || FormOf(result) != nullptr) {
      return;
    }
    Form form{.targets = &homes_.TargetsOf(origins), .may_be_address = origins.MayBeAddress()};
    const bool is_absolute_too =
        (origins.flags & (Origins::kNull | Origins::kSmall | Origins::kNumber)) != 0;
    form.has_words = !form.IsDirect() || is_absolute_too || !IsMerge(instruction.op) ||
                     homes_.RootOf(form.target().root).is_descriptor_array;
    if (IsMerge(instruction.op)) form.unit = UnitOf(origins, *form.targets);
    form.type = form.has_words                    ? builder_.WordPair()
                : form.target().offsets.IsExact() ? 0
                                                  : builder_.Uint();
    if (form.type != 0 && instruction.op != Op::Function) {
      form.value = module_.NewId();
      module_.Define({.op = Op::Undef, .type = form.type, .result = form.value});
    }
    if (!form.has_words) form.index = form.value;
    if (instruction.op == Op::Phi && form.type != 0) phis_.Add(instruction, form.value);
    module_.RemoveAnnotations(result, [](const Instruction& annotation) {
      return annotation.op == Op::QDeclare || annotation[1] != Word(Decoration::NonUniform);
    });
    forms_[result] = form;
    result_.forms[result] = !form.IsDirect() ? PointerForm::kTagged
                            : form.has_words ? PointerForm::kWords
                            : form.type != 0 ? PointerForm::kIndex
                                             : PointerForm::kNothing;
  }

  static bool IsMerge(Op op) {
    return op == Op::Phi || op == Op::Select || op == Op::CopyObject ||
           op == Op::FunctionParameter || op == Op::FunctionCall || op == Op::Function;
  }

  // The byte offset of a logical pointer in its allocation.
  Linear OffsetOf(Id pointer) {
    const Place place = places_.Of(pointer);
    const Form& form = *FormOf(place.base);
    Linear offset = Linear::Of(place.offset, place.terms);
    if (!form.IsDirect() || (form.has_words && (form.index == 0 || !IsPlain(place.base)))) {
      offset.terms.emplace_back(builder_.Extract(builder_.Uint(), form.value, 0), form.unit);
      return offset;
    }
    offset.constant += form.target().offsets.anchor;
    if (form.index != 0) offset.terms.emplace_back(form.index, form.target().offsets.stride);
    return offset;
  }

  // Whether a pointer can only be into one allocation, so that its offset identifies it.
  bool IsPlain(Id pointer) {
    const Form* form = FormBehind(pointer);
    const uint8_t flags = provenance_.Of(pointer).flags;
    return form != nullptr && form->IsDirect() &&
           (flags & (Origins::kNull | Origins::kSmall)) == 0 &&
           !homes_.RootOf(form->target().root).is_descriptor_array;
  }

  Id WordsOf(Id pointer, uint32_t unit = 1) {
    const Place place = places_.Of(pointer);
    const Form* form = FormOf(place.base);
    if (form == nullptr) {
      const bool is_null = provenance_.Of(pointer).flags == Origins::kNull &&
                           IsConstantNull(place.base) && places_.IsBase(pointer);
      return is_null ? builder_.Null(builder_.WordPair()) : builder_.ToWordPair(pointer);
    }
    if (form->has_words && form->unit == unit && places_.IsBase(pointer)) return form->value;
    if (form->may_be_address) {
      return builder_.ToWordPair(Rederive(builder_, place, builder_.FromAddress(form->value),
                                          [](Id same) { return same; }));
    }
    const Id offset = EmitQuotient(builder_, OffsetOf(pointer), unit);
    if (form->has_words)
      return builder_.Emit(Op::CompositeInsert, builder_.WordPair(), {offset, form->value, 0});
    const Id tag = homes_.EmitTag(form->target().root, place);
    const bool is_constant = ConstantValue(module_, offset) && ConstantValue(module_, tag);
    return is_constant ? builder_.Global(Op::ConstantComposite, builder_.WordPair(), {offset, tag})
                       : builder_.Emit(Op::CompositeConstruct, builder_.WordPair(), {offset, tag});
  }

  bool IsConstantNull(Id pointer) const {
    const Instruction definition = module_.Def(pointer);
    return definition.op == Op::QFromAddress && ConstantValue(module_, definition[0]) == 0;
  }

  // `pointer` in the form of one that it flows into.
  Id ValueFor(Id pointer, const Form& to) {
    if (to.has_words) return WordsOf(pointer, to.unit);
    if (FormBehind(pointer) == nullptr) return builder_.Constant(0);  // It is undefined.
    Linear distance = OffsetOf(pointer);
    distance.constant -= to.target().offsets.anchor;
    return EmitQuotient(builder_, distance, to.target().offsets.stride);
  }

  // `pointer` as a quasi-pointer that only carries its two words.
  Id Carried(Id pointer, const Instruction& at) {
    homes_.CheckPackable(provenance_.Of(pointer), at);
    return homes_.Pack(WordsOf(pointer));
  }

  // Makes a direct pointer one that is derived from its root again.
  void Define(const Instruction& definition) {
    Form& form = *FormOf(definition.result);
    if (!form.IsDirect()) return;
    const PointerTarget& target = form.target();
    if (!form.is_accessed) return;
    // Only a variable is sure to be defined on every way here, if the pointer may be null.
    const bool may_precede_root = form.has_words && module_.Def(target.root).op != Op::QVariable &&
                                  module_.Def(target.root).op != Op::FunctionParameter;
    homes_.Reach(target.root, may_precede_root ? 0 : function_, definition);
    const Id pointer = form.has_words
                           ? homes_.EmitPointer(target, form.value, form.unit, form.index)
                           : homes_.EmitPointer(target.root, target.offsets, form.index);
    builder_.EmitAs(definition.result, Op::QOffset, definition.type, {pointer, 0, 0});
  }

  void DefinePending() {
    for (const Instruction& definition : pending_) Define(definition);
    pending_.clear();
  }

  void RewriteCall(const Instruction& call) {
    Operands operands = {call[0]};
    for (size_t operand = 1; operand < call.count; ++operand) {
      const Form* form = FormOf(calls_.Parameter(call, operand));
      if (form == nullptr || form->is_root) {
        operands.push_back(call[operand]);
      } else if (form->type != 0) {
        operands.push_back(ValueFor(call[operand], *form));
      }
    }
    const Form* form = FormOf(call.result);
    if (form == nullptr) return builder_.EmitAs(call.result, call.op, call.type, operands);
    const bool is_void = form->type == 0;
    builder_.EmitAs(is_void ? module_.NewId() : form->value, call.op,
                    is_void ? builder_.Void() : form->type, operands);
    Define(call);
  }

  void RewriteComparison(const Instruction& comparison) {
    const bool is_equal = comparison.op == Op::PtrEqual;
    const Op op = is_equal ? Op::IEqual : Op::INotEqual;
    if (IsPlain(comparison[0]) && IsPlain(comparison[1]) &&
        FormBehind(comparison[0])->target().root == FormBehind(comparison[1])->target().root) {
      Linear left = OffsetOf(comparison[0]);
      Linear right = OffsetOf(comparison[1]);
      right.constant -= std::exchange(left.constant, 0);
      int64_t unit = right.constant;
      for (const Linear* side : {&left, &right}) {
        for (const auto& term : side->terms) unit = std::gcd(unit, term.second);
      }
      unit = std::max<int64_t>(std::abs(unit), 1);
      const Id first = EmitQuotient(builder_, left, unit, true);
      return builder_.EmitAs(comparison.result, op, comparison.type,
                             {first, EmitQuotient(builder_, right, unit, true)});
    }
    const Id first = WordsOf(comparison[0]);
    const Id both =
        builder_.Emit(op, builder_.Vector(builder_.Bool(), 2), {first, WordsOf(comparison[1])});
    builder_.EmitAs(comparison.result, is_equal ? Op::All : Op::Any, comparison.type, {both});
  }

  void RewriteDifference(const Instruction& difference) {
    const Form* left = FormBehind(difference[0]);
    const Form* right = FormBehind(difference[1]);
    if (left == nullptr || right == nullptr || left->may_be_address || right->may_be_address) {
      const Id first = builder_.FromAddress(WordsOf(difference[0]));
      return builder_.EmitAs(difference.result, difference.op, difference.type,
                             {first, builder_.FromAddress(WordsOf(difference[1])), difference[2]});
    }
    Linear bytes = OffsetOf(difference[0]);
    bytes.Add(OffsetOf(difference[1]), -1);
    const Id count = EmitQuotient(builder_, bytes, std::max(difference[2], 1U), true);
    builder_.Rename(builder_.Resize(difference.type, count, true), difference.result);
  }

  // Accesses, composites and the rest: pointer operands become carried words.
  void RewriteUser(Instruction instruction) {
    const Instruction original = instruction;
    Operands carried;
    ForEachPointerValue(module_, original, [&](size_t operand) {
      if (FormBehind(original[operand]) == nullptr) return;
      if (carried.empty()) carried.assign(original.words, original.words + original.count);
      carried[operand] = Carried(original[operand], original);
    });
    if (!carried.empty())
      instruction =
          module_.Make(original.op, original.type, original.result, carried, original.origin);
    Form* form = FormOf(instruction.result);
    const bool is_unpacked = form != nullptr && !form->is_root;
    if (is_unpacked) {
      instruction.result = module_.NewId();
      module_.Define(instruction);
    }
    std::optional<size_t> dispatched;
    bool is_undefined = false;
    const bool is_access = IsAccess(module_, instruction);
    ForEachId(module_, instruction, [&](size_t operand, Id id) {
      if (is_access ? operand != 0 : module_.Def(id).op != Op::QTyped) return;
      const Form* through = FormBehind(id);
      if (through != nullptr && !through->IsDirect()) dispatched = operand;
      is_undefined |= through == nullptr && is_access && !provenance_.Of(id).MayBeAddress();
    });
    if (dispatched) {
      const Id pointer = instruction[*dispatched];
      const Origins& origins = provenance_.Of(pointer);
      dispatcher_.Emit(instruction, *dispatched, origins,
                       WordsOf(pointer, UnitOf(origins, homes_.TargetsOf(origins))));
    } else if (is_undefined) {
      EmitNoAccess(builder_, instruction);
    } else {
      builder_.code.push_back(instruction);
    }
    if (!is_unpacked) return;
    homes_.CheckPackable(provenance_.Of(original.result), original);
    builder_.Rename(homes_.Unpack(instruction.result), form->value);
    Define(original);
  }

  void Rewrite(const Instruction& instruction) {
    const Form* form = FormOf(instruction.result);
    if (form != nullptr && form->is_root) form = nullptr;
    if (IsDerivation(instruction.op)) {
      const Form* base = FormBehind(instruction.result);
      if (base == nullptr || base->is_root || (base->IsDirect() && base->is_accessed))
        builder_.code.push_back(instruction);
      return;
    }
    switch (instruction.op) {
      case Op::Function:
        function_ = instruction.result;
        pending_.clear();
        if (form == nullptr) break;
        return builder_.EmitAs(function_, instruction.op,
                               form->type != 0 ? form->type : builder_.Void(),
                               instruction.operands());
      case Op::FunctionParameter:
      case Op::Phi:
        if (form == nullptr) break;
        if (form->type != 0)
          builder_.EmitAs(form->value, instruction.op, form->type, instruction.operands());
        return pending_.push_back(instruction);
      case Op::Select:
      case Op::CopyObject:
        if (form == nullptr) break;
        if (form->type != 0) {
          const Id first = ValueFor(instruction[instruction.op == Op::Select ? 1 : 0], *form);
          builder_.Rename(instruction.op == Op::Select
                              ? builder_.Select(form->type, instruction[0], first,
                                                ValueFor(instruction[2], *form))
                              : first,
                          form->value);
        }
        return Define(instruction);
      case Op::FunctionCall:
        return RewriteCall(instruction);
      case Op::ReturnValue:
        form = FormOf(function_);
        if (form == nullptr) break;
        if (form->type == 0) return builder_.EmitAs(0, Op::Return, 0, {});
        return builder_.EmitAs(0, Op::ReturnValue, 0, {ValueFor(instruction[0], *form)});
      case Op::PtrEqual:
      case Op::PtrNotEqual:
      case Op::QDifference:
        if (FormBehind(instruction[0]) == nullptr && FormBehind(instruction[1]) == nullptr) break;
        return instruction.op == Op::QDifference ? RewriteDifference(instruction)
                                                 : RewriteComparison(instruction);
      default:
        return RewriteUser(instruction);
    }
    builder_.code.push_back(instruction);
  }

  void UpdateFunctionTypes() {
    for (size_t at = 0; at < module_.code.size(); ++at) {
      Instruction& function = module_.code[at];
      if (function.op != Op::Function) continue;
      Operands signature = {function.type};
      for (size_t next = at + 1; next < module_.code.size() && module_.code[next].op != Op::Label &&
                                 module_.code[next].op != Op::FunctionEnd;
           ++next) {
        if (module_.code[next].op == Op::FunctionParameter)
          signature.push_back(module_.code[next].type);
      }
      function = module_.With(function, 1, builder_.Global(Op::TypeFunction, 0, signature));
    }
  }

  Module& module_;
  const CallGraph& calls_;
  const Places& places_;
  const Roots& roots_;
  const Provenance& provenance_;
  const Id first_new_;
  Builder builder_;
  Homes homes_;
  Dispatcher dispatcher_;
  PhiEdges phis_;
  IdMap<Form> forms_;
  FlowResult result_;
  std::vector<Instruction> pending_;  // Phis and parameters, to be defined where code may stand.
  Id function_ = 0;
};

}  // namespace

FlowResult RemovePointerFlow(Module& module, const Pointers& pointers, const Provenance& provenance,
                             Reporter& reporter) {
  return FlowRemover(module, pointers, provenance, reporter).Run();
}

}  // namespace qptr::ir
