// expect: 1020 1020 1020 1020
// lacks: OpSwitch

Texture2D<float> same(Texture2D<float> t) { return t; }

COMPUTE { Out[i] = 100 * FIRST(same(TexA)) + FIRST(same(TexB)); }
