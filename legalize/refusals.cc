#include "legalize/refusals.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

std::string Describe(const Root& root, Reporter& reporter) {
  return absl::StrCat(reporter.Name(root.id), " (", root.non_writable ? "NonWritable " : "",
                      StorageClassName(root.storage), ")");
}

bool IsReadOnly(const Root& root) { return !root.IsWritable(); }

// Vulkan has atomic loads from buffers that are not written.
bool LacksAtomicLoads(const Root& root) {
  return !root.IsWritable() && root.storage != StorageClass::Uniform && !root.IsStorageBuffer();
}

bool LacksLength(const Root& root) { return !root.IsStorageBuffer(); }

// Whether the host or another shader reads it, where a tag means nothing.
bool IsExposed(const Root& root) {
  return !IsLocalClass(root.storage) && root.storage != StorageClass::Workgroup;
}

// Whether any access could be refused for the class of its memory.
bool MayRefuse(const Module& module, const Pointers& pointers) {
  return std::ranges::any_of(pointers.roots.all(), IsReadOnly) ||
         std::ranges::any_of(pointers.rare_accesses,
                             [&](uint32_t at) { return module.code[at].op == Op::QLength; });
}

// By id: the functions that an entry point or another module may run.
std::vector<bool> FunctionsThatMayRun(const Module& module, const CallGraph::Order& order) {
  std::vector<bool> may_run(module.bound());
  for (const Instruction& entry : module.entry_points) {
    if (entry.op == Op::EntryPoint) may_run[as::EntryPoint(entry).entry_point()] = true;
  }
  for (const Function* function : order.callers_first) {
    if (!may_run[function->id] && !module.Has(function->id, Decoration::LinkageAttributes))
      continue;
    may_run[function->id] = true;
    for (const Instruction& call : function->calls)
      may_run[as::FunctionCall(call).function()] = true;
  }
  return may_run;
}

class StoreChecker {
 public:
  StoreChecker(const Module& module, const Pointers& pointers, const Provenance* provenance,
               Reporter& reporter)
      : module_(module),
        roots_(pointers.roots),
        places_(pointers.places),
        provenance_(provenance),
        reporter_(reporter),
        shapes_(module) {}

  void Check(const Instruction& instruction, bool may_run) {
    if (instruction.op == Op::QLength) return CheckLength(instruction);
    if (instruction.op != Op::QStore && !IsAtomic(instruction.op)) return;
    const Root* root = roots_.Find(places_.Base(as::PointerUse(instruction).pointer()));
    // In code that never runs, the facts miss what the parameters would have been.
    if (!may_run && root == nullptr) return;
    if (provenance_ == nullptr && (root == nullptr || root->IsWritable())) return;
    const Access access = AsAccess(module_, instruction);
    if (OnlyPointsTo(access.pointer, access.writes ? IsReadOnly : LacksAtomicLoads,
                     /*or_addresses=*/false)) {
      return reporter_.Error(
          Problem::kInexpressible, instruction,
          absl::StrCat(access.kind == Access::kAtomic ? "an atomic" : "a write",
                       " can only reach read-only memory: the pointer comes from ",
                       Sources(access.pointer)),
          "use a storage buffer that is not NonWritable, or copy the data to a Function variable "
          "first");
    }
    if (provenance_ == nullptr || !access.writes || !may_run || module_.HasFlatPointers()) return;
    if (!OnlyPointsTo(access.pointer, IsExposed, /*or_addresses=*/true)) return;
    const size_t value = access.kind == Access::kStore ? 1 : instruction.count >= 6 ? 4 : 3;
    // A zero of an integer type need not be a null pointer.
    const uint8_t innocent = Origins::kSmall | Origins::kNumber | Origins::kBlurred |
                             (shapes_.Of(access).has_pointer ? 0 : Origins::kNull);
    for (const Origins& part : provenance_->OfParts(instruction[value])) {
      if (!part.IsLogical() || (part.flags & innocent) != 0) continue;
      return reporter_.Error(
          Problem::kInexpressible, instruction,
          absl::StrCat("a pointer that comes from ", Sources(part), " is stored in ",
                       Sources(access.pointer),
                       ", where the host or another shader can read it, but it has no address"),
          "store an index instead, keep the pointer in a Function, Private or Workgroup variable, "
          "or put what it points to in PhysicalStorageBuffer memory");
    }
  }

