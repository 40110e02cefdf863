// A loop over the elements would part the invocations, so each of them is asked.
// has: (OpImageQueryLod[\s\S]*?){40}
// lacks: OpLoopMerge|OpSwitch

[[vk::push_constant]] cbuffer Choice { uint chosen; };

float4 main(float4 at : TEXCOORD0) : SV_Target {
  Texture2D<float> t = Big[chosen];
  if (at.z > 0) t = Big[chosen + 1];
  return t.CalculateLevelOfDetail(Clamp, at.xy);
}
