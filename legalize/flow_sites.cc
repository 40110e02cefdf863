#include "legalize/flow_sites.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "analyze/range_rules.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/op_table.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

// What is known of an id, as bits.
constexpr uint8_t kSite = 1, kPointer = 2, kRooted = 4;

// What an opcode is to this pass, as bits.
constexpr uint8_t kAlways = 1, kEndsBlock = 2, kMayTakeDistance = 4, kLoadsOrStores = 8;

uint8_t RolesOf(Op op) {
  if (op == Op::QLoad || op == Op::QStore) return kLoadsOrStores;
  // These are sites only if their results are.
  if (IsOneOf<Op::QVariable, Op::Phi, Op::Select, Op::CopyObject>(op)) return 0;
  if (MayUsePointerValue(op) || IsOneOf<Op::Function, Op::QLength>(op) || IsAtomic(op))
    return kAlways;
  // What `Distances` may rewrite, if it works on the integer of a pointer.
  if (ComparesIntegers(op) ||
      IsOneOf<Op::ISub, Op::SDiv, Op::ShiftRightArithmetic, Op::ShiftRightLogical>(op))
    return kMayTakeDistance;
  return StartsBlockEnd(op) ? kEndsBlock : 0;
}

class SiteFinder {
 public:
  SiteFinder(const Module& module, const Roots& roots, const Provenance& provenance)
      : module_(module), facts_(module.bound() + 1) {
    for (const Root& root : roots.all())
      FactsOf(root.id) = kPointer | (provenance.Of(root.id).IsWild() ? kSite : kRooted);
  }

  Positions Run() {
    const auto has_pointer_type = [&](const Instruction& instruction) {
      return IsOneOf<Op::QType, Op::QDeclared>(module_.Def(instruction.type).op);
    };
    for (const std::vector<Instruction>* section : {&module_.globals, &module_.code}) {
      for (const uint32_t at : Scan(*section, has_pointer_type)) AddPointer((*section)[at]);
    }
    // Any instruction may take a typed pointer.
    if (has_typed_) return {module_.code, [](const Instruction&) { return true; }};
    return FindSites();
  }

 private:
  uint8_t& FactsOf(Id id) { return facts_[std::min<size_t>(id, facts_.size() - 1)]; }

  void AddPointer(const Instruction& definition) {
    has_typed_ |= definition.op == Op::QTyped;
    uint8_t& facts = FactsOf(definition.result);
    if (IsDerivation(definition.op))
      facts = FactsOf(as::PointerUse(definition).pointer()) & kRooted;
    const bool is_initialized =
        definition.op == Op::QVariable && as::QVariable(definition).initializer() != 0;
    facts |= kPointer | ((facts & kRooted) == 0 || is_initialized ? kSite : 0);
    for (size_t label = 1; definition.op == Op::Phi && label < definition.count; label += 2)
      FactsOf(definition[label]) |= kSite;
  }

  // Computes with bits, so as to take no branch.
  Positions FindSites() {
    const OpTable<RolesOf> roles_of;
    const IdScanner scanner(module_);
    uint32_t wanted = kAlways;  // The roles that make a site here.
    const auto is_site = [&](const Instruction& instruction) {
      const Op op = instruction.op;
      const uint32_t roles = roles_of(op);
      const uint32_t is_marked = FactsOf(instruction.result) & kSite;
      const uint32_t is_label{op == Op::Label};
      wanted &= ~(is_label * kEndsBlock | uint32_t{op == Op::Function} * kMayTakeDistance);
      wanted |=
          (is_label & is_marked) * kEndsBlock | uint32_t{op == Op::QToAddress} * kMayTakeDistance;
      const auto ids = scanner.UsualIdsOf(instruction).ids;  // Zeros make an access a site.
      const uint32_t stores = op == Op::QStore ? 1 : 0;
      const uint32_t is_plain = uint32_t{(FactsOf(ids[0]) & kRooted) != 0} &
                                ~(stores & uint32_t{(FactsOf(ids[1]) & kPointer) != 0});
      return (is_marked | (roles & (wanted | (is_plain ^ 1) * kLoadsOrStores))) != 0;
    };
    return PositionsByOperands(module_.code, is_site);
  }

  const Module& module_;
  std::vector<uint8_t> facts_;  // By id. The last is for all that are out of bounds.
  bool has_typed_ = false;
};

}  // namespace

Positions FindFlowSites(const Module& module, const Roots& roots, const Provenance& provenance) {
  return SiteFinder(module, roots, provenance).Run();
}

}  // namespace qptr::ir
