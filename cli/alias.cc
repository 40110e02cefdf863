#include "cli/alias.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/analysis.h"
#include "cli/report.h"
#include "nlohmann/json.hpp"

namespace qptr::cli {
namespace {

using analysis::Id;
using analysis::Program;
using Json = nlohmann::ordered_json;

constexpr int kJsonVersion = 1;
constexpr size_t kMostListed = 8;

struct Pointer {
  std::string spelling;  // As the user gave it, less its size.
  Id id = 0;
  analysis::Size size;
};

struct Answer {
  Pointer a, b;
  bool may_alias = false;
};

Id FunctionOf(const Program& program, Id id) {
  const analysis::Instruction* definition = program.Definition(id);
  return definition != nullptr ? definition->function : 0;
}

// The shortest way to ask for just this id.
std::string Label(const Program& program, Id id) {
  const std::string name = program.Name(id);
  const Id function = FunctionOf(program, id);
  for (const std::string& label : {name, absl::StrCat(program.Name(function), ":", name)}) {
    if (program.Find(label) == std::vector{id}) return label;
  }
  return absl::StrCat(id);
}

std::string Listed(const Program& program, std::span<const Id> ids) {
  std::vector<std::string> labels;
  for (const Id id : ids.first(std::min(ids.size(), kMostListed)))
    labels.push_back(Label(program, id));
  if (ids.size() > kMostListed) labels.push_back(absl::StrCat(ids.size() - kMostListed, " more"));
  return absl::StrJoin(labels, ", ");
}

// Clang gives each OpenCL kernel a twin for other kernels to call, with the same names in it.
void DropClangsTwins(const Program& program, std::vector<Id>& ids) {
  const auto is_in_twin = [&](Id id) {
    return program.Name(FunctionOf(program, id)).starts_with("__clang_ocl_kern_imp_");
  };
  if (!std::ranges::all_of(ids, is_in_twin)) std::erase_if(ids, is_in_twin);
}

std::string HintAtPointers(const Program& program) {
  std::vector<Id> named;
  for (const Id id : program.pointers()) {
    if (program.Name(id) != absl::StrCat(id)) named.push_back(id);
  }
  if (!named.empty()) return absl::StrCat("its pointers include ", Listed(program, named));
  if (program.pointers().empty()) return "it has no pointers";
  return absl::StrCat("its pointers have only numbers (", Listed(program, program.pointers()),
                      "); clang keeps names with -fno-discard-value-names");
}

// `text` is NAME or NAME/BYTES.
std::optional<Pointer> Resolve(const Program& program, const std::string& text, Diagnostic& fault) {
  Pointer pointer{.spelling = text};
  const size_t slash = text.rfind('/');
  if (slash != std::string::npos && program.Find(text).empty()) {
    pointer.spelling.resize(slash);
    if (!absl::SimpleAtoi(text.substr(slash + 1), &pointer.size.emplace())) {
      fault = {.message = absl::StrCat("the size in '", text, "' is no number of bytes"),
               .hint = "write it as in --alias=p/4,q/16"};
      return std::nullopt;
    }
  }
  const std::vector<Id> all = program.Find(pointer.spelling);
  std::vector<Id> ids = all;
  std::erase_if(ids, [&](Id id) { return !program.IsPointer(id); });
  DropClangsTwins(program, ids);
  if (ids.size() == 1) {
    pointer.id = ids.front();
    if (!pointer.size) pointer.size = program.SizeOf(pointer.id);
    return pointer;
  }
  if (!ids.empty()) {
    fault = {.message = absl::StrCat(ids.size(), " pointers are called '", pointer.spelling, "'"),
             .hint = absl::StrCat("ask for one of ", Listed(program, ids))};
  } else if (!all.empty()) {
    const analysis::Instruction* definition = program.Definition(all.front());
    fault = {.message = absl::StrCat("'", pointer.spelling, "' is no pointer"),
             .hint = HintAtPointers(program),
             .instruction = definition != nullptr ? program.Text(*definition) : ""};
  } else {
    fault = {.message = absl::StrCat("the module has no '", pointer.spelling, "'"),
             .hint = HintAtPointers(program)};
  }
  return std::nullopt;
}

std::string Describe(const analysis::Offsets& offsets) {
  if (offsets.stride == 0) return absl::StrCat(offsets.least.value_or(0));
  const int64_t start = offsets.least.value_or(offsets.remainder);
  if (!offsets.least && !offsets.greatest && offsets.stride == 1) return "any offset";
  std::string text =
      absl::StrCat(start != 0 ? absl::StrCat(start, " + ") : "", offsets.stride, "n");
  if (offsets.least) absl::StrAppend(&text, " from ", *offsets.least);
  if (offsets.greatest) absl::StrAppend(&text, " to ", *offsets.greatest);
  return text;
}

std::string Describe(const Program& program, const Pointer& pointer) {
  const analysis::Pointees pointees = program.PointsTo(pointer.id);
  std::vector<std::string> places;
  if (pointees.may_be_anything) {
    places = {"anything"};
  } else {
    for (const auto& [variable, offsets] : pointees.targets) {
      places.push_back(absl::StrCat(Label(program, variable), " (",
                                    program.FindVariable(variable)->storage_class, ") at ",
                                    Describe(offsets)));
    }
    if (pointees.may_be_address) places.emplace_back("memory behind an address");
    if (pointees.may_be_null) places.emplace_back("null");
    if (places.empty()) places.emplace_back("nothing");
  }
  const analysis::Size& size = pointer.size;
  return absl::StrCat(Label(program, pointer.id), ", ",
                      size ? absl::StrCat(*size) : "any number of", size == 1U ? " byte" : " bytes",
                      ", may point to ", absl::StrJoin(places, "; "));
}

std::string RenderText(const Program& program, std::span<const Answer> answers) {
  std::string text;
  for (const auto& [a, b, may_alias] : answers) {
    absl::StrAppend(&text, Printable(a.spelling), " and ", Printable(b.spelling),
                    may_alias ? " may alias\n" : " do not alias\n");
    for (const Pointer* pointer : {&a, &b})
      absl::StrAppend(&text, "  ", Printable(Describe(program, *pointer)), "\n");
  }
  return text;
}

template <typename Number>
Json OrNull(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

Json ToJson(const Program& program, const Pointer& pointer) {
  const analysis::Pointees pointees = program.PointsTo(pointer.id);
  Json targets = Json::array();
  for (const auto& [variable, offsets] : pointees.targets) {
    targets.push_back({{"variable", variable},
                       {"name", program.Name(variable)},
                       {"storage_class", program.FindVariable(variable)->storage_class},
                       {"least", OrNull(offsets.least)},
                       {"greatest", OrNull(offsets.greatest)},
                       {"stride", offsets.stride},
                       {"remainder", offsets.remainder}});
  }
  return {{"id", pointer.id},
          {"name", program.Name(pointer.id)},
          {"size", OrNull(pointer.size)},
          {"targets", std::move(targets)},
          {"may_be_null", pointees.may_be_null},
          {"may_be_address", pointees.may_be_address},
          {"may_be_anything", pointees.may_be_anything}};
}

std::string RenderJson(const Program& program, std::span<const Answer> answers) {
  Json list = Json::array();
  for (const auto& [a, b, may_alias] : answers)
    list.push_back(
        {{"may_alias", may_alias}, {"a", ToJson(program, a)}, {"b", ToJson(program, b)}});
  const Json all = {{"version", kJsonVersion}, {"aliases", std::move(list)}};
  return all.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::optional<std::string> AnswerAliases(std::string_view module, std::string_view path,
                                         const Options& options,
                                         std::span<const std::string> pointers, AliasFormat format,
                                         std::string& log) {
  const Program program = analysis::AnalyzeBytes(module, options);
  log += Format(program.diagnostics(), path);
  if (!program.ok()) return std::nullopt;
  std::vector<Pointer> found;
  for (const std::string& text : pointers) {
    Diagnostic fault;
    if (std::optional<Pointer> pointer = Resolve(program, text, fault)) {
      found.push_back(std::move(*pointer));
    } else {
      log += Format(fault, path);
    }
  }
  if (found.size() != pointers.size()) return std::nullopt;
  std::vector<Answer> answers;
  for (size_t at = 0; at + 1 < found.size(); at += 2) {
    const Pointer &a = found[at], &b = found[at + 1];
    answers.push_back({a, b, program.MayAlias(a.id, a.size, b.id, b.size)});
  }
  return format == AliasFormat::kJson ? RenderJson(program, answers) : RenderText(program, answers);
}

}  // namespace qptr::cli
