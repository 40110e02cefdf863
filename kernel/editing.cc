#include "kernel/editing.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/prefetch.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

void Offer(Builder& builder, Splices& splices, uint32_t at, InstructionRewriter rewrite) {
  const Module& module = builder.module();
  builder.origin = module.code[at].origin;
  if (!module.Exhausted() && rewrite(module.code[at])) splices.ReplaceOutright(at);
}

// The builder may have generated functions, even if no instruction has changed.
void Commit(Builder& builder, Splices& splices) {
  if (!splices.empty()) return splices.Commit();
  builder.code = std::move(builder.module().code);
  builder.Commit();
}

bool IsVariable(const Instruction& instruction) { return instruction.op == Op::QVariable; }

// The first function from `at` on, or the size of the code.
size_t NextFunction(const std::vector<Instruction>& code, size_t at) {
  while (at < code.size() && code[at].op != Op::Function) ++at;
  return at;
}

// The function's first label, or its end.
size_t EndOfHead(const std::vector<Instruction>& code, size_t function) {
  size_t at = function;
  while (at < code.size() && code[at].op != Op::Label && code[at].op != Op::FunctionEnd) ++at;
  return at;
}

// Where the variables that follow the first label of the function end, or 0 if it has no body.
uint32_t EndOfVariables(const std::vector<Instruction>& code, size_t function) {
  if (!HasBody(code, function)) return 0;
  return std::find_if_not(code.data() + EndOfHead(code, function) + 1, code.data() + code.size(),
                          IsVariable) -
         code.data();
}

}  // namespace

std::vector<bool> MarkKernels(const Module& module) {
  std::vector<bool> is_kernel(module.bound());
  for (const Instruction& entry : module.entry_points) {
    if (entry.op == Op::EntryPoint) is_kernel[as::EntryPoint(entry).entry_point()] = true;
  }
  return is_kernel;
}

KernelParameters FindKernelParameters(const Module& module) {
  KernelParameters kernels;
  for (const Instruction& entry : module.entry_points) {
    if (entry.op == Op::EntryPoint) kernels[as::EntryPoint(entry).entry_point()] = {};
  }
  const std::vector<Instruction>& code = module.code;
  for (size_t at = NextFunction(code, 0); at < code.size(); at = NextFunction(code, at + 1)) {
    Operands* parameters = kernels.Find(code[at].result);
    if (parameters == nullptr) continue;
    for (const Instruction& part : std::span(code).first(EndOfHead(code, at)).subspan(at)) {
      if (part.op == Op::FunctionParameter) parameters->push_back(part.result);
    }
  }
  return kernels;
}

bool HasBody(const std::vector<Instruction>& code, size_t function) {
  const size_t at = EndOfHead(code, function);
  return at < code.size() && code[at].op == Op::Label;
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

void RewriteAt(Builder& builder, const Positions& positions, InstructionRewriter rewrite) {
  Splices splices(builder);
  for (const uint32_t at : FetchedAhead(builder.module(), positions, FetchedAhead::kOperands))
    Offer(builder, splices, at, rewrite);
  Commit(builder, splices);
}

void HoistVariables(Module& module) {
  std::vector<Instruction>& code = module.code;
  for (size_t at = NextFunction(code, 0); at < code.size(); at = NextFunction(code, at + 1)) {
    const uint32_t begin = EndOfVariables(code, at);
    if (begin == 0) continue;
    bool has_stray = false;
    for (at = begin; at < code.size() && !IsTerminator(code[at].op); ++at)
      has_stray |= IsVariable(code[at]);
    if (has_stray) std::stable_partition(code.data() + begin, code.data() + at, IsVariable);
  }
}

void internal::RewriteFunctions(Builder& builder, absl::FunctionRef<void(Id)> start,
                                const Positions& positions, InstructionRewriter rewrite) {
  const Module& module = builder.module();
  Splices splices(builder);
  Id function = 0;
  uint32_t unstarted = 0;  // Where its variables end, until it is started.
  const auto start_before = [&](size_t at) {
    if (unstarted == 0 || unstarted > at || module.Exhausted()) return;
    builder.origin = module.Def(function).origin;
    start(function);
    splices.InsertBefore(unstarted);
    unstarted = 0;
  };
  for (const uint32_t at : positions) {
    start_before(at);
    if (module.code[at].op == Op::Function) {
      function = module.code[at].result;
      unstarted = EndOfVariables(module.code, at);
    }
    Offer(builder, splices, at, rewrite);
  }
  start_before(module.code.size());
  Commit(builder, splices);
}

}  // namespace qptr::ir
