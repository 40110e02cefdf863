// The words that the forms of a report share. Internal.

#ifndef QPTR_REPORT_PHRASES_H_
#define QPTR_REPORT_PHRASES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/report.h"

namespace qptr::report {

inline constexpr std::string_view kStoredPointers =
    "Pointers in memory, and the allocations that they may lead to";

// So many items of a list are shown before the rest is folded away or counted.
inline constexpr size_t kShownItems = 16;

// One word each, as in JSON.
std::string_view NameOf(Cost cost);
std::string_view NameOf(Access::Kind kind);
std::string_view NameOf(Field::Kind kind);
std::string_view NameOf(Pointer::Form form);

// What happens at run time.
std::string_view Explain(Cost cost);
std::string_view Explain(Pointer::Form form);
std::string Explain(const Pointer& pointer);

// Such as "[4][]".
std::string Dimensions(const Field& field);
// Such as "1 tag" and "2 tags".
std::string Count(size_t count, std::string_view noun);

// Such as "8" and "8..24 by 4".
std::string Describe(const Range& range);
// Such as "load f32 at 8".
std::string Describe(const Access& access);
// Its role, class, binding and size, and where its layout came from.
std::string Describe(const Memory& memory);
// The same, and the first of the variables that it stands for.
std::string DescribeWithVariables(const Memory& memory);
// A variable's name, with its role if the name says little: "%29 (argument 0 of sort)".
std::string Label(std::string_view name, std::string_view role);
// The same for a root of `pointer`. A kernel's argument is told from the memory that it is given.
std::string Label(const Pointer::Root& root, const Pointer& pointer);
// The offset, size and strides of a field.
std::string Placement(const Field& field);
// Why a field is a carrier.
std::string Dispute(const Field& field);
// What a pointer may be beside its roots, such as "null".
std::vector<std::string> OtherValues(const Pointer& pointer);
std::vector<std::string> Summary(const Report& report);
// What the report has no room for, or nothing.
std::string Omissions(const Report& report);

// Whether it is where roots meet, rather than derived from there.
inline bool StartsTag(const Pointer& pointer) {
  return pointer.form == Pointer::kTagged && pointer.base.empty();
}

// One line of a layout in C.
struct Declaration {
  uint32_t depth;
  std::string text;
  std::optional<uint32_t> field;  // That it starts.
};
std::vector<Declaration> Declare(const Memory& memory, const Layout& layout);

}  // namespace qptr::report

#endif  // QPTR_REPORT_PHRASES_H_
