#include "examples/host/image.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "examples/host/status.h"

namespace qptr::host {
namespace {

using Kind = Reflection::Kind;

struct Form {
  std::string_view name;
  VkImageViewType view_type;
  size_t dimensions;
  bool has_layers;
};
constexpr Form kForms[] = {
    {"1d", VK_IMAGE_VIEW_TYPE_1D, 1, false},
    {"2d", VK_IMAGE_VIEW_TYPE_2D, 2, false},
    {"3d", VK_IMAGE_VIEW_TYPE_3D, 3, false},
    {"1d_array", VK_IMAGE_VIEW_TYPE_1D_ARRAY, 1, true},
    {"2d_array", VK_IMAGE_VIEW_TYPE_2D_ARRAY, 2, true},
    {"1d_buffer", VK_IMAGE_VIEW_TYPE_1D, 1, false},
};

struct ChannelOrder {
  std::string_view name;
  uint32_t constant;
};
constexpr std::array<ChannelOrder, 3> kOrders = {{{"r", 0x10B0}, {"rg", 0x10B2}, {"rgba", 0x10B5}}};

struct ChannelType {
  std::string_view name;
  uint32_t constant;
  std::array<VkFormat, kOrders.size()> formats;
};
#define FORMATS(bits, kind)                                         \
  {VK_FORMAT_R##bits##_##kind, VK_FORMAT_R##bits##G##bits##_##kind, \
   VK_FORMAT_R##bits##G##bits##B##bits##A##bits##_##kind}
constexpr ChannelType kChannelTypes[] = {
    {"i8_norm", 0x10D0, FORMATS(8, SNORM)}, {"i16_norm", 0x10D1, FORMATS(16, SNORM)},
    {"u8_norm", 0x10D2, FORMATS(8, UNORM)}, {"u16_norm", 0x10D3, FORMATS(16, UNORM)},
    {"i8", 0x10D7, FORMATS(8, SINT)},       {"i16", 0x10D8, FORMATS(16, SINT)},
    {"i32", 0x10D9, FORMATS(32, SINT)},     {"u8", 0x10DA, FORMATS(8, UINT)},
    {"u16", 0x10DB, FORMATS(16, UINT)},     {"u32", 0x10DC, FORMATS(32, UINT)},
    {"f16", 0x10DD, FORMATS(16, SFLOAT)},   {"f32", 0x10DE, FORMATS(32, SFLOAT)},
};
#undef FORMATS

constexpr uint32_t kNormalized = 1, kAddressing = 0xE, kNearest = 0x10, kLinear = 0x20;
struct Addressing {
  std::string_view name;
  uint32_t bits;
  VkSamplerAddressMode mode;
};
constexpr Addressing kAddressings[] = {
    {"none", 0, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE},
    {"clamp_to_edge", 2, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE},
    {"clamp", 4, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER},
    {"repeat", 6, VK_SAMPLER_ADDRESS_MODE_REPEAT},
    {"mirrored_repeat", 8, VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT},
};

// Null if the table has no such row.
template <typename Table, typename Key, typename Field>
const auto* Find(const Table& table, const Key& key, Field field) {
  const auto found = std::ranges::find(table, key, field);
  return found == std::end(table) ? nullptr : &*found;
}

void WriteWord(const std::optional<Reflection::Place>& place, uint32_t word, Dispatch& dispatch) {
  if (place) dispatch.Write(*place, {reinterpret_cast<const uint8_t*>(&word), sizeof word});
}

absl::StatusOr<Resource> ViewBuffer(const Device& device, const Image& image, bool is_storage,
                                    Owner& owner) {
  const VkBufferViewCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                       .buffer = image.texels.handle,
                                       .format = image.format,
                                       .range = image.texels.bytes.size()};
  Resource resource = {.type = is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER
                                          : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER};
  HOST_TRY_VULKAN(vkCreateBufferView, device.handle(), &info, nullptr, &resource.texels);
  owner.Own(device.handle(), resource.texels, vkDestroyBufferView);
  return resource;
}

absl::StatusOr<VkImage> NewImage(const Device& device, const Image& image, bool is_storage,
                                 Owner& owner) {
  const size_t dimensions = Find(kForms, image.view_type, &Form::view_type)->dimensions;
  const VkPhysicalDeviceLimits& limits = device.limits();
  const uint32_t largest[] = {limits.maxImageDimension1D, limits.maxImageDimension2D,
                              limits.maxImageDimension3D};
  if (std::ranges::max(image.extent) > largest[dimensions - 1] ||
      image.layers > limits.maxImageArrayLayers) {
    return Error("the device takes no image so large");
  }
  const VkImageUsageFlags usage =
      is_storage ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT;
  const VkImageCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .imageType = static_cast<VkImageType>(VK_IMAGE_TYPE_1D + dimensions - 1),
      .format = image.format,
      .extent = {image.extent[0], image.extent[1], image.extent[2]},
      .mipLevels = 1,
      .arrayLayers = image.layers,
      .samples = VK_SAMPLE_COUNT_1_BIT,
      .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  VkImage handle = VK_NULL_HANDLE;
  HOST_TRY_VULKAN(vkCreateImage, device.handle(), &info, nullptr, &handle);
  owner.Own(device.handle(), handle, vkDestroyImage);
  VkMemoryRequirements requirements;
  vkGetImageMemoryRequirements(device.handle(), handle, &requirements);
  const absl::StatusOr<VkDeviceMemory> memory = device.Allocate(requirements, 0, owner);
  HOST_TRY(memory.status());
  HOST_TRY_VULKAN(vkBindImageMemory, device.handle(), handle, *memory, 0);
  return handle;
}

absl::StatusOr<Resource> CopyToImage(const Device& device, const Image& image, bool is_storage,
                                     Dispatch& dispatch) {
  const absl::StatusOr<VkImage> made = NewImage(device, image, is_storage, dispatch.owner());
  HOST_TRY(made.status());
  const VkImageSubresourceRange whole = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, image.layers};
  const VkBufferImageCopy copy = {
      .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, image.layers},
      .imageExtent = {image.extent[0], image.extent[1], image.extent[2]}};
  HOST_TRY(device.Submit([&](VkCommandBuffer commands) {
    const VkImageMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                          .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .image = *made,
                                          .subresourceRange = whole};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 0, nullptr, 1, &barrier);
    vkCmdCopyBufferToImage(commands, image.texels.handle, *made, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
  }));
  if (is_storage) {
    dispatch.Afterwards([copy, from = *made, to = image.texels.handle](VkCommandBuffer commands) {
      vkCmdCopyImageToBuffer(commands, from, VK_IMAGE_LAYOUT_GENERAL, to, 1, &copy);
    });
  }
  const VkImageViewCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                      .image = *made,
                                      .viewType = image.view_type,
                                      .format = image.format,
                                      .subresourceRange = whole};
  Resource resource = {
      .type = is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
      .image = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL}};
  HOST_TRY_VULKAN(vkCreateImageView, device.handle(), &info, nullptr, &resource.image.imageView);
  dispatch.owner().Own(device.handle(), resource.image.imageView, vkDestroyImageView);
  return resource;
}

}  // namespace

