// Clang's phi for `seen` names the compare-exchange's pair of results, not its old value.
// builds: O2
// modes: bindings
// launch: triple --global=4 --local=1 cell=u32[]:1
// expect: cell 121

__attribute__((device_kernel)) void triple(__attribute__((address_space(1))) unsigned* cell) {
  unsigned seen = 0;
  while (!__atomic_compare_exchange_n(cell, &seen, 3 * seen + 1, 0, __ATOMIC_SEQ_CST,
                                      __ATOMIC_SEQ_CST)) {
  }
}
