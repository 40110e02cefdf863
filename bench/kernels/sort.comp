#version 460
// The same as sort.spvasm, with indices for pointers.

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Input { uint input_words[]; };
layout(binding = 1) buffer Output { uint output_words[]; };

void SortInto(uint from, uint to, uint count) {
  for (uint i = 0; i < count; ++i) {
    uint value = input_words[from + i];
    uint hole = to + i;
    for (; hole != to; --hole) {
      uint other = output_words[hole - 1];
      if (other <= value) break;
      output_words[hole] = other;
    }
    output_words[hole] = value;
  }
}

void main() {
  uint first = 32 * gl_GlobalInvocationID.x;
  SortInto(first, first, 32);
}
