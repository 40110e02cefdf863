// Two local arguments of different types, sized anew by each launch, beside a local variable.
// builds: O0 O2 32
// launch: reverse --global=4 --local=4 data=i32[]:1,2,3,4,5,6,7,8 local:16 local:4
// expect: data 4103 3102 2101 1100 5 6 7 8
// launch: reverse --global=8 --local=8 more=i32[]:1,2,3,4,5,6,7,8 local:32 local:8
// expect: more 8107 7106 6105 5104 4103 3102 2101 1100
// reflects: "kind":"local","length_id":\d+,"element_size":[1-9]

kernel void reverse(global int* data, local int* words, local uchar* bytes) {
  local int base;
  const uint id = get_local_id(0), other = get_local_size(0) - 1 - id;
  words[id] = data[id];
  bytes[id] = id;
  if (id == 0) base = 100;
  barrier(CLK_LOCAL_MEM_FENCE);
  data[id] = words[other] * 1000 + bytes[other] + base;
}
