// Makes the shapes that may become views of one allocation. Internal.

#ifndef QPTR_ANALYZE_VIEW_MAKER_H_
#define QPTR_ANALYZE_VIEW_MAKER_H_

#include <span>
#include <vector>

#include "analyze/layouts.h"
#include "analyze/recovery.h"
#include "analyze/view_requests.h"

namespace qptr::ir {

class ViewMaker {
 public:
  ViewMaker(const Module& module, Layouts& layouts, const Allocation& allocation,
            const ViewRequests& asked)
      : module_(module), shapes_(layouts.shapes()), allocation_(allocation), asked_(asked) {}

  // The view that the requests and any further `demands` suggest. It need not serve them all.
  const Shape& RecoverView(std::span<const ViewRequest* const> requests, bool carriers,
                           std::vector<Demand> demands = {});
  // A record of words that are wide enough for the requests' atomics.
  const Shape& OnlyWords(std::span<const ViewRequest* const> requests);
  // A record as the type of the allocation's variable.
  const Shape& Top(const Shape& record);

 private:
  const Module& module_;
  Shapes& shapes_;
  const Allocation& allocation_;
  const ViewRequests& asked_;
};

// `shape` as the type of a variable of `allocation`: a block if its class wants one.
const Shape& AsTop(Shapes& shapes, const Module& module, const Allocation& allocation,
                   const Shape& shape);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_VIEW_MAKER_H_
