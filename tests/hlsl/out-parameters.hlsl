// expect: 21 21 21 21
// lacks: OpSwitch

void get(out Texture2D<float> t, out SamplerState s) {
  t = TexB;
  s = Clamp;
}

COMPUTE {
  Texture2D<float> t;
  SamplerState s;
  get(t, s);
  Out[i] = BEYOND(t, s);
}
