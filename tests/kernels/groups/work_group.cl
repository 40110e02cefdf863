// Work-group functions, in groups that are not a power of two and larger than the scratch array.
// clang: -cl-std=CL2.0
// launch: scans --global=6 --local=3 in=i32[]:5,-2,7,1,9,-4 sums=i32[6] least=i32[6] most=f32[6]
// expect: sums 5 3 10 1 10 6
// expect: least 2147483647 5 -2 2147483647 1 1
// expect: most -inf 5 5 -inf 1 9
// launch: large --global=30,10,2 --local=30,10,2 wrong=i32[1]
// expect: wrong 0
// launch: large --global=1,1,1 wrong
// expect: wrong 0

kernel void scans(global int* in, global int* sums, global int* least, global float* most) {
  const size_t at = get_global_id(0);
  sums[at] = work_group_scan_inclusive_add(in[at]);
  least[at] = work_group_scan_exclusive_min(in[at]);
  most[at] = work_group_scan_exclusive_max((float)in[at]);
}

kernel void large(global int* wrong) {
  const uint own = get_local_linear_id();
  const uint count = get_local_size(0) * get_local_size(1) * get_local_size(2);
  const ulong big = 1UL << 33;
  int faults = work_group_scan_exclusive_add(own * big) != own * (own - 1) / 2 * big;
  faults |= (work_group_reduce_max(own) != count - 1) << 1;
  faults |= (work_group_broadcast(own, get_local_size(0) - 1, get_local_size(1) - 1,
                                  get_local_size(2) - 1) != count - 1) << 2;
  faults |= (!work_group_all(own < count) || work_group_all(own + 1 < count)) << 3;
  faults |= (!work_group_any(own + 1 == count) || work_group_any(own == count)) << 4;
  atomic_or(wrong, faults);
}
