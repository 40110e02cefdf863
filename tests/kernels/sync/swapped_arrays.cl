// Two local arrays whose pointers are swapped become one, and need no switch.
// lacks: OpSwitch|qptr_read
// launch: scan --global=4 --local=4 values=u32[]:1,2,4,8 count=u32[]:4
// expect: values 1 3 7 15

kernel void scan(global uint* values, global const uint* count) {
  local uint first[4], second[4];
  const uint id = get_local_id(0);
  local uint *from = first, *to = second;
  first[id] = second[id] = values[id];
  for (uint distance = 1; distance < *count; distance *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    to[id] = id >= distance ? from[id] + from[id - distance] : from[id];
    local uint* const written = to;
    to = from;
    from = written;
  }
  values[id] = from[id];
}
