#include "lift/order.h"

#include <algorithm>
#include <span>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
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
    for (const Instruction& global : globals) state_[global.result] = kWaiting;
    state_[0] = kDone;
    ordered_.reserve(globals.size());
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
    size_t first_operand;
  };

  struct Cyclic {
    uint32_t missing = 0;  // Operands that are not yet declared.
    absl::InlinedVector<Id, 4> users;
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
    frames_.push_back({id, state_[id], operands_.size()});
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
    for (const Id id : component) {
      ForEachPending(id, [&](Id operand) {
        ++cyclic_[id].missing;
        cyclic_[operand].users.push_back(id);
      });
    }
    std::vector<Id> ready;
    const auto provide = [&](Id id) {
      for (const Id user : std::exchange(cyclic_[id].users, {})) {
        if (--cyclic_[user].missing == 0) ready.push_back(user);
      }
    };
    for (const Id id : component) {
      const as::TypePointer pointer(module_.Def(id));
      if (pointer.op != Op::TypePointer || module_.Def(pointer.pointee()).op != Op::TypeStruct ||
          cyclic_[id].missing == 0)
        continue;
      ordered_.push_back(
          module_.Make(Op::TypeForwardPointer, 0, 0, {id, Word(pointer.storage_class())}));
      for (provide(id); !ready.empty();) {
        const Id next = ready.back();
        ready.pop_back();
        ordered_.push_back(module_.Def(next));
        provide(next);
      }
    }
    for (const Id id : component) {
      if (cyclic_[id].missing != 0) ordered_.push_back(module_.Def(id));
    }
  }

  Module& module_;
  const std::vector<Instruction>& globals_;
  std::vector<uint32_t> state_;  // By id.
  std::vector<Instruction> ordered_;
  IdMap<Cyclic> cyclic_;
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

std::vector<Instruction> OrderGlobals(Module& module, const std::vector<Instruction>& globals) {
  std::vector<Instruction> ordered = GlobalOrder(module, globals).Run();
  if (HasStorageOnlyTypes(module)) return HideStorageOnlyTypes(module, ordered);
  return ordered;
}

}  // namespace qptr::ir
