// Lowers the types of a module, and remembers what each pointer was declared as. Internal.

#ifndef QPTR_LOWER_POINTER_TYPES_H_
#define QPTR_LOWER_POINTER_TYPES_H_

#include <cstdint>
#include <vector>

#include "qptr/module.h"
#include "qptr/named_operands.h"
#include "qptr/options.h"

namespace qptr::ir {

// Each pointer type becomes a qptr.declared with the same id. Other types refer to the
// quasi-pointer type instead, unless they are part of an interface that is kept.
class PointerTypes {
 public:
  PointerTypes(Module& module, Interface interface);

  Id quasi() const { return quasi_; }
  bool IsPointerType(Id type) const { return module_.Def(type).op == Op::QDeclared; }

  // The type that `value` had in the input if it is a pointer, else 0.
  Id Of(Id value) const { return of_value_[value < of_value_.size() ? value : 0]; }
  bool IsPointer(Id value) const { return Of(value) != 0; }
  // Zero for an untyped pointer.
  Id Pointee(Id value) const { return as::QDeclared(module_.Def(Of(value))).pointee(); }
  StorageClass Storage(Id value) const {
    return as::QDeclared(module_.Def(Of(value))).storage_class();
  }

  // Takes in a new value, of the type that `original` had.
  void Adopt(Id value, Id original);

  // Whether pointers of this type keep it wherever they occur.
  bool IsAlwaysKept(Id type) const;
  // Whether the type was Generic, and is taken for an address because a buffer holds one.
  bool WasGeneric(Id type) const { return type < was_generic_.size() && was_generic_[type]; }
  // Annotates `value` with a declared type.
  void Declare(Id value, Id type);
  // Drops the declared types that nothing refers to.
  void Finish();

 private:
  // Of the input's types, whether it is a pointer type, and then whether anything refers to it.
  enum class Fate : uint8_t { kNoPointer, kDropped, kKept };

  Fate FateOf(Id type) const { return fates_[type < fates_.size() ? type : 0]; }
  void ConvertPointerTypes();
  void MarkFixedTypes();
  bool IsFixed(Id type) const { return type < fixed_.size() && fixed_[type]; }
  void FindAddressTypes();
  std::vector<bool> Closure(std::vector<Id> types) const;
  void RewriteMembers();

  Module& module_;
  Interface interface_;
  Id quasi_ = 0;
  std::vector<Id> of_value_;
  std::vector<bool> fixed_;  // Types that another stage or module sees.
  std::vector<Fate> fates_;
  std::vector<bool> was_generic_;
  bool has_addresses_ = false;
  bool has_generic_ = false;
};

}  // namespace qptr::ir

#endif  // QPTR_LOWER_POINTER_TYPES_H_
