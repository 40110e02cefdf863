// Values that do not fit in 128 bytes lie in a buffer. Another kernel's still fit.
// launch: large out=i64[2] i64:1,2,3,4 i64:10,20,30,40 i64:100,200,300,400 i64:1000,2000,3000,4000
//    i8:-1 i32:1,2,3,4,5,6,7 u32:5
// expect: out 11109 6
// launch: small out i64:9
// expect: out 9 6
// reflects: "kind":"value","place":{"storage":"(storage|uniform)_buffer"

typedef struct {
  int items[7];
} Table;

kernel void large(global long* out, long4 a, long4 b, long4 c, long4 d, char e, Table table,
                  uint at) {
  const long4 sum = a + b + c + d;
  out[0] = sum.x + sum.y + sum.z + sum.w + e;
  out[1] = table.items[at];
}

kernel void small(global long* out, long value) { *out = value; }
