// A reflection as JSON. A change that breaks readers needs a new `kVersion`.

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/escaping.h"
#include "api/qptr.h"
#include "nlohmann/json.hpp"

namespace qptr {
namespace {

using Json = nlohmann::ordered_json;
using Kind = Reflection::Kind;
using Storage = Reflection::Storage;

constexpr int kVersion = 1;

constexpr std::array kStorageNames = {"", "push_constant", "uniform_buffer", "storage_buffer"};
constexpr std::array kKindNames = {"buffer",
                                   "address",
                                   "value",
                                   "local",
                                   "sampled_image",
                                   "storage_image",
                                   "uniform_texel_buffer",
                                   "storage_texel_buffer",
                                   "sampler"};

Json ToJson(const Descriptor& descriptor) {
  return {{"set", descriptor.set}, {"binding", descriptor.binding}};
}

Json ToJson(const Reflection::Place& place) {
  Json json = Json::object();
  if (place.storage != Storage::kNone) {
    json["storage"] = kStorageNames.at(static_cast<size_t>(place.storage));
  }
  if (place.storage != Storage::kPushConstant) json.update(ToJson(place.descriptor));
  if (place.storage == Storage::kPushConstant || place.size != 0) {
    json.update(Json{{"offset", place.offset}, {"size", place.size}});
  }
  return json;
}

Json ToJson(const Reflection::Argument& argument) {
  Json json = {{"ordinal", argument.ordinal},
               {"name", argument.name},
               {"kind", kKindNames.at(static_cast<size_t>(argument.kind))}};
  if (argument.kind == Kind::kLocal) {
    json["length_id"] = argument.length_id;
    json["element_size"] = argument.element_size;
  } else {
    json["place"] = ToJson(argument.place);
  }
  if (const auto& place = argument.channel_order) json["channel_order"] = ToJson(*place);
  if (const auto& place = argument.channel_data_type) json["channel_data_type"] = ToJson(*place);
  if (const auto& place = argument.sampler_mask) json["sampler_mask"] = ToJson(*place);
  return json;
}

Json ToJson(const Reflection::Relocation& relocation) {
  return {{"target", relocation.target}, {"offset", relocation.offset}, {"size", relocation.size}};
}

Json ToJson(const Reflection::LiteralSampler& sampler) {
  return {{"place", ToJson(sampler.descriptor)}, {"mask", sampler.mask}};
}

Json ToJson(const Reflection::Format& format) {
  return {{"id", format.id}, {"text", format.text}, {"argument_sizes", format.argument_sizes}};
}

Json ToJson(const Reflection::Trap& trap) {
  return {{"code", trap.code}, {"message", trap.message}, {"file", trap.file}, {"line", trap.line}};
}

Json ToJson(const Reflection::Kernel& kernel);

template <typename Item>
Json ToJson(const std::vector<Item>& items) {
  Json json = Json::array();
  for (const Item& item : items) json.push_back(ToJson(item));
  return json;
}

Json ToJson(const Reflection::Kernel& kernel) {
  Json json = {{"name", kernel.name}, {"arguments", ToJson(kernel.arguments)}};
  if (kernel.required_size) json["required_size"] = *kernel.required_size;
  return json;
}

Json ToJson(const Reflection::ProgramScope& scope) {
  const std::string_view data(reinterpret_cast<const char*>(scope.data.data()), scope.data.size());
  return {{"place", ToJson(scope.place)},
          {"data", absl::BytesToHexString(data)},
          {"relocations", ToJson(scope.relocations)}};
}

Json ToJson(const Reflection::Printf& printf) {
  return {{"place", ToJson(printf.place)},
          {"buffer_size", printf.buffer_size},
          {"formats", ToJson(printf.formats)}};
}

}  // namespace

std::string ReflectionJson(const Reflection& reflection) {
  Json json = {{"version", kVersion}, {"kernels", ToJson(reflection.kernels)}};
  if (const auto& ids = reflection.workgroup_size_ids) json["workgroup_size_ids"] = *ids;
  if (const auto& ids = reflection.global_offset_ids) json["global_offset_ids"] = *ids;
  if (const auto& id = reflection.work_dimensions_id) json["work_dimensions_id"] = *id;
  if (const auto& id = reflection.subgroup_max_size_id) json["subgroup_max_size_id"] = *id;
  if (reflection.program_scope) json["program_scope"] = ToJson(*reflection.program_scope);
  json["literal_samplers"] = ToJson(reflection.literal_samplers);
  if (reflection.printf) json["printf"] = ToJson(*reflection.printf);
  if (reflection.trap_buffer) json["trap_buffer"] = ToJson(*reflection.trap_buffer);
  json["traps"] = ToJson(reflection.traps);
  json["unread"] = reflection.unread;
  // A module's strings may hold any bytes.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace qptr
