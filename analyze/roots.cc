#include "analyze/roots.h"

#include <algorithm>
#include <utility>

#include "qptr/named_operands.h"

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
  RootFinder(const Module& module, const CallGraph& calls, const Places& places, Roots& roots)
      : module_(module), calls_(calls), places_(places), roots_(roots) {}

  void Run(const CallGraph::Order& order) {
    for (const Instruction& global : module_.globals) {
      if (StartsPointer(global)) AddIfRoot(global, 0);
    }
    Id function = 0;
    for (const Instruction& instruction : module_.code) {
      if (instruction.op == Op::Function) function = instruction.result;
      if (StartsPointer(instruction)) AddIfRoot(instruction, function);
      if (instruction.op == Op::FunctionCall) continue;
      ForEachPointerValue(module_, instruction, [&](size_t operand) {
        flowing_.push_back(places_.Base(instruction[operand]));
      });
    }
    for (const Function* caller : order.callers_first) {
      for (const Instruction& call : caller->calls) BindArguments(call);
    }
    if (!bindings_.empty()) KeepParameters();
    roots_.any_flows_ =
        std::ranges::any_of(flowing_, [&](Id base) { return roots_.Find(base) != nullptr; }) ||
        (module_.HasFlatPointers() && MayFindPointers());
  }

 private:
  // Whether a pointer that comes from no root may be anything but an address.
  bool MayFindPointers() const {
    const auto is_found = [&](const Instruction& at) {
      return StartsPointer(at) && roots_.Find(at.result) == nullptr;
    };
    return (!module_.MayHaveAddresses() ||
            std::ranges::count(module_.globals, Op::QHolds, &Instruction::op) != 0) &&
           std::ranges::any_of(module_.code, is_found);
  }

  struct Binding {
    Id parameter;
    Id argument;    // Its base.
    bool is_whole;  // Else it is an element of an array of handles.
    Id call;
  };

  bool StartsPointer(const Instruction& instruction) const {
    return module_.Def(instruction.type).op == Op::QType && !IsDerivation(instruction.op);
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
      root.is_fixed = module_.Has(root.id, Decoration::LinkageAttributes) ||
                      (IsBufferClass(root.storage) && variable.initializer != 0);
    } else {
      const as::QDeclared declared(module_.Def(DeclaredType(module_, root.id)));
      root.storage = declared.storage_class();
      root.declared = declared.pointee();
      if (declared.op != Op::QDeclared || root.storage == StorageClass::PhysicalStorageBuffer ||
          instruction.op == Op::Function) {
        return;
      }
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
    ForEachPointerValue(module_, call, [&](size_t operand) {
      const Id parameter = calls_.Parameter(call, operand);
      if (roots_.Find(parameter) != nullptr) return;  // It is linked, and takes a typed use.
      const Place argument = places_.Of(call[operand]);
      bindings_.push_back({parameter, argument.base, argument.terms.empty(), call.result});
      if (module_.Def(argument.base).op == Op::FunctionParameter && !roots_.Find(argument.base)) {
        fates_.Join(parameter, argument.base);
      }
      std::optional<Root> root = AsParameter(argument);
      if (!root || !IsPointer(module_, parameter)) return demoted_.push_back(parameter);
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
    for (const auto* bases : {&demoted_, &flowing_}) {
      for (const Id base : *bases) is_lost[fates_.Find(base)] = true;
    }
    for (const Binding& binding : bindings_) {
      if (is_lost[fates_.Find(binding.parameter)]) {
        flowing_.push_back(binding.argument);
        continue;
      }
      if (roots_.Find(binding.parameter) == nullptr) roots_.Add(candidates_[binding.parameter]);
      if (binding.is_whole) roots_.groups_.Join(binding.argument, binding.parameter);
    }
    FindAliasing();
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
  Roots& roots_;
  std::vector<Id> flowing_;  // The bases of pointers that are used as values.
  std::vector<Id> demoted_;
  std::vector<Binding> bindings_;
  IdMap<Root> candidates_;
  DisjointSets fates_;
};

Roots::Roots(const Module& module, const CallGraph& calls, const CallGraph::Order& order,
             const Places& places) {
  // A kernel's pointers are all physical: each is an address with a declared type.
  if (!module.HasPhysicalPointers()) RootFinder(module, calls, places, *this).Run(order);
}

}  // namespace qptr::ir
