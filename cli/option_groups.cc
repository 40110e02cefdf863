#include "cli/option_groups.h"

#include <string>
#include <utility>
#include <vector>

#include "api/models.h"
#include "io/environment.h"

namespace qptr::cli {

void AddInterfaceFlag(Flags& flags, Options& options) {
  flags.Choice({"--interface", "Keep buffers' declared types, or recover them from the accesses"},
               options.interface, {{"keep", Interface::kKeep}, {"recover", Interface::kRecover}});
}

void AddProvenanceFlag(Flags& flags, Options& options) {
  std::vector<std::pair<std::string, ProvenanceModel>> choices;
  choices.reserve(kProvenanceModels.size());
  for (const auto& [name, model] : kProvenanceModels) choices.emplace_back(name, model);
  flags.Choice({"--provenance",
                "How closely pointers are followed: unification, inclusion or call-sites, each "
                "also with the suffix -no-fields",
                "MODEL"},
               options.provenance, std::move(choices));
}

void AddModelFlags(Flags& flags, Options& options) {
  Flags group = flags.Group("POINTER MODEL");
  PointerModel& model = options.model;
  group.Choice({"--pointer-size", "Bytes of a pointer in memory"}, model.pointer_size,
               {{"8", 8}, {"4", 4}});
  group.Choice({"--bool-size", "Bytes of a bool in memory"}, model.bool_size, {{"4", 4}, {"1", 1}});
  group.Choice({"--default-layout", "The layout of types with no layout decorations"},
               model.default_layout,
               {{"c", DefaultLayout::kC},
                {"std430", DefaultLayout::kStd430},
                {"std140", DefaultLayout::kStd140}});
}

void AddEnvironmentFlag(Flags& flags, Options& options) {
  std::vector<std::string> names;
  for (const Environment& environment : Environments()) names.emplace_back(environment.name);
  flags.Group("TARGET").OneOf(
      {"--target-env", "As for spirv-val, such as vulkan1.2. By default the oldest that fits",
       "ENV"},
      names, "",
      [&options](size_t index) { options.target.environment = Environments()[index].name; });
}

void AddTargetFlags(Flags& flags, Options& options) {
  AddEnvironmentFlag(flags, options);
  Flags group = flags.Group("TARGET");
  Target& target = options.target;
  group.Switch({"--relax-block-layout", "Allow the relaxed layout, as Vulkan 1.1 and later do"},
               target.relax_block_layout);
  group.Switch({"--uniform-buffer-standard-layout", "Allow std430 in uniform buffers"},
               target.uniform_buffer_standard_layout);
  group.Switch({"--scalar-block-layout", "Allow the scalar layout in buffers"},
               target.scalar_block_layout);
  group.Switch({"--workgroup-scalar-block-layout", "Allow the scalar layout in Workgroup blocks"},
               target.workgroup_scalar_block_layout);
  group.Switch({"--skip-block-layout", "Allow the scalar layouts, and validate no offsets"},
               target.skip_block_layout);
  group.Choice({"--pointers", "Whether the output uses SPV_KHR_untyped_pointers"}, options.pointers,
               {{"typed", Pointers::kTyped}, {"untyped", Pointers::kUntyped}});
  group.Extent({"--local-size", "The workgroup size of entry points that declare none", "X,Y,Z"},
               options.local_size);
  group.List(
      {"--allow-capabilities", "Capabilities that the device has, for the output to use", "A,B"},
      options.allowed_capabilities);
  group.Choice({"--arguments", "How a converted kernel gets its global pointers"},
               options.arguments,
               {{"bindings", Arguments::kBindings}, {"addresses", Arguments::kAddresses}});
  group.Number(
      {"--stack-size", "Each invocation's stack, for recursion and run-time arrays", "BYTES"},
      options.stack_size);
  group.Pair({"--trap-buffer", "The storage buffer that records the first trap", "SET,BINDING"},
             [&options](uint32_t set, uint32_t binding) { options.trap_buffer = {set, binding}; });
  group.Choice({"--checks", "Make each null, misaligned or out-of-bounds access a trap"},
               options.checks, {{"none", Checks::kNone}, {"bounds", Checks::kBounds}});
}

void AddLimitFlags(Flags& flags, Options& options) {
  Flags group = flags.Group("LIMITS");
  Limits& limits = options.limits;
  group.Number({"--max-input-bytes", "Size of the input", "N"}, limits.input_bytes);
  group.Number({"--max-ids", "The id bound", "N"}, limits.ids);
  group.Number({"--max-type-depth", "Nesting of types", "N"}, limits.type_depth, 0,
               Limits::kMaxTypeDepth);
  group.Number({"--max-call-depth", "Length of a chain of calls", "N"}, limits.call_depth);
  group.Number({"--max-growth", "Instructions made for each of a small input's", "N"},
               limits.growth);
}

void AddValidationFlags(Flags& flags, Options& options) {
  Flags group = flags.Group("VALIDATION");
  group.Switch({"--skip-validation", "Write the output without validating it"}, options.validate,
               false);
  group.Number({"--max-validated-call-depth", "Length of a chain of calls to validate", "N"},
               options.limits.validated_call_depth);
  group.Number({"--max-validation-work", "The validator's estimated steps, in millions", "N"},
               options.limits.validation_work);
}

}  // namespace qptr::cli
