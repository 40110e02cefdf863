// expect: 180 180 180 180
// lacks: OpSwitch

uint read(Texture2D<float> t) { return FIRST(t); }

COMPUTE {
  uint sum = 0;
  for (uint k = 0; k < 4; ++k) {
    Texture2D<float> t = Many[k];
    sum += read(t);
  }
  Out[i] = sum;
}
