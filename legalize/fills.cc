#include "legalize/fills.h"

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "analyze/offsets.h"
#include "qptr/builder.h"
#include "qptr/function_builder.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/positions.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

struct Memset : as::View {
  explicit Memset(const Instruction& call) : View(call) {}
  static constexpr size_t kOperands = 5;
  Id function() const { return Optional(0); }
  Id pointer() const { return Optional(1); }
  Id byte() const { return Optional(2); }
  Id length() const { return Optional(3); }
  Id is_volatile() const { return Optional(4); }
};

// The back end and the translator give them this name, which no source can.
absl::flat_hash_set<Id> FindMemsets(const Module& module) {
  absl::flat_hash_set<Id> functions;
  for (const Instruction& name : module.names) {
    if (name.op == Op::Name && module.Def(as::Name(name).target()).op == Op::Function &&
        as::Name(name).name().starts_with("spirv.llvm_memset_"))
      functions.insert(as::Name(name).target());
  }
  return functions;
}

bool SetsWholeWords(const Module& module, const Memset& call) {
  if (call.count != Memset::kOperands || module.Def(call.type).op != Op::TypeVoid ||
      !IsPointer(module, call.pointer()) || IntegerValueWidth(module, call.byte()) != 8 ||
      IntegerValueWidth(module, call.length()) < 32)
    return false;
  return KnownValues(module, call.length()).AreMultiplesOf(4) &&
         IsOneOf<Op::ConstantFalse, Op::ConstantNull>(module.Def(call.is_volatile()).op);
}

// The words promise no alignment. Where their places show it, that costs nothing.
void EmitFill(Builder& builder, const Memset& call) {
  constexpr uint32_t kEachByte = 0x0101'0101;
  const Id u32 = builder.Uint();
  const std::optional<int64_t> byte = ConstantValue(builder.module(), call.byte());
  const Id outer_word =
      byte ? builder.Constant(static_cast<uint8_t>(*byte) * kEachByte)
           : builder.Apply(Op::IMul, builder.Resize(u32, call.byte(), false), kEachByte);
  const Id outer_count =
      builder.Apply(Op::ShiftRightLogical, builder.Resize(u32, call.length(), false), 2);
  FunctionBuilder function(builder, "qptr.fill", 0);
  const Id start = function.Pass(call.pointer());
  const Id word = function.Pass(outer_word);
  function.Loop(function.Pass(outer_count), [&](Id index) {
    builder.Store(word, {.pointer = builder.Step(start, index, 4), .memory = {.alignment = 1}});
  });
  function.Return();
  function.Call();
}

}  // namespace

bool FillByWords(Module& module) {
  const absl::flat_hash_set<Id> memsets = FindMemsets(module);
  if (memsets.empty()) return false;
  Builder builder(module);
  Splices splices(builder);
  for (const uint32_t at : PositionsOf<Op::FunctionCall>(module.code)) {
    if (module.Exhausted()) break;
    const Memset call(module.code[at]);
    if (!memsets.contains(call.function()) || !SetsWholeWords(module, call)) continue;
    builder.origin = call.origin;
    EmitFill(builder, call);
    splices.ReplaceOutright(at);
  }
  if (splices.empty()) return false;
  splices.Commit();
  return true;
}

}  // namespace qptr::ir
