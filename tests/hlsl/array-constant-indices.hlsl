// expect: 2010 2010 2010 2010
// lacks: OpSwitch

uint read(Texture2D<float> pair[2]) { return 100 * FIRST(pair[1]) + FIRST(pair[0]); }

COMPUTE {
  Texture2D<float> pair[2];
  pair[0] = TexA;
  pair[1] = TexB;
  Out[i] = read(pair);
}
