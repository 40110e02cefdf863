// Pointers to functions in a table, in a struct and in an integer, and called as another type. The
// callback of `Apply` is not among the targets of the others' calls, so there is no cycle, and no
// stack is needed.
// clang: -mllvm --spirv-ext=+SPV_INTEL_function_pointers,+SPV_INTEL_variable_length_array
// launch: work --global=1 io=i32[]:0,1,2,0,0,0,0,0
// expect: io 0 1 2 12 -4 32 1 15
// lacks: INTEL

typedef int (*Operation)(int, int);

static int Add(int a, int b) { return a + b; }
static int Subtract(int a, int b) { return a - b; }
static int Multiply(int a, int b) { return a * b; }
static int First(int a) { return a; }

static Operation table[] = {Add, Subtract, Multiply};

__attribute__((noinline)) static int Lookup(int which, int b) { return table[which](4, b); }

struct Task {
  int argument;
  Operation run;
};

__attribute__((noinline)) static int Apply(const struct Task* task, int which) {
  return task->run(which, task->argument);
}

[[clang::device_kernel]] void work(__attribute__((opencl_global)) int* io) {
  const struct Task task = {8, Lookup};
  for (int i = 0; i < 3; ++i) io[3 + i] = Apply(&task, io[i]);
  io[6] = table[io[1]] == Subtract && table[io[2]] != Subtract && table[io[0]] != 0;
  volatile unsigned long tagged = (unsigned long)(io[1] ? (Operation)First : Add) | 1;
  io[7] = ((Operation)(tagged & ~1UL))(15, 100);
}
