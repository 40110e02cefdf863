// Aligned values of several words are moved whole, though bytes make the buffer one of words.
// modes: bindings
// has: OpTypeRuntimeArray %ulong
// has: OpTypeRuntimeArray %v4uint
// lacks: OpBitcast %ulong|Int64Atomics
// launch: mix data=u32[]:4294967295,1,0,0,10,20,30,40,0,0,0,0 at=u32[]:1,13
// expect: data 4294967295 1 0 1794 10 20 30 40 11 21 31 41

kernel void mix(global uchar* data, global const uint* at) {
  ((global ulong*)data)[at[0]] = *(global ulong*)data + 1;
  data[at[1]] = 7;
  ((global uint4*)data)[at[0] + 1] = ((global uint4*)data)[at[0]] + 1;
}
