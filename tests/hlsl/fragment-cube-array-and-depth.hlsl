// has: OpImageSampleDrefExplicitLod .* Grad
// has: ^(%\d+) = OpTypeVector %\d+ 3$[\s\S]*OpDPdy \1\b
// lacks: ImplicitLod

[[vk::binding(13)]] TextureCubeArray<float4> Probes[2];
[[vk::binding(14)]] Texture2DArray<float> Shadows[2];
[[vk::binding(15)]] SamplerComparisonState Compare;

float4 main(float4 at : TEXCOORD0) : SV_Target {
  TextureCubeArray<float4> probe = Probes[0];
  Texture2DArray<float> shadow = Shadows[0];
  if (at.x > 0) {
    probe = Probes[1];
    shadow = Shadows[1];
  }
  return probe.Sample(Clamp, at) * shadow.SampleCmp(Compare, at.xyz, at.w);
}
