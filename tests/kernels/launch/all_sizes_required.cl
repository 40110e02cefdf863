// If every kernel requires a size, LocalSize gives it.
// launch: wide out=u32[2]
// expect: out 4 1
// launch: tall out
// expect: out 2 3
// has: LocalSize 4 1 1
// has: LocalSize 2 3 1
// lacks: SpecConstantWorkgroupSize

static void report(global uint* out) {
  if (get_local_id(0) + get_local_id(1) != 0) return;
  out[0] = get_local_size(0);
  out[1] = get_local_size(1);
}

__attribute__((reqd_work_group_size(4, 1, 1))) kernel void wide(global uint* out) { report(out); }
__attribute__((reqd_work_group_size(2, 3, 1))) kernel void tall(global uint* out) { report(out); }
