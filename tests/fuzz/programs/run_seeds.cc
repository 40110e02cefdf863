// run_seeds FOLDER FIRST LAST [FLAGS]    checks the programs of the seeds from FIRST to LAST
// run_seeds FOLDER FILE [FLAGS]          checks the program of an input that libFuzzer saved
//
//   --features=A,B    programs have no features but these
//   --with=A,B        every program has these
//   --provenance=A,B  the seeds take these models in turn; "all" names every one
//   --command=PATH    legalizes with this qptr command
//   --whole           does not reduce
//
// Reduces the first program that fails in each way, and saves it in FOLDER with its job.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/models.h"
#include "interpret/job_json.h"
#include "tests/fuzz/programs/check.h"
#include "tests/fuzz/programs/program_generator.h"
#include "tests/fuzz/programs/reduce.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace qptr::fuzz {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr unsigned kSecondsToHang = 60;
constexpr uint32_t kTwiceEvery = 8;  // Seeds, since the second round takes as long as the first.

// The first line of a failure, without the words that name one program's ids and numbers.
std::string KindOf(const std::string& failure) {
  std::string kind;
  for (const std::string_view word : absl::StrSplit(failure.substr(0, failure.find('\n')), ' ')) {
    if (std::ranges::none_of(
            word, [](char c) { return c == '%' || c == '(' || absl::ascii_isdigit(c); })) {
      absl::StrAppend(&kind, word, " ");
    }
  }
  return kind;
}

// Lies in memory that a child process shares, so that it outlasts a crash.
struct Progress {
  uint64_t seed = 0;
  Totals totals;
};

class Runner {
 public:
  // Takes the flags out of `arguments`. False if one is wrong.
  bool Configure(std::vector<std::string>& arguments) {
    for (; !arguments.empty() && arguments.back().starts_with("--"); arguments.pop_back()) {
      std::string_view flag = arguments.back();
      if (flag == "--whole") {
        reduces_ = false;
      } else if (absl::ConsumePrefix(&flag, "--command=")) {
        command_ = flag;
      } else if (absl::ConsumePrefix(&flag, "--provenance=")) {
        if (!ChooseModels(flag)) return false;
      } else if (absl::ConsumePrefix(&flag, "--with=")) {
        if (!ChooseFeatures(flag, menu_.all)) return false;
      } else if (!absl::ConsumePrefix(&flag, "--features=") || !ChooseFeatures(flag, menu_.some)) {
        return false;
      }
    }
    if (!arguments.empty()) folder_ = arguments.front();
    return true;
  }

