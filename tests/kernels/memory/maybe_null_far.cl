// A pointer that may be null keeps all the bits of a 64-bit step.
// launch: compare --global=1 --local=1 out=u32[2] sides=i32[]:32768,32768
// expect: out 0 1

kernel void compare(global uint* out, global const int* sides) {
  global uint* far = 0;
  if (sides[0] != 0) {
    far = out + (long)sides[0] * sides[1];
    out[1] = 1;
  }
  out[0] = far == out;
}
