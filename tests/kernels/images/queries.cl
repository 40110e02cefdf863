// Sizes and formats. The formats are pushed even where the values are not.
// launch: describe 2d:3x2:rg:a=f32[12] 3d:1x2x3:r_norm:b=u8[6] 2d_array:2x1x4:rgba:c=i16[32] out=i32[12]
// expect: out 3 2 1 2 3 4 0x10B2 0x10DE 0x10B0 0x10D2 0x10B5 0x10D8
// launch: crowded i64:1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16 2d:3x2:rg:a two=i32[2]
// expect: two 16 0x10DE

kernel void describe(read_only image2d_t plane, read_only image3d_t volume,
                     write_only image2d_array_t planes, global int* out) {
  out[0] = get_image_width(plane);
  out[1] = get_image_height(plane);
  vstore3(get_image_dim(volume).xyz, 0, out + 2);
  out[5] = get_image_array_size(planes);
  out[6] = get_image_channel_order(plane);
  out[7] = get_image_channel_data_type(plane);
  out[8] = get_image_channel_order(volume);
  out[9] = get_image_channel_data_type(volume);
  out[10] = get_image_channel_order(planes);
  out[11] = get_image_channel_data_type(planes);
}

kernel void crowded(long16 values, read_only image2d_t plane, global int* out) {
  out[0] = values.sf;
  out[1] = get_image_channel_data_type(plane);
}
