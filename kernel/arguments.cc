#include "kernel/arguments.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "kernel/image_parameters.h"
#include "kernel/reflector.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

using Attribute = spv::FunctionParameterAttribute;
using Fact = NonSemanticClspvReflectionInstructions;

// What every device has.
constexpr int64_t kMostPushedBytes = 128, kMostUniformBytes = 16384;

struct Argument {
  enum Kind : uint8_t { kBuffer, kLocal, kHandle, kValue, kByValue, kAddress };

  bool IsAmongValues() const { return kind >= kValue; }

  Id parameter = 0;
  Kind kind = kValue;
  Id type = 0;  // Of the value, or of what a pointer says that it points to.
  bool is_constant = false;
  uint32_t offset = 0, size = 0;  // Among the values.
  Id variable = 0;                // That a handle or a value is loaded from.
  Fact fact = NonSemanticClspvReflectionArgumentStorageBuffer;
  Operands details = {};                     // The numbers that the fact has after the ordinal.
  std::optional<ImageParameter> about = {};  // Set if the host does not count it as an argument.
};

// The fact that asks the host for a word about an image or a sampler.
Fact FactAbout(ImageParameter::Kind kind) {
  if (kind == ImageParameter::kSamplerMask)
    return NonSemanticClspvReflectionNormalizedSamplerMaskPushConstant;
  return kind == ImageParameter::kChannelOrder
             ? NonSemanticClspvReflectionImageArgumentInfoChannelOrderPushConstant
             : NonSemanticClspvReflectionImageArgumentInfoChannelDataTypePushConstant;
}

class Binder {
 public:
  Binder(Builder& builder, Shapes& shapes, const Target& target, const WorkgroupSizes& sizes,
         SpecIds& spec_ids, Reporter& reporter)
      : builder_(builder),
        module_(builder.module()),
        target_(target),
        sizes_(sizes),
        spec_ids_(spec_ids),
        reporter_(reporter),
        reflector_(builder),
        shapes_(shapes) {}

  void Run(const KernelParameters& parameters) {
    for (const Instruction& name : module_.names) {
      if (name.op == Op::Name && module_.Def(as::Name(name).target()).op == Op::FunctionParameter)
        names_[as::Name(name).target()] = as::Name(name).name();
    }
    prints_ = module_.MayHave(Decoration::Binding) &&
              std::ranges::any_of(module_.globals, [&](const Instruction& global) {
                return module_.Find(global.result, Decoration::DescriptorSet) == kSharedSet &&
                       module_.Find(global.result, Decoration::Binding) == kPrintfBinding;
              });
    for (const Instruction& entry : module_.entry_points) {
      if (entry.op != Op::EntryPoint || module_.Exhausted()) continue;
      const Id kernel = as::EntryPoint(entry).entry_point();
      if (!kernels_.contains(kernel)) kernels_[kernel] = Bind(kernel, *parameters.Find(kernel));
      Reflect(as::EntryPoint(entry));
    }
    Id function = 0;
    RewriteFunctions(
        builder_, [&](Id started) { LoadArguments(started); },
        [](const Instruction& at) { return IsOneOf<Op::FunctionParameter, Op::QLength>(at.op); },
        [&](const Instruction& instruction) {
          if (instruction.op == Op::Function) function = instruction.result;
          if (instruction.op == Op::QLength) return MeasureLocal(as::QLength(instruction));
          return instruction.op == Op::FunctionParameter && kernels_.contains(function);
        });
    std::erase_if(module_.globals,
                  [](const Instruction& global) { return global.op == Op::QDeclared; });
  }

