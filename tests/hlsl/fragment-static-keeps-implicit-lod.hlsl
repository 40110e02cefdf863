// has: OpImageSampleImplicitLod
// lacks: OpSwitch|OpDPdx

float look(Texture2D<float> t, SamplerState s, float2 at) { return t.Sample(s, at); }

float4 main(float4 at : TEXCOORD0) : SV_Target { return look(TexA, Clamp, at.xy) + look(TexB, Wrap, at.zw); }
