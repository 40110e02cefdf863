#include "kernel/aborts.h"

#include <cxxabi.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "kernel/editing.h"
#include "kernel/reach.h"
#include "qptr/dead_code.h"
#include "qptr/function_view.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/trap_table.h"

namespace qptr::ir {
namespace {

constexpr size_t kLongestName = 512;  // To demangle: that takes more than linear time.

std::string Demangled(const std::string& name) {
  if (!name.starts_with("_Z") || name.size() > kLongestName) return name;
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return readable ? readable.get() : name;
}

// By function: the name of each that has no body.
absl::flat_hash_map<Id, std::string> FindImports(const Module& module) {
  absl::flat_hash_map<Id, std::string> imports;
  for (size_t at = 0; at < module.code.size(); ++at) {
    if (module.code[at].op != Op::Function || HasBody(module.code, at)) continue;
    const Id bodiless = module.code[at].result;
    std::string& name = imports[bodiless] = "an import";
    module.ForEachOwnAnnotation(bodiless, [&](const Instruction& annotation) {
      if (annotation.op == Op::Decorate &&
          as::Decorate(annotation).decoration() == Decoration::LinkageAttributes) {
        name = Demangled(std::string(DecodeString(annotation.operands(2))));
      }
    });
  }
  return imports;
}

// The C string that `pointer` is the start of, such as an assertion's condition, or nothing.
std::string ConstantText(const Module& module, Id pointer) {
  constexpr int kMostCasts = 8;
  Instruction definition = module.Def(pointer);
  for (int step = 0; step < kMostCasts; ++step) {
    if (definition.op == Op::CopyObject ||
        (definition.op == Op::QOffset && OffsetOperand(definition) == 0)) {
      definition = module.Def(definition[0]);
    }
  }
  if (definition.op != Op::QVariable) return "";
  const Instruction array = module.Def(VariableOp(definition).initializer);
  if (array.op != Op::ConstantComposite) return "";
  std::string text;
  for (const Id element : array.operands()) {
    const int64_t character = ConstantValue(module, element).value_or(-1);
    if (character == 0) break;
    if (character < 0 || character > INT8_MAX || !absl::ascii_isprint(character)) return "";
    text.push_back(static_cast<char>(character));
  }
  return text;
}

bool DoesNothing(const Module& module, const Instruction& instruction) {
  return instruction.op == Op::Line || instruction.op == Op::NoLine || instruction.op == Op::Nop ||
         instruction.op == Op::Label || IsDebugInfo(module, instruction);
}

// Whether the code from `at` on is OpUnreachable, or a branch to a block that is.
bool IsDeadEnd(const FunctionView& function, size_t at) {
  const Module& module = function.module();
  const auto next = [&](size_t from) {
    while (DoesNothing(module, module.code[from])) ++from;
    return module.code[from];
  };
  Instruction end = next(at);
  if (end.op == Op::Branch && function.Find(end[0]) != kNoNode)
    end = next(function.block(function.Find(end[0])).begin);
  return end.op == Op::Unreachable;
}

// By id: whether a pointer is stored at a constant offset from it.
std::vector<bool> MarkPointerHolders(const Module& module) {
  std::vector<bool> marks(module.bound());
  for (const Instruction& store : module.code) {
    if (store.op == Op::QStore && IsPointer(module, as::QStore(store).value()))
      marks[PeelOffsets(module, as::QStore(store).pointer()).base] = true;
  }
  return marks;
}

}  // namespace

Diagnostics MarkAborts(Module& module, const Target& target) {
  const absl::flat_hash_map<Id, std::string> imports = FindImports(module);
  if (imports.empty()) return {};
  Reporter names(module);
  bool has_trap = false;
  for (const FunctionRange range : FunctionRanges(module)) {
    std::optional<FunctionView> function;
    for (size_t at = range.begin; at < range.end; ++at) {
      const Instruction call = module.code[at];
      if (call.op != Op::FunctionCall) continue;
      const auto import = imports.find(as::FunctionCall(call).function());
      if (import == imports.end()) continue;
      if (!function) function.emplace(module, range);
      if (!IsDeadEnd(*function, at + 1)) continue;
      const std::string text = ConstantText(module, call[as::FunctionCall::kArguments]);
      const std::string message =
          absl::StrCat(import->second, " is called in ",
                       names.Name(module.code[range.begin].result), text.empty() ? "" : ": ", text);
      module.code[at] = MakeTrap(module, TrapKind::kAbort, message, call.origin);
      has_trap = true;
    }
  }
  if (!has_trap) return {};
  // A panic's arguments lead to formatting functions, which are imports too. Checks have to see
  // the other accesses, even those that nothing needs.
  const std::vector<bool> holds_pointer = MarkPointerHolders(module);
  RemoveDeadValues(module, [&](const Instruction& value) {
    if (target.checks_bounds && (value.op == Op::QLoad || value.op == Op::QVariable))
      return value.op == Op::QVariable && holds_pointer[value.result];
    return value.op != Op::Function && value.op != Op::FunctionParameter;
  });
  return DropUnreached(module);
}

}  // namespace qptr::ir
