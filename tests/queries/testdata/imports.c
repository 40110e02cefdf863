int* identity(int* p);
void replace(int** place, int* with);

[[clang::device_kernel]] void run(int* out) {
  int given = 1, other = 2, kept = 3;
  int* held = &kept;
  *identity(&given) = 4;
  replace(&held, &other);
  *held = 5;
  volatile int unseen = 6;
  *out = unseen;
}
