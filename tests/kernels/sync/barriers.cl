// A barrier in a loop and in a callee, and an atomic on local memory.
// builds: O0 O2 32
// launch: reduce --global=32 --local=16 out=u32[4] local:64
// expect: out 120 8 376 8
// has: OpControlBarrier %uint_2 %uint_2

static void fold(local uint* sums, uint id, uint step) {
  if (id < step) sums[id] += sums[id + step];
  barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void reduce(global uint* out, local uint* sums) {
  local uint odd;
  const uint id = get_local_id(0);
  if (id == 0) odd = 0;
  sums[id] = get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id & 1) atomic_inc(&odd);
  for (uint step = get_local_size(0) / 2; step > 0; step /= 2) fold(sums, id, step);
  if (id != 0) return;
  out[2 * get_group_id(0)] = sums[0];
  out[2 * get_group_id(0) + 1] = odd;
}
