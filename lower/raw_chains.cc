#include "lower/raw_chains.h"

#include <vector>

#include "lower/chain_operands.h"
#include "lower/variables.h"
#include "qptr/grammar.h"

namespace qptr::ir {

void RawChains::Choose(const PointerGraph& graph) {
  const Module& module = lowering_.module;
  const PointerTypes& types = lowering_.types;
  std::vector<bool> has_other_use(module.bound());
  for (const Instruction& user : module.code) {
    if (IsDebugInfo(module, user)) continue;
    const Id accessed = user.op == Op::Load    ? user.type
                        : user.op == Op::Store ? module.TypeOf(as::Store(user).object())
                                               : 0;
    ForEachId(module, user, [&](size_t operand, Id id) {
      const bool is_plain =
          operand == as::PointerUse::kPointer && accessed != 0 && accessed == types.Pointee(id);
      if (!is_plain && types.IsPointer(id)) has_other_use[id] = true;
    });
  }
  IdMap<Id> derived_from;  // The variable of a pointer that has not flowed.
  const auto variable_of = [&](Id pointer) {
    const Op op = module.Def(pointer).op;
    return op == Op::Variable || op == Op::UntypedVariableKHR ? pointer
                                                              : derived_from.ValueOr(pointer);
  };
  for (const Instruction& chain : module.code) {
    const Id result = chain.result;
    if (!types.IsPointer(result)) continue;
    if (IsDerived(chain.op)) {
      const Id variable = variable_of(IsChain(chain.op) ? ChainOperands(chain, types).base
                                                        : as::Unary(chain).operand());
      derived_from[result] = variable;
    }
    if (chain.op != Op::RawAccessChainNV || has_other_use[result]) continue;
    Id variable = variable_of(as::RawAccessChainNV(chain).base());
    if (variable == 0 && (graph.TraitsOf(result) & (kUnknownTrait | kSeveralTrait)) == 0)
      variable = graph.VariableOf(result);
    const StorageClass storage =
        variable != 0 ? ClassOfVariable(module, types, variable) : types.Storage(result);
    const bool is_known =
        variable != 0 ? storage == StorageClass::StorageBuffer || storage == StorageClass::Uniform
                      : graph.VariableOf(result) == 0 && storage != StorageClass::Generic;
    if (!is_known) continue;
    declared_[result] =
        storage == types.Storage(result)
            ? types.Of(result)
            : lowering_.builder.Global(Op::QDeclared, 0, {Word(storage), types.Pointee(result)});
  }
}

void RawChains::LowerToSteps(const Instruction& instruction) {
  const as::RawAccessChainNV chain(instruction);
  const Module& module = lowering_.module;
  const auto is_integer = [&](Id id) { return module.Def(module.TypeOf(id)).op == Op::TypeInt; };
  const auto stride = ConstantValue(module, chain.byte_stride());
  if (!lowering_.types.IsPointer(chain.base()) || !stride || !is_integer(chain.element_index()) ||
      !is_integer(chain.byte_offset())) {
    return lowering_.reporter.Error(Problem::kMalformed, chain,
                                    "a raw chain needs a pointer, a constant stride and integers");
  }
  if (chain.raw_access_chain_operands() != 0) {
    return lowering_.reporter.Error(
        Problem::kInexpressible, chain,
        "a raw chain checks its bounds only in one buffer, for loads and stores of its "
        "own type",
        "branch on which buffer it is and load or store at once, or leave out its robustness");
  }
  Measures& measures = lowering_.measures;
  Id pointer = measures.Advance(chain.base(), chain.element_index(),
                                {static_cast<uint32_t>(*stride)}, /*is_step=*/false);
  pointer = measures.Advance(pointer, chain.byte_offset(), {1}, /*is_step=*/false);
  lowering_.builder.EmitAs(chain.result, Op::QOffset, lowering_.types.quasi(), {pointer, 0, 0});
  Contexts& contexts = lowering_.contexts;
  contexts.Set(chain.result,
               contexts.AsBytes(contexts.Of(chain.base()), lowering_.types.Pointee(chain.base())));
}

}  // namespace qptr::ir
