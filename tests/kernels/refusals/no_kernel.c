// builds: O2
// refuse: no kernel

int twice(int number) { return 2 * number; }
