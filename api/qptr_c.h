// qptr's C API: a valid or loose SPIR-V module in, a valid one or diagnostics out.
//
// The ABI is stable: later versions add functions and enumerators, and change none. Nothing here
// prints or exits. Any thread may use an object, and many may share one while none changes it.

#ifndef QPTR_API_QPTR_C_H_
#define QPTR_API_QPTR_C_H_

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct qptr_options qptr_options;
typedef struct qptr_result qptr_result;
typedef struct qptr_diagnostic qptr_diagnostic;

// The library's version, as MAJOR.MINOR.PATCH.
const char* qptr_version(void);

// What qptr_options_set sets. A switch takes 0 or 1.
enum {
  QPTR_OPTION_INTERFACE = 0,           // QPTR_INTERFACE_*.
  QPTR_OPTION_POINTERS = 1,            // QPTR_POINTERS_*.
  QPTR_OPTION_POINTER_SIZE = 2,        // 8 or 4.
  QPTR_OPTION_BOOL_SIZE = 3,           // 4 or 1.
  QPTR_OPTION_DEFAULT_LAYOUT = 4,      // QPTR_LAYOUT_*.
  QPTR_OPTION_VALIDATE = 5,            // A switch, on by default.
  QPTR_OPTION_STATISTICS = 6,          // A switch.
  QPTR_OPTION_ARGUMENTS = 7,           // QPTR_ARGUMENTS_*.
  QPTR_OPTION_STRIP_REFLECTION = 8,    // A switch. The result has the reflection all the same.
  QPTR_OPTION_STACK_SIZE = 9,          // Bytes for each invocation. 0 is no stack, the default.
  QPTR_OPTION_PROVENANCE = 20,         // QPTR_PROVENANCE_*.
  QPTR_OPTION_PROVENANCE_FIELDS = 21,  // A switch, on by default.
  QPTR_OPTION_CHECKS = 10,             // QPTR_CHECKS_*.

  // Switches, which mean what spirv-val's flags do.
  QPTR_OPTION_RELAX_BLOCK_LAYOUT = 100,
  QPTR_OPTION_UNIFORM_BUFFER_STANDARD_LAYOUT = 101,
  QPTR_OPTION_SCALAR_BLOCK_LAYOUT = 102,
  QPTR_OPTION_WORKGROUP_SCALAR_BLOCK_LAYOUT = 103,
  QPTR_OPTION_SKIP_BLOCK_LAYOUT = 104,

  // Limits.
  QPTR_OPTION_MAX_INPUT_BYTES = 200,
  QPTR_OPTION_MAX_IDS = 201,
  QPTR_OPTION_MAX_TYPE_DEPTH = 202,
  QPTR_OPTION_MAX_CALL_DEPTH = 203,
  QPTR_OPTION_MAX_GROWTH = 204,
  QPTR_OPTION_MAX_VALIDATED_CALL_DEPTH = 205,
  QPTR_OPTION_MAX_VALIDATION_WORK = 206
};
enum { QPTR_INTERFACE_KEEP = 0, QPTR_INTERFACE_RECOVER = 1 };
enum { QPTR_POINTERS_TYPED = 0, QPTR_POINTERS_UNTYPED = 1 };
enum { QPTR_LAYOUT_C = 0, QPTR_LAYOUT_STD430 = 1, QPTR_LAYOUT_STD140 = 2 };
enum { QPTR_ARGUMENTS_BINDINGS = 0, QPTR_ARGUMENTS_ADDRESSES = 1 };
enum {
  QPTR_PROVENANCE_UNIFICATION = 0,
  QPTR_PROVENANCE_INCLUSION = 1,
  QPTR_PROVENANCE_CALL_SITES = 2
};
enum { QPTR_CHECKS_NONE = 0, QPTR_CHECKS_BOUNDS = 1 };

// Makes the default options. NULL if memory ran out.
qptr_options* qptr_options_create(void);
void qptr_options_destroy(qptr_options* options);

// Both return 1, or 0 and change nothing if there is no such option or value.
int qptr_options_set(qptr_options* options, int option, uint32_t value);
// Takes a name such as "vulkan1.2", or NULL or "" for the oldest that fits the module.
int qptr_options_set_target_env(qptr_options* options, const char* name);
// The workgroup size of each compute, task or mesh entry point that declares none. Three zeros are
// no size, which is the default. Returns 0 and changes nothing if only some are zero.
int qptr_options_set_local_size(qptr_options* options, uint32_t x, uint32_t y, uint32_t z);
// Says that the device has a capability, such as "StorageBuffer8BitAccess", for the output to use.
// Returns 0 and changes nothing if there is no such capability.
int qptr_options_allow_capability(qptr_options* options, const char* name);
// The storage buffer that records the first trap. By default there is none.
int qptr_options_set_trap_buffer(qptr_options* options, uint32_t set, uint32_t binding);

