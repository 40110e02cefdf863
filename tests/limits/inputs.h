// Inputs that are broken or extreme, and what qptr must do with each.

#ifndef QPTR_TESTS_LIMITS_INPUTS_H_
#define QPTR_TESTS_LIMITS_INPUTS_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/qptr.h"

namespace qptr::test {

inline constexpr char kLimitsEnvironment[] = "vulkan1.2";

// A module, or else a refusal whose first diagnostic has this problem and this text.
struct Expectation {
  std::optional<Problem> problem;
  std::string text;
};

inline Expectation Malformed(std::string text) { return {Problem::kMalformed, std::move(text)}; }
inline Expectation PastLimit(std::string text) { return {Problem::kLimit, std::move(text)}; }

struct ExtremeInput {
  std::string name;
  std::string (*generate)(int size);  // Gives assembly.
  int size = 0;                       // At a small size, one that has any gives a valid module.
  Expectation validated;
  Expectation unvalidated = validated;
};

std::vector<ExtremeInput> ExtremeInputs();
// Those among them that have many of two things, whose product must not be the work.
void AddWideInputs(std::vector<ExtremeInput>& inputs);

}  // namespace qptr::test

#endif  // QPTR_TESTS_LIMITS_INPUTS_H_
