// A trace as JSON, in the format of docs/evaluation.md.

#include <array>
#include <cstddef>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/execution.h"
#include "nlohmann/json.hpp"

namespace qptr {
namespace {

using Json = nlohmann::ordered_json;
using Kind = TracedTarget::Kind;

constexpr int kVersion = 1;
constexpr std::array kKindNames = {"variable", "address", "null", "unknown", "function"};

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

Json ToJson(const TracedTarget& target) {
  Json json = {{"kind", kKindNames.at(static_cast<size_t>(target.kind))}};
  if (target.id != 0) {
    json["id"] = target.id;
    json["name"] = target.name;
  }
  if (target.buffer) json["buffer"] = *target.buffer;
  if (!target.aliases.empty()) json["aliases"] = target.aliases;
  if (target.kind == Kind::kVariable || target.kind == Kind::kAddress) {
    json["min_offset"] = target.min_offset;
    json["max_offset"] = target.max_offset;
    json["stride"] = target.stride;
  }
  json["count"] = target.count;
  return json;
}

Json ToJson(const TracedPointer& pointer) {
  Json json = {{"id", pointer.id}, {"name", pointer.name}, {"function", pointer.function}};
  if (!pointer.file.empty()) json["file"] = pointer.file;
  if (pointer.line != 0) json["line"] = pointer.line;
  Json targets = Json::array();
  for (const TracedTarget& target : pointer.targets) targets.push_back(ToJson(target));
  json["targets"] = std::move(targets);
  return json;
}

}  // namespace

// Each pointer has a line, for grep and diff.
std::string TraceJson(const Trace& trace) {
  const auto print = [](std::string* text, const TracedPointer& pointer) {
    absl::StrAppend(text, "\n  ", Dump(ToJson(pointer)));
  };
  return absl::StrCat("{\"version\": ", kVersion, ", \"entry_point\": ", Dump(trace.entry_point),
                      ", \"complete\": ", Dump(trace.is_complete), ", \"pointers\": [",
                      absl::StrJoin(trace.pointers, ",", print), "\n]}\n");
}

}  // namespace qptr
