#include "kernel/library_linker.h"

#include <cassert>
#include <cstddef>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/named_operands.h"
#include "qptr/reader.h"
#include "spirv/unified1/OpenCL.std.h"

namespace qptr::ir::library {
namespace {

// The library counts on these being computed as they are written.
bool Rounds(const Instruction& instruction) {
  return instruction.op == Op::FAdd || instruction.op == Op::FSub || instruction.op == Op::FMul ||
         (instruction.op == Op::ExtInst && as::ExtInst(instruction).number() == OpenCLLIB::Mad);
}

// The library for one width. It never changes, so all modules and threads share it.
struct Library {
  explicit Library(uint32_t width) {
    [[maybe_unused]] const Diagnostics faults = ReadSpirv(CompiledLibrary(width), module);
    assert(faults.empty());
    for (size_t at = 0; at < module.code.size(); ++at) {
      if (module.code[at].op == Op::Function) starts[module.code[at].result] = at;
    }
    for (const Instruction& instruction : module.names) {
      const as::Name name(instruction);
      if (name.op != Op::Name || !starts.contains(name.target())) continue;
      functions[name.name()] = name.target();
      names[name.target()] = name.name();
    }
  }

  Module module;
  absl::flat_hash_map<std::string_view, Id> functions;
  IdMap<std::string_view> names;
  IdMap<size_t> starts;
};

// Read when it is first needed, and never destroyed, since threads may outlive `main`.
template <uint32_t kWidth>
const Library& LibraryFor() {
  static const Library* const library = new Library(kWidth);
  return *library;
}

}  // namespace

// What the ids of the library for one width are in the module.
class Linker::Source {
 public:
  Source(Builder& builder, uint32_t width)
      : builder_(builder),
        module_(builder.module()),
        width_(width),
        index_(width == 64 ? LibraryFor<64>() : LibraryFor<32>()),
        library_(index_.module) {}

  Function Need(std::string_view name) {
    const auto found = index_.functions.find(absl::StrCat(kExported, name));
    assert(found != index_.functions.end());
    return {Map(found->second), Map(library_.TypeOf(found->second))};
  }

  std::vector<Instruction> TakeCode() {
    std::vector<Instruction> code;
    if (pending_.empty()) return code;
    const Pending function = pending_.back();
    pending_.pop_back();
    builder_.origin = function.origin;
    for (size_t at = function.start; code.empty() || code.back().op != Op::FunctionEnd; ++at)
      code.push_back(Copy(library_.code[at]));
    code[0] = module_.With(code[0], as::Function::kFunctionControl, 0);
    return code;
  }

 private:
  static constexpr std::string_view kExported = "qptr_";

  struct Pending {
    size_t start;
    uint32_t origin;  // Of the first instruction that needed it.
  };

  Operands MapOperands(const Instruction& instruction) {
    Operands operands(instruction.operands().begin(), instruction.operands().end());
    ForEachId(library_, instruction, [&](size_t index, Id id) { operands[index] = Map(id); });
    return operands;
  }

  Instruction Copy(const Instruction& instruction) {
    const Id type = Map(instruction.type);
    const Id result = Map(instruction.result);
    if (Rounds(instruction)) module_.Decorate(result, Decoration::NoContraction);
    return module_.Make(instruction.op, type, result, MapOperands(instruction), builder_.origin);
  }

  // Recurses only through the library's own types and constants.
  Id Map(Id id) {
    if (id == 0 || ids_.contains(id)) return ids_.ValueOr(id);
    const Instruction definition = library_.Def(id);
    Id mapped = 0;
    if (definition.op == Op::ExtInstImport) {
      mapped = Import();
    } else if (definition.op == Op::Function) {
      mapped = Declare(id);
    } else if (IsType(definition.op) || IsConstant(definition.op)) {
      const Id type = Map(definition.type);
      mapped = builder_.Global(definition.op, type, MapOperands(definition));
    } else if (definition.op == Op::Undef) {  // Clang makes these global.
      mapped = builder_.Null(Map(definition.type));
    } else {
      mapped = module_.NewId();
      // A block may use a value before the copy has come to its definition.
      module_.Define({.op = Op::Undef, .type = Map(definition.type), .result = mapped});
    }
    return ids_[id] = mapped;
  }

  Id Import() {
    const Id import = module_.NewId();
    module_.imports.push_back(
        module_.Make(Op::ExtInstImport, 0, import, EncodeString("OpenCL.std")));
    return import;
  }

  Id Declare(Id function) {
    pending_.push_back({index_.starts.ValueOr(function), builder_.origin});
    std::string_view name = index_.names.ValueOr(function);
    if (name.starts_with(kExported)) name.remove_prefix(kExported.size());
    const Id mapped = module_.NewId();
    std::vector<uint32_t> operands = EncodeString(absl::StrCat("opencl.", name, ".f", width_));
    operands.insert(operands.begin(), mapped);
    module_.names.push_back(module_.Make(Op::Name, 0, 0, operands));
    return mapped;
  }

  Builder& builder_;
  Module& module_;
  uint32_t width_;
  const Library& index_;
  const Module& library_;
  IdMap<Id> ids_;
  std::vector<Pending> pending_;
};

Linker::Linker(Builder& builder) : builder_(builder) {}
Linker::~Linker() = default;

Linker::Function Linker::Need(std::string_view name, uint32_t width) {
  std::unique_ptr<Source>& source = sources_[width == 64 ? 1 : 0];
  if (source == nullptr) source = std::make_unique<Source>(builder_, width);
  return source->Need(name);
}

std::vector<Instruction> Linker::TakeCode() {
  for (const std::unique_ptr<Source>& source : sources_) {
    if (source == nullptr) continue;
    if (std::vector<Instruction> code = source->TakeCode(); !code.empty()) return code;
  }
  return {};
}

}  // namespace qptr::ir::library
