// Gives every allocation a shape, and says for every access what it takes to reach it.
//
// Needs a module in which each logical pointer is derived from a root. A declared type is kept if
// it is legal and serves the accesses; otherwise the shape is recovered from them. A buffer may get
// more views beside its first.

#ifndef QPTR_ANALYZE_LAYOUTS_H_
#define QPTR_ANALYZE_LAYOUTS_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "analyze/paths.h"
#include "analyze/places.h"
#include "analyze/regions.h"
#include "analyze/roots.h"
#include "analyze/stages.h"
#include "analyze/uniformity.h"
#include "qptr/call_graph.h"
#include "qptr/id_map.h"
#include "qptr/layout_rules.h"
#include "qptr/shape.h"

namespace qptr::ir {

// The facts that every stage needs about a module's pointers. They hold until its code changes.
struct Pointers {
  explicit Pointers(const Module& module);

  CallGraph calls;
  CallGraph::Order order;
  Places places;
  Roots roots;
  std::vector<uint32_t> accesses;       // Their positions in the code.
  std::vector<uint32_t> rare_accesses;  // Internal: those of them that are no loads or stores.
};

// Which layout decorations the types in some memory must have.
enum class Flavor : uint8_t { kAsDeclared, kBare, kExplicit };

// The memory of one group of roots.
struct Allocation {
  Root root;
  int64_t size = kEndless;
  LayoutRules* rules = nullptr;
  Flavor flavor = Flavor::kAsDeclared;
  absl::InlinedVector<const Shape*, 1> views;
  bool is_kept = false;     // The first view is the declared type.
  bool is_settled = false;  // And plain chains on it make all the accesses.
  bool uses_first_view = false;
  bool is_initialized = false;
  bool is_reached_through_parameter = false;  // Internal. That stands for one view only.
  bool is_untyped = false;                    // Untyped pointers point into it.
  bool is_shared = false;                     // Other invocations see it.
  bool shares_words = false;                  // Some store changes part of a word, with atomics.
  bool is_reinterpreted = false;              // Some access is not of the type that it meets.
  absl::InlinedVector<uint32_t, 4> accesses;  // Positions in the code that was analyzed.
};

// What must be done about an access that no plain chain can make.
struct Plan {
  enum Action : uint8_t {
    kRewrite,    // Compute its indices, split it or convert it.
    kDrop,       // It has no bytes, or lies outside its allocation and so never runs.
    kEnumerate,  // Its indices do not fit the type, or may not index it: search for the offset.
    kRefuse,
    kRace,      // It needs an atomic, in memory that can have none.
    kTooLarge,  // Its parts would be more than the module may grow by.
  };

  uint32_t position;
  Action action;
  uint32_t view = 0;
  uint8_t cut = 0;  // In shared memory, the size of the words that it takes parts of: 0, 4 or 8.
  bool loads_atomically = false;  // Others may be changing the rest of those words.
  bool is_divergent = false;      // Its offset may not become an index of an array.
  bool packs = false;             // Its narrow scalars are put together, and stored as words.
};

class Layouts {
 public:
  // This and `module` have to stay where they are for as long as the results are used. What
  // `shapes()` knows of the module before the first analysis is kept.
  void Analyze(const Module& module, const Target& target, std::unique_ptr<Pointers> pointers);

  Shapes& shapes() { return shapes_; }
  const CallGraph& calls() const { return pointers_->calls; }
  Places& places() { return pointers_->places; }
  const Roots& roots() const { return pointers_->roots; }
  Regions& regions() { return regions_ != nullptr ? *regions_ : MakeRegions(); }
  LayoutRules& address_rules() { return RulesFor(StorageClass::PhysicalStorageBuffer, false); }

  const std::deque<Allocation>& allocations() const { return allocations_; }
  // Null if `base` is an address.
  const Allocation* AllocationOf(Id base) const { return Find(base); }
  // In the order of the code.
  const std::vector<Plan>& plans() const { return plans_; }
  bool addresses_share_words() const { return addresses_share_words_; }

  // These are about the code as it was analyzed.
  Stages& stages();
  // Whether the access has to lie on words that atomics can reach.
  bool IsContended(uint32_t position) const {
    return position < contended_.size() && contended_[position];
  }
  // The type that the host knows a push constant by, or null.
  const Shape* InterfaceOf(const Allocation& allocation);
  // The terms of an access to a push constant that no array there may take as an index.
  Terms DivergentTerms(const Allocation& allocation, const Site& site);

  // Whether `node` gets the very type that it was declared with.
  static bool KeepsType(const Shape& node, Flavor flavor);
  // Whether one instruction should access `node`, which is congruent to `wanted`.
  bool IsWhole(const Allocation& allocation, const Shape& node, const Shape& wanted) const;
  // Whether the target allows this access through an address as one instruction, and it is best so.
  bool IsWholeBehindAddress(const Place& place, const Shape& shape, uint32_t alignment);

  // Counts an access that has to be split, and says whether the module may grow by its parts. Work
  // on the parts is in proportion to that count, and so is bounded with it.
  bool MaySplit(const Shape& shape);

  // Takes in the pointers and functions of code that has been rewritten by the plans.
  void Refresh();
  // For what legalizing adds: a temporary variable, and a parameter that is bound to a root.
  void AddTemporary(Id variable, Id type);
  void AddParameter(Id parameter, Id root) { pointers_->roots.AddParameter(parameter, root); }

 private:
  enum class Leeway : uint8_t { kNone, kNarrowTypes, kAsValidator };

  Allocation* Find(Id base) const {
    const Root* group = roots().Find(roots().Group(base));
    const size_t number = group != nullptr ? group - roots().all().data() : by_root_.size();
    return number < by_root_.size() ? by_root_[number] : nullptr;
  }
  Regions& MakeRegions();
  LayoutRules& RulesFor(StorageClass storage, bool is_block, Leeway leeway = Leeway::kNone);
  // Whether a value of shape `wanted` becomes one of the congruent `node` in a few instructions.
  bool ConvertsCheaply(const Shape& node, Flavor flavor, const Shape& wanted) const;
  void FindNarrowRuns();
  void AddAllocation(const Root& root);
  bool IsDirect(const Allocation& allocation, const Access& access, uint32_t position);
  void ResolveContention(const std::vector<uint32_t>& through_addresses);
  void PlanAddressAccesses(const std::vector<uint32_t>& positions);
  void ConnectStoredPointers();

  const Module* module_ = nullptr;
  Target target_;
  std::unique_ptr<Pointers> pointers_;
  Shapes shapes_;
  std::optional<LayoutRules> implicit_rules_;  // Of all the classes that the driver lays out.
  std::map<std::tuple<StorageClass, bool, Leeway>, LayoutRules> rules_;
  absl::flat_hash_set<Id> narrow_runs_;  // The groups that cooperative matrices read as narrow.
  std::unique_ptr<Regions> regions_;
  std::deque<Allocation> allocations_;
  absl::InlinedVector<Allocation*, 32> by_root_;  // For the root that stands for each group.
  std::vector<Plan> plans_;
  std::unique_ptr<Stages> stages_;
  std::unique_ptr<Uniformity> uniformity_;
  std::vector<bool> contended_;  // By position.
  bool addresses_share_words_ = false;
  int64_t split_parts_ = 0;
};

// The runtime or specialized array that a shape ends in.
Field TailOf(const Shape& shape);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_LAYOUTS_H_