 private:
  using Property = bool (*)(const Root&);

  void CheckLength(const Instruction& length) {
    const Id pointer = as::PointerUse(length).pointer();
    if (!OnlyPointsTo(pointer, LacksLength, /*or_addresses=*/false)) return;
    reporter_.Error(
        Problem::kInexpressible, length,
        "only a storage buffer has a length; the pointer comes from " + Sources(pointer),
        "pass the number of elements beside the pointer");
  }

  bool OnlyPointsTo(Id pointer, Property holds, bool or_addresses) {
    if (const Root* root = roots_.Find(places_.Base(pointer))) return holds(*root);
    if (provenance_ == nullptr) return or_addresses;
    const Origins& origins = provenance_->Of(pointer);
    if (origins.MayBeAddress() && !or_addresses) return false;
    if (!origins.IsLogical()) return origins.MayBeAddress();
    const auto fails = [&](Id id) {
      return roots_.Find(id) != nullptr && !holds(*roots_.Find(id));
    };
    if (!origins.Has(Origins::kCrowd))
      return std::ranges::none_of(origins.targets, fails, &PointerTarget::root);
    std::vector<bool>& failing = failing_crowds_[holds];
    if (failing.empty()) failing = provenance_->crowds().AnyOf(fails);
    return !failing[origins.crowd - kFirstCrowd];
  }

  std::string Sources(const Origins& origins) {
    std::string text;
    for (const PointerTarget& target : origins.targets) {
      absl::StrAppend(&text, text.empty() ? "" : " or ",
                      Describe(*roots_.Find(target.root), reporter_));
    }
    if (origins.Has(Origins::kCrowd)) {
      Id first = origins.crowd;
      while (IsCrowd(first)) first = provenance_->crowds().MembersOf(first).front().root;
      text =
          absl::StrCat(Describe(*roots_.Find(first), reporter_), " or one of many other variables");
    }
    if (origins.MayBeAddress())
      absl::StrAppend(&text, text.empty() ? "" : " or ", "memory behind an address");
    return text;
  }

  std::string Sources(Id pointer) {
    const Root* root = roots_.Find(places_.Base(pointer));
    return root != nullptr ? Describe(*root, reporter_) : Sources(provenance_->Of(pointer));
  }

  const Module& module_;
  const Roots& roots_;
  const Places& places_;
  const Provenance* provenance_;
  Reporter& reporter_;
  Shapes shapes_;
  absl::flat_hash_map<Property, std::vector<bool>> failing_crowds_;
};

}  // namespace

void RefuseRecursion(const CallGraph::Order& order, Reporter& reporter) {
  for (const Instruction& call : order.recursive_calls) {
    reporter.Error(Problem::kInexpressible, call,
                   absl::StrCat("the function ", reporter.Name(call[0]),
                                " calls itself, and a shader has no call stack"),
                   "give each invocation one with --stack-size=BYTES, or turn the recursion into a "
                   "loop");
  }
}

