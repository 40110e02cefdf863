#include "api/passes.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_split.h"
#include "legalize/local_size.h"
#include "structure/structurize.h"

namespace qptr {
namespace {

using ir::Pass;
using ir::PassContext;

// To add a pass, give it a line here, or in legalize/legalize.cc if it is one of those, and file
// tests in tests/files/opt. A pass that returns diagnostics is `return c.StopOn(...)`.
constexpr Pass kPreparingPasses[] = {
    {"local-size", "Give --local-size to the entry points that have none",
     [](PassContext& c) { return ir::SupplyLocalSize(c.module, c.target); }},
    {"structurize",
     "Give merge instructions to the functions that have none",
     [](PassContext& c) { return c.StopOn(ir::Structurize(c.module)); },
     {},
     Pass::kAnyModule},
};

}  // namespace

std::span<const Pass> PreparingPasses() { return kPreparingPasses; }

std::vector<const Pass*> AllPasses() {
  std::vector<const Pass*> all;
  for (const std::span<const Pass> list : {PreparingPasses(), ir::LegalizePasses()}) {
    for (const Pass& pass : list) all.push_back(&pass);
  }
  return all;
}

std::vector<const Pass*> PassWithNeeds(std::string_view name) {
  // A pass needs only earlier ones, so one walk from the end finds them all.
  std::vector<std::string_view> wanted = {name};
  std::vector<const Pass*> found;
  const std::vector<const Pass*> all = AllPasses();
  for (const Pass* pass : std::views::reverse(all)) {
    if (std::ranges::find(wanted, pass->name) == wanted.end()) continue;
    found.push_back(pass);
    for (const std::string_view need : absl::StrSplit(pass->needs, ',')) wanted.push_back(need);
  }
  std::ranges::reverse(found);
  return found;
}

}  // namespace qptr
