// Loads, stores, shuffles and selections of short and long vectors.
// launch: move in=i16[]:0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16 out=i16[12]
// expect: out 0 9 10 11 12 13 14 15 16 3 4 5
// launch: mix_up in2=i32[]:10,11,12,13,14,15,16,17 masks=u32[]:7,0,13,2 out2=i32[16]
// expect: out2 17 10 15 12  13 10 11 12  13 14 15 16  1 11 12 1
// launch: pick in3=i8[]:0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15 masks3=u8[]:0,3,4,15,16,21,31,230
//   out3=i8[10]
// expect: out3 0 3 4 15 0 -5 -15 6  0 1

kernel void move(global const short* in, global short* out) {
  const size_t one = get_global_id(0) + 1;
  prefetch(in, 17);
  vstore8(vload8(one, in + 1), 0, out + 1);
  vstore3(vload3(one, in), 3 * one, out);
}

kernel void mix_up(global const int8* in, global const uint4* masks, global int4* out) {
  out[0] = shuffle(*in, *masks);
  out[1] = shuffle2(in->s01, in->s23, *masks);
  out[2] = shuffle2(in->lo, in->hi, (uint4)(3, 4, 13, 6));
  out[3] = select(in->lo, (int4)1, (in->lo - 11) * (12 - in->lo));
}

// Each bit of an index counts, up to those that name a lane.
kernel void pick(global const char16* in, global const uchar8* masks, global char* out) {
  vstore8(shuffle2(*in, -*in, *masks), 0, out);
  vstore2(shuffle(in->s01, masks->s76), 4, out);
}
