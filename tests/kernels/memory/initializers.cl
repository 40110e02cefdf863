// Program-scope variables that point to each other, and keep their values between launches.
// builds: O0 O2 32
// clang: -cl-std=CL2.0
// launch: advance out=i32[3] u32:0
// expect: out 30 1 2
// launch: advance out u32:1
// expect: out 40 2 7
// reflects: "program_scope":{"place":{"storage":

global int table[4] = {10, 20, 30, 40};
global int calls;
global int* global cursor = &table[2];
constant short primes[] = {2, 3, 5, 7};
constant short* constant picks[] = {&primes[0], &primes[3]};

kernel void advance(global int* out, uint pick) {
  out[0] = *cursor++;
  out[1] = ++calls;
  out[2] = *picks[pick];
}
