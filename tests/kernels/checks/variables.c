// Program-scope variables lie in one buffer, and each keeps its own bounds. So does a local.
// flags: --checks=bounds --trap-buffer=2,0
// launch: global out=i32[1] i32:0 i32:3
// expect: out 4
// launch: global out i32:0 i32:4
// trap: a load of 4 bytes is outside %first or %second
// launch: global out i32:0 i32:9
// trap: is outside
// launch: global out i32:1 i32:-6
// trap: is outside
// launch: listed out i32:1 i32:3
// expect: out 8
// launch: listed out i32:0 i32:4
// trap: a store of 4 bytes is outside
// launch: listed out i32:2 i32:0
// trap: goes through a null pointer
// launch: local out i32:4
// expect: out 16
// launch: local out i32:5
// trap: is outside the local

int first[4] = {1, 2, 3, 4};
int second[4] = {5, 6, 7, 7};
int* rows[3] = {first, second, 0};

[[clang::noinline]] static int get(const int* row, int index) { return row[index]; }

[[clang::device_kernel]] void global(int* out, int which, int index) {
  *out = which ? get(second, index) : get(first, index);
}

[[clang::device_kernel]] void listed(int* out, int which, int index) {
  rows[which][index] = 8;
  *out = second[3];
}

[[clang::device_kernel]] void local(int* out, int index) {
  volatile int squares[5];
  for (int i = 0; i < 5; ++i) squares[i] = i * i;
  *out = squares[index];
}
