// expect: 12 60 12 60

struct Layer {
  uint scale;
  Texture2D<float> map;
  SamplerState state;
  uint bias;
};

COMPUTE {
  Layer layers[2] = {{1, TexA, Clamp, 1}, {3, TexB, Wrap, 0}};
  Layer layer = layers[i & 1];
  Out[i] = layer.scale * BEYOND(layer.map, layer.state) + layer.bias;
}
