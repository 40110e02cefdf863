// Under Physical32, a pointer has four bytes in memory and as an integer.
// builds: 32 32-O0
// launch: point cells=u32[4] data=i32[]:5,6,7,8 u32:2
// expect: cells 11 _ 22 8
// expect: data 5 6 70 8

typedef struct {
  uint before;
  global int* pointer;
  uint after, distance;
} Cell;

kernel void point(global Cell* cell, global int* data, uint at) {
  cell->before = 11;
  cell->after = 22;
  ((volatile global Cell*)cell)->pointer = data + at;
  global int* read = ((volatile global Cell*)cell)->pointer;
  cell->distance = (size_t)read - (size_t)data;
  *read *= 10;
}
