// expect: 70 80 71 81
// has: OpImageTexelPointer

uint bump(RWTexture2D<uint> image, uint x) {
  uint before;
  InterlockedAdd(image[uint2(x, 0)], 1, before);
  return before;
}

COMPUTE {
  RWTexture2D<uint> image = ImgA;
  if (i & 1) image = ImgB;
  Out[i] = bump(image, i / 2);
}
