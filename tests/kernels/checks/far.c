// An index of 64 bits neither wraps nor leads into another buffer, also if its pointer has been in
// memory. It may go far and come back.
// modes: bindings
// flags: --checks=bounds --trap-buffer=2,0
// launch: far out=i32[1] a=i32[]:1,2 b=i32[]:3,4 i32:0 i64:1073741824 i64:-1073741823
// expect: out 2
// launch: far out a b i32:0 i64:1073741824 i64:0
// trap: is outside
// launch: far out a b i32:1 i64:0 i64:-1073741824
// trap: is outside
// launch: far out a b i32:1 i64:4294967296 i64:0
// trap: is outside
// launch: copy a b i64:8
// expect: a 3 4
// launch: copy a b i64:0
// launch: copy a b i64:9
// trap: the target of a copy is outside
// launch: copy a b i64:4294967300
// trap: the target of a copy is outside

[[clang::device_kernel]] void far(int* out, int* a, int* b, int which, long there, long back) {
  int* volatile table[2];
  table[0] = a + there;
  table[1] = b + there;
  *out = table[which & 1][back];
}

[[clang::device_kernel]] void copy(char* to, char* from, unsigned long bytes) {
  __builtin_memcpy(to, from, bytes);
}
