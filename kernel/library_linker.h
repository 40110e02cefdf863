// Copies functions of the math library, whose source is in library/, into a module.

#ifndef QPTR_KERNEL_LIBRARY_LINKER_H_
#define QPTR_KERNEL_LIBRARY_LINKER_H_

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "qptr/builder.h"
#include "qptr/instruction.h"

namespace qptr::ir::library {

// The library as clang compiled it, for floats of 32 or 64 bits. The build generates this function,
// and sees that the code has no pointers, no imports and no integers but words.
Words CompiledLibrary(uint32_t width);

class Linker {
 public:
  struct Function {
    Id id;
    Id result_type;
  };

  explicit Linker(Builder& builder);
  ~Linker();

  // The function that the library exports as `qptr_NAME`, which it must have.
  Function Need(std::string_view name, uint32_t width);
  // The code of a function that is needed and was not yet taken, or nothing. It is a Kernel's code,
  // and may use those instructions of OpenCL.std that need no function themselves.
  std::vector<Instruction> TakeCode();

 private:
  class Source;

  Builder& builder_;
  std::array<std::unique_ptr<Source>, 2> sources_;  // Each is made when it is first needed.
};

}  // namespace qptr::ir::library

#endif  // QPTR_KERNEL_LIBRARY_LINKER_H_