bool Image::IsForm(std::string_view word) { return Find(kForms, word, &Form::name) != nullptr; }

absl::StatusOr<Image> Image::Parse(std::string_view form_name, std::string_view size,
                                   std::string_view channels, NumberType type, Buffer texels) {
  const bool is_normalized = absl::ConsumeSuffix(&channels, "_norm");
  const std::string type_name = absl::StrCat(std::string(1, static_cast<char>(type.kind)),
                                             8 * type.size, is_normalized ? "_norm" : "");
  const Form* form = Find(kForms, form_name, &Form::name);
  const ChannelOrder* order = Find(kOrders, channels, &ChannelOrder::name);
  const ChannelType* channel = Find(kChannelTypes, type_name, &ChannelType::name);
  if (form == nullptr || order == nullptr || channel == nullptr)
    return Error(
        "an image has the channels r, rg or rgba, of 8 to 32 bits, or of 8 or 16 with _norm");
  Image image = {.texels = texels,
                 .view_type = form->view_type,
                 .is_buffer = form_name == "1d_buffer",
                 .format = channel->formats[order - kOrders.data()],
                 .channel_order = order->constant,
                 .channel_data_type = channel->constant};
  const std::vector<std::string_view> lengths = absl::StrSplit(size, 'x');
  if (lengths.size() != form->dimensions + (form->has_layers ? 1 : 0))
    return Error("'", size, "' is no size of a ", form_name, " image");
  double bytes = static_cast<double>(type.size * channels.size());
  for (size_t axis = 0; axis < lengths.size(); ++axis) {
    uint32_t& length = axis < form->dimensions ? image.extent[axis] : image.layers;
    if (!absl::SimpleAtoi(lengths[axis], &length) || length == 0)
      return Error("'", size, "' is no size such as 4x2");
    bytes *= length;
  }
  if (bytes != static_cast<double>(texels.bytes.size()))
    return Error("the image has ", bytes, " bytes, and its buffer ", texels.bytes.size());
  return image;
}

