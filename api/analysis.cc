#include "api/analysis.h"

#include <utility>

#include "api/pipeline.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "query/answers.h"
#include "query/footprint.h"

namespace qptr::analysis {

Program::Program(std::shared_ptr<const query::Answers> answers) : answers_(std::move(answers)) {}

bool Program::ok() const { return answers_->ok(); }

const std::vector<Diagnostic>& Program::diagnostics() const { return answers_->diagnostics(); }

const std::vector<Instruction>& Program::globals() const { return answers_->listing().globals(); }

const std::vector<Function>& Program::functions() const { return answers_->listing().functions(); }

const std::vector<EntryPoint>& Program::entry_points() const {
  return answers_->listing().entry_points();
}

const std::vector<Variable>& Program::variables() const { return answers_->variables().all(); }

const std::vector<Id>& Program::pointers() const { return answers_->listing().pointers(); }

const Instruction* Program::Definition(Id id) const { return answers_->listing().Definition(id); }

const Function* Program::FindFunction(Id id) const { return answers_->listing().FindFunction(id); }

const Block* Program::FindBlock(Id id) const { return answers_->listing().FindBlock(id); }

const Variable* Program::FindVariable(Id id) const { return answers_->variables().Find(id); }

bool Program::IsPointer(Id id) const { return answers_->listing().IsPointer(id); }

std::optional<uint64_t> Program::Constant(Id id) const {
  const ir::Module& input = answers_->listing().input();
  const std::optional<int64_t> value = ir::ConstantValue(input, id);
  const uint32_t width = ir::as::NumberType(input.Def(input.TypeOf(id))).width();
  if (!value || width > 64) return std::nullopt;
  return static_cast<uint64_t>(*value) & (width == 64 ? UINT64_MAX : (uint64_t{1} << width) - 1);
}

std::string Program::Name(Id id) const { return answers_->names().Of(id); }

std::vector<Id> Program::Find(std::string_view name) const { return answers_->Find(name); }

std::string Program::Text(const Instruction& instruction) const {
  const query::Listing& listing = answers_->listing();
  if (instruction.index >= listing.size()) return "";
  return answers_->printer().Print(listing.AsRead(instruction.index));
}

Pointees Program::PointsTo(Id pointer) const {
  const query::Reach reach = answers_->facts().Of(pointer);
  Pointees pointees{.may_be_null = reach.may_be_null,
                    .may_be_address = reach.may_be_address,
                    .may_be_anything = reach.may_be_anything};
  pointees.targets.reserve(reach.targets.size());
  for (const auto& [variable, offsets] : reach.targets)
    pointees.targets.push_back({variable, query::ToPublic(offsets)});
  return pointees;
}

bool Program::MayAlias(Id a, Size a_size, Id b, Size b_size) const {
  return answers_->facts().MayAlias(a, a_size, b, b_size);
}

bool Program::MayAlias(Id a, Id b) const { return MayAlias(a, SizeOf(a), b, SizeOf(b)); }

Size Program::SizeOf(Id pointer) const { return answers_->SizeOf(pointer); }

std::vector<std::string> Program::StorageClasses(Id pointer) const {
  return answers_->StorageClasses(pointer);
}

uint32_t Program::Alignment(Id pointer) const { return answers_->Alignment(pointer); }

const Layout* Program::DeclaredLayout(Id id) const { return answers_->layouts().Declared(id); }

const Layout* Program::RecoveredLayout(Id variable) const {
  return answers_->layouts().Recovered(variable);
}

Footprint Program::FootprintOf(Id function) const {
  return query::FindFootprint(answers_->listing(), answers_->variables(), answers_->facts(),
                              function);
}

Program Analyze(std::span<const uint32_t> words, const Options& options) {
  return query::Answers::Analyze(options, [&](Pipeline& pipeline) { return pipeline.Load(words); });
}

Program AnalyzeBytes(std::string_view bytes, const Options& options) {
  return query::Answers::Analyze(options,
                                 [&](Pipeline& pipeline) { return pipeline.LoadBytes(bytes); });
}

}  // namespace qptr::analysis
