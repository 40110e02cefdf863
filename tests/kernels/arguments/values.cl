// A value of each size, with padding between them.
// builds: O0 O2 32
// clang: -cl-std=CL2.0
// launch: scalars out=i64[4] i8:-3 i64:-5000000000 u16:65535 i32:7 reals=f64[2] f32:1.5 f64:0.1
// expect: out -3 -5000000000 65535 7
// expect: reals 1.5 0.1
// launch: vectors sums=i32[3] u8:1,2 i32:10,20,30,40 i16:-1,-2,-3,-4
// expect: sums 21 100 -5
// reflects: "kind":"value","place":{"storage":"push_constant"

kernel void scalars(global long* out, char a, long b, ushort c, int d, global double* reals, float e,
                    double f) {
  out[0] = a;
  out[1] = b;
  out[2] = c;
  out[3] = d;
  reals[0] = e;
  reals[1] = f;
}

kernel void vectors(global int* sums, uchar2 a, int4 b, short4 c) {
  sums[0] = a.x + 10 * a.y;
  sums[1] = b.x + b.y + b.z + b.w;
  sums[2] = c.x + c.w;
}
