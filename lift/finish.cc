#include "lift/finish.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "lift/order.h"
#include "qptr/capabilities.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

bool IsVariable(Op op) { return op == Op::Variable || op == Op::UntypedVariableKHR; }

class Finisher {
 public:
  explicit Finisher(Module& module)
      : module_(module), marks_(module.bound()), visits_(module.bound()) {}

  void Run() {
    int variables = 0;
    for (const Instruction& global : module_.globals) {
      marks_[global.result] = IsVariable(global.op) ? kGlobal | kVariable : kGlobal;
      variables += IsVariable(global.op) ? 1 : 0;
    }
    constexpr int kMostVariables = 65535;
    if (variables > kMostVariables) return module_.Overflow("65535 global variables");
    ScanCode();
    for (Instruction& entry : module_.entry_points) {
      if (entry.op == Op::EntryPoint && !module_.Exhausted()) CompleteInterface(entry);
    }
    DropUnusedGlobals();
    module_.globals = OrderGlobals(module_, module_.globals);
    DropAnnotationsOfTheUndefined();
    DeclareFeatures();
    DropSpareCapabilities(module_);
  }

 private:
  using Marks = uint16_t;  // Not a byte, which the compiler would have to take for any object.
  static constexpr Marks kGlobal = 1, kVariable = 2, kUsed = 4, kDefined = 8, kNamed = 16;

  // The functions and global variables that one function names, as a range of `references_`.
  struct References {
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  void Use(Id id) {
    if (id >= marks_.size() || (marks_[id] & kUsed) != 0) return;
    marks_[id] |= kUsed;
    if ((marks_[id] & kGlobal) != 0) newly_used_.push_back(id);
  }

  void UseOperands(const Instruction& instruction) {
    Use(instruction.type);
    ForEachId(module_, instruction, [&](size_t, Id id) { Use(id); });
  }

  // Marks what the code uses without a branch for each id, and queues the globals afterwards.
  void ScanCode() {
    const std::span<Marks> marks = marks_;
    Id function = 0;
    for (const Instruction& instruction : module_.code) {
      marks[instruction.result] |= kDefined;
      marks[instruction.type] |= kUsed;
      if (instruction.op == Op::Function)
        by_function_[function = instruction.result].begin =
            static_cast<uint32_t>(references_.size());
      if (instruction.op == Op::FunctionCall)
        references_.push_back(as::FunctionCall(instruction).function());
      ForEachId(module_, instruction, [&](size_t, Id id) {
        if (id >= marks.size()) return;
        marks[id] |= kUsed;
        if ((marks[id] & kVariable) != 0) references_.push_back(id);
      });
      if (instruction.op == Op::FunctionEnd)
        by_function_[function].end = static_cast<uint32_t>(references_.size());
    }
    for (const Instruction& global : module_.globals) {
      if ((marks[global.result] & kUsed) != 0) newly_used_.push_back(global.result);
    }
  }

  // Lists stay as they are, less what the version does not list, and gain what the calls reach.
  void CompleteInterface(Instruction& entry) {
    const uint32_t visit = ++latest_visit_;
    const size_t header =
        std::min<size_t>(2 + as::EntryPoint(entry).name().size() / 4 + 1, entry.count);
    absl::InlinedVector<uint32_t, 32> operands(entry.words, entry.words + header);
    absl::InlinedVector<Id, 16> pending;
    const auto reach = [&](Id id) {
      if (id >= marks_.size() || std::exchange(visits_[id], visit) == visit) return;
      if ((marks_[id] & kVariable) == 0) return pending.push_back(id);
      const auto storage = static_cast<StorageClass>(module_.Def(id)[0]);
      if (module_.version >= kSpirv14 || storage == StorageClass::Input ||
          storage == StorageClass::Output)
        operands.push_back(id);
    };
    for (const Id listed : entry.operands(header)) reach(listed);
    // Each entry point goes through all that it reaches, which the limit on growth has to bound.
    constexpr uint32_t kStepsPerInstruction = 2;
    uint64_t steps = 0;
    for (reach(as::EntryPoint(entry).entry_point()); !pending.empty();) {
      const References function = by_function_.ValueOr(pending.back());
      pending.pop_back();
      for (uint32_t at = function.begin; at < function.end; ++at) reach(references_[at]);
      steps += function.end - function.begin;
    }
    module_.CountGrowth(steps / kStepsPerInstruction);
    if (!std::ranges::equal(operands, entry.operands()))
      entry = module_.Make(entry.op, 0, 0, operands, entry.origin);
  }

  bool IsDroppable(const Instruction& global) const {
    if (IsType(global.op) || global.op == Op::Undef || global.op == Op::ConstantNull) return true;
    const bool is_plain = global.op == Op::Constant || global.op == Op::ConstantComposite;
    return is_plain && (marks_[global.result] & kNamed) == 0 &&
           !module_.Has(global.result, Decoration::BuiltIn);
  }

