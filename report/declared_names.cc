#include "report/declared_names.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "qptr/named_operands.h"

namespace qptr::report {
namespace {

using ir::Shape;

constexpr size_t kLongestPath = 240;

std::optional<uint32_t> MemberAt(const Shape& record, int64_t offset) {
  const auto after = std::ranges::upper_bound(
      record.by_offset, offset, {}, [&](uint32_t member) { return record.fields[member].offset; });
  if (after == record.by_offset.begin()) return std::nullopt;
  const ir::Field& member = record.fields[*std::prev(after)];
  if (offset - member.offset >= member.shape->extent) return std::nullopt;
  return *std::prev(after);
}

}  // namespace

Declared DeclaredAs(const Source& source, ir::Shapes& shapes, ir::Id type) {
  const ir::Op op = source.InputDef(type).op;
  const bool is_aggregate =
      op == ir::Op::TypeStruct || op == ir::Op::TypeArray || op == ir::Op::TypeRuntimeArray;
  if (!is_aggregate || shapes.module()->Def(type).op != op) return {};
  return {.shape = &shapes.Of(type), .type = type};
}

Declared DeclaredVariable(const Source& source, ir::Shapes& shapes, ir::Id id,
                          bool is_descriptor_array) {
  const ir::Instruction variable = source.InputDef(id);
  Declared whole = DeclaredAs(source, shapes,
                              variable.op == ir::Op::UntypedVariableKHR
                                  ? ir::as::UntypedVariableKHR(variable).data_type()
                                  : source.InputPointee(variable.type));
  if (whole.shape == nullptr) return {};
  if (is_descriptor_array) return DeclaredAs(source, shapes, whole.shape->InsideArrays().type);
  if (variable.op != ir::Op::FunctionParameter) return whole;
  if (whole.shape->open_ended || whole.shape->size == 0 || whole.shape->size > INT32_MAX) return {};
  whole.shape = &shapes.Array(*whole.shape, 0, static_cast<uint32_t>(whole.shape->size));
  return whole;
}

Declared FindDeclared(const Source& source, const Declared& outer, const Shape& shape,
                      int64_t offset) {
  if (outer.shape == nullptr || offset < outer.start) return {};
  Declared part{.shape = outer.shape, .type = outer.type, .start = outer.start};
  bool has_name = false;
  const auto append = [&](std::string_view separator, std::string_view name) {
    absl::StrAppend(&part.path, part.path.empty() ? "" : separator, name);
  };
  // Each step goes one level into a type.
  while (!part.shape->IsLeaf() && part.path.size() < kLongestPath) {
    const Shape& node = *part.shape;
    const int64_t inside = offset - part.start;
    if (!part.path.empty() && inside == 0 && node.kind == shape.kind && node.extent == shape.extent)
      break;
    if (node.kind != Shape::kStruct) {
      if (node.stride == 0 || inside % node.stride + shape.extent > node.stride) break;
      const int64_t index = inside / node.stride;
      if (node.kind == Shape::kVector && node.count <= 4 && index < 4) {
        append(".", std::string_view("xyzw").substr(index, 1));
      } else if (!part.path.empty()) {
        append("_", absl::StrCat(index));
      }
      part.shape = node.element;
      part.start += index * node.stride;
      continue;
    }
    const std::optional<uint32_t> member = MemberAt(node, inside);
    if (!member) break;
    const std::string name = source.MemberName(node.type, *member);
    has_name |= !name.empty();
    append(".", name.empty() ? absl::StrCat("at", node.fields[*member].offset) : name);
    if (const auto last = MemberAt(node, inside + shape.extent - 1); last && last != member) {
      // It takes in several members, and its own are named from the same struct.
      const std::string last_name = source.MemberName(node.type, *last);
      if (has_name && !last_name.empty()) append("_to_", last_name);
      return {part.shape, part.type, part.start, has_name ? part.path : ""};
    }
    const ir::Instruction record = source.InputDef(node.type);
    part.type = record.op == ir::Op::TypeStruct && *member < record.count ? record[*member] : 0;
    part.shape = node.fields[*member].shape;
    part.start += node.fields[*member].offset;
  }
  if (offset != part.start) append("_", absl::StrCat("at", offset - part.start));
  if (!has_name) part.path.clear();
  return part;
}

}  // namespace qptr::report
