#include "checks/web.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/callers.h"

namespace qptr::ir::checks {
namespace {

bool IsRenaming(const Instruction& instruction) {
  return instruction.op == Op::CopyObject ||
         (instruction.op == Op::QOffset && OffsetOperand(instruction) == 0);
}

}  // namespace

Web::Web(Module& module, const Allocations& allocations, const PointerFacts& facts)
    : module_(module), allocations_(allocations), facts_(facts), calls_(module) {
  FindSlots();
  nodes_.resize(module.bound());
  for (const Id slot : slots_.values()) {
    if (slot != 0) nodes_[slot] = {.role = kMerged, .may_be_unset = true};
  }
  std::vector<Edge> edges;  // From each node to one that is made from it.
  for (const Instruction& global : module.globals) Add(global, 0, edges);
  Id function = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    Add(instruction, function, edges);
  }
  const Lists users(module.bound(), edges);
  Spread(users, &Facts::is_lost);
  Spread(users, &Facts::may_be_unset);
  for (auto& [from, to] : edges) std::swap(from, to);
  inputs_ = Lists(module.bound(), edges);
}

void Web::FindSlots() {
  std::vector<Id> variables;
  for (const Instruction& instruction : module_.code) {
    if (instruction.op == Op::QVariable && VariableOp(instruction).initializer == 0)
      names_[instruction.result] = variables.emplace_back(instruction.result);
    if (const Id variable = IsRenaming(instruction) ? NamedVariable(instruction[0]) : 0)
      names_[instruction.result] = variable;
  }
  std::vector<bool> has_other_use(module_.bound());
  for (const Instruction& use : module_.code) {
    if (IsRenaming(use) || IsDebugInfo(module_, use)) continue;
    const bool moves_pointer =
        (use.op == Op::QLoad && IsPointer(module_, use.result)) ||
        (use.op == Op::QStore && IsPointer(module_, as::QStore(use).value()));
    ForEachId(module_, use, [&](size_t operand, Id id) {
      if (operand != 0 || !moves_pointer) has_other_use[NamedVariable(id)] = true;
    });
  }
  for (const Id variable : variables) {
    if (!has_other_use[variable]) slots_[variable] = module_.NewId();
  }
}

void Web::Add(const Instruction& instruction, Id function, std::vector<Edge>& edges) {
  const auto merge = [&](Id node, Id input) {
    nodes_[node].role = kMerged;
    edges.push_back({input, node});
  };
  const Id result = instruction.result;
  // Another module passes nothing beside its pointers.
  const bool is_inner_call =
      instruction.op == Op::FunctionCall && !IsLinked(module_, instruction[0]);
  for (size_t operand = 1; is_inner_call && operand < instruction.count; ++operand) {
    const Id parameter = calls_.Parameter(instruction, operand);
    if (IsPointer(module_, parameter) && IsPointer(module_, instruction[operand]))
      merge(parameter, instruction[operand]);
  }
  if (instruction.op == Op::ReturnValue && IsPointer(module_, instruction[0]))
    merge(function, instruction[0]);
  if (instruction.op == Op::QStore && SlotOf(instruction) != 0)
    merge(SlotOf(instruction), as::QStore(instruction).value());
  if (!IsPointer(module_, result)) return;

  Facts& node = nodes_[result];
  if (allocations_.Find(result) != nullptr || instruction.op == Op::QElement) {
    node.role = kStart;
    return;
  }
  if (IsDerivation(instruction.op) || instruction.op == Op::CopyObject) {
    node.base = BaseOf(instruction[0]);
    node.role = kDerived;
    edges.push_back({instruction[0], result});
  } else if (instruction.op == Op::Phi) {
    for (size_t operand = 0; operand < instruction.count; operand += 2)
      merge(result, instruction[operand]);
  } else if (instruction.op == Op::Select) {
    merge(result, as::Select(instruction).object_1());
    merge(result, as::Select(instruction).object_2());
  } else if (is_inner_call) {
    merge(result, as::FunctionCall(instruction).function());
  } else if (instruction.op == Op::QLoad && SlotOf(instruction) != 0) {
    merge(result, SlotOf(instruction));
  } else if (instruction.op != Op::FunctionParameter || IsLinked(module_, function)) {
    node.may_be_unset = instruction.op != Op::ConstantNull;
    node.is_lost = !IsSurelyInside(result);
  }
  // Any of these may be a step on null that has become another pointer.
  constexpr uint8_t kStrange = Origins::kSmall | Origins::kNumber | Origins::kBlurred;
  node.is_lost |= (facts_.Of(result).flags & kStrange) != 0;
}

// Its address then says which allocation it belongs to. One that is outside may seem to be in a
// neighbour, and still come back.
bool Web::IsSurelyInside(Id pointer) const {
  const Origins& origins = facts_.Of(pointer);
  if (origins.Has(Origins::kCrowd) || origins.Has(Origins::kFar) ||
      facts_.SummaryOf(pointer).has_handle) {
    return false;
  }
  return std::ranges::all_of(origins.targets, [&](const PointerTarget& target) {
    const Allocation* allocation = allocations_.Find(target.root);
    return allocation != nullptr && target.offsets.least >= 0 &&
           target.offsets.greatest <= allocation->LeastSize();
  });
}

// A node is marked once.
void Web::Spread(const Lists& users, bool Facts::* mark) {
  std::vector<Id> pending;
  for (Id node = 0; node < nodes_.size(); ++node) {
    if (nodes_[node].*mark) pending.push_back(node);
  }
  while (!pending.empty()) {
    const Id node = pending.back();
    pending.pop_back();
    for (const Id user : users[node]) {
      if (!std::exchange(nodes_[user].*mark, true)) pending.push_back(user);
    }
  }
}

void Web::Need(Id pointer, Part part) {
  for (std::vector<Id> pending = {pointer}; !pending.empty();) {
    const Id node = pending.back();
    pending.pop_back();
    if (Needs(node, part)) continue;
    nodes_[node].parts |= 1 << part;
    pending.insert(pending.end(), inputs_[node].begin(), inputs_[node].end());
  }
}

}  // namespace qptr::ir::checks
