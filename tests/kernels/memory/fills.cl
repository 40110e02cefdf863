// Loops that set whole words become memsets, which need no atomics. The second fill may be empty.
// builds: O2
// modes: bindings
// has: qptr_fill
// lacks: OpAtomic
// launch: fill --global=2 --local=2 out=u32[]:9,9,9,9,9,9,9,9 count=u32[]:3
// expect: out 0 0 0 9  0xabababab 0 0 9

kernel void fill(global uint* out, global const uint* count) {
  const uint id = get_global_id(0), words = *count;
  global uint* own = out + 4 * id;
  for (uint i = 0; i < words; ++i) own[i] = 0;
  __builtin_memset(own, 0xab, 4 * (size_t)id);
}
