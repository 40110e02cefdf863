// has: OpImageSampleImplicitLod
// lacks: OpDPdx

[[vk::binding(13)]] cbuffer Settings { uint detailed; };

float4 main(float4 at : TEXCOORD0) : SV_Target {
  Texture2D<float> t = TexA;
  if (detailed != 0) t = TexB;
  return t.Sample(Clamp, at.xy);
}
