#include "simplify/arguments.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "analyze/handle_memory.h"
#include "analyze/leaves.h"
#include "analyze/paths.h"
#include "qptr/builder.h"
#include "qptr/dead_code.h"
#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

constexpr int64_t kMostScalars = 64;
constexpr size_t kMostStatics = 64;

// A variable whose contents go into a function, and perhaps come out.
struct Cell {
  Id root = 0;         // The parameter, or the Private variable.
  size_t operand = 0;  // Of a call; zero for a Private variable.
  bool is_written = false;
};

struct Signature {
  uint64_t statics = 0;  // The Private variables that it or its callees use, by their numbers,
  uint64_t written = 0;  // and those that they write.
  std::vector<Cell> cells;
  Id result_type = 0;  // As it was; zero for void.
  Id new_type = 0;     // If it returns a cell.
  bool is_struct = false;
};

class ContentsPasser {
 public:
  ContentsPasser(Module& module, const Pointers& pointers)
      : module_(module),
        pointers_(pointers),
        roots_(pointers.roots),
        builder_(module),
        leaves_(module, LeafGraph::Follow::kHandlesAndPointers, 0),
        is_lost_(module.bound()),
        is_written_(module.bound()) {}

  bool Run() {
    const auto may_be_passed = [&](const Root& root) {
      return (root.function == 0 || root.is_bound) && IsCandidate(root);
    };
    if (std::ranges::none_of(roots_.all(), may_be_passed)) return false;
    for (const Instruction& instruction : module_.code) CheckUses(instruction);
    ChooseStatics();
    if (!PlanSignatures() && statics_.empty()) return false;
    builder_.Reserve();
    size_t copied = 0;
    for (const FunctionRange range : FunctionRanges(module_)) {
      builder_.Copy(std::exchange(copied, range.end), range.begin);
      RewriteFunction(CodeOf(module_, range));
    }
    builder_.Copy(copied, module_.code.size());
    builder_.Commit();
    std::erase_if(module_.globals,
                  [&](const Instruction& global) { return numbers_.contains(global.result); });
    MatchFunctionTypes(builder_);
    ForgetUndefined(module_);
    return true;
  }

 private:
  const Root* RootBehind(Id pointer) const { return roots_.Find(pointers_.places.Base(pointer)); }

  bool IsCandidate(const Root& root) {
    if (!IsLocalClass(root.storage) || root.is_fixed || is_lost_[roots_.Group(root.id)])
      return false;
    const Shape& shape = leaves_.shapes().Of(root.declared);
    const std::span<const Field> leaves = leaves_.LeavesOf(shape);
    return !leaves.empty() && shape.scalars <= kMostScalars && !shape.has_narrow &&
           !shape.specialized && !shape.overlapping && !HasOpaquePart(shape) &&
           !module_.Has(root.id, Decoration::Volatile);
  }

  bool HasOpaquePart(const Shape& shape) const {
    if (!shape.has_handle || IsHandleType(module_, shape.type)) return false;
    if (shape.kind == Shape::kArray) return HasOpaquePart(*shape.element);
    return shape.kind != Shape::kStruct ||
           std::ranges::any_of(shape.fields,
                               [&](const Field& field) { return HasOpaquePart(*field.shape); });
  }

  // A value carries the bytes of its declared members only, each as its own type.
  bool IsOnMember(const Root& root, const Access& access) {
    const Offsets offsets = OffsetsOf(module_, pointers_.places.Of(access.pointer));
    if (!offsets.IsExact() || access.memory.Has(spv::MemoryAccessMask::Volatile)) return false;
    const Shape& declared = leaves_.shapes().Of(root.declared);
    const Shape& shape = leaves_.shapes().Of(access);
    const Site site(offsets.anchor, {}, shape.extent, declared.size);
    return shape.extent > 0 && site.IsReachable() && Descend(declared, site, shape).is_exact;
  }

  void CheckUses(const Instruction& user) {
    if (IsDebugInfo(module_, user)) return;
    ForEachId(module_, user, [&](size_t operand, Id id) {
      const Root* root = RootBehind(id);
      if (root == nullptr) return;
      if (!IsCandidate(*root)) {
        is_lost_[roots_.Group(root->id)] = true;
        return;
      }
      bool is_fine = IsDerivation(user.op) && user.op != Op::QTyped;
      if (user.op == Op::FunctionCall) {
        const Root* parameter = roots_.Find(pointers_.calls.Parameter(user, operand));
        is_fine = parameter != nullptr && parameter->is_bound && !roots_.MayAlias(root->id);
      } else if ((user.op == Op::QLoad || user.op == Op::QStore) &&
                 operand == as::PointerUse::kPointer) {
        is_fine = IsOnMember(*root, AsAccess(module_, user));
        if (user.op == Op::QStore) is_written_[root->id] = true;
      }
      if (!is_fine) is_lost_[roots_.Group(root->id)] = true;
    });
  }

