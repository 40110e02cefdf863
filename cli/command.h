// What a subcommand is. To add one, give it a file, declare it below and list it in main.cc.

#ifndef QPTR_CLI_COMMAND_H_
#define QPTR_CLI_COMMAND_H_

#include <memory>

#include "cli/flags.h"

namespace qptr::cli {

enum ExitCode : int { kSuccess = 0, kFailure = 1, kBadUsage = 2 };

class Command {
 public:
  virtual ~Command() = default;

  // Binds the arguments to members, which are set by the time of Run.
  virtual void Declare(Flags& flags) = 0;
  virtual ExitCode Run() = 0;
};

std::unique_ptr<Command> MakeLegalizeCommand();
std::unique_ptr<Command> MakeLowerCommand();
std::unique_ptr<Command> MakeLiftCommand();
std::unique_ptr<Command> MakeOptCommand();
std::unique_ptr<Command> MakeRunCommand();
std::unique_ptr<Command> MakeCompareCommand();
std::unique_ptr<Command> MakeEvaluateCommand();
std::unique_ptr<Command> MakeAnalyzeCommand();
std::unique_ptr<Command> MakeTrapCommand();

}  // namespace qptr::cli

#endif  // QPTR_CLI_COMMAND_H_
