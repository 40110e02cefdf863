// expect: 0 10 30 40

COMPUTE {
  Texture2D<float> from = TexA;
  Texture2D<float> to = TexB;
  uint sum = 0;
  for (uint k = 0; k < In[i]; ++k) {
    sum += FIRST(from);
    Texture2D<float> kept = from;
    from = to;
    to = kept;
  }
  Out[i] = sum;
}
