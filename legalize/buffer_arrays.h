// How a pointer that has flowed may index the descriptor array that it comes from. Internal.
//
// Vulkan wants a constant index unless the module declares dynamic indexing, and one that all
// invocations share unless it declares non-uniform indexing. The input's own indices keep those
// rules. One that is read from a tag has to keep them too, with no new capability.

#ifndef QPTR_LEGALIZE_BUFFER_ARRAYS_H_
#define QPTR_LEGALIZE_BUFFER_ARRAYS_H_

#include <cstdint>
#include <set>

#include "analyze/places.h"
#include "analyze/provenance.h"
#include "analyze/roots.h"
#include "qptr/id_map.h"
#include "qptr/module.h"

namespace qptr::ir {

class BufferArrays {
 public:
  enum Indexing : uint8_t {
    kNone,        // The root is no array.
    kConstant,    // One case for each of its constants.
    kUniform,     // The tag's index is shared wherever the input's was.
    kNonUniform,  // The tag's index is decorated so.
    kCounted,     // A loop counts up to it, so that those who access together agree.
  };

  BufferArrays(const Module& module, const Places& places, const Roots& roots,
               const Provenance& provenance);

  Indexing IndexingOf(Id root, const Origins& origins) const;
  // The indices of the elements that flow, if all are constants.
  const std::set<uint32_t>& ConstantsOf(Id root) const { return arrays_.Find(root)->constants; }
  bool HasOnlyConstants(Id root) const { return arrays_.Find(root)->dynamic == 0; }
  // Whether a pointer with these origins can be derived from `root` again, with no switch or loop.
  bool IsDirect(Id root, const Origins& origins) const;

 private:
  struct Array {
    std::set<uint32_t> constants;
    Id dynamic = 0;       // One index that is no constant.
    bool varies = false;  // One invocation may see several values of those.
    bool is_non_uniform = false;
    bool flows_whole = false;
  };

  void AddIndex(Id root, const Place& place);

  const Module& module_;
  IdMap<Array> arrays_;
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_BUFFER_ARRAYS_H_
