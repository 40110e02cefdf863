#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Text { uint text[]; };
layout(binding = 1) writeonly buffer Sums { int sums[]; };
layout(binding = 2) readonly buffer Width { uint width; };

uint Byte(uint at) { return (text[at / 4] >> (at % 4 * 8)) & 0xFF; }
bool IsDigit(uint c) { return c >= 48 && c <= 57; }

bool Accept(inout uint at, uint end, uint c) {
  if (at == end || Byte(at) != c) return false;
  ++at;
  return true;
}

int Number(inout uint at, uint end) {
  const bool negative = Accept(at, end, 45);
  int value = 0;
  while (at < end && IsDigit(Byte(at))) value = value * 10 + int(Byte(at++) - 48);
  return negative ? -value : value;
}

void main() {
  uint at = gl_GlobalInvocationID.x * width;
  const uint end = at + width;
  int sum = 0;
  while (at < end) {
    sum += Number(at, end);
    if (at != end) ++at;
  }
  sums[gl_GlobalInvocationID.x] = sum;
}
