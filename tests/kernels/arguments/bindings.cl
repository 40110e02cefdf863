// Pointers are storage buffers in order in set 0, and need no addresses.
// modes: bindings
// builds: O2
// reflects: "ordinal":0,"name":"\w*","kind":"buffer","place":{"storage":"storage_buffer","set":0,"binding":0}
// reflects: "ordinal":2,"name":"\w*","kind":"buffer","place":{"storage":"storage_buffer","set":0,"binding":1}
// has: OpEntryPoint GLCompute %\w+ "copy"
// lacks: PhysicalStorageBuffer|Capability (Kernel|Addresses|Linkage|Int8|Int16|Float64)|OpenCL.std

kernel void copy(global int* to, uint at, constant int* from) { to[at] = from[at]; }
