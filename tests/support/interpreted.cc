#include "tests/support/interpreted.h"

#include <cstddef>
#include <string>
#include <vector>

#include "api/pipeline.h"
#include "interpret/interpreter.h"
#include "qptr/writer.h"

namespace qptr::test {

absl::StatusOr<interpret::Job> ToInterpreter(const Job& job, Bindings bindings) {
  interpret::Job result{.groups = job.groups};
  std::vector<uint64_t> addresses;
  for (uint32_t i = 0; i < job.buffers.size(); ++i) {
    interpret::Buffer& buffer =
        result.Add(std::to_string(i), 4 * job.buffers[i].contents.words.size());
    buffer.binding = bindings == Bindings::kOneDescriptorArray ? interpret::Binding{.element = i}
                                                               : interpret::Binding{.binding = i};
    if (job.buffers[i].kind == BufferKind::kUniform) buffer.kind = interpret::Buffer::kUniform;
    addresses.push_back(buffer.address);
  }
  result.Add("push", 4 * job.push_constants.words.size()).kind = interpret::Buffer::kPushConstants;
  for (size_t i = 0; i < result.buffers.size(); ++i) {
    const absl::StatusOr<Words> words =
        (i < job.buffers.size() ? job.buffers[i].contents : job.push_constants).Resolve(addresses);
    if (!words.ok()) return words.status();
    for (size_t at = 0; at < words->size(); ++at) result.buffers[i].Write(4 * at, 4, (*words)[at]);
  }
  return result;
}

absl::StatusOr<Words> Specialized(const Words& spirv, const interpret::Specialization& values) {
  if (values.empty()) return spirv;
  Pipeline pipeline({});
  if (!pipeline.Load(spirv)) return absl::InvalidArgumentError(pipeline.diagnostics()[0].message);
  const ir::Diagnostics faults = interpret::Specialize(pipeline.module(), values);
  if (!faults.empty()) return absl::InvalidArgumentError(faults[0].message);
  return ir::WriteSpirv(pipeline.module());
}

absl::StatusOr<Outcome> Interpret(const Words& spirv, const Job& job, Bindings bindings) {
  Pipeline pipeline({});
  if (!pipeline.Load(spirv) || !pipeline.Lower()) {
    return absl::InvalidArgumentError(pipeline.diagnostics()[0].message);
  }
  absl::StatusOr<interpret::Job> run = ToInterpreter(job, bindings);
  if (!run.ok()) return run.status();
  if (const auto fault = interpret::Run(pipeline.module(), {.fill = 0xA5}, *run)) {
    return absl::InternalError(fault->diagnostic.message + ": " + fault->diagnostic.instruction);
  }
  Outcome outcome;
  for (size_t i = 0; i < job.buffers.size(); ++i) {
    const interpret::Buffer& buffer = run->buffers[i];
    outcome.addresses.push_back(buffer.address);
    Words& words = outcome.buffers.emplace_back();
    for (size_t at = 0; at < buffer.bytes.size(); at += 4) words.push_back(buffer.Read(at, 4));
  }
  return outcome;
}

}  // namespace qptr::test
