#include "legalize/homes.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "absl/strings/str_cat.h"

namespace qptr::ir {
namespace {

// No device address has such a high word: its top bits are all equal.
constexpr uint32_t kFirstTag = 0x4000'0000;
constexpr uint32_t kFirstArrayTag = 0x6000'0000;
constexpr uint32_t kDescriptorMask = (1 << 20) - 1;
constexpr int64_t kLargestPool = 1 << 30;

}  // namespace

uint32_t UnitOf(const Origins& origins, const Targets& targets) {
  if ((origins.flags & ~Origins::kBlurred) != 0) return 1;
  int64_t unit = 0;
  for (const auto& [root, offsets] : targets)
    unit = std::gcd(unit, std::gcd<int64_t>(offsets.anchor, offsets.stride));
  return unit > 0 && unit < kLargestPool ? static_cast<uint32_t>(unit) : 1;
}

Homes::Homes(Builder& builder, const Roots& roots, const Provenance& provenance, Reporter& reporter)
    : builder_(builder),
      module_(builder.module()),
      roots_(roots),
      provenance_(provenance),
      reporter_(reporter) {
  Pool(StorageClass::Private);
  Pool(StorageClass::Workgroup);
  for (const Id root : provenance.crowd()) crowd_.push_back({root, Offsets::MultiplesOf(1)});
  crowd_ = Pooled(std::move(crowd_));
  if (module_.model.pointer_size != 4) return;
  // Four bytes hold a tag above an offset, so the number of tags has to be known beforehand.
  absl::flat_hash_set<Id> flowing;
  for (const Instruction& instruction : module_.code) {
    ForEachPointerValue(module_, instruction, [&](size_t operand) {
      for (const PointerTarget& target : provenance.Of(instruction[operand]).targets)
        flowing.insert(target.root);
    });
  }
  packed_offset_bits_ = 32 - std::bit_width(flowing.size() + crowd_.size() + 1);
  is_crowd_too_wide_ = IsTooWideToPack(crowd_);
}

void Homes::Pool(StorageClass storage) {
  if (provenance_.crowd().empty()) return;
  absl::flat_hash_set<Id> passed_groups;
  for (const Root& root : roots_.all()) {
    if (root.is_bound) passed_groups.insert(roots_.Group(root.id));
  }
  Shapes shapes(module_);
  const Id pool = module_.NewId();
  int64_t size = 0;
  for (const Id id : provenance_.crowd()) {
    const Root& root = *roots_.Find(id);
    const Instruction variable = module_.Def(id);
    const Shape& shape = shapes.Of(root.declared);
    const bool is_in_class = storage == StorageClass::Private
                                 ? IsLocalClass(root.storage)
                                 : root.storage == storage && shape.block == Shape::kNoBlock &&
                                       VariableOp(variable).initializer == 0;
    if (!is_in_class || variable.op != Op::QVariable || root.is_fixed || shape.has_handle ||
        shape.specialized || passed_groups.contains(roots_.Group(id)) ||
        size + shape.size > kLargestPool) {
      continue;
    }
    size = RoundUp(size,
                   std::max({shape.alignment, provenance_.alignment(), shape.size >= 8 ? 8U : 4U}));
    homes_[id] = {pool, size};
    size += std::max<int64_t>(shape.size, 1);
  }
  if (size == 0) return;
  module_.globals.push_back(
      module_.Make(Op::QVariable, builder_.Pointer(), pool,
                   {Word(storage), 0, static_cast<uint32_t>(RoundUp(size, 4)), 0, 0}));
  pools_.push_back({.id = pool, .storage = storage});
}

Targets Homes::Pooled(Targets targets) const {
  for (PointerTarget& target : targets) {
    if (const Home* home = homes_.Find(target.root))
      target = {home->pool, target.offsets + Offsets::Exactly(home->offset)};
  }
  std::ranges::stable_sort(targets, {}, &PointerTarget::root);
  Targets merged;
  for (const PointerTarget& target : targets) {
    if (merged.empty() || merged.back().root != target.root) merged.push_back(target);
    merged.back().offsets = merged.back().offsets.Join(target.offsets);
  }
  return merged;
}

const Targets& Homes::TargetsOf(const Origins& origins) {
  if (origins.Has(Origins::kCrowd)) return crowd_;
  return homes_.empty() ? origins.targets : pooled_targets_.emplace_back(Pooled(origins.targets));
}

const Root& Homes::RootOf(Id id) const {
  const auto pool = std::ranges::find(pools_, id, &Root::id);
  return pool != pools_.end() ? *pool : *roots_.Find(id);
}

void Homes::Reach(Id root, Id function, const Instruction& at) {
  const Root& found = RootOf(root);
  if (found.function == 0 || found.function == function) return;
  const Op op = module_.Def(root).op;
  if (op == Op::QVariable || (op == Op::FunctionParameter && !found.is_fixed)) {
    promoted_groups_.insert(roots_.Group(root));
    return;
  }
  // A parameter has no source line, but what makes the pointer has.
  reporter_.Error(
      Problem::kInexpressible, at.op == Op::FunctionParameter ? module_.Def(root) : at,
      absl::StrCat("the pointer may come from ", reporter_.Name(root),
                   ", which is no variable and cannot be named again where the pointer is used"),
      "pass on what that pointer is made from, and make it where it is used");
}

bool Homes::Moves(Id root) const {
  const Root* found = roots_.Find(root);
  return found != nullptr && !found->is_bound &&
         (homes_.contains(root) || promoted_groups_.contains(roots_.Group(root)));
}

void Homes::Finish() {
  Prologues initializers;
  std::vector<Instruction> moved;
  Shapes shapes(module_);
  for (const Root& root : roots_.all()) {
    if (!Moves(root.id)) continue;
    Instruction variable = module_.Def(root.id);
    if (variable.op == Op::FunctionParameter) {
      // Nothing calls its function, so any variable can stand for it.
      const auto size = static_cast<uint32_t>(shapes.Of(root.declared).size);
      variable = module_.Make(Op::QVariable, variable.type, root.id,
                              {Word(root.storage), 0, size, root.declared, 0}, variable.origin);
      module_.RemoveAnnotations(root.id, [](const Instruction&) { return true; });
    }
    variable = MoveInitializer(module_, variable, root.function, initializers);
    if (const Home* home = homes_.Find(root.id)) {
      module_.RemoveAnnotations(root.id, [](const Instruction&) { return true; });
      variable =
          module_.Make(Op::QOffset, variable.type, root.id,
                       {home->pool, static_cast<uint32_t>(home->offset), 0}, variable.origin);
    } else if (root.storage == StorageClass::Function) {
      variable = module_.With(variable, VariableOp::kStorage, Word(StorageClass::Private));
    }
    moved.push_back(variable);
  }
  std::erase_if(module_.globals, [&](const Instruction& global) { return Moves(global.result); });
  std::erase_if(module_.code,
                [&](const Instruction& instruction) { return Moves(instruction.result); });
  module_.globals.insert(module_.globals.end(), moved.begin(), moved.end());
  InsertPrologues(module_, initializers);
}

uint32_t Homes::Tag(Id root) {
  const auto [entry, is_new] = tags_.try_emplace(root, kFirstTag + 1 + tags_.size());
  if (is_new && RootOf(root).is_descriptor_array) {
    entry->second = kFirstArrayTag + (array_tags_++ << 20);
    if (array_tags_ > 512 || VariableOp(module_.Def(root)).descriptor_lengths.size() > 1) {
      reporter_.Error(Problem::kLimit, module_.Def(root),
                      "pointers may flow from at most 512 descriptor arrays, each of one level");
    }
  }
  return entry->second;
}

Id Homes::EmitTag(Id root, const Place& place) {
  Linear tag{.constant = Tag(root)};
  if (!place.descriptors.empty()) tag.terms.emplace_back(place.descriptors[0], 1);
  return EmitQuotient(builder_, tag);
}

Id Homes::EmitSelector(Id tag) {
  const Id is_array = builder_.Emit(Op::UGreaterThanEqual, builder_.Bool(),
                                    {tag, builder_.Constant(kFirstArrayTag)});
  return builder_.Select(builder_.Uint(), is_array,
                         builder_.Apply(Op::BitwiseAnd, tag, ~kDescriptorMask), tag);
}

Id Homes::EmitPointer(const PointerTarget& target, Id words, uint32_t unit, Id& index) {
  Id start = target.root;
  if (RootOf(target.root).is_descriptor_array) {
    const Id descriptor = builder_.Apply(
        Op::BitwiseAnd, builder_.Extract(builder_.Uint(), words, 1), kDescriptorMask);
    start = builder_.Emit(Op::QElement, builder_.Pointer(), {start, descriptor});
    if (module_.Has(Capability::ShaderNonUniform)) module_.Decorate(start, Decoration::NonUniform);
  }
  if (!target.offsets.IsExact()) {
    const Linear distance{-target.offsets.anchor,
                          {{builder_.Extract(builder_.Uint(), words, 0), unit}}};
    index = EmitQuotient(builder_, distance, target.offsets.stride);
  }
  return EmitPointer(start, target.offsets, index);
}

Id Homes::EmitPointer(Id start, const Offsets& offsets, Id index) {
  const Id anchor = builder_.Offset(start, offsets.anchor);
  if (offsets.IsExact()) return anchor;
  if (offsets.least == -kEndless) return builder_.Step(anchor, index, offsets.stride);
  const int64_t count = (offsets.greatest - offsets.least) / offsets.stride + 1;
  const bool is_open = count > std::numeric_limits<int32_t>::max();
  return builder_.Element(anchor, index, offsets.stride,
                          is_open ? 0 : static_cast<uint32_t>(count));
}

Id Homes::Pack(Id words) {
  if (packed_offset_bits_ == 0) return builder_.FromAddress(words);
  const Id u32 = builder_.Uint();
  return builder_.FromAddress(builder_.Emit(
      Op::BitFieldInsert, u32,
      {builder_.Extract(u32, words, 0), builder_.Extract(u32, words, 1),
       builder_.Constant(packed_offset_bits_), builder_.Constant(32 - packed_offset_bits_)}));
}

Id Homes::Unpack(Id pointer) {
  if (packed_offset_bits_ == 0) return builder_.ToWordPair(pointer);
  const Id u32 = builder_.Uint();
  const Id packed = builder_.Emit(Op::QToAddress, u32, {pointer});
  const Id number = builder_.Apply(Op::ShiftRightLogical, packed, packed_offset_bits_);
  const Id is_null = builder_.Emit(Op::IEqual, builder_.Bool(), {number, builder_.Constant(0)});
  const Id tag = builder_.Select(u32, is_null, number, builder_.Apply(Op::IAdd, number, kFirstTag));
  const Id offset = builder_.Apply(Op::BitwiseAnd, packed, (1U << packed_offset_bits_) - 1);
  return builder_.Emit(Op::CompositeConstruct, builder_.WordPair(), {offset, tag});
}

bool Homes::IsTooWideToPack(const Targets& targets) const {
  return std::ranges::any_of(targets, [&](const PointerTarget& target) {
    const Instruction variable = module_.Def(target.root);
    const uint32_t size = variable.op == Op::QVariable ? VariableOp(variable).size : 0;
    return RootOf(target.root).is_descriptor_array || size >> packed_offset_bits_ != 0;
  });
}

void Homes::CheckPackable(const Origins& origins, const Instruction& at) {
  if (packed_offset_bits_ == 0) return;
  const bool is_too_wide =
      origins.MayBeAddress() ||
      (origins.Has(Origins::kCrowd) ? is_crowd_too_wide_ : IsTooWideToPack(TargetsOf(origins)));
  if (!is_too_wide) return;
  reporter_.Error(Problem::kInexpressible, at,
                  "four bytes cannot hold this pointer: beside a logical pointer it may be an "
                  "address, or it points into a descriptor array or a very large variable",
                  "use 8-byte pointers, or keep it out of memory and integers");
}

}  // namespace qptr::ir
