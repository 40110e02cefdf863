// expect: 1020 1020 1020 1020
// lacks: OpSwitch
// lacks: Private

static Texture2D<float> current;

uint read() { return FIRST(current); }
void bind(Texture2D<float> t) { current = t; }

COMPUTE {
  bind(TexA);
  uint sum = 100 * read();
  bind(TexB);
  Out[i] = sum + read();
}
