// Writes, and reads of what is written, in each kind of texel.
// clang: -cl-std=CL2.0
// builds: O0 O2 32
// launch: invert --global=2 2d:2x1:rgba_norm:in=u8[]:0,51,102,255,255,0,1,2 2d:2x1:rgba_norm:out=u8[8]
// expect: out 255 204 153 0 0 255 254 253
// launch: negate --global=2,2 1d_array:2x2:r:both=i8[]:1,-2,3,-128 3d:1x2x2:r:wide=i32[4]
// expect: both 0 -3 2 -128
// expect: wide -1 2 -3 128
// launch: reverse --global=3 1d_buffer:3:rg:from=u16[]:1,2,3,4,5,65535 1d_buffer:3:r:to=u32[3]
// expect: to 65540 7 3
// launch: halves 1d:1:rg:h=f16[]:1.5,-2 1d:2:r:scale=f16[]:0,2 sampler:nearest
// expect: h -4 3
// has: NonReadable

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void invert(read_only image2d_t in, write_only image2d_t out) {
  const int2 at = (int2)(get_global_id(0), 0);
  write_imagef(out, at, 1 - read_imagef(in, at));
}

kernel void negate(read_write image1d_array_t both, write_only image3d_t wide) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  const int4 texel = read_imagei(both, at);
  write_imagei(both, at, texel - 1);
  write_imagei(wide, (int4)(0, at, 0), -texel);
}

kernel void reverse(read_only image1d_buffer_t from, write_only image1d_buffer_t to) {
  const int at = get_global_id(0);
  const uint4 texel = read_imageui(from, get_image_width(from) - 1 - at);
  write_imageui(to, at, (uint4)(texel.x + texel.y));
}

kernel void halves(read_write image1d_t both, read_only image1d_t scale, sampler_t nearest) {
  write_imageh(both, 0, read_imageh(both, 0).yxzw * read_imageh(scale, nearest, 1).x);
}
