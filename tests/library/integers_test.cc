// Checks the integer functions and the conversions against arithmetic with room to spare.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/library/sweep.h"

namespace qptr::test {
namespace {

using Big = __int128;
using Real = long double;

struct Integers {
  int width;
  bool is_signed;

  Scalar scalar() const { return {false, width}; }
  Big least() const { return is_signed ? -(Big{1} << (width - 1)) : 0; }
  Big most() const { return least() + (Big{1} << width) - 1; }
  Big Decode(uint64_t bits) const { return bits > most() ? bits - (Big{1} << width) : bits; }
  uint64_t Wrap(Big value) const { return value & ((Big{1} << width) - 1); }
  uint64_t Saturate(Big value) const { return Wrap(std::clamp(value, least(), most())); }
};

class Exact : public testing::Test {
 protected:
  // The reference gives nothing where any result will do.
  using Reference = std::function<std::optional<uint64_t>(const Inputs&)>;

  void Add(const std::string& code, const std::vector<Scalar>& takes, Scalar gives,
           const Reference& reference, const std::vector<std::string>& decorations = {}) {
    std::string name = absl::StrCat(code, " on ", takes[0].Name());
    for (const std::string& decoration : decorations) absl::StrAppend(&name, " ", decoration);
    auto judge = [=, has_failed = false](const Inputs& x, uint64_t got) mutable {
      const uint64_t right = reference(x).value_or(got);
      if (got == right || std::exchange(has_failed, true)) return;
      ADD_FAILURE() << name << std::hex << " of " << x[0] << " " << x[1] << " " << x[2] << " gave "
                    << got << ", not " << right;
    };
    operations_.push_back({takes, gives, code, judge, decorations});
  }

  void AddFunction(std::string_view name, size_t count, Integers type,
                   const std::function<Big(Big, Big, Big)>& right) {
    const std::string_view arguments = std::string_view("$0 $1 $2").substr(0, 3 * count);
    Add(absl::StrCat("$r = OpExtInst %i", type.width, " %cl ", name, " ", arguments),
        std::vector(count, type.scalar()), type.scalar(), [=](const Inputs& x) {
          return type.Wrap(right(type.Decode(x[0]), type.Decode(x[1]), type.Decode(x[2])));
        });
  }

  void AddConversion(std::string_view op, Scalar from, Scalar to,
                     const std::vector<std::string>& decorations,
                     const std::function<std::optional<uint64_t>(uint64_t)>& right) {
    Add(
        absl::StrCat("$r = ", op, " ", to.Name(), " $0"), {from}, to,
        [=](const Inputs& x) { return right(x[0]); }, decorations);
  }

  void Check() {
    const absl::Status status = Sweep(operations_);
    EXPECT_TRUE(status.ok()) << status;
  }

