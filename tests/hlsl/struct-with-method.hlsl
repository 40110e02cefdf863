// expect: 30 31 32 33
// lacks: OpSwitch

struct Source {
  Texture2D<float> map;
  uint bias;
  uint read() { return FIRST(map) + bias; }
};

COMPUTE {
  Source a;
  a.map = TexA;
  a.bias = i;
  Source b;
  b.map = TexB;
  b.bias = 0;
  Out[i] = a.read() + b.read();
}
