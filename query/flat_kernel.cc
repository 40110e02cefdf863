#include "query/flat_kernel.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "analyze/layouts.h"
#include "kernel/editing.h"
#include "kernel/loosen.h"
#include "legalize/constants.h"
#include "legalize/copies.h"
#include "legalize/derivations.h"
#include "qptr/builder.h"
#include "qptr/call_graph.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "query/new_function.h"
#include "simplify/function_pointers.h"
#include "simplify/reflow.h"

namespace qptr::query {
namespace {

namespace as = ir::as;

using ir::Id;
using ir::Instruction;
using ir::Op;
using ir::StorageClass;

bool IsByValue(const ir::Module& module, Id parameter) {
  return ir::HasAttribute(module, parameter, spv::FunctionParameterAttribute::ByVal);
}

// By id: the functions that are called from outside.
std::vector<bool> MarkStarts(const ir::Module& module) {
  std::vector<bool> is_start = ir::MarkKernels(module);
  const bool is_library = std::ranges::count(is_start, true) == 0;
  std::vector<bool> is_named(module.bound());
  Id function = 0;
  for (const auto* section : {&module.globals, &module.code}) {
    for (const Instruction& use : *section) {
      if (use.op == Op::Function) function = use.result;
      if (use.op != Op::FunctionCall && use.op != Op::ConstantFunctionPointerINTEL) continue;
      if (const Id named = as::FunctionCall(use).function(); named != function)
        is_named[named] = true;
    }
  }
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    if (instruction.op != Op::Label) continue;
    if (!is_named[function] ||
        (is_library && module.Has(function, ir::Decoration::LinkageAttributes)))
      is_start[function] = true;
  }
  return is_start;
}

void PrepareForProvenance(ir::Module& module) {
  ir::SinkPointerConstants(module);
  if (!module.Exhausted()) ir::CutLongDerivations(module);
  if (!module.Exhausted()) ir::ExpandCopies(module, ir::Pointers(module));
}

class Flattener {
 public:
  Flattener(ir::Module& module, FlatKernel& flat)
      : module_(module), flat_(flat), is_start_(MarkStarts(module)) {}

  ir::Diagnostics Run(absl::FunctionRef<void()> extend) {
    const Id pins = PinPointers();
    if (module_.HasPhysicalPointers()) {
      module_.entry_points.clear();
      if (ir::Diagnostics faults = ir::LoosenPointers(module_, {}); !faults.empty()) return faults;
      module_.output_kind = ir::OutputKind::kShader;  // So that copies are taken apart.
      module_.Require(ir::Capability::PhysicalStorageBufferAddresses);  // The host may give any.
      GiveShaderClasses();
      AddHost();
    } else {
      ForgetInterfaces();
      if (module_.entry_points.empty()) MakeEntryPoint(pins);  // Which stores initial pointers.
    }
    for (Instruction& instruction : module_.code) {
      if (instruction.op == Op::VariableLengthArrayINTEL)
        instruction = Variable(instruction, instruction.result, StorageClass::Function);
    }
    extend();
    if (ir::Diagnostics faults = ir::RemoveFunctionPointers(module_, PrepareForProvenance);
        !faults.empty())
      return faults;
    if (!module_.Exhausted()) PrepareForProvenance(module_);
    ReadPins();
    return ir::Reporter(module_).Finish();
  }

 private:
  // The passes drop casts and copy functions' parameters, so each pointer gets a use that they keep
  // up to date. That also makes each parameter flow, so that its facts name variables. Gives a
  // new function, which pins the constants.
  Id PinPointers() {
    ir::Builder builder(module_);
    const auto pin = [&](Id pointer) {
      pinned_[builder.Emit(Op::PtrEqual, builder.Bool(), {pointer, pointer})] = pointer;
    };
    std::vector<Id> waiting;
    for (const Instruction& instruction : module_.code) {
      const Op op = instruction.op;
      if (op == Op::FunctionEnd) waiting.clear();
      if (op != Op::FunctionParameter && op != Op::Label && op != Op::Phi && op != Op::QVariable &&
          op != Op::Line && op != Op::NoLine) {
        for (const Id pointer : std::exchange(waiting, {})) pin(pointer);
      }
      builder.code.push_back(instruction);
      if (!ir::IsPointer(module_, instruction.result)) continue;
      waiting.push_back(instruction.result);
      if (op == Op::FunctionParameter && module_.HasPhysicalPointers()) {
        classes_[instruction.result] =
            IsByValue(module_, instruction.result)
                ? StorageClass::PushConstant
                : as::QDeclared(module_.Def(ir::DeclaredType(module_, instruction.result)))
                      .storage_class();
      }
    }
    waiting.clear();
    for (const Instruction& global : module_.globals) {
      if (ir::IsPointer(module_, global.result) && global.op != Op::QVariable &&
          global.op != Op::ConstantFunctionPointerINTEL)
        waiting.push_back(global.result);
    }
    const Id pins = BeginFunction(builder);
    for (const Id constant : waiting) pin(constant);
    EndFunction(builder);
    return pins;
  }

  void ReadPins() {
    for (const Instruction& pin : module_.code) {
      const Id* pointer = pinned_.Find(pin.result);
      if (pointer == nullptr) continue;
      const Id value = flat_.values[*pointer] = as::Binary(pin).left();
      if (classes_.ValueOr(*pointer, StorageClass::Generic) == StorageClass::PushConstant)
        flat_.roots[value] = *pointer;
    }
  }

