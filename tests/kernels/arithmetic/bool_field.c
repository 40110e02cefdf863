// Clang masks the field's 64-bit word with an `and` of 32 bits.
// builds: O0
// modes: bindings
// launch: fetch record=u32[]:7,256 out=u32[1]
// expect: out 1

#define GLOBAL __attribute__((address_space(1)))

struct Record {
  unsigned long number : 40;
  _Bool flag : 1;
};

__attribute__((device_kernel)) void fetch(GLOBAL struct Record* record, GLOBAL unsigned* out) {
  *out = record->flag;
}
