#include "query/footprint.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "qptr/operations.h"

namespace qptr::query {
namespace {

using analysis::Bytes;
using ir::Id;

struct ByPlace {
  static auto Key(const Bytes& bytes) {
    const analysis::Offsets& at = bytes.offsets;
    return std::tie(bytes.variable, at.stride, at.least, at.greatest, at.remainder, bytes.size);
  }
  bool operator()(const Bytes& a, const Bytes& b) const { return Key(a) < Key(b); }
};

// Joins the single ranges that touch, and drops those of a variable that is there as a whole.
std::vector<Bytes> Simplified(const std::set<Bytes, ByPlace>& all) {
  absl::flat_hash_set<Id> whole;
  for (const Bytes& bytes : all) {
    if (!bytes.size) whole.insert(bytes.variable);
  }
  std::vector<Bytes> list;
  for (const Bytes& bytes : all) {
    if (bytes.size && whole.contains(bytes.variable)) continue;
    Bytes* last = list.empty() ? nullptr : &list.back();
    const bool follows_single = last != nullptr && last->variable == bytes.variable &&
                                last->offsets.stride == 0 && bytes.offsets.stride == 0;
    const auto gap = static_cast<uint64_t>(
        follows_single ? bytes.offsets.least.value_or(0) - last->offsets.least.value_or(0) : 0);
    if (follows_single && gap <= last->size) {
      last->size = std::max(last->size.value_or(0), gap + bytes.size.value_or(0));
    } else {
      list.push_back(bytes);
    }
  }
  return list;
}

class FootprintFinder {
 public:
  FootprintFinder(const Listing& listing, const Variables& variables, const PointerFacts& facts,
                  Id function)
      : listing_(listing), variables_(variables), facts_(facts), start_(function) {}

  analysis::Footprint Run() {
    calls_out_ = listing_.IsImport(start_);
    Name(start_);
    while (!pending_.empty()) {
      const Id id = pending_.back();
      pending_.pop_back();
      Visit(id);
    }
    for (const analysis::Access* access : accesses_) {
      Add(facts_.Of(access->pointer), *access);
    }
    if (calls_out_) Add(facts_.OfOutside(), {.reads = true, .writes = true});
    return {Simplified(reads_), Simplified(writes_)};
  }

 private:
  void Name(Id id) {
    if (named_.insert(id).second) pending_.push_back(id);
  }

  void Visit(Id id) {
    if (const analysis::Function* function = listing_.FindFunction(id)) {
      for (const analysis::Block& block : function->blocks) {
        for (const analysis::Instruction& at : block.instructions) Visit(at);
      }
    } else if (const analysis::Instruction* global = listing_.Definition(id);
               global != nullptr && global->function == 0) {
      Visit(*global);
    }
  }

  void Visit(const analysis::Instruction& at) {
    const ir::Instruction& read = listing_.AsRead(at.index);
    if (ir::IsDebugInfo(listing_.input(), read)) return;
    for (const Id operand : at.operands) Name(operand);
    if (read.op == ir::Op::FunctionPointerCallINTEL && !std::exchange(calls_indirectly_, true)) {
      for (const Id callee : listing_.taken()) Name(callee);
    }
    calls_out_ |= listing_.MayCallOut(at);
    for (const analysis::Access& access : at.accesses) accesses_.push_back(&access);
  }

  // The facts of a function that entry points share have the variables of them all. A run meets
  // only those that its code names, and those that an earlier one has left a pointer to.
  bool MayMeet(Id variable) const {
    if (!listing_.IsEntryPoint(start_)) return true;
    if (variables_.TraitsOf(variable).is_unused) return false;
    if (calls_out_ || facts_.MayBeLeftBehind(variable)) return true;
    const analysis::Variable& found = *variables_.Find(variable);
    return found.is_argument && !found.size ? found.function == start_ : named_.contains(variable);
  }

  void Add(const Reach& reach, const analysis::Access& access) {
    if (access.size == 0U) return;
    const auto add = [&](const Bytes& bytes) {
      if (access.reads) reads_.insert(bytes);
      if (access.writes) writes_.insert(bytes);
    };
    if (reach.may_be_address) add({});
    for (const auto& [id, offsets] : reach.targets) {
      if (!reach.may_be_anything && !MayMeet(id)) continue;
      const analysis::Variable& variable = *variables_.Find(id);
      if (!access.size || access.size >= static_cast<uint64_t>(ir::kEndless)) {
        add({id, variable.size ? ToPublic({}) : analysis::Offsets(), variable.size});
        continue;
      }
      // An access outside its variable is undefined. The host's pointer may be to the middle.
      const std::optional<ir::Offsets> inside = offsets.Within(
          variables_.TraitsOf(id).is_given ? -ir::kEndless : 0,
          variable.size ? static_cast<int64_t>(*variable.size - *access.size) : ir::kEndless);
      if (inside) add({id, ToPublic(*inside), access.size});
    }
  }

  const Listing& listing_;
  const Variables& variables_;
  const PointerFacts& facts_;
  const Id start_;
  absl::flat_hash_set<Id> named_;
  std::vector<Id> pending_;
  std::vector<const analysis::Access*> accesses_;
  bool calls_indirectly_ = false;
  bool calls_out_ = false;
  std::set<Bytes, ByPlace> reads_, writes_;
};

}  // namespace

analysis::Footprint FindFootprint(const Listing& listing, const Variables& variables,
                                  const PointerFacts& facts, Id function) {
  return FootprintFinder(listing, variables, facts, function).Run();
}

}  // namespace qptr::query
