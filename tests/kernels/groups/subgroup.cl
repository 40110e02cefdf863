// Subgroup functions, in a workgroup that fits the smallest subgroup of the device.
// clang: -cl-std=CL2.0 -Dcl_khr_subgroup_extended_types -Dcl_khr_subgroup_non_uniform_vote
//   -Dcl_khr_subgroup_ballot -Dcl_khr_subgroup_non_uniform_arithmetic -Dcl_khr_subgroup_shuffle
// launch: lanes --local=4 in=i8[]:5,-2,7,1 u32:2 sums=i32[4] least=i8[4] moved=i64[4] votes=u32[4]
// expect: sums 5 3 10 11
// expect: least 127 5 -2 -2
// expect: moved 30064771070 30064771077 30064771073 30064771079
// expect: votes 0x10d 0x10d 0x10d 0x10d
// lacks: OpGroupNonUniform\w+ %u?(char|long)

kernel void lanes(global char* in, uint lane, global int* sums, global char* least,
                  global long* moved, global uint* votes) {
  const uint own = get_sub_group_local_id();
  const char value = in[own];
  sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
  sums[own] = sub_group_scan_inclusive_add((int)value);
  least[own] = sub_group_scan_exclusive_min(value);
  moved[own] = sub_group_broadcast((long)value << 32, lane) + sub_group_shuffle_xor(value, 1);
  votes[own] = sub_group_ballot(value > 0).x | sub_group_any(value < 0) << 8 |
               sub_group_all(value > 0) << 9 | sub_group_non_uniform_all_equal(value) << 10;
}
