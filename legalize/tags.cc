#include "legalize/tags.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "absl/container/flat_hash_set.h"
#include "legalize/editing.h"
#include "qptr/flat_addresses.h"
#include "simplify/searches.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kFirstDynamicTag = 0x6000'0000;  // Of the arrays whose indices are computed.
constexpr uint32_t kIndexBits = 20;
constexpr uint32_t kIndexMask = (1 << kIndexBits) - 1;
constexpr uint32_t kMostArrays = 511;

MemoryKind KindOf(const Root& root) {
  if (IsBufferClass(root.storage)) return MemoryKind::kBuffer;
  return root.storage == StorageClass::Workgroup ? MemoryKind::kWorkgroup : MemoryKind::kPrivate;
}

}  // namespace

Tags::Tags(Builder& builder, const Provenance& provenance, const Homes& homes,
           const BufferArrays& arrays, Reporter& reporter)
    : builder_(builder),
      module_(builder.module()),
      homes_(homes),
      arrays_(arrays),
      reporter_(reporter) {
  if (module_.model.pointer_size != 4) {
    if (KeepsAllocationsApart(module_)) spacing_ = kCheckedSpacing;
    return;
  }
  // The number of tags has to be known beforehand.
  absl::flat_hash_set<Id> flowing;
  for (const Id root : provenance.crowd()) flowing.insert(homes.HomeOf(root));
  for (const Instruction& instruction : module_.code) {
    ForEachPointerValue(module_, instruction, [&](size_t operand) {
      for (const PointerTarget& target : provenance.Of(instruction[operand]).targets)
        flowing.insert(homes.HomeOf(target.root));
    });
  }
  // A kernel may find a pointer to any of its buffers where another has left it.
  for (const Instruction& global : module_.globals) {
    if (module_.HasFlatPointers() && global.op == Op::QVariable &&
        VariableOp(global).storage == StorageClass::StorageBuffer)
      flowing.insert(global.result);
  }
  // The top bit stays clear.
  offset_bits_ = module_.HasFlatPointers() ? kKindShiftInWord - NumberBindings(flowing)
                                           : 31 - std::bit_width(flowing.size());
  too_wide_crowds_ = provenance.crowds().AnyOf([this](Id root) { return IsTooWideToPack(root); });
}

// Of a buffer, or else 0.
uint32_t Tags::BindingOf(Id root) const {
  constexpr uint32_t kBindingBits = 24;
  const Root& found = homes_.RootOf(root);
  if (!IsBufferClass(found.storage)) return 0;
  if ((found.flags & kProgramScopeVariable) != 0) return TagOfProgramScopePart(module_, root);
  if (found.storage == StorageClass::PushConstant) return (1 << kKindShiftInTag) - 1;
  return 1 + (module_.Find(root, Decoration::DescriptorSet).value_or(0) % 4 << kBindingBits) +
         module_.Find(root, Decoration::Binding).value_or(0) * spacing_ % (1 << kBindingBits);
}

// Gives the bits that tell apart the roots of any one kind.
uint32_t Tags::NumberBindings(const absl::flat_hash_set<Id>& flowing) {
  std::array<size_t, 4> counts = {};
  packed_bindings_ = {0};
  for (const Id root : flowing) {
    const MemoryKind kind = KindOf(homes_.RootOf(root));
    kind == MemoryKind::kBuffer ? packed_bindings_.push_back(BindingOf(root))
                                : void(++counts[Word(kind)]);
  }
  std::ranges::sort(packed_bindings_);
  packed_bindings_.erase(std::ranges::unique(packed_bindings_).begin(), packed_bindings_.end());
  return std::bit_width(std::max(std::ranges::max(counts), packed_bindings_.size()) - 1);
}

uint32_t Tags::FlatTag(Id root) {
  const MemoryKind kind = KindOf(homes_.RootOf(root));
  uint32_t number = kind == MemoryKind::kBuffer
                        ? BindingOf(root)
                        : counts_[Word(kind)]++ * spacing_ % (1 << kKindShiftInTag);
  if (kind == MemoryKind::kBuffer && is_packed())
    number = static_cast<uint32_t>(std::ranges::lower_bound(packed_bindings_, number) -
                                   packed_bindings_.begin());
  return kFirstTag +
         (Word(kind) << (is_packed() ? kKindShiftInWord - offset_bits_ : kKindShiftInTag)) + number;
}

uint32_t Tags::Of(Id root) {
  const uint32_t number = spacing_ == 1 ? count() + 1 : (count() + 1) * spacing_ & kIndexMask;
  const auto [entry, is_new] = tags_.try_emplace(root, kFirstTag + number);
  if (is_new && module_.HasFlatPointers()) entry->second = FlatTag(root);
  if (is_new && homes_.RootOf(root).is_descriptor_array) {
    entry->second = (arrays_.HasOnlyConstants(root) ? kFirstTag : kFirstDynamicTag) +
                    (++array_count_ << kIndexBits);
    if (array_count_ > kMostArrays || VariableOp(module_.Def(root)).descriptor_lengths.size() > 1) {
      reporter_.Error(Problem::kLimit, module_.Def(root),
                      "pointers may flow from at most 511 descriptor arrays, each of one level");
    }
  }
  return entry->second;
}

