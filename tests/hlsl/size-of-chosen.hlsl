// expect: 21 21 21 21

COMPUTE {
  Texture2D<float> t = TexA;
  if (i & 1) t = Many[2];
  uint width, height;
  t.GetDimensions(width, height);
  Out[i] = 10 * width + height;
}
