#include "legalize/handles.h"

#include <algorithm>
#include <vector>

#include "analyze/handle_moves.h"
#include "analyze/handle_sources.h"
#include "legalize/editing.h"
#include "legalize/handle_numbers.h"
#include "legalize/handle_uses.h"
#include "qptr/builder.h"
#include "qptr/dead_code.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

class HandleNumberer {
 public:
  HandleNumberer(Module& module, const Pointers& pointers, const HandleMoves& moves,
                 Reporter& reporter)
      : module_(module),
        pointers_(pointers),
        moves_(moves),
        reporter_(reporter),
        first_new_(module.bound()),
        builder_(module),
        shapes_(module),
        sources_(module, pointers, moves, reporter),
        numbers_(builder_, moves),
        uses_(builder_, pointers, moves, sources_, numbers_, reporter),
        is_retyped_(module.bound()) {}

  void Run() {
    // The builder adds to the globals meanwhile.
    // NOLINTNEXTLINE(modernize-loop-convert)
    for (size_t at = 0, end = module_.globals.size(); at < end; ++at) {
      const Instruction global = Retyped(Instruction(module_.globals[at]));
      module_.globals[at] = global;
    }
    builder_.Reserve();
    for (const Instruction& instruction : module_.code) {
      if (module_.Exhausted()) return;
      builder_.origin = instruction.origin;
      Rewrite(instruction);
    }
    builder_.Commit();
    if (module_.Exhausted()) return;
    std::erase_if(module_.globals,
                  [&](const Instruction& global) { return moves_.Moves(global.result); });
    numbers_.CopyNames();
    RemoveDeadValues(module_, [&](const Instruction& instruction) {
      const Id id = instruction.result;
      if (id >= first_new_) return instruction.op != Op::Function;
      const Id base = pointers_.places.Base(id);
      return moves_.Moves(id) || is_retyped_[base] || (id != base && IsDescriptor(pointers_, id)) ||
             instruction.op == Op::Undef;
    });
  }

 private:
  Instruction Retyped(const Instruction& instruction) {
    if (instruction.op != Op::QVariable) return instruction;
    const VariableOp variable(instruction);
    if (!IsLocalClass(variable.storage) || !moves_.Holds(variable.declared)) return instruction;
    is_retyped_[instruction.result] = true;
    return module_.With(module_.With(instruction, as::QVariable::kDeclaredType,
                                     numbers_.TypeFor(variable.declared)),
                        as::QVariable::kInitializer, numbers_.Of(variable.initializer));
  }

  // The parameter of a function that nothing calls has a declared type.
  void RetypeDeclaration(Id parameter) {
    const as::QDeclared declared(module_.Def(DeclaredType(module_, parameter)));
    if (declared.op != Op::QDeclared || !IsLocalClass(declared.storage_class()) ||
        !moves_.Holds(declared.pointee())) {
      return;
    }
    const Id retyped = builder_.Global(
        Op::QDeclared, 0, {Word(declared.storage_class()), numbers_.TypeFor(declared.pointee())});
    module_.Annotate(module_.Make(Op::QDeclare, 0, 0, {parameter, retyped}));
  }

  // The same instruction, on numbers.
  void EmitOnNumbers(const Instruction& instruction) {
    Operands operands(instruction.operands().begin(), instruction.operands().end());
    ForEachId(module_, instruction, [&](size_t at, Id id) { operands[at] = numbers_.Of(id); });
    builder_.EmitAs(
        numbers_.Of(instruction.result), instruction.op,
        moves_.Moves(instruction.result) ? numbers_.TypeFor(instruction.type) : instruction.type,
        operands);
  }

  // What is `offset` bytes after a pointer into descriptors, whose number is `start`.
  Id EmitNumbers(const Shape& shape, Id pointer, const Linear& start, int64_t offset) {
    if (!moves_.Holds(shape.type))
      return builder_.Load(shape.type, {.pointer = builder_.Offset(pointer, offset)});
    if (shape.IsLeaf()) {
      Linear bytes = start;
      bytes.constant += offset;
      return numbers_.OfDescriptor(shape.type, EmitQuotient(builder_, bytes, shape.size));
    }
    std::vector<Id> parts;
    for (uint32_t number = 0; number < shape.parts() && !module_.Exhausted(); ++number) {
      const Field part = shape.Part(number);
      parts.push_back(EmitNumbers(*part.shape, pointer, start, offset + part.offset));
      module_.CountGrowth(1);
    }
    return builder_.Emit(Op::CompositeConstruct, numbers_.TypeFor(shape.type), parts);
  }

  Id EmitNumberOfSource(const Instruction& made, const HandleSource& source) {
    const Id operand = as::Unary(made).operand();
    if (source.kind == HandleSource::kAddress)
      return builder_.Bitcast(builder_.WordPair(), operand);
    if (source.kind == HandleSource::kForeign) {
      if (source.type == 0) RefuseAtInterface(made);
      return builder_.Null(numbers_.TypeFor(made.type));
    }
    const uint32_t first = sources_.RangeOf(source).first;
    if (made.op == Op::Load) {
      const Id index = as::UntypedAccessChainKHR(module_.Def(operand)).indexes().front();
      return numbers_.OfDescriptor(made.type, EmitQuotient(builder_, {first, {{index, 1}}}));
    }
    const Place place = pointers_.places.Of(operand);
    const Linear start =
        Linear::Of(place.offset + int64_t{first} * module_.model.pointer_size, place.terms);
    return EmitNumbers(shapes_.Of(made.type), operand, start, 0);
  }

