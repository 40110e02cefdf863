#include "kernel/library_signatures.h"

#include <algorithm>
#include <cstddef>

#include "qptr/grammar_tables.h"

namespace qptr::ir::library {
namespace {

using enum OpenCLLIB::Entrypoints;

// A letter for the result, and one for each argument. The last stands for any that follow, and
// reading has seen that their number is right.
//
//   I, F, N  integers, floats or either, with any number of lanes
//   i, f     integers or floats that go with the result's lanes
//   =        the result's scalars, going with its lanes
//   h        integers of half the result's width, likewise
//   v        the result's scalars, with any number of lanes
//   g        the same, with at most four
//   o, p     a scalar integer, a pointer
//   -        anything
struct Signature {
  Family family;
  std::string_view types;
};

Signature SignatureOf(Builtin builtin) {
  using enum Family;
  switch (builtin) {
    case Ldexp:
    case Pown:
    case Rootn:
      return {kMath, "F=i"};
    case Ilogb:
      return {kMath, "If"};
    case Nan:
      return {kMath, "Fi"};
    case Fract:
    case Frexp:
    case Lgamma_r:
    case Modf:
    case Sincos:
      return {kTwoResults, "F=p"};
    case Remquo:
      return {kTwoResults, "F==p"};
    case S_Upsample:
    case U_Upsample:
      return {kInteger, "Ih"};
    case Vloadn:
      return {kLoad, "Nop-"};
    case Vload_half:
    case Vload_halfn:
    case Vloada_halfn:
      return {kLoad, "Fop-"};
    case Vstoren:
      return {kStore, "-Nop"};
    case Vstore_half:
    case Vstore_half_r:
    case Vstore_halfn:
    case Vstore_halfn_r:
    case Vstorea_halfn:
    case Vstorea_halfn_r:
      return {kStore, "-Fop-"};
    case Shuffle:
      return {kShuffle, "Nvi"};
    case Shuffle2:
      return {kShuffle, "Nvvi"};
    case Bitselect:
      return {kSelect, "N="};
    case Select:
      return {kSelect, "N==i"};
    case Prefetch:
      return {kPrefetch, "-"};
    default:
      if (builtin < Cross) return {kMath, "F="};
      return builtin <= Fast_normalize ? Signature{kGeometric, "Fg"} : Signature{kInteger, "I="};
  }
}

bool FitsLetter(const Module& module, char letter, Id type, const Numbers& result) {
  const Numbers given(module, type);
  const bool goes_with = given.count == result.count || given.count == 1;
  const bool is_alike = given.is_float
                            ? given.scalar == result.scalar
                            : given.is_integer && result.is_integer && given.width == result.width;
  switch (letter) {
    case 'I':
      return given.is_integer;
    case 'F':
      return given.is_float;
    case 'N':
      return given.is_integer || given.is_float;
    case 'i':
      return given.is_integer && goes_with;
    case 'f':
      return given.is_float && goes_with;
    case '=':
      return is_alike && goes_with;
    case 'h':
      return given.is_integer && 2 * given.width == result.width && goes_with;
    case 'v':
      return is_alike;
    case 'g':
      return is_alike && given.count <= 4;
    case 'o':
      return given.is_integer && given.count == 1;
    case 'p':
      return module.Def(type).op == Op::QType;
    default:
      return true;
  }
}

bool FitsGeometry(const Module& module, Builtin builtin, Id type, Words arguments) {
  const Id vector = module.TypeOf(arguments.front());
  if (module.TypeOf(arguments.back()) != vector) return false;
  if (builtin == Cross) return type == vector && Numbers(module, type).count >= 3;
  if (builtin == Normalize || builtin == Fast_normalize) return type == vector;
  return Numbers(module, type).count == 1;
}

}  // namespace

std::string_view NameOf(Builtin builtin) {
  const grammar::Enumerant* instruction =
      grammar::FindEnumerant(static_cast<uint16_t>(grammar::SetGrammar::kOpenCl), builtin);
  return instruction != nullptr ? grammar::Text(instruction->name) : "";
}

Family FamilyOf(Builtin builtin) { return SignatureOf(builtin).family; }

bool Fits(const Module& module, Builtin builtin, Id type, Words arguments) {
  const auto [family, letters] = SignatureOf(builtin);
  const Numbers result(module, type);
  if (!FitsLetter(module, letters[0], type, result)) return false;
  for (size_t at = 0; at < arguments.size(); ++at) {
    const char letter = letters[std::min(at + 1, letters.size() - 1)];
    if (!FitsLetter(module, letter, module.TypeOf(arguments[at]), result)) return false;
  }
  return family != Family::kGeometric || FitsGeometry(module, builtin, type, arguments);
}

}  // namespace qptr::ir::library
