// Functions that get images of several texel types and samplers of both kinds, from two kernels.
// launch: first 2d:2x1:r:f=f32[]:1.5,2.5 2d:1x3:r:u=u32[]:7,8,9 sampler:clamp_to_edge out=f32[6]
// expect: out 2 3 2.5 0 2.5 9
// launch: second out 2d:1x3:r:u
// expect: out 3 9 _ _ _ _
// launch: second out 2d:2x1:r:f
// expect: out 2 2.5 _ _ _ _

constant sampler_t kBorder = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

__attribute__((noinline)) int area(read_only image2d_t image) {
  return get_image_width(image) * get_image_height(image);
}

__attribute__((noinline)) float beyond(read_only image2d_t image, sampler_t sampler) {
  return read_imagef(image, sampler, (int2)(9, 0)).x;
}

__attribute__((noinline)) float last(read_only image2d_t image) {
  const int2 at = get_image_dim(image) - 1;
  if (get_image_channel_data_type(image) == CLK_FLOAT) return read_imagef(image, at).x;
  return read_imageui(image, at).x;
}

kernel void first(read_only image2d_t floats, read_only image2d_t words, sampler_t edge,
                  global float* out) {
  out[0] = area(floats);
  out[1] = area(words);
  out[2] = beyond(floats, edge);
  out[3] = beyond(floats, kBorder);
  out[4] = last(floats);
  out[5] = last(words);
}

kernel void second(global float* out, read_only image2d_t any) {
  out[0] = area(any);
  out[1] = last(any);
}
