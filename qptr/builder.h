// Makes instructions, and finds or declares the types and constants that they need.

#ifndef QPTR_QPTR_BUILDER_H_
#define QPTR_QPTR_BUILDER_H_

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {

using Operands = absl::InlinedVector<uint32_t, 8>;
using WordList = std::initializer_list<uint32_t>;

// Room for the types and constants that a pass adds to most modules.
inline constexpr size_t kSpareGlobals = 32;

// A pass reads `module.code` and has a builder write its replacement, `code`.
class Builder {
 public:
  explicit Builder(Module& module) : module_(module) {}

  Module& module() const { return module_; }

  std::vector<Instruction> code;
  uint32_t origin = 0;  // Given to what is emitted.

  // Whole functions that a pass has generated. They follow the others.
  std::vector<Instruction> generated;
  // Makes room for as much code as the module has, and some more.
  void Reserve() { ReserveFor(module_.code.size() + module_.code.size() / 4); }
  // Internal: makes room for so many instructions in all.
  void ReserveFor(size_t instructions);
  // Passes on a stretch of the module's code as it is.
  void Copy(size_t begin, size_t end) {
    code.insert(code.end(), module_.code.begin() + begin, module_.code.begin() + end);
  }
  // Makes `code` and `generated` the module's code.
  void Commit();

  // A type or constant, declared once. Only undecorated ones are found.
  Id Global(Op op, Id type, Words operands);
  Id Global(Op op, Id type, WordList operands) { return Global(op, type, AsWords(operands)); }
  // A global that is distinct from all others, such as a type that will be decorated.
  Id NewGlobal(Op op, Id type, Words operands);

  Id Void() { return Global(Op::TypeVoid, 0, {}); }
  Id Bool() { return bool_ != 0 ? bool_ : bool_ = Global(Op::TypeBool, 0, {}); }
  Id Uint(uint32_t bits) { return Global(Op::TypeInt, 0, {bits, 0}); }
  Id Uint() { return uint_ != 0 ? uint_ : uint_ = Uint(32); }
  Id Vector(Id component, uint32_t count) { return Global(Op::TypeVector, 0, {component, count}); }
  Id WordPair() { return Vector(Uint(), 2); }
  Id Pointer() { return pointer_ != 0 ? pointer_ : pointer_ = Global(Op::QType, 0, {}); }
  Id Null(Id type) { return Global(Op::ConstantNull, type, {}); }
  Id Constant(uint32_t value) {
    const Id known = value < small_constants_.size() ? small_constants_[value] : 0;
    return known != 0 ? known : Global(Op::Constant, Uint(), {value});
  }
  Id Constant(Id type, int64_t value);
  // A 32-bit constant of either signedness, which is all that an index needs.
  Id Index(int64_t value);
  // The import of GLSL.std.450.
  Id Glsl();

  // Emits an instruction, with a new result if it has a type.
  Id Emit(Op op, Id type, Words operands);
  Id Emit(Op op, Id type, WordList operands) { return Emit(op, type, AsWords(operands)); }
  void EmitAs(Id result, Op op, Id type, Words operands);
  void EmitAs(Id result, Op op, Id type, WordList operands) {
    EmitAs(result, op, type, AsWords(operands));
  }
  // Makes `result` stand for `value`: as its name if it was emitted just now, and else by replacing
  // the uses of `result` when the code is committed.
  void DefineAs(Id result, Id value);
  // For a value whose id is remembered elsewhere: `DefineAs` will leave it that id.
  Id Pin(Id value) {
    latest_ = 0;
    return value;
  }
  // The older spellings of those two.
  void Rename(Id value, Id result) { DefineAs(result, value); }
  void KeepName() { Pin(latest_); }

  Id Bitcast(Id type, Id value);
  Id Extract(Id type, Id composite, uint32_t part) {
    return Emit(Op::CompositeExtract, type, {composite, part});
  }
  Id Select(Id type, Id condition, Id if_true, Id if_false);
  // Converts between integer types of any widths.
  Id Resize(Id type, Id value, bool is_signed);
  uint32_t WidthOf(Id value) const { return ValueWidth(module_, value); }
  // A 32-bit operation. Those that change nothing, such as a shift by 0, are left out.
  Id Apply(Op op, Id a, uint32_t b);
  Id Apply2(Op op, Id a, Id b) { return Emit(op, Uint(), {a, b}); }

  Id Offset(Id pointer, int64_t offset);
  // A count of zero has no upper bound.
  Id Element(Id pointer, Id index, uint32_t stride, uint32_t count, Id length = 0);
  Id Step(Id pointer, Id index, uint32_t stride) {
    return Emit(Op::QStep, Pointer(), {pointer, index, stride});
  }
  Id ToWordPair(Id pointer) { return Emit(Op::QToAddress, WordPair(), {pointer}); }
  Id FromAddress(Id integer) { return Emit(Op::QFromAddress, Pointer(), {integer}); }
  Id Load(Id type, const Access& access);
  void Store(Id value, const Access& access);

 private:
  // Most constants are small words, which are found by their value without hashing.
  using SmallConstants = absl::InlinedVector<Id, 64>;

  static Words AsWords(WordList list) { return {list.begin(), list.size()}; }
  Id ReplacementOf(Id id) const;
  void FindTypes();
  void FindConstants();
  void FindIndices();
  Id* FindSmall(Id type, uint32_t value, SmallConstants& constants) const;
  Id& Known(Op op, Id type, Words operands);  // Zero if it is not declared yet.

  Module& module_;
  bool found_types_ = false;
  bool found_constants_ = false;
  bool found_indices_ = false;
  Id bool_ = 0, uint_ = 0, pointer_ = 0, glsl_ = 0;
  Id latest_ = 0;  // The newest result, which nothing uses yet.
  // Most globals are constants of one word, whose small keys keep a large table in the cache.
  absl::flat_hash_map<uint64_t, Id> constants_;
  // The opcode, the count and the type, and then up to two operands.
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, Id> short_globals_;
  absl::flat_hash_map<Operands, Id> long_globals_;
  absl::flat_hash_map<uint32_t, Id> indices_;
  SmallConstants small_constants_, small_indices_;
  std::vector<Id> replacements_;  // By id, or 0.
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_BUILDER_H_
