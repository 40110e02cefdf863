// Invocations recurse to different depths between two barriers, in a workgroup of several
// subgroups. In the second launch one of them fills its stack, and none gets past the next barrier.
// builds: O0
// modes: bindings
// flags: --stack-size=256 --trap-buffer=2,0
// launch: sum --global=32 --local=32 out=i32[2] i32:7
// expect: out 32 132
// launch: sum --global=32 --local=32 out2=i32[2] i32:1000
// trap: the stack is full in %Fibonacci
// expect: out2 32 0

static int Fibonacci(int n) { return n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2); }

kernel void sum(global int* out, int deepest) {
  local int values[32];
  const int id = get_local_id(0);
  atomic_inc(&out[0]);
  barrier(CLK_LOCAL_MEM_FENCE);
  values[id] = Fibonacci(id == 23 ? deepest : id % 8);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&out[1], values[31 - id]);
}
