// The models of provenance that qptr has, by name. docs/provenance.md compares them.

#ifndef QPTR_API_MODELS_H_
#define QPTR_API_MODELS_H_

#include <array>
#include <optional>
#include <string_view>

#include "qptr.h"

namespace qptr {

struct NamedProvenanceModel {
  std::string_view name;  // As `--provenance` takes it. A null follows its last character.
  ProvenanceModel model;
};

// From the coarsest flow to the closest, each without fields and then with them.
inline constexpr std::array<NamedProvenanceModel, 6> kProvenanceModels = {{
    {"unification-no-fields", {ProvenanceModel::Flow::kUnification, false}},
    {"unification", {ProvenanceModel::Flow::kUnification, true}},
    {"inclusion-no-fields", {ProvenanceModel::Flow::kInclusion, false}},
    {"inclusion", {ProvenanceModel::Flow::kInclusion, true}},
    {"call-sites-no-fields", {ProvenanceModel::Flow::kCallSites, false}},
    {"call-sites", {ProvenanceModel::Flow::kCallSites, true}},
}};

constexpr std::optional<ProvenanceModel> ProvenanceModelNamed(std::string_view name) {
  for (const NamedProvenanceModel& known : kProvenanceModels) {
    if (known.name == name) return known.model;
  }
  return std::nullopt;
}

// Empty if `model` is none of those above.
constexpr std::string_view NameOf(const ProvenanceModel& model) {
  for (const NamedProvenanceModel& known : kProvenanceModels) {
    if (known.model == model) return known.name;
  }
  return "";
}

}  // namespace qptr

#endif  // QPTR_API_MODELS_H_
