// expect: 1020 1020 1020 1020
// lacks: OpSwitch

COMPUTE {
  Texture2D<float> t = TexA;
  uint sum = 100 * FIRST(t);
  t = TexB;
  Out[i] = sum + FIRST(t);
}
