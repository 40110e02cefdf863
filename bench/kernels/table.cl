/*!
[test]
kernel_name: work
global_size: 128
local_size: 64
arg_in: 0 buffer uint[512] repeat 1 20 300 4000 5 6 7 99 1234 77 20
arg_in: 1 buffer uint[512] repeat 0
arg_in: 2 buffer uint[1] 4
!*/

// Counts how often each key occurs in its group's share, with a hash table. No key is zero.

#define SLOTS 1024

typedef struct {
  uint key, count;
} Slot;

static local Slot* Find(local Slot* table, uint key) {
  local Slot* slot = table + (key * 2654435761u >> 22);
  for (;;) {
    const uint seen = atomic_cmpxchg(&slot->key, 0, key);
    if (seen == 0 || seen == key) return slot;
    if (++slot == table + SLOTS) slot = table;
  }
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void work(global const uint* keys, global uint* counts, global const uint* run) {
  local Slot table[SLOTS];
  for (local Slot* slot = table + get_local_id(0); slot < table + SLOTS; slot += 64)
    *slot = (Slot){0, 0};
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint length = *run;
  keys += get_global_id(0) * length;
  counts += get_global_id(0) * length;
  for (uint i = 0; i < length; ++i) atomic_add(&Find(table, keys[i])->count, 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = 0; i < length; ++i) counts[i] = Find(table, keys[i])->count;
}
