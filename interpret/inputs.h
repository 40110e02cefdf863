// Seeded jobs for a shader, with valid addresses where the analysis finds pointers.

#ifndef QPTR_INTERPRET_INPUTS_H_
#define QPTR_INTERPRET_INPUTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "interpret/job.h"
#include "legalize/legalize.h"
#include "qptr/module.h"

namespace qptr::interpret {

class InputMaker {
 public:
  // Analyzing changes `module`, which has to outlive this. Lower it with Interface::kRecover, so
  // that the integers that it uses as addresses are found too.
  explicit InputMaker(ir::Module& module);

  // Makes the jobs large enough for the buffers that another lowered module declares.
  void Cover(const ir::Module& module);

  Job Make(uint32_t seed);

 private:
  struct Need {
    Buffer::Kind kind = Buffer::kUniform;
    size_t size = 0;
    size_t elements = 1;
    std::vector<const ir::Shape*> views;
  };

  Need& NeedOf(const ir::Module& module, ir::Id variable);

  uint32_t address_size_;
  ir::Legalized legalized_;
  std::map<std::optional<Binding>, Need> needs_;  // Push constants have no binding.
};

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_INPUTS_H_