  void DropUnusedGlobals() {
    for (const Instruction& name : module_.names) {
      if (name.op == Op::Name && as::Annotation(name).target() < marks_.size())
        marks_[as::Annotation(name).target()] |= kNamed;
    }
    for (const Instruction& entry : module_.entry_points) UseOperands(entry);
    for (const Instruction& annotation : module_.annotations()) {
      if (annotation.op != Op::DecorateId && annotation.op != Op::MemberDecorateIdEXT) continue;
      ForEachId(module_, annotation, [&](size_t operand, Id id) { Use(operand == 0 ? 0 : id); });
    }
    for (const Instruction& global : module_.globals) {
      if (!IsDroppable(global)) global.result != 0 ? Use(global.result) : UseOperands(global);
    }
    while (!newly_used_.empty()) {
      const Id id = newly_used_.back();
      newly_used_.pop_back();
      UseOperands(module_.Def(id));
    }
    std::erase_if(module_.globals, [&](const Instruction& global) {
      return global.result != 0 && (marks_[global.result] & kUsed) == 0;
    });
  }

  void DropAnnotationsOfTheUndefined() {
    for (const auto* section : {&module_.globals, &module_.imports, &module_.strings}) {
      for (const Instruction& instruction : *section) marks_[instruction.result] |= kDefined;
    }
    const auto is_undefined = [&](Id id) {
      return id >= marks_.size() || (marks_[id] & kDefined) == 0;
    };
    std::erase_if(module_.names, [&](const Instruction& name) {
      return name.op != Op::ModuleProcessed && is_undefined(as::Annotation(name).target());
    });
    const auto goes = [&](const Instruction& annotation) {
      return IsOnlyForIr(annotation) || is_undefined(as::Annotation(annotation).target());
    };
    for (const Instruction& annotation : module_.annotations()) {
      if (annotation.op != Op::Nop && goes(annotation))
        module_.RemoveAnnotations(as::Annotation(annotation).target(), goes);
    }
  }

  // A shader that was a Kernel has kept that one's words for how bytes lie.
  bool IsOnlyForIr(const Instruction& annotation) const {
    const as::Decorate decorate(annotation);
    return annotation.op == Op::QDeclare ||
           (module_.HasFlatPointers() && annotation.op == Op::Decorate &&
            (decorate.decoration() == Decoration::CPacked ||
             decorate.decoration() == Decoration::Alignment));
  }

  void DeclareFeatures() {
    bool has_addresses = false;
    bool has_storage_buffers = false;
    bool has_untyped = false;
    bool passes_buffers = false;
    for (const Instruction& type : module_.globals) {
      if (type.op == Op::TypeFunction) {
        passes_buffers |= std::ranges::any_of(type.operands(), [&](Id part) {
          return module_.Def(part).op == Op::TypePointer &&
                 module_.Def(part)[0] == Word(StorageClass::StorageBuffer);
        });
      }
      if (type.op != Op::TypePointer && type.op != Op::TypeUntypedPointerKHR) continue;
      has_untyped |= type.op == Op::TypeUntypedPointerKHR;
      has_addresses |= as::TypePointer(type).storage_class() == StorageClass::PhysicalStorageBuffer;
      has_storage_buffers |= as::TypePointer(type).storage_class() == StorageClass::StorageBuffer;
    }
    if (module_.HasFlatPointers() && !has_addresses) {
      module_.addressing = spv::AddressingModel::Logical;
      std::erase(module_.capabilities, Capability::PhysicalStorageBufferAddresses);
    }
    if (has_addresses) module_.addressing = spv::AddressingModel::PhysicalStorageBuffer64;
    if (module_.addressing == spv::AddressingModel::PhysicalStorageBuffer64) {
      module_.Require(Capability::PhysicalStorageBufferAddresses);
      if (module_.version < kSpirv15 && !module_.Has("SPV_EXT_physical_storage_buffer"))
        module_.Require("SPV_KHR_physical_storage_buffer");
    }
    if (has_storage_buffers && module_.version < kSpirv13 &&
        !module_.Has("SPV_KHR_variable_pointers")) {
      module_.Require("SPV_KHR_storage_buffer_storage_class");
    }
    const bool has_heaps = module_.Has(Capability::DescriptorHeapEXT);
    if (has_untyped) {
      module_.Require(Capability::UntypedPointersKHR);
      module_.Require("SPV_KHR_untyped_pointers");
    } else if (!has_heaps) {
      std::erase(module_.capabilities, Capability::UntypedPointersKHR);
      std::erase(module_.extensions, "SPV_KHR_untyped_pointers");
    }
    // No variable pointer is left, unless a linked function or a descriptor heap has one.
    if (!has_heaps && !passes_buffers && !module_.Has(Capability::Linkage) &&
        module_.Has(Capability::Shader)) {
      std::erase(module_.capabilities, Capability::VariablePointers);
      std::erase(module_.capabilities, Capability::VariablePointersStorageBuffer);
    }
  }

  Module& module_;
  std::vector<Marks> marks_;  // By id.
  absl::InlinedVector<Id, 64> newly_used_;
  IdMap<References> by_function_;
  absl::InlinedVector<Id, 64> references_;
  std::vector<uint32_t> visits_;  // By id: the last entry point that reached it, from 1.
  uint32_t latest_visit_ = 0;
};

}  // namespace

void FinishModule(Module& module) { Finisher(module).Run(); }

}  // namespace qptr::ir
