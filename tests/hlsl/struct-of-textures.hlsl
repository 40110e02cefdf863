// expect: 22 64 106 148
// lacks: OpSwitch

struct Layer {
  uint scale;
  Texture2D<float> map;
  SamplerState state;
};

uint shade(Layer layer) { return layer.scale * BEYOND(layer.map, layer.state); }

COMPUTE {
  Layer a = {2, TexA, Clamp};
  Layer b = {2 * i, TexB, Clamp};
  Out[i] = shade(a) + shade(b);
}
