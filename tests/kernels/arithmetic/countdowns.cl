// Walks of a pointer to an end, which the optimizer turns into countdowns of bytes.
// clang: -fno-unroll-loops
// launch: walks --global=4 --local=4 in=u32[]:1,2,4,8,16,32,64,128,256 out=u32[12]
// expect: out 0 0 0  1 1 4  3 9 36  7 73 292

typedef struct {
  uint x, y, z;
} Point;

kernel void walks(global const uint* in, global uint* out) {
  const uint count = get_global_id(0);
  global uint* own = out + 3 * count;
  for (global const uint* at = in; at != in + count; ++at) own[0] += *at;
  global const Point* points = (global const Point*)in;
  for (global const Point* at = points; at != points + count; ++at) own[1] += at->x;
  for (global const Point* at = points + (int)count; at != points;) own[2] += (--at)->z;
}
