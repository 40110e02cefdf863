#include "query/layouts.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/layout_rules.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::query {
namespace {

namespace as = ir::as;

using analysis::Layout;
using ir::Id;
using ir::Op;
using ir::Shape;

Layout::Kind KindOf(const Shape& shape) {
  switch (shape.kind) {
    case Shape::kPointer:
      return Layout::Kind::kPointer;
    case Shape::kHandle:
      return Layout::Kind::kHandle;
    case Shape::kVector:
      return Layout::Kind::kVector;
    case Shape::kMatrix:
      return Layout::Kind::kMatrix;
    case Shape::kArray:
      return Layout::Kind::kArray;
    case Shape::kStruct:
      return Layout::Kind::kStruct;
    default:
      return Layout::Kind::kScalar;
  }
}

// The offsets as one index, or nothing if no access at them lies inside `size` bytes.
std::optional<ir::Site> SiteOf(const ir::Offsets& offsets, int64_t extent, int64_t size) {
  const std::optional<ir::Offsets> inside =
      offsets.Within(0, size == ir::kEndless ? size : size - extent);
  if (!inside || inside->least > INT32_MAX) return std::nullopt;
  ir::Terms terms;
  if (!inside->IsExact()) {
    const int64_t count = (inside->greatest - inside->least) / inside->stride + 1;
    terms.push_back(
        {.stride = inside->stride, .count = count > INT32_MAX ? 0 : static_cast<uint32_t>(count)});
  }
  return ir::Site(inside->least, std::move(terms), extent, size);
}

int64_t SizeOf(const analysis::Variable& variable) {
  return static_cast<int64_t>(variable.size.value_or(ir::kEndless));
}

}  // namespace

Id PointeeOf(const ir::Module& input, Id pointer) {
  const ir::Instruction definition = input.Def(pointer);
  if (definition.op == Op::UntypedVariableKHR)
    return as::UntypedVariableKHR(definition).data_type();
  if (definition.op == Op::QVariable) return as::QVariable(definition).declared_type();
  const as::TypePointer type(input.Def(definition.type));
  return type.op == Op::TypePointer ? type.pointee() : 0;
}

Layouts::Layouts(const Listing& listing, const Names& names, const Variables& variables,
                 const PointerFacts& facts)
    : input_(listing.input()),
      names_(names),
      variables_(variables),
      facts_(facts),
      declared_shapes_(input_),
      flat_shapes_(facts.flat_module()) {}

const Layout* Layouts::Declared(Id id) {
  const Id type = variables_.Find(id) != nullptr ? PointeeOf(input_, id) : id;
  const Op op = input_.Def(type).op;
  if (!ir::IsType(op) || op == Op::TypeVoid || op == Op::TypeFunction) return nullptr;
  const std::scoped_lock lock(mutex_);
  return &Describe(declared_shapes_.Of(type));
}

const Layout* Layouts::Recovered(Id variable) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(has_demands_, true) && facts_.faults().empty()) FindDemands();
  if (!demands_.contains(variable) || recovered_.contains(variable))
    return recovered_.ValueOr(variable);
  // No device is to read it, so any scalar may lie at any multiple of its size.
  ir::LayoutRules rules(facts_.flat_module(), {.scalar_block_layout = true},
                        ir::StorageClass::StorageBuffer, /*is_block=*/false);
  rules.AllowNarrowTypes();
  const Shape& shape = ir::Recover(flat_shapes_, rules, std::move(demands_[variable]),
                                   {.size = SizeOf(*variables_.Find(variable))});
  return recovered_[variable] = &Describe(shape);
}

void Layouts::FindDemands() {
  const ir::Module& flat = facts_.flat_module();
  for (const ir::Instruction& at : flat.code) {
    const std::optional<ir::Access> access = ir::DecodeAccess(flat, at);
    // Those with no origin stand for the host and for other modules.
    if (!access || access->kind > ir::Access::kAtomic || at.origin == 0) continue;
    const Shape& shape = flat_shapes_.Of(*access);
    if (shape.has_handle || shape.open_ended || shape.extent == 0) continue;
    for (const auto& [variable, offsets] : facts_.OfFlat(access->pointer).targets) {
      if (auto site = SiteOf(offsets, shape.extent, SizeOf(*variables_.Find(variable))))
        demands_[variable].push_back({std::move(*site), &shape});
    }
  }
}

std::string Layouts::NameOf(const Shape& shape) const {
  const as::TypeInt type(facts_.flat_module().Def(shape.type));
  switch (shape.kind) {
    case Shape::kInteger:
      return absl::StrCat(type.op == Op::TypeInt && type.signedness() != 0 ? "i" : "u",
                          shape.size * 8);
    case Shape::kFloat:
      return absl::StrCat("f", shape.size * 8);
    case Shape::kBool:
      return "bool";
    case Shape::kHandle:
      return std::string(ir::OpName(type.op));
    case Shape::kStruct:
      return names_.Has(shape.type) ? names_.Of(shape.type) : "";
    default:
      return shape.carrier ? "carrier" : "";
  }
}

// It recurses as deeply as types nest, which is limited.
const Layout& Layouts::Describe(const Shape& shape) {
  if (const auto found = described_.find(&shape); found != described_.end()) return *found->second;
  // Shapes know pointers only once they are lowered, and take those of the input for handles.
  const Op declared = input_.Def(shape.type).op;
  Layout layout = declared == Op::TypePointer || declared == Op::TypeUntypedPointerKHR
                      ? Layout{.kind = Layout::Kind::kPointer}
                      : Layout{.kind = KindOf(shape), .name = NameOf(shape)};
  if (!shape.specialized && shape.extent < ir::kEndless) layout.size = shape.size;
  for (uint32_t member = 0; member < shape.fields.size(); ++member) {
    const auto [offset, part] = shape.fields[member];
    layout.members.push_back(
        {names_.OfMember(shape.type, member), static_cast<uint64_t>(offset), &Describe(*part)});
  }
  if (shape.IsSequence()) {
    layout.element = &Describe(*shape.element);
    layout.stride = shape.stride;
    if (shape.count != 0 && shape.length == 0) layout.count = shape.count;
  }
  return *(described_[&shape] = &layouts_.emplace_back(std::move(layout)));
}

}  // namespace qptr::query
