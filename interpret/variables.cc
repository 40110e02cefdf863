#include "interpret/variables.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace qptr::interpret {
namespace {

using ir::Id;
using ir::StorageClass;
using ir::VariableOp;

// A pointer into a descriptor array counts the levels indexed so far above the element's number.
constexpr int kLevelShift = 24;

}  // namespace

Variables::Variables(Program& program, const Job& job, Memory& memory, Accesses& accesses,
                     Supervisor& supervisor)
    : program_(program),
      module_(program.module),
      job_(job),
      memory_(memory),
      accesses_(accesses),
      supervisor_(supervisor) {
  for (size_t number = 0; number < job.buffers.size(); ++number) {
    const Buffer& buffer = job.buffers[number];
    if (buffer.binding) bound_[*buffer.binding] = number;
    if (buffer.kind == Buffer::kPushConstants) push_constants_ = number;
  }
  for (const ir::Instruction& global : program.variables) {
    if (IsBlock(global)) block_size_ = std::max(block_size_, SizeOf(VariableOp(global)));
  }
}

// The size that lowering gave is that at the values which the constants had then.
uint64_t Variables::SizeOf(const VariableOp& variable) const {
  if (variable.declared == 0) return variable.size;
  const ir::Shape& shape = program_.shapes.Of(variable.declared);
  return shape.specialized ? shape.size : variable.size;
}

bool Variables::IsBlock(const ir::Instruction& variable) const {
  return variable.op == ir::Op::QVariable &&
         VariableOp(variable).storage == StorageClass::Workgroup &&
         module_.Has(VariableOp(variable).declared, ir::Decoration::Block);
}

Scalar Variables::MakeLocal(const Operation& variable) {
  const VariableOp operands(variable.instruction);
  const Scalar pointer = memory_.Allocate(
      variable.instruction.result, IsBlock(variable.instruction) ? block_size_ : SizeOf(operands),
      /*is_shared=*/operands.storage == StorageClass::Workgroup);
  const Value initializer = variable.registers[operands.initializer];
  if (initializer.shape != nullptr) accesses_.Store(pointer, *initializer.shape, 1, initializer);
  return pointer;
}

Scalar Variables::MakeForGroup(const Operation& variable) {
  return of_group_.emplace_back(MakeLocal(variable));
}

Scalar Variables::MakeGlobal(const Operation& variable, const Position& position) {
  const VariableOp operands(variable.instruction);
  const Id id = variable.instruction.result;
  switch (operands.storage) {
    case StorageClass::StorageBuffer:
    case StorageClass::Uniform:
      if (operands.descriptor_lengths.empty()) return Bound(id, 0);
      return {0, Lacking(id, "is an array of buffers, and no buffer").provenance};
    case StorageClass::PushConstant:
      if (push_constants_) return InBuffer(id, *push_constants_);
      return Lacking(id, "has no buffer of the kind \"push\" in the inputs");
    case StorageClass::Workgroup: {
      const auto [shared, is_new] = shared_.try_emplace(IsBlock(variable.instruction) ? 0 : id);
      if (is_new) shared->second = MakeForGroup(variable);
      return shared->second;
    }
    case StorageClass::Private:
      return MakeForGroup(variable);
    case StorageClass::Input:
      return MakeInput(variable, position);
    case StorageClass::UniformConstant:
      return Lacking(id, "is an image or another handle, which the interpreter does not have");
    default:
      return Lacking(id, "is in a storage class that the interpreter does not have");
  }
}

std::optional<Triple> Variables::BuiltIn(Id variable, const Position& position) const {
  const auto [size, group, index] = position;
  const Triple local = {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
  const std::optional<uint32_t> built_in = module_.Find(variable, ir::Decoration::BuiltIn);
  if (!built_in) return std::nullopt;
  switch (static_cast<spv::BuiltIn>(*built_in)) {
    case spv::BuiltIn::NumWorkgroups:
      return job_.groups;
    case spv::BuiltIn::WorkgroupSize:
      return size;
    case spv::BuiltIn::WorkgroupId:
      return group;
    case spv::BuiltIn::LocalInvocationId:
      return local;
    case spv::BuiltIn::LocalInvocationIndex:
      return Triple{index};
    case spv::BuiltIn::GlobalInvocationId:
      return Triple{group[0] * size[0] + local[0], group[1] * size[1] + local[1],
                    group[2] * size[2] + local[2]};
    default:
      return std::nullopt;
  }
}

Scalar Variables::MakeInput(const Operation& variable, const Position& position) {
  const Id id = variable.instruction.result;
  const std::optional<Triple> numbers = BuiltIn(id, position);
  if (!numbers) return Lacking(id, "is an input that the interpreter does not have");
  const Scalar pointer = MakeForGroup(variable);
  Scalar scalars[] = {{(*numbers)[0]}, {(*numbers)[1]}, {(*numbers)[2]}};
  accesses_.Store(pointer, program_.shapes.Of(VariableOp(variable.instruction).declared), 1,
                  {.scalars = scalars});
  memory_.AllocationOf(pointer).read_only = true;
  return pointer;
}

Scalar Variables::Lacking(Id variable, const char* lack) {
  const auto [found, is_new] = lacking_.try_emplace(variable);
  if (is_new) found->second = memory_.Allocate(variable, 0, /*is_shared=*/true);
  memory_.AllocationOf(found->second).lack = lack;
  return found->second;
}

// Only a storage buffer is all that is bound to it. Legalizing drops accesses past any other's
// type.
Scalar Variables::InBuffer(Id variable, size_t number) {
  const VariableOp operands(module_.Def(variable));
  const bool is_unsized = (operands.flags & ir::kUnsizedVariable) != 0;
  return memory_.Bind(number, variable, is_unsized ? UINT64_MAX : operands.size);
}

Scalar Variables::Bound(Id variable, uint32_t element) {
  Binding binding = Binding::Of(module_, variable);
  binding.element = element;
  const auto found = bound_.find(binding);
  if (found != bound_.end()) return InBuffer(variable, found->second);
  return Lacking(variable, "has no buffer at its binding in the inputs");
}

Scalar Variables::Element(const Operation& element) {
  const Scalar array = element[0][0];
  const Id variable = memory_.AllocationOf(array).variable;
  const ir::Words lengths = VariableOp(module_.Def(variable)).descriptor_lengths;
  const uint64_t level = array.bits >> kLevelShift;
  if (level >= lengths.size()) {
    supervisor_.Fail(Fault::kUndefined, "the pointer is to no array of buffers");
    return {};
  }
  const uint64_t length =
      lengths[level] != 0 ? element.registers[lengths[level]].Unsigned() : 1 << kLevelShift;
  const uint64_t index = element[1].Unsigned();
  const uint64_t number = Truncate(array.bits, kLevelShift) * length + index;
  if (index >= length || number >> kLevelShift != 0) {
    supervisor_.Fail(Fault::kUndefined, absl::StrCat("out of bounds: ", supervisor_.Name(variable),
                                                     " has no element ", index));
    return {};
  }
  if (level + 1 == lengths.size()) return Bound(variable, number);
  return {(level + 1) << kLevelShift | number, array.provenance};
}

void Variables::EndGroup() {
  for (const Scalar pointer : of_group_) memory_.Free(pointer);
  of_group_.clear();
  shared_.clear();
}

}  // namespace qptr::interpret
