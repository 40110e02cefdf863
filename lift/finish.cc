#include "lift/finish.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "lift/order.h"
#include "qptr/capabilities.h"
#include "qptr/entry_interface.h"
#include "qptr/grammar.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/prefetch.h"
#include "qptr/scans.h"

namespace qptr::ir {
namespace {

bool IsVariable(Op op) { return op == Op::Variable || op == Op::UntypedVariableKHR; }

class Finisher {
 public:
  explicit Finisher(Module& module)
      : module_(module), bound_(module.bound()), marks_(size_t{bound_} + 1) {}

  void Run() {
    size_t variables = 0, listable = 0;
    for (const Instruction& global : module_.globals) {
      if (!IsVariable(global.op)) continue;
      Marks& marks = marks_[global.result];
      marks.is_variable = marks.is_wanted = true;
      marks.is_listable = IsListable(as::Variable(global).storage_class());
      ++variables;
      listable += marks.is_listable ? 1 : 0;
    }
    constexpr size_t kMostVariables = 65535;
    if (variables > kMostVariables) return module_.Overflow("65535 global variables");
    if (std::ranges::all_of(module_.entry_points, [&](const Instruction& entry) {
          return entry.op != Op::EntryPoint || ListsAll(entry, listable);
        })) {
      for (const Instruction& instruction : module_.code) MarkUses<&Marks::is_wanted>(instruction);
    } else {
      ScanCode();
      for (Instruction& entry : module_.entry_points) {
        if (entry.op == Op::EntryPoint && !module_.Exhausted()) CompleteInterface(entry);
      }
    }
    ScanPreamble();
    const bool is_in_order = ScanGlobals();
    EraseWhere(module_.globals,
               [&](const Instruction& global) { return !marks_[global.result].is_used; });
    OrderGlobals(module_, is_in_order);
    DropAnnotationsOfTheUndefined();
    DeclareFeatures();
    DropSpareCapabilities(module_);
  }

 private:
  // Each has a byte of its own, so that setting it waits for no load.
  struct Marks {
    bool is_variable = false;  // A global one.
    bool is_listable = false;  // One that the version lists in interfaces.
    bool is_wanted = false;    // A variable that the function being scanned has yet to name.
    bool is_used = false;
    bool is_defined = false;
    bool is_named = false;
    bool is_scanned = false;  // A global that ScanGlobals has passed.
    uint16_t visit = 0;       // The last entry point that reached it, from 1.
  };

  // The functions and global variables that one function names, as a range of `references_`.
  struct References {
    Id function = 0;
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  // The last stands for all that are past the bound.
  Marks& MarksOf(Id id) { return marks_[std::min(id, bound_)]; }

  // Says whether `kMark` is set for some operand.
  template <bool Marks::* kMark>
  [[gnu::always_inline]] bool MarkUses(const Instruction& instruction) {
    Marks* const marks = marks_.data();
    marks[instruction.result].is_defined = true;
    marks[instruction.type].is_used = true;
    return scanner_.NamesAny(instruction, [marks](Id id) {
      marks[id].is_used = true;
      return marks[id].*kMark;
    });
  }

  void ScanCode() {
    for (const Instruction& instruction : module_.code) {
      FetchOperandsAhead(module_.code, instruction);
      if (IsOneOf<Op::Function, Op::FunctionCall, Op::FunctionEnd>(instruction.op))
        NoteFunctionOrCall(instruction);
      if (!MarkUses<&Marks::is_wanted>(instruction)) continue;
      ForEachId(module_, instruction, [&](size_t, Id id) {
        if (std::exchange(MarksOf(id).is_wanted, false)) references_.push_back(id);
      });
    }
    std::ranges::sort(functions_, {}, &References::function);
  }

  void NoteFunctionOrCall(const Instruction& instruction) {
    const auto size = static_cast<uint32_t>(references_.size());
    if (instruction.op == Op::FunctionCall) {
      references_.push_back(as::FunctionCall(instruction).function());
    } else if (instruction.op == Op::Function) {
      // Each function wants all variables anew, also those that were named between functions.
      for (const Id id :
           Words(references_).subspan(functions_.empty() ? 0 : functions_.back().begin))
        marks_[id].is_wanted = marks_[id].is_variable;
      functions_.push_back({instruction.result, size});
    } else if (!functions_.empty()) {
      functions_.back().end = size;
    }
  }

  References ReferencesOf(Id function) const {
    const auto* found = std::ranges::lower_bound(functions_, function, {}, &References::function);
    return found != functions_.end() && found->function == function ? *found : References{};
  }

  bool IsListable(StorageClass storage) const {
    return module_.version >= kSpirv14 || storage == StorageClass::Input ||
           storage == StorageClass::Output;
  }

  uint16_t NextVisit() {
    if (++latest_visit_ != 0) return latest_visit_;
    for (Marks& marks : marks_) marks.visit = 0;
    return ++latest_visit_;
  }

  // Whether it lists each of the `listable` variables once, and so needs no search of what it
  // reaches.
  bool ListsAll(const Instruction& entry, size_t listable) {
    const Words listed = entry.operands(InterfaceStart(entry));
    const uint16_t visit = NextVisit();
    return listed.size() == listable && std::ranges::all_of(listed, [&](Id id) {
             return MarksOf(id).is_listable && std::exchange(MarksOf(id).visit, visit) != visit;
           });
  }

