// Puts the locals of recursive functions, and arrays of run-time length, on the stack.

#ifndef QPTR_SIMPLIFY_FRAMES_H_
#define QPTR_SIMPLIFY_FRAMES_H_

#include "absl/container/flat_hash_set.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "simplify/stack.h"

namespace qptr::ir {

// Makes the length of each OpVariableLengthArrayINTEL count bytes, so that its pointer needs no
// declared type. Its Alignment then says what the array is to start at a multiple of.
Diagnostics CountArraysInBytes(Module& module);

bool HasRunTimeArrays(const Module& module);

// For a variable or a value that would have to go on the stack. Internal.
void RefuseSpecializedSize(const Instruction& value, Reporter& reporter);

// Needs lengths in bytes. A function takes its room when it starts, and frees it when it returns.
// Each variable that stays in a `recursive` function is only loaded and stored whole, as one type,
// and by its own id. Internal.
void AllocateFrames(Builder& builder, Stack& stack, const absl::flat_hash_set<Id>& recursive,
                    Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_FRAMES_H_
