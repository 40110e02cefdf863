#include "analyze/pointer_sites.h"

#include <array>
#include <cstddef>

#include "analyze/layouts.h"
#include "qptr/op_table.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

// The lists that an instruction is in. Each is 0 or 1.
struct Role {
  uint8_t is_derivation;
  uint8_t is_start;
  uint8_t is_store;
  uint8_t is_user;
  uint8_t is_access;
  uint8_t may_be_rare_access;
};

// For a result that is no pointer, and for one that is.
std::array<Role, 2> RolesOf(Op op) {
  const auto role = [op](bool is_pointer) {
    const bool is_move = IsOneOf<Op::Phi, Op::Select, Op::CopyObject>(op);
    const bool is_listed_apart = IsOneOf<Op::QStore, Op::FunctionCall>(op);
    return Role{.is_derivation = IsDerivation(op),
                .is_start = op == Op::Function || (is_pointer && !IsDerivation(op)),
                .is_store = op == Op::QStore,
                .is_user = is_move ? is_pointer : MayUsePointerValue(op) && !is_listed_apart,
                .is_access = IsOneOf<Op::QLoad, Op::QStore>(op),
                .may_be_rare_access = IsAtomic(op) || IsOneOf<Op::QLength, Op::QTyped>(op)};
  };
  return {role(false), role(true)};
}

}  // namespace

// As in `Positions`, each list takes every place, and keeps it only by moving on.
PointerSites::PointerSites(const Module& module)
    : is_pointer_(module.bound(), 0), positions_(5 * module.code.size()) {
  uint8_t* const is_pointer = is_pointer_.data();
  for (const Instruction& global : module.globals)
    is_pointer[global.result] = IsPointerType(module, global.type) ? 1 : 0;
  const OpTable<RolesOf> roles_of;
  const size_t size = module.code.size();
  uint32_t* const first = positions_.data();
  uint32_t *start = first, *store = start + size, *user = store + size, *access = user + size;
  uint32_t* derivation = access + size;
  uint32_t at = 0;
  for (const Instruction& instruction : module.code) {
    const Op type = module.Def(instruction.type).op;
    const Role& role = roles_of(instruction.op)[type == Op::QType ? 1 : 0];
    is_pointer[instruction.result] = IsOneOf<Op::QType, Op::QDeclared>(type) ? 1 : 0;
    *start = *store = *user = *access = *derivation = at++;
    start += role.is_start;
    store += role.is_store;
    user += role.is_user;
    access += role.is_access;
    derivation += role.is_derivation;
    if (role.may_be_rare_access != 0 && IsAccess(module, instruction)) [[unlikely]]
      rare_accesses.push_back(*access++);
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
  rare_accesses = sites.rare_accesses;
}

}  // namespace qptr::ir
