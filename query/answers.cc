#include "query/answers.h"

#include <algorithm>
#include <exception>
#include <memory>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "qptr/grammar.h"
#include "qptr/id_names.h"
#include "qptr/named_operands.h"
#include "query/accesses.h"
#include "query/built_in_calls.h"
#include "query/flat_kernel.h"

namespace qptr::query {
namespace {

namespace as = ir::as;

using ir::Id;
using ir::Op;
using ir::StorageClass;

const Listing& WithAccesses(Listing& listing, const ir::Module& lowered) {
  AddAccesses(lowered, listing);
  return listing;
}

}  // namespace

analysis::Program Answers::Analyze(const Options& options,
                                   absl::FunctionRef<bool(Pipeline&)> load) {
  const Options relevant{.model = options.model,
                         .limits = options.limits,
                         .validate = false,
                         .provenance = options.provenance};
  std::vector<Diagnostic> failure;
  try {
    Pipeline input(relevant), lowered(relevant);
    if (load(lowered) && lowered.Lower() && load(input)) {
      // Origins tie the two copies together.
      SupplyOrigins(input.module());
      SupplyOrigins(lowered.module());
      ReplaceBuiltInCalls(lowered.module());
      return analysis::Program(std::make_shared<const Answers>(
          std::move(input.module()), std::move(lowered.module()), std::vector<Diagnostic>()));
    }
    failure = (lowered.diagnostics().empty() ? input : lowered).diagnostics();
  } catch (const std::exception& exception) {
    // The analyses throw nothing themselves, but the containers that they fill do.
    failure = {{.problem = Problem::kLimit,
                .message = absl::StrCat("out of memory (", exception.what(), ")")}};
  }
  return analysis::Program(
      std::make_shared<const Answers>(ir::Module(), ir::Module(), std::move(failure)));
}

Answers::Answers(ir::Module input, ir::Module lowered, std::vector<Diagnostic> failure)
    : ok_(failure.empty()),
      diagnostics_(std::move(failure)),
      input_(std::move(input)),
      flat_(std::move(lowered)),
      printer_(input_, ir::IdNames::OfInput(input_)),
      names_(input_),
      listing_(input_, flat_, names_),
      variables_(flat_, WithAccesses(listing_, flat_), names_),
      facts_(flat_, listing_, variables_),
      layouts_(listing_, names_, variables_, facts_) {
  for (const ir::Diagnostic& fault : facts_.faults()) {
    Diagnostic& warning = diagnostics_.emplace_back(qptr::ToPublic(fault));
    warning.problem = Problem::kWarning;
    warning.message += ", so any pointer may be anything";
  }
  FindSizes();
}

void Answers::FindSizes() {
  const bool has_row_major = std::ranges::any_of(input_.annotations(), [](const auto& annotation) {
    return annotation.op == Op::MemberDecorate &&
           as::MemberDecorate(annotation).decoration() == ir::Decoration::RowMajor;
  });
  ir::Shapes shapes(input_);
  ir::IdMap<analysis::Size> accessed;
  const auto cover = [](analysis::Size a, analysis::Size b) {
    return a && b ? std::max(a, b) : std::nullopt;
  };
  for (uint32_t index = 0; index < listing_.size(); ++index) {
    for (const analysis::Access& access : listing_[index].accesses)
      accessed[access.pointer] = cover(accessed.ValueOr(access.pointer, 0), access.size);
  }
  for (const Id pointer : listing_.pointers()) {
    const Id pointee = PointeeOf(input_, pointer);
    const ir::Shape* shape = pointee != 0 ? &shapes.Of(pointee) : nullptr;
    // The struct around a matrix says how far it reaches, and one of its columns too.
    const bool is_known = shape != nullptr && shape->InsideArrays().kind != ir::Shape::kMatrix &&
                          !(has_row_major && shape->kind == ir::Shape::kVector) &&
                          shape->extent != 0;
    sizes_[pointer] = is_known ? cover(ExtentOf(*shape), accessed.ValueOr(pointer, 0))
                               : accessed.ValueOr(pointer);
  }
}

std::vector<Id> Answers::Find(std::string_view name) const {
  const auto find = [&](std::string_view text) {
    return names_.Find(absl::StripPrefix(text, "%"));
  };
  std::vector<Id> ids = find(name);
  const size_t colon = name.rfind(':');
  if (!ids.empty() || colon == std::string_view::npos) return ids;
  const std::vector<Id> functions = find(name.substr(0, colon));
  ids = find(name.substr(colon + 1));
  std::erase_if(ids, [&](Id id) {
    const analysis::Instruction* definition = listing_.Definition(id);
    return definition == nullptr || !std::ranges::binary_search(functions, definition->function);
  });
  return ids;
}

std::vector<std::string> Answers::StorageClasses(Id pointer) const {
  const Reach reach = facts_.Of(pointer);
  std::set<std::string> classes;
  for (const ir::PointerTarget& target : reach.targets)
    classes.insert(variables_.Find(target.root)->storage_class);
  if (reach.may_be_address) {
    const as::TypePointer type(input_.Def(input_.TypeOf(pointer)));
    const StorageClass declared = listing_.IsPointer(pointer) && type.op != Op::QType
                                      ? type.storage_class()
                                      : StorageClass::Generic;
    // A Kernel's types are true, and so are those of a texel and of what nothing here passes.
    const bool is_kernel = input_.HasPhysicalPointers();
    const bool is_declared = is_kernel || declared == StorageClass::Image;
    const bool may_be_declared = is_declared || reach.may_be_anything || listing_.is_library();
    const bool is_generic = declared == StorageClass::Generic;
    if (may_be_declared && (!is_generic || listing_.is_library()))
      classes.emplace(ir::StorageClassName(declared));
    if (!is_declared || is_generic)
      classes.emplace(is_kernel ? "CrossWorkgroup" : "PhysicalStorageBuffer");
  }
  return {classes.begin(), classes.end()};
}

uint32_t Answers::Alignment(Id pointer) const {
  const Reach reach = facts_.Of(pointer);
  uint32_t bits = reach.may_be_address || reach.targets.empty() ? 1 : 0;
  for (const auto& [variable, offsets] : reach.targets) {
    bits |= variables_.Find(variable)->alignment | static_cast<uint32_t>(offsets.anchor) |
            offsets.stride;
  }
  return ir::LowestBit(bits);
}

}  // namespace qptr::query
