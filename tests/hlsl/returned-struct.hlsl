// expect: 10 20 42 43

struct Choice {
  Texture2D<float> map;
  uint bias;
};

Choice choose(uint i) {
  Choice c;
  c.bias = 0;
  c.map = TexA;
  if (i == 1) c.map = TexB;
  if (i > 1) {
    c.map = Many[1];
    c.bias = i;
  }
  return c;
}

COMPUTE {
  Choice c = choose(In[i]);
  Out[i] = FIRST(c.map) + c.bias;
}
