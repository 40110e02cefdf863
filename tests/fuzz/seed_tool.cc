// seed_tool write FOLDER OUT
//   Writes the seeds as files, for libFuzzer.
// seed_tool overwrite|mutate|edit-ir|compare FOLDER OUT [COUNT [RANDOM_SEED]]
//   Changes COUNT copies of the seeds: overwrites words of binaries, makes well-formed changes to
//   them, replaces tokens of IR text, or changes cases and runs them. Each runs in a process of its
//   own, and those that crash, hang or fail the check are saved in OUT.
//
// FOLDER holds modules, or is the word "cases" for the seeds made from tests/cases.

#include <cstdint>
#include <filesystem>
#include <iostream>
#include <system_error>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "tests/fuzz/mutants.h"
#include "tests/fuzz/mutate.h"
#include "tests/fuzz/oracle.h"
#include "tests/fuzz/seeds.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace qptr::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kTimeoutSeconds = 10;

struct Campaign {
  std::string_view name;
  std::string_view ending;  // Of the seeds that it takes.
  std::string (*mutate)(std::string_view, Random&);
  std::string (*check)(std::string_view);
  uint32_t count = 10'000;
  uint32_t random_seed = 0;
};

constexpr Campaign kCampaigns[] = {
    {"overwrite", ".spv", OverwriteWords, CheckAnyInput},
    {"mutate", ".spv", MutateStructure, CheckModule},
    {"edit-ir", ".qptr", ReplaceTokens, CheckAnyInput},
    {"compare", ".mutant", MutateStructure, CheckMutant},
};

absl::Status Run(const Campaign& campaign, std::vector<Seed> seeds, const fs::path& out) {
  std::erase_if(seeds, [&](const Seed& seed) { return !seed.name.ends_with(campaign.ending); });
  if (seeds.empty()) return absl::NotFoundError("there are no seeds of that kind");
  Random random(campaign.random_seed);
  size_t failed = 0;
  for (uint32_t copy = 0; copy < campaign.count; ++copy) {
    const Seed& seed = seeds[random() % seeds.size()];
    const std::string input = campaign.mutate(seed.bytes, random);
    const fs::path path = out / absl::StrCat(campaign.random_seed, "-", copy, "-", seed.name);
    const std::string finding =
        test::CheckInChild([&] { return campaign.check(input); }, kTimeoutSeconds);
    if (finding.empty()) continue;
    std::cerr << path.string() << ": " << finding << '\n';
    ++failed;
    if (absl::Status saved = test::WriteFile(path, input); !saved.ok()) return saved;
  }
  std::cout << campaign.count << " copies of " << seeds.size() << " modules: " << failed
            << " failed\n";
  return failed == 0 ? absl::OkStatus() : absl::UnknownError("see the files in " + out.string());
}

absl::Status Write(const std::vector<Seed>& seeds, const fs::path& out) {
  absl::Status status;
  for (const Seed& seed : seeds) status.Update(test::WriteFile(out / seed.name, seed.bytes));
  return status;
}

int Main(std::vector<std::string> arguments) {
  const size_t given = arguments.size();
  const std::string mode = given >= 3 && given <= 5 ? arguments[0] : "";
  Campaign campaign{};
  for (const Campaign& each : kCampaigns) {
    if (each.name == mode) campaign = each;
  }
  if ((mode != "write" && campaign.name.empty()) ||
      (given > 3 && !absl::SimpleAtoi(arguments[3], &campaign.count)) ||
      (given > 4 && !absl::SimpleAtoi(arguments[4], &campaign.random_seed))) {
    std::cerr << "usage: seed_tool write|overwrite|mutate|edit-ir|compare FOLDER|cases OUT [COUNT "
                 "[RANDOM_SEED]]\n";
    return 2;
  }

  test::EnterUsersFolder();
  const auto seeds = arguments[1] == "cases" ? SeedsFromCases() : SeedsFromFolder(arguments[1]);
  const fs::path out = arguments[2];
  std::error_code code;
  fs::create_directories(out, code);
  absl::Status status = seeds.status();
  if (status.ok()) status = mode == "write" ? Write(*seeds, out) : Run(campaign, *seeds, out);
  if (!status.ok()) std::cerr << "seed_tool: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace qptr::fuzz

int main(int argc, char** argv) { return qptr::fuzz::Main({argv + 1, argv + argc}); }
