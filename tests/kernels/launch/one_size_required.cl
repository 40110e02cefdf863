// Otherwise the host sets the size, and the reflection says which. One kernel calls the other.
// launch: fixed out=u32[1]
// expect: out 16
// launch: unsized --local=3 out
// expect: out 25
// reflects: "name":"fixed".*"required_size":\[4,1,1\]
// has: SpecConstantWorkgroupSize

kernel void unsized(global uint* out) { atomic_add(out, (uint)get_local_size(0)); }

__attribute__((reqd_work_group_size(4, 1, 1))) kernel void fixed(global uint* out) { unsized(out); }
