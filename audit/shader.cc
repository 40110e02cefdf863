#include "audit/shader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::audit {
namespace {

namespace as = ir::as;

using ir::Word;

bool IsAtomicOp(Op op) { return ir::OpName(op).starts_with("OpAtomic"); }

// Of the capabilities that a pointer pass has a use for.
constexpr std::pair<Capability, Capability> kImplications[] = {
    {Capability::UniformBufferArrayNonUniformIndexing, Capability::ShaderNonUniform},
    {Capability::StorageBufferArrayNonUniformIndexing, Capability::ShaderNonUniform},
    {Capability::SampledImageArrayNonUniformIndexing, Capability::ShaderNonUniform},
    {Capability::StorageImageArrayNonUniformIndexing, Capability::ShaderNonUniform},
    {Capability::InputAttachmentArrayNonUniformIndexing, Capability::ShaderNonUniform},
    {Capability::UniformTexelBufferArrayNonUniformIndexing, Capability::ShaderNonUniform},
    {Capability::StorageTexelBufferArrayNonUniformIndexing, Capability::ShaderNonUniform},
    {Capability::UniformAndStorageBuffer8BitAccess, Capability::StorageBuffer8BitAccess},
    {Capability::UniformAndStorageBuffer16BitAccess, Capability::StorageBuffer16BitAccess},
    {Capability::VariablePointers, Capability::VariablePointersStorageBuffer},
    {Capability::Int64Atomics, Capability::Int64},
    {Capability::DescriptorHeapEXT, Capability::UntypedPointersKHR},
};

bool IsUniformBuiltIn(std::optional<uint32_t> built_in) {
  constexpr spv::BuiltIn kUniform[] = {spv::BuiltIn::NumWorkgroups, spv::BuiltIn::WorkgroupId,
                                       spv::BuiltIn::NumSubgroups,  spv::BuiltIn::SubgroupSize,
                                       spv::BuiltIn::DrawIndex,     spv::BuiltIn::BaseVertex,
                                       spv::BuiltIn::BaseInstance,  spv::BuiltIn::LaunchSizeKHR};
  return std::ranges::any_of(kUniform, [&](spv::BuiltIn each) { return built_in == Word(each); });
}

}  // namespace

bool Access::IsAtomic() const { return IsAtomicOp(instruction.op); }

Shader::Shader(const ir::Module& module) : module(module), types(module) {
  for (const Instruction& global : module.globals) {
    if (IsVariable(global.result)) variables.push_back(global.result);
    Trace(global);
  }
  Id function = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    Trace(instruction);
    AddAccesses(instruction, function);
  }
  AddEntryPoints();
}

bool Shader::Has(Capability capability) const {
  return module.Has(capability) || std::ranges::any_of(kImplications, [&](const auto& pair) {
           return pair.second == capability && module.Has(pair.first);
         });
}

bool Shader::IsVariable(Id id) const {
  return module.Def(id).op == Op::Variable || module.Def(id).op == Op::UntypedVariableKHR;
}

Id Shader::DataType(Id pointer) const {
  const as::UntypedVariableKHR definition(module.Def(pointer));
  if (definition.op == Op::UntypedVariableKHR) return definition.data_type();
  const as::TypePointer type(module.Def(definition.type));
  return type.op == Op::TypePointer ? type.pointee() : 0;
}

Pointer Shader::PointerOf(Id id) const {
  if (const Pointer* traced = pointers_.Find(id)) return *traced;
  const as::TypePointer type(module.Def(module.TypeOf(id)));
  return IsPointerType(type) ? Pointer{.storage = type.storage_class()} : Pointer{};
}

std::string Shader::MemoryOf(const Pointer& pointer) const {
  const auto binding = module.Find(pointer.variable, Decoration::Binding);
  if (!binding) return std::string(ir::StorageClassName(pointer.storage));
  return absl::StrCat("set ", module.Find(pointer.variable, Decoration::DescriptorSet).value_or(0),
                      " binding ", *binding);
}

bool Shader::IsStorageBuffer(const Pointer& pointer) const {
  return pointer.storage == StorageClass::StorageBuffer ||
         (pointer.storage == StorageClass::Uniform &&
          module.Has(types.InsideArrays(DataType(pointer.variable)), Decoration::BufferBlock));
}

bool Shader::MayAccess(const std::string& memory,
                       absl::FunctionRef<bool(const Access&)> matches) const {
  return std::ranges::any_of(accesses, [&](const Access& access) {
    return matches(access) && (access.pointer.variable == 0 || MemoryOf(access.pointer) == memory);
  });
}

