#include "analyze/origin_values.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "analyze/programs.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

constexpr size_t kMostParts = 64;

OriginMemory::Bytes AnyByte() { return {.start = Offsets::MultiplesOf(1), .size = 1}; }

// The first word of a scalar at `offsets` from `where`.
OriginMemory::Bytes FirstWord(const OriginValues::Where& where, const Offsets& offsets,
                              uint32_t size) {
  const uint32_t promised =
      std::gcd(where.alignment, std::gcd(offsets.stride, static_cast<uint32_t>(offsets.anchor)));
  return {.start = offsets + Offsets::Exactly(where.offset),
          .alignment = where.alignment == 0 ? size : std::gcd(promised, size),
          .size = std::min(size, 4U)};
}

OriginMemory::Bytes SecondWord(OriginMemory::Bytes bytes) {
  bytes.lead = 4;
  return bytes;
}

// Time is ignored, so a second load through a pointer has the facts of the first. Unoptimized code
// is mostly such loads, and names the same places in a variable again in each function.
class Repeats {
 public:
  using Node = OriginGraph::Node;

  // The nodes below `first_local` are those of globals.
  Repeats(const Roots& roots, const OriginMemory& memory, Node first_local)
      : roots_(roots), memory_(memory), first_local_(first_local) {}

  void Enter(Id function) { program_ = memory_.ProgramOf(function); }

  // The node of an earlier load or offset like this one, or else `next`, which this one then gets.
  Node Find(const Instruction& use, Node pointer, Node next) {
    if (pointer == 0 || roots_.Find(use.result) != nullptr) return next;
    if (use.op == Op::QOffset) {
      if (pointer >= first_local_) return next;
      return offsets_.try_emplace({pointer, OffsetOperand(use)}, next).first->second;
    }
    const as::QLoad load(use);
    constexpr size_t kMask = as::QLoad::kMemoryAccess;  // An alignment comes right after it.
    const Manner manner = {load.type,           program_,    load.matrix_stride(),
                           load.access_flags(), load[kMask], load[kMask + 1]};
    auto& [latest, first] = loads_[pointer];
    if (std::exchange(latest, manner) != manner) first = next;
    return first;
  }

 private:
  using Manner = std::array<uint32_t, 6>;  // All that a load's facts depend on, but its pointer.

  const Roots& roots_;
  const OriginMemory& memory_;
  const Node first_local_;
  Id program_ = 0;  // Behind an address, each has a memory of its own.
  absl::flat_hash_map<std::pair<Node, int64_t>, Node> offsets_;
  IdMap<std::pair<Manner, Node>> loads_;  // The latest through each node.
};

}  // namespace

OriginValues::OriginValues(const Module& module, const Roots& roots, Shapes& shapes,
                           OriginGraph& graph, OriginMemory& memory)
    : module_(module),
      shapes_(shapes),
      graph_(graph),
      memory_(memory),
      combine_{OriginRule::kCombine},
      nodes_(module.bound()),
      next_memory_(module.bound()) {
  if (MaySpellAddresses(module)) combine_.options = OriginRule::kDeclared;
  NumberNodes(roots);
  if (has_large_) ReadLargeValues();
  // A call's result is its callee's, so that both are given one form.
  for (const Instruction& call : module.code) {
    if (call.op == Op::FunctionCall && module.TypeOf(call[0]) == call.type)
      nodes_[call.result] = Of(call[0]);
  }
}

void OriginValues::NumberNodes(const Roots& roots) {
  const Node first = graph_.AddNodes(0);
  Node next = first;
  IdMap<Nodes> by_type;
  const auto count = [&](const Instruction& value) -> Nodes& {
    if (!by_type.contains(value.type)) by_type[value.type] = CountNodes(value.type);
    return nodes_[value.result] = *by_type.Find(value.type);
  };
  const auto number = [&](Nodes& nodes) {
    nodes.first = nodes.count == 0 ? 0 : next;
    next += nodes.count + (nodes.is_large ? 1 : 0);
    has_large_ |= nodes.is_large;
  };
  for (const Instruction& global : module_.globals) number(count(global));
  Repeats repeats(roots, memory_, next);
  for (const Instruction& instruction : module_.code) {
    if (instruction.op == Op::Function) repeats.Enter(instruction.result);
    FetchOperandsAhead(module_.code, instruction);
    Nodes& nodes = count(instruction);
    if (IsOneOf<Op::QLoad, Op::QOffset>(instruction.op) && nodes.count != 0 && !nodes.is_large) {
      nodes.first =
          repeats.Find(instruction, Of(as::PointerUse(instruction).pointer()).first, next);
      nodes.is_repeat = nodes.first != next;
    }
    if (!nodes.is_repeat) number(nodes);
  }
  graph_.AddNodes(next - first);
}

