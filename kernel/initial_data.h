// Works out the bytes that the program-scope variables start with. Internal.

#ifndef QPTR_KERNEL_INITIAL_DATA_H_
#define QPTR_KERNEL_INITIAL_DATA_H_

#include <cstdint>
#include <string>
#include <vector>

#include "qptr/diagnostic.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Where a variable lies. All buffers are the same memory.
struct ProgramScopePlace {
  Id buffer = 0;
  uint32_t offset = 0;
};

struct InitialData {
  std::string bytes;
  std::vector<Instruction> pointers;  // A qptr.holds for each among the bytes.
};

InitialData WriteInitialData(Module& module, Shapes& shapes, const IdMap<ProgramScopePlace>& places,
                             int64_t size, Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_INITIAL_DATA_H_
