// An id from a group along one axis and a place along another has 32 bits.
// modes: bindings
// lacks: Int64
// launch: mark --global=4,2 --local=2,2 limit=u32[]:3 out=u32[4]
// expect: out 1 1 1 0

__attribute__((reqd_work_group_size(2, 2, 1)))
kernel void mark(global const uint* limit, global uint* out) {
  const size_t id = get_group_id(0) * 2 + get_local_id(1);
  if (id < *limit && get_local_id(0) == 0) out[id] = 1;
}
