// refuse: printf is given a format or a %s that is not a string literal

kernel void show(char letter) {
  char text[2] = {letter, 0};
  printf("%s\n", text);
}
