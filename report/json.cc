// A report as JSON. A change that breaks readers needs a new `kJsonVersion`.

#include "nlohmann/json.hpp"

#include <optional>
#include <string>
#include <vector>

#include "report/phrases.h"
#include "report/render.h"

namespace qptr::report {
namespace {

using Json = nlohmann::json;

template <typename Number>
Json OrNull(const std::optional<Number>& value) {
  return value ? Json(*value) : Json();
}

Json LineOrNull(Line line) { return line != 0 ? Json(line) : Json(); }
Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json ToJson(const Range& range) {
  return {{"least", OrNull(range.least)},
          {"greatest", OrNull(range.greatest)},
          {"anchor", range.anchor},
          {"stride", range.stride}};
}

Json ToJson(const Citations& citations) {
  return {{"lines", citations.lines}, {"count", citations.count}};
}

Json ToJson(const Access& access) {
  return {{"line", LineOrNull(access.line)},   {"kind", NameOf(access.kind)},
          {"type", TextOrNull(access.type)},   {"size", OrNull(access.size)},
          {"offsets", ToJson(access.offsets)}, {"cost", NameOf(access.cost)}};
}

Json ToJson(const Field::Dimension& dimension) {
  return {{"count", dimension.count != 0 ? Json(dimension.count) : Json()},
          {"stride", dimension.stride}};
}

Json ToJson(const Pointer::Root& root) {
  return {{"name", root.name},
          {"role", TextOrNull(root.role)},
          {"memory", OrNull(root.memory)},
          {"offsets", ToJson(root.offsets)}};
}

Json ToJson(const Edge& edge) {
  return {{"from", edge.from},
          {"to", edge.to},
          {"kind", edge.is_address ? "address" : "logical"},
          {"field", TextOrNull(edge.label)},
          {"line", LineOrNull(edge.line)}};
}

Json ToJson(const Field& field);
Json ToJson(const Memory& memory);
Json ToJson(const Pointer& pointer);

template <typename Item>
Json ToJson(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(ToJson(item));
  return array;
}

Json ToJson(const Field& field) {
  return {{"kind", NameOf(field.kind)},
          {"depth", field.depth},
          {"name", field.name},
          {"type", field.type},
          {"dimensions", ToJson(field.dimensions)},
          {"offset", field.offset},
          {"size", OrNull(field.size)},
          {"pointee", OrNull(field.pointee)},
          {"omitted_members", field.omitted_members},
          {"accesses", ToJson(field.accesses)},
          {"access_count", field.access_count},
          {"example_count", field.example_count},
          {"has_conflict", field.has_conflict}};
}

Json ToJson(const Memory& memory) {
  return {{"kind", memory.is_pointee ? "pointee" : "allocation"},
          {"name", memory.name},
          {"role", TextOrNull(memory.role)},
          {"line", LineOrNull(memory.line)},
          {"class", memory.storage},
          {"moved_from", TextOrNull(memory.moved_from)},
          {"set", OrNull(memory.set)},
          {"binding", OrNull(memory.binding)},
          {"size", OrNull(memory.size)},
          {"layout", memory.is_declared ? "declared" : "recovered"},
          {"variables", memory.variables},
          {"variable_count", memory.variable_count},
          {"views", ToJson(memory.views)},
          {"view_count", memory.view_count},
          {"cycle", OrNull(memory.cycle)}};
}

Json ToJson(const Pointer& pointer) {
  return {{"name", pointer.name},
          {"function", pointer.function},
          {"is_parameter", pointer.is_parameter},
          {"line", LineOrNull(pointer.line)},
          {"form", NameOf(pointer.form)},
          {"base", TextOrNull(pointer.base)},
          {"roots", ToJson(pointer.roots)},
          {"root_count", pointer.root_count},
          {"may_be_address", pointer.may_be_address},
          {"may_be_null", pointer.may_be_null},
          {"pointee", pointer.pointee ? ToJson(*pointer.pointee) : Json()},
          {"alignment", pointer.alignment != 0 ? Json(pointer.alignment) : Json()},
          {"sources", ToJson(pointer.sources)},
          {"accesses", ToJson(pointer.accesses)}};
}

Json ToJson(const Totals& totals) {
  return {{"allocations", totals.allocations},
          {"pointees", totals.pointees},
          {"pointers", totals.pointers},
          {"instructions", totals.instructions},
          {"carriers", totals.carriers},
          {"tags", totals.tags},
          {"views", totals.views},
          {"functions_added", totals.functions_added},
          {"unplaced_accesses", totals.unplaced_accesses}};
}

}  // namespace

std::string RenderJson(const Report& report) {
  Json listing = Json::array();
  for (const auto& [line, text] : report.listing) {
    listing.push_back({{"line", line}, {"text", text}});
  }
  const Json json = {{"format", "qptr-report"},
                     {"version", kJsonVersion},
                     {"title", report.title},
                     {"totals", ToJson(report.totals)},
                     {"memories", ToJson(report.memories)},
                     {"pointers", ToJson(report.pointers)},
                     {"edges", ToJson(report.edges)},
                     {"cycles", report.cycles},
                     {"listing", std::move(listing)}};
  return json.dump(1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace qptr::report
