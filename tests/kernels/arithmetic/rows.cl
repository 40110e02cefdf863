// Walks of two arrays between limits from memory need no 64 bits. Some rows are empty, and in the
// first kernel one runs backwards.
// modes: bindings
// clang: -fno-unroll-loops
// lacks: Int64
// launch: by_index --global=4 --local=4 rows=i32[]:0,2,2,1,4 a=u32[]:1,2,3,4 b=u32[]:5,6,7,8 out=u32[4]
// expect: out 17 0 0 65
// launch: by_pointer --global=3 --local=3 limits=i32[]:0,3,3,4 c=u32[]:1,2,3,4 d=u32[]:5,6,7,8 sums=u32[3]
// expect: sums 38 0 32

kernel void by_index(global const int* rows, global const uint* a, global const uint* b,
                     global uint* out) {
  const size_t row = get_global_id(0);
  uint sum = 0;
  for (int at = rows[row]; at < rows[row + 1]; ++at) sum += a[at] * b[at];
  out[row] = sum;
}

kernel void by_pointer(global const int* limits, global const uint* c, global const uint* d,
                       global uint* sums) {
  const size_t row = get_global_id(0);
  global const uint *at = c + limits[row], *end = c + limits[row + 1], *other = d + limits[row];
  uint sum = 0;
  while (at != end) sum += *at++ * *other++;
  sums[row] = sum;
}
