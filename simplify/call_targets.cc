#include "simplify/call_targets.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <set>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyze/analyses.h"
#include "analyze/origins.h"
#include "analyze/provenance.h"
#include "analyze/roots.h"
#include "qptr/builder.h"
#include "qptr/draft.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/callers.h"
#include "simplify/drafts.h"
#include "simplify/stack.h"

namespace qptr::ir {
namespace {

using Functions = std::set<Id>;

// Each round follows pointers through one more call. After these, types alone decide.
constexpr int kMostRounds = 16;

// Turns what provenance does not know into variables, and gives each call a copy of its pointer
// that outlasts it. The copies are by call.
absl::flat_hash_map<Id, Id> Instrument(Module& draft) {
  const auto as_variable = [&](const Instruction& pointer, uint32_t size) {
    return draft.Make(Op::QVariable, pointer.type, pointer.result,
                      {Word(StorageClass::Private), 0, size, 0, 0});
  };
  for (Instruction& global : draft.globals) {
    if (global.op == Op::ConstantFunctionPointerINTEL) global = as_variable(global, 1);
  }
  absl::flat_hash_map<Id, Id> probes;
  Builder builder(draft);
  for (const Instruction& instruction : draft.code) {
    if (instruction.op == Op::VariableLengthArrayINTEL) {
      draft.globals.push_back(as_variable(instruction, kLargestStack));
      continue;
    }
    if (instruction.op != Op::FunctionPointerCallINTEL) {
      builder.code.push_back(instruction);
      continue;
    }
    probes[instruction.result] =
        builder.Emit(Op::CopyObject, builder.Pointer(), {CalleeOf(draft, instruction)});
    // Or its switch would make an integer of the pointer, which any other might then lead to.
    builder.code.push_back(draft.With(instruction, 0, builder.Null(builder.Pointer())));
  }
  builder.Commit();
  return probes;
}

class TargetFinder {
 public:
  TargetFinder(const Module& module, absl::FunctionRef<void(Module&)> prepare)
      : module_(module), prepare_(prepare), roots_(RootFunctions(module)), signatures_(module) {
    std::ranges::copy_if(module.code, std::back_inserter(calls_), [](const Instruction& call) {
      return call.op == Op::FunctionPointerCallINTEL;
    });
    for (const Instruction& global : module.globals) {
      if (global.op == Op::ConstantFunctionPointerINTEL) all_.insert(FunctionOf(global));
    }
  }

  CallTargets Run() {
    // Another round could add nothing to a call that has all the functions that fit it.
    const auto is_complete = [&](const Instruction& call) {
      const std::vector<Id>& known = targets_[call.result];
      return !known.empty() && std::ranges::all_of(all_, [&](Id function) {
        return std::ranges::binary_search(known, function) || !signatures_.Fit(call, function);
      });
    };
    for (int round = 0; round < kMostRounds && !calls_.empty(); ++round) {
      const std::optional<bool> has_grown = Grow();
      if (!has_grown) break;
      if (!*has_grown || std::ranges::all_of(calls_, is_complete)) return targets_;
    }
    for (const Instruction& call : calls_) Add(call, all_);
    return targets_;
  }

 private:
  // Says whether any target is new, or nothing if the draft is past a limit.
  std::optional<bool> Grow() {
    Module draft = DraftOf(module_);
    draft.output_kind = OutputKind::kShader;
    draft.provenance_model = {};  // A coarser one might find a cycle of calls that is not there.
    const absl::flat_hash_map<Id, Id> probes = Instrument(draft);
    MakeCallsDirect(draft, targets_, [](Id function) { return function; });
    if (draft.HasFlatPointers()) {
      CloseKernels(draft);
      draft.Require(Capability::PhysicalStorageBufferAddresses);  // The host may give any.
    }
    std::vector<Id> roots = roots_;
    roots.push_back(JoinEntryPoints(draft));
    KeepReachedFunctions(draft, roots);
    if (!draft.Exhausted()) prepare_(draft);
    if (draft.Exhausted()) return std::nullopt;

    Analyses analyses(draft);
    const Provenance& provenance = analyses.provenance();
    if (!provenance.is_solved()) return std::nullopt;
    const Functions published = Published(draft, analyses.pointers().roots, provenance);
    bool has_grown = false;
    for (const Instruction& call : calls_) {
      const Origins& origins = provenance.Of(probes.at(call.result));
      Functions found = origins.Has(Origins::kNumber) ? published : Functions();
      Collect(provenance, origins, found);
      has_grown |= Add(call, found);
    }
    return has_grown;
  }

  void Collect(const Provenance& provenance, const Origins& origins, Functions& functions) const {
    const Targets targets = origins.Has(Origins::kCrowd)
                                ? provenance.crowds().Expand({{origins.crowd, {}}})
                                : origins.targets;
    for (const PointerTarget& target : targets) {
      const Instruction constant = module_.Def(target.root);
      if (constant.op == Op::ConstantFunctionPointerINTEL) functions.insert(FunctionOf(constant));
    }
  }

  // The functions whose addresses leave the invocation's sight, and may come back as any number.
  // Provenance follows flat pointers there itself.
  Functions Published(const Module& draft, const Roots& roots, const Provenance& provenance) const {
    if (draft.HasFlatPointers()) return {};
    const auto is_outside = [&](const PointerTarget& target) {
      const Root* root = roots.Find(target.root);
      return root != nullptr && (root->is_fixed || IsBufferClass(root->storage));
    };
    Functions published;
    for (const Instruction& instruction : draft.code) {
      if (instruction.op == Op::Function && IsLinked(draft, instruction.result)) return all_;
      if (instruction.op != Op::QStore && !IsAtomic(instruction.op)) continue;
      const Origins& where = provenance.Of(as::PointerUse(instruction).pointer());
      if (!where.MayBeAddress() && !where.Has(Origins::kCrowd) &&
          std::ranges::none_of(where.targets, is_outside)) {
        continue;
      }
      ForEachId(draft, instruction, [&](size_t operand, Id value) {
        if (operand == 0) return;
        for (const Origins& part : provenance.OfParts(value)) Collect(provenance, part, published);
      });
    }
    return published;
  }

  // A function that cannot be what the call means is there because facts have mixed, unless no
  // other is. Says whether any is new.
  bool Add(const Instruction& call, const Functions& functions) {
    std::vector<Id> fitting;
    std::ranges::copy_if(functions, std::back_inserter(fitting),
                         [&](Id function) { return signatures_.Fit(call, function); });
    if (fitting.empty() && functions.size() == 1) fitting = {*functions.begin()};
    std::vector<Id>& known = targets_[call.result];
    std::vector<Id> both;
    std::ranges::set_union(known, fitting, std::back_inserter(both));
    known.swap(both);
    return known.size() > both.size();
  }

  const Module& module_;
  absl::FunctionRef<void(Module&)> prepare_;
  const std::vector<Id> roots_;
  Signatures signatures_;
  std::vector<Instruction> calls_;
  Functions all_;
  CallTargets targets_;
};

}  // namespace

CallTargets FindCallTargets(const Module& module, absl::FunctionRef<void(Module&)> prepare) {
  return TargetFinder(module, prepare).Run();
}

}  // namespace qptr::ir
