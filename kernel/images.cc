#include "kernel/images.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernel/handle_flow.h"
#include "kernel/image_access.h"
#include "kernel/image_imports.h"
#include "kernel/image_sources.h"
#include "kernel/retyping.h"
#include "qptr/dead_code.h"
#include "qptr/function_builder.h"
#include "qptr/grammar.h"

namespace qptr::ir {
namespace {

bool IsOfOpenCl(const Module& module, const Instruction& global) {
  return global.op == Op::ConstantSampler ||
         (global.op == Op::TypeImage &&
          module.Def(as::TypeImage(global).sampled_type()).op == Op::TypeVoid);
}

bool HaveOneForm(const as::TypeImage& a, const as::TypeImage& b) {
  return a.dim() == b.dim() && a.arrayed() == b.arrayed() && a.ms() == b.ms();
}

struct Case {
  ImageSource* image = nullptr;
  ImageSource* sampler = nullptr;
};

class Converter {
 public:
  explicit Converter(Module& module)
      : module_(module), builder_(module), reporter_(module), sources_(builder_, reporter_) {}

  Diagnostics Run() {
    std::vector<Id> values;
    for (const ImageSource& source : sources_.all()) {
      values.push_back(source.value);
      numbers_[source.value] = source.number;
    }
    reached_ = FollowHandles(module_, values);
    for (const Instruction& instruction : module_.code) Plan(instruction);
    if (reporter_.failed() || module_.Exhausted()) return reporter_.Finish();

    Retyping types(builder_, [&](const Instruction& type) {
      return IsImageOrSampler(type) ? builder_.Uint() : 0;
    });
    std::vector<bool> is_number(module_.bound());
    types.Rewrite([&](const Instruction& global) { return RewriteGlobal(types, global); },
                  [&](const Instruction& instruction) {
                    is_number[instruction.result] = types.Holds(
                        instruction.op == Op::QVariable ? VariableOp(instruction).declared
                                                        : instruction.type);
                    return Rewrite(instruction);
                  });
    if (module_.Exhausted()) return reporter_.Finish();
    sources_.DeclareParameters();
    // A call through a pointer counts on its target's signature.
    const bool keeps_signatures = module_.Has(Capability::FunctionPointersINTEL);
    RemoveDeadValues(module_, [&](const Instruction& value) {
      if (keeps_signatures && (value.op == Op::Function || value.op == Op::FunctionParameter))
        return false;
      return value.result < is_number.size() && is_number[value.result];
    });
    return reporter_.Finish();
  }

 private:
  Instruction ImageTypeOf(Id handle) const {
    const Instruction type = module_.Def(module_.TypeOf(handle));
    return type.op == Op::TypeSampledImage ? module_.Def(as::TypeSampledImage(type).image_type())
                                           : type;
  }

  void Plan(const Instruction& use) {
    if (use.op == Op::SampledImage || use.op == Op::Image || module_.Exhausted()) return;
    const Id handle = as::Unary(use).operand();
    const bool is_on_image =
        ClassOf(use.op) == OpClass::kImage || ClassOf(use.op) == OpClass::kGroup;
    if (!is_on_image || !IsImageOrSampler(ImageTypeOf(handle))) return;
    const Instruction type = ImageTypeOf(handle);
    if (!IsImageUse(use.op) || !CanConvert(module_, use, type)) {
      return reporter_.Error(
          Problem::kInexpressible, use,
          absl::StrCat(OpName(use.op), " has no Vulkan form on this image with these operands"),
          "sample a read_only image, or read or write the first level of one that allows it");
    }
    std::vector<ImageSource*> images, samplers;
    for (const uint32_t position : reached_[handle]) {
      ImageSource& source = sources_.all()[position];
      if (!source.IsImage()) {
        samplers.push_back(&source);
      } else if (HaveOneForm(as::TypeImage(source.type), as::TypeImage(type)) &&
                 CanConvert(module_, use, source.type)) {
        images.push_back(&source);
      }
    }
    if (use.op != Op::ImageSampleExplicitLod) samplers = {nullptr};
    module_.CountGrowth(images.size() * samplers.size());
    std::vector<Case>& cases = cases_.emplace_back();
    for (ImageSource* image : images) {
      if (module_.Exhausted()) return;
      const std::optional<Texels> texels = TexelsOf(module_, use);
      if (texels && std::ranges::count(image->texels, *texels) == 0)
        image->texels.push_back(*texels);
      for (ImageSource* sampler : samplers) {
        if (sampler != nullptr) sampler->is_rescaled |= NeedsNormalizedSampler(*image);
        cases.push_back({image, sampler});
      }
    }
    uses_.push_back(&use);
  }

  Instruction RewriteGlobal(Retyping& types, const Instruction& global) {
    const uint32_t* number = numbers_.Find(global.result);
    if (number == nullptr) return types.Retyped(global);
    return module_.Make(Op::Constant, builder_.Uint(), global.result, {*number}, global.origin);
  }

  bool Rewrite(const Instruction& instruction) {
    if (instruction.op == Op::Function) function_ = instruction.result;
    if (instruction.op == Op::SampledImage) {
      builder_.EmitAs(instruction.result, Op::BitwiseOr, builder_.Uint(), instruction.operands());
    } else if (instruction.op == Op::Image) {
      builder_.EmitAs(instruction.result, Op::BitwiseAnd, builder_.Uint(),
                      {as::Image(instruction).sampled_image(), builder_.Constant(kImageBits)});
    } else if (done_ < uses_.size() && uses_[done_] == &instruction) {
      const Id value = Dispatch(instruction, cases_[done_++]);
      if (instruction.result != 0) builder_.DefineAs(instruction.result, value);
    } else {
      return false;
    }
    return true;
  }

  Id Dispatch(const Instruction& use, const std::vector<Case>& cases) {
    // The handle is undefined.
    if (cases.empty()) return use.type != 0 ? builder_.Null(use.type) : 0;
    sources_.Enter(cases.size() == 1 ? function_ : 0);
    if (cases.size() == 1)
      return EmitImageUse(builder_, sources_, use, *cases.front().image, cases.front().sampler);
    FunctionBuilder function(builder_, "qptr.image", use.type);
    Instruction inside = use;
    inside.result = 0;
    inside = MapIds(module_, inside, [&](Id id) { return function.Pass(id); });
    std::vector<uint32_t> labels;
    labels.reserve(cases.size());
    for (const auto [image, sampler] : cases)
      labels.push_back(image->number | (sampler != nullptr ? sampler->number : 0));
    labels.pop_back();
    function.Switch(as::Unary(inside).operand(), labels, [&](size_t at) {
      return EmitImageUse(builder_, sources_, inside, *cases[at].image, cases[at].sampler);
    });
    return function.Call();
  }

  Module& module_;
  Builder builder_;
  Reporter reporter_;
  ImageSources sources_;
  IdMap<uint32_t> numbers_;  // By the value of a source.
  IdMap<std::vector<uint32_t>> reached_;
  // The uses in the order of the code, what each may be given, and how many are rewritten.
  std::vector<const Instruction*> uses_;
  std::vector<std::vector<Case>> cases_;
  size_t done_ = 0;
  Id function_ = 0;
};

}  // namespace

Diagnostics ConvertImages(Module& module, const Target&) {
  const auto is_of_opencl = [&](const Instruction& global) { return IsOfOpenCl(module, global); };
  if (std::ranges::none_of(module.globals, is_of_opencl)) return {};
  MendImageImports(module);
  return Converter(module).Run();
}

}  // namespace qptr::ir
