// What C programs count on, though OpenCL's bounds do not promise it, and the hardest reductions.
// builds: O2 32
// launch: floats in=f32[]:2,10,81,27,1000,5,0x1.f37c8ap+95 out=f32[8]
// expect: out 1024 9 3 3 24 100 1 -0x1.bbdd52p-30
// launch: doubles in2=f64[]:2,10,81,27,1000,5,0x1.6ac5b262ca1ffp+849 out2=f64[8]
// expect: out2 1024 9 3 3 24 100 1 -4.687165924254628e-19

#define CASES(T, name)                               \
  kernel void name(global const T* in, global T* out) { \
    out[0] = pow(in[0], in[1]);                      \
    out[1] = sqrt(in[2]);                            \
    out[2] = cbrt(in[3]);                            \
    out[3] = log10(in[4]);                           \
    out[4] = tgamma(in[5]);                          \
    out[5] = exp10(in[0]);                           \
    out[6] = log2(in[0]);                            \
    out[7] = cos(in[6]);                             \
  }

CASES(float, floats)
CASES(double, doubles)
