// Audits pairs of files: audit_files INPUT OUTPUT [INPUT OUTPUT]...

#include <iostream>
#include <string>

#include "tests/support/audit.h"
#include "tests/support/files.h"
#include "tests/support/words.h"

int main(int argc, char** argv) {
  if (argc < 3 || argc % 2 == 0) {
    std::cerr << "usage: audit_files INPUT OUTPUT.spv [INPUT OUTPUT.spv]...\n";
    return 2;
  }
  qptr::test::EnterUsersFolder();
  int status = 0;
  for (int at = 1; at < argc; at += 2) {
    const auto input = qptr::test::ReadFile(argv[at]);
    const auto output = qptr::test::ReadFile(argv[at + 1]);
    // The files do not say whether untyped pointers were asked for.
    const std::string findings = input.ok() && output.ok()
                                     ? qptr::test::Audit(*input, qptr::test::WordsOf(*output),
                                                         {.pointers = qptr::Pointers::kUntyped})
                                     : "a file cannot be read\n";
    if (findings.empty()) continue;
    std::cout << argv[at] << ":\n" << findings;
    status = 1;
  }
  return status;
}
