/*!
[test]
kernel_name: work
global_size: 128
local_size: 64
arg_in: 0 buffer uint[512] repeat 1 20 300 4000 5 6 7
arg_in: 1 buffer uint[512] repeat 0
arg_in: 2 buffer uint[1] 4
!*/

// The running sums of each group's share. An invocation has a run of words.

static void Swap(local uint** a, local uint** b) {
  local uint* kept = *a;
  *a = *b;
  *b = kept;
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void work(global const uint* input, global uint* output, global const uint* run) {
  local uint totals[2][64];
  const size_t id = get_local_id(0), length = *run;
  global const uint *begin = input + get_global_id(0) * length, *end = begin + length;
  uint total = 0;
  for (global const uint* at = begin; at != end; ++at) total += *at;

  local uint *from = totals[0], *to = totals[1];
  from[id] = total;
  for (size_t distance = 1; distance < 64; distance *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    to[id] = id >= distance ? from[id] + from[id - distance] : from[id];
    Swap(&from, &to);
  }

  uint sum = from[id] - total;
  global uint* out = output + (begin - input);
  while (begin != end) *out++ = sum += *begin++;
}
