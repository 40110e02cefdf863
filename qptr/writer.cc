#include "qptr/writer.h"

#include <algorithm>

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

uint32_t Length(const Instruction& instruction) {
  return 1 + (instruction.type != 0 ? 1 : 0) + (instruction.result != 0 ? 1 : 0) +
         instruction.count;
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
  std::vector<uint32_t> words = {spv::MagicNumber, module.version, module.generator, module.bound(),
                                 0};
  words.reserve(module.input.size() + module.input.size() / 8 + 64);
  internal::ForEachRun(module, [&](Run run) {
    const size_t start = words.size();
    size_t size = start;
    for (const Instruction& instruction : run) size += Length(instruction);
    words.resize(size);
    uint32_t* out = words.data() + start;
    for (const Instruction& instruction : run) {
      *out++ = (Length(instruction) << 16) | Word(instruction.op);
      if (instruction.type != 0) *out++ = instruction.type;
      if (instruction.result != 0) *out++ = instruction.result;
      for (const uint32_t word : instruction.operands()) *out++ = word;
    }
  });
  return words;
}

}  // namespace qptr::ir
