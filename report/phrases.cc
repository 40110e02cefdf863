#include "report/phrases.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace qptr::report {
namespace {

struct CostWords {
  std::string_view name;
  std::string_view explanation;
};

// In the order of `Cost`.
constexpr CostWords kCosts[] = {
    {"direct", "one access"},
    {"view", "one access, through a second variable on the binding"},
    {"indexed", "one access, after arithmetic on its indices"},
    {"cast", "one access, after a cast of the address"},
    {"bitcast", "one access and a bitcast"},
    {"split", "one access for each part"},
    {"pieces", "put together from words, with shifts and masks where it cuts one"},
    {"atomics", "atomics on each word that it cuts, since other invocations share it"},
    {"enumerated", "a test and an access for each offset that it may have"},
    {"dropped", "nothing: it has no bytes, or is out of bounds"},
};

std::string Declarator(const Field& field) {
  std::string text = field.name.substr(field.depth == 0 && field.name.starts_with('%') ? 1 : 0);
  std::ranges::replace(text, '~', '_');
  if (!text.empty() && absl::ascii_isdigit(text.front())) text.insert(0, "_");
  return text + Dimensions(field);
}

}  // namespace

std::string Dimensions(const Field& field) {
  std::string text;
  for (const Field::Dimension& dimension : field.dimensions) {
    absl::StrAppend(&text, "[", dimension.count != 0 ? absl::StrCat(dimension.count) : "", "]");
  }
  return text;
}

std::string_view NameOf(Cost cost) { return kCosts[static_cast<size_t>(cost)].name; }

std::string_view NameOf(Access::Kind kind) {
  constexpr std::string_view kNames[] = {"load", "store", "atomic", "length", "use"};
  return kNames[kind];
}

std::string_view NameOf(Field::Kind kind) {
  constexpr std::string_view kNames[] = {"value", "pointer", "carrier", "handle", "struct"};
  return kNames[kind];
}

std::string_view NameOf(Pointer::Form form) {
  constexpr std::string_view kNames[] = {"static", "index",   "words",
                                         "tagged", "address", "undefined"};
  return kNames[form];
}

std::string_view Explain(Cost cost) { return kCosts[static_cast<size_t>(cost)].explanation; }

std::string_view Explain(Pointer::Form form) {
  switch (form) {
    case Pointer::kStatic:
      return "an access chain";
    case Pointer::kIndex:
      return "one integer, an index into its root";
    case Pointer::kWords:
      return "two words, an offset and a tag; accesses need no switch";
    case Pointer::kTagged:
      return "two words; each access is a call that switches on the tag";
    case Pointer::kAddress:
      return "a physical address";
    case Pointer::kUndefined:
      break;
  }
  return "nothing: it never has a value";
}

std::string Explain(const Pointer& pointer) {
  if (pointer.form != Pointer::kTagged) return std::string(Explain(pointer.form));
  return absl::StrCat(Explain(pointer.form), ", among up to ",
                      Count(pointer.root_count + (pointer.may_be_address ? 1 : 0), "case"));
}