// Flat pointers may be stored anywhere. So provenance matters only if a pointer to read-only memory
// can get away from its root, or if a length is asked.
bool StoresNeedProvenance(const Module& module, const Pointers& pointers) {
  const Roots& roots = pointers.roots;
  if (!roots.any_flows() || !module.HasFlatPointers()) return roots.any_flows();
  if (!MayRefuse(module, pointers)) return false;
  const auto is_read_only = [&](Id pointer) {
    const Root* root = roots.Find(pointers.places.Base(pointer));
    return root != nullptr && IsReadOnly(*root);
  };
  // One kernel may find what another has left, and so any of its own buffers.
  const bool has_several_kernels =
      std::ranges::count(module.entry_points, Op::EntryPoint, &Instruction::op) != 1;
  bool is_needed = has_several_kernels && std::ranges::any_of(roots.all(), [](const Root& root) {
                     return root.IsStorageBuffer() && IsReadOnly(root);
                   });
  for (const auto* section : {&module.globals, &module.code}) {
    const Positions users(*section, [](const Instruction& at) {
      const bool asks_or_holds = IsOneOf<Op::QLength, Op::QHolds>(at.op);
      return MayUsePointerValue(at.op) || asks_or_holds;
    });
    for (const uint32_t at : users) {
      const Instruction& user = (*section)[at];
      is_needed |= user.op == Op::QLength ||
                   (user.op == Op::QHolds && is_read_only(as::QHolds(user).target()));
      ForEachPointerValue(module, user,
                          [&](size_t operand) { is_needed |= is_read_only(user[operand]); });
    }
  }
  return is_needed;
}

void RefuseStores(const Module& module, const Pointers& pointers, const Provenance* provenance,
                  Reporter& reporter) {
  StoreChecker checker(module, pointers, provenance, reporter);
  if (provenance == nullptr) {
    if (!MayRefuse(module, pointers)) return;
    for (const uint32_t position : FetchedAhead(module, pointers.accesses))
      checker.Check(module.code[position], true);
    return;
  }
  const std::vector<bool> may_run = FunctionsThatMayRun(module, pointers.order);
  Id function = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    if (IsAccess(module, instruction)) checker.Check(instruction, may_run[function]);
  }
}

void RefuseAccesses(const Module& module, Layouts& layouts, Reporter& reporter) {
  for (const Plan& plan : layouts.plans()) {
    if (plan.action == Plan::kTooLarge) {
      reporter.Error(
          Problem::kLimit, module.code[plan.position],
          "split into its scalars, this access grows past a limit on the size of the output",
          "access less at a time, or raise the limit with --max-growth");
    }
    if (plan.action != Plan::kRefuse && plan.action != Plan::kRace) continue;
    const Instruction& instruction = module.code[plan.position];
    const Access access = AsAccess(module, instruction);
    const Allocation* allocation = layouts.AllocationOf(layouts.places().Base(access.pointer));
    const std::string source =
        allocation != nullptr ? Describe(allocation->root, reporter) : "an address";
    const bool wants_handle =
        access.kind != Access::kLength && layouts.shapes().Of(access).has_handle;
    const auto refuse = [&](std::string_view message, std::string hint) {
      reporter.Error(Problem::kInexpressible, instruction,
                     absl::StrCat(message, "; the pointer comes from ", source), std::move(hint));
    };
    if (plan.action == Plan::kRace) {
      refuse(
          access.kind == Access::kAtomic
              ? "an output that invocations share can have no atomic, and a plain access would race"
              : "the store may change part of a scalar in a shared output or payload, where no "
                "atomic can, and would race for the rest",
          "put the value together in a Function or Workgroup variable, and store whole members");
    } else if (access.kind == Access::kLength) {
      refuse("only a storage buffer has a length",
             "pass the number of elements beside the pointer");
    } else if (wants_handle || (allocation != nullptr && allocation->views[0]->has_handle)) {
      refuse(
          "an image, sampler or other handle has no bytes, and can be accessed only as its own "
          "type",
          "load the handle as it is declared; to choose one at run time, index an array of them");
    } else if (access.kind == Access::kAtomic) {
      refuse("an atomic is misaligned, or shares its bytes with atomics of another width",
             allocation != nullptr && allocation->root.IsStorageBuffer()
                 ? "align each atomic to its size"
                 : "use aligned atomics of one width on these bytes, or move them to a storage "
                   "buffer");
    } else if (access.kind == Access::kTyped) {
      refuse(
          "the instruction needs memory of its pointer's own type, but other accesses or the "
          "interface give it another",
          "copy the data to a variable that is accessed only as that type");
    } else {
      refuse(
          "the access does not fit the variable's type, which an interface or a specialization "
          "constant fixes",
          "access it through its declared members, or copy it to a Function variable of a fixed "
          "size first");
    }
  }
}

}  // namespace qptr::ir
