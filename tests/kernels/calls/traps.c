// A trap ends its own invocation, from any depth, and the buffer says which trap it was.
// clang: -mllvm --spirv-ext=+SPV_INTEL_function_pointers,+SPV_INTEL_variable_length_array
// modes: bindings
// flags: --stack-size=256 --trap-buffer=2,0
// launch: work --global=1 io=i32[]:3,0,0
// expect: io 3 1 15
// launch: work --global=1 io2=i32[]:-1,0,0
// trap: Fail is called in %Depth: n >= 0
// expect: io2 -1 1 0
// launch: work --global=1 io3=i32[]:1000,0,0
// trap: the stack is full in %Depth
// expect: io3 1000 1 0

_Noreturn void Fail(const char* condition);

static int Depth(int n) {
  if (n < 0) Fail("n >= 0");
  return n == 0 ? 0 : Depth(n - 1) * 3 ^ n;
}

[[clang::device_kernel]] void work(__attribute__((opencl_global)) int* io) {
  io[1] = 1;
  io[2] = Depth(io[0]) + 15;
}
