// expect: 2011 2011 2011 2011
// lacks: OpSwitch

struct Map {
  Texture2D<float> map;
  SamplerState state;
};
struct Material {
  Map albedo;
  float gloss;
  Map normal;
};

uint look(Map m) { return BEYOND(m.map, m.state); }

COMPUTE {
  Material made;
  made.albedo.map = TexA;
  made.albedo.state = Clamp;
  made.gloss = 100;
  made.normal.map = TexB;
  made.normal.state = Wrap;
  Material copy = made;
  Out[i] = look(copy.albedo) + uint(copy.gloss) * look(copy.normal);
}
