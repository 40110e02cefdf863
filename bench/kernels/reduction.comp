#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) writeonly buffer Sums { uint sums[]; };
layout(binding = 2) readonly buffer Count { uint count; };
shared uint partial_sums[64];

void main() {
  const uint id = gl_LocalInvocationID.x;
  const uint end = count, step = gl_NumWorkGroups.x * 64;
  uint sum = 0;
  for (uint i = gl_GlobalInvocationID.x; i < end; i += step) sum += words[i];
  partial_sums[id] = sum;
  for (uint distance = 32; distance > 0; distance /= 2) {
    barrier();
    if (id < distance) partial_sums[id] += partial_sums[id + distance];
  }
  if (id == 0) sums[gl_WorkGroupID.x] = partial_sums[0];
}
