#include "legalize/joined_stores.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "analyze/offsets.h"
#include "legalize/reordering.h"
#include "qptr/builder.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "qptr/prefetch.h"
#include "simplify/editing.h"

namespace qptr::ir {
namespace {

// An offset in a buffer, modulo 2^32. No two bytes of a buffer have the same.
struct Sum {
  bool operator==(const Sum&) const = default;

  absl::InlinedVector<std::pair<Id, uint32_t>, 2> terms;  // Each is a value and its factor.
  uint32_t constant = 0;
};

bool HasNoBitsOf(const Module& module, Id value, uint32_t mask) {
  const Offsets known = KnownValues(module, value);
  return mask < LowestBit(known.stride) && (known.anchor & mask) == 0;
}

// Takes constants out of an index, so that `4 * i` and `4 * i + 1` come to have one term.
void AddTerm(const Module& module, Id index, uint32_t factor, Sum& sum) {
  constexpr int kMostSteps = 6;
  const auto is_wide = [&](Id value) { return IntegerValueWidth(module, value) >= 32; };
  for (int step = 0; step < kMostSteps && is_wide(index); ++step) {
    const as::Binary operation(module.Def(index));
    if (IsOneOf<Op::UConvert, Op::SConvert>(operation.op) && is_wide(operation.left())) {
      index = operation.left();
      continue;
    }
    if (!IsOneOf<Op::IAdd, Op::IMul, Op::ShiftLeftLogical, Op::BitwiseOr>(operation.op)) break;
    Id other = operation.left(), number = operation.right();
    if (operation.op != Op::ShiftLeftLogical && ConstantValue(module, other))
      std::swap(other, number);
    const std::optional<int64_t> constant = ConstantValue(module, number);
    if (!constant) break;
    const auto low = static_cast<uint32_t>(*constant);
    if (operation.op == Op::IMul) {
      factor *= low;
    } else if (operation.op == Op::ShiftLeftLogical) {
      factor = low < 32 ? factor << low : 0;
    } else if (operation.op == Op::IAdd || HasNoBitsOf(module, other, low)) {
      sum.constant += factor * low;
    } else {
      break;
    }
    index = other;
  }
  sum.terms.emplace_back(index, factor);
}

class StoreJoiner {
 public:
  StoreJoiner(Module& module, const Pointers& pointers)
      : module_(module), pointers_(pointers), builder_(module), splices_(builder_) {}

  bool Run() {
    for (const uint32_t position : FetchedAhead(module_, pointers_.accesses)) {
      if (module_.code[position].op == Op::QStore) Visit(position);
    }
    if (splices_.empty()) return false;
    splices_.Commit();
    return true;
  }

 private:
  static constexpr uint32_t kAllBytes = 0b1111;

  struct Part {
    uint32_t position;
    uint32_t first_byte;
  };

  // Zero unless it is an integer that a buffer cannot hold.
  uint32_t NarrowSizeOf(Id value) const {
    const uint32_t width = IntegerValueWidth(module_, value);
    if (width == 0 || width >= 32) return 0;
    const bool is_held = module_.Has(width == 8 ? Capability::StorageBuffer8BitAccess
                                                : Capability::StorageBuffer16BitAccess);
    return is_held ? 0 : width / 8;
  }

  void Visit(uint32_t position) {
    const as::QStore store(module_.code[position]);
    const uint32_t size = NarrowSizeOf(store.value());
    if (size == 0) return;
    const Place place = pointers_.places.Of(store.pointer());
    const Root* buffer = pointers_.roots.Find(place.base);
    if (buffer == nullptr || !MayBeReordered(module_, store, *buffer)) return;
    Sum word{.constant = static_cast<uint32_t>(place.offset)};
    for (const Term& term : place.terms) AddTerm(module_, term.index, term.stride, word);
    if (std::ranges::any_of(word.terms, [](const auto& term) { return term.second % 4 != 0; }))
      return;
    const uint32_t first_byte = word.constant % 4, bytes = ((1U << size) - 1) << first_byte;
    if (bytes > kAllBytes) return;  // It lies across two words.
    word.constant -= first_byte;

    if (buffer != buffer_ || word != word_ || (bytes & bytes_) != 0 || !MayWaitUntil(position)) {
      buffer_ = buffer;
      word_ = std::move(word);
      bytes_ = 0;
      parts_.clear();
    }
    parts_.push_back({position, first_byte});
    bytes_ |= bytes;
    if (bytes_ == kAllBytes) Join();
  }

  // Each stretch of the code is asked about once at most.
  bool MayWaitUntil(uint32_t position) const {
    const auto between =
        std::span(module_.code).first(position).subspan(parts_.back().position + 1);
    return std::ranges::all_of(between, [&](const Instruction& other) {
      return MayPass(module_, pointers_, Access::kStore, *buffer_, other);
    });
  }

  void Join() {
    for (const Part& part : std::span(parts_).first(parts_.size() - 1))
      splices_.ReplaceOutright(part.position);
    builder_.origin = module_.code[parts_.back().position].origin;
    Id word = 0, start = 0;
    for (const auto [position, first_byte] : parts_) {
      const as::QStore store(module_.code[position]);
      const Id bits =
          builder_.Apply(Op::ShiftLeftLogical,
                         builder_.Resize(builder_.Uint(), store.value(), false), 8 * first_byte);
      word = word == 0 ? bits : builder_.Apply2(Op::BitwiseOr, word, bits);
      if (first_byte == 0) start = store.pointer();
    }
    builder_.Store(word, {.pointer = start, .memory = {.alignment = 4}});
    splices_.ReplaceOutright(parts_.back().position);
    buffer_ = nullptr;
  }

  Module& module_;
  const Pointers& pointers_;
  Builder builder_;
  Splices splices_;
  // The latest word that is stored in part, and the stores that may yet be joined.
  const Root* buffer_ = nullptr;
  Sum word_;
  uint32_t bytes_ = 0;  // A bit for each.
  absl::InlinedVector<Part, 4> parts_;
};

}  // namespace

bool JoinNarrowStores(Module& module, Analyses& analyses) {
  return module.HasFlatPointers() &&
         (module.Has(Capability::Int8) || module.Has(Capability::Int16)) &&
         StoreJoiner(module, analyses.pointers()).Run();
}

}  // namespace qptr::ir
