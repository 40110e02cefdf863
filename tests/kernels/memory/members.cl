// A member is read after a branch, which may have written it through another argument.
// launch: apart --global=2 nodes=u32[]:1,10,2,20 marks=u32[2] out=u32[2]
// expect: marks 7 0
// expect: out 11 22
// launch: aliased --global=1 nodes nodes out
// expect: out 8 22

typedef struct {
  uint key, value;
} Node;

kernel void apart(global const Node* nodes, global uint* restrict marks, global uint* out) {
  const size_t i = get_global_id(0);
  global const Node* node = nodes + i;
  const uint key = node->key;
  if (key % 2 != 0) marks[i] = 7;
  out[i] = key + node->value;
}

kernel void aliased(global const Node* nodes, global uint* marks, global uint* out) {
  const size_t i = get_global_id(0);
  global const Node* node = nodes + i;
  const uint key = node->key;
  if (key % 2 != 0) marks[2 * i + 1] = 7;
  out[i] = key + node->value;
}
