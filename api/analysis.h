// Questions about a module's pointers, asked and answered in the module's own ids.
//
//   const qptr::analysis::Program program = qptr::analysis::AnalyzeBytes(file);
//   if (program.ok() && !program.MayAlias(a, 4, b, 4)) ...
//
// An answer holds on every run whose behavior is defined, and what is not known is "may". Any id
// can be asked about. A Program never changes, so any number of threads may ask it at once.

#ifndef QPTR_API_ANALYSIS_H_
#define QPTR_API_ANALYSIS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "qptr.h"  // IWYU pragma: export

namespace qptr::query {
class Answers;
}

namespace qptr::analysis {

using Id = uint32_t;                   // Zero is no id.
using Size = std::optional<uint64_t>;  // In bytes. Nothing stands for any number of them.

// One use of memory by an instruction. An atomic may both read and write.
struct Access {
  Id pointer = 0;
  Size size;  // Without one, the bytes may lie on either side of the pointer.
  bool reads = false;
  bool writes = false;
};

struct Instruction {
  uint32_t index = 0;  // Counts the Program's instructions, from 0.
  std::string opcode;  // Such as "OpLoad".
  Id result = 0;
  Id type = 0;
  std::vector<uint32_t> words;   // The operands, which leave out the result and its type.
  std::vector<Id> operands;      // Those of the words that are ids.
  std::vector<Access> accesses;  // Of a call: only ByVal arguments, and an import's.
  Id function = 0;               // Around it.
  Id block = 0;
  std::string file;   // The source file, from the module's debug information.
  uint32_t line = 0;  // In `file`. 0 if unknown.
};

struct Block {
  Id id = 0;
  std::vector<Instruction> instructions;  // After the label, less OpLine and OpNoLine.
  std::vector<Id> predecessors, successors;
};

struct Function {
  Id id = 0;
  std::string name;
  std::vector<Id> parameters;
  std::vector<Block> blocks;  // The first is the entry. An import has none.
};

struct EntryPoint {
  std::string name;
  std::string model;  // Such as "GLCompute" or "Kernel".
  Id function = 0;
};

// What a pointer can point into: an OpVariable, an array of run-time length, a ByVal parameter, or
// the memory that the host gives to a kernel's pointer parameter.
struct Variable {
  Id id = 0;
  std::string name;
  std::string storage_class;  // Such as "StorageBuffer".
  Id function = 0;            // That declares it, or 0.
  Size size;
  bool is_argument = false;  // A parameter. Its offsets count from the pointer that is given.
  uint32_t alignment = 1;    // Of its start, as its type or a decoration says.
};

// The numbers from `least` to `greatest` that leave `remainder` when divided by `stride`.
struct Offsets {
  bool Contains(int64_t offset) const {
    if ((least && offset < *least) || (greatest && offset > *greatest)) return false;
    return stride == 0 || (offset % stride + stride) % stride == remainder;
  }
  bool operator==(const Offsets&) const = default;

  std::optional<int64_t> least, greatest;  // Nothing if there is no bound.
  uint32_t stride = 1;                     // Zero if there is only one number.
  uint32_t remainder = 0;
};

struct Pointee {
  bool operator==(const Pointee&) const = default;

  Id variable = 0;
  Offsets offsets;  // In bytes from its start.
};

// With nothing set, the pointer is never computed, or only from bits that were never set.
struct Pointees {
  std::vector<Pointee> targets;  // By variable.
  bool may_be_null = false;      // Or another number that leads to no memory.
  bool may_be_address = false;   // Into memory of the host's, which no variable need name.
  bool may_be_anything = false;  // The analysis has lost it, and `targets` has every variable.
};

// `size` bytes at each of the offsets.
struct Bytes {
  bool operator==(const Bytes&) const = default;

