// A Kernel's image and sampler arguments and literal samplers, and their Vulkan forms. Internal.

#ifndef QPTR_KERNEL_IMAGE_SOURCES_H_
#define QPTR_KERNEL_IMAGE_SOURCES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "kernel/image_parameters.h"
#include "kernel/reflector.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"

namespace qptr::ir {

// OpenCL's encoding of a sampler, which clspv's hosts read.
inline constexpr uint32_t kNormalizedSampler = 1, kNearestSampler = 0x10, kLinearSampler = 0x20;
// An image's number and a sampler's are joined into that of a sampled image.
inline constexpr uint32_t kImageBits = 0xFFFF;

enum class Texels : uint8_t { kFloat, kUnsigned, kSigned };

struct ImageSource {
  // What a kernel is given, and where other functions find it.
  struct Input {
    Id parameter = 0;
    Id variable = 0;
  };

  bool IsImage() const { return type.op == Op::TypeImage; }
  bool IsSampled() const;

  Id value = 0;  // The global that stands for it in the code.
  uint32_t number = 0;
  Instruction type = {};  // As the Kernel has it.
  std::optional<uint32_t> literal = {};
  Id kernel = 0;
  Id parameter = 0;
  uint32_t ordinal = 0;

  std::vector<Texels> texels = {};  // What the image is read or written as.
  bool is_rescaled = false;         // A sampler that is bound as a normalized one in any case.
  std::map<std::pair<ImageParameter::Kind, Texels>, Input> inputs = {};
};

class ImageSources {
 public:
  // Puts a global in place of each use of an argument.
  ImageSources(Builder& builder, Reporter& reporter);

  std::vector<ImageSource>& all() { return sources_; }

  // The function whose code is being emitted, or 0 for a generated one.
  void Enter(Id function) { function_ = function; }
  Id Image(ImageSource& image, Texels texels);
  Id Sampler(ImageSource& sampler, bool is_normalized);
  Id Fact(ImageSource& source, ImageParameter::Kind kind);
  Id SampledType(Texels texels);

  // Gives the kernels' parameters their Vulkan types, and adds those that the code has asked for.
  void DeclareParameters();

 private:
  ImageSource& Add(Id value);
  Id ImageType(const ImageSource& image, Texels texels);
  Id SamplerType() { return builder_.Global(Op::TypeSampler, 0, {}); }
  ImageSource::Input& Own(ImageSource& source);
  ImageSource::Input& Need(ImageSource& source, ImageParameter::Kind kind, Texels texels);
  Id Read(const ImageSource& source, ImageSource::Input& input);

  Builder& builder_;
  Module& module_;
  Reflector reflector_;
  std::vector<ImageSource> sources_;
  uint32_t images_ = 0, samplers_ = 0;
  std::map<uint32_t, Id> literals_;  // The variable for each mask.
  Id function_ = 0;
};

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_IMAGE_SOURCES_H_
