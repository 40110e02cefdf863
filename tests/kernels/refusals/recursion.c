// builds: O0
// refuse: depth(.|\n)*--stack-size

static int depth(int n) { return n < 2 ? n : depth(n - 1) + depth(n - 2); }

__attribute__((device_kernel)) void work(__attribute__((address_space(1))) int* out) {
  *out = depth(*out);
}
