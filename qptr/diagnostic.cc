#include "qptr/diagnostic.h"

#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/source_lines.h"
#include "qptr/text.h"

namespace qptr::ir {
namespace {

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
  explicit Index(const Module& module) : printer(module, IdNames::OfInput(module)), lines(module) {}

  Printer printer;
  SourceLines lines;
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
    SourceLines::Line line = index_->lines.At(origin);
    diagnostic.file = std::move(line.file);
    diagnostic.line = line.number;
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
