// What a Kernel's runs agree on, where its buffers hold pointers and undefined bytes. Internal.

#ifndef QPTR_INTERPRET_EXPECTATION_H_
#define QPTR_INTERPRET_EXPECTATION_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "interpret/job.h"

namespace qptr::interpret {

// The job with its buffers at other addresses for each fill, aligned as OpenCL's are.
Job Relocated(Job job, uint8_t fill);

class Expectation {
 public:
  // Takes the outcomes of one job, each relocated differently.
  explicit Expectation(std::span<const Job> outcomes);

  // Describes the first place where `outcome` differs from that of the run of this number. A
  // pointer has to be one, and the same one if both are addresses of buffers.
  std::optional<std::string> FindDifference(size_t run, const Job& outcome) const;
  // Whether a byte that is compared differs from `start`, which is what the first run was given.
  bool Changes(const Job& start) const;

  size_t pointer_bytes() const { return pointer_bytes_; }
  size_t undefined_bytes() const { return undefined_bytes_; }
  // Such as "byte 4 of buffer 'io'".
  const std::string& first_undefined() const { return first_undefined_; }

 private:
  enum Kind : uint8_t { kFixed, kUndefined, kPointerStart, kPointerRest };

  void Classify(size_t buffer);
  bool IsPointer(size_t buffer, size_t at) const;

  std::span<const Job> outcomes_;
  std::vector<std::vector<Kind>> kinds_;  // Of each byte of each buffer.
  size_t pointer_bytes_ = 0, undefined_bytes_ = 0;
  std::string first_undefined_;
};

}  // namespace qptr::interpret

#endif  // QPTR_INTERPRET_EXPECTATION_H_
