#include "legalize/whole_words.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "analyze/layouts.h"
#include "qptr/builder.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// Zero unless the type is a narrow vector that fills words, and that the module can cast.
uint32_t WordsIn(const Module& module, Id type) {
  const as::TypeVector vector(module.Def(type));
  if (vector.op != Op::TypeVector) return 0;
  const as::NumberType lane(module.Def(as::SequenceType(vector).element_type()));
  if ((lane.op != Op::TypeInt && lane.op != Op::TypeFloat) || lane.width() >= 32) return 0;
  const bool is_byte = lane.width() == 8;
  const Capability computes = lane.op == Op::TypeFloat ? Capability::Float16
                              : is_byte                ? Capability::Int8
                                                       : Capability::Int16;
  const Capability stores =
      is_byte ? Capability::StorageBuffer8BitAccess : Capability::StorageBuffer16BitAccess;
  const uint32_t bits = lane.width() * vector.component_count();
  return bits % 32 == 0 && module.Has(computes) && !module.Has(stores) ? bits / 32 : 0;
}

bool IsOnWordOfBuffer(const Pointers& pointers, const Access& access) {
  const Root* root = pointers.roots.Find(pointers.places.Base(access.pointer));
  if (root != nullptr && !root->IsStorageBuffer()) return false;
  return access.memory.alignment >= 4 ||
         (root != nullptr && pointers.places.StrideAlignment(access.pointer) >= 4 &&
          pointers.places.Of(access.pointer).offset % 4 == 0);
}

}  // namespace

bool MoveWholeWords(Module& module, Analyses& analyses) {
  const auto fills_words = [&](const Instruction& type) {
    return type.op == Op::TypeVector && WordsIn(module, type.result) != 0;
  };
  if (!module.HasFlatPointers() || std::ranges::none_of(module.globals, fills_words)) return false;
  const Pointers& pointers = analyses.pointers();
  Builder builder(module);
  size_t copied = 0;
  for (const uint32_t position : pointers.accesses) {
    const Instruction& instruction = module.code[position];
    Access access = AsAccess(module, instruction);
    const uint32_t count = access.kind <= Access::kStore ? WordsIn(module, access.type) : 0;
    if (count == 0 || !IsOnWordOfBuffer(pointers, access)) continue;
    builder.Copy(std::exchange(copied, position + 1), position);
    builder.origin = instruction.origin;
    access.memory.alignment = std::max(access.memory.alignment, 4U);
    const Id type = count == 1 ? builder.Uint() : builder.Vector(builder.Uint(), count);
    if (access.writes) {
      builder.Store(builder.Bitcast(type, as::QStore(instruction).value()), access);
    } else {
      builder.EmitAs(instruction.result, Op::Bitcast, access.type, {builder.Load(type, access)});
    }
  }
  if (copied == 0) return false;
  builder.Copy(copied, module.code.size());
  builder.Commit();
  return true;
}

}  // namespace qptr::ir
