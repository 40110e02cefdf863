#include "tests/support/facts.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "legalize/constants.h"
#include "legalize/copies.h"
#include "qptr/call_graph.h"
#include "qptr/diagnostic.h"

namespace qptr::test {
namespace {

using interpret::Sighting;
using ir::Origins;

constexpr uint8_t kFill = 0xA5;
// What the interpreter's variables start at a multiple of, with any fill and pointer size.
constexpr uint32_t kVariableAlignment = 256;

ir::Module& Prepared(ir::Module& module) {
  ir::SinkPointerConstants(module);
  ir::ExpandCopies(module, ir::Pointers(module));
  return module;
}

bool Contains(const ir::Offsets& offsets, int64_t offset) {
  if (offsets.IsExact()) return offset == offsets.anchor;
  return offset >= offsets.least && offset <= offsets.greatest &&
         (offset - offsets.anchor) % offsets.stride == 0;
}

// A pointer into no allocation with the fill among its bytes has come from bytes never written.
bool IsUnwritten(uint64_t bits) {
  for (; bits != 0; bits >>= 8) {
    if (static_cast<uint8_t>(bits) == kFill) return true;
  }
  return false;
}

}  // namespace

FactChecker::FactChecker(std::unique_ptr<Pipeline> lowered, std::unique_ptr<Pipeline> kernel,
                         query::FlatKernel flat)
    : pipeline_(std::move(lowered)),
      kernel_(std::move(kernel)),
      flat_(std::move(flat)),
      module_(kernel_ ? pipeline_->module() : Prepared(pipeline_->module())),
      pointers_(module_),
      provenance_(module_, pointers_.calls, pointers_.roots) {}

absl::StatusOr<std::unique_ptr<FactChecker>> FactChecker::Load(
    std::string_view module, const Options& options, const interpret::Specialization& values) {
  for (const bool specializes_first : {false, true}) {
    auto pipeline = std::make_unique<Pipeline>(options);
    if (pipeline->LoadBytes(module) && specializes_first &&
        !interpret::Specialize(pipeline->module(), values).empty()) {
      break;
    }
    // Provenance follows no call through a pointer, and knows no array of run-time length.
    if (!pipeline->Lower() ||
        (!pipeline->module().HasPhysicalPointers() && !pipeline->RunPass("traps"))) {
      const Diagnostic& first = pipeline->diagnostics().front();
      return absl::InvalidArgumentError(absl::StrCat(first.message, "\n", first.instruction));
    }
    if (pipeline->module().HasPhysicalPointers()) {
      query::FlatKernel flat;
      const ir::Diagnostics faults = query::FlattenKernel(pipeline->module(), flat);
      if (!faults.empty()) return absl::InvalidArgumentError(faults.front().message);
      auto kernel = std::make_unique<Pipeline>(options);
      if (!kernel->LoadBytes(module) || !interpret::Specialize(kernel->module(), values).empty() ||
          !kernel->Lower())
        break;
      return std::unique_ptr<FactChecker>(
          new FactChecker(std::move(pipeline), std::move(kernel), std::move(flat)));
    }
    std::unique_ptr<FactChecker> checker(new FactChecker(std::move(pipeline)));
    if (specializes_first || interpret::Specialize(checker->module_, values).empty())
      return checker;
  }
  return absl::InvalidArgumentError("a specialization constant has no such value");
}

bool FactChecker::StandsFor(ir::Id root, ir::Id variable) const {
  const ir::Root* found = pointers_.roots.Find(root);
  return flat_.roots.ValueOr(root, root) == variable ||
         (found != nullptr && found->is_bound &&
          pointers_.roots.Group(root) == pointers_.roots.Group(variable));
}

bool FactChecker::Allows(const Sighting& pointer) const {
  const Origins& facts = FactsOf(pointer.value);
  if (pointer.is_address) return facts.MayBeAddress();
  if (pointer.variable == 0) {
    // Null stays null when a chain moves it, as for offsetof.
    const bool is_near_null = pointer.offset == static_cast<int32_t>(pointer.offset);
    return facts.Has(Origins::kNumber) || facts.Has(Origins::kSmall) ||
           facts.Has(Origins::kBlurred) || (is_near_null && facts.Has(Origins::kNull)) ||
           IsUnwritten(pointer.bits);
  }
  const auto stands_for = [&](ir::Id root) { return StandsFor(root, pointer.variable); };
  if (facts.Has(Origins::kCrowd) && std::ranges::any_of(provenance_.crowd(), stands_for)) {
    return true;
  }
  const bool offsets_hold = provenance_.alignment() <= kVariableAlignment;
  return std::ranges::any_of(facts.targets, [&](const ir::PointerTarget& target) {
    return stands_for(target.root) && (!offsets_hold || Contains(target.offsets, pointer.offset));
  });
}

bool FactChecker::AllowsArgument(Sighting pointer, const interpret::Job& job,
                                 ir::Words parameters) const {
  if (!std::exchange(pointer.is_address, false)) return false;
  for (size_t ordinal = 0; ordinal < parameters.size(); ++ordinal) {
    const interpret::Argument& argument = job.launch->arguments[ordinal];
    pointer.variable = parameters[ordinal];
    if (argument.kind == interpret::Argument::kBuffer &&
        &job.buffers[argument.buffer] == pointer.buffer && Allows(pointer))
      return true;
  }
  return false;
}

std::string FactChecker::Describe(const Sighting& pointer) const {
  ir::Reporter names(kernel_ ? kernel_->module() : module_);
  const Origins& facts = FactsOf(pointer.value);
  std::string text = absl::StrCat(names.Name(pointer.value), " is ");
  if (pointer.variable != 0) {
    absl::StrAppend(&text, "a pointer into ", names.Name(pointer.variable), " at ", pointer.offset);
  } else {
    absl::StrAppend(&text, pointer.is_address ? "the address 0x" : "the number 0x",
                    absl::Hex(pointer.bits));
  }
  absl::StrAppend(&text, "\nits facts are the flags ", facts.flags);
  for (const auto& [root, offsets] : facts.targets) {
    absl::StrAppend(&text, ", ", names.Name(flat_.roots.ValueOr(root, root)), " from ",
                    offsets.least, " to ", offsets.greatest, " by ", offsets.stride);
  }
  return text;
}

std::optional<interpret::Fault> FactChecker::Run(interpret::Settings settings,
                                                 interpret::Job& job) {
  settings.fill = kFill;
  const ir::Module& running = kernel_ ? kernel_->module() : module_;
  const ir::CallGraph calls(running);
  const auto entry = interpret::FindEntryPoint(running, settings.entry_point);
  const ir::Words parameters =
      kernel_ && entry ? calls.Find(entry->entry_point()).parameters : ir::Words();
  settings.watch = [&](const Sighting& pointer) {
    if (running.Def(pointer.variable).op == ir::Op::Function) return;  // Facts are about memory.
    ++pointers_seen_;
    if (unsound_.empty() && !Allows(pointer) && !AllowsArgument(pointer, job, parameters))
      unsound_ = Describe(pointer);
  };
  return interpret::Run(running, settings, job);
}

}  // namespace qptr::test
