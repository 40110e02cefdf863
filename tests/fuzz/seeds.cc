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
#include "tests/fuzz/programs/program_generator.h"
#include "tests/support/case.h"
#include "tests/support/files.h"
#include "tests/support/words.h"

namespace qptr::fuzz {
namespace {

constexpr uint32_t kKernels = 24, kChoicesOfKernel = 200;

// Successive seeds take each interface mode, with validation and without.
uint32_t OptionsInTurn(size_t turn) { return turn % 4 * kRecover; }
static_assert(kSkipValidation == 2 * kRecover);

std::string Binary(std::vector<uint32_t> words, uint32_t options) {
  words[kOptionsWord] = options;
  return test::BytesOf(words);
}

std::string Comment(uint32_t options) { return absl::StrCat("\n", kOptionsComment, options, "\n"); }

void AddLaterForms(const std::string& name, const std::string& binary, uint32_t options,
                   std::vector<Seed>& seeds) {
  Pipeline pipeline(OptionsOf(binary));
  if (!pipeline.LoadBytes(binary) || !pipeline.Lower()) return;
  seeds.push_back({name + ".qptr", ir::PrintModule(pipeline.module()) + Comment(options)});
  if (const Result result = pipeline.Finish(); result.ok()) {
    seeds.push_back({name + ".legal.spv", Binary(result.words, options)});
  }
}

// Few choices make a small program. Each in turn has another kind of call.
absl::Status AddKernel(uint32_t number, std::vector<Seed>& seeds) {
  std::vector<uint8_t> choices = BytesOfSeed(number);
  choices.resize(kChoicesOfKernel);
  const Program program =
      GenerateProgram(choices, {.all = Features().set(kKernel).set(kRecursion + number % 4)});
  Pipeline pipeline(program.options);
  if (!pipeline.LoadBytes(program.assembly))
    return absl::InternalError(pipeline.diagnostics().front().message);
  const std::string name = absl::StrCat("kernel-", number);
  const uint32_t options = BitsFor(program.options);
  const std::string binary = Binary(pipeline.module().input, options);
  seeds.push_back({name + ".spv", binary});
  seeds.push_back({name + ".spvasm", program.assembly + Comment(options)});
  seeds.push_back({name + ".mutant", WithLaunch(binary, program.job)});
  AddLaterForms(name, binary, options, seeds);
  return absl::OkStatus();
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
    seeds.push_back({name + ".spv", binary});
    if (loaded->language == test::Case::Language::kAssembly) {
      seeds.push_back({name + ".spvasm", loaded->source + Comment(options)});
    }
    if (loaded->IsRun() && loaded->refuse.empty()) {
      seeds.push_back({name + ".mutant", WithJob(binary, loaded->source)});
    }
    AddLaterForms(name, binary, options, seeds);
  }
  for (uint32_t number = 0; number < kKernels; ++number) {
    if (absl::Status status = AddKernel(number, seeds); !status.ok()) return status;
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
