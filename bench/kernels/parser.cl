/*!
[test]
kernel_name: work
global_size: 128
local_size: 64
arg_in: 0 buffer uchar[2048] repeat 49 50 44 32 45 55 51 44 57 32 32
arg_in: 1 buffer int[128] repeat 0
arg_in: 2 buffer uint[1] 16
!*/

// Each invocation adds up the decimal numbers on its line of text.

typedef struct {
  global const uchar *at, *end;
} Reader;

static bool IsDigit(uchar c) { return c >= '0' && c <= '9'; }

static bool Accept(Reader* reader, uchar c) {
  if (reader->at == reader->end || *reader->at != c) return false;
  ++reader->at;
  return true;
}

static int Number(Reader* reader) {
  const bool negative = Accept(reader, '-');
  int value = 0;
  while (reader->at < reader->end && IsDigit(*reader->at))
    value = value * 10 + (*reader->at++ - '0');
  return negative ? -value : value;
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void work(global const uchar* text, global int* sums, global const uint* width) {
  global const uchar* line = text + get_global_id(0) * *width;
  Reader reader = {line, line + *width};
  int sum = 0;
  while (reader.at < reader.end) {
    sum += Number(&reader);
    if (reader.at != reader.end) ++reader.at;  // The separator.
  }
  sums[get_global_id(0)] = sum;
}
