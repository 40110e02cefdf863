#include "kernel/reach.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "qptr/dead_code.h"
#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

void CheckEntryPoints(const Module& module, Reporter& reporter) {
  bool has_kernel = false;
  for (const Instruction& entry : module.entry_points) {
    if (entry.op != Op::EntryPoint) continue;
    has_kernel = true;
    if (as::EntryPoint(entry).execution_model() != spv::ExecutionModel::Kernel)
      reporter.Error(Problem::kMalformed, entry, "an entry point of a Kernel module is no kernel");
  }
  if (has_kernel) return;
  reporter.Error(Problem::kInexpressible, {},
                 "the module has no kernel, and Vulkan has no libraries",
                 "mark a function as `kernel` or [[clang::device_kernel]], or link the module with "
                 "one that has a kernel");
}

// A shader would take such a constant for its size, beside the one that it is given.
void CheckBuiltIns(const Module& module, Reporter& reporter) {
  for (const Instruction& global : module.globals) {
    if (!IsConstant(global.op) || !module.Has(global.result, Decoration::BuiltIn)) continue;
    reporter.Error(Problem::kMalformed, global, "a Kernel's built-in is a constant",
                   "make it an Input variable, and fix a size with the LocalSize execution mode");
  }
}

void DropDescriptions(Module& module) {
  const auto describes = [&](Id set) {
    return SetOf(module, set) == ExtSet::kDebugInfo || SetOf(module, set) == ExtSet::kNonSemantic;
  };
  if (std::ranges::none_of(module.imports, describes, &Instruction::result)) return;
  for (std::vector<Instruction>* section : {&module.globals, &module.code}) {
    std::erase_if(*section, [&](const Instruction& at) {
      return (at.op == Op::ExtInst || at.op == Op::ExtInstWithForwardRefsKHR) &&
             describes(as::ExtInst(at).set());
    });
  }
  std::erase_if(module.imports,
                [&](const Instruction& import) { return describes(import.result); });
}

// LLVM lists them in a variable, of which its back end puts a copy in each function. Gives the
// lists, and leaves the variables empty.
std::vector<Id> TakeConstructors(Module& module) {
  constexpr std::string_view kName = "llvm.global_ctors";
  constexpr size_t kNameEnd = as::Name::kName + kName.size() / 4 + 1;
  absl::flat_hash_set<Id> variables;
  for (const Instruction& name : module.names) {
    if (name.op == Op::Name && name.count == kNameEnd && as::Name(name).name() == kName)
      variables.insert(as::Name(name).target());
  }
  if (variables.empty()) return {};
  std::vector<Id> lists;
  for (std::vector<Instruction>* section : {&module.globals, &module.code}) {
    for (Instruction& variable : *section) {
      if (variable.op != Op::QVariable || !variables.contains(variable.result)) continue;
      lists.push_back(VariableOp(variable).initializer);
      variable = module.With(variable, as::QVariable::kInitializer, 0);
    }
  }
  return lists;
}

// Follows what functions and globals name. Each of them is visited once.
class Reach {
 public:
  Reach(const Module& module, const std::vector<FunctionRange>& ranges)
      : module_(module), states_(module.bound(), kReached) {
    for (const Instruction& global : module.globals) {
      const bool names_nothing =
          IsOneOf<Op::Constant, Op::ConstantNull, Op::TypeInt, Op::TypeFloat>(global.op);
      states_[global.result] = names_nothing ? kUnreachedLeaf : kUnreached;
    }
    ranges_.Reserve(module.bound(), ranges.size());
    for (const FunctionRange range : ranges) {
      states_[module.code[range.begin].result] = kUnreached;
      ranges_[module.code[range.begin].result] = range;
    }
    states_[0] = kReached;
    pending_globals_.reserve(module.globals.size());
  }

  // Of a global or a function.
  bool contains(Id id) const { return states_[id] == kReached; }

  void Add(Id id) {
    if (std::exchange(states_[id], kReached) != kUnreached) return;
    if (const FunctionRange* range = ranges_.Find(id)) {
      pending_functions_.emplace(range->begin, range->end);
    } else {
      pending_globals_.push_back(id);
    }
  }

  // For a stretch of the code.
  void AddNamed(std::span<const Instruction> users) {
    const IdScanner scanner(module_);
    for (const Instruction& user : users) {
      FetchOperandsAhead(module_.code, user);
      // A leaf is reached at once, with no branch.
      const bool names_more = scanner.NamesAny(
          user, [states = states_.data()](Id id) { return states[id] &= kUnreached; });
      if (names_more) ForEachId(module_, user, [&](size_t, Id id) { Add(id); });
    }
  }

