// A view for the wide values would make the buffer Aliased, so they come from its words.
// modes: bindings
// lacks: Aliased|OpTypeRuntimeArray %ulong
// launch: read in=u32[]:1,2,772,4 out=u32[]:1,0
// expect: out 775 4

kernel void read(global const uchar* restrict in, global uint* restrict out) {
  const uint at = out[0];
  const ulong sum = ((global const ulong*)in)[at] + in[at + 8];
  out[0] = sum;
  out[1] = sum >> 32;
}
