#include "kernel/image_access.h"

#include <bit>
#include <cstdint>

#include "kernel/bit_packing.h"
#include "kernel/image_imports.h"
#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::ir {
namespace {

using spv::Dim;
using Mask = spv::ImageOperandsMask;

// The image operands that OpenCL has.
struct ImageOperands {
  explicit ImageOperands(const Instruction& use) {
    size_t at =
        use.op == Op::ImageWrite ? as::ImageWrite::kImageOperands : as::ImageRead::kImageOperands;
    mask = use[at++];
    if (Has(Mask::Lod)) lod = use[at++];
    if (Has(Mask::Grad)) {
      for (Id& gradient : gradients) gradient = use[at++];
    }
    if (Has(Mask::Sample)) sample = use[at];
  }
  bool Has(Mask bits) const { return (mask & Word(bits)) != 0; }

  uint32_t mask = 0;
  Id lod = 0;
  Id gradients[2] = {};
  Id sample = 0;
};

// Without the layer. Zero for what OpenCL lacks.
uint32_t Dimensions(const as::TypeImage& type) {
  if (type.dim() == Dim::Dim1D || type.dim() == Dim::Buffer) return 1;
  return type.dim() == Dim::Dim2D ? 2 : type.dim() == Dim::Dim3D ? 3 : 0;
}
uint32_t Coordinates(const as::TypeImage& type) {
  return Dimensions(type) + (type.arrayed() != 0 ? 1 : 0);
}

Id TexelType(const Module& module, const Instruction& use) {
  return use.op == Op::ImageWrite ? module.TypeOf(as::ImageWrite(use).texel()) : use.type;
}
bool IsFloat(const Module& module, Id type) {
  return module.Def(ComponentType(module, type)).op == Op::TypeFloat;
}

class Emitter {
 public:
  Emitter(Builder& builder, ImageSources& sources, const Instruction& use, ImageSource& source)
      : builder_(builder),
        module_(builder.module()),
        sources_(sources),
        use_(use),
        source_(source),
        type_(source.type),
        operands_(use),
        texels_(TexelsOf(module_, use)
                    .value_or(source.texels.empty() ? Texels::kFloat : source.texels.front())) {}

  Id Emit(ImageSource* sampler) {
    if (use_.op == Op::ImageQueryOrder)
      return Enumerant(ImageParameter::kChannelOrder, kFirstChannelOrder);
    if (use_.op == Op::ImageQueryFormat)
      return Enumerant(ImageParameter::kChannelType, kFirstChannelType);
    image_ = sources_.Image(source_, texels_);
    switch (use_.op) {
      case Op::ImageSampleExplicitLod:
        return Convert(use_.type, Sample(*sampler));
      case Op::ImageRead:
        return Convert(use_.type, Read());
      case Op::ImageWrite:
        return Write();
      case Op::ImageQuerySize:
        return Convert(use_.type, Size(0));
      case Op::ImageQuerySizeLod:
        return Convert(use_.type, Size(as::ImageQuerySizeLod(use_).level_of_detail()));
      default:
        module_.Require(Capability::ImageQuery);
        const bool has_one = use_.op == Op::ImageQueryLevels ? !HasLevels() : type_.ms() == 0;
        return Convert(use_.type, has_one ? builder_.Constant(1)
                                          : builder_.Emit(use_.op, builder_.Uint(), {image_}));
    }
  }

 private:
  bool HasLevels() const {
    return source_.IsSampled() && type_.dim() != Dim::Buffer && type_.ms() == 0;
  }
  Id Float() { return sources_.SampledType(Texels::kFloat); }
  Id Real(float value) {
    return builder_.Global(Op::Constant, Float(), {std::bit_cast<uint32_t>(value)});
  }
  Id Several(Id scalar, uint32_t count) {
    return count == 1 ? scalar : builder_.Vector(scalar, count);
  }
  Id Texel() { return builder_.Vector(sources_.SampledType(texels_), 4); }

  Id ConvertScalar(Id type, Id value, bool is_signed) {
    const Id from = module_.TypeOf(value);
    if (from == type) return value;
    if (IsFloat(module_, type))
      return builder_.Emit(IsFloat(module_, from) ? Op::FConvert : Op::ConvertSToF, type, {value});
    if (IsFloat(module_, from)) return builder_.Emit(Op::ConvertFToS, type, {value});
    return builder_.Resize(type, value, is_signed);
  }

