// What every shader here may use, and what each holds when a compute shader starts.

[[vk::binding(0)]] RWStructuredBuffer<uint> Out;
[[vk::binding(1)]] StructuredBuffer<uint> In;      // 0 1 2 3
[[vk::binding(2)]] RWStructuredBuffer<uint> BufA;  // 100 101 102 103
[[vk::binding(3)]] RWStructuredBuffer<uint> BufB;  // 200 201 202 203
[[vk::binding(4)]] RWByteAddressBuffer Raw;        // 300 301 302 303

// Each image has two texels, of which the second is one more than the first.
[[vk::binding(5)]] Texture2D<float> TexA;     // 10
[[vk::binding(6)]] Texture2D<float> TexB;     // 20
[[vk::binding(7)]] Texture2D<float> Many[4];  // 30, 40, 50, 60
[[vk::binding(8)]] Texture2D<float> Big[40];  // 1000, 1002, ...
[[vk::binding(9)]] SamplerState Clamp;
[[vk::binding(10)]] SamplerState Wrap;
[[vk::binding(11)]] RWTexture2D<uint> ImgA;  // 70
[[vk::binding(12)]] RWTexture2D<uint> ImgB;  // 80

#define FIRST(texture) uint(texture.Load(int3(0, 0, 0)))
// Past the edge: the second texel with Clamp, and the first with Wrap.
#define BEYOND(texture, state) uint(texture.SampleLevel(state, float2(1.25, 0.5), 0))
#define COMPUTE [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex)

