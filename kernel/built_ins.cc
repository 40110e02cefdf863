#include "kernel/built_ins.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "kernel/reflector.h"
#include "qptr/grammar.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/positions.h"

namespace qptr::ir {
namespace {

using spv::BuiltIn;

// Nothing for one that Vulkan cannot supply.
std::optional<uint32_t> ComponentsOf(BuiltIn built_in) {
  switch (built_in) {
    case BuiltIn::GlobalInvocationId:
    case BuiltIn::LocalInvocationId:
    case BuiltIn::WorkgroupId:
    case BuiltIn::NumWorkgroups:
    case BuiltIn::WorkgroupSize:
    case BuiltIn::EnqueuedWorkgroupSize:
    case BuiltIn::GlobalSize:
    case BuiltIn::GlobalOffset:
      return 3;
    case BuiltIn::WorkDim:
    case BuiltIn::GlobalLinearId:
    case BuiltIn::LocalInvocationIndex:
    case BuiltIn::SubgroupSize:
    case BuiltIn::SubgroupMaxSize:
    case BuiltIn::NumSubgroups:
    case BuiltIn::NumEnqueuedSubgroups:
    case BuiltIn::SubgroupId:
    case BuiltIn::SubgroupLocalInvocationId:
      return 1;
    case BuiltIn::SubgroupEqMask:
    case BuiltIn::SubgroupGeMask:
    case BuiltIn::SubgroupGtMask:
    case BuiltIn::SubgroupLeMask:
    case BuiltIn::SubgroupLtMask:
      return 4;
    default:
      return std::nullopt;
  }
}

class Translator {
 public:
  Translator(Builder& builder, Shapes& shapes, const WorkgroupSizes& sizes, SpecIds& spec_ids,
             Reporter& reporter)
      : builder_(builder),
        module_(builder.module()),
        sizes_(sizes),
        spec_ids_(spec_ids),
        reporter_(reporter),
        shapes_(shapes) {}

  void Run(const KernelParameters& kernels) {
    for (const Instruction& global : module_.globals) Adopt(global);
    if (variables_.empty() || reporter_.failed()) return;
    FindUses();
    common_size_ = sizes_.CommonValue(builder_);
    if (common_size_ == 0)
      size_variable_ = NewVariable(StorageClass::Private, TypeOf(BuiltIn::WorkgroupSize));
    RewriteFunctions(
        builder_,
        [&](Id function) {
          if (kernels.contains(function)) StartKernel(function);
        },
        [&](const Instruction& instruction) { return is_use_[instruction.result] != 0; },
        [&](const Instruction& instruction) { return Rewrite(instruction); });
    for (Instruction& global : module_.globals) {
      if (!variables_.contains(global.result)) continue;
      module_.RemoveAnnotations(global.result, [](const Instruction&) { return true; });
      global = module_.With(global, VariableOp::kStorage, Word(StorageClass::Private));
    }
    std::erase_if(module_.globals, [&](const Instruction& global) { return IsGone(global); });
  }

 private:
  struct Variable {
    Id id = 0;
    BuiltIn built_in = BuiltIn::Max;
    const Shape* shape = nullptr;
    bool stays = false;
  };

  void Adopt(const Instruction& global) {
    if (global.op != Op::QVariable) return;
    const std::optional<uint32_t> decoration = module_.Find(global.result, Decoration::BuiltIn);
    if (!decoration && VariableOp(global).storage != StorageClass::Input) return;
    const auto built_in = static_cast<BuiltIn>(decoration.value_or(Word(BuiltIn::Max)));
    const Shape& shape = shapes_.Of(VariableOp(global).declared);
    const bool is_vector = shape.kind == Shape::kVector;
    if (!ComponentsOf(built_in)) {
      reporter_.Error(Problem::kInexpressible, global,
                      "Vulkan has no built-in for " + reporter_.Name(global.result),
                      "pass the value as an argument");
    } else if (ComponentsOf(built_in) != (is_vector ? shape.count : 1) ||
               (is_vector ? *shape.element : shape).kind != Shape::kInteger) {
      reporter_.Error(Problem::kMalformed, global,
                      reporter_.Name(global.result) + " does not have the type of its built-in");
    }
    variables_[global.result] = {global.result, built_in, &shape};
  }