 private:
  Argument Classify(Id parameter) {
    const Instruction at = module_.Def(parameter);
    if (!IsPointer(module_, parameter)) {
      const Op op = module_.Def(at.type).op;
      if (op == Op::TypeImage || op == Op::TypeSampler)
        return {parameter, Argument::kHandle, at.type};
      if (shapes_.Of(at.type).has_handle || shapes_.Of(at.type).open_ended)
        reporter_.Error(Problem::kInexpressible, at,
                        "no host can pass a value of the type of " + reporter_.Name(parameter),
                        "pass numbers, structs of them, pointers, images and samplers");
      return {parameter, Argument::kValue, at.type};
    }
    const as::QDeclared declared(module_.Def(DeclaredType(module_, parameter)));
    if (HasAttribute(module_, parameter, Attribute::ByVal))
      return {parameter, Argument::kByValue, declared.pointee()};
    if (declared.storage_class() == StorageClass::Workgroup)
      return {parameter, Argument::kLocal, declared.pointee()};
    // A pointer that claims another class can still come only from the host.
    if (target_.arguments == Arguments::kAddresses) return {parameter, Argument::kAddress, at.type};
    return {parameter, Argument::kBuffer, declared.pointee(),
            declared.storage_class() == StorageClass::UniformConstant};
  }

  bool IsRestricted(const Argument& argument) const {
    return HasAttribute(module_, argument.parameter, Attribute::NoAlias) ||
           module_.Has(argument.parameter, Decoration::Restrict);
  }

  void BindBuffer(Argument& argument, uint32_t binding, bool may_alias) {
    const Id id = argument.parameter;
    const bool is_restricted = IsRestricted(argument);
    module_.RemoveAnnotations(id, [](const Instruction&) { return true; });
    DeclareResource(builder_, StorageClass::StorageBuffer, {kArgumentSet, binding}, 0, 0, id);
    if (argument.is_constant) module_.Decorate(id, Decoration::NonWritable);
    if (is_restricted || may_alias)
      module_.Decorate(id, is_restricted ? Decoration::Restrict : Decoration::Aliased);
    argument.details = {kArgumentSet, binding};
  }

  // Words serve for anything, and elements of the pointer's own type spare casts.
  Id ElementOfLocal(Id pointee) {
    const Shape& shape = shapes_.Of(pointee);
    const Shape& scalar = shape.kind == Shape::kVector ? *shape.element : shape;
    const bool is_number = scalar.kind == Shape::kInteger || scalar.kind == Shape::kFloat;
    return is_number && scalar.size >= 4 && shape.size == shape.bytes ? pointee : builder_.Uint();
  }

  void BindLocal(Argument& argument) {
    const Id element = ElementOfLocal(argument.type);
    const auto size = static_cast<uint32_t>(shapes_.Of(element).size);
    const auto [length, spec_id] = spec_ids_.Add(builder_, 1);
    const Id array = builder_.NewGlobal(Op::TypeArray, 0, Operands{element, length});
    module_.RemoveAnnotations(argument.parameter, [](const Instruction&) { return true; });
    const Id pointer = builder_.Pointer();
    module_.globals.push_back(module_.Make(Op::QVariable, pointer, argument.parameter,
                                           {Word(StorageClass::Workgroup), 0, size, array, 0},
                                           builder_.origin));
    argument.fact = NonSemanticClspvReflectionArgumentWorkgroup;
    argument.details = {spec_id, size};
    locals_.insert(argument.parameter);
  }

  // Checks ask for the length of a local argument, which its array's type now has.
  bool MeasureLocal(const as::QLength& length) {
    const as::QVariable variable(module_.Def(length.pointer()));
    if (!locals_.contains(variable.result) || length.stride() == 0) return false;
    const Id count = as::TypeArray(module_.Def(variable.declared_type())).length();
    const Id bytes = builder_.Apply(Op::IMul, count, variable.size());
    builder_.EmitAs(length.result, Op::UDiv, length.type,
                    {bytes, builder_.Constant(length.stride())});
    return true;
  }

  void BindHandle(Argument& argument, const Argument& owner, uint32_t binding) {
    const auto size = static_cast<uint32_t>(shapes_.Of(argument.type).size);
    argument.variable = DeclareResource(builder_, StorageClass::UniformConstant,
                                        {kArgumentSet, binding}, size, argument.type);
    // What `images` has said of the parameter holds for its descriptor.
    for (const Decoration decoration :
         {Decoration::NonReadable, Decoration::NonWritable, Decoration::Coherent}) {
      if (module_.Has(owner.parameter, decoration)) module_.Decorate(argument.variable, decoration);
    }
    argument.details = {kArgumentSet, binding};
    argument.fact = NonSemanticClspvReflectionArgumentSampler;
    const as::TypeImage image(module_.Def(argument.type));
    if (image.op != Op::TypeImage) return;
    const bool is_sampled = image.sampled() == 1;
    if (image.dim() == spv::Dim::Buffer) {
      argument.fact = is_sampled ? NonSemanticClspvReflectionArgumentUniformTexelBuffer
                                 : NonSemanticClspvReflectionArgumentStorageTexelBuffer;
    } else {
      argument.fact = is_sampled ? NonSemanticClspvReflectionArgumentSampledImage
                                 : NonSemanticClspvReflectionArgumentStorageImage;
    }
  }

