// Generated loose programs and Kernels: the output is valid and computes the same, and so does its
// own output.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "interpret/job_json.h"
#include "tests/fuzz/programs/check.h"
#include "tests/fuzz/programs/program_generator.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const qptr::fuzz::Program program =
      qptr::fuzz::GenerateProgram({data, size}, qptr::fuzz::MenuOfInput({data, size}));
  const std::string failure = qptr::fuzz::Check(program);
  if (failure.empty()) return 0;
  std::fprintf(stderr, "%s\n%s", qptr::fuzz::Describe(program, failure, "program").c_str(),
               qptr::interpret::PrintJob(program.job).c_str());
  std::abort();
}
