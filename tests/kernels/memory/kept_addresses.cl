// With addresses, a kernel reaches a buffer that only an earlier kernel was given.
// modes: addresses
// clang: -cl-std=CL2.0
// launch: remember slot=u64[1] data=i32[]:1,2
// launch: bump slot
// expect: data 101 12

global int* global first;

kernel void remember(global int* global* slot, global int* data) {
  first = data;
  *slot = data + 1;
}

kernel void bump(global int* global* slot) {
  *first += 100;
  **slot += 10;
}
