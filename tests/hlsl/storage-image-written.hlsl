// expect: 5 80 70 8

void put(RWTexture2D<uint> image, uint x, uint value) { image[uint2(x, 0)] = value; }

COMPUTE {
  RWTexture2D<uint> image = ImgA;
  if (i & 1) image = ImgB;
  if (i == 0) put(image, 1, 5);
  if (i == 3) put(image, 1, 8);
  Out[i] = image[uint2(i == 0 || i == 3 ? 1 : 0, 0)];
}
