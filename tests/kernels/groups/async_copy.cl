// Copies in both directions, with the stride on the global side.
// builds: O0 O2 32
// launch: gather --local=2 in=i16[]:0,1,2,3,4,5,6,7,8,9 out=i16[13]
// expect: out 8 0 0 6 0 0 4 0 0 2 0 0 0
// launch: vectors --local=3 from=f32[]:1,2,3,4,5,6,7,8 to=f32[8] local:32
// expect: to 1 2 3 4 5 6 7 8

kernel void gather(global short* in, global short* out) {
  local short tile[5], reversed[5];
  event_t done = async_work_group_strided_copy(tile, in, 5, 2, 0);
  wait_group_events(1, &done);
  for (int at = get_local_id(0); at < 5; at += 2) reversed[at] = tile[4 - at];
  barrier(CLK_LOCAL_MEM_FENCE);
  done = async_work_group_strided_copy(out, reversed, 5, 3, 0);
  wait_group_events(1, &done);
}

kernel void vectors(global float8* from, global float3* to, local float8* tile) {
  event_t done[2];
  done[0] = async_work_group_copy(tile, from, 1, 0);
  wait_group_events(1, done);
  done[1] = async_work_group_copy(to, (local float3*)tile, 2, 0);
  wait_group_events(1, done + 1);
}
