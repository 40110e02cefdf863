// expect: 1120 1120 1120 1120
// lacks: OpSwitch

uint inner(Texture2D<float> t, SamplerState s) { return BEYOND(t, s); }
uint outer(Texture2D<float> t, SamplerState s) { return inner(t, s); }

COMPUTE { Out[i] = 100 * outer(TexA, Clamp) + outer(TexB, Wrap); }
