#include "simplify/texels.h"

#include <algorithm>
#include <array>
#include <vector>

#include "analyze/handle_moves.h"
#include "analyze/leaves.h"
#include "qptr/builder.h"
#include "qptr/dead_code.h"
#include "qptr/disjoint_sets.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

bool TakeImagesByValue(Module& module, const Pointers& pointers) {
  std::vector<bool> flows(module.bound());
  for (const Instruction& user : module.code) {
    ForEachPointerValue(module, user,
                        [&](size_t operand) { flows[pointers.places.Base(user[operand])] = true; });
  }
  Builder builder(module);
  for (Instruction instruction : module.code) {
    const as::QTyped image(module.Def(as::Unary(instruction).operand()));
    if (instruction.op == Op::ImageTexelPointer && image.op == Op::QTyped &&
        IsHandleType(module, image.pointee()) &&
        (flows[instruction.result] || !IsDescriptor(pointers, image.pointer()))) {
      builder.origin = instruction.origin;
      const Id value = builder.Load(image.pointee(), {.pointer = image.pointer()});
      if (module.Has(instruction.result, Decoration::NonUniform))
        module.Decorate(value, Decoration::NonUniform);
      instruction = module.With(instruction, as::ImageTexelPointer::kImage, value);
    }
    builder.code.push_back(instruction);
  }
  if (builder.code.size() == module.code.size()) return false;
  builder.Commit();
  RemoveDeadValues(module, [](const Instruction& unused) { return unused.op == Op::QTyped; });
  return true;
}

// Whether two types are the same, but for the signs of their integers.
bool HaveSameBits(const Module& module, Id first, Id second) {
  const as::TypeVector a(module.Def(first));
  const as::TypeVector b(module.Def(second));
  const bool are_vectors = a.op == Op::TypeVector && b.op == Op::TypeVector &&
                           a.component_count() == b.component_count();
  const as::TypeInt x(module.Def(are_vectors ? a.component_type() : first));
  const as::TypeInt y(module.Def(are_vectors ? b.component_type() : second));
  return first == second || (x.op == Op::TypeInt && y.op == Op::TypeInt && x.width() == y.width());
}

// A web is the pointers that are joined by phis, selects, copies, calls and returns.
class TexelSplitter {
 public:
  explicit TexelSplitter(Module& module) : module_(module), calls_(module), builder_(module) {}

  bool Run() {
    for (const Instruction& global : module_.globals) Join(global);
    for (const Instruction& instruction : module_.code) Join(instruction);
    for (const Instruction& instruction : module_.code) Describe(instruction);
    for (const Instruction& instruction : module_.code) {
      const Web* web = webs_.Find(sets_.Find(instruction.result));
      if (web != nullptr && web->flows && IsSplit(instruction.result))
        split_[instruction.result] = *web;
    }
    if (split_.empty()) return false;
    builder_.Reserve();
    for (const Instruction& instruction : module_.code) Rewrite(instruction);
    builder_.Commit();
    MatchFunctionTypes(builder_);
    return true;
  }

 private:
  // The sets of all that is anything else, or is used as anything else, have this in them.
  static constexpr Id kOther = 0;

  struct Web {
    std::array<Id, 3> parts = {};  // The types of one source's operands.
    Id declared = 0;
    bool flows = false;
  };

  bool IsSplit(Id value) const {
    return sets_.Find(value) != sets_.Find(kOther) &&
           webs_.ValueOr(sets_.Find(value)).declared != 0;
  }

  bool IsNothing(const Instruction& pointer) const {
    return pointer.op == Op::Undef || (pointer.op == Op::QFromAddress &&
                                       ConstantValue(module_, as::Unary(pointer).operand()) == 0);
  }

  static bool IsCopy(const Instruction& instruction) {
    return instruction.op == Op::Phi || instruction.op == Op::Select ||
           instruction.op == Op::CopyObject ||
           (instruction.op == Op::QOffset && OffsetOperand(instruction) == 0);
  }

  void Join(const Instruction& instruction) {
    const Op op = instruction.op;
    const Id result = instruction.result;
    if (op == Op::Function) function_ = result;
    if (IsDebugInfo(module_, instruction)) return;
    ForEachId(module_, instruction, [&](size_t operand, Id id) {
      if (!IsPointer(module_, id) || (IsAtomic(op) && operand == as::PointerUse::kPointer)) return;
      sets_.Join(id, IsCopy(instruction)      ? result
                     : op == Op::ReturnValue  ? function_
                     : op == Op::FunctionCall ? calls_.Parameter(instruction, operand)
                                              : kOther);
    });
    if (!IsPointerType(module_, instruction.type)) return;
    if (op == Op::FunctionCall) return sets_.Join(result, as::FunctionCall(instruction).function());
    const bool is_known =
        op == Op::Function || op == Op::FunctionParameter
            ? !module_.Has(function_, Decoration::LinkageAttributes)
            : IsCopy(instruction) || IsNothing(instruction) ||
                  (op == Op::ImageTexelPointer &&
                   !IsPointer(module_, as::ImageTexelPointer(instruction).image()));
    if (!is_known) sets_.Join(result, kOther);
  }

