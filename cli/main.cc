#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <system_error>

#include "absl/strings/match.h"
#include "api/qptr.h"
#include "cli/command.h"
#include "cli/flags.h"
#include "cli/report.h"

namespace qptr::cli {
namespace {

struct Subcommand {
  std::string name;
  std::string summary;
  std::unique_ptr<Command> command;
};

// `bazel run` starts a program in its runfiles, and says where the user was. Whatever that program
// starts inherits the variable, so alone it does not mean that qptr was run so.
const char* FolderOfBazelRun() {
  std::error_code ignored;
  const bool is_in_runfiles =
      absl::StrContains(std::filesystem::current_path(ignored).native(), "/qptr.runfiles/");
  return is_in_runfiles ? std::getenv("BUILD_WORKING_DIRECTORY") : nullptr;
}

int Main(int argc, const char* const* argv) {
  const Subcommand subcommands[] = {
      {"legalize", "Make a valid module of a valid or loose one", MakeLegalizeCommand()},
      {"lower", "Write a module's quasi-pointer IR as text", MakeLowerCommand()},
      {"lift", "Make a valid module of the text that `lower` writes", MakeLiftCommand()},
      {"opt", "Run some of the passes, and write the IR as text", MakeOptCommand()},
      {"analyze", "Report layouts and pointers, and the reasons for them", MakeAnalyzeCommand()},
      {"run", "Interpret a compute shader, and print its buffers afterwards", MakeRunCommand()},
      {"compare", "Interpret two compute shaders, and show where they differ",
       MakeCompareCommand()},
      {"evaluate", "Measure each model of provenance against traced runs", MakeEvaluateCommand()},
      {"trap", "Give the message and source line of a trap's code", MakeTrapCommand()},
  };
  CommandLine line("qptr makes valid SPIR-V of modules that use pointers as C does.",
                   std::string("qptr ") + Version());
  for (const Subcommand& subcommand : subcommands) {
    Flags flags = line.AddSubcommand(subcommand.name, subcommand.summary);
    subcommand.command->Declare(flags);
  }
  if (const std::optional<int> code = line.Parse(argc, argv)) return *code;

  if (const char* user_folder = FolderOfBazelRun(); user_folder && chdir(user_folder) != 0) {
    Print(Format({.message = "cannot enter the working directory"}, user_folder));
    return kFailure;
  }
  // A closed pipe or a limit on file size is a failed write, to report and clean up after.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  for (const Subcommand& subcommand : subcommands) {
    if (line.Chose(subcommand.name)) return subcommand.command->Run();
  }
  return kBadUsage;
}

}  // namespace
}  // namespace qptr::cli

int main(int argc, char** argv) { return qptr::cli::Main(argc, argv); }
