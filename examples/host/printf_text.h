// Turns the records that a kernel's printf wrote into text.

#ifndef QPTR_EXAMPLES_HOST_PRINTF_TEXT_H_
#define QPTR_EXAMPLES_HOST_PRINTF_TEXT_H_

#include <cstdint>
#include <span>
#include <string>

#include "qptr/qptr.h"

namespace qptr::host {

// The buffer's first word counts the words of the records that follow. Each is the id of a format,
// and then its arguments. If some did not fit, the text ends with a line that says so.
std::string PrintedText(const Reflection::Printf& printf, std::span<const uint8_t> buffer);

}  // namespace qptr::host

#endif  // QPTR_EXAMPLES_HOST_PRINTF_TEXT_H_