  void Describe(const Instruction& instruction) {
    const Id set = sets_.Find(instruction.result);
    if (!IsPointerType(module_, instruction.type) || set == sets_.Find(kOther)) return;
    Web& web = webs_[set];
    if (instruction.op != Op::ImageTexelPointer) {
      web.flows |= instruction.op != Op::QOffset;
      return;
    }
    const as::ImageTexelPointer texel(instruction);
    const std::array parts = {module_.TypeOf(texel.image()), module_.TypeOf(texel.coordinate()),
                              module_.TypeOf(texel.sample())};
    const auto agree = [&](Id a, Id b) { return HaveSameBits(module_, a, b); };
    if (web.declared != 0 && !std::ranges::equal(web.parts, parts, agree))
      return sets_.Join(kOther, set);
    web.parts = parts;
    web.declared = DeclaredType(module_, texel.result);
  }

  void RewriteAtomic(const Instruction& atomic, Id record, const Web& web) {
    Operands parts;
    for (uint32_t part = 0; part < web.parts.size(); ++part)
      parts.push_back(builder_.Extract(web.parts[part], record, part));
    // An image with one sample wants a constant.
    if (as::TypeImage(module_.Def(web.parts.front())).ms() == 0)
      parts.back() = builder_.Constant(web.parts.back(), 0);
    const Id texel = builder_.Emit(Op::ImageTexelPointer, builder_.Pointer(), parts);
    module_.Annotate(module_.Make(Op::QDeclare, 0, 0, {texel, web.declared}));
    builder_.code.push_back(module_.With(atomic, as::PointerUse::kPointer, texel));
  }

  // Before SPIR-V 1.4, no select takes a struct.
  void RewriteSelect(const as::Select& select, Id type, const Web& web) {
    Operands parts;
    for (uint32_t part = 0; part < web.parts.size(); ++part) {
      const Id first = builder_.Extract(web.parts[part], select.object_1(), part);
      const Id second = builder_.Extract(web.parts[part], select.object_2(), part);
      parts.push_back(builder_.Select(web.parts[part], select.condition(), first, second));
    }
    builder_.EmitAs(select.result, Op::CompositeConstruct, type, parts);
  }

  void Rewrite(const Instruction& instruction) {
    builder_.origin = instruction.origin;
    const Id first = as::Unary(instruction).operand();
    if (IsAtomic(instruction.op) && split_.contains(first))
      return RewriteAtomic(instruction, first, split_[first]);
    const Id result = instruction.result;
    const Web* web = split_.Find(result);
    if (web == nullptr) return builder_.code.push_back(instruction);
    const Id type = builder_.Global(Op::TypeStruct, 0, web->parts);
    module_.RemoveAnnotations(result, [](const Instruction& annotation) {
      return annotation.op != Op::Decorate ||
             as::Decorate(annotation).decoration() != Decoration::NonUniform;
    });
    if (IsNothing(instruction)) return builder_.EmitAs(result, Op::Undef, type, {});
    if (instruction.op == Op::QOffset)
      return builder_.EmitAs(result, Op::CopyObject, type, {first});
    if (instruction.op == Op::Select) return RewriteSelect(as::Select(instruction), type, *web);
    if (instruction.op != Op::ImageTexelPointer)
      return builder_.EmitAs(result, instruction.op, type, instruction.operands());
    Operands parts;
    for (uint32_t part = 0; part < web->parts.size(); ++part)
      parts.push_back(builder_.Bitcast(web->parts[part], instruction[part]));
    builder_.EmitAs(result, Op::CompositeConstruct, type, parts);
  }

  Module& module_;
  const CallGraph calls_;
  Builder builder_;
  DisjointSets sets_;
  IdMap<Web> webs_;   // By set.
  IdMap<Web> split_;  // By pointer.
  Id function_ = 0;
};

}  // namespace

bool SplitTexelPointers(Module& module, Analyses& analyses) {
  const auto is_of_texels = [](const Instruction& type) {
    return type.op == Op::QDeclared && as::QDeclared(type).storage_class() == StorageClass::Image;
  };
  if (std::ranges::none_of(module.globals, is_of_texels)) return false;
  const Pointers& pointers = analyses.pointers();
  const auto is_texel = [](const Root& root) { return root.storage == StorageClass::Image; };
  if (std::ranges::none_of(pointers.roots.all(), is_texel)) return false;
  const bool flows = pointers.roots.any_flows();
  const bool has_changed = TakeImagesByValue(module, pointers);
  return (flows && TexelSplitter(module).Run()) || has_changed;
}

}  // namespace qptr::ir
