#include "legalize/models.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "qptr/draft.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "simplify/entry_points.h"

namespace qptr::ir {
namespace {

bool IsDefault(const ProvenanceModel& model) {
  return model.flow == ProvenanceModel::Flow::kInclusion && model.has_fields;
}

// For each entry point in turn, the variables that its functions define or name, in order.
std::vector<std::vector<Id>> VariablesOfEntryPoints(Module& module) {
  IdMap<std::vector<Id>> named;  // By function: variables and callees.
  Id function = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    if (instruction.op == Op::QVariable) named[function].push_back(instruction.result);
    if (IsDebugInfo(module, instruction)) continue;
    ForEachId(module, instruction, [&](size_t, Id id) {
      const Op op = module.Def(id).op;
      if (op == Op::QVariable || op == Op::Function) named[function].push_back(id);
    });
  }
  std::vector<std::vector<Id>> variables;
  for (const Instruction& entry : module.entry_points) {
    if (entry.op != Op::EntryPoint) continue;
    std::vector<Id>& reached = variables.emplace_back(1, as::EntryPoint(entry).entry_point());
    absl::flat_hash_set<Id> seen;
    for (size_t next = 0; next < reached.size() && !module.Exhausted(); ++next) {
      const std::vector<Id>* ids = named.Find(reached[next]);
      if (ids == nullptr) continue;
      constexpr size_t kStepsPerInstruction = 16;
      module.CountGrowth(ids->size() / kStepsPerInstruction);
      for (const Id id : *ids) {
        if (seen.insert(id).second) reached.push_back(id);
      }
    }
    std::erase_if(reached, [&](Id id) { return module.Def(id).op != Op::QVariable; });
    std::ranges::sort(reached);
  }
  return variables;
}

// Runs `flow`, and reports a variable that it has given to an entry point that did not use it.
void RunWithinEntryPoints(PassContext& trial, const Pass& flow) {
  const Id first_new = trial.module.bound();
  const std::vector<std::vector<Id>> before = VariablesOfEntryPoints(trial.module);
  trial.Run(flow);
  if (trial.failed()) return;
  const std::vector<std::vector<Id>> after = VariablesOfEntryPoints(trial.module);
  for (size_t entry = 0; entry < before.size(); ++entry) {
    for (const Id id : after[entry]) {
      if (id >= first_new || std::ranges::binary_search(before[entry], id)) continue;
      return trial.reporter.Error(Problem::kInexpressible, trial.module.Def(id),
                                  absl::StrCat("an entry point would come to use ",
                                               trial.reporter.Name(id), ", which is not its own"));
    }
  }
}

// What stands in the way of converting the module under `model`.
Diagnostics Try(const PassContext& context, ProvenanceModel model, std::span<const Pass> rest) {
  const Module& module = context.module;
  Module draft = DraftOf(module);
  draft.provenance_model = model;
  draft.input = module.input;
  draft.spellings = module.spellings;
  // The module has used some of its own limit, and lifting needs more.
  draft.CountGrowth(draft.GrowthLimit() - std::min(draft.GrowthLimit(), module.GrowthLimit() / 2));
  Legalized out;
  PassContext trial(draft, context.target, out);
  if (SeparateEntryPoints(draft, trial.analyses)) trial.Invalidate();
  if (!trial.stopped()) RunWithinEntryPoints(trial, rest.front());
  for (const Pass& pass : rest.subspan(1)) {
    if (!trial.failed()) trial.Run(pass);
  }
  return trial.Finish();
}

}  // namespace

const Provenance& ModelFacts::ForDiagnostics() {
  if (IsDefault(context_.module.provenance_model)) return context_.analyses.provenance();
  const Pointers& pointers = context_.pointers();
  if (!inclusion_)
    inclusion_.emplace(context_.module, pointers.calls, pointers.roots, ProvenanceModel());
  return *inclusion_;
}

const Provenance& ModelFacts::ForFlow() {
  if (IsDefault(context_.module.provenance_model)) return context_.analyses.provenance();
  if (!chosen_) chosen_.emplace(context_.analyses.provenance()).KeepAddressesOf(ForDiagnostics());
  return *chosen_;
}

bool SettleModel(PassContext& context, std::span<const Pass> rest) {
  ProvenanceModel& model = context.module.provenance_model;
  if (IsDefault(model) || !context.pointers().roots.any_flows()) return false;
  if (!context.failed()) {
    Diagnostics faults = Try(context, model, rest);
    if (faults.empty() && !context.analyses.provenance().is_solved())
      faults = {{.message = "the analysis passes the limit on growth"}};
    if (faults.empty()) return false;
    // What inclusion refuses too is no fault of the model's.
    if (Try(context, {}, rest).empty()) {
      Diagnostic& warning = context.out.warnings.emplace_back(std::move(faults.front()));
      warning.message = absl::StrCat(
          "inclusion replaces the chosen model of provenance, under which ", warning.message);
      warning.hint = "the output is that of --provenance=inclusion";
    }
  }
  model = {};
  return true;
}

}  // namespace qptr::ir
