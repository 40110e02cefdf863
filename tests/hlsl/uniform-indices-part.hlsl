// Each index is uniform, but the choice between them is not.
// expect: 40 60 40 60
// lacks: NonUniform

COMPUTE {
  Texture2D<float> t = Many[In[1]];
  if (i & 1) t = Many[In[3]];
  Out[i] = FIRST(t);
}
