#include "kernel/library_floats.h"

#include <algorithm>
#include <cstdint>
#include <numbers>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "kernel/library_conversions.h"
#include "kernel/library_signatures.h"
#include "kernel/library_vectors.h"

namespace qptr::ir::library {
namespace {

using enum OpenCLLIB::Entrypoints;

constexpr uint32_t kMostVulkanLanes = 4;

struct Twin {
  Builtin builtin;
  GLSLstd450 instruction;
};

// What GLSL.std.450 has for every width, as exact as OpenCL asks.
constexpr Twin kTwins[] = {
    {Fabs, GLSLstd450FAbs},
    {Ceil, GLSLstd450Ceil},
    {Floor, GLSLstd450Floor},
    {Trunc, GLSLstd450Trunc},
    {Rint, GLSLstd450RoundEven},
    {Fma, GLSLstd450Fma},
    {Mad, GLSLstd450Fma},
    {Fmax, GLSLstd450NMax},
    {Fmin, GLSLstd450NMin},
    {FMax_common, GLSLstd450FMax},
    {FMin_common, GLSLstd450FMin},
    {Step, GLSLstd450Step},
    {Smoothstep, GLSLstd450SmoothStep},
    {Native_sqrt, GLSLstd450Sqrt},
    {Half_sqrt, GLSLstd450Sqrt},
    {Native_rsqrt, GLSLstd450InverseSqrt},
    {Half_rsqrt, GLSLstd450InverseSqrt},
};

// What it has less exactly, and not for doubles.
constexpr Twin kFastTwins[] = {
    {Sin, GLSLstd450Sin},   {Cos, GLSLstd450Cos},   {Tan, GLSLstd450Tan},  {Asin, GLSLstd450Asin},
    {Acos, GLSLstd450Acos}, {Atan, GLSLstd450Atan}, {Exp, GLSLstd450Exp},  {Exp2, GLSLstd450Exp2},
    {Log, GLSLstd450Log},   {Log2, GLSLstd450Log2}, {Powr, GLSLstd450Pow}, {Sqrt, GLSLstd450Sqrt},
};

struct FastForms {
  Builtin exact;
  Builtin native;
  Builtin half;
};

constexpr FastForms kFastForms[] = {
    {Sin, Native_sin, Half_sin},       {Cos, Native_cos, Half_cos},
    {Tan, Native_tan, Half_tan},       {Exp, Native_exp, Half_exp},
    {Exp2, Native_exp2, Half_exp2},    {Exp10, Native_exp10, Half_exp10},
    {Log, Native_log, Half_log},       {Log2, Native_log2, Half_log2},
    {Log10, Native_log10, Half_log10}, {Powr, Native_powr, Half_powr},
};

std::optional<GLSLstd450> TwinOf(Builtin builtin, uint32_t width, bool is_fast) {
  for (const Twin& twin : kTwins) {
    if (twin.builtin == builtin) return twin.instruction;
  }
  if (builtin == Rsqrt && width == 32) return GLSLstd450InverseSqrt;  // 2 ulp in both.
  for (const Twin& twin : kFastTwins) {
    if (twin.builtin == builtin && is_fast && width != 64) return twin.instruction;
  }
  return std::nullopt;
}

// The bits of a float of this type whose highest word is `high`, and whose other is `low`.
Id BitsConstant(Emitter& e, uint32_t width, uint32_t high, uint32_t low) {
  if (width != 64) return e.Constant(width == 16 ? high >> 16 : high);
  return e.Global(Op::ConstantComposite, e.WordPair(), {e.Constant(low), e.Constant(high)});
}

Id CopySign(Emitter& e, Id value, Id sign) {
  const uint32_t width = e.WidthOf(value);
  const Id rest = e.Do(Op::BitwiseAnd, e.ToBits(value), BitsConstant(e, width, ~0U >> 1, ~0U));
  const Id bit = e.Do(Op::BitwiseAnd, e.ToBits(sign), BitsConstant(e, width, 1U << 31, 0));
  return e.FromBits(e.TypeOf(value), e.Do(Op::BitwiseOr, rest, bit));
}

Id QuietNan(Emitter& e, const Numbers& type, Id code) {
  Id bits = e.ToWidth(32, code);
  if (type.width == 64) bits = e.Emit(Op::CompositeConstruct, e.WordPair(), {bits, e.Constant(0)});
  const uint32_t quiet = type.width == 16 ? 0x7E000000 : type.width == 32 ? 0x7FC00000 : 0x7FF80000;
  return e.FromBits(type.scalar, e.Do(Op::BitwiseOr, bits, BitsConstant(e, type.width, quiet, 0)));
}

// The library has floats and doubles, and each of its integers is a word.
Id LibraryArgument(Emitter& e, Id scalar) {
  const Numbers type = e.NumbersOf(scalar);
  if (!type.is_float) return e.ToWidth(32, scalar, true);
  return type.width == 16 ? PromoteHalf(e, scalar) : e.Call("settled", type.width, {scalar});
}

Id CallLibrary(Emitter& e, std::string name, Operands scalars) {
  if (e.WidthOf(scalars[0]) == 16 && (name == "nextafter" || name == "fract"))
    absl::StrAppend(&name, "_half");
  for (Id& scalar : scalars) scalar = LibraryArgument(e, scalar);
  return e.Call(name, e.WidthOf(scalars[0]), scalars);
}

Id MathLane(Emitter& e, Builtin builtin, const Numbers& type, const Operands& x, bool is_fast) {
  constexpr double kLog2Of10 = std::numbers::ln10 / std::numbers::ln2;
  if (const auto twin = TwinOf(builtin, type.width, is_fast)) return e.Extended(*twin, x);
  if (is_fast && type.width == 32 && builtin == Exp10)
    return e.Extended(GLSLstd450Exp2, {e.Do(Op::FMul, x[0], e.Real(32, kLog2Of10))});
  if (is_fast && type.width == 32 && builtin == Log10) {
    const Id binary = e.Extended(GLSLstd450Log2, x);
    return e.Do(Op::FMul, binary, e.Real(32, 1 / kLog2Of10));
  }
  switch (builtin) {
    case Copysign:
      return CopySign(e, x[0], x[1]);
    case Nan:
      return QuietNan(e, type, x[0]);
    case FClamp:
      return e.Extended(GLSLstd450NMin, {e.Extended(GLSLstd450NMax, {x[0], x[1]}), x[2]});
    case Mix:
      return e.Extended(GLSLstd450Fma, {e.Do(Op::FSub, x[1], x[0]), x[2], x[0]});
    case Native_divide:
    case Half_divide:
      return e.Do(Op::FDiv, x[0], x[1]);
    case Native_recip:
    case Half_recip: {
      const Id divisor = PromoteHalf(e, x[0]);
      return Demote(e, type.scalar, e.Do(Op::FDiv, e.Real(e.WidthOf(divisor), 1), divisor));
    }
    default: {
      const Id result = CallLibrary(e, std::string(NameOf(builtin)), x);
      return type.is_float ? Demote(e, type.scalar, result) : e.ToWidth(type.width, result, true);
    }
  }
}

Id CrossProduct(Emitter& e, Id type, Id a, Id b) {
  return e.Join(type, [&](uint32_t lane) {
    if (lane >= 3) return e.Null(e.NumbersOf(a).scalar);
    const auto product = [&](uint32_t of_a, uint32_t of_b) {
      const Id factor = e.Lane(a, (lane + of_a) % 3);
      return e.Do(Op::FMul, factor, e.Lane(b, (lane + of_b) % 3));
    };
    const Id forward = product(1, 2);
    return e.Do(Op::FSub, forward, product(2, 1));
  });
}

// The library's geometric functions take four lanes.
Id Padded(Emitter& e, Id vector) {
  const Numbers lanes = e.NumbersOf(vector);
  const Id scalar = e.Float(std::max(lanes.width, 32U));
  return e.Join(e.Vector(scalar, kMostVulkanLanes), [&](uint32_t lane) {
    return lane < lanes.count ? LibraryArgument(e, e.Lane(vector, lane)) : e.Null(scalar);
  });
}

Id FastNormalize(Emitter& e, Id vector) {
  const Id scalar = e.NumbersOf(vector).scalar;
  const Id length = e.Extended(GLSLstd450Length, {vector}, scalar);
  const Id is_zero = e.Test(Op::FOrdEqual, length, e.Null(scalar));
  return e.Select(e.TypeOf(vector), is_zero, vector, e.Extended(GLSLstd450Normalize, {vector}));
}

}  // namespace

Id MathFunction(Emitter& e, Builtin builtin, Id type, Words arguments, bool is_fast) {
  for (const FastForms& forms : kFastForms) {
    if (builtin != forms.native && builtin != forms.half) continue;
    builtin = forms.exact;
    is_fast = true;
  }
  const Numbers lanes(e.module(), type);
  const auto twin = TwinOf(builtin, lanes.width, is_fast);
  if (twin && lanes.count <= kMostVulkanLanes &&
      std::ranges::all_of(arguments, [&](Id argument) { return e.TypeOf(argument) == type; })) {
    return e.Extended(*twin, {arguments.begin(), arguments.end()});
  }
  return e.Map(type, arguments,
               [&](const Operands& x) { return MathLane(e, builtin, lanes, x, is_fast); });
}

Id TwoResultFunction(Emitter& e, Builtin builtin, Id type, Words arguments) {
  const Numbers lanes(e.module(), type);
  const bool gives_integer = builtin == Frexp || builtin == Remquo || builtin == Lgamma_r;
  const Id wide = e.Float(std::max(lanes.width, 32U));
  Operands seconds;
  const Id result = e.Map(type, arguments.first(arguments.size() - 1), [&](const Operands& x) {
    const Id both = CallLibrary(e, std::string(NameOf(builtin)), x);
    const Id second = e.Extract(wide, both, 1);
    seconds.push_back(gives_integer ? e.Emit(Op::ConvertFToS, e.Uint(), {second})
                                    : Demote(e, lanes.scalar, second));
    return Demote(e, lanes.scalar, e.Extract(wide, both, 0));
  });
  StoreScalars(e, arguments.back(), seconds);
  return result;
}

Id GeometricFunction(Emitter& e, Builtin builtin, Id type, Words arguments) {
  const Operands vectors(arguments.begin(), arguments.end());
  if (builtin == Cross) return CrossProduct(e, type, vectors[0], vectors[1]);
  if (builtin == Fast_length) return e.Extended(GLSLstd450Length, vectors, type);
  if (builtin == Fast_distance) return e.Extended(GLSLstd450Distance, vectors, type);
  if (builtin == Fast_normalize) return FastNormalize(e, vectors[0]);
  Id vector = Padded(e, vectors[0]);
  if (builtin == Distance) vector = e.Do(Op::FSub, vector, Padded(e, vectors[1]));
  const Id result =
      e.Call(builtin == Normalize ? "normalize" : "length", e.NumbersOf(vector).width, {vector});
  const Id scalar = Numbers(e.module(), type).scalar;
  return e.Join(type, [&](uint32_t lane) { return Demote(e, scalar, e.Lane(result, lane)); });
}

Id ExactRemainder(Emitter& e, const Instruction& remainder) {
  const Id scalar = Numbers(e.module(), remainder.type).scalar;
  return e.Map(remainder.type, remainder.operands(), [&](const Operands& x) {
    return Demote(e, scalar, CallLibrary(e, remainder.op == Op::FRem ? "fmod" : "floored_mod", x));
  });
}

}  // namespace qptr::ir::library
