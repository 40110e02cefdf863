// Finds the descriptors that each moving handle may be, and gives every such descriptor a number.
//
// It needs each logical pointer to be derived from a root, so that an access names its variable.

#ifndef QPTR_ANALYZE_HANDLE_SOURCES_H_
#define QPTR_ANALYZE_HANDLE_SOURCES_H_

#include <cstdint>
#include <vector>

#include "analyze/handle_moves.h"
#include "analyze/layouts.h"
#include "analyze/leaves.h"
#include "analyze/offsets.h"
#include "qptr/diagnostic.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir {

// A UniformConstant variable, or a descriptor heap as one array type sees it. Its elements have
// the numbers from `first` on.
struct DescriptorRange {
  Id variable = 0;
  Instruction heap_chain;  // One that leads to an element, or OpNop.
  uint32_t first = 0;
  uint32_t count = 0;
};

// What instructions make handles out of.
struct HandleSource {
  enum Kind : uint8_t {
    kDescriptor,
    kAddress,  // Of an acceleration structure.
    kForeign,  // Nothing could make it again elsewhere.
  };

  Kind kind = kDescriptor;
  Id value = 0;  // The first that is made so.
  Id type = 0;   // Zero if it has handles of any types.
  uint32_t range = 0;
  Offsets elements = {};
};

struct HandleFacts {
  std::vector<const HandleSource*> sources;
  bool has_own_sampler = false;  // It may be a sampled image as its descriptor has it.
  bool is_non_uniform = false;   // It was decorated so on its way.
  bool may_diverge = false;      // Invocations that run together may have chosen differently.
  bool has_made_index = false;   // An index that stands for a pointer may have chosen it.
};

class HandleSources {
 public:
  // Reports handles that are read as bytes, or kept in memory that is not local.
  HandleSources(Module& module, const Pointers& pointers, const HandleMoves& moves,
                Reporter& reporter);

  // Of a value that is one handle. The sources may have other types than it has.
  HandleFacts Of(Id handle);
  // What an instruction makes, or null.
  const HandleSource* MadeBy(Id value) const;
  const DescriptorRange& RangeOf(const HandleSource& source) const { return ranges_[source.range]; }

 private:
  friend class HandleTracer;

  // The items of the graph. Those of the sources follow.
  enum Item : uint32_t { kOwnSampler, kNonUniform, kDiverges, kMadeIndex, kFirstSource };

  LeafGraph graph_;
  std::vector<HandleSource> sources_;
  std::vector<DescriptorRange> ranges_;
  IdMap<uint32_t> first_sources_;  // By the value that they make.
};

// Whether a select only marks its one operand as loaded through a pointer that flowed.
bool MarksMadeIndex(const Module& module, const Instruction& select);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_HANDLE_SOURCES_H_
