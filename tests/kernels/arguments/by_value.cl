// A struct by value is each invocation's own copy, which it may change and index.
// builds: O0 O2 32
// launch: change --global=2 out=i32[4] i8:5,0/i16:-7/i32:100,200,300 u32:2
// expect: out 298 100 299 101

typedef struct {
  char tag;
  short delta;
  int items[3];
} Settings;

kernel void change(global int* out, Settings settings, uint at) {
  const int id = get_global_id(0);
  settings.items[0] += id;
  settings.items[at] += settings.tag + settings.delta + id;
  out[2 * id] = settings.items[at];
  out[2 * id + 1] = settings.items[0];
}
