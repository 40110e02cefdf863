#include "analyze/regions.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "qptr/named_operands.h"
#include "qptr/positions.h"
#include "qptr/storage_only.h"

namespace qptr::ir {
namespace {

Id StoredValue(const Instruction& access) {
  return access.op == Op::QStore ? as::QStore(access).value() : access.result;
}

}  // namespace

Site SiteBehindAddress(const Place& place) {
  Site site;
  site.offset = place.offset;
  for (const Term& term : place.terms) {
    if (!term.is_step) site.terms.push_back(term);
  }
  site.ResetRange();
  return site;
}

void AddDemands(const Module& module, Shapes& shapes, Demand demand, std::vector<Demand>& demands) {
  const Terms& terms = demand.site.terms;
  const auto within = [&](const Term& term) {
    return as::QIndex(module.Def(term.source)).within();
  };
  if (const auto* term = std::ranges::find_if(terms, within); term != terms.end()) {
    const as::QIndex index(module.Def(term->source));
    Demand whole{{},
                 &shapes.Of(index.within(),
                            {index.matrix_stride(), (index.access_flags() & kRowMajorAccess) != 0}),
                 Demand::kOptional};
    whole.site.offset = demand.site.offset - term->lead;
    whole.site.terms.assign(terms.begin(), term);
    for (Term& outer : whole.site.terms) outer.lead -= term->lead;
    whole.site.ResetRange();
    // Where the allocation's ends cut the range short, the vector is not all there.
    Site unclamped = demand.site;
    unclamped.ResetRange();
    const bool is_whole =
        unclamped.first == demand.site.first && unclamped.last == demand.site.last;
    if (is_whole && whole.site.first >= 0) demands.push_back(std::move(whole));
  }
  // Code that works through an array asks the same again and again.
  if (demands.empty() || !demands.back().Equals(demand)) demands.push_back(std::move(demand));
}

bool Regions::MayBeAddress(Id value) const {
  const as::QFromAddress definition(module_.Def(value));
  const as::TypeInt type(module_.Def(definition.type));
  if (type.op == Op::QType) {
    // One null serves many unrelated pointers.
    return definition.op != Op::QFromAddress || !ConstantValue(module_, definition.address());
  }
  if (!integers_become_addresses_ || IsConstant(definition.op) || definition.op == Op::Undef)
    return false;
  if (type.op == Op::TypeInt) return type.width() == 64;
  return type.op == Op::TypeVector && shapes_.Of(type.result).IsWordPair();
}

bool Regions::IsAccessed(Node node) const {
  const Region* region = regions_.Find(sets_.Find(node));
  return region != nullptr && !region->accesses.empty();
}

void Regions::Join(Node a, Node b) {
  absl::InlinedVector<std::pair<Node, Node>, 4> pending = {{a, b}};
  while (!pending.empty()) {
    Node kept = sets_.Find(pending.back().first);
    Node other = sets_.Find(pending.back().second);
    pending.pop_back();
    if (kept == other) continue;
    const auto weight = [&](Node node) {
      const Region* region = regions_.Find(node);
      return region == nullptr ? 0 : 1 + region->pointers.size() + region->accesses.size();
    };
    if (weight(kept) < weight(other)) std::swap(kept, other);
    sets_.Join(kept, other);
    if (!regions_.contains(other)) continue;
    const Region small = std::exchange(regions_[other], {});
    Region& region = regions_[kept];
    region.accesses.insert(region.accesses.end(), small.accesses.begin(), small.accesses.end());
    if (region.step == 0) region.step = small.step;
    for (const auto& [offset, pointer] : small.pointers) {
      pending.emplace_back(region.pointers.try_emplace(offset, pointer).first->second, pointer);
    }
  }
}

void Regions::Flow(Node to, Id value) {
  if (!MayBeAddress(value) || roots_.Find(places_.Base(value)) != nullptr) return;
  const Place place = places_.Of(value);
  const bool only_steps = place.offset == 0 && std::ranges::all_of(place.terms, &Term::is_step);
  if (only_steps) Join(to, NodeOf(place.base));
  if (sets_.Find(to) != sets_.Find(NodeOf(place.base))) return;
  // A pointer that moves and stays in its region walks an array.
  const int64_t step = place.terms.empty() ? std::abs(place.offset) : place.terms[0].stride;
  if (step == 0 || step > std::numeric_limits<int32_t>::max() ||
      (!place.terms.empty() && !only_steps))
    return;
  Region& region = regions_[sets_.Find(to)];
  if (region.step == 0) region.step = static_cast<uint32_t>(step);
}

void Regions::ConnectField(Node region, int64_t offset, Node pointer) {
  Join(regions_[sets_.Find(region)].pointers.try_emplace(offset, pointer).first->second, pointer);
}

void Regions::ConnectFields(Node region, int64_t offset, const Shape& shape) {
  if (!shape.has_pointer || --fuel_ < 0) return;
  if (shape.IsLeaf()) return ConnectField(region, offset, NodeOf(shape));
  if (shape.IsSequence()) return ConnectFields(region, offset, *shape.element);
  for (const Field& field : shape.fields)
    ConnectFields(region, Saturate(offset + field.offset), *field.shape);
}

void Regions::ConnectAlike(const Shape& a, const Shape& b) {
  if (&a == &b || !a.has_pointer || a.kind != b.kind || --fuel_ < 0) return;
  if (a.IsLeaf()) return Join(NodeOf(a), NodeOf(b));
  if (a.IsSequence()) return ConnectAlike(*a.element, *b.element);
  for (uint32_t number = 0; number < std::min(a.parts(), b.parts()); ++number) {
    ConnectAlike(*a.fields[number].shape, *b.fields[number].shape);
  }
}

void Regions::ConnectStored(Id value, const Shape& value_shape, const Shape& node) {
  if (node.kind == Shape::kPointer) return Flow(NodeOf(node), value);
  ConnectAlike(value_shape, node);
}

void Regions::ConnectAccess(uint32_t position, const Access& access) {
  const Instruction& instruction = module_.code[position];
  const Place place = places_.Of(access.pointer);
  const bool is_logical = roots_.Find(place.base) != nullptr;
  const Node node = NodeOf(is_logical ? roots_.Group(place.base) : place.base);
  if (!is_logical && access.kind != Access::kLength &&
      DeclaredPointee(DeclaredType(module_, place.base)) == nullptr) {
    Region& region = regions_[sets_.Find(node)];
    region.accesses.push_back(position);
    accesses_[position] = instruction;
    for (const Term& term : place.terms) {
      if (term.is_step && term.lead == place.offset && region.step == 0) region.step = term.stride;
    }
  }
  if (access.kind != Access::kLoad && access.kind != Access::kStore) return;
  const Id value = StoredValue(instruction);
  if (!MayBeAddress(value)) {
    const Shape& shape = shapes_.Of(access);
    if (!shape.IsLeaf()) ConnectFields(node, place.offset, shape);
  } else if (places_.IsBase(value)) {
    ConnectField(node, place.offset, NodeOf(value));
  }
}

void Regions::ConnectPart(Id composite_type, Words indices, Id value) {
  if (!IsPointer(module_, value)) return;
  Flow(NodeOf(shapes_.Of(composite_type).PartAt(indices)), value);
}

void Regions::Connect(const CallGraph& calls) {
  integers_become_addresses_ =
      std::ranges::any_of(module_.code, [&](const Instruction& instruction) {
        return instruction.op == Op::QFromAddress &&
               !ConstantValue(module_, as::QFromAddress(instruction).address());
      });
  const Positions positions(module_.code, [](const Instruction& instruction) {
    return IsAtomic(instruction.op) ||
           IsOneOf<Op::QLoad, Op::QStore, Op::QLength, Op::QTyped, Op::Function, Op::ReturnValue,
                   Op::FunctionCall, Op::Phi, Op::Select, Op::CopyObject, Op::Bitcast,
                   Op::QToAddress, Op::QFromAddress, Op::CompositeExtract, Op::CompositeInsert,
                   Op::CompositeConstruct, Op::CopyLogical>(instruction.op);
  });
  // Room that stays unused costs nothing, and growing would move every region.
  regions_.Reserve(NodeOf(module_.bound()), positions.size());
  accesses_.Reserve(static_cast<uint32_t>(module_.code.size()), positions.size());
  Id function = 0;
  for (const uint32_t position : positions) {
    const Instruction& instruction = module_.code[position];
    if (const auto access = DecodeAccess(module_, instruction)) ConnectAccess(position, *access);
    switch (instruction.op) {
      case Op::Function:
        function = instruction.result;
        break;
      case Op::ReturnValue:
        Flow(NodeOf(function), as::ReturnValue(instruction).value());
        break;
      case Op::FunctionCall:
        if (MayBeAddress(instruction.result))
          Join(NodeOf(as::FunctionCall(instruction).function()), NodeOf(instruction.result));
        for (size_t operand = 1; operand < instruction.count; ++operand) {
          Flow(NodeOf(calls.Parameter(instruction, operand)), instruction[operand]);
        }
        break;
      case Op::Phi:
      case Op::Select:
      case Op::CopyObject:
      case Op::Bitcast:
      case Op::QToAddress:
      case Op::QFromAddress:
        if (!MayBeAddress(instruction.result)) break;
        for (const Id value : instruction.operands()) Flow(NodeOf(instruction.result), value);
        break;
      case Op::CompositeExtract:
        ConnectPart(module_.TypeOf(as::CompositeExtract(instruction).composite()),
                    as::CompositeExtract(instruction).indexes(), instruction.result);
        break;
      case Op::CompositeInsert:
        ConnectPart(instruction.type, as::CompositeInsert(instruction).indexes(),
                    as::CompositeInsert(instruction).object());
        break;
      case Op::CompositeConstruct:
        for (uint32_t part = 0; part < instruction.count; ++part) {
          ConnectPart(instruction.type, Words(&part, 1), instruction[part]);
        }
        break;
      case Op::CopyLogical:
        ConnectAlike(shapes_.Of(instruction.type),
                     shapes_.Of(module_.TypeOf(as::Unary(instruction).operand())));
        break;
      default:
        break;
    }
  }
}

const Shape& Regions::ShapeToStore(const Instruction& instruction, const Access& access,
                                   bool retypes) {
  const Shape& shape = shapes_.Of(access);
  if (access.kind != Access::kLoad && access.kind != Access::kStore) return shape;
  if (shape.kind != Shape::kPointer && !integers_become_addresses_) return shape;
  const Id value = StoredValue(instruction);
  const bool is_traced = MayBeAddress(value) && places_.IsBase(value);
  if (shape.kind != Shape::kPointer) {
    if (!is_traced || !retypes || shapes_.pointer_size() != 8 || has_storage_only_types_)
      return shape;

    const bool is_aligned =
        places_.StrideAlignment(access.pointer) >= 8 && places_.Of(access.pointer).offset % 8 == 0;
    if (!IsAccessed(NodeOf(value)) || !is_aligned) return shape;
  }
  // A value that says nothing about its region, such as null, leaves the choice to the others.
  if (!is_traced) return shapes_.Of(access.type);
  const Shape& leaf =
      shapes_.NewPointer(shape.kind == Shape::kPointer ? DeclaredType(module_, value) : 0);
  sets_.Join(NodeOf(value), NodeOf(leaf));
  return leaf;
}

// A cycle of types can be broken only at a pointer to a struct.
const Shape* Regions::DeclaredPointee(Id declared, int depth) {
  const as::QDeclared type(module_.Def(declared));
  if (type.op != Op::QDeclared) return nullptr;
  if (module_.HasPhysicalPointers())
    return type.pointee() != 0 ? &shapes_.Of(type.pointee()) : &shapes_.Unsigned(4);
  if (type.pointee() == 0 || type.storage_class() != StorageClass::PhysicalStorageBuffer)
    return nullptr;
  const Shape& pointee = shapes_.Of(type.pointee());
  // The offsets that it would be given are right only for the default lengths.
  if (pointee.specialized && pointee.lacks_layout) return nullptr;
  if (!rules_.Allows(pointee) || !rules_.AllowsAlone(pointee) || MatrixLayoutOf(pointee))
    return nullptr;
  if (pointee.kind == Shape::kStruct) {
    return pointee.extent == kEndless ? &shapes_.AsBlock(pointee, Shape::kBlock) : &pointee;
  }
  if (NeedsStructToBeCast(module_, pointee)) return nullptr;
  const bool ends = pointee.kind == Shape::kPointer && depth < 4 &&
                    DeclaredPointee(type.pointee(), depth + 1) != nullptr;
  return !pointee.has_pointer || ends ? &pointee : nullptr;
}

const Shape& Regions::RecoverPointee(Node region) {
  std::vector<Demand> demands;
  auto positions = regions_[region].accesses;
  std::ranges::sort(positions);
  demands.reserve(positions.size());
  for (const uint32_t position : positions) {
    const Instruction instruction = accesses_[position];
    const Access access = AsAccess(module_, instruction);
    const Shape& shape = ShapeToStore(instruction, access, /*retypes=*/true);
    const bool is_aligned =
        access.memory.alignment == 0 || access.memory.alignment >= shape.scalar_size;
    const bool is_left_to_casts =
        shape.has_narrow && has_storage_only_types_ && module_.Has(Capability::Int64);
    if (shape.extent == 0 || !is_aligned || is_left_to_casts) continue;
    AddDemands(module_, shapes_,
               {SiteBehindAddress(places_.Of(access.pointer)), &shape,
                access.kind >= Access::kAtomic ? Demand::kExact : Demand::kPlain},
               demands);
  }
  // In an array that is walked, all constant indices speak of the one element.
  const int64_t step = regions_[region].step;
  const bool is_array =
      step != 0 && std::ranges::all_of(demands, [&](const Demand& demand) {
        return demand.site.last + demand.shape->extent - RoundDown(demand.site.first, step) <= step;
      });
  for (Demand& demand : demands)
    demand.site.Rebase(is_array ? RoundDown(demand.site.first, step) : 0);
  std::erase_if(demands, [](const Demand& demand) {
    return demand.site.first < 0 || demand.site.first > std::numeric_limits<int32_t>::max();
  });

  const Shape& record = Recover(shapes_, rules_, std::move(demands), {.carriers = false});
  if (record.fields.empty() || !rules_.Allows(record)) return shapes_.Unsigned(4);
  const bool can_step = is_array && record.extent <= step && step % record.scalar_size == 0;
  if (!can_step) regions_[region].step = 0;
  const Field& first = record.fields[0];
  if (record.type == 0 && record.fields.size() == 1 && first.offset == 0 &&
      first.shape->kind <= Shape::kVector && !first.shape->has_pointer &&
      !NeedsStructToBeCast(module_, *first.shape)) {
    return *first.shape;
  }
  const bool is_block =
      !can_step && (record.type == 0 || record.block != Shape::kNoBlock || record.open_ended);
  return shapes_.AsBlock(record, is_block ? Shape::kBlock : Shape::kNoBlock);
}

AddressType Regions::TypeOf(Id declared, Node node) {
  if (const Shape* pointee = DeclaredPointee(declared)) {
    const auto size = static_cast<uint32_t>(pointee->size);
    const uint32_t stride = module_.Find(declared, Decoration::ArrayStride).value_or(0);
    return {pointee, declared, 0, stride == 0 && module_.TargetsKernel() ? size : stride};
  }
  const Node region = sets_.Find(node);
  if (!IsAccessed(region)) return {};
  if (regions_[region].pointee == nullptr) {
    const Shape* pointee = &RecoverPointee(region);
    regions_[region].pointee = pointee;
  }
  return {regions_[region].pointee, 0, region, regions_[region].step};
}

AddressType Regions::TypeOf(Id base) { return TypeOf(DeclaredType(module_, base), NodeOf(base)); }

AddressType Regions::TypeOf(const Shape& pointer_leaf) {
  return TypeOf(pointer_leaf.type, NodeOf(pointer_leaf));
}

}  // namespace qptr::ir
