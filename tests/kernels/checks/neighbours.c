// No index leads from one variable into another, although the pointer has been in memory or in an
// integer. That holds for program-scope variables, which lie in one buffer, and for a crowd of
// locals. A pointer may still pass over a neighbour and come back.
// flags: --checks=bounds --trap-buffer=2,0
// launch: keep i32:0 i32:1
// launch: follow out=i32[1] i32:2
// expect: out 4
// launch: follow out i32:7
// trap: is outside
// launch: keep i32:1 i32:-8
// launch: follow out i32:0
// trap: is outside
// launch: follow out i32:9
// expect: out 6
// launch: number out i32:0 i32:12
// expect: out 4
// launch: number out i32:0 i32:32
// trap: is outside
// launch: crowd out i32:5 i32:2 i32:1
// expect: out 5
// launch: crowd out i32:5 i32:8 i32:0
// trap: is outside
// launch: crowd out i32:5 i32:0 i32:-8
// trap: is outside
// launch: crowd out i32:5 i32:8 i32:-5
// expect: out 5

int first[4] = {1, 2, 3, 4};
int second[4] = {5, 6, 7, 8};
int* rows[2] = {first, second};
int* kept;

[[clang::device_kernel]] void keep(int which, int index) { kept = rows[which] + index; }

[[clang::device_kernel]] void follow(int* out, int index) { *out = kept[index]; }

[[clang::device_kernel]] void number(int* out, int which, int bytes) {
  volatile unsigned long address = (unsigned long)rows[which];
  *out = *(int*)(address + bytes);
}

#define ROW(n)   \
  int row##n[4]; \
  row##n[3] = n; \
  table[n] = row##n + there

[[clang::device_kernel]] void crowd(int* out, int which, int there, int back) {
  int* volatile table[18];
  ROW(0);
  ROW(1);
  ROW(2);
  ROW(3);
  ROW(4);
  ROW(5);
  ROW(6);
  ROW(7);
  ROW(8);
  ROW(9);
  ROW(10);
  ROW(11);
  ROW(12);
  ROW(13);
  ROW(14);
  ROW(15);
  ROW(16);
  ROW(17);
  *out = table[which][back];
}
