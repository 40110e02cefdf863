// Clang leaves these atomics as imports, and makes this barrier wait for the whole device.
// builds: O2
// modes: bindings
// clang: -cl-std=CL2.0
// launch: extremes --global=4 --local=4 ints=i32[2] uints=u32[]:0,9
// expect: ints -2 1
// expect: uints 4294967295 0

kernel void extremes(global atomic_int* ints, global atomic_uint* uints) {
  const int value = get_local_id(0) - 2;
  atomic_fetch_min(&ints[0], value);
  atomic_fetch_max_explicit(&ints[1], value, memory_order_relaxed);
  work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
  atomic_fetch_max(&uints[0], value);
  atomic_fetch_min_explicit(&uints[1], value, memory_order_acq_rel, memory_scope_device);
}
