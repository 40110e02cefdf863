// Holds what an analysis predicts against what runs showed. Internal.

#ifndef QPTR_EVALUATE_SCORE_H_
#define QPTR_EVALUATE_SCORE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "api/analysis.h"
#include "api/execution.h"

namespace qptr::evaluate {

// What each pointer named in any run of one module, by id.
using Observations = std::map<uint32_t, std::vector<TracedTarget>>;

// Leaves out what no model is asked: functions, addresses in no allocation, and that a parameter
// names its own memory.
void Observe(const Trace& trace, Observations& observations);

// Adds one pointer to the score. Describes each target that the prediction rules out.
std::vector<std::string> ScorePointer(const analysis::Pointees& predicted, bool allows_null,
                                      const std::vector<TracedTarget>& observed, ModelScore& score);

}  // namespace qptr::evaluate

#endif  // QPTR_EVALUATE_SCORE_H_