  void RefuseAtInterface(const Instruction& at) {
    reporter_.Error(Problem::kInexpressible, at,
                    "handles that move cannot be taken from, or given to, a type that an interface "
                    "or a specialization constant fixes",
                    "pass or load the handles one by one");
  }

  void RewriteSelect(const as::Select& select) {
    const Id first = numbers_.Of(select.object_1());
    if (select.object_1() == select.object_2()) return numbers_.Set(select.result, first);
    numbers_.Set(select.result, builder_.Select(numbers_.TypeFor(select.type), select.condition(),
                                                first, numbers_.Of(select.object_2())));
  }

  void RewriteMoving(const Instruction& instruction) {
    const Id result = instruction.result;
    if (const HandleSource* source = sources_.MadeBy(result)) {
      if (TakesMoving(instruction)) RefuseAtInterface(instruction);
      builder_.code.push_back(instruction);
      return numbers_.Set(result, EmitNumberOfSource(instruction, *source));
    }
    switch (instruction.op) {
      case Op::Select:
        return RewriteSelect(as::Select(instruction));
      case Op::CopyObject:
        return numbers_.Set(result, numbers_.Of(as::Unary(instruction).operand()));
      case Op::Image:
        return numbers_.Set(result, numbers_.FirstWord(as::Unary(instruction).operand()));
      case Op::SampledImage: {
        if (!numbers_.IsWide(instruction.type)) return;
        const as::SampledImage parts(instruction);
        return builder_.EmitAs(numbers_.Of(result), Op::CompositeConstruct, builder_.WordPair(),
                               {numbers_.Of(parts.image()), numbers_.Of(parts.sampler())});
      }
      case Op::Undef:
        if (IsConstant(module_.Def(numbers_.Of(result)).op)) return;
        [[fallthrough]];
      default:
        return EmitOnNumbers(instruction);
    }
  }

  bool TakesMoving(const Instruction& instruction) const {
    bool takes = false;
    ForEachId(module_, instruction, [&](size_t, Id id) { takes |= moves_.Moves(id); });
    return takes;
  }

  // The OpImageTexelPointer behind a pointer, if it takes its image by value.
  Instruction TexelBehind(Id pointer) const {
    const Instruction base = module_.Def(pointers_.places.Base(pointer));
    return base.op == Op::ImageTexelPointer && TakesMoving(base) ? base : Instruction();
  }

  void RewriteUser(const Instruction& user) {
    const bool is_linked_call =
        user.op == Op::FunctionCall &&
        module_.Has(as::FunctionCall(user).function(), Decoration::LinkageAttributes);
    if (user.op == Op::QStore && module_.model.pointer_size == 4 &&
        numbers_.HoldsWide(module_.TypeOf(as::QStore(user).value()))) {
      reporter_.Error(Problem::kInexpressible, user,
                      "four bytes cannot hold a sampled image that was put together, or the "
                      "address of an acceleration structure",
                      "use 8-byte pointers, or keep such handles out of memory");
    }
    if (user.op == Op::QStore || user.op == Op::CompositeExtract ||
        (user.op == Op::FunctionCall && !is_linked_call) ||
        (user.op == Op::ReturnValue && moves_.Moves(function_))) {
      return EmitOnNumbers(user);
    }
    bool is_use = !IsTerminator(user.op);
    ForEachId(module_, user, [&](size_t, Id id) {
      is_use &= !moves_.Moves(id) || IsHandleType(module_, module_.TypeOf(id));
    });
    is_use ? uses_.Emit(user) : RefuseAtInterface(user);
  }

  void Rewrite(const Instruction& instruction) {
    const Id result = instruction.result;
    if (instruction.op == Op::Function) function_ = result;
    if (instruction.op == Op::FunctionParameter) RetypeDeclaration(result);
    if (IsDebugInfo(module_, instruction)) {
      // A number would be no true picture of a handle.
      const bool shows_number =
          std::ranges::any_of(as::ExtInst(instruction).arguments(),
                              [&](Id id) { return id < first_new_ && is_retyped_[id]; });
      if (!shows_number) builder_.code.push_back(instruction);
      return;
    }
    if (instruction.op == Op::QVariable) return builder_.code.push_back(Retyped(instruction));
    if (moves_.Moves(result)) return RewriteMoving(instruction);
    if (IsPointer(module_, result) && TexelBehind(result).op != Op::Nop) return;
    if (IsAccess(module_, instruction)) {
      const Instruction texel = TexelBehind(as::PointerUse(instruction).pointer());
      if (texel.op != Op::Nop) return uses_.Emit(instruction, texel);
    }
    if (TakesMoving(instruction)) return RewriteUser(instruction);
    builder_.code.push_back(instruction);
  }

  Module& module_;
  const Pointers& pointers_;
  const HandleMoves& moves_;
  Reporter& reporter_;
  const Id first_new_;
  Builder builder_;
  Shapes shapes_;
  HandleSources sources_;
  HandleNumbers numbers_;
  HandleUses uses_;
  std::vector<bool> is_retyped_;  // By variable.
  Id function_ = 0;
};

}  // namespace

bool NumberHandles(Module& module, Analyses& analyses, Reporter& reporter) {
  const HandleMoves& moves = analyses.handle_moves();
  if (moves.any()) HandleNumberer(module, analyses.pointers(), moves, reporter).Run();
  return moves.any();
}

}  // namespace qptr::ir
