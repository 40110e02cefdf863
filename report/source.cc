#include "report/source.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::report {
namespace {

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
      printer_(module, module.input.empty() ? ir::IdNames::Readable(module)
                                            : ir::IdNames::OfInput(module)) {
  ir::grammar::ForEachInputInstruction(module.input,
                                       [&](const ir::Instruction& at) { lines_.push_back(at); });
  if (module.input.empty()) {
    for (auto* section : {&module.names, &module.globals, &module.code}) {
      for (ir::Instruction& instruction : *section) {
        instruction.origin = static_cast<uint32_t>(lines_.size() + 1);
        module.Define(instruction);
        lines_.push_back(instruction);
      }
    }
  }
  is_cited_.resize(lines_.size() + 1);
  for (const ir::Instruction& at : lines_) {
    if (at.op == ir::Op::MemberName)
      member_names_[{ir::as::MemberName(at).structure_type(), ir::as::MemberName(at).member()}] =
          ir::as::MemberName(at).name();
  }
}

std::string Source::Identifier(ir::Id id) const {
  const std::string name = Name(id).substr(1);
  return id == 0 || std::ranges::all_of(name, absl::ascii_isdigit) ? "" : name;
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

ir::Op Source::OriginalOp(const ir::Instruction& instruction) const {
  const Line line = LineOf(instruction);
  return line != 0 ? lines_[line - 1].op : ir::Op::Nop;
}

Line Source::Cite(const ir::Instruction& instruction) {
  const Line line = LineOf(instruction);
  is_cited_[line] = true;
  return line;
}

void Source::Cite(const ir::Instruction& instruction, Citations& citations) {
  const Line line = LineOf(instruction);
  if (line == 0 || std::ranges::count(citations.lines, line) != 0) return;
  if (++citations.count <= limits_.examples) citations.lines.push_back(Cite(instruction));
}

void Source::List(Report& report) const {
  report.totals.instructions = lines_.size();
  for (Line line = 1; line <= lines_.size(); ++line) {
    if (line <= limits_.listing || is_cited_[line]) {
      report.listing[line] = Shortened(printer_.Print(lines_[line - 1]));
    }
  }
}

}  // namespace qptr::report
