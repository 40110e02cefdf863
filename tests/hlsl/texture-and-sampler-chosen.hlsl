// expect: 11 21 10 20

COMPUTE {
  Texture2D<float> t = TexA;
  SamplerState s = Clamp;
  if (i & 1) t = TexB;
  if (i & 2) s = Wrap;
  Out[i] = BEYOND(t, s);
}