Id Tags::EmitSelector(Id tag) {
  const Id is_dynamic = builder_.Emit(Op::SGreaterThanEqual, builder_.Bool(),
                                      {tag, builder_.Constant(kFirstDynamicTag)});
  return builder_.Select(builder_.Uint(), is_dynamic,
                         builder_.Apply(Op::BitwiseAnd, tag, ~kIndexMask), tag);
}

Id Tags::EmitStart(Id root, const Origins& origins, Id words, Id index) {
  const BufferArrays::Indexing indexing = arrays_.IndexingOf(root, origins);
  if (indexing == BufferArrays::kNone) return root;
  if (index == 0 && indexing == BufferArrays::kConstant)
    index = builder_.Constant(*arrays_.ConstantsOf(root).begin());
  if (index == 0)
    index = builder_.Apply(Op::BitwiseAnd, builder_.Extract(builder_.Uint(), words, 1), kIndexMask);
  const Id start = builder_.Emit(Op::QElement, builder_.Pointer(), {root, index});
  if (indexing == BufferArrays::kNonUniform) module_.Decorate(start, Decoration::NonUniform);
  return start;
}

Id Tags::EmitPointer(Id start, const Offsets& offsets, Id words, uint32_t unit, Id& index) {
  if (!offsets.IsExact()) {
    const Linear distance{-offsets.anchor, {{builder_.Extract(builder_.Uint(), words, 0), unit}}};
    index = EmitQuotient(builder_, distance, offsets.stride);
  }
  return EmitPointer(start, offsets, index);
}

Id Tags::EmitPointer(Id start, const Offsets& offsets, Id index) {
  const Id anchor = builder_.Offset(start, offsets.anchor);
  if (offsets.IsExact()) return anchor;
  if (offsets.least == -kEndless) return builder_.Step(anchor, index, offsets.stride);
  const int64_t count = (offsets.greatest - offsets.least) / offsets.stride + 1;
  const bool is_open = count > std::numeric_limits<int32_t>::max();
  return builder_.Element(anchor, index, offsets.stride,
                          is_open ? 0 : static_cast<uint32_t>(count));
}

Id Tags::Pack(Id words) {
  if (!is_packed()) return builder_.FromAddress(words);
  const Id low = builder_.Extract(builder_.Uint(), words, 0);
  const Id high = builder_.Extract(builder_.Uint(), words, 1);
  // Of a negative offset, the high word is one less than the tag.
  const Id tag = builder_.Apply2(Op::IAdd, high, builder_.Apply(Op::ShiftRightLogical, low, 31));
  return builder_.FromAddress(
      builder_.Apply2(Op::IAdd, builder_.Apply(Op::ShiftLeftLogical, tag, offset_bits_), low));
}

Id Tags::Unpack(Id pointer, bool is_signed) {
  if (!is_packed()) return builder_.ToWordPair(pointer);
  const Id u32 = builder_.Uint();
  const Id packed = builder_.Emit(Op::QToAddress, u32, {pointer});
  const Id rounded = builder_.Apply(Op::IAdd, packed, is_signed ? 1U << (offset_bits_ - 1) : 0);
  const Id number = builder_.Apply(Op::ShiftRightLogical, rounded, offset_bits_);
  const Id is_null = builder_.Emit(Op::IEqual, builder_.Bool(), {number, builder_.Constant(0)});
  Id high = builder_.Select(u32, is_null, number, builder_.Apply(Op::IAdd, number, kFirstTag));
  const Id low =
      builder_.Apply2(Op::ISub, packed, builder_.Apply(Op::ShiftLeftLogical, number, offset_bits_));
  if (is_signed)
    high = builder_.Apply2(Op::IAdd, high, builder_.Apply(Op::ShiftRightArithmetic, low, 31));
  return builder_.Emit(Op::CompositeConstruct, builder_.WordPair(), {low, high});
}

bool Tags::IsTooWideToPack(Id root) const {
  const Instruction variable = module_.Def(homes_.HomeOf(root));
  if (variable.op != Op::QVariable) return false;
  const VariableOp operands(variable);
  return !operands.descriptor_lengths.empty() || operands.size >> offset_bits_ != 0;
}

void Tags::CheckPackable(const Origins& origins, const Instruction& at) {
  if (!is_packed()) return;
  const bool is_too_wide =
      origins.Has(Origins::kCrowd)
          ? too_wide_crowds_[origins.crowd - kFirstCrowd]
          : std::ranges::any_of(origins.targets, [&](const PointerTarget& target) {
              return IsTooWideToPack(target.root);
            });
  if (!is_too_wide && !origins.MayBeAddress()) return;
  reporter_.Error(Problem::kInexpressible, at,
                  "four bytes cannot hold this pointer: beside a logical pointer it may be an "
                  "address, or it points into a descriptor array or a very large variable",
                  "use 8-byte pointers, or keep it out of memory and integers");
}

}  // namespace qptr::ir