  // The component that a load takes, or -1 for the whole. Nothing if it takes other bytes.
  std::optional<int> PartLoaded(const Instruction& load) const {
    if (load.op != Op::QLoad) return std::nullopt;
    const auto [base, offset] = PeelOffsets(module_, as::QLoad(load).pointer());
    const Shape* shape = variables_.ValueOr(base).shape;
    if (shape == nullptr) return std::nullopt;
    if (load.type == shape->type && offset == 0) return -1;
    const bool is_component = shape->kind == Shape::kVector && load.type == shape->element->type &&
                              offset >= 0 && offset < shape->extent && offset % shape->stride == 0;
    return is_component ? std::optional(static_cast<int>(offset / shape->stride)) : std::nullopt;
  }

  void FindUses() {
    std::vector<uint8_t> is_inside(module_.bound());  // The variables, and offsets from them.
    for (const Variable& variable : variables_.values()) is_inside[variable.id] = 1;
    // Globals may come in any order, and a phi before its values.
    for (const auto* section : {&module_.globals, &module_.code}) {
      for (const uint32_t at : PositionsOf<Op::QOffset>(*section)) {
        const Id offset = (*section)[at].result;
        is_inside[offset] = is_inside[PeelOffsets(module_, offset).base];
      }
    }
    const IdScanner scanner(module_);
    is_use_.resize(module_.bound());
    for (const auto* section : {&module_.globals, &module_.code}) {
      for (const Instruction& user : *section) {
        if (!scanner.NamesAny(user, MarksIn(is_inside))) continue;
        is_use_[user.result] = user.result != 0 ? 1 : 0;
        FindOtherUses(user);
      }
    }
  }

  void FindOtherUses(const Instruction& user) {
    if (PartLoaded(user) ||
        (user.op == Op::QOffset && variables_.contains(as::QOffset(user).base())))
      return;
    ForEachId(module_, user, [&](size_t, Id id) {
      if (Variable* variable = variables_.Find(PeelOffsets(module_, id).base))
        variable->stays = true;
    });
  }

  bool IsGone(const Instruction& pointer) const {
    const Variable* variable =
        variables_.Find(pointer.op == Op::QOffset ? as::QOffset(pointer).base() : pointer.result);
    return variable != nullptr && !variable->stays;
  }

  Id TypeOf(BuiltIn built_in) {
    const uint32_t count = ComponentsOf(built_in).value_or(1);
    return count == 1 ? builder_.Uint() : builder_.Vector(builder_.Uint(), count);
  }

  Id NewVariable(StorageClass storage, Id type) {
    const auto size = static_cast<uint32_t>(shapes_.Of(type).size);
    return builder_.NewGlobal(Op::QVariable, builder_.Pointer(),
                              Operands{Word(storage), 0, size, type, 0});
  }

  Id LoadInput(BuiltIn built_in) {
    Id& input = inputs_[built_in];
    if (input == 0) {
      input = NewVariable(StorageClass::Input, TypeOf(built_in));
      module_.Decorate(input, Decoration::BuiltIn, Word(built_in));
    }
    return builder_.Load(TypeOf(built_in), {.pointer = input});
  }

  Id LoadSubgroupInput(BuiltIn built_in) {
    module_.Require(Capability::GroupNonUniform);
    if (ComponentsOf(built_in) == 4) module_.Require(Capability::GroupNonUniformBallot);
    return LoadInput(built_in);
  }

  Id Size() {
    return common_size_ != 0
               ? common_size_
               : builder_.Load(TypeOf(BuiltIn::WorkgroupSize), {.pointer = size_variable_});
  }

  Id GlobalOffset() {
    if (offset_ == 0)
      offset_ = spec_ids_.AddVector(builder_, {0, 0, 0},
                                    NonSemanticClspvReflectionSpecConstantGlobalOffset);
    return offset_;
  }

  Id Dimensions() {
    if (dimensions_ != 0) return dimensions_;
    const auto [value, spec_id] = spec_ids_.Add(builder_, 3);
    Reflector(builder_).Add(NonSemanticClspvReflectionSpecConstantWorkDim,
                            {builder_.Constant(spec_id)});
    return dimensions_ = value;
  }

  Id GlobalSize() {
    const Id groups = LoadInput(BuiltIn::NumWorkgroups);
    return builder_.Emit(Op::IMul, TypeOf(BuiltIn::GlobalSize), {groups, Size()});
  }

  Id Component(Id vector, uint32_t axis) { return builder_.Extract(builder_.Uint(), vector, axis); }