  // Each may add a load and a store to each call, so there are only as many as the code's size
  // pays for. Another module could call in between two entries into this one.
  void ChooseStatics() {
    if (module_.Has(Capability::Linkage)) return;
    size_t calls = 0;
    for (const Function& function : pointers_.calls.functions()) calls += 1 + function.calls.size();
    constexpr size_t kFreeCode = 1024;
    const size_t most = std::min(kMostStatics, (module_.code.size() + kFreeCode) / (calls + 1));
    for (const Root& root : roots_.all()) {
      if (root.function != 0 || statics_.size() == most || !IsCandidate(root)) continue;
      numbers_[root.id] = statics_.size();
      statics_.push_back(root.id);
    }
  }

  void PlanSignature(const Function& function, Signature& signature) {
    for (const Instruction& call : function.calls) {
      const Signature* callee = signatures_.Find(as::FunctionCall(call).function());
      if (callee == nullptr) continue;
      signature.statics |= callee->statics;
      signature.written |= callee->written;
      for (const Cell& cell : callee->cells) {
        if (cell.operand != 0 && cell.is_written)
          is_written_[pointers_.places.Base(call[cell.operand])] = true;
      }
    }
    for (size_t position = 0; position < function.parameters.size(); ++position) {
      const Root* root = roots_.Find(function.parameters[position]);
      if (root == nullptr || !root->is_bound || !IsCandidate(*root)) continue;
      signature.cells.push_back(
          {root->id, as::FunctionCall::kArguments + position, is_written_[root->id]});
    }
    const bool is_top = function.callers == 0;
    for (uint64_t rest = signature.statics; rest != 0; rest &= rest - 1) {
      const int number = std::countr_zero(rest);
      signature.cells.push_back(
          {statics_[number], 0, !is_top && (signature.written >> number & 1) != 0});
    }
    const Id type = module_.TypeOf(function.id);
    Operands results;
    if (module_.Def(type).op != Op::TypeVoid) results.push_back(signature.result_type = type);
    for (const Cell& cell : signature.cells) {
      if (cell.is_written) results.push_back(TypeOf(cell));
    }
    if (std::ranges::none_of(signature.cells, &Cell::is_written)) return;
    signature.is_struct = results.size() > 1;
    signature.new_type =
        signature.is_struct ? builder_.Global(Op::TypeStruct, 0, results) : results.front();
  }

  // Says whether any function has a cell.
  bool PlanSignatures() {
    Signature* signature = nullptr;
    for (const Instruction& instruction : module_.code) {
      if (instruction.op == Op::Function) signature = &signatures_[instruction.result];
      if (signature == nullptr || statics_.empty() || IsDebugInfo(module_, instruction)) continue;
      ForEachId(module_, instruction, [&](size_t, Id id) {
        const size_t* number = numbers_.Find(pointers_.places.Base(id));
        if (number == nullptr) return;
        signature->statics |= uint64_t{1} << *number;
        if (instruction.op == Op::QStore) signature->written |= uint64_t{1} << *number;
      });
    }
    for (const Function* function : std::views::reverse(pointers_.order.callers_first))
      PlanSignature(*function, signatures_[function->id]);
    return std::ranges::any_of(signatures_.values(),
                               [](const Signature& one) { return !one.cells.empty(); });
  }

  Id TypeOf(const Cell& cell) {
    const Id declared = roots_.Find(cell.root)->declared;
    return IsPointerType(module_, declared) ? builder_.Pointer() : declared;
  }

  // What the present function has in place of a Private variable.
  Id Local(Id id) const { return numbers_.contains(id) ? locals_.ValueOr(id, id) : id; }

  void RewriteCall(const as::FunctionCall& call, const Signature& callee) {
    const auto place = [&](const Cell& cell) {
      return Access{.pointer = cell.operand != 0 ? call[cell.operand] : Local(cell.root)};
    };
    Operands operands(call.operands().begin(), call.operands().end());
    for (const Cell& cell : callee.cells) {
      const Id contents = builder_.Load(TypeOf(cell), place(cell));
      if (cell.operand != 0) {
        operands[cell.operand] = contents;
      } else {
        operands.push_back(contents);
      }
    }
    if (callee.new_type == 0) return builder_.EmitAs(call.result, call.op, call.type, operands);
    const Id all = builder_.Emit(call.op, callee.new_type, operands);
    uint32_t member = 0;
    if (callee.result_type != 0)
      builder_.EmitAs(call.result, Op::CompositeExtract, call.type, {all, member++});
    for (const Cell& cell : callee.cells) {
      if (!cell.is_written) continue;
      const Id contents = callee.is_struct ? builder_.Extract(TypeOf(cell), all, member++) : all;
      builder_.Store(contents, place(cell));
    }
  }

