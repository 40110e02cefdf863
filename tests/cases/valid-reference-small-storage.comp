// Push constants hold a reference to 16-bit values, which push constants could not hold themselves.
// storage 0: 0x00070005 0
// push: @0
// expect 0: 0x00070005 12
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_16bit_storage : require

layout(buffer_reference, buffer_reference_align = 4, std430) buffer Halves {
  uint16_t low, high;
  uint sum;
};
layout(push_constant) uniform Arguments { Halves halves; };

void main() { halves.sum = uint(halves.low) + uint(halves.high); }
