// For each read of memory, lists the earlier writes that it may see: reaching_writes MODULE.
// It is a forward dataflow analysis across calls, whose facts are sets of writes.

#include <qptr/dataflow.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

namespace qa = qptr::analysis;
using Writes = std::map<uint32_t, const qa::Instruction*>;  // By index, so in the module's order.

static bool MaySee(const qa::Program& program, const qa::Access& read, const qa::Instruction& at) {
  return std::ranges::any_of(at.accesses, [&](const qa::Access& write) {
    return write.writes && program.MayAlias(read.pointer, read.size, write.pointer, write.size);
  });
}

int main(int argc, char** argv) {
  std::ostringstream bytes;
  if (argc == 2) bytes << std::ifstream(argv[1], std::ios::binary).rdbuf();
  const qa::Program program = qa::AnalyzeBytes(bytes.str());
  for (const qptr::Diagnostic& fault : program.diagnostics()) std::cerr << fault.message << "\n";

  const qa::Lattice<Writes> sets{.join = [](Writes a, const Writes& b) {
    a.insert(b.begin(), b.end());
    return a;
  }};
  const auto transfer = [](const qa::Instruction& at, Writes writes) {
    if (std::ranges::any_of(at.accesses, &qa::Access::writes)) writes[at.index] = &at;
    return writes;
  };
  const auto facts = qa::SolveDense(program, sets, {}, transfer, {.follows_calls = true});
  if (!program.ok() || !facts) return 1;

  for (const qa::Function& function : program.functions()) {
    for (const qa::Block& block : function.blocks) {
      for (const qa::Instruction& at : block.instructions) {
        for (const qa::Access& read : at.accesses) {
          if (!read.reads) continue;
          std::cout << function.name << ": " << program.Text(at) << "\n";
          for (const auto& [index, write] : facts->Before(at)) {
            if (MaySee(program, read, *write))
              std::cout << "  sees " << program.Text(*write) << "\n";
          }
        }
      }
    }
  }
}
