#include "checks/directory.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "qptr/dead_code.h"
#include "qptr/flat_addresses.h"
#include "qptr/grammar.h"
#include "qptr/graph.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "simplify/callers.h"
#include "simplify/reflow.h"
#include "simplify/searches.h"
#include "simplify/stack.h"

namespace qptr::ir::checks {
namespace {

// The words of an entry. The mark is the stack's top before an array of run-time length.
enum : uint8_t { kLow, kHigh, kBytes, kMark };
constexpr uint32_t kEntryBytes = 16;

// Allocations that have to share a tag lie this far apart, so that a short overrun is in none.
constexpr uint32_t kLeastGap = 16, kLargestGap = 256;
// As many buffers as a descriptor array has tags.
constexpr uint32_t kMostElements = 1 << 20;

// Locals may move to the stack, or into the pool.
bool MayShareTag(const Allocation& allocation) {
  return allocation.is_program_scope || IsLocalClass(allocation.storage);
}

}  // namespace

Directory::Directory(Builder& builder, const Target& target, const Allocations& allocations,
                     const PointerFacts& facts, Distances& distances)
    : builder_(builder),
      module_(builder.module()),
      allocations_(allocations),
      facts_(facts),
      distances_(distances),
      // Each row has a gap on the stack, which is therefore full first.
      rows_(std::min(target.stack_size.value_or(0), kLargestStack) / kLeastGap + 1) {
  // A pointer that one kernel leaves for another names a binding, and not an argument.
  Id kernel = 0;
  size_t ordinal = 0;
  for (const Allocation& allocation : allocations.all()) {
    if (!allocation.IsBufferArgument()) continue;
    if (std::exchange(kernel, allocation.function) != allocation.function) ordinal = 0;
    if (ordinal == all_buffers_.size()) all_buffers_.push_back(allocation.id);
    owners_[allocation.id] = all_buffers_[ordinal++];
  }
  if (std::ranges::count(module_.entry_points, Op::EntryPoint, &Instruction::op) < 2)
    all_buffers_.clear();
}

void Directory::Plan(Id pointer, Id function) {
  searching_.insert(function);
  const Origins& origins = facts_.Of(pointer);
  Query query{.may_be_address = origins.MayBeAddress()};
  const bool is_crowded = origins.Has(Origins::kCrowd);
  Id& like = crowded_[query.may_be_address ? 1 : 0];
  if (is_crowded && like != 0) {
    query_of_[pointer] = query_of_.ValueOr(like);
    return;
  }
  if (is_crowded) like = pointer;
  bool has_buffer = false;
  for (const PointerTarget& target : facts_.TargetsOf(pointer)) {
    const Allocation* allocation = allocations_.Find(target.root);
    if (allocation == nullptr) continue;
    const Id owner = owners_.ValueOr(target.root, target.root);
    listed_.insert(owner);
    has_buffer |= allocation->IsBufferArgument();
    query.has_stack |= allocation->is_on_stack;
    if (!allocation->is_on_stack) query.listed.push_back(owner);
  }
  if (has_buffer) {
    query.listed.insert(query.listed.end(), all_buffers_.begin(), all_buffers_.end());
    listed_.insert(all_buffers_.begin(), all_buffers_.end());
  }
  std::ranges::sort(query.listed);
  query.listed.erase(std::ranges::unique(query.listed).begin(), query.listed.end());
  const auto [known, is_new] =
      numbers_.try_emplace({query.listed, query.has_stack, query.may_be_address}, queries_.size());
  if (is_new) queries_.push_back(std::move(query));
  query_of_[pointer] = known->second;
}

void Directory::FinishPlans() {
  if (listed_.empty()) return;
  for (const Allocation& allocation : allocations_.all()) {
    if (allocation.function == 0 || allocation.argument != 0 || !listed_.contains(allocation.id))
      continue;
    if (allocation.is_on_stack) with_rows_.insert(allocation.function);
    if (module_.Def(allocation.id).op == Op::QVariable)
      at_start_[allocation.function].push_back(&allocation);
  }
  ListGlobals();
  for (auto* section : {&module_.globals, &module_.code}) {
    for (Instruction& variable : *section) {
      if (variable.op != Op::QVariable || !listed_.contains(variable.result)) continue;
      const Allocation& allocation = *allocations_.Find(variable.result);
      const uint32_t size = allocation.bytes;
      if (MayShareTag(allocation) && allocation.size == Allocation::kFixed &&
          size < kLargestStack) {
        variable = module_.With(variable, as::QVariable::kSize,
                                size + std::clamp(size, kLeastGap, kLargestGap));
      }
    }
  }
}

// Each function that the host or another module calls lists what it has from outside, if it may
// come to a search. A kernel may find a pointer to any program-scope variable.
void Directory::ListGlobals() {
  std::vector<const Allocation*> outer;
  for (const Allocation& allocation : allocations_.all()) {
    if ((allocation.function == 0 || allocation.argument != 0) &&
        listed_.contains(owners_.ValueOr(allocation.id, allocation.id))) {
      outer.push_back(&allocation);
    }
  }
  const Lists named = FindNamed(module_);
  std::vector<Id> visits(module_.bound());  // The function that last reached each.
  for (const Id start : RootFunctions(module_)) {
    if (visits[start] == start || module_.Exhausted()) continue;
    visits[start] = start;
    bool searches = searching_.contains(0);
    for (std::vector<Id> pending = {start}; !pending.empty();) {
      const Id reached = pending.back();
      pending.pop_back();
      searches |= searching_.contains(reached);
      module_.CountGrowth(named[reached].size() / 8);
      for (const Id id : named[reached]) {
        if (std::exchange(visits[id], start) != start) pending.push_back(id);
      }
    }
    if (!searches) continue;
    module_.CountGrowth(outer.size() / 8);
    for (const Allocation* allocation : outer) {
      if (allocation->argument != 0
              ? allocation->function == start
              : allocation->is_program_scope || visits[allocation->id] == start) {
        at_start_[start].push_back(allocation);
      }
    }
  }
}

Id Directory::EntryOf(const Allocation& allocation) {
  Id& entry = entries_[owners_.ValueOr(allocation.id, allocation.id)];
  if (entry != 0) return entry;
  const Id type = EntryType();
  return entry = NewGlobalVariable(builder_, StorageClass::Private, type, kEntryBytes, "qptr.entry",
                                   builder_.Null(type));
}

Id Directory::Count() {
  if (count_ != 0) return count_;
  const Id zero = builder_.Constant(0);
  table_ = NewGlobalVariable(builder_, StorageClass::Private, 0, rows_ * kEntryBytes, "qptr.rows");
  return count_ = NewGlobalVariable(builder_, StorageClass::Private, builder_.Uint(),
                                    sizeof(uint32_t), "qptr.row_count", zero);
}

Id Directory::Row(Id number) { return builder_.Element(table_, number, kEntryBytes, rows_); }

// The entry of a descriptor array has its first buffer's address, and the number of its buffers.
void Directory::List(const Allocation& allocation, Id mark) {
  Id start = allocation.id, size = 0;
  if (allocation.is_descriptor_array) {
    const Id length = VariableOp(module_.Def(start)).descriptor_lengths.front();
    size = length != 0 ? builder_.Resize(builder_.Uint(), length, false)
                       : builder_.Constant(kMostElements);
    start = builder_.Emit(Op::QElement, builder_.Pointer(), {start, builder_.Constant(0)});
  } else {
    size = EmitSize(builder_, allocation, start);
  }
  const Distance address = distances_.AddressOf(start);
  const Id entry =
      builder_.Emit(Op::CompositeConstruct, EntryType(),
                    {distances_.LowWord(address), distances_.HighWord(address.value), size, mark});
  if (!allocation.is_on_stack) return StoreTo(builder_, EntryOf(allocation), entry);
  const Id count = LoadFrom(builder_, builder_.Uint(), Count());
  StoreTo(builder_, Row(count), entry);
  StoreTo(builder_, Count(), builder_.Apply(Op::IAdd, count, 1));
}

void Directory::Enter(Id function) {
  outer_count_ = with_rows_.contains(function) ? LoadFrom(builder_, builder_.Uint(), Count()) : 0;
  if (const auto* allocations = at_start_.Find(function)) {
    for (const Allocation* allocation : *allocations) List(*allocation, builder_.Constant(0));
  }
}

void Directory::Write(const Instruction& instruction) {
  const Op op = instruction.op;
  const auto mark_of = [&](Id top) { return distances_.LowWord(distances_.AddressOf(top)); };
  if (op == Op::VariableLengthArrayINTEL && listed_.contains(instruction.result)) {
    const Allocation& array = *allocations_.Find(instruction.result);
    const Id mark = mark_of(builder_.Emit(Op::SaveMemoryINTEL, builder_.Pointer(), {}));
    // A length that would wrap with its gap stays as it is, and overflows the stack.
    const Id type = builder_.Uint(std::max(builder_.WidthOf(array.length), 32U));
    const Id length = builder_.Resize(type, array.length, /*is_signed=*/false);
    const Id padded = builder_.Emit(Op::IAdd, type, {length, builder_.Constant(type, kLeastGap)});
    const Id wraps = builder_.Emit(Op::ULessThan, builder_.Bool(), {padded, length});
    const Id bytes = builder_.Select(type, wraps, length, padded);
    builder_.EmitAs(array.id, op, instruction.type, {bytes});
    return List(array, mark);
  }
  if (outer_count_ != 0 && (op == Op::Return || op == Op::ReturnValue))
    StoreTo(builder_, Count(), outer_count_);
  if (outer_count_ != 0 && op == Op::RestoreMemoryINTEL && IsPointer(module_, instruction[0]))
    Release(mark_of(Untyped(module_, instruction[0])));
  builder_.code.push_back(instruction);
  if (op == Op::QHeapBuffer && listed_.contains(instruction.result))
    List(*allocations_.Find(instruction.result), builder_.Constant(0));
}

// The generated functions have no merge instructions, and get them with all others.
void Directory::ReturnIf(FunctionBuilder& function, Id condition, absl::FunctionRef<Id()> result) {
  const Id then = module_.NewId(), otherwise = module_.NewId();
  builder_.Emit(Op::BranchConditional, 0, {condition, then, otherwise});
  function.StartBlock(then);
  function.Return(result());
  function.StartBlock(otherwise);
}

// Visits the rows from the newest, each with the number of rows up to it.
void Directory::WalkStack(FunctionBuilder& function, absl::FunctionRef<void(Id, Id)> visit) {
  const Id word = builder_.Uint();
  const Id left = function.Variable(word, sizeof(uint32_t));
  const Id header = module_.NewId(), body = module_.NewId(), done = module_.NewId();
  StoreTo(builder_, left, LoadFrom(builder_, word, Count()));
  builder_.Emit(Op::Branch, 0, {header});
  function.StartBlock(header);
  const Id count = LoadFrom(builder_, word, left);
  builder_.Emit(
      Op::BranchConditional, 0,
      {builder_.Emit(Op::IEqual, builder_.Bool(), {count, builder_.Constant(0)}), done, body});
  function.StartBlock(body);
  const Id number = builder_.Apply(Op::ISub, count, 1);
  StoreTo(builder_, left, number);
  visit(count, LoadFrom(builder_, EntryType(), Row(number)));
  builder_.Emit(Op::Branch, 0, {header});
  function.StartBlock(done);
}

// Drops the rows of the arrays from `mark` on.
void Directory::Release(Id mark) {
  if (release_ == 0) {
    FunctionBuilder function(builder_, "qptr.rows_below", builder_.Uint());
    const Id top = function.Parameter(builder_.Uint());
    WalkStack(function, [&](Id count, Id entry) {
      ReturnIf(function, builder_.Emit(Op::ULessThan, builder_.Bool(), {Field(entry, kMark), top}),
               [&] { return count; });
    });
    function.Return(builder_.Constant(0));
    release_ = function.Finish();
  }
  const Id count = builder_.Emit(Op::FunctionCall, builder_.Uint(), {release_, mark});
  StoreTo(builder_, Count(), count);
}

// No allocation lies across two high words.
Id Directory::IsIn(const Address& address, Id entry, Id& finding) {
  const Id boolean = builder_.Bool();
  const Id offset = builder_.Apply2(Op::ISub, address.low, Field(entry, kLow));
  const Id size = Field(entry, kBytes);
  finding = builder_.Emit(Op::CompositeConstruct, builder_.WordPair(), {offset, size});
  const Id is_near = builder_.Emit(Op::ULessThanEqual, boolean, {offset, size});
  if (distances_.size() == 4) return is_near;
  return builder_.Emit(
      Op::LogicalAnd, boolean,
      {is_near, builder_.Emit(Op::IEqual, boolean, {address.high, Field(entry, kHigh)})});
}

// The buffers of a descriptor array have consecutive tags, and only the pointer leads to its own.
void Directory::SearchArray(FunctionBuilder& function, const Address& address,
                            const Allocation& array) {
  const Id boolean = builder_.Bool();
  const Id entry = LoadFrom(builder_, EntryType(), EntryOf(array));
  const Id element = builder_.Apply2(Op::ISub, address.high, Field(entry, kHigh));
  const Id is_here = builder_.Emit(
      Op::LogicalAnd, boolean,
      {builder_.Emit(Op::ULessThan, boolean, {element, Field(entry, kBytes)}),
       builder_.Emit(Op::SGreaterThanEqual, boolean, {address.low, builder_.Constant(0)})});
  ReturnIf(function, is_here, [&] {
    Id size = builder_.Constant(array.bytes);
    if (array.size == Allocation::kBound) {
      const Id rest =
          builder_.Emit(Op::QLength, builder_.Uint(), {builder_.FromAddress(address.whole), 1});
      size = builder_.Apply2(Op::IAdd, address.low, rest);
    }
    return builder_.Emit(Op::CompositeConstruct, builder_.WordPair(), {address.low, size});
  });
}

Id Directory::Generate(const Query& query) {
  const Id pair = builder_.WordPair(), boolean = builder_.Bool();
  FunctionBuilder function(builder_, kSearchName, pair);
  const Id whole = function.Parameter(distances_.type());
  const Address address{whole, distances_.LowWord({whole}), distances_.HighWord(whole)};
  Id result = builder_.Null(pair);
  if (query.may_be_address) {
    const Id is_no_tag =
        builder_.Emit(Op::SLessThan, boolean, {address.high, builder_.Constant(kFirstTag)});
    const Id is_address =
        builder_.Emit(Op::LogicalAnd, boolean,
                      {is_no_tag, distances_.IsAbove(whole, builder_.Constant(kNullPage - 1))});
    const Id endless = builder_.Emit(Op::CompositeConstruct, pair,
                                     {builder_.Apply(Op::BitwiseAnd, address.low, kNullPage - 1),
                                      builder_.Constant(UINT32_MAX)});
    result = builder_.Select(pair, is_address, endless, result);
  }
  Id finding = 0;
  for (const Id id : query.listed) {
    const Allocation& allocation = *allocations_.Find(id);
    if (allocation.is_descriptor_array) {
      SearchArray(function, address, allocation);
      continue;
    }
    const Id is_in = IsIn(address, LoadFrom(builder_, EntryType(), EntryOf(allocation)), finding);
    result = builder_.Select(pair, is_in, finding, result);
  }
  if (query.has_stack) {
    ReturnIf(function,
             builder_.Emit(Op::INotEqual, boolean, {Field(result, 1), builder_.Constant(0)}),
             [&] { return result; });
    WalkStack(function, [&](Id, Id entry) {
      ReturnIf(function, IsIn(address, entry, finding), [&] { return finding; });
    });
  }
  function.Return(result);
  return function.Finish();
}

Finding Directory::Search(Id pointer, Distance address) {
  Query& query = queries_[query_of_.ValueOr(pointer)];
  if (query.function == 0) query.function = Generate(query);
  const Id found = builder_.Emit(Op::FunctionCall, builder_.WordPair(),
                                 {query.function, distances_.Whole(address)});
  return {Field(found, 0), Field(found, 1)};
}

}  // namespace qptr::ir::checks
