// Arrays of run-time length give their room back when their function returns: together these would
// not fit. A length whose low word is small is a trap all the same.
// clang: -mllvm --spirv-ext=+SPV_INTEL_function_pointers,+SPV_INTEL_variable_length_array
// modes: bindings
// flags: --stack-size=512 --trap-buffer=2,0
// launch: work --global=1 io=u32[]:50,0
// expect: io 50 25500
// launch: work --global=1 io2=u32[]:1073741825,0
// trap: the stack is full in %Sum
// expect: io2 1073741825 0

__attribute__((noinline)) static unsigned Sum(unsigned count) {
  volatile unsigned* items = __builtin_alloca(count * sizeof(unsigned));
  unsigned sum = 0;
  for (unsigned i = 0; i < count; ++i) items[i] = i + 1;
  for (unsigned i = 0; i < count; ++i) sum += items[count - 1 - i];
  return sum;
}

[[clang::device_kernel]] void work(__attribute__((opencl_global)) unsigned* io) {
  for (int round = 0; round < 20; ++round) io[1] += Sum(io[0]);
}
