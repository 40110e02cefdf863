#include "legalize/promises.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

class Reviser {
 public:
  Reviser(Module& module, Layouts& layouts) : module_(module), layouts_(layouts) {}

  void Run() {
    for (const Plan& plan : layouts_.plans()) {
      if (plan.cut == 0 && !module_.MayHaveAddresses()) continue;
      const as::PointerUse access(module_.code[plan.position]);
      const Allocation* allocation = AllocationBehind(access.pointer());
      converts_addresses_ |= allocation == nullptr;
      if (allocation != nullptr && plan.cut != 0 &&
          (access.op != Op::QLoad || plan.loads_atomically))
        KeepVolatile(*allocation, AsAccess(module_, access));
    }
    bool converts = converts_addresses_;
    for (const Allocation& allocation : layouts_.allocations()) {
      converts |= IsConverted(allocation);
      if (IsConverted(allocation)) Drop(allocation, Decoration::RelaxedPrecision);
      if (allocation.shares_words) Drop(allocation, Decoration::NonReadable);
      if (allocation.is_reinterpreted) Drop(allocation, Decoration::Restrict);
    }
    if (converts_addresses_) ReviseAddresses();
    if (converts && module_.MayHave(Decoration::RelaxedPrecision)) DropRelaxedPointers();
  }

 private:
  const Allocation* AllocationBehind(Id pointer) {
    return layouts_.AllocationOf(layouts_.places().Base(pointer));
  }

  static bool IsConverted(const Allocation& allocation) {
    return !allocation.is_kept || allocation.is_reinterpreted;
  }

  void Drop(Id target, Op op, Decoration decoration) {
    module_.RemoveAnnotations(target, [&](const Instruction& annotation) {
      return annotation.op == op &&
             decoration == (op == Op::Decorate ? as::Decorate(annotation).decoration()
                                               : as::MemberDecorate(annotation).decoration());
    });
  }

  // Other memory of the same type loses the promise too, which costs it no more than speed.
  void DropFromMembers(const Shape& shape, Decoration decoration) {
    if (shape.InsideArrays().kind != Shape::kStruct || !seen_.emplace(&shape, decoration).second)
      return;
    if (shape.kind == Shape::kArray) return DropFromMembers(*shape.element, decoration);
    Drop(shape.type, Op::MemberDecorate, decoration);
    for (const Field& field : shape.fields) DropFromMembers(*field.shape, decoration);
  }

  void Drop(const Allocation& allocation, Decoration decoration) {
    if (!module_.MayHave(decoration)) return;
    Drop(allocation.root.id, Op::Decorate, decoration);
    for (const Shape* view : allocation.views) DropFromMembers(*view, decoration);
  }

  // Only Vulkan's memory model can say it of one atomic.
  void KeepVolatile(const Allocation& allocation, const Access& access) {
    const Id variable = allocation.root.id;
    if (module_.memory_model != spv::MemoryModel::Vulkan && allocation.root.IsStorageBuffer() &&
        access.memory.Has(spv::MemoryAccessMask::Volatile) &&
        !module_.Has(variable, Decoration::Volatile)) {
      module_.Decorate(variable, Decoration::Volatile);
    }
  }

  void ReviseAddresses() {
    for (const Instruction& global : module_.globals) {
      if (global.op != Op::QDeclared) continue;
      const as::QDeclared type(global);
      if (type.storage_class() != StorageClass::PhysicalStorageBuffer) continue;
      const Shape& pointee = layouts_.shapes().Of(type.pointee());
      DropFromMembers(pointee, Decoration::RelaxedPrecision);
      if (layouts_.addresses_share_words()) DropFromMembers(pointee, Decoration::NonReadable);
    }
  }

  // A chain or a parameter may get another pointee, and a load another instruction.
  void DropRelaxedPointers() {
    for (const Instruction& annotation : module_.annotations()) {
      if (annotation.op != Op::Decorate ||
          as::Decorate(annotation).decoration() != Decoration::RelaxedPrecision) {
        continue;
      }
      const Instruction target = module_.Def(as::Decorate(annotation).target());
      const Id pointer = target.op == Op::QLoad ? as::QLoad(target).pointer() : target.result;
      if (!IsPointer(module_, pointer)) continue;
      const Allocation* allocation = AllocationBehind(pointer);
      if (allocation == nullptr
              ? converts_addresses_
              : allocation->is_reinterpreted || (!allocation->is_kept && target.op != Op::QLoad)) {
        Drop(target.result, Op::Decorate, Decoration::RelaxedPrecision);
      }
    }
  }

  Module& module_;
  Layouts& layouts_;
  bool converts_addresses_ = false;
  absl::flat_hash_set<std::pair<const Shape*, Decoration>> seen_;
};

}  // namespace

void ReviseDecorations(Module& module, Layouts& layouts) { Reviser(module, layouts).Run(); }

}  // namespace qptr::ir
