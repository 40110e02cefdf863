// Loads a folder of modules.

#ifndef QPTR_BENCH_CORPUS_H_
#define QPTR_BENCH_CORPUS_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/qptr.h"

namespace qptr::bench {

struct Sample {
  std::string name;  // Its path in the folder.
  std::vector<uint32_t> words;
  Target target;
};

struct Corpus {
  std::vector<Sample> samples;
  std::vector<std::string> unread;  // The names of the files that qptr cannot read.
};

// Takes the rows of the folder's manifest.tsv, whose columns after a heading are a path, an
// environment and spirv-val's layout flags. Without one, takes every .spv and .spvasm file under
// the folder, and names no environment.
absl::StatusOr<Corpus> LoadCorpus(const std::filesystem::path& folder);

}  // namespace qptr::bench

#endif  // QPTR_BENCH_CORPUS_H_
