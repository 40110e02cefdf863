// Tells a binary module from text and from other files, and reads the first. Internal.

#ifndef QPTR_IO_INPUT_H_
#define QPTR_IO_INPUT_H_

#include <string_view>

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr {

// Whether `bytes` start as a binary module of either byte order does.
bool IsBinary(std::string_view bytes);

ir::Diagnostics ReadBinary(std::string_view bytes, ir::Module& module);

// Says why `bytes` are neither assembly nor IR text, if their encoding shows it.
ir::Diagnostics CheckText(std::string_view bytes);

std::string_view WithoutByteOrderMark(std::string_view text);

}  // namespace qptr

#endif  // QPTR_IO_INPUT_H_
