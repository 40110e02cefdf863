// Arithmetic on size_t at the edges of 32 bits, where a low word alone would give another result.
// launch: edges --global=1 --local=1 in=u32[]:4294967295,4294967294,2147483648,3 out=i64[12]
// expect: out 0 4294967295 1431655765 2147483648 1 1 4294967294 -2 0 4294967295 -1073741824 1
// launch: distances --global=1 --local=1 words=i32[]:5,6,7,8,-2147483648 sizes=i64[4]
// expect: sizes -2147483648 1 26 -1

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
