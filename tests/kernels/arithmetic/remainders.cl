// Vulkan leaves OpSRem undefined for negative operands.
// launch: remainders --global=5 a=i32[]:7,-7,7,-7,-2147483648 b=i32[]:3,3,-3,-3,3
//    wide=i64[]:-5000000003,5000000003,-1,0,-9 pairs=i16[]:-7,7,-8,8,-9,9,-1,1,0,-32768
// expect: a 1 -1 1 -1 -2
// expect: wide -2 2 -1 0 0
// expect: pairs -1 1 -2 2 0 0 -1 1 0 -2
// lacks: OpSRem|OpSMod

kernel void remainders(global int* a, global const int* b, global long* wide, global short2* pairs) {
  const size_t id = get_global_id(0);
  a[id] %= b[id];
  wide[id] %= b[id];
  pairs[id] %= (short2)(b[id]);
}
