// Each function that starts with `may_` is called with two pointers that can be equal, and each
// that starts with `never_` with two that cannot.

#define KERNEL [[clang::device_kernel]] void
#define PAIR(name) \
  __attribute__((noinline, optnone)) void name(const void* a, const void* b) {}

PAIR(may_be_kept)
PAIR(may_be_kept_though_restricted)
PAIR(may_come_back)
PAIR(may_come_back_as_number)
PAIR(never_told)
PAIR(never_kept)

static int* previous;
static int told[2], secret[2];

KERNEL keep(int* restrict given, int* restrict other) {
  may_be_kept(previous + 1, given);
  may_be_kept_though_restricted(previous, other);
  never_kept(given + 1, given);
  previous = given;
}

KERNEL tell(int** out) { *out = told; }

KERNEL hear(int* pointer, unsigned long number) {
  may_come_back(pointer, told);
  may_come_back_as_number((int*)number, told);
  never_told(pointer, secret);
}
