// Random changes to inputs. The same generator state gives the same change on every platform.

#ifndef QPTR_TESTS_FUZZ_MUTATE_H_
#define QPTR_TESTS_FUZZ_MUTATE_H_

#include <cstdint>
#include <random>
#include <string>
#include <string_view>

namespace qptr::fuzz {

using Random = std::mt19937;

// Makes a few changes to a binary module that keep it well formed, in that every instruction still
// fits the grammar, and now and then changes its options. Empty if the input is not well formed.
std::string MutateStructure(std::string_view module, Random& random);

// Overwrites one to four words of a binary module.
std::string OverwriteWords(std::string_view module, Random& random);

// Replaces one or two ids, numbers or keywords of a text with others of their kind.
std::string ReplaceTokens(std::string_view text, Random& random);

// Overwrites, removes, repeats or cuts off a few runs of any bytes.
std::string MutateBytes(std::string_view input, Random& random);

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_MUTATE_H_