  // Lists stay as they are, less what the version does not list, and gain what the calls reach.
  void CompleteInterface(Instruction& entry) {
    const uint16_t visit = NextVisit();
    const size_t header = InterfaceStart(entry);
    absl::InlinedVector<uint32_t, 32> operands(entry.words, entry.words + header);
    absl::InlinedVector<Id, 16> pending;
    const auto reach = [&](Id id) {
      if (id >= bound_ || std::exchange(marks_[id].visit, visit) == visit) return;
      if (!marks_[id].is_variable) return pending.push_back(id);
      if (marks_[id].is_listable) operands.push_back(id);
    };
    for (const Id listed : entry.operands(header)) reach(listed);
    // Each entry point goes through all that it reaches, which the limit on growth has to bound.
    constexpr uint32_t kStepsPerInstruction = 2;
    uint64_t steps = 0;
    for (reach(as::EntryPoint(entry).entry_point()); !pending.empty();) {
      const References function = ReferencesOf(pending.back());
      pending.pop_back();
      for (uint32_t at = function.begin; at < function.end; ++at) reach(references_[at]);
      steps += function.end - function.begin;
    }
    module_.CountGrowth(steps / kStepsPerInstruction);
    if (!std::ranges::equal(operands, entry.operands()))
      entry = module_.Make(entry.op, 0, 0, operands, entry.origin);
  }

  void ScanPreamble() {
    for (const Instruction& name : module_.names)
      MarksOf(as::Annotation(name).target()).is_named |= name.op == Op::Name;
    for (const Instruction& entry : module_.entry_points)
      ForEachId(module_, entry, [&](size_t, Id id) { MarksOf(id).is_used = true; });
    for (const Instruction& annotation : module_.annotations()) {
      if (!IsOneOf<Op::DecorateId, Op::MemberDecorateIdEXT>(annotation.op)) continue;
      ForEachId(module_, annotation,
                [&](size_t operand, Id id) { MarksOf(id).is_used |= operand != 0; });
    }
  }

  bool IsDroppable(const Instruction& global) const {
    if (IsType(global.op) || global.op == Op::Undef || global.op == Op::ConstantNull) return true;
    const bool is_plain = global.op == Op::Constant || global.op == Op::ConstantComposite;
    return is_plain && !marks_[global.result].is_named &&
           !module_.Has(global.result, Decoration::BuiltIn);
  }

  // Marks the globals that stay, from the last to the first. Returns whether they refer only to
  // earlier ones.
  bool ScanGlobals() {
    absl::InlinedVector<Id, 16> late;  // They stay, but were passed before that was known.
    const auto find_late = [&](const Instruction& global) {
      const auto check = [&](Id id) {
        Marks& marks = MarksOf(id);
        if (marks.is_scanned && !std::exchange(marks.is_defined, true)) late.push_back(id);
      };
      check(global.type);
      ForEachId(module_, global, [&](size_t, Id id) { check(id); });
    };
    bool is_in_order = true;
    marks_[0].is_used = true;
    for (const Instruction& global : std::views::reverse(module_.globals)) {
      Marks& own = marks_[global.result];
      own.is_scanned = global.result != 0;
      if (!own.is_used && IsDroppable(global)) continue;
      own.is_used = true;
      if (!MarkUses<&Marks::is_scanned>(global) && !marks_[global.type].is_scanned) continue;
      is_in_order = false;
      find_late(global);
    }
    while (!late.empty()) {
      const Instruction global = module_.Def(late.back());
      late.pop_back();
      MarkUses<&Marks::is_scanned>(global);
      find_late(global);
    }
    return is_in_order;
  }

  void DropAnnotationsOfTheUndefined() {
    for (const auto* section : {&module_.imports, &module_.strings}) {
      for (const Instruction& instruction : *section) marks_[instruction.result].is_defined = true;
    }
    const auto is_undefined = [&](Id id) { return !MarksOf(id).is_defined; };
    std::erase_if(module_.names, [&](const Instruction& name) {
      return is_undefined(as::Annotation(name).target()) && name.op != Op::ModuleProcessed;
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

  bool PassesBuffers() const {
    const auto is_buffer = [&](Id part) {
      const as::TypePointer pointer(module_.Def(part));
      return pointer.op == Op::TypePointer &&
             pointer.storage_class() == StorageClass::StorageBuffer;
    };
    return std::ranges::any_of(module_.globals, [&](const Instruction& type) {
      return type.op == Op::TypeFunction && std::ranges::any_of(type.operands(), is_buffer);
    });
  }

  void DeclareFeatures() {
    bool has_addresses = false;
    bool has_storage_buffers = false;
    bool has_untyped = false;
    for (const Instruction& type : module_.globals) {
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
    if (!has_heaps && !module_.Has(Capability::Linkage) && module_.Has(Capability::Shader) &&
        !(has_storage_buffers && PassesBuffers())) {
      std::erase(module_.capabilities, Capability::VariablePointers);
      std::erase(module_.capabilities, Capability::VariablePointersStorageBuffer);
    }
  }

  Module& module_;
  const IdScanner scanner_{module_};
  const Id bound_;
  std::vector<Marks> marks_;                      // By id.
  absl::InlinedVector<References, 8> functions_;  // Sorted by id.
  absl::InlinedVector<Id, 128> references_;
  uint16_t latest_visit_ = 0;
};

}  // namespace

void FinishModule(Module& module) { Finisher(module).Run(); }

}  // namespace qptr::ir
