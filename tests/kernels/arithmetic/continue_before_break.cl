// The continue would have to get past the code before the break, so it joins no other way.
// builds: O2
// lacks: OpVariable \S+ Function
// launch: mix --global=1 --local=1 out=u32[2] in=u32[]:3,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0 rounds=i32[]:4
// expect: out 772 772

kernel void mix(global uint* out, global const uint* in, global const int* rounds) {
  uint r = in[0];
  for (int i = 0; i < *rounds; ++i) {
    if (in[r & 31] & 1) {
      r = r * 5 + 3;
      switch (r & 3) {
        case 0:
          continue;
        case 1:
          r = r * 5 + 7;
        default:
          out[1] ^= r;
      }
      break;
    }
    if (r % 3 == 0) r = r * 5 + 15;
  }
  out[0] = r;
}
