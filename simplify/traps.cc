#include "simplify/traps.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "qptr/builder.h"
#include "qptr/function_view.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/callers.h"
#include "simplify/editing.h"
#include "simplify/reflow.h"
#include "simplify/trap_barriers.h"
#include "simplify/trap_table.h"

namespace qptr::ir {
namespace {

// An invocation keeps a trap in one word: the code, and the kind in these low bits.
constexpr uint32_t kKindBits = 4;

bool IsTrap(const Instruction& instruction) { return instruction.op == Op::QTrap; }

class Unwinder {
 public:
  Unwinder(Module& module, const Target& target)
      : module_(module),
        descriptor_(target.trap_buffer),
        builder_(module),
        flow_(builder_),
        lines_(module),
        trapping_(FunctionsThatReach(module, IsTrap)) {}

  Diagnostics Run() {
    const Id zero = builder_.Constant(0);
    trapped_ = NewGlobalVariable(builder_, StorageClass::Private, builder_.Uint(), sizeof(uint32_t),
                                 "qptr.trapped", zero);
    std::vector<Instruction> entry_points;
    for (const Instruction& entry : module_.entry_points) {
      if (entry.op != Op::EntryPoint || !trapping_.contains(as::EntryPoint(entry).entry_point()))
        continue;
      entry_points.push_back(entry);
      entries_.insert(as::EntryPoint(entry).entry_point());
    }
    builder_.Reserve();
    size_t copied = 0;
    for (const FunctionRange range : FunctionRanges(module_)) {
      if (!trapping_.contains(module_.code[range.begin].result)) continue;
      builder_.Copy(copied, range.begin);
      Write(CodeOf(module_, range));
      copied = range.end;
    }
    builder_.Copy(copied, module_.code.size());
    flow_.Commit();
    if (buffer_ != 0) WriteTrapTable({*descriptor_, sites_}, module_);

    Reporter reporter(module_);
    MeetAtOneBarrier(builder_, entry_points, trapped_, reporter);
    return reporter.Finish();
  }

 private:
  void Write(std::span<const Instruction> code) {
    const Id way_out = module_.NewId();
    for (size_t at = 0; at + 1 < code.size(); ++at) {
      const Instruction& instruction = code[at];
      builder_.origin = instruction.origin;
      if (IsTrap(instruction)) {
        StoreTo(builder_, trapped_, builder_.Constant(WordOf(as::QTrap(instruction))));
        flow_.Branch(way_out);
        if (code[at + 1].op == Op::Unreachable) {
          ++at;
        } else {
          flow_.StartPiece(module_.NewId());
        }
        continue;
      }
      flow_.Pass(instruction);
      if (instruction.op != Op::FunctionCall ||
          !trapping_.contains(as::FunctionCall(instruction).function())) {
        continue;
      }
      const Id trap = LoadFrom(builder_, builder_.Uint(), trapped_);
      flow_.LeaveIf(builder_.Emit(Op::INotEqual, builder_.Bool(), {trap, builder_.Constant(0)}),
                    way_out);
    }
    const Instruction& function = code.front();
    builder_.origin = function.origin;
    flow_.StartBlock(way_out);
    if (descriptor_ && entries_.contains(function.result)) Report();
    if (module_.Def(function.type).op == Op::TypeVoid) {
      builder_.Emit(Op::Return, 0, {});
    } else {
      builder_.Emit(Op::ReturnValue, 0, {builder_.Emit(Op::Undef, function.type, {})});
    }
    flow_.Pass(code.back());
  }

  uint32_t WordOf(const as::QTrap& trap) {
    if (!descriptor_) return 1;
    const TrapKind kind = TrapKindOf(trap.kind());
    uint32_t& code = codes_[{trap.origin, kind, trap.message()}];
    if (code == 0) {
      code = sites_.size() + 1;
      // A diagnostic about the trap has its source line.
      lines_.Error(Problem::kInexpressible, trap, absl::StrCat(code));
      const Diagnostic place = lines_.Finish().front();
      sites_.push_back({code, kind, std::string(trap.message()), place.file, place.line});
    }
    return code << kKindBits | Word(kind);
  }

  Id Buffer() {
    if (buffer_ != 0) return buffer_;
    buffer_ =
        NewGlobalVariable(builder_, StorageClass::StorageBuffer, 0, kTrapBufferBytes, "qptr.trap");
    if (module_.version < kSpirv13) module_.Require("SPV_KHR_storage_buffer_storage_class");
    module_.Decorate(buffer_, Decoration::DescriptorSet, descriptor_->set);
    module_.Decorate(buffer_, Decoration::Binding, descriptor_->binding);
    return buffer_;
  }

  // The invocation that replaces the zero code also writes the kind.
  void Report() {
    const bool has_queue_scope = module_.memory_model == spv::MemoryModel::Vulkan;
    const Id scope =
        builder_.Constant(Word(has_queue_scope ? spv::Scope::QueueFamily : spv::Scope::Device));
    const Id zero = builder_.Constant(0);
    const Id trap = LoadFrom(builder_, builder_.Uint(), trapped_);
    const Id code = builder_.Apply(Op::ShiftRightLogical, trap, kKindBits);
    const Id earlier = builder_.Emit(Op::AtomicCompareExchange, builder_.Uint(),
                                     {Buffer(), scope, zero, zero, code, zero});
    const Id done = module_.NewId();
    flow_.LeaveIf(builder_.Emit(Op::INotEqual, builder_.Bool(), {earlier, zero}), done);
    const Id kind = builder_.Apply(Op::BitwiseAnd, trap, (1 << kKindBits) - 1);
    StoreTo(builder_, builder_.Offset(Buffer(), sizeof(uint32_t)), kind);
    flow_.Branch(done);
    flow_.StartBlock(done);
  }

  Module& module_;
  const std::optional<Descriptor> descriptor_;
  Builder builder_;
  Reflow flow_;
  Reporter lines_;
  const absl::flat_hash_set<Id> trapping_;  // The functions that may trap.
  absl::flat_hash_set<Id> entries_;
  Id trapped_ = 0;
  Id buffer_ = 0;
  std::vector<TrapSite> sites_;
  absl::flat_hash_map<std::tuple<uint32_t, TrapKind, std::string_view>, uint32_t> codes_;
};

Diagnostics CheckBindingIsFree(const Module& module, Descriptor descriptor) {
  Reporter reporter(module);
  for (const Instruction& variable : module.globals) {
    if (variable.op != Op::QVariable ||
        module.Find(variable.result, Decoration::DescriptorSet) != descriptor.set ||
        module.Find(variable.result, Decoration::Binding) != descriptor.binding) {
      continue;
    }
    reporter.Error(
        Problem::kInexpressible, variable,
        absl::StrCat("the trap buffer's set ", descriptor.set, " and binding ", descriptor.binding,
                     " are those of ", reporter.Name(variable.result)),
        "give --trap-buffer a binding that the module does not use");
    break;
  }
  return reporter.Finish();
}

}  // namespace

Diagnostics UnwindTraps(Module& module, const Target& target) {
  const bool has_traps = std::ranges::any_of(module.code, IsTrap);
  // After an earlier run, the binding is the trap buffer's own.
  if (target.trap_buffer && (has_traps || !ReadTrapTable(module))) {
    if (Diagnostics clash = CheckBindingIsFree(module, *target.trap_buffer); !clash.empty())
      return clash;
  }
  return has_traps ? Unwinder(module, target).Run() : Diagnostics();
}

}  // namespace qptr::ir
