// Divides SPIR-V assembly into instructions, and those into tokens, as spirv-as does. Internal.

#ifndef QPTR_IO_ASSEMBLY_TEXT_H_
#define QPTR_IO_ASSEMBLY_TEXT_H_

#include <cstddef>
#include <string_view>
#include <vector>

namespace qptr {

class AssemblyText {
 public:
  // An instruction with more tokens would have more words than SPIR-V allows.
  static constexpr size_t kMostTokens = 0xFFFF + 1;

  explicit AssemblyText(std::string_view text);

  // Gives the tokens of the next instruction as views of the text, or false at its end. Line ends
  // mean nothing: an instruction lasts until an operation or a result starts another. One that
  // is too long is cut off after `kMostTokens` + 1.
  bool Next(std::vector<std::string_view>& tokens);

 private:
  std::string_view Take();
  std::string_view Scan();

  std::string_view text_;
  size_t at_ = 0;
  std::string_view next_, after_next_;  // Empty at the end.
};

}  // namespace qptr

#endif  // QPTR_IO_ASSEMBLY_TEXT_H_
