#include "kernel/editing.h"

#include <cstddef>
#include <utility>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

std::vector<bool> MarkKernels(const Module& module) {
  std::vector<bool> is_kernel(module.bound());
  for (const Instruction& entry : module.entry_points) {
    if (entry.op == Op::EntryPoint) is_kernel[as::EntryPoint(entry).entry_point()] = true;
  }
  return is_kernel;
}

std::optional<std::string_view> ImportName(const Module& module, Id id) {
  std::optional<std::string_view> name;
  module.ForEachOwnAnnotation(id, [&](const Instruction& annotation) {
    const as::Decorate decorate(annotation);
    if (decorate.op == Op::Decorate && decorate.decoration() == Decoration::LinkageAttributes &&
        decorate.operands().back() == Word(spv::LinkageType::Import)) {
      name = DecodeString(decorate.parameters());
    }
  });
  return name;
}

bool HasAttribute(const Module& module, Id parameter, spv::FunctionParameterAttribute attribute) {
  bool has = false;
  module.ForEachOwnAnnotation(parameter, [&](const Instruction& annotation) {
    const as::Decorate decorate(annotation);
    has |= decorate.op == Op::Decorate && decorate.decoration() == Decoration::FuncParamAttr &&
           decorate.parameter() == Word(attribute);
  });
  return has;
}

// Loosening leaves no offset of an offset, so a few steps cover what later passes add.
OffsetPointer PeelOffsets(const Module& module, Id pointer) {
  constexpr int kMostSteps = 4;
  OffsetPointer peeled{pointer};
  for (int step = 0; step < kMostSteps && module.Def(peeled.base).op == Op::QOffset; ++step) {
    const as::QOffset offset(module.Def(peeled.base));
    peeled = {offset.base(),
              static_cast<int64_t>(static_cast<uint64_t>(peeled.offset) + offset.offset())};
  }
  return peeled;
}

void RewriteFunctions(Builder& builder, absl::FunctionRef<void(Id)> start,
                      absl::FunctionRef<void(const Instruction&)> emit) {
  const Module& module = builder.module();
  const std::vector<Instruction>& code = module.code;
  builder.Reserve();
  Id unstarted = 0;
  for (size_t at = 0; at < code.size() && !module.Exhausted(); ++at) {
    builder.origin = code[at].origin;
    emit(code[at]);
    if (code[at].op == Op::Function) unstarted = code[at].result;
    if (code[at].op != Op::Label || unstarted == 0) continue;
    // Whatever stands among the variables has to see what `start` defines, so it follows.
    std::vector<size_t> among;
    size_t last = at;
    for (size_t next = at + 1; next < code.size() && !IsTerminator(code[next].op); ++next) {
      if (code[next].op == Op::QVariable) last = next;
    }
    for (; at < last; ++at) {
      builder.origin = code[at + 1].origin;
      code[at + 1].op == Op::QVariable ? emit(code[at + 1]) : among.push_back(at + 1);
    }
    builder.origin = module.Def(unstarted).origin;
    start(std::exchange(unstarted, 0));
    for (const size_t other : among) {
      builder.origin = code[other].origin;
      emit(code[other]);
    }
  }
  builder.Commit();
}

}  // namespace qptr::ir
