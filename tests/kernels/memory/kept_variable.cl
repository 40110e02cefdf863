// One kernel leaves the address of a program-scope variable in a buffer, and another follows it.
// With addresses, lavapipe would load through the tag in the case that is not taken.
// builds: O0 O2 32
// runs: bindings
// clang: -cl-std=CL2.0
// launch: remember slot=u64[1]
// launch: bump slot
// launch: bump slot
// launch: fetch out=i32[1]
// expect: out 120

global int total = 100;

kernel void remember(global int* global* slot) { *slot = &total; }
kernel void bump(global int* global* slot) { **slot += 10; }
kernel void fetch(global int* out) { *out = total; }
