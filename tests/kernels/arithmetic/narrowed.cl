// Arithmetic on size_t at the edges of 32 bits, where a low word alone would give another result.
// launch: edges --global=1 --local=1 in=u32[]:4294967295,4294967294,2147483648,3 out=i64[12]
// expect: out 0 4294967295 1431655765 2147483648 1 1 4294967294 -2 0 4294967295 -1073741824 1
// launch: distances --global=1 --local=1 words=i32[]:5,6,7,8,-2147483648 sizes=i64[4]
// expect: sizes -2147483648 1 26 -1
// launch: limits --global=1 --local=1 counts=u32[]:4294967295,65536,0 found=i64[5]
// expect: found 4 4294967291 1 17179869180 4294967291

kernel void edges(global const uint* in, global long* out) {
  const size_t most = in[0], three = in[3];
  const int minus_two = in[1], least = in[2];
  out[0] = most / minus_two;
  out[1] = most % minus_two;
  out[2] = most / three;
  out[3] = (long)least / (long)(int)in[0];
  out[4] = most < minus_two;
  out[5] = most + three > most;
  out[6] = (most + in[1]) >> 1;
  out[7] = (int)(most + most);
  out[8] = most / (three << 32);
  out[9] = min(most, (size_t)minus_two);
  out[10] = (long)least >> 1;
  out[11] = (long)most > (long)minus_two;
}

kernel void distances(global const int* words, global long* sizes) {
  global const int* far = words + words[4];
  sizes[0] = far - words;
  sizes[1] = far < words;
  global const int* at = words + words[0] - 2;
  for (; at >= words; --at) sizes[2] += *at;
  sizes[3] = at - words;
}

// An end that stands for "no limit" lies far past the buffer.
kernel void limits(global const uint* words, global long* sizes) {
  global const uchar *start = (global const uchar*)words, *end = start + words[0], *at = start;
  while (at < end && *at != 0) ++at;
  sizes[0] = at - start;
  sizes[1] = end - at;
  global const uchar* last = (global const uchar*)(words + (size_t)words[1] * words[1]);
  sizes[2] = at < last;
  sizes[3] = last - at;
  global const uchar* ends[] = {end, start};
  sizes[4] = ends[words[2]] - at;
}
