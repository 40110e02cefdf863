#include "legalize/local_size.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

using Mode = spv::ExecutionMode;
using Model = spv::ExecutionModel;

bool HasWorkgroups(Model model) {
  return model == Model::GLCompute || model == Model::TaskEXT || model == Model::MeshEXT ||
         model == Model::TaskNV || model == Model::MeshNV;
}

bool GivesSize(const as::ExecutionMode& mode) {
  return (mode.op == Op::ExecutionMode || mode.op == Op::ExecutionModeId) &&
         (mode.mode() == Mode::LocalSize || mode.mode() == Mode::LocalSizeId ||
          mode.mode() == Mode::TileShadingRateQCOM);
}

// A constant that is this built-in sizes every entry point. A variable only reads the size.
bool HasSizeConstant(const Module& module) {
  return std::ranges::any_of(module.annotations(), [&](const Instruction& annotation) {
    const as::Decorate decorate(annotation);
    return decorate.op == Op::Decorate && decorate.decoration() == Decoration::BuiltIn &&
           decorate.parameter() == Word(spv::BuiltIn::WorkgroupSize) &&
           IsConstant(module.Def(decorate.target()).op);
  });
}

// One for each function.
std::vector<as::EntryPoint> EntryPointsWithoutSize(const Module& module) {
  absl::flat_hash_set<Id> settled;
  for (const Instruction& instruction : module.entry_points) {
    const as::ExecutionMode mode(instruction);
    if (GivesSize(mode)) settled.insert(mode.entry_point());
  }
  std::vector<as::EntryPoint> unsized;
  for (const Instruction& instruction : module.entry_points) {
    const as::EntryPoint entry(instruction);
    if (entry.op == Op::EntryPoint && HasWorkgroups(entry.execution_model()) &&
        settled.insert(entry.entry_point()).second) {
      unsized.push_back(entry);
    }
  }
  if (!unsized.empty() && HasSizeConstant(module)) unsized.clear();
  return unsized;
}

}  // namespace

bool SupplyLocalSize(Module& module, const Target& target) {
  if (!target.local_size) return false;
  const auto [x, y, z] = *target.local_size;
  const std::vector<as::EntryPoint> unsized = EntryPointsWithoutSize(module);
  for (const as::EntryPoint& entry : unsized) {
    module.entry_points.push_back(module.Make(Op::ExecutionMode, 0, 0,
                                              {entry.entry_point(), Word(Mode::LocalSize), x, y, z},
                                              entry.origin));
  }
  return !unsized.empty();
}

Diagnostics CheckLocalSize(const Module& module) {
  Reporter reporter(module);
  for (const as::EntryPoint& entry : EntryPointsWithoutSize(module)) {
    if (entry.execution_model() != Model::GLCompute) continue;
    reporter.Error(Problem::kMalformed, entry,
                   absl::StrCat("the compute entry point ", reporter.Name(entry.entry_point()),
                                " has no LocalSize, which Vulkan needs"),
                   "declare it, or give it with --local-size=X,Y,Z");
  }
  return reporter.Finish();
}

}  // namespace qptr::ir