absl::StatusOr<Sampler> Sampler::Parse(std::string_view list) {
  Sampler sampler = {kNearest};
  for (const std::string_view word : absl::StrSplit(list, ',')) {
    if (const Addressing* addressing = Find(kAddressings, word, &Addressing::name)) {
      sampler.mask = (sampler.mask & ~kAddressing) | addressing->bits;
    } else if (word == "normalized") {
      sampler.mask |= kNormalized;
    } else if (word == "linear") {
      sampler.mask = (sampler.mask & ~kNearest) | kLinear;
    } else if (word != "nearest") {
      return Error("a sampler is not '", word, "'");
    }
  }
  return sampler;
}

absl::Status SetImage(const Device& device, const Reflection::Argument& wanted, const Image& image,
                      Dispatch& dispatch) {
  const bool is_storage =
      wanted.kind == Kind::kStorageImage || wanted.kind == Kind::kStorageTexelBuffer;
  const bool is_buffer =
      wanted.kind == Kind::kUniformTexelBuffer || wanted.kind == Kind::kStorageTexelBuffer;
  if (is_buffer != image.is_buffer) return Error("it takes ", is_buffer ? "a" : "no", " 1d_buffer");
  const absl::StatusOr<Resource> resource =
      is_buffer ? ViewBuffer(device, image, is_storage, dispatch.owner())
                : CopyToImage(device, image, is_storage, dispatch);
  HOST_TRY(resource.status());
  dispatch.Bind(wanted.place.descriptor, *resource);
  WriteWord(wanted.channel_order, image.channel_order, dispatch);
  WriteWord(wanted.channel_data_type, image.channel_data_type, dispatch);
  return absl::OkStatus();
}

absl::Status SetSampler(const Device& device, const Reflection::Argument& wanted, Sampler sampler,
                        Dispatch& dispatch) {
  WriteWord(wanted.sampler_mask, sampler.mask, dispatch);
  // A shader that asks for the mask normalizes its coordinates itself.
  if (wanted.sampler_mask) sampler.mask |= kNormalized;
  return BindSampler(device, wanted.place.descriptor, sampler, dispatch);
}

absl::Status BindSampler(const Device& device, Descriptor descriptor, Sampler sampler,
                         Dispatch& dispatch) {
  const Addressing* addressing = Find(kAddressings, sampler.mask & kAddressing, &Addressing::bits);
  const bool is_normalized = (sampler.mask & kNormalized) != 0;
  if (addressing == nullptr || (!is_normalized && addressing->name.ends_with("repeat")))
    return Error("a sampler may clamp, or repeat if it is normalized");
  const VkFilter filter = (sampler.mask & kLinear) != 0 ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
  const VkSamplerCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                    .magFilter = filter,
                                    .minFilter = filter,
                                    .addressModeU = addressing->mode,
                                    .addressModeV = addressing->mode,
                                    .addressModeW = addressing->mode,
                                    .borderColor = VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK,
                                    .unnormalizedCoordinates = is_normalized ? VK_FALSE : VK_TRUE};
  Resource resource = {.type = VK_DESCRIPTOR_TYPE_SAMPLER};
  HOST_TRY_VULKAN(vkCreateSampler, device.handle(), &info, nullptr, &resource.image.sampler);
  dispatch.owner().Own(device.handle(), resource.image.sampler, vkDestroySampler);
  dispatch.Bind(descriptor, resource);
  return absl::OkStatus();
}

}  // namespace qptr::host
