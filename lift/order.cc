#include "lift/order.h"

#include <algorithm>
#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "qptr/grammar.h"
#include "qptr/graph.h"
#include "qptr/layout_rules.h"
#include "qptr/named_operands.h"
#include "qptr/storage_only.h"

namespace qptr::ir {
namespace {

// Tarjan's algorithm, which finishes each component after all that it refers to.
class GlobalOrder {
 public:
  GlobalOrder(Module& module, const std::vector<Instruction>& globals)
      : module_(module), globals_(globals), state_(module.bound()) {
    size_t pointers = 0;  // Each may have to be declared forward.
    for (const Instruction& global : globals) {
      state_[global.result] = kWaiting;
      pointers += global.op == Op::TypePointer ? 1 : 0;
    }
    state_[0] = kDone;
    ordered_.reserve(globals.size() + pointers);
  }

  std::vector<Instruction> Run() {
    for (const Instruction& global : globals_) {
      if (global.result == 0) ordered_.push_back(global);
      if (state_[global.result] == kWaiting) Visit(global.result);
    }
    return std::move(ordered_);
  }

 private:
  // Other states are a position on the stack, plus `kOpen`.
  static constexpr uint32_t kDone = 0, kWaiting = 1, kOpen = 2;

  struct Frame {
    Id id;
    uint32_t lowest;
    uint32_t first_operand;
  };

  // Debug instructions may refer forward to one another.
  template <typename Visit>
  void ForEachPending(Id id, Visit visit) const {
    const Instruction global = module_.Def(id);
    if (state_[global.type] != kDone) visit(global.type);
    ForEachId(module_, global, [&](size_t, Id operand) {
      if (operand >= state_.size() || state_[operand] == kDone) return;
      const Op op = module_.Def(operand).op;
      if (op != Op::ExtInst && op != Op::ExtInstWithForwardRefsKHR) visit(operand);
    });
  }

  void Open(Id id) {
    state_[id] = kOpen + static_cast<uint32_t>(stack_.size());
    stack_.push_back(id);
    frames_.push_back({id, state_[id], static_cast<uint32_t>(operands_.size())});
    ForEachPending(id, [&](Id operand) { operands_.push_back(operand); });
  }

  void Visit(Id root) {
    bool is_ready = true;
    ForEachPending(root, [&](Id) { is_ready = false; });
    if (is_ready) {
      state_[root] = kDone;
      return ordered_.push_back(module_.Def(root));
    }
    Open(root);
    while (!frames_.empty()) {
      Frame& frame = frames_.back();
      if (operands_.size() > frame.first_operand) {
        const Id operand = operands_.back();
        operands_.pop_back();
        if (state_[operand] == kWaiting) {
          Open(operand);
        } else if (state_[operand] != kDone) {
          frame.lowest = std::min(frame.lowest, state_[operand]);
        }
        continue;
      }
      const Frame finished = frame;
      frames_.pop_back();
      if (finished.lowest != state_[finished.id]) {
        frames_.back().lowest = std::min(frames_.back().lowest, finished.lowest);
        continue;
      }
      const std::span<const Id> component = std::span(stack_).subspan(finished.lowest - kOpen);
      component.size() == 1 ? ordered_.push_back(module_.Def(finished.id)) : EmitCycle(component);
      for (const Id id : component) state_[id] = kDone;
      stack_.resize(finished.lowest - kOpen);
    }
  }

