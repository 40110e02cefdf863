// Vectors of 8 and 16 as arguments, in structs and constants, and through each kind of instruction.
// builds: O0 O2 32
// launch: mix i32:1,2,3,4,5,6,7,8 i32:5 out=i32[8] bits=u64[2]
// expect: out 16 14 12 10 -8 60 -4 -2
// expect: bits 0x0807060504030201 0x0102030405060708
// launch: records u8:1,2,3,4,5,6,7,8,9,0,0,0,0,0,0,0 i32:1 memory=u8[32]
// expect: memory 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 11 22 33 44 55 66 77 88 10 _ _ _ _ _ _ _

typedef struct {
  uchar8 lanes;
  uchar tag;
} Record;

constant Record kTable[2] = {{(uchar8)(0), 0}, {(uchar8)(10, 20, 30, 40, 50, 60, 70, 80), 1}};

__attribute__((noinline)) int8 twice(int8 v) { return v + v; }

kernel void mix(int8 v, int lane, global int8* out, global ulong2* bits) {
  int8 r = twice(v.s76543210);
  r = v > 4 ? -r : r;
  r[lane] = v[lane] * 10;
  *out = r;
  const uchar8 bytes = convert_uchar8(v);
  *bits = as_ulong2((uchar16)(bytes, bytes.s76543210));
}

kernel void records(Record given, int at, global Record* memory) {
  memory[at].lanes = given.lanes + kTable[at].lanes;
  memory[at].tag = given.tag + kTable[at].tag;
}
