// Moves a converted Kernel's vectors of narrow lanes, such as uchar4, as the words that they fill.
// Where a buffer has no 8- or 16-bit storage, each lane's store would be two atomics.
//
// The access is aligned to a word, by its operand or by its place in a buffer. It touches the same
// bytes as before and no others, so it adds no race.

#ifndef QPTR_LEGALIZE_WHOLE_WORDS_H_
#define QPTR_LEGALIZE_WHOLE_WORDS_H_

#include "analyze/analyses.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs what `flow` leaves. Says whether the module changed.
bool MoveWholeWords(Module& module, Analyses& analyses);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_WHOLE_WORDS_H_
