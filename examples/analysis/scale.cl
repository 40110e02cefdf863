// The host may pass one buffer as `from` and `to`, but not as `factor` too.

__attribute__((noinline)) static void put(global float* place, float value) { *place = value; }

kernel void scale(global float* from, global float* to, global float* restrict factor) {
  size_t i = get_global_id(0);
  put(&to[i], from[i]);
  to[i + 1] = from[i + 1] * factor[i];
}
