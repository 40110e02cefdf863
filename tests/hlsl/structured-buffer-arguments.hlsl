// expect: 300 302 304 306
// lacks: OpSwitch

uint read(RWStructuredBuffer<uint> buffer, uint i) { return buffer[i]; }
uint both(RWStructuredBuffer<uint> a, RWStructuredBuffer<uint> b, uint i) {
  return read(a, i) + read(b, i);
}

COMPUTE { Out[i] = both(BufA, BufB, i); }
