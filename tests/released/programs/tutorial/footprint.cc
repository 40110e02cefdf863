#include "tests/released/programs/tutorial/footprint.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "analyze/layouts.h"
#include "analyze/provenance.h"
#include "analyze/solver.h"
#include "legalize/constants.h"
#include "legalize/copies.h"
#include "qptr/id_names.h"

namespace tutorial {
namespace {

namespace ir = qptr::ir;

using Use = std::pair<ir::Id, bool>;        // A buffer, and whether it is written or read.
using Bytes = std::pair<int64_t, int64_t>;  // The first, and the one after the last.
using Footprint = std::map<Use, Bytes>;

// Says whether the footprint grew.
bool Include(Footprint& footprint, const Use& use, const Bytes& bytes) {
  const auto [entry, is_new] = footprint.try_emplace(use, bytes);
  const Bytes old = entry->second;
  entry->second = {std::min(old.first, bytes.first), std::max(old.second, bytes.second)};
  return is_new || entry->second != old;
}

}  // namespace

std::string DescribeFootprints(ir::Module& module) {
  ir::SinkPointerConstants(module);
  ir::ExpandCopies(module, ir::Pointers(module));
  const ir::Pointers pointers(module);
  const ir::Provenance provenance(module, pointers.calls, pointers.roots);
  ir::Shapes shapes(module);

  // A node for each id. A constraint is a caller and a callee, whose footprint the caller includes.
  ir::Solver<std::pair<ir::Id, ir::Id>> solver;
  solver.AddNodes(module.bound());
  std::map<ir::Id, Footprint> footprints;
  ir::Id function = 0;
  for (const ir::Instruction& instruction : module.code) {
    if (instruction.op == ir::Op::Function) function = instruction.result;
    if (instruction.op == ir::Op::FunctionCall) {
      solver.Reads(solver.Add({function, instruction[0]}), instruction[0]);
    }
    const auto access = ir::DecodeAccess(module, instruction);
    if (!access || access->kind == ir::Access::kLength) continue;
    const bool runs_on = (access->flags & ir::kRunAccess) != 0;
    const int64_t size = runs_on ? ir::kEndless : shapes.Of(*access).extent;
    const bool writes = access->writes || access->kind == ir::Access::kTyped;
    const auto touch = [&](ir::Id root, const ir::Offsets& offsets) {
      if (!ir::IsBufferClass(pointers.roots.Find(root)->storage)) return;
      const Bytes bytes(std::max<int64_t>(offsets.least, 0), ir::Saturate(offsets.greatest + size));
      if (access->kind != ir::Access::kStore) Include(footprints[function], {root, false}, bytes);
      if (writes) Include(footprints[function], {root, true}, bytes);
    };
    const ir::Origins& origins = provenance.Of(access->pointer);
    for (const ir::PointerTarget& target : origins.targets) touch(target.root, target.offsets);
    if (!origins.Has(ir::Origins::kCrowd)) continue;
    for (const ir::Id root : provenance.crowd()) touch(root, ir::Offsets::MultiplesOf(1));
  }
  solver.Solve([&](const std::pair<ir::Id, ir::Id>& call) {
    for (const auto& [use, bytes] : footprints[call.second]) {
      if (Include(footprints[call.first], use, bytes)) solver.Changed(call.first);
    }
  });

  const ir::IdNames names = ir::IdNames::OfInput(module);
  std::string text;
  for (const ir::Instruction& entry : module.entry_points) {
    if (entry.op != ir::Op::EntryPoint) continue;
    for (const auto& [use, bytes] : footprints[entry[1]]) {
      absl::StrAppend(&text, names.Of(entry[1]), use.second ? " writes " : " reads ",
                      names.Of(use.first), " [", bytes.first, ", ",
                      bytes.second == ir::kEndless ? "end" : absl::StrCat(bytes.second), ")\n");
    }
  }
  return text;
}

}  // namespace tutorial
