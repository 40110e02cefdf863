// Scalar arithmetic of any width, for the parts of the `library` pass.

#ifndef QPTR_KERNEL_LIBRARY_EMITTER_H_
#define QPTR_KERNEL_LIBRARY_EMITTER_H_

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "kernel/library_linker.h"
#include "qptr/builder.h"
#include "qptr/module.h"
#include "spirv/unified1/GLSL.std.450.h"
#include "spirv/unified1/OpenCL.std.h"

namespace qptr::ir::library {

using Builtin = OpenCLLIB::Entrypoints;

// A scalar or vector type, taken apart. Any other type is neither integer nor float.
struct Numbers {
  Numbers(const Module& module, Id type);

  bool is_integer = false;
  bool is_float = false;
  Id scalar = 0;
  uint32_t width = 0;
  uint32_t count = 1;
};

// Between `Lane` and `Join`, every integer has an unsigned type.
class Emitter : public Builder {
 public:
  explicit Emitter(Module& module) : Builder(module), linker_(*this) {}

  Linker& linker() { return linker_; }
  Id TypeOf(Id value) const { return module().TypeOf(value); }
  Numbers NumbersOf(Id value) const { return {module(), TypeOf(value)}; }
  Id Float(uint32_t width) { return Global(Op::TypeFloat, 0, {width}); }

  Id Integer(uint32_t width, int64_t value);
  // The integer whose bits from `begin` to before `end` are set.
  Id Mask(uint32_t width, uint32_t begin, uint32_t end);
  // A float or a double.
  Id Real(uint32_t width, double value);

  // These have the type of `a`.
  Id Do(Op op, Id a) { return Emit(op, TypeOf(a), {a}); }
  Id Do(Op op, Id a, Id b) { return Emit(op, TypeOf(a), {a, b}); }
  Id DoWith(Op op, Id a, int64_t b) { return Do(op, a, Integer(WidthOf(a), b)); }
  Id Choose(Id condition, Id a, Id b) { return Emit(Op::Select, TypeOf(a), {condition, a, b}); }

  Id Test(Op op, Id a, Id b) { return Emit(op, Bool(), {a, b}); }
  Id TestWith(Op op, Id a, int64_t b) { return Test(op, a, Integer(WidthOf(a), b)); }
  Id IsNegative(Id integer) { return TestWith(Op::SLessThan, integer, 0); }

  // An instruction of GLSL.std.450, whose type is by default that of its first argument.
  Id Extended(GLSLstd450 instruction, const Operands& arguments, Id type = 0);
  // Calls the function of the library for floats of this width.
  Id Call(std::string_view name, uint32_t width, Operands arguments);

  Id ToWidth(uint32_t width, Id integer, bool is_signed = false);
  // The bits of a scalar, in a type that needs no capability that the scalar does not: a half is
  // the low part of a word, and a double is two words.
  Id ToBits(Id value);
  Id FromBits(Id type, Id bits);

  // A scalar stands for all lanes.
  Id Lane(Id value, uint32_t lane);
  Operands Lanes(Id value);
  // The scalar or vector whose lanes `make(lane)` gives.
  Id Join(Id type, absl::FunctionRef<Id(uint32_t)> make);
  // Likewise, with `make` given one lane of each argument.
  Id Map(Id type, Words arguments, absl::FunctionRef<Id(const Operands&)> make);

 private:
  Id IntegerOfBits(uint32_t width, absl::FunctionRef<bool(uint32_t)> is_set);

  Linker linker_;
};

}  // namespace qptr::ir::library

#endif  // QPTR_KERNEL_LIBRARY_EMITTER_H_
