struct node {
  int value;
  struct node* next;
};

[[clang::device_kernel]] void sort(int* numbers, int count) {
  struct node nodes[64], *head = 0;
  for (int i = 0; i < count; ++i) {
    struct node** link = &head;
    while (*link && (*link)->value < numbers[i]) link = &(*link)->next;
    nodes[i] = (struct node){numbers[i], *link};
    *link = &nodes[i];
  }
  for (struct node* at = head; at; at = at->next) *numbers++ = at->value;
}
