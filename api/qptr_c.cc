#include "api/qptr_c.h"

#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/qptr.h"
#include "api/qptr_c_objects.h"
#include "io/environment.h"
#include "qptr/capabilities.h"

// NOLINTBEGIN(readability-identifier-naming): the names are C's.

struct qptr_result {
  qptr::Result value;
  std::vector<qptr_diagnostic> diagnostics;
  // The JSON is made when it is first asked for, by whichever thread asks.
  mutable std::mutex reflection_mutex;
  mutable std::string reflection;
};

// NOLINTEND(readability-identifier-naming)

namespace {

static_assert(QPTR_INTERFACE_RECOVER == static_cast<int>(qptr::Interface::kRecover));
static_assert(QPTR_POINTERS_UNTYPED == static_cast<int>(qptr::Pointers::kUntyped));
static_assert(QPTR_ARGUMENTS_ADDRESSES == static_cast<int>(qptr::Arguments::kAddresses));
static_assert(QPTR_PROVENANCE_INCLUSION ==
              static_cast<int>(qptr::ProvenanceModel::Flow::kInclusion));
static_assert(QPTR_PROVENANCE_CALL_SITES ==
              static_cast<int>(qptr::ProvenanceModel::Flow::kCallSites));
static_assert(QPTR_CHECKS_BOUNDS == static_cast<int>(qptr::Checks::kBounds));
static_assert(QPTR_LAYOUT_STD430 == static_cast<int>(qptr::DefaultLayout::kStd430));
static_assert(QPTR_LAYOUT_STD140 == static_cast<int>(qptr::DefaultLayout::kStd140));
static_assert(QPTR_PROBLEM_INEXPRESSIBLE == static_cast<int>(qptr::Problem::kInexpressible));
static_assert(QPTR_PROBLEM_LIMIT == static_cast<int>(qptr::Problem::kLimit));
static_assert(QPTR_PROBLEM_OPTIONS == static_cast<int>(qptr::Problem::kOptions));
static_assert(QPTR_PROBLEM_WARNING == static_cast<int>(qptr::Problem::kWarning));
static_assert(QPTR_PROBLEM_INTERNAL == static_cast<int>(qptr::Problem::kInternal));

template <typename Field>
bool SetUpTo(Field& field, uint32_t value, uint32_t most) {
  if (value > most) return false;
  field = static_cast<Field>(value);
  return true;
}

bool SetSwitch(bool& field, uint32_t value) { return SetUpTo(field, value, 1); }

bool SetLimit(uint32_t& field, uint32_t value) { return SetUpTo(field, value, UINT32_MAX); }

bool Set(qptr::Options& options, int option, uint32_t value) {
  switch (option) {
    case QPTR_OPTION_INTERFACE:
      return SetUpTo(options.interface, value, QPTR_INTERFACE_RECOVER);
    case QPTR_OPTION_POINTERS:
      return SetUpTo(options.pointers, value, QPTR_POINTERS_UNTYPED);
    case QPTR_OPTION_POINTER_SIZE:
      return (value == 8 || value == 4) && SetLimit(options.model.pointer_size, value);
    case QPTR_OPTION_BOOL_SIZE:
      return (value == 4 || value == 1) && SetLimit(options.model.bool_size, value);
    case QPTR_OPTION_DEFAULT_LAYOUT:
      return SetUpTo(options.model.default_layout, value, QPTR_LAYOUT_STD140);
    case QPTR_OPTION_VALIDATE:
      return SetSwitch(options.validate, value);
    case QPTR_OPTION_STATISTICS:
      return SetSwitch(options.statistics, value);
    case QPTR_OPTION_ARGUMENTS:
      return SetUpTo(options.arguments, value, QPTR_ARGUMENTS_ADDRESSES);
    case QPTR_OPTION_STRIP_REFLECTION:
      return SetSwitch(options.strip_reflection, value);
    case QPTR_OPTION_STACK_SIZE:
      options.stack_size = value == 0 ? std::nullopt : std::optional(value);
      return true;
    case QPTR_OPTION_PROVENANCE:
      return SetUpTo(options.provenance.flow, value, QPTR_PROVENANCE_CALL_SITES);
    case QPTR_OPTION_PROVENANCE_FIELDS:
      return SetSwitch(options.provenance.has_fields, value);
    case QPTR_OPTION_CHECKS:
      return SetUpTo(options.checks, value, QPTR_CHECKS_BOUNDS);
    case QPTR_OPTION_RELAX_BLOCK_LAYOUT:
      return SetSwitch(options.target.relax_block_layout, value);
    case QPTR_OPTION_UNIFORM_BUFFER_STANDARD_LAYOUT:
      return SetSwitch(options.target.uniform_buffer_standard_layout, value);
    case QPTR_OPTION_SCALAR_BLOCK_LAYOUT:
      return SetSwitch(options.target.scalar_block_layout, value);
    case QPTR_OPTION_WORKGROUP_SCALAR_BLOCK_LAYOUT:
      return SetSwitch(options.target.workgroup_scalar_block_layout, value);
    case QPTR_OPTION_SKIP_BLOCK_LAYOUT:
      return SetSwitch(options.target.skip_block_layout, value);
    case QPTR_OPTION_MAX_INPUT_BYTES:
      return SetLimit(options.limits.input_bytes, value);
    case QPTR_OPTION_MAX_IDS:
      return SetLimit(options.limits.ids, value);
    case QPTR_OPTION_MAX_TYPE_DEPTH:
      return SetUpTo(options.limits.type_depth, value, qptr::Limits::kMaxTypeDepth);
    case QPTR_OPTION_MAX_CALL_DEPTH:
      return SetLimit(options.limits.call_depth, value);
    case QPTR_OPTION_MAX_GROWTH:
      return SetLimit(options.limits.growth, value);
    case QPTR_OPTION_MAX_VALIDATED_CALL_DEPTH:
      return SetLimit(options.limits.validated_call_depth, value);
    case QPTR_OPTION_MAX_VALIDATION_WORK:
      return SetLimit(options.limits.validation_work, value);
    default:
      return false;
  }
}

template <typename Input>
qptr_result* Run(qptr::Result (*legalize)(Input, const qptr::Options&), Input input,
                 const qptr_options* options) {
  try {
    auto result = std::make_unique<qptr_result>();
    result->value = legalize(input, options == nullptr ? qptr::Options() : options->value);
    for (qptr::Diagnostic& diagnostic : result->value.diagnostics) {
      result->diagnostics.push_back({std::move(diagnostic)});
    }
    return result.release();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace

const char* qptr_version() { return qptr::Version(); }

qptr_options* qptr_options_create() { return new (std::nothrow) qptr_options(); }

void qptr_options_destroy(qptr_options* options) { delete options; }

int qptr_options_set(qptr_options* options, int option, uint32_t value) {
  return options != nullptr && Set(options->value, option, value);
}

int qptr_options_set_target_env(qptr_options* options, const char* name) {
  if (name == nullptr) name = "";
  if (options == nullptr || (*name != '\0' && qptr::FindEnvironment(name) == nullptr)) return 0;
  try {
    options->value.target.environment = name;
    return 1;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

int qptr_options_set_local_size(qptr_options* options, uint32_t x, uint32_t y, uint32_t z) {
  const bool is_size = x != 0 && y != 0 && z != 0;
  if (options == nullptr || (!is_size && (x | y | z) != 0)) return 0;
  options->value.local_size.reset();
  if (is_size) options->value.local_size = {x, y, z};
  return 1;
}

int qptr_options_allow_capability(qptr_options* options, const char* name) {
  if (options == nullptr || name == nullptr || !qptr::ir::CapabilityNamed(name)) return 0;
  try {
    options->value.allowed_capabilities.emplace_back(name);
    return 1;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

int qptr_options_set_trap_buffer(qptr_options* options, uint32_t set, uint32_t binding) {
  if (options == nullptr) return 0;
  options->value.trap_buffer = {set, binding};
  return 1;
}

qptr_result* qptr_legalize(const uint32_t* words, size_t word_count, const qptr_options* options) {
  return Run(qptr::Legalize, std::span(words, words == nullptr ? 0 : word_count), options);
}

qptr_result* qptr_legalize_bytes(const void* bytes, size_t size, const qptr_options* options) {
  const std::string_view view(static_cast<const char*>(bytes), bytes == nullptr ? 0 : size);
  return Run(qptr::LegalizeBytes, view, options);
}

void qptr_result_destroy(qptr_result* result) { delete result; }

int qptr_result_ok(const qptr_result* result) { return result != nullptr && result->value.ok(); }

const uint32_t* qptr_result_words(const qptr_result* result) {
  return qptr_result_ok(result) ? result->value.words.data() : nullptr;
}

size_t qptr_result_word_count(const qptr_result* result) {
  return result == nullptr ? 0 : result->value.words.size();
}

const char* qptr_result_target_env(const qptr_result* result) {
  return result == nullptr ? "" : result->value.environment.c_str();
}

const char* qptr_result_reflection(const qptr_result* result) {
  if (!qptr_result_ok(result)) return "";
  const std::scoped_lock lock(result->reflection_mutex);
  try {
    if (result->reflection.empty()) {
      result->reflection = qptr::ReflectionJson(result->value.reflection);
    }
    return result->reflection.c_str();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

double qptr_result_statistic(const qptr_result* result, int statistic) {
  const qptr::Statistics all = result == nullptr ? qptr::Statistics() : result->value.statistics;
  switch (statistic) {
    case QPTR_STATISTIC_READ_SECONDS:
      return all.read;
    case QPTR_STATISTIC_LOWER_SECONDS:
      return all.lower;
    case QPTR_STATISTIC_ANALYZE_SECONDS:
      return all.analyze;
    case QPTR_STATISTIC_LEGALIZE_SECONDS:
      return all.legalize;
    case QPTR_STATISTIC_LIFT_SECONDS:
      return all.lift;
    case QPTR_STATISTIC_WRITE_SECONDS:
      return all.write;
    case QPTR_STATISTIC_VALIDATE_SECONDS:
      return all.validate;
    case QPTR_STATISTIC_CARRIERS:
      return static_cast<double>(all.carriers);
    case QPTR_STATISTIC_TAGS:
      return static_cast<double>(all.tags);
    case QPTR_STATISTIC_VIEWS:
      return static_cast<double>(all.views);
    case QPTR_STATISTIC_FUNCTIONS_ADDED:
      return static_cast<double>(all.functions_added);
    case QPTR_STATISTIC_INSTRUCTIONS_IN:
      return static_cast<double>(all.instructions_in);
    case QPTR_STATISTIC_INSTRUCTIONS_OUT:
      return static_cast<double>(all.instructions_out);
    default:
      return -1;
  }
}

size_t qptr_result_diagnostic_count(const qptr_result* result) {
  return result == nullptr ? 0 : result->diagnostics.size();
}

const qptr_diagnostic* qptr_result_diagnostic(const qptr_result* result, size_t index) {
  return index < qptr_result_diagnostic_count(result) ? &result->diagnostics[index] : nullptr;
}

int qptr_diagnostic_problem(const qptr_diagnostic* diagnostic) {
  return static_cast<int>(diagnostic->value.problem);
}

const char* qptr_diagnostic_message(const qptr_diagnostic* diagnostic) {
  return diagnostic->value.message.c_str();
}

const char* qptr_diagnostic_hint(const qptr_diagnostic* diagnostic) {
  return diagnostic->value.hint.c_str();
}

const char* qptr_diagnostic_instruction(const qptr_diagnostic* diagnostic) {
  return diagnostic->value.instruction.c_str();
}

const char* qptr_diagnostic_file(const qptr_diagnostic* diagnostic) {
  return diagnostic->value.file.c_str();
}

uint32_t qptr_diagnostic_line(const qptr_diagnostic* diagnostic) { return diagnostic->value.line; }
