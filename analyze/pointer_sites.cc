#include "analyze/pointer_sites.h"

#include <cstddef>

#include "analyze/layouts.h"
#include "qptr/op_table.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

// What an opcode says about the lists that an instruction is in. Each is 0 or 1.
struct Role {
  uint8_t is_derivation : 1;
  uint8_t is_function : 1;
  uint8_t is_store : 1;
  uint8_t is_user : 1;
  uint8_t is_move : 1;  // It uses pointers only if its result is one.
  uint8_t is_access : 1;
  uint8_t is_atomic : 1;
};

Role RoleOf(Op op) {
  const bool is_move = IsOneOf<Op::Phi, Op::Select, Op::CopyObject>(op);
  return {
      .is_derivation = IsDerivation(op),
      .is_function = op == Op::Function,
      .is_store = op == Op::QStore,
      .is_user = MayUsePointerValue(op) && op != Op::QStore && op != Op::FunctionCall && !is_move,
      .is_move = is_move,
      .is_access = IsOneOf<Op::QLoad, Op::QStore, Op::QLength, Op::QTyped>(op),
      .is_atomic = IsAtomic(op)};
}

}  // namespace

// As in `Positions`, each list takes every place, and keeps it only by moving on.
PointerSites::PointerSites(const Module& module)
    : positions_(std::make_unique_for_overwrite<uint32_t[]>(5 * module.code.size())) {
  const OpTable<RoleOf> role_of;
  const size_t size = module.code.size();
  uint32_t* const first = positions_.get();
  uint32_t *start = first, *store = start + size, *user = store + size, *access = user + size;
  uint32_t* derivation = access + size;
  uint32_t at = 0;
  for (const Instruction& instruction : module.code) {
    const Role role = role_of(instruction.op);
    const uint32_t is_pointer = module.Def(instruction.type).op == Op::QType ? 1 : 0;
    *start = *store = *user = *access = *derivation = at++;
    derivation += role.is_derivation;
    start += (is_pointer & ~role.is_derivation) | role.is_function;
    store += role.is_store;
    user += role.is_user | (is_pointer & role.is_move);
    access += role.is_access;
    if (role.is_atomic != 0 && IsAccess(module, instruction)) [[unlikely]]
      ++access;
  }
  starts = {first, start};
  stores = {first + size, store};
  users = {first + 2 * size, user};
  accesses = {first + 3 * size, access};
  derivations = {first + 4 * size, derivation};
}

Pointers::Pointers(const Module& module) : calls(module), order(calls.Sort()) {
  const PointerSites sites(module);
  places = Places(module, sites.derivations);
  roots = FindRoots(module, calls, order, places, sites);
  accesses.assign(sites.accesses.begin(), sites.accesses.end());
}

}  // namespace qptr::ir