  std::vector<Operation> operations_;
};

class Width : public Exact, public testing::WithParamInterface<int> {};

TEST_P(Width, IntegerFunctions) {
  const int width = GetParam();
  for (const bool is_signed : {false, true}) {
    const Integers type{width, is_signed};
    const auto add = [&](std::string_view name, size_t count, auto right) {
      AddFunction(absl::StrCat(is_signed ? "s_" : "u_", name), count, type, right);
    };
    // Only the product of two unsigned 64-bit numbers can wrap, and that leaves its bits.
    const auto high = [=](Big a, Big b) {
      return static_cast<Big>(static_cast<__uint128_t>(a) * b) >> width;
    };
    add("abs", 1, [](Big a, Big, Big) { return a < 0 ? -a : a; });
    add("abs_diff", 2, [](Big a, Big b, Big) { return a < b ? b - a : a - b; });
    add("add_sat", 2, [=](Big a, Big b, Big) { return type.Saturate(a + b); });
    add("sub_sat", 2, [=](Big a, Big b, Big) { return type.Saturate(a - b); });
    add("hadd", 2, [](Big a, Big b, Big) { return (a + b) >> 1; });
    add("rhadd", 2, [](Big a, Big b, Big) { return (a + b + 1) >> 1; });
    add("min", 2, [](Big a, Big b, Big) { return std::min(a, b); });
    add("max", 2, [](Big a, Big b, Big) { return std::max(a, b); });
    add("clamp", 3, [](Big a, Big b, Big c) { return std::min(std::max(a, b), c); });
    add("mul_hi", 2, [=](Big a, Big b, Big) { return high(a, b); });
    add("mad_hi", 3, [=](Big a, Big b, Big c) { return high(a, b) + c; });
    add("mad_sat", 3, [=](Big a, Big b, Big c) {
      return type.Saturate(!is_signed && high(a, b) != 0 ? type.most() : a * b + c);
    });
  }
  const Integers type{width, false};
  const auto word = [](Big value) { return static_cast<uint64_t>(value); };
  AddFunction("clz", 1, type, [=](Big a, Big, Big) { return width - std::bit_width(word(a)); });
  AddFunction("ctz", 1, type,
              [=](Big a, Big, Big) { return std::min(std::countr_zero(word(a)), width); });
  AddFunction("popcount", 1, type, [=](Big a, Big, Big) { return std::popcount(word(a)); });
  AddFunction("rotate", 2, type,
              [=](Big a, Big b, Big) { return a << b % width | a >> (width - b % width); });
  AddFunction("bitselect", 3, type, [](Big a, Big b, Big c) { return (a & ~c) | (b & c); });
  AddFunction("select", 3, type, [](Big a, Big b, Big c) { return c != 0 ? b : a; });
  Check();
}

INSTANTIATE_TEST_SUITE_P(Library, Width, testing::Values(8, 16, 24, 32, 64),
                         testing::PrintToStringParamName());

TEST_F(Exact, SaturatedIntegers) {
  for (const int from_width : {8, 16, 32, 64}) {
    for (const int to_width : {8, 16, 32, 64}) {
      const auto add = [&](std::string_view op, bool from_signed, bool to_signed) {
        const Integers from{from_width, from_signed}, to{to_width, to_signed};
        AddConversion(op, from.scalar(), to.scalar(),
                      std::vector<std::string>(from_signed == to_signed, "SaturatedConversion"),
                      [=](uint64_t x) { return to.Saturate(from.Decode(x)); });
      };
      add("OpSatConvertSToU", true, false);
      add("OpSatConvertUToS", false, true);
      if (from_width == to_width) continue;
      add("OpSConvert", true, true);
      add("OpUConvert", false, false);
    }
  }
  Check();
}

struct Rounding {
  const char* decoration;
  Real (*to_whole)(Real);
};

constexpr Rounding kRoundings[] = {{"FPRoundingMode RTE", rintl},
                                   {"FPRoundingMode RTZ", truncl},
                                   {"FPRoundingMode RTP", ceill},
                                   {"FPRoundingMode RTN", floorl}};

uint64_t Rounded(Scalar type, Real value, Rounding rounding) {
  const Real rounded = rounding.to_whole(value / type.Ulp(value)) * type.Ulp(value);
  const uint64_t bits = type.Encode(rounded);
  const bool is_inward = rounding.to_whole(std::copysign(0.75, value)) == 0;
  return std::isfinite(value) && std::isinf(type.Decode(bits)) && is_inward ? bits - 1 : bits;
}

class Floats : public Exact, public testing::WithParamInterface<int> {};

TEST_P(Floats, RoundedConversions) {
  const Scalar real{true, GetParam()};
  for (const Rounding rounding : kRoundings) {
    for (const Integers type :
         {Integers{8, true}, {16, false}, {32, true}, {32, false}, {64, true}, {64, false}}) {
      AddConversion(type.is_signed ? "OpConvertSToF" : "OpConvertUToF", type.scalar(), real,
                    {rounding.decoration}, [=](uint64_t x) {
                      return Rounded(real, static_cast<Real>(type.Decode(x)), rounding);
                    });
      AddConversion(type.is_signed ? "OpConvertFToS" : "OpConvertFToU", real, type.scalar(),
                    {rounding.decoration, "SaturatedConversion"},
                    [=](uint64_t bits) -> std::optional<uint64_t> {
                      const Real x = real.Decode(bits);
                      if (x != 0 && real.IsDenormal(x)) return std::nullopt;
                      const Real whole = std::clamp(rounding.to_whole(x), -0x1p70L, 0x1p70L);
                      return std::isnan(x) ? 0 : type.Saturate(static_cast<Big>(whole));
                    });
    }
    for (Scalar narrow{true, 16}; narrow.width < real.width; narrow.width *= 2) {
      AddConversion("OpFConvert", real, narrow, {rounding.decoration},
                    [=](uint64_t bits) -> std::optional<uint64_t> {
                      const Real x = real.Decode(bits);
                      if (std::isnan(x)) return std::nullopt;
                      return Rounded(narrow, x, rounding);
                    });
    }
  }
  Check();
}

INSTANTIATE_TEST_SUITE_P(Library, Floats, testing::Values(16, 32, 64),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace qptr::test
