// The C form of api/analysis.h.

#include <algorithm>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "api/analysis.h"
#include "api/qptr_c.h"
#include "api/qptr_c_objects.h"

struct qptr_program {  // NOLINT(readability-identifier-naming)
  qptr::analysis::Program value;
  std::vector<qptr_diagnostic> diagnostics;
};

namespace {

namespace analysis = qptr::analysis;

using analysis::Id;
using analysis::Instruction;
using analysis::Layout;
using analysis::Program;

static_assert(QPTR_KIND_HANDLE == static_cast<int>(Layout::Kind::kHandle));
static_assert(QPTR_KIND_STRUCT == static_cast<int>(Layout::Kind::kStruct));

// Instructions and layouts are handed out as they are, under types that have no definition.
const qptr_instruction* Wrap(const Instruction* instruction) {
  return reinterpret_cast<const qptr_instruction*>(instruction);
}
const qptr_layout* Wrap(const Layout* layout) {
  return reinterpret_cast<const qptr_layout*>(layout);
}
const Instruction& Unwrap(const qptr_instruction* instruction) {
  return *reinterpret_cast<const Instruction*>(instruction);
}
const Layout& Unwrap(const qptr_layout* layout) { return *reinterpret_cast<const Layout*>(layout); }

template <typename Answer, typename Question>
Answer Ask(const qptr_program* program, Answer otherwise, Question question) {
  try {
    return program != nullptr ? question(program->value) : otherwise;
  } catch (const std::bad_alloc&) {
    return otherwise;
  }
}

template <typename Item, typename Out, typename Convert = std::identity>
size_t Copy(const std::vector<Item>& items, Out* out, size_t capacity, Convert convert = {}) {
  const size_t count = out == nullptr ? 0 : std::min(items.size(), capacity);
  std::ranges::transform(std::span(items).first(count), out, convert);
  return items.size();
}

size_t CopyText(std::string_view text, char* out, size_t capacity) {
  if (out != nullptr && capacity != 0) out[text.copy(out, capacity - 1)] = '\0';
  return text.size();
}

analysis::Size ToSize(uint64_t size) {
  return size == QPTR_ANY_SIZE ? std::nullopt : analysis::Size(size);
}

qptr_bytes ToBytes(const analysis::Bytes& bytes) {
  return {.variable = bytes.variable,
          .least = bytes.offsets.least.value_or(INT64_MIN),
          .greatest = bytes.offsets.greatest.value_or(INT64_MAX),
          .stride = bytes.offsets.stride,
          .remainder = bytes.offsets.remainder,
          .size = bytes.size.value_or(QPTR_ANY_SIZE)};
}

size_t List(const Program& program, int list, Id of, uint32_t* ids, size_t capacity) {
  const analysis::Function* function = program.FindFunction(of);
  const analysis::Block* block = program.FindBlock(of);
  switch (list) {
    case QPTR_LIST_FUNCTIONS:
      return Copy(program.functions(), ids, capacity, &analysis::Function::id);
    case QPTR_LIST_ENTRY_POINTS:
      return Copy(program.entry_points(), ids, capacity, &analysis::EntryPoint::function);
    case QPTR_LIST_VARIABLES:
      return Copy(program.variables(), ids, capacity, &analysis::Variable::id);
    case QPTR_LIST_POINTERS:
      return Copy(program.pointers(), ids, capacity);
    case QPTR_LIST_PARAMETERS:
      return function == nullptr ? 0 : Copy(function->parameters, ids, capacity);
    case QPTR_LIST_BLOCKS:
      return function == nullptr ? 0 : Copy(function->blocks, ids, capacity, &analysis::Block::id);
    case QPTR_LIST_PREDECESSORS:
      return block == nullptr ? 0 : Copy(block->predecessors, ids, capacity);
    case QPTR_LIST_SUCCESSORS:
      return block == nullptr ? 0 : Copy(block->successors, ids, capacity);
    default:
      return 0;
  }
}

template <typename Input>
qptr_program* Make(Program (*analyze)(Input, const qptr::Options&), Input input,
                   const qptr_options* options) {
  try {
    auto program = std::make_unique<qptr_program>(
        qptr_program{analyze(input, options == nullptr ? qptr::Options() : options->value), {}});
    for (const qptr::Diagnostic& diagnostic : program->value.diagnostics())
      program->diagnostics.push_back({diagnostic});
    return program.release();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace

qptr_program* qptr_analyze(const uint32_t* words, size_t word_count, const qptr_options* options) {
  return Make(analysis::Analyze, std::span(words, words == nullptr ? 0 : word_count), options);
}

qptr_program* qptr_analyze_bytes(const void* bytes, size_t size, const qptr_options* options) {
  const std::string_view view(static_cast<const char*>(bytes), bytes == nullptr ? 0 : size);
  return Make(analysis::AnalyzeBytes, view, options);
}

void qptr_program_destroy(qptr_program* program) { delete program; }

int qptr_program_ok(const qptr_program* program) {
  return program != nullptr && program->value.ok();
}

size_t qptr_program_diagnostic_count(const qptr_program* program) {
  return program == nullptr ? 0 : program->diagnostics.size();
}

const qptr_diagnostic* qptr_program_diagnostic(const qptr_program* program, size_t index) {
  return index < qptr_program_diagnostic_count(program) ? &program->diagnostics[index] : nullptr;
}

size_t qptr_program_list(const qptr_program* program, int list, uint32_t of, uint32_t* ids,
                         size_t capacity) {
  return program == nullptr ? QPTR_NO_ANSWER : List(program->value, list, of, ids, capacity);
}

size_t qptr_program_find(const qptr_program* program, const char* name, uint32_t* ids,
                         size_t capacity) {
  return Ask(program, QPTR_NO_ANSWER, [&](const Program& p) {
    return Copy(p.Find(name == nullptr ? "" : name), ids, capacity);
  });
}

size_t qptr_program_name(const qptr_program* program, uint32_t id, char* text, size_t capacity) {
  CopyText("", text, capacity);
  return Ask(program, QPTR_NO_ANSWER,
             [&](const Program& p) { return CopyText(p.Name(id), text, capacity); });
}

const qptr_instruction* qptr_program_instruction(const qptr_program* program, uint32_t block,
                                                 size_t index) {
  if (program == nullptr) return nullptr;
  const analysis::Block* found = program->value.FindBlock(block);
  if (found == nullptr && block != 0) return nullptr;
  const std::vector<Instruction>& all =
      found != nullptr ? found->instructions : program->value.globals();
  return index < all.size() ? Wrap(&all[index]) : nullptr;
}

const qptr_instruction* qptr_program_definition(const qptr_program* program, uint32_t id) {
  return program == nullptr ? nullptr : Wrap(program->value.Definition(id));
}

const char* qptr_instruction_opcode(const qptr_instruction* instruction) {
  return Unwrap(instruction).opcode.c_str();
}

uint32_t qptr_instruction_result(const qptr_instruction* instruction) {
  return Unwrap(instruction).result;
}

uint32_t qptr_instruction_type(const qptr_instruction* instruction) {
  return Unwrap(instruction).type;
}

uint32_t qptr_instruction_function(const qptr_instruction* instruction) {
  return Unwrap(instruction).function;
}

const char* qptr_instruction_file(const qptr_instruction* instruction) {
  return Unwrap(instruction).file.c_str();
}

uint32_t qptr_instruction_line(const qptr_instruction* instruction) {
  return Unwrap(instruction).line;
}

size_t qptr_instruction_words(const qptr_instruction* instruction, uint32_t* words,
                              size_t capacity) {
  return Copy(Unwrap(instruction).words, words, capacity);
}

size_t qptr_instruction_operands(const qptr_instruction* instruction, uint32_t* ids,
                                 size_t capacity) {
  return Copy(Unwrap(instruction).operands, ids, capacity);
}

size_t qptr_instruction_accesses(const qptr_instruction* instruction, qptr_access* accesses,
                                 size_t capacity) {
  return Copy(Unwrap(instruction).accesses, accesses, capacity, [](const analysis::Access& at) {
    return qptr_access{at.pointer, at.size.value_or(QPTR_ANY_SIZE), at.reads, at.writes};
  });
}

size_t qptr_program_points_to(const qptr_program* program, uint32_t pointer, int* flags,
                              qptr_bytes* targets, size_t capacity) {
  if (flags != nullptr) *flags = QPTR_MAY_BE_NULL | QPTR_MAY_BE_ADDRESS | QPTR_MAY_BE_ANYTHING;
  return Ask(program, QPTR_NO_ANSWER, [&](const Program& p) {
    const analysis::Pointees pointees = p.PointsTo(pointer);
    if (flags != nullptr) {
      *flags = (pointees.may_be_null ? QPTR_MAY_BE_NULL : 0) |
               (pointees.may_be_address ? QPTR_MAY_BE_ADDRESS : 0) |
               (pointees.may_be_anything ? QPTR_MAY_BE_ANYTHING : 0);
    }
    return Copy(pointees.targets, targets, capacity, [](const analysis::Pointee& target) {
      return ToBytes({target.variable, target.offsets, 0});
    });
  });
}

int qptr_program_may_alias(const qptr_program* program, uint32_t a, uint32_t b) {
  return Ask(program, true, [&](const Program& p) { return p.MayAlias(a, b); });
}

int qptr_program_may_alias_bytes(const qptr_program* program, uint32_t a, uint64_t a_size,
                                 uint32_t b, uint64_t b_size) {
  return Ask(program, true,
             [&](const Program& p) { return p.MayAlias(a, ToSize(a_size), b, ToSize(b_size)); });
}

size_t qptr_program_storage_classes(const qptr_program* program, uint32_t pointer, char* text,
                                    size_t capacity) {
  CopyText("", text, capacity);
  return Ask(program, QPTR_NO_ANSWER, [&](const Program& p) {
    return CopyText(absl::StrJoin(p.StorageClasses(pointer), " "), text, capacity);
  });
}

uint32_t qptr_program_alignment(const qptr_program* program, uint32_t pointer) {
  return Ask(program, 1U, [&](const Program& p) { return p.Alignment(pointer); });
}

uint64_t qptr_program_variable_size(const qptr_program* program, uint32_t variable) {
  const analysis::Variable* found =
      program == nullptr ? nullptr : program->value.FindVariable(variable);
  return found == nullptr ? QPTR_ANY_SIZE : found->size.value_or(QPTR_ANY_SIZE);
}

size_t qptr_program_reads(const qptr_program* program, uint32_t function, qptr_bytes* bytes,
                          size_t capacity) {
  return Ask(program, QPTR_NO_ANSWER, [&](const Program& p) {
    return Copy(p.FootprintOf(function).reads, bytes, capacity, ToBytes);
  });
}

size_t qptr_program_writes(const qptr_program* program, uint32_t function, qptr_bytes* bytes,
                           size_t capacity) {
  return Ask(program, QPTR_NO_ANSWER, [&](const Program& p) {
    return Copy(p.FootprintOf(function).writes, bytes, capacity, ToBytes);
  });
}

const qptr_layout* qptr_program_declared_layout(const qptr_program* program, uint32_t id) {
  return Wrap(
      Ask<const Layout*>(program, nullptr, [&](const Program& p) { return p.DeclaredLayout(id); }));
}

const qptr_layout* qptr_program_recovered_layout(const qptr_program* program, uint32_t variable) {
  return Wrap(Ask<const Layout*>(program, nullptr,
                                 [&](const Program& p) { return p.RecoveredLayout(variable); }));
}

int qptr_layout_kind(const qptr_layout* layout) { return static_cast<int>(Unwrap(layout).kind); }

const char* qptr_layout_name(const qptr_layout* layout) { return Unwrap(layout).name.c_str(); }

uint64_t qptr_layout_size(const qptr_layout* layout) {
  return Unwrap(layout).size.value_or(QPTR_ANY_SIZE);
}

uint64_t qptr_layout_part_count(const qptr_layout* layout) {
  const Layout& whole = Unwrap(layout);
  return whole.element != nullptr ? whole.count.value_or(QPTR_ANY_SIZE) : whole.members.size();
}

const qptr_layout* qptr_layout_part(const qptr_layout* layout, uint64_t index, uint64_t* offset,
                                    const char** name) {
  if (index >= qptr_layout_part_count(layout)) return nullptr;
  const Layout& whole = Unwrap(layout);
  const Layout::Member* member = whole.element == nullptr ? &whole.members[index] : nullptr;
  if (offset != nullptr) *offset = member != nullptr ? member->offset : index * whole.stride;
  if (name != nullptr) *name = member != nullptr ? member->name.c_str() : "";
  return Wrap(member != nullptr ? member->layout : whole.element);
}
