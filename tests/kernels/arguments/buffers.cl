// Global and constant pointers, one that is unused, and two that are the same buffer.
// builds: O0 O2 32
// launch: scale --global=3 out=i16[3] unused=u8[1] in=i8[]:1,-2,3 factor=i16[]:100
// expect: out 100 -200 300
// launch: overlap both=i32[]:1,0 both
// expect: both 5 5
// launch: overlap first=i32[]:1,0 second=i32[]:1,0
// expect: first 2 2
// expect: second 5 0
// lacks: VariablePointers

kernel void scale(global short* restrict out, global uchar* unused, global const char* in,
                  constant short* factor) {
  out[get_global_id(0)] = in[get_global_id(0)] * *factor;
}

kernel void overlap(global int* a, global int* b) {
  a[0] = 2;
  b[0] = 5;
  a[1] = a[0];
}
