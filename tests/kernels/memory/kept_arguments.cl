// A kernel leaves pointers in a buffer, and follows them in a later launch.
// builds: O0 O2 32
// launch: step_once slots=u64[2] a=i32[]:1,2 b=i32[]:3,4 u32:0
// launch: step_once slots a b u32:1
// launch: step_once slots a b u32:1
// expect: a 1 22
// expect: b 23 4

typedef struct {
  global int* to[2];
} Slots;

kernel void step_once(global Slots* slots, global int* a, global int* b, uint is_set) {
  if (is_set) {
    for (int i = 0; i < 2; ++i) *slots->to[i] += 10;
  } else {
    slots->to[0] = a + 1;
    slots->to[1] = b;
  }
}
