// Says how an instruction can do with the low words of its 64-bit operands. Internal.

#ifndef QPTR_LEGALIZE_NARROW_FORMS_H_
#define QPTR_LEGALIZE_NARROW_FORMS_H_

#include <cstdint>

#include "analyze/analyses.h"
#include "legalize/long_facts.h"
#include "qptr/module.h"

namespace qptr::ir {

struct NarrowForm {
  enum Kind : uint8_t {
    kNone,
    kSame,       // The instruction with `op`, on low words.
    kExtension,  // Its low word is what it extends.
    kHighShift,  // It shifts right what HighWord describes.
    kBigDivisor  // The dividend fits, and a divisor that does not is the greater.
  };

  Kind kind = kNone;
  Fit fit = 0;  // Of a 64-bit result. If that is 0, the form gives only the low word.
  Op op = Op::Nop;
};

// Of `module.code[position]`.
NarrowForm FindNarrowForm(const Module& module, uint32_t position, LongFacts& facts,
                          Analyses& analyses);

// The value `(source * factor + addend) << 32`, with which LLVM extends a low word in place.
struct HighWord {
  Id source = 0;  // Zero if the value is not of that form.
  uint32_t factor = 1;
  uint32_t addend = 0;
};
HighWord FindHighWord(const Module& module, Id value);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_NARROW_FORMS_H_
