#include "simplify/entry_points.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "analyze/handle_moves.h"
#include "analyze/programs.h"
#include "qptr/function_view.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

// The functions that each owner's calls start from. An entry point has one.
std::vector<std::vector<Id>> FindOwners(const Module& module, const CallGraph& calls) {
  std::vector<std::vector<Id>> owners(1);
  absl::flat_hash_set<Id> entries;
  for (const Instruction& entry : module.entry_points) {
    const Id function = as::EntryPoint(entry).entry_point();
    if (entry.op == Op::EntryPoint && entries.insert(function).second) owners.push_back({function});
  }
  for (const Function& function : calls.functions()) {
    const bool is_top =
        function.callers == 0 || module.Has(function.id, Decoration::LinkageAttributes);
    if (is_top && !entries.contains(function.id)) owners.front().push_back(function.id);
  }
  if (owners.front().empty()) owners.erase(owners.begin());
  return owners;
}

class Separator {
 public:
  Separator(Module& module, const Pointers& pointers, const Provenance& provenance,
            const HandleMoves& moves)
      : module_(module),
        pointers_(pointers),
        provenance_(provenance),
        moves_(moves),
        holds_pointers_(module.bound()),
        visits_(module.bound()),
        is_claimed_(module.bound()) {}

  bool Run(const std::vector<std::vector<Id>>& owners) {
    for (const FunctionRange range : FunctionRanges(module_)) Summarize(range);
    if (!moves_.any() &&
        std::ranges::none_of(owners, [&](const auto& tops) { return Leaks(tops); }))
      return false;
    if (is_crowd_written_) {
      for (const Id root : provenance_.crowd()) holds_pointers_[pointers_.roots.Group(root)] = true;
    }
    for (const Function* function : std::views::reverse(pointers_.order.callers_first)) {
      Summary& summary = summaries_[function->id];
      summary.carries |= std::ranges::any_of(summary.named, [&](Id id) { return Carries(id); });
    }
    Copier copier(module_);
    code_ = module_.code;
    const size_t before = code_.size() + module_.globals.size();
    for (const std::vector<Id>& tops : owners) Separate(tops, copier);
    module_.code = std::move(code_);
    for (Instruction& entry : module_.entry_points) {
      const Copier::Ids* copies = copies_.Find(as::EntryPoint(entry).entry_point());
      if (entry.op == Op::EntryPoint && copies != nullptr) entry = copier.Copy(entry, 0, *copies);
    }
    return module_.code.size() + module_.globals.size() != before;
  }

 private:
  struct Summary {
    FunctionRange range;
    std::vector<Id> named;    // Callees and global variables.
    std::vector<Id> targets;  // What has to be named for its pointers' targets to exist.
    bool has_crowd = false;
    bool carries = false;
  };

  bool IsLogical(Id value) const {
    return std::ranges::any_of(provenance_.OfParts(value), &Origins::IsLogical);
  }

  void NoteWrite(const Instruction& write, Id pointer) {
    bool carries = false;
    ForEachId(module_, write, [&](size_t operand, Id id) {
      carries |= operand != as::PointerUse::kPointer && (IsLogical(id) || moves_.Moves(id));
    });
    if (!carries) return;
    const Origins& origins = provenance_.Of(pointer);
    is_crowd_written_ |= origins.Has(Origins::kCrowd);
    for (const PointerTarget& target : origins.targets)
      holds_pointers_[pointers_.roots.Group(target.root)] = true;
  }

  void Summarize(FunctionRange range) {
    Summary summary{.range = range};
    for (const Instruction& instruction : CodeOf(module_, range)) {
      if (IsDebugInfo(module_, instruction)) continue;
      ForEachId(module_, instruction, [&](size_t, Id id) {
        const Root* root = pointers_.roots.Find(id);
        if (root != nullptr ? root->function == 0 : module_.Def(id).op == Op::Function)
          summary.named.push_back(id);
      });
      summary.carries |= module_.HasFlatPointers() && MayTouchMemory(module_, instruction);
      if (const auto access = DecodeAccess(module_, instruction); access && access->writes)
        NoteWrite(instruction, access->pointer);
      const Id result = instruction.result;
      if (result == 0 || instruction.op == Op::QVariable || IsDerivation(instruction.op)) continue;
      summary.carries |= moves_.Moves(result) || IsLogical(result);
      for (const Origins& part : provenance_.OfParts(result)) {
        summary.has_crowd |= part.Has(Origins::kCrowd);
        for (const PointerTarget& target : part.targets) {
          const Root* root = pointers_.roots.Find(target.root);
          if (root != nullptr)
            summary.targets.push_back(root->function ? root->function : root->id);
        }
      }
    }
    for (std::vector<Id>* ids : {&summary.named, &summary.targets}) {
      std::ranges::sort(*ids);
      ids->erase(std::ranges::unique(*ids).begin(), ids->end());
    }
    summaries_[module_.code[range.begin].result] = std::move(summary);
  }

