// Averages each number with the next. The last has no next.
[[clang::device_kernel]] void smooth(int* out, const int* in, int count) {
  for (int i = 0; i < count; ++i) {
    const int here = in[i];
    const int next = in[i + 1];
    out[i] = (here + next) / 2;
  }
}
