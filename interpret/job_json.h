// A job as JSON, in the format of docs/interpreter.md.

#ifndef QPTR_INTERPRET_JOB_JSON_H_
#define QPTR_INTERPRET_JOB_JSON_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "interpret/job.h"

namespace qptr::interpret {

// Gives nothing and sets `error` if `text` is no job. An address takes `address_size` bytes.
std::optional<Job> ParseJob(std::string_view text, uint32_t address_size, std::string& error);

// Text that parses to the same job.
std::string PrintJob(const Job& job);

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_JOB_JSON_H_