  void RewriteReturn(const Instruction& exit, const Signature& signature) {
    Operands results(exit.operands().begin(), exit.operands().end());
    for (const Cell& cell : signature.cells) {
      if (cell.is_written)
        results.push_back(builder_.Load(TypeOf(cell), {.pointer = Local(cell.root)}));
    }
    const Id value = signature.is_struct
                         ? builder_.Emit(Op::CompositeConstruct, signature.new_type, results)
                         : results.front();
    builder_.Emit(Op::ReturnValue, 0, {value});
  }

  // All up to the variables of the first block.
  void RewriteHead(std::span<const Instruction> head, const Signature& signature) {
    const Instruction& function = head.front();
    const bool is_top = pointers_.calls.Find(function.result).callers == 0;
    builder_.origin = function.origin;
    std::vector<Instruction> variables, stores;
    const auto take = [&](const Cell& cell, Id local) {
      const Id declared = roots_.Find(cell.root)->declared;
      const Id value = is_top ? VariableOp(module_.Def(cell.root)).initializer
                              : builder_.Emit(Op::FunctionParameter, TypeOf(cell), {});
      const auto size = static_cast<uint32_t>(leaves_.shapes().Of(declared).size);
      module_.RemoveAnnotations(local, [](const Instruction&) { return true; });
      variables.push_back(module_.Make(Op::QVariable, builder_.Pointer(), local,
                                       {Word(StorageClass::Function), 0, size, declared, 0},
                                       builder_.origin));
      if (value != 0)
        stores.push_back(module_.Make(Op::QStore, 0, 0, {local, value, 0, 0}, builder_.origin));
    };
    auto cell = signature.cells.begin();
    const auto last =
        std::ranges::find(std::views::reverse(head), Op::FunctionParameter, &Instruction::op);
    const size_t parameters = std::max<size_t>(last.base() - head.begin(), 1);
    if (signature.new_type != 0)
      module_.RemoveAnnotations(function.result, [](const Instruction&) { return true; });
    builder_.EmitAs(function.result, function.op,
                    signature.new_type != 0 ? signature.new_type : function.type,
                    function.operands());
    for (const Instruction& instruction : head.subspan(1, parameters - 1)) {
      if (cell != signature.cells.end() && cell->root == instruction.result) {
        take(*cell++, instruction.result);
      } else {
        builder_.code.push_back(instruction);
      }
    }
    for (; cell != signature.cells.end(); ++cell)
      take(*cell, locals_[cell->root] = module_.NewId());
    builder_.code.insert(builder_.code.end(), head.begin() + parameters, head.end());
    builder_.code.insert(builder_.code.end(), variables.begin(), variables.end());
    builder_.code.insert(builder_.code.end(), stores.begin(), stores.end());
  }

  void RewriteFunction(std::span<const Instruction> code) {
    const Signature& signature = signatures_[code.front().result];
    if (!signature.cells.empty()) {
      const auto label = std::ranges::find(code, Op::Label, &Instruction::op);
      const auto end = std::find_if(label, code.end(), [](const Instruction& instruction) {
        return IsTerminator(instruction.op);
      });
      const size_t head = label - code.begin() + HeadSize({label, end});
      RewriteHead(code.first(head), signature);
      code = code.subspan(head);
    }
    for (Instruction instruction : code) {
      builder_.origin = instruction.origin;
      if (!IsDebugInfo(module_, instruction))
        instruction = MapIds(module_, instruction, [&](Id id) { return Local(id); });
      const Signature* callee = instruction.op == Op::FunctionCall
                                    ? signatures_.Find(as::FunctionCall(instruction).function())
                                    : nullptr;
      if (callee != nullptr && !callee->cells.empty()) {
        RewriteCall(as::FunctionCall(instruction), *callee);
      } else if (signature.new_type != 0 &&
                 (instruction.op == Op::Return || instruction.op == Op::ReturnValue)) {
        RewriteReturn(instruction, signature);
      } else {
        builder_.code.push_back(instruction);
      }
    }
  }

  Module& module_;
  const Pointers& pointers_;
  const Roots& roots_;
  Builder builder_;
  LeafGraph leaves_;
  std::vector<bool> is_lost_;     // By group.
  std::vector<bool> is_written_;  // By root.
  std::vector<Id> statics_;
  IdMap<size_t> numbers_;  // Of those.
  IdMap<Id> locals_;
  IdMap<Signature> signatures_;
};

}  // namespace

bool PassContentsByValue(Module& module, Analyses& analyses) {
  return HidesVariables(analyses) && ContentsPasser(module, analyses.pointers()).Run();
}

}  // namespace qptr::ir
