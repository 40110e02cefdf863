// Templates, lambdas and references. A kernel is extern "C", so that its name is not mangled.

template <typename T>
struct Span {
  T* first;
  int size;

  T* begin() const { return first; }
  T* end() const { return first + size; }
};

struct Box {
  int width, height;

  int Area() const { return width * height; }
};

template <typename T, typename Key>
T& Largest(Span<T> items, Key key) {
  T* best = items.first;
  for (T& item : items) {
    if (key(item) > key(*best)) best = &item;
  }
  return *best;
}

// Turns the largest box on its side.
extern "C" [[clang::device_kernel]] void turn(Box* first, int count) {
  Box& box = Largest(Span<Box>{first, count}, [](const Box& each) { return each.Area(); });
  box = {box.height, box.width};
}
