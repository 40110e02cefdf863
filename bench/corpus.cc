#include "bench/corpus.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "api/pipeline.h"
#include "tests/support/files.h"

namespace qptr::bench {
namespace {

namespace fs = std::filesystem;

Target TargetOf(std::string_view environment, std::string_view flags) {
  const auto has = [&](std::string_view flag) { return absl::StrContains(flags, flag); };
  return {.environment = std::string(environment),
          .relax_block_layout = has("--relax-block-layout"),
          .uniform_buffer_standard_layout = has("--uniform-buffer-standard-layout"),
          .scalar_block_layout = has("--scalar-block-layout"),
          .workgroup_scalar_block_layout = has("--workgroup-scalar-block-layout"),
          .skip_block_layout = has("--skip-block-layout")};
}

absl::StatusOr<std::vector<Sample>> ListManifest(const fs::path& path) {
  const absl::StatusOr<std::string> text = test::ReadFile(path);
  if (!text.ok()) return text.status();
  const std::vector<std::string_view> rows =
      absl::StrSplit(*text, absl::ByAnyChar("\r\n"), absl::SkipEmpty());
  std::vector<Sample> samples;
  for (size_t row = 1; row < rows.size(); ++row) {
    const std::vector<std::string_view> columns = absl::StrSplit(rows[row], '\t');
    if (columns.size() < 3) {
      return absl::InvalidArgumentError(path.string() + " has a row of fewer than three columns");
    }
    samples.push_back(
        {.name = std::string(columns[0]), .target = TargetOf(columns[1], columns[2])});
  }
  return samples;
}

std::vector<Sample> ListFolder(const fs::path& folder) {
  std::vector<Sample> samples;
  std::error_code code;
  for (const fs::path& path : fs::recursive_directory_iterator(folder, code)) {
    if (path.extension() == ".spv" || path.extension() == ".spvasm") {
      samples.push_back({.name = path.lexically_relative(folder).string()});
    }
  }
  std::ranges::sort(samples, {}, &Sample::name);
  return samples;
}

}  // namespace

absl::StatusOr<Corpus> LoadCorpus(const fs::path& folder) {
  const fs::path manifest = folder / "manifest.tsv";
  std::error_code code;
  absl::StatusOr<std::vector<Sample>> listed =
      fs::exists(manifest, code) ? ListManifest(manifest) : ListFolder(folder);
  if (!listed.ok()) return listed.status();

  Corpus corpus;
  for (Sample& sample : *listed) {
    const absl::StatusOr<std::string> bytes = test::ReadFile(folder / sample.name);
    Pipeline reader({.target = sample.target});
    if (!bytes.ok() || !reader.LoadBytes(*bytes) || reader.module().input.empty()) {
      corpus.unread.push_back(sample.name);
      continue;
    }
    sample.words = reader.module().input;
    sample.words[1] = reader.module().version;  // Reading works out that of assembly.
    corpus.samples.push_back(std::move(sample));
  }
  if (corpus.samples.empty()) return absl::NotFoundError(folder.string() + " holds no modules");
  return corpus;
}

}  // namespace qptr::bench
