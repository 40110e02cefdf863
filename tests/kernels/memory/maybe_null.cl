// A pointer that may be null, or lie before its buffer, needs no 64-bit sums.
// builds: O0
// modes: bindings
// lacks: Int64
// launch: follow --global=3 --local=3 links=i32[]:2,-1,1 out=i32[3]
// expect: out 3 1 2

static global const int* Before(global const int* links, int at) {
  return at < 0 ? 0 : links + (at - 1);
}

kernel void follow(global const int* links, global int* out) {
  int count = 0;
  for (global const int* at = Before(links, get_global_id(0)); at; at = Before(links, at[1]))
    ++count;
  out[get_global_id(0)] = count;
}