bool Shader::Contains(Op op) const {
  return std::ranges::find(module.code, op, &Instruction::op) != module.code.end();
}

void Shader::Trace(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Variable:
    case Op::UntypedVariableKHR:
      pointers_[instruction.result] = {.variable = instruction.result,
                                       .storage = as::Variable(instruction).storage_class(),
                                       .offset = 0,
                                       .marks = MarksOf(module, instruction.result)};
      return;
    case Op::AccessChain:
    case Op::InBoundsAccessChain:
      return TraceChain(instruction, false, false);
    case Op::PtrAccessChain:
    case Op::InBoundsPtrAccessChain:
      return TraceChain(instruction, false, true);
    case Op::UntypedAccessChainKHR:
    case Op::UntypedInBoundsAccessChainKHR:
      return TraceChain(instruction, true, false);
    case Op::UntypedPtrAccessChainKHR:
    case Op::UntypedInBoundsPtrAccessChainKHR:
      return TraceChain(instruction, true, true);
    case Op::CopyObject:
    case Op::Bitcast:
    case Op::PtrCastToGeneric:
    case Op::GenericCastToPtr:
      if (!pointers_.contains(as::Unary(instruction).operand()) ||
          !IsPointerType(module.Def(instruction.type)))
        return;
      break;
    default:
      return;
  }
  Pointer same = PointerOf(as::Unary(instruction).operand());
  same.is_non_uniform |= module.Has(instruction.result, Decoration::NonUniform);
  if (instruction.op == Op::Bitcast) {
    same.is_in_struct = false;
    // In a variable, another type may reach past the member.
    if (same.variable != 0) same.marks = MarksOf(module, same.variable);
  }
  pointers_[instruction.result] = same;
}

void Shader::TraceChain(const Instruction& chain, bool is_untyped, bool steps) {
  const size_t base = is_untyped ? 1 : 0;
  Pointer pointer = PointerOf(chain[base]);
  Id type = is_untyped ? as::UntypedAccessChainKHR(chain).base_type() : DataType(chain[base]);
  if (steps) pointer.offset.reset();
  if (steps && pointer.variable != 0) pointer.marks = MarksOf(module, pointer.variable);
  for (const Id index : chain.operands(base + (steps ? 2 : 1))) {
    const Instruction container = module.Def(type);
    const as::Scalar constant(module.Def(index));
    const bool is_dynamic = !ir::IsConstant(constant.op);
    std::optional<int64_t> distance;
    if (container.op == Op::TypeStruct) {
      if (is_dynamic || constant.low_word() >= container.count) return;
      const Member& member = types[type].members[constant.low_word()];
      distance = member.offset;
      pointer.marks |= member.marks;
      pointer.is_in_struct = true;
    } else if (IsArrayType(container)) {
      if (is_dynamic) indexings.push_back({chain, pointer, type, index});
      if (is_dynamic && types[type].is_descriptor) {
        pointer.descriptor = index;
        pointer.is_non_uniform |= module.Has(index, Decoration::NonUniform);
      }
      const auto stride = module.Find(type, Decoration::ArrayStride);
      if (stride && constant.op == Op::Constant && constant.low_word() >> 24 == 0)
        distance = int64_t{*stride} * constant.low_word();
    }
    pointer.offset =
        pointer.offset && distance ? *pointer.offset + *distance : std::optional<int64_t>();
    type = container[container.op == Op::TypeStruct ? constant.low_word() : 0];
  }
  pointer.is_non_uniform |= module.Has(chain.result, Decoration::NonUniform);
  pointers_[chain.result] = pointer;
}

void Shader::AddAccesses(const Instruction& instruction, Id function) {
  const auto add = [&](size_t operand, Id type, bool reads, bool writes, uint32_t operands) {
    accesses.push_back({instruction, function, instruction[operand],
                        PointerOf(instruction[operand]), type, reads, writes, operands});
  };
  const Op op = instruction.op;
  if (op == Op::Load) {
    add(0, instruction.type, true, false, instruction[1]);
  } else if (op == Op::Store) {
    add(0, module.TypeOf(instruction[1]), false, true, instruction[2]);
  } else if (op == Op::CopyMemory || op == Op::CopyMemorySized) {
    const ir::Words masks = instruction.operands(op == Op::CopyMemory ? 2 : 3);
    const uint32_t first = masks.empty() ? 0 : masks[0];
    const size_t second = ir::MemoryAccessLength(masks);
    add(0, 0, false, true, first);
    add(1, 0, true, false, second < masks.size() ? masks[second] : first);
  } else if (IsAtomicOp(op)) {
    const bool is_volatile =
        (as::Scalar(module.Def(as::AtomicLoad(instruction).semantics())).low_word() &
         Word(spv::MemorySemanticsMask::Volatile)) != 0;
    add(0,
        op == Op::AtomicStore ? module.TypeOf(as::AtomicStore(instruction).value())
                              : instruction.type,
        op != Op::AtomicStore, op != Op::AtomicLoad,
        is_volatile ? Word(spv::MemoryAccessMask::Volatile) : 0);
  }
}

