// The inexact forms link nothing.
// launch: natives in=f32[]:4,2,100 out=f32[10]
// expect: out 2 0.5 16 100 2 16 0.25 2 -0.41614684 18 within 8192 ulp
// has: InverseSqrt
// lacks: opencl\.

kernel void natives(global const float* in, global float* out) {
  out[0] = native_sqrt(in[0]);
  out[1] = half_rsqrt(in[0]);
  out[2] = native_exp2(in[0]);
  out[3] = half_exp10(in[1]);
  out[4] = native_log10(in[2]);
  out[5] = native_powr(in[0], in[1]);
  out[6] = native_recip(in[0]);
  out[7] = half_divide(in[0], in[1]);
  out[8] = native_cos(in[1]);
  out[9] = fma(in[0], in[0], in[1]);
}
