// A fill of whole words may start anywhere, and one of any length stays a loop over bytes.
// launch: fill --global=1 --local=1 out=u8[]:9,9,9,9,9,9,9,9,9,9,9,9 how=u32[]:1,1,200,3
// expect: out 9 200 200 200  200 9 9 7  7 7 9 9

kernel void fill(global uchar* out, global const uint* how) {
  __builtin_memset(out + how[0], how[2], 4 * (size_t)how[1]);
  __builtin_memset(out + 7, 7, how[3]);
}
