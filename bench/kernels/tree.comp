#version 460
// The same as tree.spvasm, with buffer references and no 64-bit integers.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Input { uint input_words[]; };
layout(binding = 1) buffer Output { uint output_words[]; };

layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node {
  uint key;
  uint value;
  Node children[2];
};
layout(push_constant) uniform Push { Node root; };

void main() {
  uint sum = 0;
  for (uint i = 0; i < 16; ++i) {
    uint key = input_words[16 * gl_GlobalInvocationID.x + i];
    Node node = root;
    do {
      sum += node.value;
      node = node.children[key < node.key ? 0 : 1];
    } while (uvec2(node) != uvec2(0));
  }
  output_words[gl_GlobalInvocationID.x] = sum;
}
