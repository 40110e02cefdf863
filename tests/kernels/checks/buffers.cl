// Each buffer ends where the host says. No index wraps back into it, or reaches another.
// builds: O0 O2 32
// modes: bindings
// flags: --checks=bounds --trap-buffer=2,0
// launch: pick out=i32[1] a=i32[]:1,2,3,4,5 b=i32[]:6,7 i32:1 i64:4
// expect: out 5
// launch: pick out a b i32:1 i64:5
// trap: a load of 4 bytes is outside argument 1 or argument 2
// launch: pick out a b i32:0 i64:2
// trap: is outside
// launch: pick out a b i32:0 i64:-1
// trap: is outside
// expect: out 5
// launch: count a i32:4
// expect: a 1 2 3 4 6
// launch: count a i32:5
// trap: an atomic of 4 bytes is outside argument 0
// launch: gather four=f32[4] floats=f32[]:1,2,3,4,5,6,7 i32:0
// expect: four 1 2 3 4
// launch: gather four floats i32:1
// trap: is outside argument 1
// launch: word out a i32:4
// expect: out 2
// launch: word out a i32:2
// trap: a load of 4 bytes is not aligned to 4

kernel void pick(global int* out, global int* a, global int* b, int first, long index) {
  *out = (first ? a : b)[index];
}

kernel void count(global int* totals, int index) { atomic_inc(&totals[index]); }

kernel void gather(global float4* out, global float* in, int index) { *out = vload4(index, in); }

kernel void word(global int* out, global char* in, int offset) {
  *out = *(global int*)(in + offset);
}
