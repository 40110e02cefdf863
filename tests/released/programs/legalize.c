// Legalizes a module through the C API: legalize IN OUT.

#include <qptr/qptr_c.h>
#include <stdio.h>
#include <stdlib.h>

// Returns the file's bytes, to be freed, or NULL.
static char* ReadFile(const char* path, size_t* size) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) return NULL;
  const long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  char* bytes = length >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)length + 1) : NULL;
  if (bytes != NULL) *size = fread(bytes, 1, (size_t)length, file);
  fclose(file);
  return bytes;
}

static int WriteFile(const char* path, const uint32_t* words, size_t count) {
  FILE* file = fopen(path, "wb");
  if (file == NULL) return 0;
  const size_t written = fwrite(words, sizeof *words, count, file);
  return fclose(file) == 0 && written == count;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: legalize IN OUT\n");
    return 2;
  }
  size_t size = 0;
  char* bytes = ReadFile(argv[1], &size);
  if (bytes == NULL) {
    perror(argv[1]);
    return 1;
  }

  qptr_options* options = qptr_options_create();
  qptr_options_set_target_env(options, "vulkan1.2");
  qptr_options_set(options, QPTR_OPTION_INTERFACE, QPTR_INTERFACE_KEEP);
  qptr_result* result = qptr_legalize_bytes(bytes, size, options);
  qptr_options_destroy(options);
  free(bytes);

  for (size_t index = 0; index < qptr_result_diagnostic_count(result); ++index) {
    const qptr_diagnostic* diagnostic = qptr_result_diagnostic(result, index);
    fprintf(stderr, "%s\n  %s\n", qptr_diagnostic_message(diagnostic),
            qptr_diagnostic_instruction(diagnostic));
  }
  int ok = qptr_result_ok(result);
  if (ok && !WriteFile(argv[2], qptr_result_words(result), qptr_result_word_count(result))) {
    perror(argv[2]);
    ok = 0;
  }
  qptr_result_destroy(result);
  return ok ? 0 : 1;
}
