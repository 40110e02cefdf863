#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) writeonly buffer Output { uint sums[]; };
layout(binding = 2) readonly buffer Run { uint run; };
shared uint totals[2][64];

void main() {
  const uint id = gl_LocalInvocationID.x;
  const uint begin = gl_GlobalInvocationID.x * run, end = begin + run;
  uint total = 0;
  for (uint i = begin; i != end; ++i) total += words[i];

  uint from = 0;
  totals[0][id] = total;
  for (uint distance = 1; distance < 64; distance *= 2) {
    barrier();
    totals[1 - from][id] =
        id >= distance ? totals[from][id] + totals[from][id - distance] : totals[from][id];
    from = 1 - from;
  }

  uint sum = totals[from][id] - total;
  for (uint i = begin; i != end; ++i) sums[i] = sum += words[i];
}