OriginValues::Nodes OriginValues::CountNodes(Id type) {
  if (type == 0 || module_.Def(type).op == Op::TypeVoid) return {};
  const Parts& parts = PartsOf(shapes_.Of(type));
  return {0, static_cast<uint8_t>(parts.is_large ? 1 : parts.parts.size()), parts.is_large};
}

void OriginValues::ReadLargeValues() {
  for (const auto* section : {&module_.globals, &module_.code}) {
    for (const Instruction& instruction : *section) {
      if (instruction.op == Op::Function) memory_.Enter(instruction.result);
      const Nodes nodes = nodes_[instruction.result];
      if (!nodes.is_large) continue;
      graph_.ForbidUnifying(nodes.first + 1);
      memory_.Load(nodes.first, nodes.first + 1, AnyByte());
    }
  }
}

// The result holds until the next call.
const OriginValues::Parts& OriginValues::PartsOf(const Shape& shape) {
  if (const Parts* known = parts_.Find(shape.index)) return *known;
  Parts whole;
  const auto add = [&](const Shape& inner, const Offsets& offsets) {
    const Parts& more = PartsOf(inner);
    for (const Part& part : more.parts) whole.parts.push_back({part.offsets + offsets, part.size});
    whole.is_large = more.is_large || whole.parts.size() > kMostParts;
  };
  // The words of an address are told apart.
  const bool has_words =
      shape.kind == Shape::kVector && shape.count <= 4 && shape.element->kind == Shape::kInteger;
  if (!shape.IsSplittable()) {
    whole.parts.push_back({{}, shape.scalar_size});
  } else if (shape.kind == Shape::kStruct || has_words) {
    for (uint32_t number = 0; number < shape.parts() && !whole.is_large; ++number) {
      whole.firsts.push_back(static_cast<uint8_t>(whole.parts.size()));
      add(*shape.Part(number).shape, Offsets::Exactly(shape.Part(number).offset));
    }
  } else {
    add(*shape.element, Offsets::Run(shape.stride, shape.length != 0 ? 0 : shape.count));
  }
  if (whole.is_large) whole = {.is_large = true};
  return parts_[shape.index] = std::move(whole);
}

OriginValues::Node OriginValues::Any(Id value) {
  const Nodes nodes = Of(value);
  if (nodes.count <= 1) return nodes.first;
  const Node any = graph_.AddNodes(1);
  Copy({any, 1}, nodes, OriginRule::kCopy);
  return any;
}

OriginValues::Node OriginValues::NewMemory(Id& name) {
  const Node pointer = graph_.AddNodes(1);
  name = next_memory_++;
  graph_.Seed(pointer, {.targets = graph_.sets().OfStart(name)});
  return pointer;
}

// A run of insertions shares one memory, or each read would go through all of them.
OriginValues::Node OriginValues::OwnBytes(Id large) {
  if (const Node* known = own_bytes_.Find(large)) return *known;
  const Instruction insertion = module_.Def(large);
  Node own = insertion.op == Op::CompositeInsert ? own_bytes_.ValueOr(insertion[1]) : 0;
  if (Id name = 0; own == 0 || module_.Def(insertion[1]).op != Op::CompositeInsert)
    own = NewMemory(name);
  graph_.Copy(Of(large).first + 1, own);
  return own_bytes_[large] = own;
}

void OriginValues::Seed(Id value, NodeFacts facts) {
  const Nodes nodes = Of(value);
  if (nodes.is_large) {
    const Node node = graph_.AddNodes(1);
    graph_.Seed(node, facts);
    return Fill(value, node);
  }
  for (Node node = nodes.first; node < nodes.first + nodes.count; ++node) graph_.Seed(node, facts);
}

void OriginValues::Fill(Id value, Node node) {
  if (Of(value).is_large) return memory_.Store(node, OwnBytes(value), AnyByte());
  Copy(Of(value), {node, 1}, OriginRule::kCopy);
}

void OriginValues::Copy(Nodes to, Nodes from, OriginRule::Kind kind) {
  if (to.count == 1 && from.count == 1) return graph_.Derive(to.first, kind, from.first);
  if (to.count == 0 || from.count == 0) return;
  for (uint32_t part = 0; part < std::max(to.count, from.count); ++part)
    graph_.Derive(to.first + part % to.count, kind, from.first + part % from.count);
}

void OriginValues::Copy(Id to, Id from, OriginRule::Kind kind) {
  if (!Of(to).is_large) return Copy(Of(to), Of(from), kind);
  if (!Of(from).is_large) return Fill(to, Any(from));
  if (Congruent(ShapeOf(to), ShapeOf(from)))
    return graph_.Copy(Of(to).first + 1, Of(from).first + 1);
  MoveAlike({OwnBytes(to)}, ShapeOf(to), {Of(from).first + 1}, ShapeOf(from));
}

