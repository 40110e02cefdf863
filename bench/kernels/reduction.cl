/*!
[test]
kernel_name: work
global_size: 128
local_size: 64
arg_in: 0 buffer uint[1024] repeat 1 20 300 4000 5 6 7
arg_in: 1 buffer uint[2] repeat 0
arg_in: 2 buffer uint[1] 1000
!*/

// Each group adds up its share of the input.

static uint Sum(global const uint* at, global const uint* end, size_t step) {
  uint sum = 0;
  for (; at < end; at += step) sum += *at;
  return sum;
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void work(global const uint* input, global uint* sums, global const uint* count) {
  local uint partial[64];
  const size_t id = get_local_id(0);
  local uint* mine = partial + id;
  *mine = Sum(input + get_global_id(0), input + *count, get_global_size(0));
  for (size_t distance = 32; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < distance) *mine += mine[distance];
  }
  if (id == 0) sums[get_group_id(0)] = *mine;
}
