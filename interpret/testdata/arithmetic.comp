// Results that every device has to get exactly, for these inputs.
// storage 0: 0xfffffff9 3 0x80000001 13 1.5 -2.25 4.0 0.5
// storage 1: 0*160
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer In { int a, b; uint c, d; float x, y, z, w; };
layout(binding = 1) buffer Out { uint words[]; };
layout(constant_id = 0) const int kSize = 3;
uint next = 0;
void Put(uint v) { words[next++] = v; }
void Put(int v) { Put(uint(v)); }
void Put(bool v) { Put(uint(v)); }
void Put(float v) { Put(floatBitsToUint(v)); }
void Put(uvec2 v) { Put(v.x); Put(v.y); }
void Put(vec2 v) { Put(v.x); Put(v.y); }
void Put(vec3 v) { Put(v.xy); Put(v.z); }
void Put(mat2 m) { Put(m[0]); Put(m[1]); }
void main() {
  Put(a / b); Put(-a % b); Put(c / d); Put(c % d); Put(a >> 1); Put(c >> d); Put(c << b); Put(~c ^ d);
  Put(a < b); Put(c < d); Put(a >= b); Put(c >= d); Put(kSize * 2 + 1);
  Put(bitCount(c)); Put(bitfieldReverse(d)); Put(bitfieldExtract(a, 1, b));
  Put(bitfieldExtract(d, 1, b)); Put(bitfieldInsert(c, d, b, b));
  Put(findLSB(d - 1)); Put(findMSB(c)); Put(findMSB(a)); Put(abs(a)); Put(sign(a));
  Put(min(a, b)); Put(min(c, d)); Put(max(a, b)); Put(clamp(a, -b, b)); Put(clamp(c, 1, d));
  uint high, low;
  Put(uaddCarry(c, c, high)); Put(high); Put(usubBorrow(d, c, high)); Put(high);
  umulExtended(c, d, high, low); Put(high); Put(low);
  int signed_high, signed_low;
  imulExtended(a, b, signed_high, signed_low); Put(signed_high); Put(signed_low);
  Put(unpack32(uint64_t(c) * c)); Put(unpack32(uint64_t(int64_t(a) / b)));
  Put(int(int16_t(c) - int16_t(d))); Put(uint(uint8_t(a) + uint8_t(d)));
  Put(pack32(unpack8(c).wzyx));

  Put(x + y); Put(x * y); Put(y / z); Put(mod(y, z)); Put(int(y)); Put(uint(x));
  Put(float(a)); Put(float(c)); Put(x < y); Put(x != y); Put(isnan(x)); Put(isinf(x));
  Put(floor(y)); Put(ceil(y)); Put(trunc(y)); Put(roundEven(x + 1)); Put(fract(y)); Put(sign(y));
  Put(sqrt(z)); Put(min(x, y)); Put(clamp(z, y, x)); Put(mix(x, y, w)); Put(step(x, y));
  Put(smoothstep(0, z, z * w)); Put(fma(x, y, z)); Put(ldexp(x, b));
  int exponent; Put(frexp(y, exponent)); Put(exponent);
  float whole; Put(modf(y, whole)); Put(whole);
  Put(packHalf2x16(vec2(x, y))); Put(unpackHalf2x16(0xc0003c00 + d));
  Put(packUnorm4x8(vec4(x, y, w * w, 0))); Put(packSnorm2x16(vec2(x, y)));
  Put(float(float16_t(x) * float16_t(y))); Put(unpackDouble2x32(double(x) * y));

  vec3 u = vec3(x, y, z), v = vec3(w, z, x);
  Put(dot(u, v)); Put(cross(u, v)); Put(length(vec2(b, z))); Put(reflect(u, v));
  Put(faceforward(u, v, u)); Put(u[b - 1]); Put(any(lessThan(u, v))); Put(all(lessThan(u, v)));
  mat2x3 m = mat2x3(u, v);
  Put(m * u.xy); Put(u * m); Put(transpose(m) * m); Put(outerProduct(u.xy, v.xy) * w);
  Put(determinant(mat3(u, v, u * v))); Put(inverse(mat2(z, w, z, x)));
  switch (b) { case 2: Put(20); break; case 3: Put(30); default: Put(40); }
}
