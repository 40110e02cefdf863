// expect: 2010 2010 2010 2010
// lacks: OpSwitch

void swap(inout Texture2D<float> a, inout Texture2D<float> b) {
  Texture2D<float> kept = a;
  a = b;
  b = kept;
}

COMPUTE {
  Texture2D<float> a = TexA;
  Texture2D<float> b = TexB;
  swap(a, b);
  Out[i] = 100 * FIRST(a) + FIRST(b);
}
