// Functions on vectors, with scalars for some operands and second results in memory.
// launch: integers in=i32[]:-8,3,70000,0 out=i32[16] wide=u32[2]
// expect: out -2 3 5 0  0 30 15 32  0 3 255 0  -24 9 210000 0
// expect: wide 0xfff80003 0x11700000
// launch: common in2=f32[]:-1,0.25,0.5,3 out2=f32[20]
// expect: out2 0 0.25 0.5 1  0 0 1 1  0 0.15625 0.5 1  0.5 1.125 1.25 2.5  -1 1 1 1
// launch: parts in3=f32[]:-1.5,0.25,8,3.75,1,2,4,96 out3=f32[16] exponents=i32[8]
// expect: out3 -0.75 0.5 0.5 0.9375 0.5 0.5 0.5 0.75  0.5 0.25 0 0.75  -2 0 8 3
// expect: exponents 1 -1 4 2 1 2 3 7
// launch: geometry in4=f32[]:3,4,12,0,0,0,2,0 out4=f32[12]
// expect: out4 8 -6 0 0  13 5 10 0.6 0.8 13 0 0 within 3 ulp
// lacks: Float64

kernel void integers(global const int4* in, global int4* out, global uint2* wide) {
  out[0] = clamp(*in, -2, 5);
  out[1] = clz(*in);
  out[2] = convert_int4(convert_uchar4_sat(*in));
  out[3] = mad24(*in, (int4)2, *in);
  *wide = upsample(convert_ushort2(in->xz), convert_ushort2(in->yw));
}

kernel void common(global const float4* in, global float4* out) {
  out[0] = clamp(*in, 0.0f, 1.0f);
  out[1] = step(0.5f, *in);
  out[2] = smoothstep(0.0f, 1.0f, *in);
  out[3] = mix(*in, (float4)2, 0.5f);
  out[4] = sign(*in);
}

kernel void parts(global const float8* in, global float8* out, global int8* exponents) {
  float4 whole;
  out[0] = frexp(*in, exponents);
  const float4 rest = fract(in->lo, &whole);
  out[1] = (float8)(rest, whole);
}

kernel void geometry(global const float4* in, global float* out) {
  vstore4(cross(in[0], in[1]), 0, out);
  out[4] = length(in[0].xyz);
  out[5] = distance(in[0].xy, in[1].xy);
  out[6] = distance(in[0].z, in[1].z);
  vstore2(normalize(in[0].xy), 0, out + 7);
  out[9] = fast_length(in[0]);
  vstore2(fast_normalize(in[1].xy), 0, out + 10);
}
