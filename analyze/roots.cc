#include "analyze/roots.h"

#include <algorithm>
#include <utility>

#include "analyze/pointer_sites.h"
#include "qptr/named_operands.h"
#include "qptr/prefetch.h"

namespace qptr::ir {

bool Root::IsWritable() const {
  switch (storage) {
    case StorageClass::Uniform:
      return IsStorageBuffer() && !non_writable;
    case StorageClass::StorageBuffer:
      return !non_writable;
    case StorageClass::PushConstant:
    case StorageClass::ShaderRecordBufferKHR:
    case StorageClass::Input:
    case StorageClass::UniformConstant:
      return false;
    default:
      return true;
  }
}

void Roots::AddParameter(Id parameter, Id root) {
  if (Find(root) == nullptr) return;
  Root bound = *Find(root);
  bound.id = parameter;
  bound.is_bound = true;
  Add(bound);
  groups_.Join(root, parameter);
}

class RootFinder {
 public:
  RootFinder(const Module& module, const CallGraph& calls, const Places& places,
             const PointerSites& sites, Roots& roots)
      : module_(module), calls_(calls), places_(places), sites_(sites), roots_(roots) {}

  void Run(const CallGraph::Order& order) {
    constexpr size_t kUsualGlobals = 16;
    roots_.roots_.Reserve(module_.bound(), kUsualGlobals + sites_.starts.size());
    for (const Instruction& global : module_.globals) {
      if (StartsPointer(global)) AddIfRoot(global, 0);
    }
    Id function = 0;
    for (const uint32_t at : FetchedAhead(module_, sites_.starts, FetchedAhead::kOperands)) {
      const Instruction& instruction = module_.code[at];
      if (instruction.op == Op::Function) {
        function = instruction.result;
      } else {
        AddIfRoot(instruction, function);
      }
    }
    for (const Function* caller : order.callers_first) {
      for (const Instruction& call : caller->calls) __builtin_prefetch(call.words);
      for (const Instruction& call : caller->calls) BindArguments(call);
    }
    if (bindings_.empty()) {
      FindFlowing(/*needs_all=*/false);
    } else {
      KeepParameters();
    }
    roots_.any_flows_ =
        std::ranges::any_of(flowing_, [&](Id base) { return roots_.Find(base) != nullptr; }) ||
        (module_.HasFlatPointers() && MayFindPointers());
  }

 private:
  // One root that flows is enough to know, unless some parameter's fate depends on the rest.
  void FindFlowing(bool needs_all) {
    const auto is_last = [&](Id pointer) {
      flowing_.push_back(places_.Base(pointer));
      return !needs_all && roots_.Find(flowing_.back()) != nullptr;
    };
    for (const uint32_t at : FetchedAhead(module_, sites_.stores, FetchedAhead::kOperands)) {
      const Id value = as::QStore(module_.code[at]).value();
      if (sites_.IsPointer(value) && is_last(value)) return;
    }
    bool is_done = false;
    for (const uint32_t at : FetchedAhead(module_, sites_.users, FetchedAhead::kOperands)) {
      const Instruction& user = module_.code[at];
      ForEachOperandAsValue(user, [&](size_t operand) {
        if (sites_.IsPointer(user[operand])) is_done |= is_last(user[operand]);
      });
      if (is_done) return;
    }
  }

  // Whether a pointer that comes from no root may be anything but an address.
  bool MayFindPointers() const {
    const auto is_found = [&](uint32_t at) {
      return StartsPointer(module_.code[at]) && roots_.Find(module_.code[at].result) == nullptr;
    };
    return (!module_.MayHaveAddresses() ||
            std::ranges::count(module_.globals, Op::QHolds, &Instruction::op) != 0) &&
           std::ranges::any_of(sites_.starts, is_found);
  }

  struct Binding {
    Id parameter;
    Id argument;    // Its base.
    bool is_whole;  // Else it is an element of an array of handles.
    Id call;
  };

  bool StartsPointer(const Instruction& instruction) const {
    const bool is_derived = IsDerivation(instruction.op);
    return module_.Def(instruction.type).op == Op::QType && !is_derived;
  }

  void AddIfRoot(const Instruction& instruction, Id function) {
    Root root{.id = instruction.result, .function = function};
    if (instruction.op == Op::QVariable || instruction.op == Op::QHeapBuffer) {
      const VariableOp variable(instruction);
      root.declared = variable.declared;
      root.storage = variable.storage;
      root.flags = variable.flags;
      root.is_descriptor_array = !variable.descriptor_lengths.empty();
      root.non_writable = module_.Has(root.id, Decoration::NonWritable);
      root.is_fixed = (function == 0 && module_.Has(root.id, Decoration::LinkageAttributes)) ||
                      (IsBufferClass(root.storage) && variable.initializer != 0);
    } else {
      const as::QDeclared declared(module_.Def(DeclaredType(module_, root.id)));
      root.storage = declared.storage_class();
      root.declared = declared.pointee();
      if (declared.op != Op::QDeclared || root.storage == StorageClass::PhysicalStorageBuffer)
        return;
      root.is_fixed = instruction.op != Op::FunctionParameter || IsBufferClass(root.storage) ||
                      module_.Has(function, Decoration::LinkageAttributes);
    }
    root.is_fixed |= !IsLocalClass(root.storage) && !IsBufferClass(root.storage) &&
                     root.storage != StorageClass::Workgroup;
    roots_.Add(root);
  }

