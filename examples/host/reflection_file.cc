#include "examples/host/reflection_file.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "examples/host/status.h"
#include "nlohmann/json.hpp"

namespace qptr::host {
namespace {

using Json = nlohmann::json;

// `names` are in the order of the enumerators.
template <typename Enum>
Enum Named(const std::string& name, std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::invalid_argument("this host does not know '" + name + "'");
  return static_cast<Enum>(found - names.begin());
}

template <typename Item>
std::vector<Item> Each(const Json& json, const char* key, Item (*read)(const Json&)) {
  std::vector<Item> items;
  for (const Json& item : json.at(key)) items.push_back(read(item));
  return items;
}

template <typename Item>
std::optional<Item> Maybe(const Json& json, const char* key, Item (*read)(const Json&)) {
  return json.contains(key) ? std::optional(read(json.at(key))) : std::nullopt;
}

uint32_t Number(const Json& json) { return json; }
std::array<uint32_t, 3> Three(const Json& json) { return json; }

Descriptor ReadDescriptor(const Json& json) {
  return {json.value("set", 0U), json.value("binding", 0U)};
}

Reflection::Place ReadPlace(const Json& json) {
  return {Named<Reflection::Storage>(json.value("storage", ""),
                                     {"", "push_constant", "uniform_buffer", "storage_buffer"}),
          ReadDescriptor(json), json.value("offset", 0U), json.value("size", 0U)};
}

Reflection::Argument ReadArgument(const Json& json) {
  return {
      .ordinal = json.at("ordinal"),
      .name = json.at("name"),
      .kind = Named<Reflection::Kind>(
          json.at("kind"), {"buffer", "address", "value", "local", "sampled_image", "storage_image",
                            "uniform_texel_buffer", "storage_texel_buffer", "sampler"}),
      .place = Maybe(json, "place", ReadPlace).value_or(Reflection::Place{}),
      .length_id = json.value("length_id", 0U),
      .element_size = json.value("element_size", 0U),
      .channel_order = Maybe(json, "channel_order", ReadPlace),
      .channel_data_type = Maybe(json, "channel_data_type", ReadPlace),
      .sampler_mask = Maybe(json, "sampler_mask", ReadPlace)};
}

Reflection::Kernel ReadKernel(const Json& json) {
  return {json.at("name"), Each(json, "arguments", ReadArgument),
          Maybe(json, "required_size", Three)};
}

Reflection::Relocation ReadRelocation(const Json& json) {
  return {json.at("target"), json.at("offset"), json.at("size")};
}

Reflection::ProgramScope ReadProgramScope(const Json& json) {
  std::string data;
  if (!absl::HexStringToBytes(json.at("data").get<std::string>(), &data)) {
    throw std::invalid_argument("the program-scope data is not hexadecimal");
  }
  return {ReadPlace(json.at("place")),
          {data.begin(), data.end()},
          Each(json, "relocations", ReadRelocation)};
}

Reflection::LiteralSampler ReadSampler(const Json& json) {
  return {ReadDescriptor(json.at("place")), json.at("mask")};
}

Reflection::Format ReadFormat(const Json& json) {
  return {json.at("id"), json.at("text"), Each(json, "argument_sizes", Number)};
}

Reflection::Printf ReadPrintf(const Json& json) {
  return {ReadPlace(json.at("place")), json.at("buffer_size"), Each(json, "formats", ReadFormat)};
}

Reflection::Trap ReadTrap(const Json& json) {
  return {json.at("code"), json.at("message"), json.at("file"), json.at("line")};
}

}  // namespace

absl::StatusOr<Reflection> ParseReflection(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (json.at("version") != 1) return Error("this host reads only version 1 of the reflection");
    return Reflection{.kernels = Each(json, "kernels", ReadKernel),
                      .workgroup_size_ids = Maybe(json, "workgroup_size_ids", Three),
                      .global_offset_ids = Maybe(json, "global_offset_ids", Three),
                      .work_dimensions_id = Maybe(json, "work_dimensions_id", Number),
                      .subgroup_max_size_id = Maybe(json, "subgroup_max_size_id", Number),
                      .program_scope = Maybe(json, "program_scope", ReadProgramScope),
                      .literal_samplers = Each(json, "literal_samplers", ReadSampler),
                      .printf = Maybe(json, "printf", ReadPrintf),
                      .trap_buffer = Maybe(json, "trap_buffer", ReadDescriptor),
                      .traps = Each(json, "traps", ReadTrap),
                      .unread = Each(json, "unread", Number)};
  } catch (const std::exception& exception) {
    return Error("cannot read the reflection: ", exception.what());
  }
}

}  // namespace qptr::host
