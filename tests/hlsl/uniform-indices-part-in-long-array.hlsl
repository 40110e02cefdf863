// The array is too long for a case for each element.
// expect: 1002 1066 1002 1066
// has: OpLoopMerge
// lacks: NonUniform

COMPUTE {
  Texture2D<float> t = Big[In[1]];
  if (i & 1) t = Big[In[3] + 30];
  Out[i] = FIRST(t);
}
