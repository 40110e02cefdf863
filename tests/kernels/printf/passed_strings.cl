// A literal that reaches printf through a table and a call.
// launch: name --global=1 i32:2
// prints: ^two\nzero\n$

constant char* constant kNames[] = {"zero", "one", "two"};

__attribute__((noinline)) void say(constant char* word) { printf("%s\n", word); }

kernel void name(int number) {
  say(kNames[number]);
  say("zero");
}
