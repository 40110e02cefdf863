#include "api/qptr.h"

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

const char* Version() { return QPTR_VERSION; }

}  // namespace qptr
