#include "api/qptr.h"

#include "api/describe.h"
#include "api/pipeline.h"

namespace qptr {

Result Legalize(std::span<const uint32_t> words, const Options& options) {
  Pipeline pipeline(options);
  pipeline.Load(words);
  return pipeline.Finish();
}

Result LegalizeBytes(std::string_view bytes, const Options& options) {
  Pipeline pipeline(options);
  pipeline.LoadBytes(bytes);
  return pipeline.Finish();
}

std::optional<Reflection> Reflect(std::span<const uint32_t> words) {
  Pipeline pipeline({});
  if (!pipeline.Load(words)) return std::nullopt;
  return DescribeModule(pipeline.module());
}

const char* Version() { return QPTR_VERSION; }

}  // namespace qptr
