// The groups of flags that subcommands share.

#ifndef QPTR_CLI_OPTION_GROUPS_H_
#define QPTR_CLI_OPTION_GROUPS_H_

#include "api/qptr.h"
#include "cli/flags.h"

namespace qptr::cli {

// --interface.
void AddInterfaceFlag(Flags& flags, Options& options);

// --provenance.
void AddProvenanceFlag(Flags& flags, Options& options);

// --pointer-size, --bool-size and --default-layout.
void AddModelFlags(Flags& flags, Options& options);

// --target-env alone, which also gives assembly its version.
void AddEnvironmentFlag(Flags& flags, Options& options);

// --target-env, the layout flags and --pointers.
void AddTargetFlags(Flags& flags, Options& options);

// --max-*, without those that hold only while validation is on.
void AddLimitFlags(Flags& flags, Options& options);

// --skip-validation and its limits. A subcommand without these turns validation off.
void AddValidationFlags(Flags& flags, Options& options);

}  // namespace qptr::cli

#endif  // QPTR_CLI_OPTION_GROUPS_H_
