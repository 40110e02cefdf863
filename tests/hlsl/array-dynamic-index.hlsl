// expect: 60 10 30 20

COMPUTE {
  Texture2D<float> table[4];
  table[0] = Many[3];
  table[1] = TexA;
  table[2] = Many[0];
  table[3] = TexB;
  Out[i] = FIRST(table[In[i]]);
}
