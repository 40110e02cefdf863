// Clang leaves these queries as imports. A constant is global too.
// builds: O2
// modes: bindings
// clang: -cl-std=CL2.0
// launch: kinds out=u32[4] u32:1
// expect: out 21 21 12 4

const global uint table[] = {4, 5};

__attribute__((noinline)) uint kind_of(const uint* pointer) {
  return (to_global(pointer) != 0) + 2 * (to_local(pointer) != 0) + 4 * (to_private(pointer) != 0) +
         10 * get_fence(pointer);
}

kernel void kinds(global uint* out, uint index) {
  local uint shared;
  uint own;
  out[0] = kind_of(out);
  out[1] = kind_of(&table[index]);
  out[2] = kind_of(&shared);
  out[3] = kind_of(&own);
}
