// Each frame's array has its own bounds, whether its pointer is an argument or lies in a list. So
// has an array of run-time length.
// modes: bindings
// clang: -mllvm --spirv-ext=+SPV_INTEL_function_pointers,+SPV_INTEL_variable_length_array
// flags: --checks=bounds --trap-buffer=2,0 --stack-size=1024
// launch: frames out=i32[1] i32:2 i32:1 i32:1
// expect: out 6
// launch: frames out i32:2 i32:2 i32:1
// trap: is outside
// launch: frames out i32:2 i32:1 i32:2
// trap: is outside
// launch: sized out i32:3 i32:2
// expect: out 200
// launch: sized out i32:3 i32:3
// trap: is outside
// launch: sized out i32:-2 i32:100
// trap: the stack is full

struct link {
  int* numbers;
  struct link* outer;
};

[[clang::noinline]] static int descend(int depth, int* given, struct link* outer, int i, int j) {
  if (depth == 0) return given[i] + outer->outer->numbers[j] + outer->numbers[0] + 1;
  int numbers[2] = {depth, depth + 1};
  struct link link = {numbers, outer};
  return descend(depth - 1, numbers, &link, i, j) - (depth == 2);
}

[[clang::device_kernel]] void frames(int* out, int depth, int i, int j) {
  *out = descend(depth, out, 0, i, j);
}

[[clang::noinline]] static int once(int round, int length, int index) {
  int* numbers = __builtin_alloca(length * sizeof(int));
  for (int i = 0; i < length; ++i) numbers[i] = i;
  int* volatile both[2];
  both[0] = numbers;
  both[1] = numbers + 1;
  return both[round & 1][index - (round & 1)];
}

// The rounds would fill the table of arrays if theirs stayed in it.
[[clang::device_kernel]] void sized(int* out, int length, int index) {
  *out = 0;
  for (int round = 0; round < 100; ++round) *out += once(round, length, index);
}
