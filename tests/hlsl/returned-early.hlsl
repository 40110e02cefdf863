// expect: 10 20 50 60
// lacks: NonUniform|DynamicIndexing

Texture2D<float> pick(uint i) {
  if (i == 0) return TexA;
  if (i == 1) return TexB;
  if (i == 2) return Many[2];
  return Many[3];
}

COMPUTE { Out[i] = FIRST(pick(i)); }
