#include "query/lasting_pointers.h"

#include <cstdint>

#include "analyze/crowds.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "query/accesses.h"

namespace qptr::query {
namespace {

using ir::Id;
using ir::Origins;
using ir::StorageClass;
using ir::Targets;

void Append(Targets& to, const Targets& more) { to.insert(to.end(), more.begin(), more.end()); }

void Append(Targets& to, const Origins& origins) {
  Append(to, origins.targets);
  if (origins.Has(Origins::kCrowd)) to.push_back({origins.crowd, {}});
}

// Crowds stay whole until the end, or each store would cost as much as there are variables.
class Finder {
 public:
  Finder(const ir::Module& module, const FlatKernel& flat, const ir::Provenance& provenance,
         const Variables& variables)
      : module_(module), flat_(flat), provenance_(provenance), variables_(variables) {}

  LastingPointers Run() {
    for (Id crowd = ir::kFirstCrowd; crowd < provenance_.crowds().end(); ++crowd)
      kinds_of_crowds_.push_back(KindsOf(provenance_.crowds().MembersOf(crowd)));
    ir::Shapes shapes(module_);
    for (const ir::Instruction& at : module_.code) {
      for (const analysis::Access& access : AccessesOf(module_, shapes, at)) {
        if (access.writes) AddWrite(at, access.pointer);
      }
    }
    LastingPointers found{VariablesOf(left_), VariablesOf(told_), VariablesOf(keeping_)};
    std::erase_if(found.keepers, [&](Id id) {
      const ir::as::QVariable global(module_.Def(id));
      return global.op != ir::Op::QVariable || global.storage_class() != StorageClass::Private;
    });
    return found;
  }

 private:
  enum Kind : uint8_t { kLasting = 1, kHosts = 2, kArgument = 4 };

  uint8_t KindsOf(Id root) const {
    if (ir::IsCrowd(root)) return kinds_of_crowds_[root - ir::kFirstCrowd];
    const Id variable = flat_.roots.ValueOr(root, root);
    if (variables_.Find(variable) == nullptr) return kLasting | kHosts;
    const Variables::Traits& traits = variables_.TraitsOf(variable);
    if (traits.is_given) return kLasting | kHosts | (traits.is_unused ? 0 : kArgument);
    return traits.storage == StorageClass::Function ? 0 : kLasting;
  }

  uint8_t KindsOf(const Targets& targets) const {
    uint8_t kinds = 0;
    for (const ir::PointerTarget& target : targets) kinds |= KindsOf(target.root);
    return kinds;
  }

  void AddWrite(const ir::Instruction& write, Id pointer) {
    Targets stored, places;
    ir::ForEachId(module_, write, [&](size_t operand, Id value) {
      if (operand == 0 && value == pointer) return;
      for (const Origins& part : provenance_.OfParts(value)) Append(stored, part);
    });
    Append(places, provenance_.Of(pointer));
    const int kinds =
        KindsOf(places) | (provenance_.Of(pointer).MayBeAddress() ? kLasting | kHosts : 0);
    if ((kinds & kLasting) != 0) Append(left_, stored);
    if ((kinds & kHosts) != 0) Append(told_, stored);
    if ((KindsOf(stored) & kArgument) != 0) Append(keeping_, places);
  }

  std::vector<Id> VariablesOf(const Targets& targets) const {
    std::vector<Id> ids;
    for (const ir::PointerTarget& target : provenance_.crowds().Expand(targets)) {
      const Id id = flat_.roots.ValueOr(target.root, target.root);
      if (variables_.Find(id) != nullptr) ids.push_back(id);
    }
    return ids;
  }

  const ir::Module& module_;
  const FlatKernel& flat_;
  const ir::Provenance& provenance_;
  const Variables& variables_;
  std::vector<uint8_t> kinds_of_crowds_;  // A crowd names only older ones.
  Targets left_, told_, keeping_;
};

}  // namespace

LastingPointers FindLastingPointers(const ir::Module& flat_module, const FlatKernel& flat,
                                    const ir::Provenance& provenance, const Variables& variables) {
  return Finder(flat_module, flat, provenance, variables).Run();
}

}  // namespace qptr::query
