/*!
[test]
kernel_name: work
global_size: 128
local_size: 64
arg_in: 0 buffer uint[32] 40 1 1 2 20 10 3 4 60 100 5 6 10 1000 0 0 30 7 0 0 50 70 0 0 70 700 0 0 0 0 0 0
arg_in: 1 buffer uint[128] repeat 0
arg_in: 2 buffer uint[256] repeat 0 100 15 45 30 30 55 99 41
!*/

// Adds up the values of a search tree's nodes whose keys lie in a range. The root is node 0, so no
// child is.

typedef struct {
  uint key, value, left, right;
} Node;

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void work(global const Node* nodes, global uint* sums, global const uint2* ranges) {
  const uint2 range = ranges[get_global_id(0)];
  global const Node* stack[16];
  global const Node** top = stack;
  *top++ = nodes;
  uint sum = 0;
  while (top != stack) {
    global const Node* node = *--top;
    if (node->key >= range.x && node->key <= range.y) sum += node->value;
    if (node->left != 0 && range.x < node->key) *top++ = nodes + node->left;
    if (node->right != 0 && range.y > node->key) *top++ = nodes + node->right;
  }
  sums[get_global_id(0)] = sum;
}