// Between shapes that have like parts in other places. It recurses as deep as types nest.
void OriginValues::MoveAlike(const Where& to, const Shape& to_shape, const Where& from,
                             const Shape& from_shape) {
  if (Congruent(to_shape, from_shape) || !to_shape.IsSplittable() ||
      to_shape.kind != from_shape.kind || to_shape.parts() != from_shape.parts()) {
    return memory_.Move(Moved(to), Moved(from), 0, to_shape.extent);
  }
  for (uint32_t number = 0; number < to_shape.parts() && graph_.Spend(1); ++number) {
    const Field target = to_shape.Part(number);
    const Field source = from_shape.Part(number);
    MoveAlike({to.pointer, Saturate(to.offset + target.offset)}, *target.shape,
              {from.pointer, Saturate(from.offset + source.offset)}, *source.shape);
  }
}

OriginValues::Nodes OriginValues::Within(Id value, Words indices) {
  Nodes nodes = Of(value);
  const Shape* shape = &ShapeOf(value);
  for (const uint32_t index : indices) {
    if (nodes.count <= 1) break;
    const std::vector<uint8_t>& firsts = PartsOf(*shape).firsts;
    if (!firsts.empty() && index >= firsts.size()) break;
    if (!firsts.empty()) nodes.first += firsts[index];
    shape = shape->Part(index).shape;
    nodes.count = static_cast<uint8_t>(PartsOf(*shape).parts.size());
  }
  return nodes;
}

int64_t OriginValues::OffsetWithin(Id value, Words indices) {
  int64_t offset = 0;
  const Shape* shape = &ShapeOf(value);
  for (const uint32_t index : indices) {
    if (shape->IsLeaf() || (shape->kind == Shape::kStruct && index >= shape->parts())) break;
    offset = Saturate(offset + Saturate(shape->Part(index).offset));
    shape = shape->Part(index).shape;
  }
  return offset;
}

void OriginValues::Extract(Id part, Id composite, Words indices) {
  if (!Of(composite).is_large) return Copy(Of(part), Within(composite, indices), OriginRule::kCopy);
  Read(part, ShapeOf(composite).PartAt(indices),
       {Of(composite).first + 1, OffsetWithin(composite, indices)});
}

void OriginValues::Insert(Id composite, Words indices, Id part) {
  if (!Of(composite).is_large) return Copy(Within(composite, indices), Of(part), OriginRule::kCopy);
  Write(part, ShapeOf(composite).PartAt(indices),
        {OwnBytes(composite), OffsetWithin(composite, indices)});
}

OriginValues::Node OriginValues::Moved(const Where& where) {
  if (where.offset == 0) return where.pointer;
  const Node moved = graph_.AddNodes(1);
  graph_.ForbidUnifying(moved);
  graph_.Derive(moved, {.kind = OriginRule::kStep, .delta = Offsets::Exactly(where.offset)},
                where.pointer);
  return moved;
}

void OriginValues::Read(Id value, const Shape& shape, const Where& where) {
  const Nodes nodes = Of(value);
  if (nodes.is_large) return graph_.Copy(nodes.first + 1, Moved(where));
  const std::vector<Part>& parts = PartsOf(shape).parts;
  for (uint32_t part = 0; part < std::min<size_t>(nodes.count, parts.size()); ++part) {
    const OriginMemory::Bytes bytes = FirstWord(where, parts[part].offsets, parts[part].size);
    if (parts[part].size <= 4) {
      memory_.Load(nodes.first + part, where.pointer, bytes);
      continue;
    }
    const Node low = graph_.AddNodes(2);
    memory_.Load(low, where.pointer, bytes);
    memory_.Load(low + 1, where.pointer, SecondWord(bytes));
    graph_.Derive(nodes.first + part, combine_, low, low + 1);
  }
}

void OriginValues::WriteScalar(Node value, uint32_t size, const Where& where,
                               const Offsets& offsets) {
  const OriginMemory::Bytes bytes = FirstWord(where, offsets, size);
  if (size <= 4) return memory_.Store(value, where.pointer, bytes);
  const Node low = graph_.AddNodes(2);
  // A pointer of four bytes is whole in the low word.
  const bool is_split = shapes_.pointer_size() == 8;
  graph_.Define(low, {is_split ? OriginRule::kLowWord : OriginRule::kCopy}, value);
  graph_.Define(low + 1, {OriginRule::kHighWord}, value);
  memory_.Store(low, where.pointer, bytes);
  memory_.Store(low + 1, where.pointer, SecondWord(bytes));
}

void OriginValues::Write(Id value, const Shape& shape, const Where& where) {
  const Nodes nodes = Of(value);
  if (nodes.is_large) {
    return memory_.Move(Moved(where), nodes.first + 1, 0,
                        shape.specialized ? kEndless : shape.extent);
  }
  const std::vector<Part>& parts = PartsOf(shape).parts;
  for (uint32_t part = 0; part < std::min<size_t>(nodes.count, parts.size()); ++part)
    WriteScalar(nodes.first + part, parts[part].size, where, parts[part].offsets);
}

}  // namespace qptr::ir
