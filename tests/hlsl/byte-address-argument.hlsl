// expect: 304 305 306 307
// lacks: OpSwitch

uint update(RWByteAddressBuffer bytes, uint at) {
  uint size;
  bytes.GetDimensions(size);
  bytes.Store(at, bytes.Load(at) + 4);
  return bytes.Load(at);
}

COMPUTE { Out[i] = update(Raw, 4 * i); }
