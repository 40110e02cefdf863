// Each handler calls the next through one table. All those calls share one switch.
// clang: -mllvm --spirv-ext=+SPV_INTEL_function_pointers
// builds: O2
// flags: --stack-size=512
// launch: work --global=1 io=i32[]:3,1,8,2,0
// expect: io 2813 1 8 2 0
// lacks: (?s)OpSwitch[^\n]* 48 %.*OpSwitch[^\n]* 48 %

typedef int (*Handler)(const int*);
extern Handler table[];

static int Stop(const int* code) { return 0; }

#define DIGIT(n) \
  static int Digit##n(const int* code) { return table[*code](code + 1) * 10 + n; }
DIGIT(1)
DIGIT(2)
DIGIT(3)
DIGIT(4)
DIGIT(5)
DIGIT(6)
DIGIT(7)
DIGIT(8)

Handler table[] = {Stop, Digit1, Digit2, Digit3, Digit4, Digit5, Digit6, Digit7, Digit8};

[[clang::device_kernel]] void work(__attribute__((opencl_global)) int* io) {
  io[0] = table[io[0]]((const int*)io + 1);
}