  // The functions and global variables that an owner uses. They are marked with a new visit.
  std::vector<Id> Reach(const std::vector<Id>& tops) {
    ++visit_;
    std::vector<Id> reached = tops;
    for (const Id top : tops) visits_[top] = visit_;
    for (size_t next = 0; next < reached.size() && !module_.Exhausted(); ++next) {
      const Summary* summary = summaries_.Find(reached[next]);
      if (summary == nullptr) continue;
      constexpr size_t kStepsPerInstruction = 8;
      module_.CountGrowth((summary->named.size() + summary->targets.size()) / kStepsPerInstruction);
      for (const Id id : summary->named) {
        if (std::exchange(visits_[id], visit_) != visit_) reached.push_back(id);
      }
    }
    return reached;
  }

  bool Leaks(const std::vector<Id>& tops) {
    return std::ranges::any_of(Reach(tops), [&](Id id) {
      const Summary* summary = summaries_.Find(id);
      return summary != nullptr &&
             (summary->has_crowd || std::ranges::any_of(summary->targets, [&](Id target) {
                return visits_[target] != visit_;
              }));
    });
  }

  // Whether a function or a global variable may not be shared.
  bool Carries(Id id) const {
    if (module_.Has(id, Decoration::LinkageAttributes) &&
        (!summaries_.contains(id) ||
         FunctionView(module_, summaries_.Find(id)->range).size() == 0)) {
      return false;
    }
    if (const Summary* summary = summaries_.Find(id)) return summary->carries;
    const Root* root = pointers_.roots.Find(id);
    // Its copy has the same binding, and what one entry point keeps there no longer leads the
    // analysis to another's variables.
    if (root != nullptr && root->storage == StorageClass::StorageBuffer)
      return module_.HasFlatPointers();
    return root != nullptr &&
           (root->storage == StorageClass::Private || root->storage == StorageClass::Workgroup) &&
           (holds_pointers_[pointers_.roots.Group(id)] || moves_.Holds(root->declared));
  }

  // The first owner to use something keeps the original.
  void Separate(const std::vector<Id>& tops, Copier& copier) {
    const std::vector<Id> reached = Reach(tops);
    Copier::Ids copies;
    for (const Id id : reached) {
      if (is_claimed_[id] && id != tops.front() && Carries(id)) copies[id] = module_.NewId();
    }
    for (const Id id : reached) {
      if (module_.Exhausted()) return;
      const Summary* summary = summaries_.Find(id);
      if (const auto copy = copies.find(id); copy == copies.end()) {
        if (summary != nullptr && summary->carries && !copies.empty()) Redirect(*summary, copies);
      } else if (summary != nullptr) {
        copier.CopyFunction(CodeOf(module_, summary->range), copy->second, copies, code_);
      } else {
        module_.globals.push_back(copier.Copy(module_.Def(id), copy->second, {}));
      }
      is_claimed_[id] = true;
    }
    copies_[tops.front()] = std::move(copies);
  }

  void Redirect(const Summary& function, const Copier::Ids& copies) {
    for (uint32_t at = function.range.begin; at < function.range.end; ++at) {
      code_[at] = MapIds(module_, code_[at], [&](Id id) {
        const auto copy = copies.find(id);
        return copy != copies.end() ? copy->second : id;
      });
    }
  }

  Module& module_;
  const Pointers& pointers_;
  const Provenance& provenance_;
  const HandleMoves& moves_;
  IdMap<Summary> summaries_;
  std::vector<bool> holds_pointers_;  // By group: a pointer or a handle may be stored there.
  bool is_crowd_written_ = false;
  std::vector<uint32_t> visits_;
  uint32_t visit_ = 0;
  std::vector<bool> is_claimed_;
  std::vector<Instruction> code_;
  IdMap<Copier::Ids> copies_;  // By entry point.
};

}  // namespace

bool SeparateEntryPoints(Module& module, Analyses& analyses) {
  const Pointers& pointers = analyses.pointers();
  if (pointers.calls.functions().size() < 2 || !HidesVariables(analyses)) return false;
  const std::vector<std::vector<Id>> owners = FindOwners(module, pointers.calls);
  if (owners.size() < 2 || module.entry_points.empty()) return false;
  return Separator(module, pointers, analyses.provenance(), analyses.handle_moves()).Run(owners);
}

}  // namespace qptr::ir
