// Program-scope variables that point to each other, and keep their values between launches.
// Clang miscompiles an initializer that points into an array of anything but bytes.
// builds: O0 O2 32
// clang: -cl-std=CL2.0
// launch: advance out=i32[3] u32:0
// expect: out 30 1 2
// launch: advance out u32:1
// expect: out 40 2 7
// reflects: "program_scope":{"place":{"storage":

global char table[4] = {10, 20, 30, 40};
global int calls;
global char* global cursor = &table[2];
constant short two = 2, seven = 7;
constant short* constant picks[] = {&two, &seven};

kernel void advance(global int* out, uint pick) {
  out[0] = *cursor++;
  out[1] = ++calls;
  out[2] = *picks[pick];
}