  // Each value lies at its own alignment, and the block ends on a word. Gives its size.
  int64_t PlaceValues(std::span<Argument> arguments) {
    int64_t end = 0;
    for (Argument& argument : arguments) {
      if (!argument.IsAmongValues()) continue;
      const Shape& shape = shapes_.Of(argument.type);
      const int64_t start = RoundUp(end, shape.alignment);
      end = Saturate(start + shape.size);
      argument.offset = static_cast<uint32_t>(start);
      argument.size = static_cast<uint32_t>(shape.size);
    }
    return RoundUp(std::max<int64_t>(end, 1), 4);
  }

  void BindValues(Id kernel, std::span<Argument> arguments, uint32_t binding, bool is_pushed) {
    if (std::ranges::none_of(arguments, &Argument::IsAmongValues)) return;
    const int64_t size = PlaceValues(arguments);
    const bool has_address =
        std::ranges::count(arguments, Argument::kAddress, &Argument::kind) != 0;
    // The reflection has no word for an address in a storage buffer.
    if (size > (is_pushed     ? kMostPushedBytes
                : has_address ? kMostUniformBytes
                              : int64_t{INT32_MAX})) {
      return reporter_.Error(Problem::kLimit, module_.Def(kernel),
                             absl::StrCat("the kernel's arguments take ", size, " bytes"),
                             "pass a pointer to the large ones");
    }
    const auto bytes = static_cast<uint32_t>(has_address && !is_pushed ? RoundUp(size, 16) : size);
    Id block = 0;
    if (is_pushed) {
      block = builder_.NewGlobal(Op::QVariable, builder_.Pointer(),
                                 Operands{Word(StorageClass::PushConstant), 0, bytes, 0, 0});
    } else {
      block = DeclareResource(builder_,
                              has_address ? StorageClass::Uniform : StorageClass::StorageBuffer,
                              {kArgumentSet, binding}, bytes);
      if (!has_address) module_.Decorate(block, Decoration::NonWritable);
    }
    for (Argument& argument : arguments) {
      if (!argument.IsAmongValues()) continue;
      argument.variable = block;
      if (!is_pushed) argument.details = {kArgumentSet, binding};
      argument.details.insert(argument.details.end(), {argument.offset, argument.size});
      if (argument.about) {
        argument.fact = FactAbout(argument.about->kind);
      } else if (argument.kind == Argument::kAddress) {
        argument.fact = is_pushed ? NonSemanticClspvReflectionArgumentPointerPushConstant
                                  : NonSemanticClspvReflectionArgumentPointerUniform;
      } else {
        argument.fact = is_pushed     ? NonSemanticClspvReflectionArgumentPodPushConstant
                        : has_address ? NonSemanticClspvReflectionArgumentPodUniform
                                      : NonSemanticClspvReflectionArgumentPodStorageBuffer;
      }
    }
  }