  // To any type of numbers, dropping components or adding zeros.
  Id Convert(Id type, Id value, bool is_signed = true) {
    if (module_.TypeOf(value) == type) return value;
    Operands components = ComponentsOf(builder_, value);
    const Id scalar = ComponentType(module_, type);
    components.resize(ComponentCount(module_, type), builder_.Null(scalar));
    for (Id& component : components) component = ConvertScalar(scalar, component, is_signed);
    return Assemble(builder_, type, components);
  }

  Id Enumerant(ImageParameter::Kind kind, uint32_t first) {
    return Convert(use_.type, builder_.Apply(Op::ISub, sources_.Fact(source_, kind), first));
  }

  Id Size(Id level) {
    module_.Require(Capability::ImageQuery);
    const Id type = Several(builder_.Uint(), Coordinates(type_));
    if (!HasLevels()) return builder_.Emit(Op::ImageQuerySize, type, {image_});
    const Id lod = level != 0 ? Convert(builder_.Uint(), level) : builder_.Constant(0);
    return builder_.Emit(Op::ImageQuerySizeLod, type, {image_, lod});
  }

  Id Coordinate(Id scalar) {
    return Convert(Several(scalar, Coordinates(type_)), as::ImageRead(use_).coordinate());
  }

  Id Read() {
    Operands operands = {image_, Coordinate(builder_.Uint())};
    if (type_.ms() != 0) {
      operands.insert(operands.end(),
                      {Word(Mask::Sample), Convert(builder_.Uint(), operands_.sample)});
    } else if (HasLevels()) {
      const Id lod =
          operands_.lod != 0 ? Convert(builder_.Uint(), operands_.lod) : builder_.Constant(0);
      operands.insert(operands.end(), {Word(Mask::Lod), lod});
    }
    if (source_.IsSampled()) return builder_.Emit(Op::ImageFetch, Texel(), operands);
    module_.Require(Capability::StorageImageReadWithoutFormat);
    return builder_.Emit(Op::ImageRead, Texel(), operands);
  }

  Id Write() {
    module_.Require(Capability::StorageImageWriteWithoutFormat);
    const Id coordinate = Coordinate(builder_.Uint());
    const Id texel = Convert(Texel(), as::ImageWrite(use_).texel(), texels_ == Texels::kSigned);
    return builder_.Emit(Op::ImageWrite, 0, {image_, coordinate, texel});
  }

  // `if_set` or `if_clear`, by a bit of the sampler's mask.
  Id ByMask(ImageSource& sampler, uint32_t bit, Id if_set, Id if_clear) {
    if (sampler.literal) return (*sampler.literal & bit) != 0 ? if_set : if_clear;
    const Id masked =
        builder_.Apply(Op::BitwiseAnd, sources_.Fact(sampler, ImageParameter::kSamplerMask), bit);
    const Id is_set = builder_.Emit(Op::INotEqual, builder_.Bool(), {masked, builder_.Constant(0)});
    return builder_.Select(Float(), is_set, if_set, if_clear);
  }

  // Aims at a texel's centre wherever the nearest is meant, so that no rounding picks another.
  Id SampleCoordinate(ImageSource& sampler, bool rescales) {
    const bool is_integer = !IsFloat(module_, module_.TypeOf(as::ImageRead(use_).coordinate()));
    const Id given = Coordinate(Float());
    if (!is_integer && !rescales) return given;
    Operands coordinates = ComponentsOf(builder_, given);
    const Operands size = rescales ? ComponentsOf(builder_, Size(0)) : Operands{};
    for (uint32_t at = 0; at < Dimensions(type_); ++at) {
      const Id x = coordinates[at];
      const Id whole =
          is_integer ? x
                     : builder_.Emit(Op::ExtInst, Float(), {builder_.Glsl(), GLSLstd450Floor, x});
      Id moved = builder_.Emit(Op::FAdd, Float(), {whole, Real(0.5F)});
      if (!is_integer) moved = ByMask(sampler, kLinearSampler, x, moved);
      if (rescales) {
        moved = builder_.Emit(Op::FDiv, Float(), {moved, Convert(Float(), size[at])});
        moved = ByMask(sampler, kNormalizedSampler, x, moved);
      }
      coordinates[at] = moved;
    }
    return Assemble(builder_, module_.TypeOf(given), coordinates);
  }

