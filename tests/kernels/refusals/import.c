// refuse: missing_function

int missing_function(int);

__attribute__((device_kernel)) void work(__attribute__((address_space(1))) int* out) {
  *out = missing_function(*out);
}
