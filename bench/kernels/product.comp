#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Input { float matrices[]; };
layout(binding = 1) writeonly buffer Product { float product[]; };
layout(binding = 2) readonly buffer Sizes { uint sizes[2]; };
shared float left_tile[8][8], right_tile[8][8];

void main() {
  const uint depth = sizes[0], columns = sizes[1], left = depth * columns;
  const uint x = gl_LocalInvocationID.x % 8, y = gl_LocalInvocationID.x / 8;
  const uint tile = gl_WorkGroupID.x;
  const uint row = tile / (columns / 8) * 8 + y, column = tile % (columns / 8) * 8 + x;
  float sum = 0;
  for (uint start = 0; start < depth; start += 8) {
    left_tile[y][x] = matrices[left + row * depth + start + x];
    right_tile[y][x] = matrices[(start + y) * columns + column];
    barrier();
    for (int k = 0; k < 8; ++k) sum += left_tile[y][k] * right_tile[k][x];
    barrier();
  }
  product[row * columns + column] = sum;
}