  // Emits whatever is ready, and declares one more pointer forward each time that nothing is.
  void EmitCycle(std::span<const Id> component) {
    // They go by their numbers in the component, which is all that they still wait for.
    const uint32_t first = state_[component.front()];
    const auto size = static_cast<uint32_t>(component.size());
    std::vector<uint32_t> missing(size);  // How many operands are not yet declared.
    std::vector<Edge> uses;
    uses.reserve(size);
    for (uint32_t user = 0; user < size; ++user) {
      ForEachPending(component[user], [&](Id operand) {
        ++missing[user];
        uses.push_back({state_[operand] - first, user});
      });
    }
    const Lists users(size, uses);
    std::vector<bool> is_provided(size);
    std::vector<uint32_t> ready;
    const auto provide = [&](uint32_t number) {
      if (is_provided[number]) return;
      is_provided[number] = true;
      for (const uint32_t user : users[number]) {
        if (--missing[user] == 0) ready.push_back(user);
      }
    };
    for (uint32_t number = 0; number < size; ++number) {
      const as::TypePointer pointer(module_.Def(component[number]));
      if (pointer.op != Op::TypePointer || module_.Def(pointer.pointee()).op != Op::TypeStruct ||
          missing[number] == 0)
        continue;
      ordered_.push_back(module_.Make(Op::TypeForwardPointer, 0, 0,
                                      {pointer.result, Word(pointer.storage_class())}));
      for (provide(number); !ready.empty();) {
        const uint32_t next = ready.back();
        ready.pop_back();
        ordered_.push_back(module_.Def(component[next]));
        provide(next);
      }
    }
    for (uint32_t number = 0; number < size; ++number) {
      if (missing[number] != 0) ordered_.push_back(module_.Def(component[number]));
    }
  }

  Module& module_;
  const std::vector<Instruction>& globals_;
  std::vector<uint32_t> state_;  // By id.
  std::vector<Instruction> ordered_;
  absl::InlinedVector<Id, 16> stack_;
  absl::InlinedVector<Frame, 8> frames_;
  absl::InlinedVector<Id, 16> operands_;  // That the open frames have yet to visit.
};

// The validator counts what a pointer member leads to as part of the variable that holds it, unless
// the pointer is declared forward. That variable's class may not be able to store such a type. Nor
// does it let any other pointer to one be cast.
std::vector<Instruction> HideStorageOnlyTypes(Module& module,
                                              const std::vector<Instruction>& globals) {
  absl::flat_hash_set<Id> exposed;
  absl::flat_hash_set<Id> cast;
  for (const Instruction& instruction : module.code) {
    if (instruction.op != Op::Bitcast) continue;
    exposed.insert(instruction.type);
    cast.insert(as::Unary(instruction).operand());
  }
  // The table of definitions still has the quasi-pointers.
  for (const Instruction& instruction : module.code) {
    if (cast.contains(instruction.result)) exposed.insert(instruction.type);
  }
  for (const Instruction& type : globals) {
    if (type.op != Op::TypeStruct && type.op != Op::TypeArray && type.op != Op::TypeRuntimeArray)
      continue;
    exposed.insert(type.operands().begin(), type.operands().end());
  }
  absl::flat_hash_set<Id> narrow;
  absl::flat_hash_set<Id> forward;
  std::vector<Instruction> declared;
  for (const Instruction& global : globals) {
    if (global.op == Op::TypeForwardPointer)
      forward.insert(as::TypeForwardPointer(global).pointer_type());
    bool is_narrow = IsStorageOnly(module, global.result);
    ForEachId(module, global, [&](size_t, Id part) { is_narrow |= narrow.contains(part); });
    if (is_narrow && IsType(global.op) && !forward.contains(global.result)) {
      const bool hides =
          global.op == Op::TypePointer &&
          as::TypePointer(global).storage_class() == StorageClass::PhysicalStorageBuffer &&
          module.Def(as::TypePointer(global).pointee()).op == Op::TypeStruct &&
          exposed.contains(global.result);
      if (hides) {
        declared.push_back(
            module.Make(Op::TypeForwardPointer, 0, 0,
                        {global.result, Word(as::TypePointer(global).storage_class())}));
      } else {
        narrow.insert(global.result);
      }
    }
    declared.push_back(global);
  }
  return declared;
}

}  // namespace

void OrderGlobals(Module& module, bool is_in_order) {
  if (!is_in_order) module.globals = GlobalOrder(module, module.globals).Run();
  if (HasStorageOnlyTypes(module)) module.globals = HideStorageOnlyTypes(module, module.globals);
}

}  // namespace qptr::ir
