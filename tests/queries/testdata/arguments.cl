#define HELPER __attribute__((noinline))

typedef struct {
  int key;
  float weight;
} Item;

global int total;

HELPER static void apart(global int* p, global int* q) { *p += *q; }
HELPER static void twice(global int* p, global int* q) { *p += *q; }
HELPER static void clear(global int* p) { *p = 0; }

void uncalled(global int* any) { *any = total; }

kernel void first(global int* a, global int* b, global int* restrict c, local int* d, local int* e) {
  apart(a, c);
  apart(b, c);
  twice(c + a[0], c + b[0]);
  d[a[1]] = total++;
  a[2] = e[a[1]];
  clear(a + 3);
}

kernel void second(global Item* items, global int* count) {
  size_t i = get_global_id(0);
  items[i].weight = items[i].key;
  clear(count);
}

kernel void third(local int* hidden, local ulong* words) {
  vstore2((ulong2)((ulong)hidden, 0), 0, words);
  *(local int*)words[0] = 1;
}

kernel void fourth(global int* counts, global int* found) {
  atomic_inc(counts + 1);
  *to_global((int*)found) = 1;
}
