// has: Exp2[\s\S]*OpDPdx[\s\S]*OpImageSampleExplicitLod .* Grad\|ConstOffset
// lacks: ImplicitLod|Bias

float4 main(float4 at : TEXCOORD0) : SV_Target {
  Texture2D<float> t = TexA;
  if (at.z > 0) t = TexB;
  return t.SampleBias(Clamp, at.xy, at.w, int2(1, -1));
}