  // Adds all that those lead to.
  void Close() {
    while (!pending_globals_.empty() || !pending_functions_.empty()) {
      if (pending_globals_.empty()) {
        const auto [begin, end] = pending_functions_.top();
        pending_functions_.pop();
        AddNamed(std::span(module_.code).first(end).subspan(begin));
      } else {
        const Instruction global = module_.Def(pending_globals_.back());
        pending_globals_.pop_back();
        ForEachId(module_, global, [&](size_t, Id named) { Add(named); });
      }
    }
  }

 private:
  // Masking with kUnreached leaves that state as it is, and makes a leaf reached.
  static constexpr uint8_t kReached = 0, kUnreached = 1, kUnreachedLeaf = 2;
  using Span = std::pair<uint32_t, uint32_t>;

  const Module& module_;
  std::vector<uint8_t> states_;  // By id.
  IdMap<FunctionRange> ranges_;
  std::vector<Id> pending_globals_;
  // The first in the code goes first, so that memory is mostly read in order.
  std::priority_queue<Span, std::vector<Span>, std::greater<>> pending_functions_;
};

// From what the kernels name, and what stays whether or not they do.
Reach ReachOfKernels(const Module& module, const std::vector<FunctionRange>& ranges) {
  Reach reach(module, ranges);
  for (const Instruction& entry : module.entry_points) {
    // A variable that is only listed is not used.
    if (entry.op == Op::EntryPoint) {
      reach.Add(as::EntryPoint(entry).entry_point());
    } else {
      ForEachId(module, entry, [&](size_t, Id id) { reach.Add(id); });
    }
  }
  for (const Instruction& global : module.globals) {
    if (IsType(global.op) || module.Has(global.result, Decoration::SpecId))
      reach.Add(global.result);
  }
  for (const Instruction& annotation : module.annotations()) {
    if (annotation.op != Op::DecorateId) continue;
    for (const Id id : as::DecorateId(annotation).parameters()) reach.Add(id);
  }
  const std::span code(module.code);
  uint32_t outside = 0;
  for (const FunctionRange range : ranges) {
    reach.AddNamed(code.first(range.begin).subspan(outside));
    outside = range.end;
  }
  reach.AddNamed(code.subspan(outside));
  reach.Close();
  return reach;
}

// Nothing runs a constructor, so no kernel may depend on one.
void RefuseConstructed(const Module& module, const std::vector<FunctionRange>& ranges,
                       const Reach& by_kernels, Words constructors, Reporter& reporter) {
  Reach by_constructors(module, ranges);
  for (const Id list : constructors) by_constructors.Add(list);
  by_constructors.Close();
  for (const Instruction& global : module.globals) {
    if (global.op != Op::QVariable || !by_kernels.contains(global.result) ||
        !by_constructors.contains(global.result) ||
        VariableOp(global).storage != StorageClass::CrossWorkgroup ||
        module.Has(global.result, Decoration::Constant))
      continue;
    reporter.Error(
        Problem::kInexpressible, global,
        "a global constructor may set " + reporter.Name(global.result) + ", and Vulkan runs none",
        "give it a constant initializer, as `constinit` does, or set it in a kernel");
  }
}

// Says whether any went.
bool DropFunctions(std::vector<Instruction>& code, const std::vector<FunctionRange>& ranges,
                   const Reach& reach) {
  size_t dropped = 0, moved = 0;
  const auto close_up = [&](size_t end) {
    if (dropped != 0)
      std::copy(code.data() + moved, code.data() + end, code.data() + moved - dropped);
  };
  for (const FunctionRange range : ranges) {
    if (reach.contains(code[range.begin].result)) continue;
    close_up(range.begin);
    dropped += range.end - range.begin;
    moved = range.end;
  }
  close_up(code.size());
  code.resize(code.size() - dropped);
  return dropped != 0;
}

}  // namespace

Diagnostics DropUnreached(Module& module) {
  Reporter reporter(module);
  CheckEntryPoints(module, reporter);
  // Later, what describes the module is qptr's own.
  if (module.HasPhysicalPointers()) {
    CheckBuiltIns(module, reporter);
    DropDescriptions(module);
  }
  if (reporter.failed()) return reporter.Finish();

  const std::vector<Id> constructors = TakeConstructors(module);
  const std::vector<FunctionRange> ranges = FunctionRanges(module);
  const Reach reach = ReachOfKernels(module, ranges);
  if (!constructors.empty()) RefuseConstructed(module, ranges, reach, constructors, reporter);
  if (reporter.failed()) return reporter.Finish();
  bool drops_variable = false;
  std::erase_if(module.globals, [&](const Instruction& global) {
    const bool goes = global.result != 0 && !reach.contains(global.result);
    drops_variable |= goes && global.op == Op::QVariable;
    return goes;
  });
  // What is said of constants misleads no pass, and can wait for a later one.
  if (DropFunctions(module.code, ranges, reach) || drops_variable) ForgetUndefined(module);
  return {};
}

}  // namespace qptr::ir
