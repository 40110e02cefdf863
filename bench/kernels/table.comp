#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) writeonly buffer Counts { uint counts[]; };
layout(binding = 2) readonly buffer Run { uint run; };

const uint kSlots = 1024;
struct Slot { uint key, count; };
shared Slot table[kSlots];

uint Find(uint key) {
  uint slot = key * 2654435761u >> 22;
  for (;;) {
    const uint seen = atomicCompSwap(table[slot].key, 0, key);
    if (seen == 0 || seen == key) return slot;
    if (++slot == kSlots) slot = 0;
  }
}

void main() {
  for (uint slot = gl_LocalInvocationID.x; slot < kSlots; slot += 64) table[slot] = Slot(0, 0);
  barrier();
  const uint count = run, first = gl_GlobalInvocationID.x * count;
  for (uint i = 0; i < count; ++i) atomicAdd(table[Find(keys[first + i])].count, 1);
  barrier();
  for (uint i = 0; i < count; ++i) counts[first + i] = table[Find(keys[first + i])].count;
}
