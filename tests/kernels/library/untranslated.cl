// What clang's back end does not translate: `any` and `all` test signs, conversions to double and
// half are imports, and others may change no type.
// launch: signs in=i32[]:1,2,3,-4,-5,-6,-7,-8 out=i32[8]
// expect: out 0 1 0 1 0 1 1 0
// launch: convert in2=i32[]:-1,2049,-2049,3 out2=f32[12]
// expect: out2 -1 2049 -2049 3  4294967296 255  2050 -2050  2048 2048  -1 2049

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void signs(global const int8* in, global int* out) {
  out[0] = any(in->s012);
  out[1] = any(in->lo);
  out[2] = all(in->s34567012);
  out[3] = all(in->hi);
  out[4] = any(in->s0);
  out[5] = all(in->s3);
  out[6] = any(*in > 2);
  out[7] = any(*in > 3);
}

kernel void convert(global const int4* in, global float* out) {
  vstore4(convert_float4(convert_double4(*in)), 0, out);
  out[4] = convert_double((uint)in->x);
  out[5] = convert_half((uchar)in->x);
  out[6] = convert_half_rtp(in->y);
  out[7] = convert_half_rtn((float)in->z);
  vstore2(convert_float2(convert_half2_rtz(convert_double2(convert_double2(in->yy)))), 4, out);
  out[10] = convert_int(convert_uint(in->x));
  out[11] = convert_float4(convert_float4(convert_uint4(*in))).y;
}