  // One child process goes on until a program fails, and the next takes over after that one.
  int Run(uint64_t first, uint64_t last, const std::function<Bytes(uint64_t)>& bytes_of) {
    void* shared =
        mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) return 1;
    auto& [seed, totals] = *new (shared) Progress{.seed = first};
    const auto checking = [&](Totals* counted) {
      return Checking{seed % kTwiceEvery == 0, command_, counted};
    };
    const auto until_failure = [&] {
      for (; seed <= last; ++seed) {
        alarm(kSecondsToHang);
        std::string failure =
            Check(GenerateProgram(bytes_of(seed), MenuOf(seed)), checking(&totals));
        if (!failure.empty()) return failure;
      }
      return std::string();
    };
    for (; seed <= last; ++seed) {
      const std::string failure = test::CheckInChild(until_failure, kSecondsToHang);
      if (failure.empty()) break;
      if (kinds_[KindOf(failure)]++ != 0) continue;
      const std::string name = absl::StrCat("seed-", seed);
      std::cout << name << ": " << KindOf(failure) << '\n' << std::flush;
      Save(name, bytes_of(seed), MenuOf(seed), KindOf(failure), checking(nullptr));
    }
    return Finish(last - first + 1, totals);
  }

  int RunInput(const Bytes& bytes) {
    menu_ = MenuOfInput(bytes, menu_);
    return Run(0, 0, [&](uint64_t) { return bytes; });
  }

 private:
  static bool ChooseFeatures(std::string_view names, Features& features) {
    features.reset();
    for (const std::string_view name : absl::StrSplit(names, ',', absl::SkipEmpty())) {
      const auto* found = std::ranges::find(kFeatureNames, name);
      if (found == kFeatureNames.end()) return false;
      features.set(found - kFeatureNames.begin());
    }
    return true;
  }

  bool ChooseModels(std::string_view names) {
    for (const std::string_view name : absl::StrSplit(names, ',')) {
      const size_t before = models_.size();
      for (const NamedProvenanceModel& known : kProvenanceModels) {
        if (name == "all" || name == known.name) models_.push_back(known.model);
      }
      if (models_.size() == before) return false;
    }
    return true;
  }

  // Whole runs of seeds take one, so that each model has its share of second rounds.
  Menu MenuOf(uint64_t seed) const {
    Menu menu = menu_;
    if (!models_.empty()) menu.provenance = models_[seed / kTwiceEvery % models_.size()];
    return menu;
  }

  void Save(const std::string& name, const Bytes& bytes, const Menu& menu, const std::string& kind,
            const Checking& checking) const {
    const auto check = [&](const Program& program) {
      return test::CheckInChild([&] { return Check(program, checking); }, kSecondsToHang);
    };
    const auto fails = [&](const Program& program) { return KindOf(check(program)) == kind; };
    const Program program = reduces_ ? Reduce(bytes, menu, fails) : GenerateProgram(bytes, menu);
    std::error_code ignored;  // Writing will report it.
    std::filesystem::create_directories(folder_, ignored);
    absl::Status status =
        test::WriteFile(folder_ / (name + ".spvasm"), Describe(program, check(program), name));
    status.Update(test::WriteFile(folder_ / (name + ".json"), interpret::PrintJob(program.job)));
    if (!status.ok()) std::cerr << status.message() << '\n';
  }

  int Finish(uint64_t programs, const Totals& totals) const {
    uint64_t failures = 0;
    for (const auto& [kind, count] : kinds_) {
      std::cout << count << " times " << kind << '\n';
      failures += count;
    }
    std::cout << totals.entry_points << " entry points evaluated, " << totals.trapped
              << " of them trapped, " << totals.pointers << " pointers held against their facts\n"
              << totals.outputs << " outputs and " << totals.second_outputs
              << " second outputs run, " << totals.too_narrow
              << " programs refused for 4-byte pointers, " << totals.fell_back
              << " outputs made under inclusion instead\n"
              << totals.strays << " stray accesses caught, " << totals.unseen
              << " behind addresses\n"
              << failures << " of " << programs << " programs failed\n";
    return failures == 0 ? 0 : 1;
  }

  std::filesystem::path folder_;
  Menu menu_;
  std::vector<ProvenanceModel> models_;
  std::string command_;
  bool reduces_ = true;
  std::map<std::string, uint64_t> kinds_;
};

int Main(std::vector<std::string> arguments) {
  test::EnterUsersFolder();
  Runner runner;
  const bool is_configured = runner.Configure(arguments);
  uint32_t first = 0, last = 0;
  if (is_configured && arguments.size() == 3 && absl::SimpleAtoi(arguments[1], &first) &&
      absl::SimpleAtoi(arguments[2], &last) && first <= last) {
    return runner.Run(first, last, BytesOfSeed);
  }
  if (!is_configured || arguments.size() != 2) {
    std::cerr << "usage: run_seeds FOLDER (FIRST LAST | FILE) [--features=A,B] [--with=A,B] "
                 "[--provenance=A,B] [--command=PATH] [--whole]\nfeatures: "
              << absl::StrJoin(kFeatureNames, ",") << '\n';
    return 2;
  }
  const absl::StatusOr<std::string> input = test::ReadFile(arguments[1]);
  if (!input.ok()) {
    std::cerr << input.status().message() << '\n';
    return 1;
  }
  return runner.RunInput(Bytes(input->begin(), input->end()));
}

}  // namespace
}  // namespace qptr::fuzz

int main(int argc, char** argv) { return qptr::fuzz::Main({argv + 1, argv + argc}); }