std::string Count(size_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string Describe(const Range& range) {
  if (range.stride == 0) return absl::StrCat(range.anchor);
  if (!range.least) {
    return absl::StrCat(range.anchor != 0 ? absl::StrCat(range.anchor, "+") : "", range.stride, "n",
                        range.greatest ? absl::StrCat(" up to ", *range.greatest) : "");
  }
  return absl::StrCat(*range.least, "..", range.greatest ? absl::StrCat(*range.greatest) : "",
                      " by ", range.stride);
}

std::string Describe(const Access& access) {
  return absl::StrCat(NameOf(access.kind), access.type.empty() ? "" : " ", access.type, " at ",
                      Describe(access.offsets));
}

std::string Describe(const Memory& memory) {
  std::string text = absl::StrCat(memory.role, memory.role.empty() ? "" : ", ", memory.storage);
  if (!memory.moved_from.empty()) absl::StrAppend(&text, " (moved from ", memory.moved_from, ")");
  if (memory.set) absl::StrAppend(&text, ", set ", *memory.set);
  if (memory.binding) absl::StrAppend(&text, ", binding ", *memory.binding);
  absl::StrAppend(&text, ", ", memory.size ? Count(*memory.size, "byte") : "unsized",
                  memory.is_declared ? ", as declared" : ", recovered from its accesses");
  if (memory.view_count > 1) absl::StrAppend(&text, ", ", Count(memory.view_count, "view"));
  if (memory.cycle) absl::StrAppend(&text, ", recursive");
  return text;
}

std::string DescribeWithVariables(const Memory& memory) {
  std::string text = Describe(memory);
  if (memory.variable_count < 2) return text;
  const size_t shown = std::min(memory.variables.size(), kShownItems);
  absl::StrAppend(&text, "; stands for ",
                  absl::StrJoin(std::span(memory.variables).first(shown), " "));
  if (memory.variable_count > shown)
    absl::StrAppend(&text, " and ", memory.variable_count - shown, " more");
  return text;
}

std::string Label(std::string_view name, std::string_view role) {
  const bool says_enough = role.empty() || (IsTelling(name) && !name.starts_with("%qptr."));
  return says_enough ? std::string(name) : absl::StrCat(name, " (", role, ")");
}

std::string Label(const Pointer::Root& root, const Pointer& pointer) {
  return pointer.is_parameter && root.name == pointer.name
             ? absl::StrCat("the memory passed as ", root.role)
             : Label(root.name, root.role);
}

std::string Placement(const Field& field) {
  if (field.kind == Field::kHandle) return "no bytes";
  std::string text = absl::StrCat("offset ", field.offset);
  if (field.size) absl::StrAppend(&text, ", size ", *field.size);
  for (const Field::Dimension& dimension : field.dimensions) {
    absl::StrAppend(&text, ", stride ", dimension.stride);
  }
  return text;
}

std::string Dispute(const Field& field) {
  std::vector<std::string_view> types;
  for (const Access& access : std::span(field.accesses).first(field.example_count)) {
    if (!access.type.empty() && std::ranges::count(types, access.type) == 0) {
      types.push_back(access.type);
    }
  }
  if (types.size() > 1) {
    return absl::StrCat("carrier: these bytes are accessed as ", absl::StrJoin(types, " and "));
  }
  if (field.has_conflict) {
    return absl::StrCat("carrier: accesses of ", types.front(), " may overlap in part");
  }
  if (types.empty()) return "carrier: words that fill the bytes between accesses";
  if (field.size && field.accesses.front().size > field.size) {
    return absl::StrCat("carrier: part of a ", types.front(), " that has to be split into words");
  }
  return absl::StrCat("carrier: no field of type ", types.front(),
                      " suits these offsets, this class and the target");
}

std::vector<std::string> OtherValues(const Pointer& pointer) {
  std::vector<std::string> values;
  if (pointer.may_be_address && (!pointer.pointee || pointer.root_count != 0))
    values.emplace_back("an address");
  if (pointer.may_be_null) values.emplace_back("null");
  return values;
}

std::vector<std::string> Summary(const Report& report) {
  const Totals& totals = report.totals;
  return {Count(totals.allocations, "allocation"),
          Count(totals.pointees, "pointee type"),
          Count(totals.pointers, "pointer"),
          Count(totals.carriers, "carrier"),
          Count(totals.tags, "tag"),
          Count(totals.views, "extra view"),
          Count(totals.functions_added, "added function")};
}

std::string Omissions(const Report& report) {
  const size_t pointees = std::ranges::count(report.memories, true, &Memory::is_pointee);
  std::vector<std::string> parts;
  const auto add = [&](size_t total, size_t shown, std::string_view noun) {
    if (total > shown) parts.push_back(Count(total - shown, noun));
  };
  add(report.totals.allocations, report.memories.size() - pointees, "allocation");
  add(report.totals.pointers, report.pointers.size(), "pointer");
  // The types that only those lead to are never counted.
  add(report.totals.pointees, pointees, "or more pointee type");
  if (report.totals.unplaced_accesses != 0) {
    parts.push_back(
        absl::StrCat("the allocations of ", Count(report.totals.unplaced_accesses, "access")));
  }
  return parts.empty() ? "" : absl::StrCat("Left out: ", absl::StrJoin(parts, ", "), ".");
}

std::vector<Declaration> Declare(const Memory& memory, const Layout& layout) {
  std::vector<Declaration> lines;
  std::vector<const Field*> open;
  const auto is_tag_only = [&](const Field& field) {
    return memory.is_pointee && field.depth == 0 && field.kind == Field::kStruct &&
           field.dimensions.empty();
  };
  const auto close_to = [&](uint32_t depth) {
    for (; open.size() > depth; open.pop_back()) {
      const Field& field = *open.back();
      if (field.omitted_members != 0) {
        lines.push_back({field.depth + 1,
                         absl::StrCat("// ", Count(field.omitted_members, "more member")),
                         {}});
      }
      lines.push_back({field.depth,
                       is_tag_only(field) ? "};" : absl::StrCat("} ", Declarator(field), ";"),
                       {}});
    }
  };
  for (uint32_t number = 0; number < layout.size(); ++number) {
    const Field& field = layout[number];
    close_to(field.depth);
    const bool is_typedef = memory.is_pointee && field.depth == 0 && !is_tag_only(field);
    const bool is_struct = field.kind == Field::kStruct;
    lines.push_back({field.depth,
                     absl::StrCat(is_typedef ? "typedef " : "", field.type, " ",
                                  is_struct ? "{" : Declarator(field) + ";"),
                     number});
    if (is_struct) open.push_back(&field);
  }
  close_to(0);
  return lines;
}

}  // namespace qptr::report
