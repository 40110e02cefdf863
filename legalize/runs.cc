#include "legalize/runs.h"

#include <cstdint>
#include <vector>

#include "analyze/paths.h"
#include "qptr/builder.h"
#include "qptr/dead_code.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kWordSize = 4;

class RunRetyper {
 public:
  RunRetyper(Module& module, const Pointers& pointers)
      : module_(module),
        pointers_(pointers),
        builder_(module),
        shapes_(module),
        is_disputed_(module.bound()) {}

  bool Run() {
    // Workgroup memory has one type for all its accesses.
    for (const uint32_t position : pointers_.accesses) {
      const Access access = AsAccess(module_, module_.code[position]);
      const Root* root = RootOf(access);
      if (root != nullptr && root->storage == StorageClass::Workgroup && !Agrees(*root, access))
        is_disputed_[pointers_.roots.Group(root->id)] = true;
    }
    for (const Instruction& instruction : module_.code) Rewrite(instruction);
    if (builder_.code.size() == module_.code.size()) return false;
    builder_.Commit();
    RemoveDeadValues(module_, [](const Instruction& unused) { return unused.op == Op::QTyped; });
    return true;
  }

 private:
  const Root* RootOf(const Access& access) const {
    return pointers_.roots.Find(pointers_.places.Base(access.pointer));
  }

  bool Agrees(const Root& root, const Access& access) {
    if (access.kind == Access::kLength) return true;
    const Shape& shape = shapes_.Of(access);
    // A type will be made for the accesses, within what the module may store.
    if (root.declared == 0) {
      return !shape.has_narrow ||
             module_.Has(shape.scalar_size == 1 ? Capability::StorageBuffer8BitAccess
                                                : Capability::StorageBuffer16BitAccess);
    }
    const Place place = pointers_.places.Of(access.pointer);
    const Site site(place.offset, place.terms, shape.extent, kEndless);
    return Descend(shapes_.Of(root.declared), site, shape).is_exact;
  }

  bool NeedsWords(const Instruction& typed) {
    if (typed.op != Op::QTyped) return false;
    const Access access = AsAccess(module_, typed);
    const Root* root = RootOf(access);
    return root != nullptr && !root->is_fixed &&
           (is_disputed_[pointers_.roots.Group(root->id)] || !Agrees(*root, access));
  }

  void Rewrite(Instruction instruction) {
    const auto stride_at = RunStrideOperand(instruction.op);
    const as::QTyped typed(module_.Def(as::PointerUse(instruction).pointer()));
    if (stride_at && NeedsWords(typed)) {
      builder_.origin = instruction.origin;
      const Id words = builder_.Emit(typed.op, typed.type,
                                     {typed.pointer(), builder_.Uint(), typed.access_flags()});
      instruction = module_.With(instruction, as::PointerUse::kPointer, words);
      if (*stride_at < instruction.count) {
        const auto size = static_cast<uint32_t>(shapes_.Of(typed.pointee()).size);
        instruction = module_.With(instruction, *stride_at, InWords(instruction[*stride_at], size));
      }
    }
    builder_.code.push_back(instruction);
  }

  Id InWords(Id stride, uint32_t size) {
    if (const auto constant = ConstantValue(module_, stride))
      return builder_.Constant(static_cast<uint32_t>(*constant) * size / kWordSize);
    stride = builder_.Resize(builder_.Uint(), stride, false);
    if (size % kWordSize == 0) return builder_.Apply(Op::IMul, stride, size / kWordSize);
    return builder_.Apply(Op::UDiv, builder_.Apply(Op::IMul, stride, size), kWordSize);
  }

  Module& module_;
  const Pointers& pointers_;
  Builder builder_;
  Shapes shapes_;
  std::vector<bool> is_disputed_;  // By group.
};

}  // namespace

bool RunOverWords(Module& module, const Pointers& pointers) {
  return module.Has(Capability::CooperativeMatrixKHR) && RunRetyper(module, pointers).Run();
}

}  // namespace qptr::ir
