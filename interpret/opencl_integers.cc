// The integer, selection and shuffle functions of OpenCL.std. An operand that is not there is zero.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "interpret/arithmetic.h"
#include "spirv/unified1/OpenCL.std.h"

namespace qptr::interpret {
namespace {

using Wide = __int128;
using UnsignedWide = unsigned __int128;

std::optional<Scalar> Chosen(const Operation& operation, uint32_t function, size_t i) {
  const Value a = operation[0], b = operation[1], c = operation[2];
  switch (function) {
    case OpenCLLIB::Select:
      return (c.size() == 1 ? c.Unsigned() != 0 : c.Signed(i) < 0) ? b[i] : a[i];
    case OpenCLLIB::Shuffle:
      return a[b.Unsigned(i) & (a.size() - 1)];
    case OpenCLLIB::Shuffle2: {
      const uint64_t index = c.Unsigned(i) & (2 * a.size() - 1);
      return index < a.size() ? a[index] : b[index - a.size()];
    }
    default:
      return std::nullopt;
  }
}

std::optional<uint64_t> Component(const Operation& operation, uint32_t function, size_t i) {
  const uint32_t width = operation[0].width;
  const uint64_t low = operation[0].Unsigned(i);
  const UnsignedWide a = low, b = operation[1].Unsigned(i), c = operation[2].Unsigned(i);
  const Wide x = operation[0].Signed(i), y = operation[1].Signed(i), z = operation[2].Signed(i);
  const UnsignedWide all = Truncate(UINT64_MAX, width);
  const auto saturate = [&](Wide exact) {
    return std::clamp<Wide>(exact, ~static_cast<Wide>(all / 2), all / 2);
  };
  const auto fits_24_bits = [&](bool is_signed) {
    return is_signed ? SignExtend(x, 24) == x && SignExtend(y, 24) == y : (a | b) >> 24 == 0;
  };
  switch (function) {
    case OpenCLLIB::SAbs:
      return x < 0 ? -x : x;
    case OpenCLLIB::UAbs:
      return a;
    case OpenCLLIB::SAbs_diff:
      return x < y ? y - x : x - y;
    case OpenCLLIB::UAbs_diff:
      return a < b ? b - a : a - b;
    case OpenCLLIB::SAdd_sat:
      return saturate(x + y);
    case OpenCLLIB::UAdd_sat:
      return std::min(a + b, all);
    case OpenCLLIB::SSub_sat:
      return saturate(x - y);
    case OpenCLLIB::USub_sat:
      return a < b ? 0 : a - b;
    case OpenCLLIB::SHadd:
      return (x + y) >> 1;
    case OpenCLLIB::UHadd:
      return (a + b) >> 1;
    case OpenCLLIB::SRhadd:
      return (x + y + 1) >> 1;
    case OpenCLLIB::URhadd:
      return (a + b + 1) >> 1;
    case OpenCLLIB::SMin:
      return std::min(x, y);
    case OpenCLLIB::UMin:
      return std::min(a, b);
    case OpenCLLIB::SMax:
      return std::max(x, y);
    case OpenCLLIB::UMax:
      return std::max(a, b);
    case OpenCLLIB::SClamp:
      return y > z ? operation.undefined : std::clamp(x, y, z);
    case OpenCLLIB::UClamp:
      return b > c ? operation.undefined : std::clamp(a, b, c);
    case OpenCLLIB::Clz:
      return width - std::bit_width(low);
    case OpenCLLIB::Ctz:
      return std::min<uint32_t>(std::countr_zero(low), width);
    case OpenCLLIB::Popcount:
      return std::popcount(low);
    case OpenCLLIB::Rotate:
      return a << b % width | a >> (width - b % width);
    case OpenCLLIB::SMul_hi:
    case OpenCLLIB::SMad_hi:
      return (x * y >> width) + z;
    case OpenCLLIB::UMul_hi:
    case OpenCLLIB::UMad_hi:
      return (a * b >> width) + c;
    case OpenCLLIB::SMad_sat:
      return saturate(x * y + z);
    case OpenCLLIB::UMad_sat:
      return std::min(a * b + c, all);
    case OpenCLLIB::SMul24:
    case OpenCLLIB::SMad24:
      return fits_24_bits(true) ? x * y + z : operation.undefined;
    case OpenCLLIB::UMul24:
    case OpenCLLIB::UMad24:
      return fits_24_bits(false) ? a * b + c : operation.undefined;
    case OpenCLLIB::S_Upsample:
    case OpenCLLIB::U_Upsample:
      return a << width | b;
    case OpenCLLIB::Bitselect:
      return (a & ~c) | (b & c);
    default:
      return std::nullopt;
  }
}

}  // namespace

bool ComputeOpenClIntegers(const Operation& operation, uint32_t function) {
  for (size_t i = 0; i < operation.result.size(); ++i) {
    if (const std::optional<Scalar> chosen = Chosen(operation, function, i)) {
      operation.result.Set(i, chosen->bits, chosen->provenance);
    } else if (const std::optional<uint64_t> bits = Component(operation, function, i)) {
      operation.result.Set(i, *bits);
    } else {
      return false;
    }
  }
  return operation.result.size() != 0;
}

}  // namespace qptr::interpret
