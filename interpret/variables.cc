#include "interpret/variables.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "qptr/named_operands.h"

namespace qptr::interpret {
namespace {

using ir::Id;
using ir::StorageClass;
using ir::VariableOp;

// A pointer into a descriptor array counts the levels indexed so far above the element's number.
constexpr int kLevelShift = 24;

bool IsImport(const ir::Module& module, Id variable) {
  bool found = false;
  module.ForEachOwnAnnotation(variable, [&](const ir::Instruction& annotation) {
    found |= annotation.op == ir::Op::Decorate &&
             ir::as::Decorate(annotation).decoration() == ir::Decoration::LinkageAttributes &&
             annotation.operands().back() == ir::Word(spv::LinkageType::Import);
  });
  return found;
}

using Numbers = std::array<uint64_t, 3>;

Numbers Widened(const Triple& numbers) { return {numbers[0], numbers[1], numbers[2]}; }

}  // namespace

Variables::Variables(Program& program, const Job& job, const Dispatch& dispatch, Memory& memory,
                     Accesses& accesses, Supervisor& supervisor)
    : program_(program),
      module_(program.module),
      job_(job),
      dispatch_(dispatch),
      memory_(memory),
      accesses_(accesses),
      supervisor_(supervisor) {}

// The size that lowering gave is that at the values which the constants had then. A launch gives
// the length of a local argument's array later still.
uint64_t Variables::SizeOf(const VariableOp& variable, const Registers& registers) const {
  if (variable.declared == 0) return variable.size;
  const ir::Shape* shape = &program_.shapes.Of(variable.declared);
  if (!shape->specialized) return variable.size;
  if (!job_.launch || !shape->open_ended) return shape->size;
  int64_t start = 0;
  for (; !shape->fields.empty(); shape = shape->fields.back().shape) {
    start = ir::Saturate(start + shape->fields.back().offset);
  }
  return start +
         ir::SaturatingMultiply(Truncate(registers[shape->length].Unsigned(), 32), shape->stride);
}

// Workgroup blocks all start at the same byte.
uint64_t Variables::BlockSize(const Registers& registers) {
  if (!block_size_) {
    block_size_ = 0;
    for (const ir::Instruction& global : program_.variables) {
      if (IsWorkgroupBlock(module_, global))
        block_size_ = std::max(*block_size_, SizeOf(VariableOp(global), registers));
    }
  }
  return *block_size_;
}

Scalar Variables::MakeLocal(const Operation& variable) {
  const VariableOp operands(variable.instruction);
  const Scalar pointer = memory_.Allocate(
      variable.instruction.result,
      IsWorkgroupBlock(module_, variable.instruction) ? BlockSize(variable.registers)
                                                      : SizeOf(operands, variable.registers),
      /*is_shared=*/operands.storage == StorageClass::Workgroup);
  const Value initializer = variable.registers[operands.initializer];
  if (initializer.shape != nullptr) accesses_.Store(pointer, *initializer.shape, 1, initializer);
  return pointer;
}

Scalar Variables::MakeProgramScope(const Operation& variable) {
  const VariableOp operands(variable.instruction);
  const Id id = variable.instruction.result;
  if (operands.initializer == 0 && IsImport(module_, id))
    return Lacking(id, "is an import, and has no contents");
  const Scalar pointer =
      memory_.Allocate(id, SizeOf(operands, variable.registers), /*is_shared=*/true);
  std::ranges::fill(memory_.AllocationOf(pointer).bytes, 0);
  return pointer;
}

void Variables::Initialize(const Registers& constants, const ir::Instruction& variable) {
  const VariableOp operands(variable);
  const Scalar pointer = constants[variable.result][0];
  const Value initializer = constants[operands.initializer];
  if (initializer.shape != nullptr) {
    accesses_.Store(pointer, *initializer.shape, 1, initializer);
  } else if (operands.initializer != 0) {
    supervisor_.Fail(Fault::kUndefined, "the initializer is not the same for every invocation");
  }
  memory_.AllocationOf(pointer).read_only = operands.storage == StorageClass::UniformConstant;
}

std::vector<Scalar> Variables::MakeArgument(const ir::Instruction& parameter, size_t ordinal) {
  const Id id = parameter.result;
  const Launch& launch = *job_.launch;
  const Argument& argument = launch.arguments[ordinal];
  const bool is_by_value = IsByValue(module_, id);
  if (ir::IsPointer(module_, id) && !is_by_value) {
    if (DeclaredClass(module_, id) == StorageClass::Workgroup) {
      if (!CheckArgument(launch, ordinal, Argument::kLocal, 0, supervisor_)) return {};
      const auto [shared, is_new] = shared_.try_emplace(id);
      if (is_new)
        shared->second =
            of_group_.emplace_back(memory_.Allocate(id, argument.local_bytes, /*is_shared=*/true));
      return {shared->second};
    }
    // A value will do if it is as large as an address.
    if (argument.value.bytes.size() < module_.model.pointer_size) {
      if (!CheckArgument(launch, ordinal, Argument::kBuffer, 0, supervisor_)) return {};
      return {memory_.ToPointer({job_.buffers[argument.buffer].address})};
    }
  }
  const ir::Shape& shape =
      program_.shapes.Of(is_by_value ? PointeeOf(module_, id) : parameter.type);
  if (shape.has_handle) {
    supervisor_.Fail(
        Fault::kUnsupported,
        absl::StrCat("argument ", ordinal,
                     " is an image or another handle, which the interpreter does not have"));
    return {};
  }
  if (!CheckArgument(launch, ordinal, Argument::kValue, shape.size, supervisor_)) return {};
  const Scalar bytes =
      of_group_.emplace_back(memory_.Allocate(id, shape.size, /*is_shared=*/false));
  const std::span<uint8_t> target = memory_.AllocationOf(bytes).bytes;
  std::ranges::copy(std::span(argument.value.bytes).first(target.size()), target.begin());
  if (is_by_value || !supervisor_.Spend(shape.scalars)) return {bytes};
  std::vector<Scalar> scalars(shape.scalars);
  accesses_.Load(bytes, shape, 1, {.scalars = scalars});
  return scalars;
}

StorageClass Variables::ClassOf(Scalar pointer) {
  const Allocation& allocation = memory_.AllocationOf(memory_.Resolve(pointer));
  if (allocation.owner != kEveryone) return StorageClass::Function;
  if (allocation.variable == 0) return StorageClass::CrossWorkgroup;
  return DeclaredClass(module_, allocation.variable);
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
      if (dispatch_.push_constants) return InBuffer(id, *dispatch_.push_constants);
      return Lacking(id, "has no buffer of the kind \"push\" in the inputs");
    case StorageClass::Workgroup: {
      const auto [shared, is_new] =
          shared_.try_emplace(IsWorkgroupBlock(module_, variable.instruction) ? 0 : id);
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

std::optional<Numbers> Variables::BuiltIn(Id variable, const Position& position) const {
  const auto [size, group, index] = position;
  const Numbers local = {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
  // A converted shader adds the offset itself.
  const Triple offset = dispatch_.is_kernel ? job_.launch->global_offset : Triple{};
  Numbers global, total;
  for (size_t axis = 0; axis < 3; ++axis) {
    global[axis] = uint64_t{group[axis]} * size[axis] + local[axis];
    total[axis] = uint64_t{job_.groups[axis]} * size[axis];
  }
  const std::optional<uint32_t> built_in = module_.Find(variable, ir::Decoration::BuiltIn);
  if (!built_in) return std::nullopt;
  switch (static_cast<spv::BuiltIn>(*built_in)) {
    case spv::BuiltIn::NumWorkgroups:
      return Widened(job_.groups);
    case spv::BuiltIn::WorkgroupSize:
    case spv::BuiltIn::EnqueuedWorkgroupSize:
      return Widened(size);
    case spv::BuiltIn::WorkgroupId:
      return Widened(group);
    case spv::BuiltIn::LocalInvocationId:
      return local;
    case spv::BuiltIn::LocalInvocationIndex:
      return Numbers{index};
    case spv::BuiltIn::GlobalInvocationId:
      return Numbers{global[0] + offset[0], global[1] + offset[1], global[2] + offset[2]};
    case spv::BuiltIn::GlobalLinearId:
      return Numbers{(global[2] * total[1] + global[1]) * total[0] + global[0]};
    case spv::BuiltIn::GlobalSize:
      return total;
    case spv::BuiltIn::GlobalOffset:
      return Widened(offset);
    case spv::BuiltIn::WorkDim:
      return Numbers{job_.launch ? job_.launch->dimensions : 3};
    default:
      return std::nullopt;
  }
}

Scalar Variables::MakeInput(const Operation& variable, const Position& position) {
  const Id id = variable.instruction.result;
  const std::optional<Numbers> numbers = BuiltIn(id, position);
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
  const auto found = dispatch_.buffers.find(binding);
  if (found != dispatch_.buffers.end()) return InBuffer(variable, found->second);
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
