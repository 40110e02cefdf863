/*!
[test]
kernel_name: work
global_size: 128
local_size: 64
arg_in: 0 buffer float[384] repeat 1 2 3 4 5 6 7
arg_in: 1 buffer float[128] repeat 0
arg_in: 2 buffer uint[2] 16 16
!*/

// Multiplies two matrices by tiles of 8 by 8. The right one lies first in the input.

typedef struct {
  global const float* data;
  size_t columns;
} Matrix;

static float At(const Matrix* matrix, size_t row, size_t column) {
  return matrix->data[row * matrix->columns + column];
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void work(global const float* input, global float* product, global const uint* sizes) {
  local float left_tile[8][8], right_tile[8][8];
  const uint depth = sizes[0], columns = sizes[1];
  const Matrix right = {input, columns}, left = {input + depth * columns, depth};
  const uint x = get_local_id(0) % 8, y = get_local_id(0) / 8, tile = get_group_id(0);
  const size_t row = tile / (columns / 8) * 8 + y, column = tile % (columns / 8) * 8 + x;
  float sum = 0;
  for (uint start = 0; start < depth; start += 8) {
    left_tile[y][x] = At(&left, row, start + x);
    right_tile[y][x] = At(&right, start + y, column);
    barrier(CLK_LOCAL_MEM_FENCE);
    local const float *a = left_tile[y], *b = &right_tile[0][x];
    for (int k = 0; k < 8; ++k, b += 8) sum += *a++ * *b;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  product[row * columns + column] = sum;
}
