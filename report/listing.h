// The listing of the HTML report, with a link back for each link to it. Internal.

#ifndef QPTR_REPORT_LISTING_H_
#define QPTR_REPORT_LISTING_H_

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "report/report.h"

namespace qptr::report {

// A place in the page that names a line.
struct Referrer {
  std::string anchor;
  std::string label;
  bool is_first = false;  // It describes the line's result, and so comes before the others.
};

// The name of the function, if this instruction starts one.
std::string_view FunctionStartedBy(std::string_view instruction);

class Listing {
 public:
  explicit Listing(const Report& report) : report_(report) {}

  // A link to a line, which gets one back. Empty for code that a stage made.
  std::string Cite(Line line, const Referrer& from);
  // The instruction, with a link from each operand to its definition.
  std::string Quote(Line line) const;

  // Comes after the last `Cite`.
  std::string Render() const;

 private:
  std::string RenderLine(Line line) const;

  const Report& report_;
  std::map<Line, std::vector<Referrer>> referrers_;
  std::set<std::pair<Line, std::string>> cited_;  // With the anchor that it is cited from.
};

}  // namespace qptr::report

#endif  // QPTR_REPORT_LISTING_H_
