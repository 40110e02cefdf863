#include "api/passes.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_split.h"
#include "analyze/layouts.h"
#include "checks/bounds.h"
#include "kernel/aborts.h"
#include "kernel/async_copies.h"
#include "kernel/dialect.h"
#include "kernel/groups.h"
#include "kernel/images.h"
#include "kernel/interface.h"
#include "kernel/library.h"
#include "kernel/loosen.h"
#include "kernel/printf.h"
#include "kernel/reach.h"
#include "kernel/spills.h"
#include "kernel/widths.h"
#include "legalize/constants.h"
#include "legalize/copies.h"
#include "legalize/derivations.h"
#include "legalize/fills.h"
#include "legalize/local_size.h"
#include "qptr/capabilities.h"
#include "simplify/frames.h"
#include "simplify/function_pointers.h"
#include "simplify/recursion.h"
#include "simplify/traps.h"
#include "structure/structurize.h"

namespace qptr {
namespace {

using ir::Pass;
using ir::PassContext;
using enum ir::Pass::Scope;

// To add a pass, give it a line here, or in legalize/legalize.cc if it is one of those, and file
// tests in tests/files/opt. A pass that returns diagnostics is `return c.StopOn(...)`.
constexpr Pass kPreparingPasses[] = {
    {"local-size", "Give --local-size to the entry points that have none",
     [](PassContext& c) { return ir::SupplyLocalSize(c.module, c.target); }},
    {"reach",
     "Drop what no kernel reaches",
     [](PassContext& c) { return c.StopOn(ir::DropUnreached(c.module)); },
     {},
     kKernelToShader},
    {"array-lengths",
     "Count the length of each run-time array in bytes",
     [](PassContext& c) {
       const bool stays_kernel = c.module.TargetsKernel() && !c.target.converts_kernels;
       return !stays_kernel && ir::HasRunTimeArrays(c.module) &&
              c.StopOn(ir::CountArraysInBytes(c.module));
     },
     {},
     kAnyModule},
    {"async-copies", "Make asynchronous copies at once",
     [](PassContext& c) { return c.StopOn(ir::ExpandAsyncCopies(c.module)); }, "reach",
     kKernelToShader},
    {"loosen", "Forget the classes and types that a Kernel's pointers declare",
     [](PassContext& c) { return c.StopOn(ir::LoosenPointers(c.module, c.target)); },
     "async-copies", kKernelToShader},
    {"spills", "Replace a Kernel's local variables that are set once by their values",
     [](PassContext& c) { return ir::ForwardSpills(c.module); }, "loosen", kKernelToShader},
    {"fills", "Fill memory by words where LLVM would set each byte",
     [](PassContext& c) { return ir::FillByWords(c.module); }, "loosen", kKernelToShader},
    {"aborts", "Turn calls of imports that never return into traps",
     [](PassContext& c) { return c.StopOn(ir::MarkAborts(c.module, c.target)); }, "loosen",
     kKernelToShader},
    {"printf", "Write what printf is given to a buffer",
     [](PassContext& c) { return c.StopOn(ir::ConvertPrintf(c.module, c.target)); }, "loosen",
     kKernelToShader},
    {"images", "Turn OpenCL's images and samplers into Vulkan's",
     [](PassContext& c) { return c.StopOn(ir::ConvertImages(c.module, c.target)); }, "loosen",
     kKernelToShader},
    {"groups", "Give work-group and subgroup functions their Vulkan forms",
     [](PassContext& c) { return c.StopOn(ir::ConvertGroupFunctions(c.module, c.target)); },
     "loosen", kKernelToShader},
    {"library", "Replace OpenCL.std by instructions and library functions",
     [](PassContext& c) { return c.StopOn(ir::LinkLibrary(c.module, c.target)); }, "loosen",
     kAnyModule},
    {"widths", "Replace the vectors and integers that Vulkan lacks",
     [](PassContext& c) { return c.StopOn(ir::RemoveOddWidths(c.module)); }, "loosen",
     kKernelToShader},
    {"dialect", "Translate or refuse the instructions that only Kernels have",
     [](PassContext& c) { return c.StopOn(ir::TranslateDialect(c.module)); },
     "aborts,printf,images,groups,library,widths", kKernelToShader},
    // Before the program-scope variables become one, in which any index could reach any pointer.
    {"function-pointers", "Turn calls through pointers into direct calls and switches",
     [](PassContext& c) { return c.StopOn(ir::RemoveFunctionPointers(c.module, PrepareDraft)); },
     "array-lengths,dialect"},
    {"checks", "Trap before each stray access, if --checks asks for it",
     [](PassContext& c) {
       return c.target.checks_bounds && c.StopOn(ir::CheckBounds(c.module, c.target, PrepareDraft));
     },
     "function-pointers", kAnyModule},
    {"interface", "Give each kernel a compute shader's interface, and describe it",
     [](PassContext& c) { return c.StopOn(ir::BuildInterface(c.module, c.target)); },
     "function-pointers", kKernelToShader},
    {"capabilities", "Declare the capabilities that --allow-capabilities names",
     [](PassContext& c) { return ir::OfferAllowed(c.module, c.target.allowed_capabilities); }},
    {"recursion", "Turn cycles of calls into loops, and give them and run-time arrays a stack",
     [](PassContext& c) { return c.StopOn(ir::UseStack(c.module, c.target)); },
     "function-pointers,interface"},
    {"traps", "End the invocation at each trap, and write the trap buffer",
     [](PassContext& c) { return c.StopOn(ir::UnwindTraps(c.module, c.target)); }, "recursion"},
    {"structurize",
     "Give merge instructions to the functions that have none",
     [](PassContext& c) { return c.StopOn(ir::Structurize(c.module)); },
     {},
     kAnyModule},
};

}  // namespace

void PrepareDraft(ir::Module& draft) {
  ir::SinkPointerConstants(draft);
  if (!draft.Exhausted()) ir::CutLongDerivations(draft);
  if (!draft.Exhausted()) ir::ExpandCopies(draft, ir::Pointers(draft));
}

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
