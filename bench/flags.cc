#include "bench/flags.h"

#include <iostream>

#include "CLI/CLI.hpp"

namespace qptr::bench {
namespace {

void Declare(CLI::App& app, Flags& flags) {
  app.name("bench");
  app.description("Measures qptr beside its baselines, and prints the ratios at the end.");
  app.add_option("FOLDER", flags.modules, "The modules for modules/, growth/ and batch/.");
  CLI::Option* kernels =
      app.add_option("--kernels", flags.kernels, "The folder of Kernel modules for conversion/.");
  app.add_option("--llvm-spirv", flags.translator, "The translator's path, for conversion/command.")
      ->check(CLI::ExistingFile)
      ->needs(kernels);
  app.add_option("--write-shapes", flags.write_shapes,
                 "Write the generated modules to this folder, and measure nothing.");
}

}  // namespace

std::optional<int> ParseFlags(int argc, char** argv, Flags& flags) {
  CLI::App app;
  Declare(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return std::nullopt;
}

void PrintFlagsHelp() {
  CLI::App app;
  Flags flags;
  Declare(app, flags);
  std::cout << app.help() << '\n';
}

}  // namespace qptr::bench
