// write_inputs FOLDER
//
// Writes the inputs of the limits test as assembly, to measure the command on them.

#include <filesystem>
#include <iostream>
#include <system_error>

#include "tests/limits/inputs.h"
#include "tests/support/files.h"

int main(int argc, char** argv) {
  namespace fs = std::filesystem;
  if (argc != 2) {
    std::cerr << "usage: write_inputs FOLDER\n";
    return 2;
  }
  qptr::test::EnterUsersFolder();
  const fs::path folder = argv[1];
  std::error_code code;
  fs::create_directories(folder, code);
  absl::Status status;
  for (const qptr::test::ExtremeInput& input : qptr::test::ExtremeInputs()) {
    status.Update(
        qptr::test::WriteFile(folder / (input.name + ".spvasm"), input.generate(input.size)));
  }
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
