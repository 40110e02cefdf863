// As runs.c, with other modules.

#define PAIR(name) \
  __attribute__((noinline, optnone)) void name(const void* a, const void* b) {}

PAIR(may_be_set_elsewhere)
PAIR(may_be_put_together)
PAIR(never_given)

extern int* imported;
int exported;
void put(unsigned half);
unsigned get(void);

[[clang::device_kernel]] void run(void) {
  may_be_set_elsewhere(imported, &exported);
#ifndef NO_CALLS
  int given, kept;
  put((unsigned long)&given);
  put((unsigned long)&given >> 32);
  const unsigned long low = get(), high = get();
  may_be_put_together((int*)(high << 32 | low), &given);
  never_given((int*)(high << 32 | low), &kept);
#endif
}
