#include "qptr/keywords.h"

#include <span>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_split.h"
#include "qptr/grammar_tables.h"

namespace qptr::ir::grammar {

std::optional<Op> OpNamed(std::string_view name) {
  using Ops = absl::flat_hash_map<std::string_view, Op>;
  static const absl::NoDestructor<Ops> ops([] {
    Ops all(kOpCount);
    for (const OpInfo& info : std::span(kOps, kOpCount).subspan(1)) {
      all.emplace(Text(info.name), info.op);
    }
    return all;
  }());
  const auto found = ops->find(name);
  return found == ops->end() ? std::nullopt : std::optional(found->second);
}

std::optional<uint32_t> EnumerantNamed(uint16_t enumeration, std::string_view name) {
  const Enumeration& run = kEnumerations[enumeration];
  for (const Enumerant& enumerant : std::span(&kEnumerants[run.first], run.count + run.aliases)) {
    if (Text(enumerant.name) == name) return enumerant.value;
  }
  return std::nullopt;
}

std::optional<uint32_t> MaskNamed(uint16_t enumeration, std::string_view names, FindBit find_bit) {
  uint32_t mask = 0;
  for (const std::string_view name : absl::StrSplit(names, '|')) {
    const std::optional<uint32_t> bit = find_bit(enumeration, name);
    if (!bit) return std::nullopt;
    mask |= *bit;
  }
  return mask;
}

}  // namespace qptr::ir::grammar
