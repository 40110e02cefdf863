// Both are asked, since the query cannot be given gradients.
// has: OpImageQueryLod[\s\S]*OpImageQueryLod
// lacks: OpSwitch

float4 main(float4 at : TEXCOORD0) : SV_Target {
  Texture2D<float> t = TexA;
  if (at.z > 0) t = TexB;
  return t.CalculateLevelOfDetail(Clamp, at.xy);
}
