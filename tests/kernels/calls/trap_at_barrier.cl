// When an invocation traps, the rest of its workgroup end at their next barrier. Other workgroups
// finish. Each invocation counts the rounds that it has begun, and then gives its group's sum.
// modes: bindings
// flags: --trap-buffer=2,0
// launch: sum --global=8 --local=4 in=i32[]:1,2,3,4,5,6,7,8 out=i32[8]
// expect: out 10 10 10 10 26 26 26 26
// launch: sum --global=8 --local=4 in2=i32[]:1,2,3,4,5,0,7,8 out2=i32[8]
// trap: abort is called
// expect: out2 10 10 10 10 -1 -2 -2 -2

__attribute__((noreturn)) void abort(void);

__attribute__((noinline)) static int Exchange(local int* shared, int value, int distance) {
  shared[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int other = shared[get_local_id(0) ^ distance];
  barrier(CLK_LOCAL_MEM_FENCE);
  return other;
}

kernel void sum(global const int* in, global int* out) {
  local int shared[4];
  int total = in[get_global_id(0)];
  for (int distance = 1; distance < 4; distance *= 2) {
    out[get_global_id(0)] = -distance;
    const int other = Exchange(shared, total, distance);
    if (other == 0) abort();
    total += other;
  }
  out[get_global_id(0)] = total + Exchange(shared, 0, 1);
}
