#include "analyze/provenance.h"

#include <algorithm>
#include <utility>

#include "analyze/origin_contexts.h"
#include "analyze/origin_rules.h"
#include "analyze/origin_solver.h"
#include "analyze/origin_table.h"

namespace qptr::ir {
namespace {

// Whether a pointer may lie before its target decides how four bytes hold it, so that much stays.
void ForgetOffsets(Targets& targets) {
  for (PointerTarget& target : targets)
    target.offsets = target.offsets.least < 0 ? Offsets::MultiplesOf(1) : Offsets::Run(1, 0);
}

// Every pointer but a root itself may then be anywhere in its targets.
void ForgetOffsets(const Module& module, const Roots& roots, OriginTable& table) {
  std::vector<bool> is_root(table.origins.size());
  for (const Root& root : roots.all())
    is_root[table.first_node[root.id]] = module.Def(root.id).op != Op::FunctionCall;
  for (size_t node = 0; node < table.origins.size(); ++node) {
    if (!is_root[node]) ForgetOffsets(table.origins[node].targets);
  }
  for (Id id = 0; id < module.bound(); ++id) {
    if (!table.stored_words.contains(id)) continue;
    for (Origins& word : table.stored_words[id]) ForgetOffsets(word.targets);
  }
  Crowds crowds;
  for (Id crowd = kFirstCrowd; crowd < table.crowds.end(); ++crowd) {
    Targets members = table.crowds.MembersOf(crowd);
    ForgetOffsets(members);
    crowds.Add(std::move(members));
  }
  table.crowds = std::move(crowds);
}

}  // namespace

Provenance::Provenance(const Module& module, const CallGraph& calls, const Roots& roots)
    : Provenance(module, calls, roots, module.provenance_model) {}

Provenance::Provenance(const Module& module, const CallGraph& calls, const Roots& roots,
                       ProvenanceModel model) {
  OriginTable table = model.flow == ProvenanceModel::Flow::kCallSites
                          ? SolveOriginsInContexts(module, calls, roots, model)
                          : SolveOrigins(module, calls, roots, model);
  if (!model.has_fields) ForgetOffsets(module, roots, table);
  origins_ = std::move(table.origins);
  first_node_ = std::move(table.first_node);
  node_count_ = std::move(table.node_count);
  stored_parts_ = std::move(table.stored_words);
  crowds_ = std::move(table.crowds);
  alignments_ = std::move(table.alignments);
  is_solved_ = table.is_solved;

  for (const uint32_t alignment : alignments_.values())
    alignment_ = std::max(alignment_, alignment);
  for (Id id = 0; id < module.bound() && !stored_parts_.empty(); ++id) {
    if (std::vector<Origins>* parts = stored_parts_.Find(id)) parts->insert(parts->begin(), Of(id));
  }
  ListCrowd();
}

// The other crowds are of the memory that holds large values.
void Provenance::ListCrowd() {
  if (crowds_.end() == kFirstCrowd) return;
  std::vector<bool> is_held(crowds_.end() - kFirstCrowd);
  for (Id id = 0; id < first_node_.size(); ++id) {
    for (const Origins& part : OfParts(id)) {
      if (part.Has(Origins::kCrowd)) is_held[part.crowd - kFirstCrowd] = true;
    }
  }
  // A crowd names only older ones.
  std::vector<bool> is_member(first_node_.size());
  for (Id crowd = crowds_.end() - 1; IsCrowd(crowd); --crowd) {
    if (!is_held[crowd - kFirstCrowd]) continue;
    for (const PointerTarget& member : crowds_.MembersOf(crowd)) {
      if (IsCrowd(member.root)) {
        is_held[member.root - kFirstCrowd] = true;
      } else if (member.root < is_member.size()) {
        is_member[member.root] = true;
      }
    }
  }
  for (Id root = 0; root < is_member.size(); ++root) {
    if (is_member[root]) crowd_.push_back(root);
  }
}

std::span<const Origins> Provenance::OfParts(Id value) const {
  if (value >= first_node_.size()) return {};
  if (const std::vector<Origins>* parts = stored_parts_.Find(value)) return *parts;
  return std::span(origins_).subspan(first_node_[value], node_count_[value]);
}

void Provenance::KeepAddressesOf(const Provenance& other) {
  for (Id id = 0; id < first_node_.size(); ++id) {
    if (node_count_[id] != 1 || !Of(id).MayBeAddress() || other.Of(id).Has(Origins::kNumber))
      continue;
    // Other values may share its entry.
    Origins& origins = origins_.emplace_back(Of(id));
    first_node_[id] = static_cast<uint32_t>(origins_.size() - 1);
    if (!other.Of(id).MayBeAddress()) {
      RuleOutAddresses(origins);
    } else if (!origins.IsLogical()) {
      // Four bytes hold a small number in another way than any number.
      origins.flags = (origins.flags & ~Origins::kNumber) | Origins::kSmall;
    }
  }
}

}  // namespace qptr::ir
