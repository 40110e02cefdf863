// With addresses, the host may link its buffers, and pass a pointer into the middle of one.
// modes: addresses
// launch: clear far=u64[]:30,0
// launch: walk out=u64[2] nodes=u64[]:10,@nodes+16,20,@far u32:3
// expect: out 60 3
// launch: walk out u64:@nodes+16 u32:2
// expect: out 50 2
// reflects: "kind":"address","place":{"storage":"push_constant","offset":0,"size":8}

typedef struct Node {
  ulong value;
  global struct Node* next;
} Node;

kernel void clear(global Node* node) { node->next = node; }

kernel void walk(global ulong* out, global Node* node, uint count) {
  ulong sum = 0;
  for (uint i = 0; i < count; ++i, node = node->next) sum += node->value;
  out[0] = sum;
  out[1] = count;
}
