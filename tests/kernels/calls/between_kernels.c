// One kernel leaves a pointer to a table of functions in a buffer, and another calls through it.
// With addresses, lavapipe would load through the tag in the case that is not taken.
// clang: -mllvm --spirv-ext=+SPV_INTEL_function_pointers
// builds: O2
// runs: bindings
// flags: --stack-size=256
// launch: choose --global=1 object=u64[1] i32:1
// launch: use --global=1 object io=i32[]:4
// expect: io 24

struct Methods {
  int unit;
  int (*fold)(const struct Methods*, int);
};

static int Sum(const struct Methods* m, int n) { return n ? n + m->fold(m, n - 1) : m->unit; }
static int Product(const struct Methods* m, int n) { return n ? n * m->fold(m, n - 1) : m->unit; }

static const struct Methods kSum = {0, Sum}, kProduct = {1, Product};

struct Object {
  const struct Methods* methods;
};

#define GLOBAL __attribute__((opencl_global))

[[clang::device_kernel]] void choose(GLOBAL struct Object* object, int multiplies) {
  object->methods = multiplies ? &kProduct : &kSum;
}

[[clang::device_kernel]] void use(GLOBAL struct Object* object, GLOBAL int* io) {
  *io = object->methods->fold(object->methods, *io);
}
