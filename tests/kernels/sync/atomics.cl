// OpenCL 1.2's atomics across workgroups, of which clang leaves some as mangled imports.
// builds: O0 O2 32
// launch: all_kinds --global=64 --local=8 ints=i32[]:0,0,0,0,0,0,-1,0,5,0 uints=u32[]:0,4294967295
// expect: ints 2016 -64 64 -64 -32 31 0 63 9 1
// expect: uints 4294967295 0

kernel void all_kinds(global int* ints, global uint* uints) {
  const int id = get_global_id(0);
  atomic_add(&ints[0], id);
  atomic_sub(&ints[1], 1);
  atomic_inc(&ints[2]);
  atomic_dec(&ints[3]);
  atomic_min(&ints[4], id - 32);
  atomic_max(&ints[5], id - 32);
  atomic_and(&ints[6], ~(1 << (id & 31)));
  atomic_or(&ints[7], id);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  if (atomic_xchg(&ints[8], 9) == 5) atomic_cmpxchg(&ints[9], 0, 1);
  atomic_max(&uints[0], (uint)(id - 32));
  atomic_min(&uints[1], (uint)(id - 32));
}
