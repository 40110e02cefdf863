// Legalizes a module through the C++ API: legalize IN OUT.

#include <qptr/qptr.h>

#include <fstream>
#include <iostream>
#include <sstream>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: legalize IN OUT\n";
    return 2;
  }
  std::ifstream input(argv[1], std::ios::binary);
  if (!input) {
    std::cerr << "cannot read " << argv[1] << "\n";
    return 1;
  }
  std::ostringstream bytes;
  bytes << input.rdbuf();

  qptr::Options options;
  options.target.environment = "vulkan1.2";
  const qptr::Result result = qptr::LegalizeBytes(bytes.str(), options);
  for (const qptr::Diagnostic& diagnostic : result.diagnostics) {
    std::cerr << diagnostic.message << "\n  " << diagnostic.instruction << "\n";
  }
  if (!result.ok()) return 1;

  std::ofstream output(argv[2], std::ios::binary);
  output.write(reinterpret_cast<const char*>(result.words.data()),
               static_cast<std::streamsize>(result.words.size() * sizeof(uint32_t)));
  if (!output.flush()) {
    std::cerr << "cannot write " << argv[2] << "\n";
    return 1;
  }
  return 0;
}