  Id variable = 0;  // Zero for memory behind addresses.
  Offsets offsets;
  Size size;
};

struct Footprint {
  std::vector<Bytes> reads, writes;  // By variable.
};

// Where the scalars of some memory lie. Layouts share their parts, and live as long as the Program.
struct Layout {
  enum class Kind : uint8_t { kScalar, kPointer, kHandle, kVector, kMatrix, kArray, kStruct };
  struct Member {
    std::string name;  // Empty if the module gives none.
    uint64_t offset = 0;
    const Layout* layout = nullptr;
  };

  Kind kind = Kind::kScalar;
  std::string name;  // Such as "f32", or the name of a struct. May be empty.
  Size size;
  std::vector<Member> members;      // Of a struct.
  const Layout* element = nullptr;  // Of a vector, a matrix or an array,
  uint64_t stride = 0;              // with the distance between two,
  std::optional<uint64_t> count;    // and their number if it is fixed.
};

// A module and what is known of it. Copies are cheap, and share all that they hand out.
class Program {
 public:
  // False if the module could not be read. It then has no instructions.
  bool ok() const;
  const std::vector<Diagnostic>& diagnostics() const;

  const std::vector<Instruction>& globals() const;  // Types, constants and variables.
  const std::vector<Function>& functions() const;
  const std::vector<EntryPoint>& entry_points() const;
  const std::vector<Variable>& variables() const;  // By id.
  const std::vector<Id>& pointers() const;         // Every value that is a pointer, by id.

  // Each is null if the id is no such thing.
  const Instruction* Definition(Id id) const;
  const Function* FindFunction(Id id) const;
  const Block* FindBlock(Id id) const;
  const Variable* FindVariable(Id id) const;
  bool IsPointer(Id id) const;
  // The value of an OpConstant or OpConstantNull that is an integer, with zeros above its width.
  std::optional<uint64_t> Constant(Id id) const;

  // The id's spelling in a text, else its OpName, else its debug or linkage name, else its
  // number. There is no "%", and two ids may have one name.
  std::string Name(Id id) const;
  // The ids that have a name or a number, with or without "%". "f:p" is the `p` in function `f`.
  std::vector<Id> Find(std::string_view name) const;
  // As a line of assembly.
  std::string Text(const Instruction& instruction) const;

  // Of all the values that the pointer ever has. An id that is no pointer may be anything.
  Pointees PointsTo(Id pointer) const;
  // Whether the bytes at any value of `a` may overlap those at any value of `b`. Two variables
  // overlap if the host may give both the same memory.
  bool MayAlias(Id a, Size a_size, Id b, Size b_size) const;
  // The same, with each pointer's SizeOf.
  bool MayAlias(Id a, Id b) const;
  // Covers the pointer's declared pointee, and whatever is accessed through it.
  Size SizeOf(Id pointer) const;
  // The classes of the memory that the pointer may point into, in alphabetical order.
  std::vector<std::string> StorageClasses(Id pointer) const;
  // A power of two that divides each address that the pointer has in memory. 1 if none is known.
  uint32_t Alignment(Id pointer) const;
  // Of a type, or of a variable as it is declared. Null if it has none.
  const Layout* DeclaredLayout(Id id) const;
  // Of a variable, as its accesses alone show it. Null if nothing accesses it.
  const Layout* RecoveredLayout(Id variable) const;
  // What an entry point, or any other function, may read and write with all that it calls.
  Footprint FootprintOf(Id function) const;

 private:
  friend class query::Answers;
  explicit Program(std::shared_ptr<const query::Answers> answers);

  std::shared_ptr<const query::Answers> answers_;
};

// Analyzes a binary module of either byte order. Of the options, `provenance`, `model` and `limits`
// bear on the answers.
Program Analyze(std::span<const uint32_t> words, const Options& options = {});

// Analyzes the contents of a file: a binary module, SPIR-V assembly or qptr's IR as text.
Program AnalyzeBytes(std::string_view bytes, const Options& options = {});

}  // namespace qptr::analysis

#endif  // QPTR_API_ANALYSIS_H_
