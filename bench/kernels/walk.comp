#version 450
layout(local_size_x = 64) in;
struct Node { uint key, value, left, right; };
layout(binding = 0) readonly buffer Nodes { Node nodes[]; };
layout(binding = 1) writeonly buffer Sums { uint sums[]; };
layout(binding = 2) readonly buffer Ranges { uvec2 ranges[]; };

void main() {
  const uvec2 range = ranges[gl_GlobalInvocationID.x];
  uint stack[16];
  uint top = 0;
  stack[top++] = 0;
  uint sum = 0;
  while (top != 0) {
    const Node node = nodes[stack[--top]];
    if (node.key >= range.x && node.key <= range.y) sum += node.value;
    if (node.left != 0 && range.x < node.key) stack[top++] = node.left;
    if (node.right != 0 && range.y > node.key) stack[top++] = node.right;
  }
  sums[gl_GlobalInvocationID.x] = sum;
}
