// Unique, printable names for the ids of a module.

#ifndef QPTR_QPTR_ID_NAMES_H_
#define QPTR_QPTR_ID_NAMES_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "qptr/module.h"

namespace qptr::ir {

class IdNames {
 public:
  // As the input's author knows them: by spelling, else by OpName, else by number. The module must
  // outlive them.
  static IdNames OfInput(const Module& module);

  // By spelling, else by OpName, else like %v4f32 or %u32_7, else counted in order of definition.
  // They do not depend on the numbers of the ids.
  static IdNames Readable(const Module& module);

  // With its "%".
  std::string Of(Id id) const;

 private:
  std::string_view SpellingOf(Id id) const;  // Empty if it has none in `spellings_` that is usable.

  // Each does nothing if the id has a name.
  void AddSpelling(Id id, std::string_view spelling);
  void AddHint(Id id, std::string_view hint);
  void AddDescription(const Module& module, Id id, int depth);

  // Names that are unique already. A large text has too many to copy for one message.
  std::span<const std::string> spellings_;
  absl::flat_hash_map<Id, std::string> names_;
  absl::flat_hash_map<std::string, uint32_t> taken_;  // With the last suffix tried on each.
  std::string_view unnamed_prefix_ = "%";
};

namespace internal {

bool IsNameCharacter(char c);

}  // namespace internal
}  // namespace qptr::ir

#endif  // QPTR_QPTR_ID_NAMES_H_
