#include "cli/alias.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/analysis.h"
#include "cli/report.h"
#include "nlohmann/json.hpp"
#include "report/phrases.h"

namespace qptr::cli {
namespace {

using analysis::Id;
using analysis::Program;
using Json = nlohmann::ordered_json;

constexpr int kJsonVersion = 1;
constexpr size_t kMostListed = 8;
constexpr size_t kMostStars = 4;

struct Pointer {
  std::string spelling;  // As the user gave it, less its size.
  Id id = 0;
  size_t stars = 0;
  std::vector<Id> values;  // `id`, or with stars the pointers that are loaded.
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

// The pointers that may be loaded from where any of `places` points.
std::vector<Id> LoadedFrom(const Program& program, std::span<const Id> places) {
  std::vector<Id> loaded;
  for (const Id id : program.pointers()) {
    const analysis::Instruction& at = *program.Definition(id);
    if (at.opcode != "OpLoad" && at.opcode != "qptr.load") continue;
    if (std::ranges::any_of(places,
                            [&](Id place) { return program.MayAlias(at.operands.front(), place); }))
      loaded.push_back(id);
  }
  return loaded;
}

// Finds the values that the pointer stands for, and a size that covers them.
bool Follow(const Program& program, Pointer& pointer, Diagnostic& fault) {
  pointer.values = {pointer.id};
  for (size_t star = 0; star < pointer.stars; ++star)
    pointer.values = LoadedFrom(program, pointer.values);
  if (pointer.values.empty()) {
    fault = {.message = absl::StrCat("the module never loads a pointer '", pointer.spelling, "'"),
             .hint = "a '*' is for a variable that holds a pointer, as at -O0"};
    return false;
  }
  if (pointer.size) return true;
  pointer.size = 0;
  for (const Id value : pointer.values) {
    const analysis::Size size = program.SizeOf(value);
    pointer.size = size && pointer.size ? std::max(size, pointer.size) : std::nullopt;
  }
  return true;
}

// `text` is NAME, after any stars and before any /BYTES.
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
  pointer.stars = std::min(pointer.spelling.find_first_not_of('*'), pointer.spelling.size());
  if (pointer.stars > kMostStars) {
    fault = {.message = absl::StrCat("'", text, "' has more than ", kMostStars, " stars")};
    return std::nullopt;
  }
  const std::string name = pointer.spelling.substr(pointer.stars);
  const std::vector<Id> all = program.Find(name);
  std::vector<Id> ids = all;
  std::erase_if(ids, [&](Id id) { return !program.IsPointer(id); });
  DropClangsTwins(program, ids);
  if (ids.size() == 1) {
    pointer.id = ids.front();
    return Follow(program, pointer, fault) ? std::optional(pointer) : std::nullopt;
  }
  if (!ids.empty()) {
    fault = {.message = absl::StrCat(ids.size(), " pointers are called '", name, "'"),
             .hint = absl::StrCat("ask for one of ", Listed(program, ids))};
  } else if (!all.empty()) {
    const analysis::Instruction* definition = program.Definition(all.front());
    fault = {.message = absl::StrCat("'", name, "' is no pointer"),
             .hint = HintAtPointers(program),
             .instruction = definition != nullptr ? program.Text(*definition) : ""};
  } else {
    fault = {.message = absl::StrCat("the module has no '", name, "'"),
             .hint = HintAtPointers(program)};
  }
  return std::nullopt;
}

analysis::Pointees PointeesOf(const Program& program, const Pointer& pointer) {
  const auto key = [](const analysis::Pointee& target) {
    const analysis::Offsets& at = target.offsets;
    return std::tie(target.variable, at.least, at.greatest, at.stride, at.remainder);
  };
  analysis::Pointees all;
  for (const Id value : pointer.values) {
    const analysis::Pointees more = program.PointsTo(value);
    all.targets.insert(all.targets.end(), more.targets.begin(), more.targets.end());
    all.may_be_null |= more.may_be_null;
    all.may_be_address |= more.may_be_address;
    all.may_be_anything |= more.may_be_anything;
  }
  std::ranges::sort(all.targets, {}, key);
  all.targets.erase(std::ranges::unique(all.targets).begin(), all.targets.end());
  return all;
}

bool MayAlias(const Program& program, const Pointer& a, const Pointer& b) {
  return std::ranges::any_of(a.values, [&](Id first) {
    return std::ranges::any_of(
        b.values, [&](Id second) { return program.MayAlias(first, a.size, second, b.size); });
  });
}

// In the words of the report.
std::string Describe(const analysis::Offsets& at) {
  if (!at.least && !at.greatest && at.stride == 1) return "any offset";
  return report::Describe(
      report::Range{at.least, at.greatest, at.least.value_or(at.remainder), at.stride});
}

// Without optimization, a pointer's name in the source is that of the variable that holds it.
bool HoldsPointer(const Program& program, const Pointer& pointer) {
  const analysis::Variable* variable = program.FindVariable(pointer.id);
  if (pointer.stars != 0 || variable == nullptr || variable->is_argument) return false;
  const analysis::Layout* layout = program.DeclaredLayout(pointer.id);
  return layout != nullptr && layout->kind == analysis::Layout::Kind::kPointer;
}

std::string Describe(const Program& program, const Pointer& pointer) {
  const analysis::Pointees pointees = PointeesOf(program, pointer);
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
  const std::string label = Label(program, pointer.id);
  return absl::StrCat(
      std::string(pointer.stars, '*'), label, ", ", size ? absl::StrCat(*size) : "any number of",
      size == 1U ? " byte" : " bytes", ", may point to ", absl::StrJoin(places, "; "),
      HoldsPointer(program, pointer) ? absl::StrCat(". The pointer that it holds is *", label)
                                     : "");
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
  const analysis::Pointees pointees = PointeesOf(program, pointer);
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
          {"values", pointer.values},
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
    if (std::optional<Pointer> pointer =
            Resolve(program, std::string(absl::StripAsciiWhitespace(text)), fault)) {
      found.push_back(std::move(*pointer));
    } else {
      log += Format(fault, path);
    }
  }
  if (found.size() != pointers.size()) return std::nullopt;
  std::vector<Answer> answers;
  for (size_t at = 0; at + 1 < found.size(); at += 2) {
    const Pointer &a = found[at], &b = found[at + 1];
    answers.push_back({a, b, MayAlias(program, a, b)});
  }
  return format == AliasFormat::kJson ? RenderJson(program, answers) : RenderText(program, answers);
}

}  // namespace qptr::cli
