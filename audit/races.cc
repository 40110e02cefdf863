#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "audit/rules.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::audit {
namespace {

namespace as = ir::as;

using Model = spv::ExecutionModel;

std::set<Id> FunctionsOf(const Shader& shader, std::initializer_list<Model> models) {
  std::set<Id> functions;
  for (const EntryPoint& entry : shader.entry_points) {
    if (std::ranges::count(models, entry.model) != 0)
      functions.insert(entry.functions.begin(), entry.functions.end());
  }
  return functions;
}

// Whether other invocations see what the instruction's operands are in a helper invocation.
bool ReadsHelpers(Op op) {
  const std::string_view name = ir::OpName(op);
  return name.starts_with("OpDPd") || name.starts_with("OpFwidth") || op == Op::ImageQueryLod ||
         absl::StrContains(name, "ImplicitLod") || name.starts_with("OpGroupNonUniformQuad");
}

// Whether `value` is what was loaded from `pointer`, with some bits cleared and others set.
bool IsUpdateOf(const ir::Module& module, Id value, Id pointer) {
  const auto uncast = [&](Id id) {
    const Instruction definition = module.Def(id);
    return definition.op == Op::Bitcast ? module.Def(as::Unary(definition).operand()) : definition;
  };
  const as::Binary set(uncast(value));
  const as::Binary cleared(module.Def(set.left()));
  const as::PointerUse old(uncast(cleared.left()));
  return set.op == Op::BitwiseOr && cleared.op == Op::BitwiseAnd && old.op == Op::Load &&
         old.pointer() == pointer;
}

}  // namespace

void CheckHelperInvocations(const Case& audit) {
  if (audit.input.Contains(Op::AtomicLoad)) return;
  const std::set<Id> fragment = FunctionsOf(audit.output, {Model::Fragment});
  std::vector<Id> loaded;
  for (const Access& access : audit.output.accesses) {
    if (access.instruction.op == Op::AtomicLoad && !fragment.empty() &&
        fragment.contains(access.function) &&
        !audit.input.MayAccess(audit.output.MemoryOf(access.pointer), &Access::IsAtomic)) {
      loaded.push_back(access.instruction.result);
    }
  }
  if (loaded.empty()) return;
  const std::vector<bool> is_undefined = audit.output.Spread(std::move(loaded));
  for (const Instruction& instruction : audit.output.module.code) {
    if (!ReadsHelpers(instruction.op)) continue;
    ir::ForEachId(audit.output.module, instruction, [&](size_t, Id id) {
      if (is_undefined[id])
        audit.report(instruction, "an operand is undefined in helper invocations, after an atomic");
    });
  }
}

void CheckAtomicWords(const Case& audit) {
  // A Kernel has no bindings, by which to tell its own atomics and whole words from qptr's.
  if (audit.input.module.IsKernel()) return;
  const Shader& output = audit.output;
  // The words at constant places that have atomics of qptr's making, and whether these write.
  std::map<std::pair<std::string, int64_t>, bool> words;
  for (const Access& access : output.accesses) {
    if (!access.IsAtomic() || !access.pointer.offset || access.pointer.variable == 0) continue;
    const std::string memory = output.MemoryOf(access.pointer);
    if (output.IsStorageBuffer(access.pointer) && !audit.input.MayAccess(memory, &Access::IsAtomic))
      words[{memory, *access.pointer.offset}] |= access.writes;
  }
  const auto is_narrow = [](const Shader& shader, const Access& access) {
    return access.type != 0 && shader.types[access.type].extent < 4;
  };
  const std::set<Id> fragment = FunctionsOf(output, {Model::Fragment});
  for (const Access& access : output.accesses) {
    if (access.IsAtomic() || !access.pointer.offset) continue;
    const std::string memory = output.MemoryOf(access.pointer);
    const auto word = words.find({memory, *access.pointer.offset / 4 * 4});
    if (word == words.end() || (!word->second && !access.writes)) continue;
    // A whole word of the input's own covers the atomic's bytes, and so is in order with it.
    const auto may_be_whole = [&](const Access& given) {
      return given.writes == access.writes && !is_narrow(audit.input, given);
    };
    const bool is_widened = !audit.input.MayAccess(memory, may_be_whole) &&
                            (access.writes || !fragment.contains(access.function));
    if (is_narrow(output, access) || is_widened)
      audit.report(access.instruction,
                   "a plain access shares its word with atomics on other bytes");
  }
}

void CheckSharedUpdates(const Case& audit) {
  const Shader& output = audit.output;
  const std::set<Id> meshes = FunctionsOf(output, {Model::MeshEXT});
  const std::set<Id> sharing =
      FunctionsOf(output, {Model::MeshEXT, Model::MeshNV, Model::TessellationControl});
  const bool has_updates =
      audit.input.Contains(Op::BitwiseOr) && audit.input.Contains(Op::BitwiseAnd);
  for (const Access& access : output.accesses) {
    const StorageClass storage = access.pointer.storage;
    const bool is_output = storage == StorageClass::Output && sharing.contains(access.function);
    if (is_output && access.reads && meshes.contains(access.function) &&
        !audit.input.MayAccess("Output", [](const Access& given) { return given.reads; })) {
      audit.report(access.instruction, "an output of a mesh shader is read");
    }
    const bool is_shared = is_output || output.IsStorageBuffer(access.pointer) ||
                           storage == StorageClass::Workgroup ||
                           storage == StorageClass::PhysicalStorageBuffer ||
                           storage == StorageClass::TaskPayloadWorkgroupEXT;
    if (is_shared && !has_updates && access.instruction.op == Op::Store &&
        IsUpdateOf(output.module, as::Store(access.instruction).object(), access.pointer_id)) {
      audit.report(access.instruction, "part of a shared word is changed by a load and a store");
    }
  }
  const auto has_atomics = [](const Shader& shader, const std::set<Id>& functions) {
    return std::ranges::any_of(shader.accesses, [&](const Access& access) {
      return access.IsAtomic() && access.pointer.storage == StorageClass::Output &&
             functions.contains(access.function);
    });
  };
  if (has_atomics(audit.input, FunctionsOf(audit.input, {Model::MeshEXT, Model::MeshNV,
                                                         Model::TessellationControl})) &&
      !has_atomics(output, sharing)) {
    audit.report({}, "an atomic on a shared output has become a plain access");
  }
}

}  // namespace qptr::audit
