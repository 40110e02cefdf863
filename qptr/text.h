// The text form of the IR, which docs/ir.md describes.

#ifndef QPTR_QPTR_TEXT_H_
#define QPTR_QPTR_TEXT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "qptr/diagnostic.h"
#include "qptr/id_names.h"
#include "qptr/module.h"

namespace qptr::ir {

// The first line of a text starts with these two.
inline constexpr std::string_view kTextKeyword = "qptr.ir";
inline constexpr uint32_t kTextVersion = 1;
// In the order of DefaultLayout.
inline constexpr std::string_view kTextLayouts[] = {"c", "std430", "std140", "opencl"};

std::string PrintModule(const Module& module);

// Whether the text claims to be IR, of any version.
bool LooksLikeIr(std::string_view text);

// Fills a new module, whose limits are set. It then keeps the rules that structure.h lists, but
// need not be lowered: see Verify. A message starts with the line of the text, as in "line 3: ".
Diagnostics ParseModule(std::string_view text, Module& module);

// Shows ids and instructions as PrintModule does. Making one takes time linear in the module.
class Printer {
 public:
  explicit Printer(const Module& module) : Printer(module, IdNames::Readable(module)) {}
  Printer(const Module& module, IdNames names) : module_(module), names_(std::move(names)) {}

  // With its "%".
  std::string Name(Id id) const { return names_.Of(id); }

  // One line, with no indentation or line end. Words that fit no operand are shown as "!0x1f".
  std::string Print(const Instruction& instruction) const;

 private:
  const Module& module_;
  IdNames names_;
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_TEXT_H_
