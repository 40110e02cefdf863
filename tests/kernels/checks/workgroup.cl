// A local argument has the size that the launch gives it. The others end at their barrier.
// flags: --checks=bounds --trap-buffer=2,0
// launch: reverse --global=4 --local=4 data=i32[]:1,2,3,4 local:16
// expect: data 4 3 2 1
// launch: reverse --global=4 --local=4 data local:12
// trap: a store of 4 bytes is outside argument 1
// expect: data 4 3 2 1

kernel void reverse(global int* data, local int* scratch) {
  const size_t id = get_local_id(0);
  scratch[id] = data[id];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[id] = scratch[get_local_size(0) - 1 - id];
}
