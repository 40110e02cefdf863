// Sampler arguments and literals, with each kind of coordinate.
// launch: plane 2d:2x2:r:in=f32[]:1,2,3,4 sampler:clamp_to_edge out=f32[7]
// expect: out 2 3 2.5 0 3 4 4
// launch: plane 2d:2x2:r:in sampler:clamp out
// expect: out 2 3 2.5 0 3 4 0
// Vulkan samples volumes and arrays only with normalized coordinates.
// launch: volume 3d:3x2x2:r:cube=f32[]:0,1,2,3,4,5,6,7,8,9,10,11 2d:2x2:r:in sampler:clamp_to_edge
//   f32:1.25,0.5,1.5,0 v=f32[5]
// expect: v 7 11 5.5 0 2
// launch: volume 3d:3x2x2:r:cube 2d:2x2:r:in sampler:clamp_to_edge,linear f32:1,0.5,1.5,0 v
// expect: v 6.5 11 5.5 0 1.5
// launch: volume 3d:3x2x2:r:cube 2d:2x2:r:in sampler:normalized,repeat f32:1.5,0.75,0.25,0 v
// expect: v 4 11 5.5 0 4
// launch: layers 1d:2:r:line=f32[]:5,6 1d_array:2x2:r:in 2d_array:3x2x2:r:cube sampler:clamp a=f32[5]
// expect: a 6 3 10 9 0
// reflects: "literal_samplers":\[\{

constant sampler_t kNearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
constant sampler_t kLinear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
constant sampler_t kRepeat = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;

kernel void plane(read_only image2d_t in, sampler_t given, global float* out) {
  out[0] = read_imagef(in, kNearest, (int2)(1, 0)).x;
  out[1] = read_imagef(in, kNearest, (float2)(0.9f, 1.1f)).x;
  out[2] = read_imagef(in, kLinear, (float2)(1, 1)).x;
  out[3] = read_imagef(in, kNearest, (int2)(-1, 0)).x;
  out[4] = read_imagef(in, kRepeat, (float2)(1.25f, -0.25f)).x;
  out[5] = read_imagef(in, (int2)(1, 1)).x;
  out[6] = read_imagef(in, given, (int2)(5, 5)).x;
}

kernel void volume(read_only image3d_t cube, read_only image2d_t flat, sampler_t given, float4 at,
                   global float* out) {
  out[0] = read_imagef(cube, given, at).x;
  out[1] = read_imagef(cube, kNearest, (int4)(2, 1, 1, 0)).x;
  out[2] = read_imagef(cube, kLinear, (float4)(1.5f, 1, 1, 0)).x;
  out[3] = read_imagef(cube, kNearest, (float4)(3, 1, 1, 0)).x;
  out[4] = read_imagef(flat, given, at.xy).x;
}

kernel void layers(read_only image1d_t line, read_only image1d_array_t lines,
                   read_only image2d_array_t planes, sampler_t given, global float* out) {
  out[0] = read_imagef(line, given, 1).x;
  out[1] = read_imagef(lines, given, (int2)(0, 1)).x;
  out[2] = read_imagef(planes, kNearest, (float4)(1.5f, 1.5f, 0.75f, 0)).x;
  out[3] = read_imagef(planes, (int4)(0, 1, 1, 0)).x;
  out[4] = read_imagef(planes, given, (int4)(3, 0, 1, 0)).x;
}
