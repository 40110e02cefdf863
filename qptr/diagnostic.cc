#include "qptr/diagnostic.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/text.h"
#include "spirv/unified1/NonSemanticShaderDebugInfo100.h"

namespace qptr::ir {
namespace {

// The source line of the input's instructions from `origin` on.
struct SourceLine {
  uint32_t origin = 0;
  Id file = 0;
  uint32_t line = 0;
};

std::vector<SourceLine> FindSourceLines(const Module& module) {
  std::vector<SourceLine> lines = {{}};
  const auto end_line = [&](uint32_t origin) {
    if (lines.back().file != 0) lines.push_back({origin});
  };
  grammar::ForEachInputInstruction(module.input, [&](const Instruction& at) {
    if (at.count < grammar::InfoOf(at.op).min_words) return;  // The input may be malformed.
    if (at.op == Op::Line) {
      lines.push_back({at.origin, as::Line(at).file(), as::Line(at).line()});
    } else if (at.op == Op::NoLine || at.op == Op::FunctionEnd || IsTerminator(at.op)) {
      end_line(at.origin + 1);
    } else if (at.op == Op::ExtInst && grammar::GrammarOfSet(module.Def(as::ExtInst(at).set())) ==
                                           grammar::SetGrammar::kShaderDebugInfo) {
      if (as::ExtInst(at).number() == NonSemanticShaderDebugInfo100DebugNoLine) end_line(at.origin);
      if (as::ExtInst(at).number() == NonSemanticShaderDebugInfo100DebugLine) {
        const Instruction source = module.Def(at[2]);
        lines.push_back({at.origin, source[2], module.Def(at[3])[0]});
      }
    }
  });
  return lines;
}

// A file's name on one line, and no longer than a path can be.
std::string FileName(const Instruction& string) {
  constexpr size_t kMaxWords = 1024;
  std::string name(
      DecodeString(string.operands().first(std::min<size_t>(string.count, kMaxWords))));
  std::ranges::replace_if(name, absl::ascii_iscntrl, '?');
  return name;
}

Diagnostic DescribeExhaustion(const Module& module) {
  const auto past = [](const std::string& limit, std::string hint) {
    return Diagnostic{.problem = Problem::kLimit,
                      .message = "the module grows past " + limit,
                      .hint = std::move(hint)};
  };
  if (!module.overflow().empty()) {
    return past(absl::StrCat("SPIR-V's limit of ", module.overflow()),
                "use smaller composite values, and let pointers flow from fewer variables");
  }
  if (module.bound() > module.limits.ids) {
    return past(absl::StrCat("the limit of ", module.limits.ids, " ids"),
                "copy and load smaller objects, or raise the limit with --max-ids");
  }
  return past(absl::StrCat("the limit of ", module.GrowthLimit(), " new instructions"),
              "copy and load smaller objects, have fewer entry points, or raise the limit with "
              "--max-growth");
}

}  // namespace

struct Reporter::Index {
  explicit Index(const Module& module)
      : printer(module, IdNames::OfInput(module)), lines(FindSourceLines(module)) {}

  Printer printer;
  std::vector<SourceLine> lines;
  // The origin, the instruction if it has no origin, and the message.
  absl::flat_hash_set<std::tuple<uint32_t, std::string, std::string>> reported;
};

Reporter::Reporter(const Module& module) : module_(module) {}

Reporter::~Reporter() = default;

void Reporter::Error(Problem problem, const Instruction& at, std::string message,
                     std::string hint) {
  if (!index_) index_ = std::make_unique<Index>(module_);
  const uint32_t origin = at.origin < module_.input.size() ? at.origin : 0;
  Diagnostic diagnostic{.problem = problem, .message = std::move(message), .hint = std::move(hint)};
  if (origin == 0 && at.op != Op::Nop) diagnostic.instruction = index_->printer.Print(at);
  if (!index_->reported.emplace(origin, diagnostic.instruction, diagnostic.message).second) return;
  if (origin != 0) {
    diagnostic.instruction = index_->printer.Print(grammar::Decode(module_.input, origin));
    const SourceLine& line =
        *std::prev(std::ranges::upper_bound(index_->lines, origin, {}, &SourceLine::origin));
    const Instruction file = module_.Def(line.file);
    if (file.op == Op::String) {
      diagnostic.file = FileName(file);
      diagnostic.line = line.line;
    }
  }
  diagnostics_.push_back(std::move(diagnostic));
}

std::string Reporter::Name(Id id) {
  if (!index_) index_ = std::make_unique<Index>(module_);
  return index_->printer.Name(id);
}

Diagnostics Reporter::Finish() {
  if (module_.Exhausted()) diagnostics_.push_back(DescribeExhaustion(module_));
  return std::exchange(diagnostics_, {});
}

}  // namespace qptr::ir