  // Only the module's own code writes its program-scope variables, as it does Private ones.
  void GiveShaderClasses() {
    ir::Builder builder(module_);
    for (size_t at = 0, size = module_.globals.size(); at < size; ++at) {
      const as::QVariable variable(module_.globals[at]);
      if (variable.op != Op::QVariable || variable.storage_class() == StorageClass::Workgroup ||
          ir::ImportName(module_, variable.result) ||
          variable.storage_class() == StorageClass::Input) {
        continue;
      }
      const Id initializer = variable.initializer() != 0 ? variable.initializer()
                                                         : builder.Null(variable.declared_type());
      module_.globals[at] =
          module_.With(module_.With(variable, as::QVariable::kInitializer, initializer),
                       as::QVariable::kStorageClass, ir::Word(StorageClass::Private));
      Unlink(variable.result);
    }
    for (const Instruction& instruction : module_.code) {
      if (instruction.op == Op::Function && !ir::ImportName(module_, instruction.result))
        Unlink(instruction.result);
    }
  }

  // A parameter or a result with a declared type would count as a variable.
  void ForgetInterfaces() {
    for (const Instruction& instruction : module_.code) {
      if (instruction.op == Op::FunctionParameter || instruction.op == Op::FunctionCall ||
          instruction.op == Op::FunctionPointerCallINTEL)
        ir::Undeclare(module_, instruction.result);
    }
  }

  void Unlink(Id id) {
    module_.RemoveAnnotations(id, [](const Instruction& annotation) {
      return annotation.op == Op::Decorate &&
             as::Decorate(annotation).decoration() == ir::Decoration::LinkageAttributes;
    });
  }

  // One of unknown size and type.
  Instruction Variable(const Instruction& pointer, Id id, StorageClass storage) {
    return module_.Make(Op::QVariable, pointer.type, id,
                        {ir::Word(storage), ir::kUnsizedVariable, INT32_MAX, 0, 0}, pointer.origin);
  }

  // An entry point that calls each start, with a variable for each pointer and any number for each
  // value.
  void AddHost() {
    const ir::CallGraph calls(module_);
    ir::Builder builder(module_);
    builder.Copy(0, module_.code.size());
    const Id values = builder.NewGlobal(
        Op::QVariable, builder.Pointer(),
        ir::Operands{ir::Word(StorageClass::PushConstant), ir::kUnsizedVariable, 0, 0, 0});
    const Id host = BeginFunction(builder);
    for (const ir::Function& function : calls.functions()) {
      if (function.id >= is_start_.size() || !is_start_[function.id]) continue;
      ir::Operands call = {function.id};
      for (const Id parameter : function.parameters) {
        const StorageClass* storage = classes_.Find(parameter);
        if (storage == nullptr) {
          call.push_back(builder.Emit(Op::QLoad, module_.TypeOf(parameter), {values, 0, 0}));
        } else if (*storage == StorageClass::PushConstant) {
          call.push_back(values);
        } else {
          flat_.roots[call.emplace_back(module_.NewId())] = parameter;
          module_.globals.push_back(Variable(
              module_.Def(parameter), call.back(),
              *storage == StorageClass::Workgroup ? *storage : StorageClass::StorageBuffer));
        }
      }
      builder.Emit(Op::FunctionCall, module_.TypeOf(function.id), call);
    }
    EndFunction(builder);
    MakeEntryPoint(host);
  }

  void MakeEntryPoint(Id function) {
    module_.entry_points = {
        module_.Make(Op::EntryPoint, 0, 0, {ir::Word(spv::ExecutionModel::Kernel), function, 0})};
  }

  ir::Module& module_;
  FlatKernel& flat_;
  const std::vector<bool> is_start_;
  ir::IdMap<Id> pinned_;             // By the use that pins it.
  ir::IdMap<StorageClass> classes_;  // Of pointer parameters, with PushConstant for ByVal.
};

}  // namespace

void SupplyOrigins(ir::Module& module) {
  if (!module.input.empty()) return;
  uint32_t origin = 0;
  for (auto* section : {&module.names, &module.globals, &module.code}) {
    for (Instruction& instruction : *section) {
      instruction.origin = ++origin;
      module.Define(instruction);
    }
  }
}

std::vector<Id> FindKernelRoots(const ir::Module& module) {
  const std::vector<bool> is_start = MarkStarts(module);
  std::vector<Id> roots, locals;
  for (const Instruction& global : module.globals) {
    if (global.op == Op::QVariable) roots.push_back(global.result);
  }
  Id function = 0;
  for (const Instruction& instruction : module.code) {
    const Id id = instruction.result;
    if (instruction.op == Op::Function) function = id;
    if (!ir::IsPointer(module, id)) continue;
    if (instruction.op == Op::FunctionParameter && (is_start[function] || IsByValue(module, id)))
      roots.push_back(id);
    if (instruction.op == Op::QVariable || instruction.op == Op::VariableLengthArrayINTEL)
      locals.push_back(id);
  }
  roots.insert(roots.end(), locals.begin(), locals.end());
  return roots;
}

ir::Diagnostics FlattenKernel(ir::Module& module, FlatKernel& flat) {
  return Flatten(module, flat, [] {});
}

ir::Diagnostics Flatten(ir::Module& module, FlatKernel& flat, absl::FunctionRef<void()> extend) {
  return Flattener(module, flat).Run(extend);
}

}  // namespace qptr::query
