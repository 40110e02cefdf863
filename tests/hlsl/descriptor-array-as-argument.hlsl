// expect: 180 180 180 180

uint total(Texture2D<float> all[4]) {
  uint sum = 0;
  for (uint k = 0; k < 4; ++k) sum += FIRST(all[k]);
  return sum;
}

COMPUTE { Out[i] = total(Many); }
