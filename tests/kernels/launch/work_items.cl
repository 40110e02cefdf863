// The work-item functions in two dimensions, with an offset, and for a dimension that is not there.
// builds: O0 O2 32
// launch: ids --global=4,2 --local=2,1 --offset=10,20 out=u32[8] sizes=u32[8] u32:1
// expect: out 102000 112001 122010 132011 102100 112101 122110 132111
// expect: sizes 2 4 2 2 1 20 1 0
// reflects: "workgroup_size_ids":\[0,1,2\]

kernel void ids(global uint* out, global uint* sizes, uint axis) {
  const size_t x = get_global_id(0), y = get_global_id(1);
  const size_t at = (y - get_global_offset(1)) * get_global_size(0) + x - get_global_offset(0);
  out[at] = x * 10000 + y * 100 + get_group_id(0) * 10 + get_local_id(0);
  if (at != 0) return;
  sizes[0] = get_work_dim();
  sizes[1] = get_global_size(0);
  sizes[2] = get_num_groups(axis);
  sizes[3] = get_local_size(0);
  sizes[4] = get_local_size(axis);
  sizes[5] = get_global_offset(axis);
  sizes[6] = get_global_size(2);
  sizes[7] = get_global_id(2);
}