  Id Sample(ImageSource& sampler) {
    const bool rescales = sampler.literal ? NeedsNormalizedSampler(source_) : sampler.is_rescaled;
    const Id coordinate = SampleCoordinate(sampler, rescales);
    Operands operands = {0, coordinate, Word(operands_.Has(Mask::Grad) ? Mask::Grad : Mask::Lod)};
    if (operands_.Has(Mask::Grad)) {
      for (const Id gradient : operands_.gradients)
        operands.push_back(Convert(Several(Float(), Dimensions(type_)), gradient));
    } else {
      operands.push_back(operands_.lod != 0 ? Convert(Float(), operands_.lod) : Real(0));
    }
    const Id type = builder_.Global(Op::TypeSampledImage, 0, {module_.TypeOf(image_)});
    operands[as::ImageSampleExplicitLod::kSampledImage] =
        builder_.Emit(Op::SampledImage, type, {image_, sources_.Sampler(sampler, rescales)});
    return builder_.Emit(Op::ImageSampleExplicitLod, Texel(), operands);
  }

  Builder& builder_;
  Module& module_;
  ImageSources& sources_;
  const Instruction use_;
  ImageSource& source_;
  const as::TypeImage type_;
  const ImageOperands operands_;
  const Texels texels_;
  Id image_ = 0;
};

}  // namespace

bool IsImageUse(Op op) {
  switch (op) {
    case Op::ImageSampleExplicitLod:
    case Op::ImageRead:
    case Op::ImageWrite:
    case Op::ImageQuerySize:
    case Op::ImageQuerySizeLod:
    case Op::ImageQueryLevels:
    case Op::ImageQuerySamples:
    case Op::ImageQueryOrder:
    case Op::ImageQueryFormat:
      return true;
    default:
      return false;
  }
}

std::optional<Texels> TexelsOf(const Module& module, const Instruction& use) {
  if (use.op != Op::ImageSampleExplicitLod && use.op != Op::ImageRead && use.op != Op::ImageWrite)
    return std::nullopt;
  if (IsFloat(module, TexelType(module, use))) return Texels::kFloat;
  return ImageOperands(use).Has(Mask::SignExtend) ? Texels::kSigned : Texels::kUnsigned;
}

bool CanConvert(const Module& module, const Instruction& use, const Instruction& image_type) {
  const as::TypeImage type(image_type);
  const bool is_read_only = type.access_qualifier() == spv::AccessQualifier::ReadOnly;
  const bool is_write_only = type.access_qualifier() == spv::AccessQualifier::WriteOnly;
  if (type.op != Op::TypeImage || Dimensions(type) == 0 || (type.ms() != 0 && !is_read_only) ||
      ComponentBits(module, TexelType(module, use)) < 8) {
    return false;
  }
  if (!TexelsOf(module, use)) return true;
  const ImageOperands operands(use);
  const Mask known = Mask::Lod | Mask::Grad | Mask::Sample | Mask::SignExtend | Mask::ZeroExtend |
                     Mask::Nontemporal;
  if (operands.Has(~known) || operands.Has(Mask::Sample) != (type.ms() != 0)) return false;
  if (use.op == Op::ImageSampleExplicitLod)
    return is_read_only && type.dim() != Dim::Buffer && type.ms() == 0;
  if (!is_read_only && operands.lod != 0 && ConstantValue(module, operands.lod) != 0) return false;
  return use.op == Op::ImageRead ? !is_write_only : !is_read_only;
}

bool NeedsNormalizedSampler(const ImageSource& image) {
  const as::TypeImage type(image.type);
  return type.dim() == Dim::Dim3D || type.arrayed() != 0;
}

Id EmitImageUse(Builder& builder, ImageSources& sources, const Instruction& use, ImageSource& image,
                ImageSource* sampler) {
  return Emitter(builder, sources, use, image).Emit(sampler);
}

}  // namespace qptr::ir