// Legalizes a binary module of either byte order. `options` may be NULL, for the defaults.
// Returns NULL only if memory ran out, which the functions below take as a failure.
qptr_result* qptr_legalize(const uint32_t* words, size_t word_count, const qptr_options* options);
// The same for the contents of a file: a binary module, SPIR-V assembly or qptr's IR as text.
qptr_result* qptr_legalize_bytes(const void* bytes, size_t size, const qptr_options* options);

// Frees the result and everything that was got from it.
void qptr_result_destroy(qptr_result* result);

// 1 if there is a module, and 0 if the diagnostics say why not.
int qptr_result_ok(const qptr_result* result);
const uint32_t* qptr_result_words(const qptr_result* result);
size_t qptr_result_word_count(const qptr_result* result);
// The environment that the module is for.
const char* qptr_result_target_env(const qptr_result* result);
// How to run the converted kernels, as the JSON that `--reflection` writes. "" if there is no
// module, and NULL if memory ran out.
const char* qptr_result_reflection(const qptr_result* result);

enum {
  QPTR_STATISTIC_READ_SECONDS = 0,
  QPTR_STATISTIC_LOWER_SECONDS = 1,
  QPTR_STATISTIC_ANALYZE_SECONDS = 2,
  QPTR_STATISTIC_LEGALIZE_SECONDS = 3,
  QPTR_STATISTIC_LIFT_SECONDS = 4,
  QPTR_STATISTIC_WRITE_SECONDS = 5,
  QPTR_STATISTIC_VALIDATE_SECONDS = 6,
  QPTR_STATISTIC_CARRIERS = 100,
  QPTR_STATISTIC_TAGS = 101,
  QPTR_STATISTIC_VIEWS = 102,
  QPTR_STATISTIC_FUNCTIONS_ADDED = 103,
  QPTR_STATISTIC_INSTRUCTIONS_IN = 104,
  QPTR_STATISTIC_INSTRUCTIONS_OUT = 105
};
// 0 unless QPTR_OPTION_STATISTICS was on, and -1 if there is no such statistic.
double qptr_result_statistic(const qptr_result* result, int statistic);

size_t qptr_result_diagnostic_count(const qptr_result* result);
// NULL if `index` is past the last.
const qptr_diagnostic* qptr_result_diagnostic(const qptr_result* result, size_t index);

enum {
  QPTR_PROBLEM_MALFORMED = 0,      // No module, or one that breaks a rule not about pointers.
  QPTR_PROBLEM_INEXPRESSIBLE = 1,  // No module for the target can say what the input means.
  QPTR_PROBLEM_LIMIT = 2,          // The input is past a limit, or memory ran out.
  QPTR_PROBLEM_OPTIONS = 3,        // An option has a value that it cannot take.
  QPTR_PROBLEM_WARNING = 4,        // No failure: the result has a module too.
  QPTR_PROBLEM_INTERNAL = 5        // qptr's own fault. The input may be right.
};
// `diagnostic` must not be NULL. A string is "" when it does not apply, and may quote the module.
int qptr_diagnostic_problem(const qptr_diagnostic* diagnostic);
const char* qptr_diagnostic_message(const qptr_diagnostic* diagnostic);
const char* qptr_diagnostic_hint(const qptr_diagnostic* diagnostic);
const char* qptr_diagnostic_instruction(const qptr_diagnostic* diagnostic);
// The source file and line. With no file, the line is in the input's text. 0 is no line.
const char* qptr_diagnostic_file(const qptr_diagnostic* diagnostic);
uint32_t qptr_diagnostic_line(const qptr_diagnostic* diagnostic);

// The queries. They mean what those of qptr/analysis.h do, in the module's own ids, where 0 is
// none.

typedef struct qptr_program qptr_program;
typedef struct qptr_instruction qptr_instruction;
typedef struct qptr_layout qptr_layout;

// Both return NULL only if memory ran out, which the functions below take as a failure.
qptr_program* qptr_analyze(const uint32_t* words, size_t word_count, const qptr_options* options);
qptr_program* qptr_analyze_bytes(const void* bytes, size_t size, const qptr_options* options);
// Frees the program and everything that was got from it.
void qptr_program_destroy(qptr_program* program);

int qptr_program_ok(const qptr_program* program);
size_t qptr_program_diagnostic_count(const qptr_program* program);
const qptr_diagnostic* qptr_program_diagnostic(const qptr_program* program, size_t index);

// A function with a `capacity` writes that many items at most, and returns how many there are, or
// QPTR_NO_ANSWER if memory ran out. Text is written as by snprintf.
#define QPTR_NO_ANSWER SIZE_MAX
#define QPTR_ANY_SIZE UINT64_MAX

enum {
  QPTR_LIST_FUNCTIONS = 0,
  QPTR_LIST_ENTRY_POINTS = 1,  // Their functions.
  QPTR_LIST_VARIABLES = 2,
  QPTR_LIST_POINTERS = 3,
  QPTR_LIST_PARAMETERS = 4,    // Of the function `of`.
  QPTR_LIST_BLOCKS = 5,        // Likewise.
  QPTR_LIST_PREDECESSORS = 6,  // Of the block `of`.
  QPTR_LIST_SUCCESSORS = 7     // Likewise.
};
size_t qptr_program_list(const qptr_program* program, int list, uint32_t of, uint32_t* ids,
                         size_t capacity);
