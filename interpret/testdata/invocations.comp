// Built-in ids, a barrier, and the atomics whose order does not matter.
// storage 0: 0 0 99 0 0xffffffff 0 0 0 0*12
#version 460
layout(local_size_x = 3, local_size_y = 2, local_size_z = 2) in;
layout(binding = 0) buffer Io { uint sum, most, least, ors, ands, xors, winners; int low; uint ids[]; };
shared uint tile[12];
shared uint lock;
void main() {
  uint index = gl_LocalInvocationIndex;
  tile[index] = gl_GlobalInvocationID.x + 10 * gl_LocalInvocationID.y + 100 * gl_LocalInvocationID.z;
  if (index == 11) lock = 0;
  barrier();
  ids[index] = tile[11 - index] + 1000 * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  atomicAdd(sum, index); atomicMax(most, index); atomicMin(least, index + 5);
  atomicOr(ors, 1 << index); atomicAnd(ands, ~(2 << index)); atomicXor(xors, index * index);
  atomicMin(low, -int(index));
  if (atomicCompSwap(lock, 0, 1) == 0) atomicAdd(winners, 1);
}
