#include "qptr/source_lines.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/ascii.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "spirv/unified1/NonSemanticShaderDebugInfo100.h"

namespace qptr::ir {
namespace {

// A file's name on one line, and no longer than a path can be.
std::string FileName(const Instruction& string) {
  constexpr size_t kMaxWords = 1024;
  std::string name(
      DecodeString(string.operands().first(std::min<size_t>(string.count, kMaxWords))));
  std::ranges::replace_if(name, absl::ascii_iscntrl, '?');
  return name;
}

}  // namespace

SourceLines::SourceLines(const Module& module) : module_(module) {
  const auto end_line = [&](uint32_t origin) {
    if (lines_.back().file != 0) lines_.push_back({origin});
  };
  grammar::ForEachInputInstruction(module.input, [&](const Instruction& at) {
    if (at.count < grammar::InfoOf(at.op).min_words) return;  // The input may be malformed.
    if (at.op == Op::Line) {
      lines_.push_back({at.origin, as::Line(at).file(), as::Line(at).line()});
    } else if (at.op == Op::NoLine || at.op == Op::FunctionEnd || IsTerminator(at.op)) {
      end_line(at.origin + 1);
    } else if (at.op == Op::ExtInst && grammar::GrammarOfSet(module.Def(as::ExtInst(at).set())) ==
                                           grammar::SetGrammar::kShaderDebugInfo) {
      if (as::ExtInst(at).number() == NonSemanticShaderDebugInfo100DebugNoLine) end_line(at.origin);
      if (as::ExtInst(at).number() == NonSemanticShaderDebugInfo100DebugLine) {
        const Instruction source = module.Def(at[2]);
        lines_.push_back({at.origin, source[2], module.Def(at[3])[0]});
      }
    }
  });
}

SourceLines::Line SourceLines::At(uint32_t origin) const {
  const Run& run = *std::prev(std::ranges::upper_bound(lines_, origin, {}, &Run::origin));
  const Instruction file = module_.Def(run.file);
  return file.op == Op::String ? Line{FileName(file), run.line} : Line{};
}

}  // namespace qptr::ir
