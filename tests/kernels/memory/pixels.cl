// Narrow vectors that fill words need no atomics, and a global id from its parts needs no Int64.
// modes: bindings
// lacks: OpAtomic|Int64
// launch: swap --global=4 --local=2 in=u8[]:1,2,3,4,5,6,7,8,9,10,11,12 out=u8[16] count=u32[]:3
// expect: out 3 2 1 4 7 6 5 8 11 10 9 12 3 2 1 4

kernel void swap(global const uchar4* in, global uchar* out, global const uint* count) {
  const size_t id = get_group_id(0) * get_local_size(0) + get_local_id(0);
  vstore4(in[id % *count].zyxw, id, out);
}