  // What a parameter would be if it were only ever bound to `argument`.
  std::optional<Root> AsParameter(const Place& argument) const {
    const Root* source = roots_.Find(argument.base);
    if (source == nullptr) source = candidates_.Find(argument.base);
    if (source == nullptr || argument.offset != 0) return std::nullopt;
    Root root = *source;
    const bool is_handle = root.storage == StorageClass::UniformConstant;
    if (!is_handle && !IsLocalClass(root.storage) && root.storage != StorageClass::Workgroup) {
      return std::nullopt;
    }
    for (const Term& term : argument.terms) {
      const as::SequenceType array(module_.Def(root.declared));
      const bool is_array = array.op == Op::TypeArray || array.op == Op::TypeRuntimeArray;
      if (!is_handle || !is_array || term.is_step) return std::nullopt;
      root.declared = array.element_type();
    }
    return root;
  }

  void BindArguments(const Instruction& call) {
    ForEachOperandAsValue(call, [&](size_t operand) {
      if (!sites_.IsPointer(call[operand])) return;
      const Id parameter = calls_.Parameter(call, operand);
      if (roots_.Find(parameter) != nullptr) return;  // It is linked, and takes a typed use.
      const Place argument = places_.Of(call[operand]);
      bindings_.push_back({parameter, argument.base, argument.terms.empty(), call.result});
      if (module_.Def(argument.base).op == Op::FunctionParameter && !roots_.Find(argument.base)) {
        fates_.Join(parameter, argument.base);
      }
      std::optional<Root> root = AsParameter(argument);
      if (!root || !sites_.IsPointer(parameter)) return demoted_.push_back(parameter);
      root->id = parameter;
      root->function = as::FunctionCall(call).function();
      root->is_bound = true;
      if (!candidates_.contains(parameter)) candidates_[parameter] = *root;
      const Root& first = candidates_[parameter];
      if (first.storage != root->storage || first.declared != root->declared)
        demoted_.push_back(parameter);
    });
  }

  // Parameters that are passed to one another stay or go together.
  void KeepParameters() {
    std::vector<bool> is_lost(module_.bound());
    const auto stays = [&](const Binding& one) { return !is_lost[fates_.Find(one.parameter)]; };
    for (const Id parameter : demoted_) is_lost[fates_.Find(parameter)] = true;
    FindFlowing(/*needs_all=*/std::ranges::any_of(bindings_, stays));
    for (const Id base : flowing_) is_lost[fates_.Find(base)] = true;
    for (const Binding& binding : bindings_) {
      if (!stays(binding)) {
        flowing_.push_back(binding.argument);
        continue;
      }
      if (roots_.Find(binding.parameter) == nullptr) roots_.Add(candidates_[binding.parameter]);
      if (binding.is_whole) roots_.groups_.Join(binding.argument, binding.parameter);
    }
    if (std::ranges::any_of(bindings_, stays)) FindAliasing();
  }

  // Variables of the caller's own alias only if one call passes the same one twice.
  void FindAliasing() {
    roots_.may_alias_.resize(module_.bound());
    IdMap<Id> latest_call;  // By argument.
    for (const Binding& binding : bindings_) {
      const Root* argument = roots_.Find(binding.argument);
      if (argument == nullptr || roots_.Find(binding.parameter) == nullptr) continue;
      if (std::exchange(latest_call[binding.argument], binding.call) == binding.call ||
          argument->function == 0) {
        roots_.may_alias_[roots_.Group(binding.argument)] = true;
      }
    }
  }

  const Module& module_;
  const CallGraph& calls_;
  const Places& places_;
  const PointerSites& sites_;
  Roots& roots_;
  std::vector<Id> flowing_;  // The bases of pointers that are used as values.
  std::vector<Id> demoted_;
  std::vector<Binding> bindings_;
  IdMap<Root> candidates_;
  DisjointSets fates_;
};

Roots FindRoots(const Module& module, const CallGraph& calls, const CallGraph::Order& order,
                const Places& places, const PointerSites& sites) {
  Roots roots;
  // A kernel's pointers are all physical: each is an address with a declared type.
  if (!module.HasPhysicalPointers()) RootFinder(module, calls, places, sites, roots).Run(order);
  return roots;
}

Roots::Roots(const Module& module, const CallGraph& calls, const CallGraph::Order& order,
             const Places& places)
    : Roots(FindRoots(module, calls, order, places, PointerSites(module))) {}

}  // namespace qptr::ir
