// tutorial IN        prints the footprint of each entry point
// tutorial IN OUT    legalizes IN with its indices clamped

#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

#include "api/pipeline.h"
#include "tests/released/programs/tutorial/clamp_indices.h"
#include "tests/released/programs/tutorial/footprint.h"

namespace {

int Fail(const std::string& message) {
  std::cerr << "tutorial: " << message << "\n";
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 && argc != 3) return Fail("usage: tutorial IN [OUT]");
  std::ostringstream input;
  if (!(input << std::ifstream(argv[1], std::ios::binary).rdbuf())) return Fail("cannot read IN");

  if (argc == 2) {
    qptr::Pipeline pipeline({});
    if (!pipeline.LoadBytes(input.str()) || !pipeline.Lower()) {
      return Fail(pipeline.diagnostics().front().message);
    }
    std::cout << tutorial::DescribeFootprints(pipeline.module());
    return 0;
  }

  qptr::Pipeline pipeline({}, tutorial::ClampIndices);
  pipeline.LoadBytes(input.str());
  const qptr::Result result = pipeline.Finish();
  if (!result.ok()) return Fail(result.diagnostics.front().message);
  std::ofstream output(argv[2], std::ios::binary);
  output.write(reinterpret_cast<const char*>(result.words.data()), result.words.size() * 4);
  return output.flush() ? 0 : Fail("cannot write OUT");
}
