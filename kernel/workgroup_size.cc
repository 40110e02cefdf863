#include "kernel/workgroup_size.h"

#include <algorithm>
#include <optional>

#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

Id VectorOf(Builder& builder, const Extent& extent) {
  return builder.Global(
      Op::ConstantComposite, builder.Vector(builder.Uint(), 3),
      {builder.Constant(extent[0]), builder.Constant(extent[1]), builder.Constant(extent[2])});
}

// Nothing if a dimension is a specialization constant.
std::optional<Extent> ExtentOf(const Module& module, const as::ExecutionMode& mode) {
  Extent extent = {};
  for (size_t axis = 0; axis < extent.size(); ++axis) {
    const uint32_t word = mode.parameters()[axis];
    const std::optional<int64_t> value =
        mode.op == Op::ExecutionModeId ? ConstantValue(module, word) : word;
    if (!value) return std::nullopt;
    extent[axis] = static_cast<uint32_t>(*value);
  }
  return extent;
}

}  // namespace

SpecIds::SpecIds(const Module& module) {
  if (!module.MayHave(Decoration::SpecId)) return;
  for (const Instruction& annotation : module.annotations()) {
    const as::Decorate decorate(annotation);
    if (decorate.op == Op::Decorate && decorate.decoration() == Decoration::SpecId)
      taken_.insert(decorate.parameter());
  }
}

SpecIds::Constant SpecIds::Add(Builder& builder, uint32_t default_value) {
  while (taken_.contains(next_)) ++next_;
  const Id value = builder.NewGlobal(Op::SpecConstant, builder.Uint(), Operands{default_value});
  builder.module().Decorate(value, Decoration::SpecId, next_);
  return {value, next_++};
}

Id SpecIds::AddVector(Builder& builder, const Extent& default_value,
                      NonSemanticClspvReflectionInstructions what) {
  Operands values, numbers;
  for (const uint32_t one : default_value) {
    const Constant constant = Add(builder, one);
    values.push_back(constant.value);
    numbers.push_back(builder.Constant(constant.spec_id));
  }
  Reflector(builder).Add(what, numbers);
  return builder.NewGlobal(Op::SpecConstantComposite, builder.Vector(builder.Uint(), 3), values);
}

WorkgroupSizes::WorkgroupSizes(Builder& builder, const Target& target, SpecIds& spec_ids,
                               Reporter& reporter) {
  Module& module = builder.module();
  IdMap<Instruction> own;  // The modes that name the input's specialization constants.
  for (const Instruction& instruction : module.entry_points) {
    const as::ExecutionMode mode(instruction);
    if (mode.op == Op::EntryPoint || (mode.mode() != spv::ExecutionMode::LocalSize &&
                                      mode.mode() != spv::ExecutionMode::LocalSizeId)) {
      continue;
    }
    if (const std::optional<Extent> extent = ExtentOf(module, mode)) {
      if (std::ranges::count(*extent, 0U) != 0)
        reporter.Error(Problem::kMalformed, mode, "a kernel requires an empty workgroup");
      required_[mode.entry_point()] = *extent;
    } else {
      own[mode.entry_point()] = mode;
    }
  }
  const as::ExecutionMode first_own(own.empty() ? Instruction() : own.values().front());
  bool has_unsized = false;
  for (const Instruction& entry : module.entry_points) {
    if (entry.op != Op::EntryPoint) continue;
    const Id kernel = as::EntryPoint(entry).entry_point();
    if (!std::ranges::equal(as::ExecutionMode(own.ValueOr(kernel)).parameters(),
                            first_own.parameters())) {
      reporter.Error(Problem::kInexpressible, first_own,
                     "specialization constants size the workgroups of one kernel, but not of all",
                     "put that kernel in a module of its own");
    }
    if (own.empty() && !required_.contains(kernel) && target.local_size)
      required_[kernel] = *target.local_size;
    has_unsized |= !required_.contains(kernel);
  }
  if (!own.empty()) {
    specialized_ = builder.NewGlobal(Op::SpecConstantComposite, builder.Vector(builder.Uint(), 3),
                                     first_own.parameters());
  } else if (has_unsized) {
    specialized_ =
        spec_ids.AddVector(builder, {1, 1, 1}, NonSemanticClspvReflectionSpecConstantWorkgroupSize);
  }
}

Id WorkgroupSizes::ValueIn(Builder& builder, Id kernel) const {
  return specialized_ != 0 ? specialized_ : VectorOf(builder, required_.ValueOr(kernel));
}

Id WorkgroupSizes::CommonValue(Builder& builder) const {
  if (specialized_ != 0 || required_.empty()) return specialized_;
  const Extent& first = required_.values().front();
  return std::ranges::all_of(required_.values(),
                             [&](const Extent& other) { return other == first; })
             ? VectorOf(builder, first)
             : 0;
}

}  // namespace qptr::ir
