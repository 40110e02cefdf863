// What the command tells its user, on standard error.

#ifndef QPTR_CLI_REPORT_H_
#define QPTR_CLI_REPORT_H_

#include <span>
#include <string>
#include <string_view>

#include "api/qptr.h"
#include "cli/command.h"

namespace qptr::cli {

// `text` with its control characters as \xNN, so that it can neither steer a terminal nor pass for
// a line of qptr's own.
std::string Printable(std::string_view text);

// Lines that start with the diagnostic's source line, or else with the file at `path`.
std::string Format(const Diagnostic& diagnostic, std::string_view path);
std::string Format(std::span<const Diagnostic> diagnostics, std::string_view path);

std::string Format(const Statistics& statistics);

void Print(std::string_view text);

// Reports a mistake on the command line of `subcommand`.
ExitCode BadUsage(std::string_view subcommand, std::string_view message);

}  // namespace qptr::cli

#endif  // QPTR_CLI_REPORT_H_
