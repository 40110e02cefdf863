// Atomics on bytes and shorts that share words, in a buffer and at program scope.
// builds: O2
// launch: count --global=16 --local=4 bytes=u8[]:1,2,3,4 out=u32[2]
// expect: bytes 9 10 3 7
// launch: count --global=1 bytes out
// expect: out 17 1

#define GLOBAL __attribute__((address_space(1)))

static unsigned short total;
static _Bool taken;

__attribute__((device_kernel)) void count(GLOBAL unsigned char* bytes, GLOBAL unsigned* out) {
  const unsigned short before = __atomic_fetch_add(&total, 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&bytes[before & 1], 1, __ATOMIC_RELAXED);
  __atomic_store_n(&bytes[3], 7, __ATOMIC_RELEASE);
  const _Bool was_taken = __atomic_test_and_set(&taken, __ATOMIC_ACQUIRE);
  if (before != 16) return;
  out[0] = __atomic_load_n(&total, __ATOMIC_ACQUIRE);
  out[1] = was_taken;
}