  std::vector<Argument> Bind(Id kernel, Words parameters) {
    std::vector<Argument> arguments;
    arguments.reserve(parameters.size());
    for (const Id parameter : parameters) arguments.push_back(Classify(parameter));
    const bool may_alias = std::ranges::count_if(arguments, [&](const Argument& argument) {
                             return argument.kind == Argument::kBuffer && !IsRestricted(argument);
                           }) > 1;
    size_t own = arguments.size();
    for (; own > 0 && ImageParameter::Of(module_, arguments[own - 1].parameter); --own)
      arguments[own - 1].about = ImageParameter::Of(module_, arguments[own - 1].parameter);
    uint32_t binding = 0;
    for (Argument& argument : arguments) {
      builder_.origin = module_.Def(argument.parameter).origin;
      if (argument.kind == Argument::kBuffer) BindBuffer(argument, binding++, may_alias);
      if (argument.kind == Argument::kHandle) {
        const bool is_alias = argument.about && argument.about->ordinal < own &&
                              arguments[argument.about->ordinal].kind == Argument::kHandle;
        const Argument& owner = is_alias ? arguments[argument.about->ordinal] : argument;
        BindHandle(argument, owner, is_alias ? owner.details.back() : binding++);
      }
      if (argument.kind == Argument::kLocal) BindLocal(argument);
    }
    builder_.origin = module_.Def(kernel).origin;
    // The words about images and samplers are always pushed.
    const size_t unpushed = PlaceValues(arguments) <= kMostPushedBytes ? 0 : own;
    BindValues(kernel, std::span(arguments).first(unpushed), binding, /*is_pushed=*/false);
    BindValues(kernel, std::span(arguments).subspan(unpushed), binding, /*is_pushed=*/true);
    return arguments;
  }

  void Reflect(const as::EntryPoint& entry) {
    const Id function = entry.entry_point();
    const std::vector<Argument>& arguments = kernels_[function];
    const uint32_t flags =
        prints_ ? NonSemanticClspvReflectionMayUsePrintf : NonSemanticClspvReflectionNone;
    const auto own =
        std::ranges::count_if(arguments, [](const Argument& argument) { return !argument.about; });
    const Id kernel =
        reflector_.Add(NonSemanticClspvReflectionKernel,
                       {function, reflector_.String(entry.name()),
                        reflector_.Number(static_cast<uint32_t>(own)), reflector_.Number(flags)});
    if (const Extent* size = sizes_.Required(function)) {
      Operands operands = {kernel};
      for (const uint32_t one : *size) operands.push_back(reflector_.Number(one));
      reflector_.Add(NonSemanticClspvReflectionPropertyRequiredWorkgroupSize, operands);
    }
    for (uint32_t ordinal = 0; ordinal < arguments.size(); ++ordinal) {
      const Argument& argument = arguments[ordinal];
      if (argument.about && argument.kind == Argument::kHandle) continue;
      Operands operands = {kernel,
                           reflector_.Number(argument.about ? argument.about->ordinal : ordinal)};
      for (const uint32_t detail : argument.details) operands.push_back(reflector_.Number(detail));
      if (const std::string_view* name = names_.Find(argument.parameter))
        operands.push_back(
            reflector_.Add(NonSemanticClspvReflectionArgumentInfo, {reflector_.String(*name)}));
      reflector_.Add(argument.fact, operands);
    }
  }

  // Each parameter's id goes to what stands for it.
  void LoadArguments(Id function) {
    if (!kernels_.contains(function)) return;
    for (const Argument& argument : kernels_[function]) {
      if (argument.variable == 0) continue;
      const Instruction parameter = module_.Def(argument.parameter);
      builder_.origin = parameter.origin;
      module_.RemoveAnnotations(parameter.result, [](const Instruction&) { return true; });
      if (argument.kind == Argument::kByValue) {
        builder_.EmitAs(parameter.result, Op::QOffset, parameter.type,
                        {argument.variable, argument.offset, 0});
      } else {
        builder_.EmitAs(parameter.result, Op::QLoad, parameter.type,
                        {builder_.Offset(argument.variable, argument.offset), 0, 0});
      }
    }
  }

  Builder& builder_;
  Module& module_;
  const Target& target_;
  const WorkgroupSizes& sizes_;
  SpecIds& spec_ids_;
  Reporter& reporter_;
  Reflector reflector_;
  Shapes& shapes_;
  IdMap<std::string_view> names_;
  IdMap<std::vector<Argument>> kernels_;
  absl::flat_hash_set<Id> locals_;
  bool prints_ = false;
};

}  // namespace

void BindArguments(Builder& builder, Shapes& shapes, const KernelParameters& kernels,
                   const Target& target, const WorkgroupSizes& sizes, SpecIds& spec_ids,
                   Reporter& reporter) {
  Binder(builder, shapes, target, sizes, spec_ids, reporter).Run(kernels);
}

}  // namespace qptr::ir
