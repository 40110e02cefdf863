// Counts the words of a text in a hash table, sorts them by count and packs the commonest into
// records. It has what makes real reports long: lists, a union, and helpers that several callers
// share.

typedef unsigned char Byte;

struct Word {
  struct Word* next;
  const Byte* text;
  unsigned length;
  unsigned count;
};

struct Table {
  struct Word* buckets[8];
  struct Word* spare;
  unsigned total;
};

union Score {
  float share;
  unsigned short halves[2];
};

struct Record {
  unsigned hash;
  union Score score;
};

#define OUTLINED __attribute__((noinline)) static

OUTLINED unsigned Hash(const Byte* text, unsigned length) {
  unsigned hash = 2166136261u;
  while (length--) hash = (hash ^ *text++) * 16777619u;
  return hash;
}

OUTLINED int Same(const Byte* left, const Byte* right, unsigned length) {
  for (unsigned i = 0; i < length; ++i) {
    if (left[i] != right[i]) return 0;
  }
  return 1;
}

OUTLINED void Bump(unsigned* counter, unsigned step) { *counter += step; }

OUTLINED void Note(struct Table* table, const Byte* text, unsigned length) {
  struct Word** link = &table->buckets[Hash(text, length) % 8];
  while (*link && ((*link)->length != length || !Same((*link)->text, text, length))) {
    link = &(*link)->next;
  }
  if (!*link) {
    if (!table->spare) return;
    *link = table->spare;
    table->spare = table->spare->next;
    **link = (struct Word){0, text, length, 0};
  }
  Bump(&(*link)->count, 1);
  Bump(&table->total, 1);
}

OUTLINED struct Word* Rank(struct Table* table) {
  struct Word* ranked = 0;
  for (int bucket = 0; bucket < 8; ++bucket) {
    for (struct Word *word = table->buckets[bucket], *next; word; word = next) {
      struct Word** link = &ranked;
      while (*link && (*link)->count >= word->count) link = &(*link)->next;
      next = word->next;
      word->next = *link;
      *link = word;
    }
  }
  return ranked;
}

OUTLINED void Grade(struct Record* record, const struct Word* word, unsigned total) {
  record->hash = Hash(word->text, word->length);
  record->score.share = (float)word->count / total;
}

[[clang::device_kernel]] void count_words(const Byte* text, unsigned size, unsigned* out) {
  static const Byte kFiller[] = "the";
  struct Word words[32];
  struct Table table = {.spare = words};
  for (int i = 0; i < 32; ++i) words[i].next = i < 31 ? &words[i + 1] : 0;

  Note(&table, kFiller, 3);
  unsigned blanks = 0;
  for (unsigned start = 0, end = 0; end <= size; ++end) {
    if (end < size && text[end] != ' ') continue;
    if (end > start) Note(&table, text + start, end - start);
    Bump(end > start ? &out[0] : &blanks, 1);
    start = end + 1;
  }

  struct Record record;
  unsigned* cursor = out + 2;
  for (struct Word* word = Rank(&table); word; word = word->next) {
    Grade(&record, word, table.total);
    *cursor++ = record.hash;
    *cursor++ = record.score.halves[1];
  }
  out[1] = blanks;
}
