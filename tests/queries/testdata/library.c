int counter;

int bump(int* any) {
  volatile int own = 1;
  *any = own;
  return ++counter;
}
