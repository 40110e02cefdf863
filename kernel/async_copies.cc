#include "kernel/async_copies.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "kernel/bit_packing.h"
#include "kernel/group_builder.h"
#include "qptr/grammar.h"
#include "qptr/shape.h"

namespace qptr::ir {
namespace {

struct AsyncCopy : as::View {
  explicit AsyncCopy(const Instruction& instruction) : View(instruction) {}
  Id scope() const { return Optional(0); }
  Id target() const { return Optional(1); }
  Id source() const { return Optional(2); }
  Id elements() const { return Optional(3); }
  Id stride() const { return Optional(4); }
};

// The class of the nearest pointer that `pointer` comes from and that declares one.
std::optional<StorageClass> DeclaredClass(Module& module, Id pointer) {
  absl::flat_hash_set<Id> seen = {pointer};
  for (std::vector<Id> pending = {pointer}; !pending.empty() && !module.Exhausted();) {
    const Instruction value = module.Def(pending.back());
    pending.pop_back();
    module.CountGrowth(1);
    if (const Id declared = DeclaredType(module, value.result))
      return as::QDeclared(module.Def(declared)).storage_class();
    if (value.op == Op::QVariable) return VariableOp(value).storage;
    ForEachId(module, value, [&](size_t, Id id) {
      if (IsPointer(module, id) && seen.insert(id).second) pending.push_back(id);
    });
  }
  return std::nullopt;
}

void Expand(GroupBuilder& builder, Shapes& shapes, const AsyncCopy& copy, Reporter& reporter) {
  Module& module = builder.module();
  const as::QTyped target(module.Def(copy.target())), source(module.Def(copy.source()));
  // Clang 22 may pass a pointer to a whole array.
  Id type = target.op == Op::QTyped ? shapes.Of(target.pointee()).InsideArrays().type : 0;
  if (source.op != Op::QTyped || ComponentBits(module, type) == 0) {
    return reporter.Error(Problem::kMalformed, copy,
                          "an asynchronous copy needs two pointers to scalars or vectors");
  }
  if (ComponentCount(module, type) == 3) type = builder.Vector(ComponentType(module, type), 4);
  const auto size = static_cast<uint32_t>(shapes.Of(type).size);
  const bool gathers = DeclaredClass(module, target.pointer()) == StorageClass::Workgroup;
  const bool in_subgroup = ConstantValue(module, copy.scope()) == Word(spv::Scope::Subgroup);
  const Id elements = builder.AsWord(copy.elements()), stride = builder.AsWord(copy.stride());

  FunctionBuilder function(builder, "qptr.async_copy", 0);
  const Id to = function.Pass(target.pointer()), from = function.Pass(source.pointer());
  const Id count = function.Pass(elements), spread = function.Pass(stride);
  const Id first =
      in_subgroup ? builder.Read(spv::BuiltIn::SubgroupLocalInvocationId) : builder.LocalIndex();
  const Id step = in_subgroup ? builder.Read(spv::BuiltIn::SubgroupSize) : builder.Invocations();
  const Id last = builder.Apply(Op::ISub, builder.Apply2(Op::IAdd, count, step), 1);
  function.Loop(
      builder.Apply2(Op::UDiv, builder.Apply2(Op::ISub, last, first), step), [&](Id round) {
        const Id local = builder.Apply2(Op::IAdd, first, builder.Apply2(Op::IMul, round, step));
        const Id global =
            ConstantValue(module, spread) == 1 ? local : builder.Apply2(Op::IMul, local, spread);
        const Id value =
            builder.Load(type, {.pointer = builder.Step(from, gathers ? global : local, size)});
        builder.Store(value, {.pointer = builder.Step(to, gathers ? local : global, size)});
      });
  function.Return();
  function.Call();
  builder.DefineAs(copy.result, builder.Null(copy.type));
}

}  // namespace

Diagnostics ExpandAsyncCopies(Module& module) {
  if (!module.HasPhysicalPointers() ||
      std::ranges::count(module.globals, Op::TypeEvent, &Instruction::op) == 0) {
    return {};
  }
  GroupBuilder builder(module);
  Shapes shapes(module);
  Reporter reporter(module);
  builder.Reserve();
  for (const Instruction& instruction : module.code) {
    builder.origin = instruction.origin;
    if (instruction.op == Op::GroupAsyncCopy && !module.Exhausted()) {
      Expand(builder, shapes, AsyncCopy(instruction), reporter);
    } else {
      builder.code.push_back(instruction);
    }
  }
  builder.Commit();
  return reporter.Finish();
}

}  // namespace qptr::ir
