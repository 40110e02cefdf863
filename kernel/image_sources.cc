#include "kernel/image_sources.h"

#include <utility>

#include "kernel/editing.h"
#include "kernel/handle_flow.h"
#include "qptr/dead_code.h"
#include "qptr/grammar.h"

namespace qptr::ir {
namespace {

using spv::AccessQualifier;
using spv::Dim;

uint32_t MaskOf(const as::ConstantSampler& sampler) {
  const bool is_linear = sampler.sampler_filter_mode() == spv::SamplerFilterMode::Linear;
  return (sampler.param() != 0 ? kNormalizedSampler : 0) |
         Word(sampler.sampler_addressing_mode()) << 1 |
         (is_linear ? kLinearSampler : kNearestSampler);
}

}  // namespace

bool ImageSource::IsSampled() const {
  return as::TypeImage(type).access_qualifier() == AccessQualifier::ReadOnly;
}

ImageSources::ImageSources(Builder& builder, Reporter& reporter)
    : builder_(builder), module_(builder.module()), reflector_(builder) {
  for (const Instruction& global : module_.globals) {
    if (global.op == Op::ConstantSampler && module_.Def(global.type).op == Op::TypeSampler)
      Add(global.result).literal = MaskOf(as::ConstantSampler(global));
  }
  const std::vector<bool> is_kernel = MarkKernels(module_);
  IdMap<Id> stand_ins;
  Id function = 0;
  uint32_t ordinal = 0;
  for (const Instruction& instruction : module_.code) {
    if (instruction.op == Op::Function) {
      function = instruction.result;
      ordinal = 0;
    }
    if (instruction.op != Op::FunctionParameter || !is_kernel[function]) continue;
    const Instruction type = module_.Def(instruction.type);
    if (type.op == Op::TypeSampledImage) {
      reporter.Error(Problem::kInexpressible, instruction, "no host can pass a sampled image",
                     "pass an image and a sampler");
    } else if (type.op == Op::TypeImage &&
               (as::TypeImage(type).arrayed() | as::TypeImage(type).ms()) > 1) {
      reporter.Error(Problem::kMalformed, type, "an image's Arrayed and MS must be 0 or 1");
    } else if (IsImageOrSampler(type)) {
      ImageSource& source = Add(builder_.NewGlobal(Op::Undef, type.result, {}));
      source.kernel = function;
      source.parameter = instruction.result;
      source.ordinal = ordinal;
      stand_ins[instruction.result] = source.value;
    }
    ++ordinal;
  }
  for (Instruction& user : module_.code)
    user = MapIds(module_, user, [&](Id id) { return stand_ins.ValueOr(id, id); });
}

ImageSource& ImageSources::Add(Id value) {
  ImageSource source = {.value = value, .type = module_.Def(module_.TypeOf(value))};
  source.number = source.IsImage() ? ++images_ : ++samplers_ * (kImageBits + 1);
  if (images_ > kImageBits || samplers_ > kImageBits) module_.Overflow("65535 images or samplers");
  return sources_.emplace_back(std::move(source));
}

Id ImageSources::SampledType(Texels texels) {
  if (texels == Texels::kFloat) return builder_.Global(Op::TypeFloat, 0, {32});
  return builder_.Global(Op::TypeInt, 0, {32, texels == Texels::kSigned ? 1U : 0U});
}

Id ImageSources::ImageType(const ImageSource& image, Texels texels) {
  using enum Capability;
  const as::TypeImage type(image.type);
  const bool is_sampled = image.IsSampled();
  if (type.dim() == Dim::Dim1D) module_.Require(is_sampled ? Sampled1D : Image1D);
  if (type.dim() == Dim::Buffer) module_.Require(is_sampled ? SampledBuffer : ImageBuffer);
  return builder_.Global(Op::TypeImage, 0,
                         {SampledType(texels), Word(type.dim()), type.depth(), type.arrayed(),
                          type.ms(), is_sampled ? 1U : 2U, Word(spv::ImageFormat::Unknown)});
}

ImageSource::Input& ImageSources::Own(ImageSource& source) {
  return Need(source, ImageParameter::kAlias,
              source.texels.empty() ? Texels::kFloat : source.texels.front());
}

ImageSource::Input& ImageSources::Need(ImageSource& source, ImageParameter::Kind kind,
                                       Texels texels) {
  ImageSource::Input& input = source.inputs[{kind, texels}];
  if (input.parameter != 0) return input;
  const bool is_handle = kind == ImageParameter::kAlias;
  const bool is_own = is_handle && (source.texels.empty() || texels == source.texels.front());
  const Id type = !is_handle         ? builder_.Uint()
                  : source.IsImage() ? ImageType(source, texels)
                                     : SamplerType();
  input.parameter = is_own ? source.parameter : module_.NewId();
  module_.Make(Op::FunctionParameter, type, input.parameter, {},
               module_.Def(source.parameter).origin);
  return input;
}

Id ImageSources::Read(const ImageSource& source, ImageSource::Input& input) {
  if (function_ == source.kernel) return builder_.Pin(input.parameter);
  const Id type = module_.TypeOf(input.parameter);
  if (input.variable == 0) {
    const uint32_t size = type == builder_.Uint() ? sizeof(uint32_t) : module_.model.pointer_size;
    input.variable = builder_.NewGlobal(Op::QVariable, builder_.Pointer(),
                                        Operands{Word(StorageClass::Private), 0, size, type, 0});
  }
  return builder_.Load(type, {.pointer = input.variable});
}

Id ImageSources::Image(ImageSource& image, Texels texels) {
  return Read(image, Need(image, ImageParameter::kAlias, texels));
}

Id ImageSources::Fact(ImageSource& source, ImageParameter::Kind kind) {
  return Read(source, Need(source, kind, {}));
}

Id ImageSources::Sampler(ImageSource& sampler, bool is_normalized) {
  if (!sampler.literal) return Read(sampler, Own(sampler));
  const uint32_t mask = *sampler.literal | (is_normalized ? kNormalizedSampler : 0);
  Id& variable = literals_[mask];
  if (variable == 0) {
    const uint32_t binding = kFirstSamplerBinding + literals_.size() - 1;
    variable = DeclareResource(builder_, StorageClass::UniformConstant, {kSharedSet, binding},
                               module_.model.pointer_size, SamplerType());
    reflector_.Add(
        NonSemanticClspvReflectionLiteralSampler,
        {reflector_.Number(kSharedSet), reflector_.Number(binding), reflector_.Number(mask)});
  }
  return builder_.Load(SamplerType(), {.pointer = variable});
}

void ImageSources::DeclareParameters() {
  IdMap<std::vector<ImageSource::Input>> inputs;  // By kernel.
  for (ImageSource& source : sources_) {
    if (source.literal) continue;
    Own(source);
    for (const auto& [what, input] : source.inputs) {
      inputs[source.kernel].push_back(input);
      if (input.parameter != source.parameter)
        ImageParameter{source.ordinal, what.first}.Mark(module_, input.parameter);
    }
    if (source.IsImage() && !source.IsSampled()) {
      const bool is_read =
          as::TypeImage(source.type).access_qualifier() == AccessQualifier::ReadWrite;
      module_.Decorate(source.parameter, is_read ? Decoration::Coherent : Decoration::NonReadable);
    }
  }
  Id function = 0;
  const auto store = [&](Id started) {
    for (const auto [parameter, variable] : inputs[started]) {
      if (variable != 0) builder_.Store(parameter, {.pointer = variable});
    }
  };
  const auto is_of_head = [](const Instruction& at) {
    return IsOneOf<Op::FunctionParameter, Op::Label>(at.op);
  };
  HoistVariables(module_);
  RewriteFunctions(builder_, store, is_of_head, [&](const Instruction& instruction) {
    if (instruction.op == Op::Function) function = instruction.result;
    if (instruction.op == Op::Label) {
      for (const ImageSource::Input& input : inputs[std::exchange(function, 0)]) {
        if (ImageParameter::Of(module_, input.parameter))
          builder_.code.push_back(module_.Def(input.parameter));
      }
    }
    const bool is_parameter = instruction.op == Op::FunctionParameter;
    builder_.code.push_back(is_parameter ? module_.Def(instruction.result) : instruction);
    return true;
  });
  MatchFunctionTypes(builder_);
}

}  // namespace qptr::ir
