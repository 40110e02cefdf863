#version 460
// The same as histogram.spvasm: one load for each byte.

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Input { uint input_words[]; };
layout(binding = 1) buffer Output { uint output_words[]; };

void main() {
  uint at = 256 * gl_GlobalInvocationID.x;
  uint end = at + 256;
  uint bins = 256 * (gl_GlobalInvocationID.x / 64);
  do {
    atomicAdd(output_words[bins + ((input_words[at / 4] >> (at % 4 * 8)) & 0xFF)], 1);
  } while (++at != end);
}
