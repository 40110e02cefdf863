#include "kernel/program_scope.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <string_view>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "kernel/initial_data.h"
#include "kernel/reflector.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/searches.h"

namespace qptr::ir {
namespace {

// More than this is not worth a copy in each invocation.
constexpr int64_t kMostPrivateBytes = 4096;
// As many as one OpString holds in hexadecimal.
constexpr size_t kBytesPerString = 131'000;

bool IsProgramScope(const Module& module, Shapes& shapes, const Instruction& global) {
  if (global.op != Op::QVariable || module.Has(global.result, Decoration::BuiltIn) ||
      module.Has(global.result, Decoration::Binding))
    return false;
  const VariableOp variable(global);
  return variable.storage != StorageClass::Workgroup && variable.storage != StorageClass::Input &&
         variable.storage != StorageClass::Private && !shapes.Of(variable.declared).has_handle;
}

// By id: the globals whose values have an address in them. Globals name only earlier ones.
std::vector<bool> MarkAddressed(const Module& module) {
  std::vector<bool> is_addressed(module.bound());
  for (const Instruction& global : module.globals) {
    bool holds = global.op == Op::QVariable;
    ForEachId(module, global, [&](size_t, Id id) { holds |= is_addressed[id]; });
    if (global.result != 0) is_addressed[global.result] = holds;
  }
  return is_addressed;
}

// Whether a pointer into one of the variables is used for more than reading through it.
bool AnyPointerEscapes(const Module& module, const std::vector<Instruction>& variables) {
  std::vector<bool> is_inside(module.bound());
  for (const Instruction& variable : variables) is_inside[variable.result] = true;
  bool escapes = false;
  for (const auto* section : {&module.globals, &module.code}) {
    for (const Instruction& use : *section) {
      ForEachId(module, use, [&](size_t, Id id) {
        if (!is_inside[id]) return;
        if (IsDerivation(use.op) || use.op == Op::CopyObject) {
          is_inside[use.result] = true;
        } else {
          escapes |= use.op != Op::QLoad && use.op != Op::QCopy && use.op != Op::QCopyBytes;
        }
      });
    }
  }
  return escapes;
}

bool CanBePrivate(const Module& module, const std::vector<Instruction>& variables) {
  int64_t size = 0;
  for (const Instruction& global : variables) {
    const VariableOp variable(global);
    const bool is_constant = variable.storage == StorageClass::UniformConstant ||
                             module.Has(global.result, Decoration::Constant);
    if (!is_constant) return false;
    size += variable.size;
  }
  if (size > kMostPrivateBytes) return false;
  const std::vector<bool> is_addressed = MarkAddressed(module);
  for (const Instruction& global : variables) {
    if (is_addressed[VariableOp(global).initializer]) return false;
  }
  // Another kernel could not follow a pointer to a Private variable.
  const bool is_alone =
      std::ranges::count(module.entry_points, Op::EntryPoint, &Instruction::op) < 2;
  return is_alone || !AnyPointerEscapes(module, variables);
}

void Reflect(Builder& builder, std::string_view data) {
  Reflector reflector(builder);
  for (size_t at = 0; at < data.size(); at += kBytesPerString) {
    reflector.Add(NonSemanticClspvReflectionProgramScopeVariablesStorageBuffer,
                  {reflector.Number(kSharedSet), reflector.Number(kProgramScopeBinding),
                   reflector.String(absl::BytesToHexString(data.substr(at, kBytesPerString)))});
  }
}

// It goes before `first`, so that each global still names only earlier ones.
Id DeclareBuffer(Builder& builder, uint32_t size, Id first) {
  Module& module = builder.module();
  const Id buffer = DeclareResource(builder, StorageClass::StorageBuffer,
                                    {kSharedSet, kProgramScopeBinding}, size);
  const Instruction declaration = module.With(module.globals.back(), as::QVariable::kVariableFlags,
                                              kUnsizedVariable | kProgramScopeVariable);
  module.globals.pop_back();
  module.globals.insert(std::ranges::find(module.globals, first, &Instruction::result),
                        declaration);
  std::vector<uint32_t> name = EncodeString("qptr.program_scope");
  name.insert(name.begin(), buffer);
  module.names.push_back(module.Make(Op::Name, 0, 0, name));
  return buffer;
}

void PlaceInBuffer(Builder& builder, Shapes& shapes, const std::vector<Instruction>& variables,
                   Reporter& reporter) {
  Module& module = builder.module();
  IdMap<ProgramScopePlace> places;
  places.Reserve(module.bound(), variables.size());
  int64_t size = 1;  // C code expects an address that is cut to a word not to be null.
  for (const Instruction& global : variables) {
    const VariableOp variable(global);
    const Shape& shape = shapes.Of(variable.declared);
    if (shape.specialized) {
      reporter.Error(Problem::kInexpressible, global,
                     "a program-scope variable has a specialized length",
                     "pass a buffer as an argument instead");
    }
    // Clang copies a memset's bytes from an array with no alignment, as if it had the target's.
    const uint32_t assumed = std::min(std::bit_floor(variable.size), 16U);
    // Variables that share no word need no atomics to keep out of each other's bytes.
    size = RoundUp(size,
                   std::max({4U, shape.alignment,
                             module.Find(global.result, Decoration::Alignment).value_or(assumed)}));
    places[global.result].offset = static_cast<uint32_t>(size);
    size += std::max(variable.size, 1U);
  }
  size = RoundUp(size, 4);
  // In the reflection, eight bytes take as much room as an instruction.
  if (size > INT32_MAX || size / 8 > static_cast<int64_t>(module.GrowthLimit())) {
    return reporter.Error(Problem::kLimit, {},
                          absl::StrCat("the program-scope variables take ", size, " bytes"),
                          "pass the large ones as buffers, or raise the limit with --max-growth");
  }

  builder.origin = variables.front().origin;
  const bool has_parts = KeepsAllocationsApart(module);
  std::vector<Id> buffers(has_parts ? std::min<size_t>(variables.size(), kMostKeptApart) : 1);
  for (uint32_t part = 0; part < buffers.size(); ++part) {
    buffers[part] = DeclareBuffer(builder, static_cast<uint32_t>(size), variables.front().result);
    if (has_parts) NumberProgramScopePart(module, buffers[part], part + 1);
  }
  for (size_t number = 0; number < variables.size(); ++number)
    places[variables[number].result].buffer = buffers[number % buffers.size()];

  const InitialData data = WriteInitialData(module, shapes, places, size, reporter);
  for (Instruction& global : module.globals) {
    const ProgramScopePlace* place = places.Find(global.result);
    if (place == nullptr) continue;
    module.RemoveAnnotations(global.result, [](const Instruction&) { return true; });
    global = module.Make(Op::QOffset, global.type, global.result, {place->buffer, place->offset, 0},
                         global.origin);
  }
  module.globals.insert(module.globals.end(), data.pointers.begin(), data.pointers.end());
  Reflect(builder, data.bytes);
}

}  // namespace

void PlaceProgramScope(Builder& builder, Shapes& shapes, Reporter& reporter) {
  Module& module = builder.module();
  const auto is_program_scope = [&](const Instruction& global) {
    return IsProgramScope(module, shapes, global);
  };
  std::vector<Instruction> variables;
  std::ranges::copy_if(module.globals, std::back_inserter(variables), is_program_scope);
  if (variables.empty()) return;
  if (!CanBePrivate(module, variables)) return PlaceInBuffer(builder, shapes, variables, reporter);
  for (Instruction& global : module.globals) {
    if (is_program_scope(global))
      global = module.With(global, VariableOp::kStorage, Word(StorageClass::Private));
  }
}

}  // namespace qptr::ir
