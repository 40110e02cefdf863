// What the analyses found in one module, as plain data that refers to nothing else.
//
// Every string is printable ASCII of a bounded length, and every list has a limit, with a count of
// what it leaves out. docs/reports.md describes the members under the names that JSON gives them.

#ifndef QPTR_REPORT_REPORT_H_
#define QPTR_REPORT_REPORT_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace qptr::report {

// An instruction of the input, counted from 1. Zero stands for code that a stage made.
using Line = uint32_t;
// An index into `Report::memories`.
using MemoryId = uint32_t;

// Whether the name of an id says more than its number.
inline bool IsTelling(std::string_view name) {
  return name.find_first_not_of("%0123456789~") != std::string_view::npos;
}

// The numbers from `least` to `greatest` that equal `anchor` modulo `stride`.
struct Range {
  bool operator==(const Range&) const = default;

  std::optional<int64_t> least = 0;  // Nothing: there is no bound.
  std::optional<int64_t> greatest = 0;
  int64_t anchor = 0;
  uint32_t stride = 0;
};

// The instructions that play some part, and how many there are.
struct Citations {
  std::vector<Line> lines;
  size_t count = 0;
};

// What an access takes at run time.
enum class Cost : uint8_t {
  kDirect,
  kView,
  kIndexed,
  kCast,
  kBitcast,
  kSplit,
  kPieces,
  kAtomics,
  kEnumerated,
  kDropped,
};

struct Access {
  enum Kind : uint8_t { kLoad, kStore, kAtomic, kLength, kUse };

  Line line = 0;
  Kind kind = kLoad;
  std::string type;
  std::optional<int64_t> size;
  Range offsets;
  Cost cost = Cost::kDirect;
};

struct Field {
  enum Kind : uint8_t { kValue, kPointer, kCarrier, kHandle, kStruct };
  struct Dimension {
    uint32_t count = 0;  // Zero if it is not known before the shader runs.
    uint32_t stride = 0;
  };

  Kind kind = kValue;  // Of an array: that of its elements.
  uint32_t depth = 0;
  std::string name;
  std::string type;
  std::vector<Dimension> dimensions;
  int64_t offset = 0;           // From the start of the memory, in the first element of any array.
  std::optional<int64_t> size;  // Nothing if it ends in an array of unknown length.
  std::optional<MemoryId> pointee;
  size_t omitted_members = 0;
  std::vector<Access> accesses;
  size_t access_count = 0;
  size_t example_count = 0;  // So many of the first accesses show how they all differ.
  // Of a carrier: the first two accesses want the same bytes as different types.
  bool has_conflict = false;
};

// A type, with each field before its members. The first field is the whole.
using Layout = std::vector<Field>;

// An allocation, or what addresses of one type point to.
struct Memory {
  bool is_pointee = false;
  std::string name;
  std::string role;  // What it is to the program, such as "argument 0 of sort".
  Line line = 0;
  std::string storage;
  std::string moved_from;  // The class that it was declared in, if that is another.
  std::optional<uint32_t> set;
  std::optional<uint32_t> binding;
  std::optional<int64_t> size;
  bool is_declared = false;            // The first view is the declared type.
  std::vector<std::string> variables;  // The input's variables that have this layout.
  size_t variable_count = 0;
  std::vector<Layout> views;
  size_t view_count = 0;
  std::optional<uint32_t> cycle;  // An index into `Report::cycles`.
};

struct Pointer {
  // What stands for it at run time.
  enum Form : uint8_t { kStatic, kIndex, kWords, kTagged, kAddress, kUndefined };
  // A variable, or the memory that a kernel's caller gives it.
  struct Root {
    std::string name;
    std::optional<MemoryId> memory;
    Range offsets;
    std::string role;
  };

  std::string name;
  std::string function;
  Line line = 0;
  bool is_parameter = false;
  Form form = kStatic;
  std::string base;  // The pointer that it is derived from, if any.
  std::vector<Root> roots;
  size_t root_count = 0;
  bool may_be_address = false;
  bool may_be_null = false;
  std::optional<Root> pointee;  // Of an address.
  uint32_t alignment = 0;       // Zero if nothing is known.
  Citations sources;            // What brings values to it.
  Citations accesses;           // Through it and through what is derived from it.
};

// `from` may hold a pointer into `to`.
struct Edge {
  MemoryId from = 0;
  MemoryId to = 0;
  bool is_address = false;
  std::string label;  // The field that holds an address.
  Line line = 0;      // A store of a logical pointer.
};

// Pointee types that each lead back to all the others.
using Cycle = std::vector<MemoryId>;

struct Totals {
  size_t allocations = 0, pointees = 0, pointers = 0, instructions = 0;
  size_t carriers = 0, tags = 0, views = 0, functions_added = 0;
  size_t unplaced_accesses = 0;  // Of a Kernel: those that its allocations do not list.
};

struct Report {
  std::string title;
  bool is_kernel = false;  // Every pointer is an address, and may have roots too.
  Totals totals;           // With what the lists leave out.
  std::vector<Memory> memories;
  std::vector<Pointer> pointers;
  std::vector<Edge> edges;
  std::vector<Cycle> cycles;
  std::map<Line, std::string> listing;                   // Has each line that the rest names.
  std::map<std::string, Line, std::less<>> definitions;  // Of the ids that the listing defines.
};

// How much a report holds at most.
struct Limits {
  size_t allocations = 2000;
  size_t pointees = 1000;
  size_t pointers = 5000;  // Of those with a tag, and of the others.
  size_t edges = 5000;     // Of each kind.
  size_t fields = 40000;   // Beside the first of each view.
  size_t fields_of_view = 256;
  uint32_t depth = 12;
  size_t accesses = 40000;
  size_t examples = 16;   // In a list of views, roots, variables or instructions.
  size_t longest = 2000;  // Such a list, other than of views, may go on to this length,
  size_t further =
      40000;  // while all lists of its kind have no more than this past their examples.
  size_t listing = 20000;  // Beside the lines that are named.
};

}  // namespace qptr::report

#endif  // QPTR_REPORT_REPORT_H_
