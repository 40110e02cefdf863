// Halves that are only stored need no capability. 0x3c00 is 1, and 0x0001 is 2^-24.
// builds: O0 O2 32
// modes: bindings
// launch: load in=u16[]:0x3c00,0xc000,1,0x7c00,0x4200,0x4400,0x4500,0x4600 out=f32[8]
// expect: out 5.9604645e-8 inf 3 4 3 4 5 -2
// launch: store in2=f32[]:1.0006,-1.0006,70000,3e-8 out2=u16[20]
// expect: out2 0x3c01 0xbc01 0x7c00 1  0x3c00 0xbc00 0x7bff 0  0x3c01 0xbc00 0x7c00 1
//   0x3c00 0xbc01 0x7bff 0  0x3c01 0xbc01 0x7c00 0
// lacks: Capability (Float|Int)(8|16)

kernel void load(global const half* in, global float* out) {
  const size_t one = get_global_id(0) + 1;
  out[0] = vload_half(2, in);
  vstore3(vload_half3(one, in), 0, out + 1);
  vstore3(vload_half3(one, in + 1), 1, out + 1);
  out[7] = vload_half(one, in);
}

kernel void store(global const float4* in, global half* out) {
  vstore_half4(*in, 0, out);
  vstore_half4_rtz(*in, 1, out);
  vstore_half4_rtp(*in, 2, out);
  vstore_half4_rtn(*in, 3, out);
  vstorea_half3(in->xyz, 4, out);
}
