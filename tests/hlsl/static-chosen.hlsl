// expect: 10 20 10 20
// has: OpSwitch

static Texture2D<float> current = TexA;

void maybe_switch(uint i) {
  if (i & 1) current = TexB;
}

COMPUTE {
  maybe_switch(i);
  Out[i] = FIRST(current);
}
