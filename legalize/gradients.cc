#include "legalize/gradients.h"

#include <algorithm>
#include <iterator>

#include "qptr/named_operands.h"
#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::ir {
namespace {

using Sample = as::ImageSampleImplicitLod;

constexpr uint32_t kBias = Word(spv::ImageOperandsMask::Bias);

struct Twins {
  Op implicit_lod;
  Op explicit_lod;
  bool compares;
  bool projects;
};

constexpr Twins kTwins[] = {
    {Op::ImageSampleImplicitLod, Op::ImageSampleExplicitLod, false, false},
    {Op::ImageSampleDrefImplicitLod, Op::ImageSampleDrefExplicitLod, true, false},
    {Op::ImageSampleProjImplicitLod, Op::ImageSampleProjExplicitLod, false, true},
    {Op::ImageSampleProjDrefImplicitLod, Op::ImageSampleProjDrefExplicitLod, true, true},
    {Op::ImageSparseSampleImplicitLod, Op::ImageSparseSampleExplicitLod, false, false},
    {Op::ImageSparseSampleDrefImplicitLod, Op::ImageSparseSampleDrefExplicitLod, true, false},
};

const Twins* TwinsOf(Op op) {
  const Twins* found = std::ranges::find(kTwins, op, &Twins::implicit_lod);
  return found != std::end(kTwins) ? found : nullptr;
}

// Without the array layer.
uint32_t DimensionsOf(const Module& module, Id sampled_image) {
  const as::TypeSampledImage type(module.Def(module.TypeOf(sampled_image)));
  const spv::Dim dim = as::TypeImage(module.Def(type.image_type())).dim();
  return dim == spv::Dim::Dim1D ? 1 : dim == spv::Dim::Dim3D || dim == spv::Dim::Cube ? 3 : 2;
}

// Derivatives are of 32-bit floats.
class Floats {
 public:
  explicit Floats(Builder& builder)
      : builder_(builder),
        module_(builder.module()),
        scalar_(builder.Global(Op::TypeFloat, 0, {32})) {}

  Id scalar() const { return scalar_; }
  Id Type(uint32_t count) { return count == 1 ? scalar_ : builder_.Vector(scalar_, count); }

  // Some components of a scalar or vector of any floats.
  Id Components(Id value, uint32_t first, uint32_t count) {
    const Instruction type = module_.Def(module_.TypeOf(value));
    const uint32_t size = type.op == Op::TypeVector ? as::TypeVector(type).component_count() : 1;
    if (type.result != Type(size)) value = builder_.Emit(Op::FConvert, Type(size), {value});
    if (size == count) return value;
    if (count == 1) return builder_.Extract(scalar_, value, first);
    Operands operands = {value, value};
    for (uint32_t component = 0; component < count; ++component)
      operands.push_back(first + component);
    return builder_.Emit(Op::VectorShuffle, Type(count), operands);
  }

  Id Scale(Id value, Id factor) {
    const Id type = module_.TypeOf(value);
    return builder_.Emit(type == scalar_ ? Op::FMul : Op::VectorTimesScalar, type, {value, factor});
  }

 private:
  Builder& builder_;
  Module& module_;
  const Id scalar_;
};

}  // namespace

bool KeepsDerivatives(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::ImageQueryLod:
      return true;
    case Op::ImageGather:
    case Op::ImageSparseGather:
      return (instruction[as::ImageGather::kImageOperands] & kBias) != 0;
    case Op::ImageSampleFootprintNV: {
      constexpr size_t kImageOperands = 4;
      constexpr uint32_t kExplicit =
          Word(spv::ImageOperandsMask::Lod) | Word(spv::ImageOperandsMask::Grad);
      return (instruction[kImageOperands] & kExplicit) == 0;
    }
    default:
      return false;
  }
}

Instruction WithGradients(Builder& builder, const Instruction& instruction) {
  const Twins* twins = TwinsOf(instruction.op);
  if (twins == nullptr) return instruction;
  Module& module = builder.module();
  const Sample sample(instruction);
  const uint32_t dimensions = DimensionsOf(module, sample.sampled_image());
  Floats floats(builder);
  Id position = floats.Components(sample.coordinate(), 0, dimensions);
  // The gradients of a projective sample are those of the projected coordinate.
  if (twins->projects) {
    Id divisor = floats.Components(sample.coordinate(), dimensions, 1);
    if (dimensions > 1) {
      divisor = builder.Emit(Op::CompositeConstruct, floats.Type(dimensions),
                             Operands(dimensions, divisor));
    }
    position = builder.Emit(Op::FDiv, floats.Type(dimensions), {position, divisor});
  }
  const size_t mask_at = Sample::kImageOperands + (twins->compares ? 1 : 0);
  const bool has_bias = (sample[mask_at] & kBias) != 0;
  // The level is the logarithm of the gradients' length, so a bias is a factor.
  Id factor = 0;
  if (has_bias) {
    const Id bias = floats.Components(sample[mask_at + 1], 0, 1);
    factor = builder.Emit(Op::ExtInst, floats.scalar(), {builder.Glsl(), GLSLstd450Exp2, bias});
  }
  Operands operands(sample.words, sample.words + mask_at);
  operands.push_back((sample[mask_at] & ~kBias) | Word(spv::ImageOperandsMask::Grad));
  for (const Op derivative : {Op::DPdx, Op::DPdy}) {
    const Id gradient = builder.Emit(derivative, floats.Type(dimensions), {position});
    operands.push_back(has_bias ? floats.Scale(gradient, factor) : gradient);
  }
  for (const Id rest : sample.operands(mask_at + (has_bias ? 2 : 1))) operands.push_back(rest);
  Instruction twin = module.Make(twins->explicit_lod, sample.type, 0, operands, sample.origin);
  twin.result = sample.result;
  return twin;
}

}  // namespace qptr::ir
