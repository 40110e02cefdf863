// Walks from a place of each invocation's own, which end on their index again.
// clang: -fno-unroll-loops
// launch: walks --global=4 --local=4 in=u32[]:1,2,4,8,16,32,64,128,256 out=u32[8]
// expect: out 0 0  2 2  16 20  96 168

kernel void walks(global const uint* in, global uint* out) {
  const uint count = get_global_id(0);
  global const uint *begin = in + count, *end = begin + count;
  uint up = 0, down = 0;
  for (global const uint* at = begin; at != end; ++at) up = 2 * up + *at;
  for (global const uint* at = end; at != begin;) down = 2 * down + *--at;
  out[2 * count] = up;
  out[2 * count + 1] = down;
}