void Shader::AddEntryPoints() {
  // What each function or global names. An initializer may name another variable.
  ir::IdMap<std::vector<Id>> references;
  std::vector<bool> is_global(module.bound());
  for (const Instruction& global : module.globals)
    is_global[global.result] = global.type != 0 && global.op != Op::ExtInst;
  const auto refer = [&](Id owner, const Instruction& user) {
    ir::ForEachId(module, user, [&](size_t, Id id) {
      if (id < is_global.size() && (is_global[id] || module.Def(id).op == Op::Function))
        references[owner].push_back(id);
    });
  };
  for (const Instruction& global : module.globals) refer(global.result, global);
  Id function = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    refer(function, instruction);
  }
  for (const Instruction& entry : module.entry_points) {
    if (entry.op != Op::EntryPoint) continue;
    EntryPoint& point = entry_points.emplace_back(
        EntryPoint{entry,
                   absl::StrCat(as::EntryPoint(entry).name(), "/",
                                ir::Word(as::EntryPoint(entry).execution_model())),
                   as::EntryPoint(entry).execution_model()});
    std::set<Id> seen;
    for (std::vector<Id> pending = {as::EntryPoint(entry).entry_point()}; !pending.empty();) {
      const Id id = pending.back();
      pending.pop_back();
      if (!seen.insert(id).second) continue;
      if (IsVariable(id)) point.variables.insert(id);
      if (module.Def(id).op == Op::Function) point.functions.insert(id);
      if (const std::vector<Id>* named = references.Find(id))
        pending.insert(pending.end(), named->begin(), named->end());
    }
  }
}

std::vector<bool> Shader::Spread(std::vector<Id> sources) const {
  ir::IdMap<std::vector<Id>> users, parameters;
  ir::IdMap<Id> conditions;  // By merge block.
  Id function = 0, block = 0, merge = 0;
  for (const Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    if (instruction.op == Op::FunctionParameter) parameters[function].push_back(instruction.result);
    if (merge != 0) conditions[merge] = as::BranchConditional(instruction).condition();
    merge =
        instruction.op == Op::SelectionMerge ? as::SelectionMerge(instruction).merge_block() : 0;
  }
  for (const Instruction& instruction : module.code) {
    const Op op = instruction.op;
    if (op == Op::Function) function = instruction.result;
    if (op == Op::Label) block = instruction.result;
    if (op == Op::ReturnValue) users[as::ReturnValue(instruction).value()].push_back(function);
    if (op == Op::Phi && instruction[0] != instruction[2] && conditions.contains(block))
      users[conditions[block]].push_back(instruction.result);
    // Operations on a group may give all its members one value.
    if (instruction.type == 0 || ir::OpName(op).starts_with("OpGroup") ||
        ir::OpName(op).starts_with("OpSubgroup")) {
      continue;
    }
    ir::ForEachId(module, instruction, [&](size_t operand, Id id) {
      if (op != Op::FunctionCall || operand == 0) return users[id].push_back(instruction.result);
      if (operand <= parameters[as::FunctionCall(instruction).function()].size())
        users[id].push_back(parameters[as::FunctionCall(instruction).function()][operand - 1]);
    });
  }
  std::vector<bool> is_reached(module.bound());
  while (!sources.empty()) {
    const Id id = sources.back();
    sources.pop_back();
    if (is_reached[id]) continue;
    is_reached[id] = true;
    sources.insert(sources.end(), users[id].begin(), users[id].end());
  }
  return is_reached;
}

std::vector<bool> Shader::Divergent() const {
  std::vector<Id> sources;
  for (const Access& access : accesses) {
    const bool is_input =
        access.pointer.storage == StorageClass::Input &&
        !IsUniformBuiltIn(module.Find(access.pointer.variable, Decoration::BuiltIn));
    if (access.instruction.result != 0 && (is_input || (access.IsAtomic() && access.writes)))
      sources.push_back(access.instruction.result);
  }
  return Spread(std::move(sources));
}

}  // namespace qptr::audit
