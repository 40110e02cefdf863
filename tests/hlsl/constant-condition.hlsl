// expect: 20 20 20 20
// lacks: OpSwitch

COMPUTE {
  bool detailed = true;
  Texture2D<float> t = TexA;
  if (detailed) t = TexB;
  Out[i] = FIRST(t);
}
