#include "tests/fuzz/graphs/check.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "api/pipeline.h"
#include "interpret/compare.h"
#include "interpret/interpreter.h"
#include "qptr/builder.h"
#include "qptr/function_view.h"
#include "tests/fuzz/graphs/graph_generator.h"
#include "tests/support/audit.h"

namespace qptr::fuzz {
namespace {

using ir::Id;
using ir::Instruction;
using ir::Node;
using ir::Op;

Options GraphOptions() {
  Options options;
  options.target.environment = "vulkan1.2";
  return options;
}

interpret::Job NewJob() {
  interpret::Job job;
  job.Add("data", kGraphInvocations * kResultWords * 4).binding = interpret::Binding{};
  job.Add("trace", kGraphInvocations * kTraceWords * 4).binding = interpret::Binding{.binding = 1};
  return job;
}

Id Named(const ir::Module& module, std::string_view name) {
  for (const Instruction& naming : module.names) {
    if (naming.op == Op::Name && ir::DecodeString(naming.operands(1)) == name) return naming[0];
  }
  return 0;
}

struct TracedBlock {
  Node merge = ir::kNoNode;
  bool waits = false;
};

// Makes each block of the entry point note its number.
std::vector<TracedBlock> AddTracing(ir::Module& module) {
  const Id main = Named(module, "main"), note = Named(module, "note"), wait = Named(module, "wait");
  const std::vector<ir::FunctionRange> ranges = ir::FunctionRanges(module);
  const ir::FunctionView function(module, *std::ranges::find(ranges, main, [&](auto range) {
                                    return module.code[range.begin].result;
                                  }));
  std::vector<TracedBlock> blocks;
  ir::Builder builder(module);
  size_t copied = 0;
  for (Node block = 0; block < function.size(); ++block) {
    const Instruction merge = function.merge(block);
    const bool waits = std::ranges::any_of(function.code(block), [&](const Instruction& at) {
      return at.op == Op::ControlBarrier || (at.op == Op::FunctionCall && at[0] == wait);
    });
    blocks.push_back({function.Find(merge[0]), waits});
    const size_t end = function.block(block).terminator - (merge.op == Op::Nop ? 0 : 1);
    builder.Copy(std::exchange(copied, end), end);
    builder.Emit(Op::FunctionCall, builder.Void(), {note, builder.Constant(block)});
  }
  builder.Copy(copied, module.code.size());
  builder.Commit();
  return blocks;
}

// How an invocation came to a barrier.
struct Arrival {
  std::vector<Node> way;   // Without the constructs that it has left by their merge blocks.
  uint64_t whole_way = 0;  // A hash of all the blocks.
};

std::vector<Arrival> Arrivals(const std::vector<TracedBlock>& blocks,
                              const interpret::Buffer& trace, uint32_t invocation) {
  const auto word = [&](size_t at) { return trace.Read((invocation * kTraceWords + at) * 4, 4); };
  std::vector<Arrival> arrivals;
  Arrival now;
  for (size_t at = 1; at <= word(0); ++at) {
    const Node block = word(at);
    const auto header =
        std::ranges::find(now.way, block, [&](Node past) { return blocks[past].merge; });
    now.way.erase(header, now.way.end());
    now.way.push_back(block);
    now.whole_way = now.whole_way * 1'000'003 + block;
    if (blocks[block].waits) arrivals.push_back(now);
  }
  return arrivals;
}

GraphVerdict CheckMeetings(ir::Module& module) {
  const std::vector<TracedBlock> blocks = AddTracing(module);
  interpret::Job job = NewJob();
  if (const auto fault = interpret::Run(module, {}, job)) {
    return {"the traced output fails: " + fault->diagnostic.message};
  }
  const interpret::Buffer& trace = job.buffers.back();
  GraphVerdict verdict;
  std::vector<Arrival> first;
  for (uint32_t invocation = 0; invocation < kGraphInvocations; ++invocation) {
    if (trace.Read(invocation * kTraceWords * 4, 4) >= kTraceWords)
      return {"the trace is too long"};
    const std::vector<Arrival> arrivals = Arrivals(blocks, trace, invocation);
    if (invocation == 0) first = arrivals;
    if (!std::ranges::equal(first, arrivals, {}, &Arrival::way, &Arrival::way)) {
      return {absl::StrCat("invocations 0 and ", invocation, " are apart at a barrier")};
    }
    for (size_t at = 0; at < first.size(); ++at) {
      verdict.meetings += first[at].whole_way != arrivals[at].whole_way ? 1 : 0;
    }
  }
  return verdict;
}

}  // namespace

GraphVerdict CheckGraphShader(std::string_view assembly) {
  Pipeline legalizer(GraphOptions()), before(GraphOptions()), after(GraphOptions());
  legalizer.LoadBytes(assembly);
  const Result result = legalizer.Finish();
  if (!result.ok()) return {"refused: " + result.diagnostics.front().message};
  if (std::string broken = test::Audit(assembly, result.words, GraphOptions()); !broken.empty())
    return {std::move(broken)};
  if (!before.LoadBytes(assembly) || !before.Lower() || !after.Load(result.words) ||
      !after.Lower()) {
    return {"the input or the output cannot be lowered"};
  }
  const interpret::Trial trial = interpret::Compare(before.module(), after.module(), NewJob(), {});
  if (trial.verdict != interpret::Trial::kSame) return {"not the same: " + trial.reason.message};
  return CheckMeetings(after.module());
}

}  // namespace qptr::fuzz
