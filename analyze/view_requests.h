// What the accesses to one allocation ask of its views, and whether a view serves them. Internal.

#ifndef QPTR_ANALYZE_VIEW_REQUESTS_H_
#define QPTR_ANALYZE_VIEW_REQUESTS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "analyze/layouts.h"

namespace qptr::ir {

// Vulkan has no atomic on an integer of 8 or 16 bits, so it works on the word that holds one.
inline bool IsNarrowAtomic(const Access& access, const Shape& shape) {
  return access.kind == Access::kAtomic && shape.kind == Shape::kInteger && shape.size < 4;
}

// Loads or stores that differ only in their values make one request, and get one plan.
struct ViewRequest {
  bool IsDivergent() const { return !divergent.empty(); }

  std::optional<uint32_t> position;  // Of the first of them. An initializer has none.
  Access access;
  const Shape* shape;
  const Shape* stored;  // What memory should hold for it.
  Site site;
  uint32_t length_stride = 0;  // Of the array whose length is asked for.
  Terms divergent = {};        // In a push constant, those that may index no array.
  bool is_contended = false;
};

class ViewRequests {
 public:
  // Adds a plan for each access that no view could serve, or that needs none.
  ViewRequests(const Module& module, Layouts& layouts, const Allocation& allocation,
               std::vector<Plan>& plans);

  const std::vector<ViewRequest>& all() const { return requests_; }
  // Each access that makes a request, in the order of the code.
  struct Asker {
    uint32_t position;
    uint32_t request;
  };
  std::span<const Asker> askers() const { return askers_; }
  bool HasManyViews() const;

  // An instruction that runs on from its element needs the rest of the array to be there.
  Site Reach(const ViewRequest& request) const;
  bool IsSharedOutput(const ViewRequest& request) const;
  bool Serves(const Shape& view, const ViewRequest& request, bool in_pieces) const;
  bool PrefersOwnType(const ViewRequest& request) const;
  bool PrefersOwnLeaves(const ViewRequest& request) const;
  bool PrefersOwnArray(const ViewRequest& request) const;

 private:
  void Gather(std::vector<Plan>& plans);
  bool FitsInWiderWord(const Shape& view, const ViewRequest& request) const;

  const Module& module_;
  Layouts& layouts_;
  Shapes& shapes_;
  const Allocation& allocation_;
  LayoutRules& rules_;
  std::vector<ViewRequest> requests_;
  absl::InlinedVector<Asker, 16> askers_;
  bool has_narrow_store_ = false;
  absl::flat_hash_set<std::pair<int64_t, int64_t>> fixed_atomics_;  // Their offsets and sizes.
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_VIEW_REQUESTS_H_
