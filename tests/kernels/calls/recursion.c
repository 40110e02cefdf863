// Recursion of each kind: two calls in one expression, a call in a loop, a cycle with two ways in,
// and a list whose nodes are the locals of all the frames above.
// clang: -mllvm --spirv-ext=+SPV_INTEL_function_pointers,+SPV_INTEL_variable_length_array
// flags: --stack-size=2048
// launch: work --global=1 io=i32[]:10,4,7,5,0,0,0,0
// expect: io 10 4 7 5 55 24 1 54321
// lacks: qptr_stop|OpAtomic

static int Fibonacci(int n) { return n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2); }

static int Permutations(int left, unsigned used, int size) {
  if (left == 0) return 1;
  int count = 0;
  for (int i = 0; i < size; ++i) {
    if (!(used >> i & 1)) count += Permutations(left - 1, used | 1 << i, size);
  }
  return count;
}

__attribute__((noinline)) static int Steps(int n);
__attribute__((noinline)) static long Halve(long n) { return n <= 1 ? 0 : 3 * Steps(n / 2) + 1; }
__attribute__((noinline)) static int Steps(int n) { return n <= 1 ? 0 : 2 * Halve(n - 1) + n; }

struct Node {
  int digit;
  const struct Node* outer;
};

static int Digits(int n, const struct Node* outer, const struct Node* end) {
  const struct Node node = {n, outer};
  if (n > 1) return Digits(n - 1, &node, end);
  int number = 0, scale = 1;
  for (const struct Node* at = &node; at != end; at = at->outer, scale *= 10)
    number += at->digit * scale;
  return number;
}

[[clang::device_kernel]] void work(__attribute__((opencl_global)) int* io) {
  const struct Node end = {0, &end};
  io[4] = Fibonacci(io[0]);
  io[5] = Permutations(io[1], 0, io[1]);
  io[6] = Steps(io[2]) == 39 && Halve(io[2]) == 16;
  io[7] = Digits(io[3], &end, &end);
}