// The ids that have a name or a number. "f:p" is the `p` in function `f`.
size_t qptr_program_find(const qptr_program* program, const char* name, uint32_t* ids,
                         size_t capacity);
size_t qptr_program_name(const qptr_program* program, uint32_t id, char* text, size_t capacity);

// An instruction of a block, or with block 0 a global. NULL if `index` is past the last.
const qptr_instruction* qptr_program_instruction(const qptr_program* program, uint32_t block,
                                                 size_t index);
// NULL if the id has none.
const qptr_instruction* qptr_program_definition(const qptr_program* program, uint32_t id);

typedef struct qptr_access {
  uint32_t pointer;
  uint64_t size;  // Or QPTR_ANY_SIZE.
  int reads, writes;
} qptr_access;

// `instruction` must not be NULL.
const char* qptr_instruction_opcode(const qptr_instruction* instruction);
uint32_t qptr_instruction_result(const qptr_instruction* instruction);
uint32_t qptr_instruction_type(const qptr_instruction* instruction);
uint32_t qptr_instruction_function(const qptr_instruction* instruction);
const char* qptr_instruction_file(const qptr_instruction* instruction);
uint32_t qptr_instruction_line(const qptr_instruction* instruction);
// The operands, which leave out the result and its type, and those of them that are ids.
size_t qptr_instruction_words(const qptr_instruction* instruction, uint32_t* words,
                              size_t capacity);
size_t qptr_instruction_operands(const qptr_instruction* instruction, uint32_t* ids,
                                 size_t capacity);
size_t qptr_instruction_accesses(const qptr_instruction* instruction, qptr_access* accesses,
                                 size_t capacity);

// `size` bytes of a variable, at each offset from `least` to `greatest` that leaves `remainder`
// when divided by `stride`. INT64_MIN and INT64_MAX are no bounds, and stride 0 is one offset.
typedef struct qptr_bytes {
  uint32_t variable;  // 0 for memory behind addresses.
  int64_t least, greatest;
  uint32_t stride, remainder;
  uint64_t size;  // Or QPTR_ANY_SIZE.
} qptr_bytes;

enum { QPTR_MAY_BE_NULL = 1, QPTR_MAY_BE_ADDRESS = 2, QPTR_MAY_BE_ANYTHING = 4 };
// Each target has size 0. `flags` may be NULL, and else gets QPTR_MAY_BE_*.
size_t qptr_program_points_to(const qptr_program* program, uint32_t pointer, int* flags,
                              qptr_bytes* targets, size_t capacity);
// Each is 0 only if the bytes never overlap. The first takes the sizes from the module.
int qptr_program_may_alias(const qptr_program* program, uint32_t a, uint32_t b);
int qptr_program_may_alias_bytes(const qptr_program* program, uint32_t a, uint64_t a_size,
                                 uint32_t b, uint64_t b_size);
// Their names, with a space between two.
size_t qptr_program_storage_classes(const qptr_program* program, uint32_t pointer, char* text,
                                    size_t capacity);
uint32_t qptr_program_alignment(const qptr_program* program, uint32_t pointer);
// QPTR_ANY_SIZE if it is not fixed, or the id is no variable.
uint64_t qptr_program_variable_size(const qptr_program* program, uint32_t variable);
// What a function may read or write, with all that it calls.
size_t qptr_program_reads(const qptr_program* program, uint32_t function, qptr_bytes* bytes,
                          size_t capacity);
size_t qptr_program_writes(const qptr_program* program, uint32_t function, qptr_bytes* bytes,
                           size_t capacity);

// Of a type or a variable, and of a variable as its accesses show it. NULL if there is none.
const qptr_layout* qptr_program_declared_layout(const qptr_program* program, uint32_t id);
const qptr_layout* qptr_program_recovered_layout(const qptr_program* program, uint32_t variable);

enum {
  QPTR_KIND_SCALAR = 0,
  QPTR_KIND_POINTER = 1,
  QPTR_KIND_HANDLE = 2,
  QPTR_KIND_VECTOR = 3,
  QPTR_KIND_MATRIX = 4,
  QPTR_KIND_ARRAY = 5,
  QPTR_KIND_STRUCT = 6
};
// `layout` must not be NULL. A size or a count that is not fixed is QPTR_ANY_SIZE.
int qptr_layout_kind(const qptr_layout* layout);
const char* qptr_layout_name(const qptr_layout* layout);
uint64_t qptr_layout_size(const qptr_layout* layout);
uint64_t qptr_layout_part_count(const qptr_layout* layout);
// A member or an element, or NULL if `index` is past the last. `offset` and `name` may be NULL.
const qptr_layout* qptr_layout_part(const qptr_layout* layout, uint64_t index, uint64_t* offset,
                                    const char** name);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*, readability-identifier-naming)

#endif  // QPTR_API_QPTR_C_H_