  // It may need more than 32 bits.
  Id LinearId(Id type) {
    const Id place = LoadInput(BuiltIn::GlobalInvocationId);
    const Id size = GlobalSize();
    const auto wide = [&](Id vector, uint32_t axis) {
      return builder_.Resize(type, Component(vector, axis), false);
    };
    Id linear = wide(place, 2);
    for (const uint32_t axis : {1, 0}) {
      const Id scaled = builder_.Emit(Op::IMul, type, {linear, wide(size, axis)});
      linear = builder_.Emit(Op::IAdd, type, {scaled, wide(place, axis)});
    }
    return linear;
  }

  // OpenCL's is that of this subgroup, and the last one may be short.
  Id SubgroupSize() {
    const Id most = LoadSubgroupInput(BuiltIn::SubgroupSize);
    const Id size = Size();
    Id total = Component(size, 0);
    for (const uint32_t axis : {1, 2})
      total = builder_.Apply2(Op::IMul, total, Component(size, axis));
    const Id left = builder_.Apply2(
        Op::ISub, total, builder_.Apply2(Op::IMul, LoadSubgroupInput(BuiltIn::SubgroupId), most));
    return builder_.Select(builder_.Uint(),
                           builder_.Emit(Op::ULessThan, builder_.Bool(), {left, most}), left, most);
  }

  // In 32 bits, unless it needs the variable's own type.
  Id Compute(const Variable& variable) {
    switch (const BuiltIn built_in = variable.built_in) {
      case BuiltIn::GlobalInvocationId: {
        const Id place = LoadInput(built_in);
        return builder_.Emit(Op::IAdd, TypeOf(built_in), {place, GlobalOffset()});
      }
      case BuiltIn::LocalInvocationId:
      case BuiltIn::LocalInvocationIndex:
      case BuiltIn::WorkgroupId:
      case BuiltIn::NumWorkgroups:
        return LoadInput(built_in);
      case BuiltIn::WorkgroupSize:
      case BuiltIn::EnqueuedWorkgroupSize:
        return Size();
      case BuiltIn::GlobalSize:
        return GlobalSize();
      case BuiltIn::GlobalOffset:
        return GlobalOffset();
      case BuiltIn::WorkDim:
        return Dimensions();
      case BuiltIn::GlobalLinearId:
        return LinearId(variable.shape->type);
      case BuiltIn::SubgroupSize:
        return SubgroupSize();
      case BuiltIn::SubgroupMaxSize:
        return LoadSubgroupInput(BuiltIn::SubgroupSize);
      case BuiltIn::NumEnqueuedSubgroups:
        return LoadSubgroupInput(BuiltIn::NumSubgroups);
      default:
        return LoadSubgroupInput(built_in);
    }
  }

  Id Widened(Id type, Id value) {
    const Shape& wanted = shapes_.Of(type);
    if (wanted.scalar_size == shapes_.Of(module_.TypeOf(value)).scalar_size)
      return builder_.Bitcast(type, value);
    return builder_.Emit(Op::UConvert, type, {value});
  }

  void StartKernel(Id kernel) {
    if (size_variable_ != 0)
      builder_.Store(sizes_.ValueIn(builder_, kernel), {.pointer = size_variable_});
    for (const Variable& variable : variables_.values()) {
      if (variable.stays)
        builder_.Store(Widened(variable.shape->type, Compute(variable)), {.pointer = variable.id});
    }
  }

  bool Rewrite(const Instruction& instruction) {
    if (instruction.op == Op::QOffset && IsGone(instruction)) return true;
    const std::optional<int> part = PartLoaded(instruction);
    if (!part) return false;
    Id value = Compute(variables_[PeelOffsets(module_, as::QLoad(instruction).pointer()).base]);
    if (*part >= 0) value = Component(value, *part);
    builder_.DefineAs(instruction.result, Widened(instruction.type, value));
    return true;
  }

  Builder& builder_;
  Module& module_;
  const WorkgroupSizes& sizes_;
  SpecIds& spec_ids_;
  Reporter& reporter_;
  Shapes& shapes_;
  IdMap<Variable> variables_;
  std::vector<uint8_t> is_use_;  // By result: whether it names a pointer into one of them.
  absl::flat_hash_map<BuiltIn, Id> inputs_;
  Id offset_ = 0, dimensions_ = 0, common_size_ = 0;
  Id size_variable_ = 0;  // If kernels require different sizes.
};

}  // namespace

void TranslateBuiltIns(Builder& builder, Shapes& shapes, const KernelParameters& kernels,
                       const WorkgroupSizes& sizes, SpecIds& spec_ids, Reporter& reporter) {
  Translator(builder, shapes, sizes, spec_ids, reporter).Run(kernels);
}

}  // namespace qptr::ir
