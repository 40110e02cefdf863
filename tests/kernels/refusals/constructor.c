// builds: O0
// modes: bindings
// refuse: a global constructor may set %seed

static int seed;

__attribute__((constructor)) static void start(void) { seed = 7; }

__attribute__((device_kernel)) void work(__attribute__((address_space(1))) int* out) {
  *out = seed;
}
