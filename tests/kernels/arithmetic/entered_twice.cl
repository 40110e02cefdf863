// A test before a loop is no guard if another way leads past it: the first round always runs then.
// builds: O2
// launch: count --global=1 --local=1 out=i32[2] next=i32[]:2,9,9,9 limits=i32[]:1,1
// expect: out 0 1

kernel void count(global int* out, global const int* next, global const int* limits) {
  const int first = limits[0], last = limits[1];
  if (next[0] & 1) {
    out[0] = 7;
    if (first >= last) return;
  }
  int at = first;
  do {
    out[at & 1] += 1;
    at = next[at & 3];
  } while (at < last);
}
