#include "qptr/writer.h"

#include <algorithm>

#include "qptr/huge_pages.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

using Run = std::span<const Instruction>;
using VisitRun = absl::FunctionRef<void(Run)>;

template <typename Predicate>
void VisitMatching(Run section, VisitRun visit, Predicate matches) {
  for (auto at = section.begin(); at != section.end();) {
    const auto first = std::ranges::find_if(at, section.end(), matches, &Instruction::op);
    at = std::ranges::find_if_not(first, section.end(), matches, &Instruction::op);
    if (first != at) visit(Run(first, at));
  }
}

void VisitOne(Op op, Words operands, VisitRun visit) {
  const Instruction instruction{
      .op = op, .count = static_cast<uint16_t>(operands.size()), .words = operands.data()};
  visit(Run(&instruction, 1));
}

// A type or result of zero is overwritten by what follows, so `out` needs room for both.
uint32_t* Encode(Instruction instruction, uint32_t* out) {
  uint32_t* const first = out++;
  *out = instruction.type;
  out += instruction.type != 0 ? 1 : 0;
  *out = instruction.result;
  out += instruction.result != 0 ? 1 : 0;
  CopyWords(instruction.operands(), out);
  out += instruction.count;
  *first = static_cast<uint32_t>(out - first) << 16 | Word(instruction.op);
  return out;
}

}  // namespace

void internal::ForEachRun(const Module& module, VisitRun visit) {
  for (const Capability capability : module.capabilities) {
    const uint32_t operands[] = {Word(capability)};
    VisitOne(Op::Capability, operands, visit);
  }
  VisitMatching(module.entry_points, visit,
                [](Op op) { return op == Op::ConditionalCapabilityINTEL; });
  for (const std::string& extension : module.extensions) {
    VisitOne(Op::Extension, EncodeString(extension), visit);
  }
  VisitMatching(module.entry_points, visit,
                [](Op op) { return op == Op::ConditionalExtensionINTEL; });
  visit(module.imports);
  const uint32_t models[] = {Word(module.addressing), Word(module.memory_model)};
  VisitOne(Op::MemoryModel, models, visit);
  VisitMatching(module.entry_points, visit, [](Op op) {
    return op != Op::ConditionalCapabilityINTEL && op != Op::ConditionalExtensionINTEL;
  });
  visit(module.strings);
  VisitMatching(module.names, visit, [](Op op) { return op == Op::Name || op == Op::MemberName; });
  VisitMatching(module.names, visit, [](Op op) { return op == Op::ModuleProcessed; });
  VisitMatching(module.annotations(), visit, [](Op op) { return op != Op::Nop; });
  visit(module.globals);
  visit(module.code);
}

std::vector<uint32_t> WriteSpirv(const Module& module) {
  std::vector<uint32_t> words;
  constexpr size_t kUsualWords = 5;  // Of an instruction.
  ReserveHuge(words, std::max(module.input.size() + module.input.size() / 8 + 64,
                              kUsualWords * (module.globals.size() + module.code.size())));
  words = {spv::MagicNumber, module.version, module.generator, module.bound(), 0};
  size_t size = words.size();
  internal::ForEachRun(module, [&](Run run) {
    uint32_t* out = words.data() + size;
    for (const Instruction& instruction : run) {
      FetchOperandsAhead(run, instruction);
      if (words.data() + words.size() - out < instruction.count + 3) {
        // A little at a time, so that no page is touched that the output does not need.
        size = out - words.data();
        words.resize(
            std::max(size + instruction.count + 3, std::min(size + 1024, words.capacity())));
        out = words.data() + size;
      }
      out = Encode(instruction, out);
    }
    size = out - words.data();
  });
  words.resize(size);
  return words;
}

}  // namespace qptr::ir
