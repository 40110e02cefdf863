// The input as a report shows it: its names, its lines and its numbers. Internal.

#ifndef QPTR_REPORT_SOURCE_H_
#define QPTR_REPORT_SOURCE_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analyze/offsets.h"
#include "analyze/places.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/text.h"
#include "report/report.h"

namespace qptr::report {

// `text` with C's escapes, cut to a length that suits one line.
std::string EscapedLine(std::string_view text);

Range ToRange(const ir::Offsets& offsets);
ir::Offsets OffsetsOf(const ir::Place& place);

class Source {
 public:
  // A module that came from IR text has no input, so its own instructions are given origins.
  Source(ir::Module& module, const Limits& limits);

  std::string Name(ir::Id id) const { return printer_.Name(Original(id)); }
  // Says that each of these variables stands for a parameter of the input.
  void SetStandIns(ir::IdMap<ir::Id> originals) { originals_ = std::move(originals); }
  ir::Id Original(ir::Id id) const { return originals_.ValueOr(id, id); }
  // Without its "%". Empty if it is only a number.
  std::string Identifier(ir::Id id) const;
  std::string MemberName(ir::Id type, uint32_t member) const;
  // Whether the input has this very id, and no stage made it.
  bool Defines(ir::Id id) const;

  // The opcode of the input's instruction that `instruction` came from.
  ir::Op OriginalOp(const ir::Instruction& instruction) const;

  // The line that `instruction` came from, which the listing then has.
  Line Cite(const ir::Instruction& instruction);
  void Cite(const ir::Instruction& instruction, Citations& citations);

  void List(Report& report) const;

 private:
  Line LineOf(const ir::Instruction& instruction) const;

  const ir::Module& module_;
  const Limits& limits_;
  ir::Printer printer_;
  std::vector<ir::Instruction> lines_;  // In the order of their origins.
  std::vector<bool> is_cited_;
  ir::IdMap<ir::Id> originals_;
  std::map<std::pair<ir::Id, uint32_t>, std::string_view> member_names_;
};

}  // namespace qptr::report

#endif  // QPTR_REPORT_SOURCE_H_
