#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "audit/rules.h"
#include "qptr/named_operands.h"

namespace qptr::audit {
namespace {

namespace as = ir::as;

using ir::Word;
using Mask = spv::MemoryAccessMask;

// With those of the members inside the value.
Marks MarksWithin(const Shader& shader, const Access& access) {
  return access.pointer.marks | shader.types[access.type].marks;
}

// The type of each variable, member and pointee that is relaxed, by signature.
std::map<uint64_t, Instruction> RelaxedTypes(const Shader& shader) {
  std::map<uint64_t, Instruction> relaxed;
  for (const Instruction& annotation : shader.module.annotations()) {
    const bool is_member = annotation.op == Op::MemberDecorate;
    if ((!is_member && annotation.op != Op::Decorate) ||
        annotation[is_member ? 2 : 1] != Word(Decoration::RelaxedPrecision)) {
      continue;
    }
    const Instruction target = shader.module.Def(as::Annotation(annotation).target());
    const Id type = is_member ? target[as::MemberDecorate(annotation).member()]
                              : shader.DataType(target.result);
    if (type != 0) relaxed.emplace(shader.types[type].signature, target);
  }
  return relaxed;
}

bool HasNumericCast(const Shader& shader, uint64_t from, uint64_t to) {
  return std::ranges::any_of(shader.module.code, [&](const Instruction& cast) {
    return cast.op == Op::Bitcast && shader.types[cast.type].signature == to &&
           shader.types[shader.module.TypeOf(as::Unary(cast).operand())].signature == from;
  });
}

bool HasDecoratedMembers(const Shader& shader, Id variable, Marks marks) {
  const std::vector<Member>& members =
      shader.types[shader.types.InsideArrays(shader.DataType(variable))].members;
  return !members.empty() && std::ranges::all_of(members, [&](const Member& member) {
    return (member.marks & marks) != 0;
  });
}

// Where the input has `marks` or `operands` on all that may reach some memory, so has the output.
void CheckKept(const Case& audit, Marks marks, uint32_t operands, bool atomics_suffice,
               std::string_view message) {
  const Shader& input = audit.input;
  const auto lacks = [&](const Access& access) {
    return (access.pointer.marks & marks) == 0 && (access.operands & operands) == 0 &&
           !HasDecoratedMembers(input, access.pointer.variable, marks);
  };
  const auto demands = [&](const std::string& memory) {
    const auto is_undecorated = [&](Id variable) {
      return input.MemoryOf(variable) == memory && (MarksOf(input.module, variable) & marks) == 0 &&
             !HasDecoratedMembers(input, variable, marks);
    };
    // A Kernel declares no bindings, and no input declares the trap buffer.
    const bool is_declared =
        memory.starts_with("set ") && std::ranges::any_of(input.variables, [&](Id variable) {
          return input.MemoryOf(variable) == memory;
        });
    return (is_declared && std::ranges::none_of(input.variables, is_undecorated)) ||
           (!input.MayAccess(memory, lacks) &&
            input.MayAccess(memory, [](const Access&) { return true; }));
  };
  std::map<std::string, bool> demanded;
  for (const Access& access : audit.output.accesses) {
    const bool is_address = access.pointer.storage == StorageClass::PhysicalStorageBuffer;
    if ((!is_address && !audit.output.IsStorageBuffer(access.pointer)) ||
        (!is_address && access.pointer.variable == 0) || (access.IsAtomic() && atomics_suffice) ||
        (MarksWithin(audit.output, access) & marks) != 0 || (access.operands & operands) != 0) {
      continue;
    }
    const auto [known, is_new] = demanded.try_emplace(audit.output.MemoryOf(access.pointer));
    if (is_new) known->second = demands(known->first);
    if (known->second) audit.report(access.instruction, message);
  }
}

bool HasVulkanModel(const Shader& shader) {
  return shader.module.memory_model == spv::MemoryModel::Vulkan;
}

bool IsReadOnly(const Shader& shader, const Access& access) {
  const StorageClass storage = access.pointer.storage;
  if (shader.IsStorageBuffer(access.pointer)) return (access.pointer.marks & kNonWritable) != 0;
  return (storage == StorageClass::Uniform && access.pointer.variable != 0) ||
         storage == StorageClass::PushConstant || storage == StorageClass::Input ||
         storage == StorageClass::ShaderRecordBufferKHR;
}

}  // namespace

void CheckRelaxedPrecision(const Case& audit) {
  const Shader& output = audit.output;
  const std::map<uint64_t, Instruction> before = RelaxedTypes(audit.input);
  for (const auto& [signature, target] : RelaxedTypes(output)) {
    // A handle's precision is that of its texels, whichever array it is in.
    if (!before.contains(signature) && !output.types[output.DataType(target.result)].is_descriptor)
      audit.report(target, "RelaxedPrecision has come to a type that did not have it");
  }
  std::set<Id> moved;  // The values that are loaded from relaxed memory, or stored to it.
  for (const Access& access : output.accesses) {
    if ((access.pointer.marks & kRelaxed) != 0 && !access.IsAtomic())
      moved.insert(access.writes ? as::Store(access.instruction).object()
                                 : access.instruction.result);
  }
  for (const Instruction& cast : output.module.code) {
    if (cast.op != Op::Bitcast ||
        (!moved.contains(cast.result) && !moved.contains(as::Unary(cast).operand())))
      continue;
    if (!HasNumericCast(audit.input,
                        output.types[output.module.TypeOf(as::Unary(cast).operand())].signature,
                        output.types[cast.type].signature)) {
      audit.report(cast, "the bits of another type pass through memory of RelaxedPrecision");
    }
  }
}

void CheckCoherent(const Case& audit) {
  // A volatile access is coherent too, except under Vulkan's memory model.
  CheckKept(audit, kCoherent | kVolatile,
            Word(HasVulkanModel(audit.output) ? Mask::NonPrivatePointer : Mask::Volatile),
            /*atomics_suffice=*/true, "the access is no longer coherent");
}

void CheckVolatile(const Case& audit) {
  // Only Vulkan's memory model has a way to say it of an atomic.
  CheckKept(audit, kVolatile, Word(Mask::Volatile), !HasVulkanModel(audit.output),
            "the access is no longer volatile");
  const auto is_half_volatile = [](const Shader& shader, const Instruction& exchange) {
    return exchange.op == Op::AtomicCompareExchange &&
           ((as::Scalar(shader.module.Def(as::AtomicCompareExchange(exchange).equal())).low_word() ^
             as::Scalar(shader.module.Def(as::AtomicCompareExchange(exchange).unequal()))
                 .low_word()) &
            Word(spv::MemorySemanticsMask::Volatile)) != 0;
  };
  for (const Instruction& instruction : audit.input.module.code) {
    if (is_half_volatile(audit.input, instruction)) return;
  }
  for (const Instruction& instruction : audit.output.module.code) {
    if (is_half_volatile(audit.output, instruction))
      audit.report(instruction, "only one of the two semantics is Volatile");
  }
}

void CheckNonReadable(const Case& audit) {
  for (const Access& access : audit.output.accesses) {
    if (!access.reads || (access.pointer.marks & kNonReadable) == 0 ||
        access.pointer.storage == StorageClass::UniformConstant) {
      continue;
    }
    const auto reads_alike = [&](const Access& given) {
      return given.reads && given.writes == access.writes;
    };
    if (!audit.input.MayAccess(audit.output.MemoryOf(access.pointer), reads_alike))
      audit.report(access.instruction, "NonReadable memory is read");
  }
}

void CheckReadOnly(const Case& audit) {
  for (const Access& access : audit.output.accesses) {
    if (!access.writes || !IsReadOnly(audit.output, access)) continue;
    // Which member a pointer that flows or is cast reaches is the input's affair.
    const bool is_of_member =
        (access.pointer.marks & kNonWritable) != 0 &&
        (MarksOf(audit.output.module, access.pointer.variable) & kNonWritable) == 0;
    const auto did_so = [&](const Access& given) {
      return given.writes && (given.pointer.variable != 0 || is_of_member);
    };
    if (!audit.input.MayAccess(audit.output.MemoryOf(access.pointer), did_so))
      audit.report(access.instruction, "read-only memory is written");
  }
}

void CheckAliasing(const Case& audit) {
  const Shader& output = audit.output;
  std::map<std::string, std::vector<Id>> views;
  for (const Id variable : output.variables) {
    if (output.IsStorageBuffer(output.PointerOf(variable)))
      views[output.MemoryOf(variable)].push_back(variable);
  }
  std::map<std::string, std::vector<Marks>> declared;
  for (const Id variable : audit.input.variables)
    declared[audit.input.MemoryOf(variable)].push_back(MarksOf(audit.input.module, variable));
  for (const auto& [memory, variables] : views) {
    const std::vector<Marks>& before = declared[memory];
    const bool has_new_views = variables.size() > 1 && before.size() == 1;
    const bool was_aliased = !before.empty() && std::ranges::all_of(before, [](Marks each) {
      return (each & kAliased) != 0;
    });
    for (const Id variable : variables) {
      const Marks marks = MarksOf(output.module, variable);
      if ((has_new_views || was_aliased) && (marks & kAliased) == 0)
        audit.report(output.module.Def(variable),
                     absl::StrCat("a view of ", memory, " is not Aliased"));
      if (has_new_views &&
          ((marks | output.types[output.DataType(variable)].marks) & kRestrict) != 0)
        audit.report(output.module.Def(variable),
                     absl::StrCat("a view of ", memory, " is Restrict"));
    }
  }
}

}  // namespace qptr::audit
