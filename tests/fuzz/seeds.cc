#include "tests/fuzz/seeds.h"

#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "api/pipeline.h"
#include "bench/corpus.h"
#include "qptr/text.h"
#include "tests/fuzz/mutants.h"
#include "tests/fuzz/option_bits.h"
#include "tests/support/case.h"
#include "tests/support/files.h"
#include "tests/support/words.h"

namespace qptr::fuzz {
namespace {

// Successive seeds take each interface mode, with validation and without.
uint32_t OptionsInTurn(size_t turn) { return turn % 4 * kRecover; }
static_assert(kSkipValidation == 2 * kRecover);

std::string Binary(std::vector<uint32_t> words, uint32_t options) {
  words[kOptionsWord] = options;
  return test::BytesOf(words);
}

}  // namespace

absl::StatusOr<std::vector<Seed>> SeedsFromCases() {
  const auto paths = test::ListDataFiles("tests/cases");
  if (!paths.ok()) return paths.status();
  std::vector<Seed> seeds;
  size_t turn = 0;
  for (const std::filesystem::path& path : *paths) {
    const absl::StatusOr<test::Case> loaded = test::Case::Load(path);
    if (!loaded.ok()) return loaded.status();
    const absl::StatusOr<test::Words> words = loaded->Compile();
    if (!words.ok()) return words.status();

    uint32_t options = OptionsInTurn(turn++);
    for (const std::string& flag : loaded->flags) {
      if (flag == "--scalar-block-layout") options |= kScalarLayout;
      if (flag == "--pointers=untyped") options |= kUntyped;
    }
    const std::string name = path.stem().string();
    const std::string binary = Binary(*words, options);
    const std::string comment = absl::StrCat("\n", kOptionsComment, options, "\n");
    seeds.push_back({name + ".spv", binary});
    if (loaded->language == test::Case::Language::kAssembly) {
      seeds.push_back({name + ".spvasm", loaded->source + comment});
    }
    if (loaded->IsRun() && loaded->refuse.empty()) {
      seeds.push_back({name + ".mutant", WithJob(binary, loaded->source)});
    }

    Pipeline pipeline(OptionsOf(binary));
    if (!pipeline.LoadBytes(binary) || !pipeline.Lower()) continue;
    seeds.push_back({name + ".qptr", ir::PrintModule(pipeline.module()) + comment});
    if (const Result result = pipeline.Finish(); result.ok()) {
      seeds.push_back({name + ".legal.spv", Binary(result.words, options)});
    }
  }
  return seeds;
}

absl::StatusOr<std::vector<Seed>> SeedsFromFolder(const std::filesystem::path& folder) {
  absl::StatusOr<bench::Corpus> corpus = bench::LoadCorpus(folder);
  if (!corpus.ok()) return corpus.status();
  std::vector<Seed> seeds;
  for (bench::Sample& sample : corpus->samples) {
    uint32_t options = OptionsInTurn(seeds.size());
    if (sample.target.scalar_block_layout) options |= kScalarLayout;
    if (sample.target.uniform_buffer_standard_layout) options |= kUniformStandardLayout;
    if (sample.target.relax_block_layout) options |= kRelaxedLayout;
    if (sample.target.workgroup_scalar_block_layout) options |= kWorkgroupScalarLayout;
    if (sample.target.skip_block_layout) options |= kSkipLayout;
    seeds.push_back({absl::StrReplaceAll(sample.name, {{"/", "_"}}) + ".spv",
                     Binary(std::move(sample.words), options)});
  }
  return seeds;
}

}  // namespace qptr::fuzz
