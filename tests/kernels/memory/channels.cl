// Narrow stores that fill a word need no atomics, in any order and however the index is spelled.
// modes: bindings
// lacks: OpAtomic
// launch: mirror --global=2 --local=2 in=u8[]:1,2,3,4,5,6,7,8 out=u8[8]
// expect: out 4 3 2 1  8 7 6 5
// launch: means --global=2 --local=2 wide=u16[]:1,3,10,30,1000,3000,65535,65533 means=u16[4]
// expect: means 2 20  2000 65534
// launch: tag --global=2 --local=2 tags=u32[2]
// expect: tags 0x07001234 0x07011234

kernel void mirror(global const uchar* in, global uchar* out) {
  const int at = 4 * get_global_id(0);
  const uchar r = in[at], g = in[at + 1], b = in[at + 2], a = in[at + 3];
  out[at + 2] = g;
  out[at] = a;
  out[at + 3] = r;
  out[at + 1] = b;
}

kernel void means(global const ushort* restrict wide, global ushort* means) {
  const size_t i = get_global_id(0);
  means[2 * i] = (wide[4 * i] + wide[4 * i + 1]) / 2;
  means[2 * i + 1] = (wide[4 * i + 2] + wide[4 * i + 3]) / 2;
}

typedef struct {
  ushort kind;
  uchar number, level;
} Tag;

kernel void tag(global Tag* tags) {
  const uint id = get_global_id(0);
  global Tag* own = tags + id;
  own->kind = 0x1234;
  own->number = id;
  own->level = 7;
}
