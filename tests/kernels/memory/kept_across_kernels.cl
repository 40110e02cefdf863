// One kernel leaves pointers in a buffer, and another follows them in a later launch.
// With addresses, lavapipe would load through the tag in the case that is not taken.
// builds: O0 O2 32
// runs: bindings
// clang: -cl-std=CL2.0
// launch: remember slots=u64[3] a=i32[]:1,2 b=i32[]:3,4
// launch: bump slots a b
// launch: bump slots a b
// expect: a 1 22
// expect: b 23 4
// launch: fetch out=i32[1]
// expect: out 120

global int shared = 100;

typedef struct {
  global int* to[3];
} Slots;

kernel void remember(global Slots* slots, global int* a, global int* b) {
  slots->to[0] = a + 1;
  slots->to[1] = b;
  slots->to[2] = &shared;
}

kernel void bump(global Slots* slots, global int* a, global int* b) {
  for (int i = 0; i < 3; ++i) *slots->to[i] += 10;
}

kernel void fetch(global int* out) { *out = shared; }
