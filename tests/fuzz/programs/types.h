// The types of generated programs. Their layout is worked out here, apart from qptr's own rules.

#ifndef QPTR_TESTS_FUZZ_PROGRAMS_TYPES_H_
#define QPTR_TESTS_FUZZ_PROGRAMS_TYPES_H_

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "api/qptr.h"

namespace qptr::fuzz {

struct Type;

struct Member {
  const Type* type;
  uint32_t offset = 0;
  uint32_t matrix_stride = 0;  // If it has a matrix layout.
  bool row_major = false;
};

// What is known of every pointer of some type. It always points to a whole, written pointee.
struct Promise {
  uint32_t bytes = 0;  // That are written and hold no pointer, so that any type may access them.
  uint32_t alignment = 1;
  bool writable = true;
  // It may lie in a member with a matrix layout, which a cast or an integer would lose.
  bool is_scattered = false;
};

struct Type {
  // An address is an integer that holds a pointer.
  enum Kind { kInteger, kFloat, kBool, kPointer, kAddress, kVector, kMatrix, kArray, kStruct };

  bool IsComposite() const { return kind >= kVector; }
  const Type* Part(uint32_t number) const {
    return kind == kStruct ? members[number].type : element;
  }
  // The bytes that any type may access once a value of this one is stored.
  uint32_t plain_bytes() const { return is_dense && !has_pointer ? size : 0; }

  Kind kind = kInteger;
  std::string id;
  uint32_t size = 0;
  uint32_t alignment = 1;
  uint32_t scalar_size = 1;  // Of the largest.
  bool is_dense = true;      // It has no padding.
  bool has_pointer = false;
  bool has_bool = false;
  bool is_specialized = false;  // Its layout is that at the values which the program runs with.

  const Type* element = nullptr;  // Or the pointee, or the pointer that an address holds.
  uint32_t count = 0;             // Of elements or members.
  uint32_t stride = 0;
  std::vector<Member> members;
  std::string storage;  // Of a pointer.
  Promise promise;
};

class Types {
 public:
  // A Kernel's types have OpenCL's layout, with no signs, strides or gaps, whatever is asked for.
  Types(const PointerModel& model, bool is_kernel) : model_(model), is_kernel_(is_kernel) {}

  const Type* Integer(uint32_t size, bool is_signed = false);
  const Type* Float(uint32_t size);
  const Type* Bool();
  // For a type that is declared already, and is only pointed to.
  const Type* Opaque(const std::string& id) { return Scalar(Type::kInteger, 1, id); }
  const Type* Vector(const Type* component, uint32_t count);
  const Type* Matrix(uint32_t columns, uint32_t rows);
  // A stride of 0 is the default, and a count of 0 a runtime array.
  const Type* Array(const Type* element, uint32_t count, uint32_t stride = 0);
  const Type* SpecializedArray(const Type* element, uint32_t count, const std::string& length);
  // With `gaps`, it has Offset decorations, and that many scalars lie unused before each member.
  const Type* Struct(std::vector<Member> members, std::vector<uint32_t> gaps = {},
                     bool is_block = false);
  const Type* Pointer(const Type* pointee, const std::string& storage, Promise promise);
  const Type* Address(const Type* pointer, const Type* integer);
  // A pointer that has a name and no pointee until Close, so that its pointee can hold it.
  const Type* Open();
  void Close(const Type* open, const Type* pointee, const std::string& storage);

  // The id of a global instruction with these decorations, which is added if it is new. Each
  // decoration has a $ for the id.
  std::string Declare(const std::string& name, const std::string& instruction,
                      const std::string& decorations = "");
  // Adds a global instruction, however many like it there are.
  std::string Add(const std::string& name, const std::string& instruction,
                  const std::string& decorations = "");
  void Decorate(const std::string& id, const std::string& decorations);
  std::string Constant(const Type* type, int64_t value);

  std::string Text() const { return decorations_ + globals_; }

 private:
  const Type* Scalar(Type::Kind kind, uint32_t size, std::string id);
  Type Sequence(Type::Kind kind, const Type* element, uint32_t count, uint32_t stride);
  uint32_t Extended(uint32_t alignment) const;
  const Type* Keep(Type type);

  PointerModel model_;
  bool is_kernel_;
  std::deque<Type> types_;
  std::map<std::string, const Type*> known_;
  std::map<std::string, std::string> declared_;
  std::map<std::string, uint32_t> name_uses_;
  std::string decorations_;
  std::string globals_;
};

constexpr uint32_t RoundUp(uint32_t size, uint32_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_PROGRAMS_TYPES_H_
