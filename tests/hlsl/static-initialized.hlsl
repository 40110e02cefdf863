// expect: 21 21 21 21
// lacks: OpSwitch

struct Map {
  Texture2D<float> map;
  SamplerState state;
};
static const Map m = {TexB, Clamp};

uint read() { return BEYOND(m.map, m.state); }

COMPUTE { Out[i] = read(); }
