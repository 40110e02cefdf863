// A list whose nodes are in a buffer, on the stack and at program scope.
// launch: sum out=u32[1] arena=u64[4]
// expect: out 4321

#define GLOBAL __attribute__((address_space(1)))

typedef struct Node {
  unsigned digit;
  struct Node* next;
} Node;

static Node last = {1, 0};

__attribute__((device_kernel)) void sum(GLOBAL unsigned* out, GLOBAL Node* arena) {
  Node* pool = (Node*)arena;
  last.next = &last;
  Node own = {3, &pool[1]};
  pool[1] = (Node){2, &last};
  pool[0] = (Node){4, &own};
  unsigned number = 0;
  for (const Node* at = pool;; at = at->next) {
    number = number * 10 + at->digit;
    if (at->next == at) break;
  }
  *out = number;
}
