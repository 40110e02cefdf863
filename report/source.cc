#include "report/source.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "query/flat_kernel.h"
#include "simplify/stack.h"

namespace qptr::report {
namespace {

namespace as = ir::as;

using ir::Id;
using ir::Op;

bool IsVariable(Op op) {
  return op == Op::Variable || op == Op::UntypedVariableKHR || op == Op::QVariable ||
         op == Op::VariableLengthArrayINTEL;
}

std::string Shortened(std::string text) {
  constexpr size_t kLongest = 240;
  if (text.size() > kLongest) text.replace(kLongest, std::string::npos, "...");
  return text;
}

}  // namespace

std::string EscapedLine(std::string_view text) { return Shortened(absl::CEscape(text)); }

Range ToRange(const ir::Offsets& offsets) {
  Range range{offsets.least, offsets.greatest, offsets.anchor, offsets.stride};
  if (offsets.least <= -ir::kEndless) range.least.reset();
  if (offsets.greatest >= ir::kEndless) range.greatest.reset();
  return range;
}

ir::Offsets OffsetsOf(const ir::Place& place) {
  ir::Offsets offsets = ir::Offsets::Exactly(place.offset);
  for (const ir::Term& term : place.terms) {
    offsets =
        offsets + (term.is_step ? ir::Offsets::MultiplesOf(term.stride)
                                : ir::Offsets::Run(term.stride, term.length != 0 ? 0 : term.count));
  }
  return offsets;
}

Source::Source(ir::Module& module, const Limits& limits)
    : module_(module),
      limits_(limits),
      printer_(module,
               module.input.empty() ? ir::IdNames::Readable(module) : ir::IdNames::OfInput(module)),
      room_(limits) {
  ir::grammar::ForEachInputInstruction(module.input,
                                       [&](const ir::Instruction& at) { lines_.push_back(at); });
  if (module.input.empty()) {
    query::SupplyOrigins(module);
    for (const auto* section : {&module.names, &module.globals, &module.code})
      lines_.insert(lines_.end(), section->begin(), section->end());
  }
  is_cited_.resize(lines_.size() + 1);
  IndexInput();
  FindResidents();
}

void Source::IndexInput() {
  Position parameter, local;
  Line line = 0;
  for (const ir::Instruction& at : lines_) {
    ++line;
    if (at.result != 0) definitions_[at.result] = line;
    if (at.op == Op::MemberName) {
      const as::MemberName name(at);
      member_names_[{name.structure_type(), name.member()}] = name.name();
    } else if (at.op == Op::Function) {
      parameter = local = {.function = at.result};
    } else if (local.function != 0 && (at.op == Op::FunctionParameter || IsVariable(at.op))) {
      Position& next = at.op == Op::FunctionParameter ? parameter : local;
      positions_[at.result] = next;
      ++next.ordinal;
    }
  }
}

// The variables of program scope and arrays of run-time length have become offsets.
void Source::FindResidents() {
  const ir::Places places(module_);
  for (const auto* section : {&module_.globals, &module_.code}) {
    for (const ir::Instruction& at : *section) {
      if (!ir::IsDerivation(at.op)) continue;
      // Of the locals of a recursive function, only the function is still known.
      if (const Id base = places.Base(at.result);
          Origin(at).op == Op::Function && ir::IsStackPart(module_, base)) {
        frames_[base] = Origin(at).result;
      }
      if (!IsVariable(InputDef(at.result).op)) continue;
      const ir::Place place = places.Of(at.result);
      residents_[place.base][place.offset] = at.result;
    }
  }
}

void Source::FindCopies() {
  ir::IdMap<uint32_t> counts;  // By the input's function.
  std::map<Id, Id> copy_of;    // In the present function, by the input's id.
  uint32_t number = 0;         // Zero outside a copy.
  for (const ir::Instruction& at : module_.code) {
    const Id original = Origin(at).result;
    if (at.op == Op::Function) {
      const bool is_copy = Origin(at).op == Op::Function && InputDef(at.result).op == Op::Nop;
      number = is_copy ? ++counts[original] + 1 : 0;
    }
    // Of the instructions that one is lowered to, the last has its result.
    if (number != 0 && original != 0 && at.result != 0 && InputDef(at.result).op == Op::Nop &&
        module_.Def(original).op == at.op && module_.TypeOf(original) == at.type) {
      copy_of[original] = at.result;
    }
    if (at.op != Op::FunctionEnd) continue;
    for (const auto& [id, copy] : std::exchange(copy_of, {})) copies_[copy] = {id, number};
  }
}

std::string Source::Name(ir::Id id) const {
  const Copy* copy = copies_.Find(id);
  return copy != nullptr ? absl::StrCat(printer_.Name(copy->original), "~", copy->number)
                         : printer_.Name(Original(id));
}

std::string Source::Identifier(ir::Id id) const {
  const std::string name = Name(id);
  if (id == 0 || !IsTelling(name)) return "";
  // Clang says what kind of type it is.
  for (const std::string_view prefix : {"%struct.", "%class."}) {
    if (name.starts_with(prefix) && IsTelling(name.substr(prefix.size())))
      return name.substr(prefix.size());
  }
  return name.substr(1);
}

std::string Source::FunctionName(ir::Id function) const {
  return IsTelling(Name(function)) ? Name(function).substr(1) : Name(function);
}

std::string Source::InputRole(ir::Id id) const {
  const ir::Instruction definition = InputDef(id);
  if (const Position* position = positions_.Find(id)) {
    return absl::StrCat(IsVariable(definition.op) ? "local " : "argument ", position->ordinal,
                        " of ", FunctionName(position->function));
  }
  // A block of GLSL need have no name but that of its type.
  const Id type = InputPointee(definition.type);
  const std::string name = InputDef(type).op == Op::TypeStruct ? Identifier(type) : "";
  return name.empty() || IsTelling(Name(id)) ? "" : absl::StrCat("a ", name);
}

std::string Source::Role(ir::Id root, const std::optional<Range>& offsets) const {
  constexpr int kMostNamed = 3;
  const Id id = IsCopy(root) ? copies_.Find(root)->original : Original(root);
  if (InputDef(id).op != Op::Nop) return InputRole(id);
  if (const auto found = residents_.find(id); offsets && found != residents_.end()) {
    const std::map<int64_t, Id>& residents = found->second;
    auto at = residents.upper_bound(offsets->least.value_or(-ir::kEndless));
    if (at != residents.begin()) --at;
    std::string role;
    for (int count = 0; at != residents.end(); ++at, ++count) {
      if (count > 0 && at->first > offsets->greatest.value_or(ir::kEndless)) break;
      if (count == kMostNamed) return role + " and others";
      const bool has_role = !IsTelling(Name(at->second)) && positions_.contains(at->second);
      absl::StrAppend(&role, count > 0 ? ", " : "",
                      has_role ? InputRole(at->second) : Name(at->second));
    }
    return role;
  }
  const ir::Instruction origin = Origin(module_.Def(id));
  if (origin.op == Op::FunctionParameter) return InputRole(origin.result);
  const as::QVariable variable(module_.Def(id));
  if (origin.op == Op::Function && variable.op == Op::QVariable &&
      variable.storage_class() == ir::StorageClass::PushConstant) {
    return absl::StrCat("arguments of ", FunctionName(origin.result));
  }
  if (const Id* function = frames_.Find(id); offsets && function != nullptr)
    return absl::StrCat("a local of ", FunctionName(*function));
  return "made by qptr";
}

std::string Source::MemberName(ir::Id type, uint32_t member) const {
  const auto found = member_names_.find({type, member});
  return found != member_names_.end() ? EscapedLine(found->second) : "";
}

Line Source::LineOf(const ir::Instruction& instruction) const {
  const auto found =
      std::ranges::lower_bound(lines_, instruction.origin, {}, &ir::Instruction::origin);
  const bool is_there = found != lines_.end() && found->origin == instruction.origin;
  return is_there ? static_cast<Line>(found - lines_.begin() + 1) : 0;
}

bool Source::Defines(ir::Id id) const {
  const Line line = LineOf(module_.Def(id));
  return line != 0 && lines_[line - 1].result == id;
}

ir::Instruction Source::Origin(const ir::Instruction& instruction) const {
  const Line line = LineOf(instruction);
  return line != 0 ? lines_[line - 1] : ir::Instruction();
}

ir::Instruction Source::InputDef(ir::Id id) const {
  const Line line = definitions_.ValueOr(id);
  return line != 0 ? lines_[line - 1] : ir::Instruction();
}

ir::Id Source::InputPointee(ir::Id type) const {
  ir::Instruction at = InputDef(type);
  for (uint32_t depth = 0;
       depth < limits_.depth && (at.op == Op::TypeArray || at.op == Op::TypeRuntimeArray);
       ++depth) {
    at = InputDef(as::SequenceType(at).element_type());
  }
  return at.op == Op::TypePointer ? as::TypePointer(at).pointee() : 0;
}

Line Source::Cite(const ir::Instruction& instruction) {
  const Line line = LineOf(instruction);
  is_cited_[line] = true;
  return line;
}

void Source::Cite(const ir::Instruction& instruction, Citations& citations) {
  const Line line = LineOf(instruction);
  if (line == 0 || std::ranges::count(citations.lines, line) != 0) return;
  ++citations.count;
  if (room_.Admits(citations.lines.size())) citations.lines.push_back(Cite(instruction));
}

void Source::List(Report& report) const {
  report.totals.instructions = lines_.size();
  for (Line line = 1; line <= lines_.size(); ++line) {
    if (line > limits_.listing && !is_cited_[line]) continue;
    const ir::Instruction& instruction = lines_[line - 1];
    report.listing[line] = Shortened(printer_.Print(instruction));
    if (instruction.result != 0) report.definitions[printer_.Name(instruction.result)] = line;
  }
}

}  // namespace qptr::report
