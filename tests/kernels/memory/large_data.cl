// Program-scope data that no string holds reaches the host through the result alone.
// builds: O2
// clang: -cl-std=CL2.0
// flags: --strip-reflection
// launch: pick --global=3 at=u32[]:0,20000,39999
// expect: at 1 2 3
// lacks: ClspvReflection|non_semantic|OpString

global ulong words[40000] = {[0] = 1, [20000] = 2, [39999] = 3};

kernel void pick(global uint* at) { at[get_global_id(0)] = words[at[get_global_id(0)]]++; }
