// Narrow stores stay apart if the word is read between them, or if they fill no word.
// launch: read_between --global=1 --local=1 out=u8[]:9,9,9,9 which=u32[]:0
// expect: out 1 2 3 4
// launch: straddle --global=2 --local=2 across=u8[]:9,9,9,9,9,9,9,9,9,9,9,9
// expect: across 9 9 0 1  2 3 1 2  3 4 9 9

kernel void read_between(global uchar* out, global const uint* which) {
  global uchar* own = out + 4 * get_global_id(0);
  global const uchar* seen = out + *which;
  own[0] = 1;
  own[1] = 2;
  own[2] = *seen + 2;
  own[3] = 4;
}

kernel void straddle(global uchar* across) {
  const size_t id = get_global_id(0);
  across[4 * id + 2] = id;
  across[4 * id + 3] = id + 1;
  across[4 * id + 4] = id + 2;
  across[4 * id + 5] = id + 3;
}
