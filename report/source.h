// The input as a report shows it: its names, its lines and its numbers. Internal.

#ifndef QPTR_REPORT_SOURCE_H_
#define QPTR_REPORT_SOURCE_H_

#include <cstdint>
#include <map>
#include <optional>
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

// The room that the lists of one kind share, past their examples.
class Room {
 public:
  explicit Room(const Limits& limits) : limits_(limits) {}

  // Takes room for one more item in a list that has `length`, if there is any.
  bool Admits(size_t length) {
    return length < limits_.examples || (length < limits_.longest && ++taken_ <= limits_.further);
  }

 private:
  const Limits& limits_;
  size_t taken_ = 0;
};

class Source {
 public:
  // A module that came from IR text has no input, so its own instructions are given origins.
  Source(ir::Module& module, const Limits& limits);

  // In a copy of a function, an id has the name of the input's and a suffix, as in "%at~2".
  std::string Name(ir::Id id) const;
  // Learns of the copies of functions that the module has by now.
  void FindCopies();
  bool IsCopy(ir::Id id) const { return copies_.contains(id); }
  // Says that each of these variables stands for a parameter of the input.
  void SetStandIns(ir::IdMap<ir::Id> originals) { originals_ = std::move(originals); }
  ir::Id Original(ir::Id id) const { return originals_.ValueOr(id, id); }
  // Without its "%". Empty if it is only a number.
  std::string Identifier(ir::Id id) const;
  std::string MemberName(ir::Id type, uint32_t member) const;
  // Whether the input has this very id, and no stage made it.
  bool Defines(ir::Id id) const;

  // The input's instruction that `instruction` came from, and that defines `id`. Else OpNop.
  ir::Instruction Origin(const ir::Instruction& instruction) const;
  ir::Instruction InputDef(ir::Id id) const;
  // Of a pointer type of the input, or of an array of those. Else 0.
  ir::Id InputPointee(ir::Id type) const;

  // What a root is to the program, or nothing. One that was made to hold variables of the input
  // names those that lie at `offsets`.
  std::string Role(ir::Id root, const std::optional<Range>& offsets = {}) const;

  // The line that `instruction` came from, which the listing then has.
  Line Cite(const ir::Instruction& instruction);
  void Cite(const ir::Instruction& instruction, Citations& citations);

  void List(Report& report) const;

 private:
  // A function's parameter or variable, and which of those it is.
  struct Position {
    ir::Id function = 0;
    uint32_t ordinal = 0;
  };
  struct Copy {
    ir::Id original = 0;
    uint32_t number = 0;
  };

  void IndexInput();
  void FindResidents();
  Line LineOf(const ir::Instruction& instruction) const;
  std::string FunctionName(ir::Id function) const;
  std::string InputRole(ir::Id id) const;

  const ir::Module& module_;
  const Limits& limits_;
  ir::Printer printer_;
  std::vector<ir::Instruction> lines_;  // In the order of their origins.
  std::vector<bool> is_cited_;
  Room room_;
  ir::IdMap<Line> definitions_;
  ir::IdMap<Position> positions_;
  ir::IdMap<ir::Id> originals_;
  ir::IdMap<Copy> copies_;
  // The input's variables that now lie in another, by that one and then by offset.
  std::map<ir::Id, std::map<int64_t, ir::Id>> residents_;
  ir::IdMap<ir::Id> frames_;  // By part of the stack: the input's function that it serves.
  std::map<std::pair<ir::Id, uint32_t>, std::string_view> member_names_;
};

}  // namespace qptr::report

#endif  // QPTR_REPORT_SOURCE_H_
