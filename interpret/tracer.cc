#include "interpret/tracer.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>

#include "interpret/program.h"
#include "qptr/call_graph.h"

namespace qptr::interpret {
namespace {

// Offsets may be any 64 bits, so these wrap.
int64_t Difference(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}
uint64_t Distance(int64_t a, int64_t b) { return Difference(std::max(a, b), std::min(a, b)); }

}  // namespace

Tracer::Tracer(const ir::Module& module, const std::string& entry_point) {
  if (const std::optional<ir::as::EntryPoint> entry = FindEntryPoint(module, entry_point)) {
    const ir::CallGraph calls(module);
    const ir::Words parameters = calls.Find(entry->entry_point()).parameters;
    unseen_parameters_.insert(parameters.begin(), parameters.end());
  }
  for (const ir::Instruction& global : module.globals) {
    if (IsWorkgroupBlock(module, global)) blocks_.push_back(global.result);
  }
  std::ranges::sort(blocks_);
}

void Tracer::See(const Sighting& pointer) {
  const uint64_t buffer = pointer.is_address ? pointer.buffer->address : 0;
  // The first value of a kernel's parameter is the host's.
  if (unseen_parameters_.erase(pointer.value) != 0 && pointer.is_address) {
    parameters_[buffer].push_back({pointer.value, pointer.offset});
  }
  const bool is_in_memory = pointer.variable != 0 || pointer.is_address;
  const bool is_null = !is_in_memory && pointer.bits == 0;
  const int64_t offset = is_in_memory ? pointer.offset : 0;
  const Key key = {pointer.value, pointer.variable, buffer, is_null};
  if (namings_.size() == kMostNamings && !namings_.contains(key)) {
    overflowed_ = true;
    return;
  }
  Naming& naming = namings_[key];
  if (naming.count++ == 0) {
    naming.value = pointer.value;
    naming.variable = pointer.variable;
    if (pointer.is_address) naming.buffer = pointer.buffer->name;
    naming.is_null = is_null;
    naming.min_offset = naming.max_offset = offset;
  }
  naming.stride = std::gcd(naming.stride, Distance(offset, naming.min_offset));
  naming.min_offset = std::min(naming.min_offset, offset);
  naming.max_offset = std::max(naming.max_offset, offset);
}

// An address does not say which of several parameters it came from, so the first stands for all.
void Tracer::NameByParameter(uint64_t buffer, Naming& naming) const {
  const auto found = parameters_.find(buffer);
  if (found == parameters_.end()) return;
  const Parameter& first = found->second.front();
  naming.variable = first.id;
  naming.min_offset = Difference(naming.min_offset, first.offset);
  naming.max_offset = Difference(naming.max_offset, first.offset);
  const std::span others = std::span(found->second).subspan(1);
  std::ranges::transform(others, std::back_inserter(naming.aliases), &Parameter::id);
}

std::vector<Naming> Tracer::Finish() {
  std::vector<Naming> all;
  size_t aliases = 0;
  all.reserve(namings_.size());
  for (const auto& [key, seen] : namings_) {
    if (aliases > kMostAliases) {
      overflowed_ = true;
      break;
    }
    Naming& naming = all.emplace_back(seen);
    if (naming.buffer) {
      NameByParameter(std::get<2>(key), naming);
    } else if (std::ranges::binary_search(blocks_, naming.variable)) {
      std::ranges::remove_copy(blocks_, std::back_inserter(naming.aliases), naming.variable);
    }
    aliases += naming.aliases.size();
  }
  std::ranges::sort(all, {}, [](const Naming& naming) {
    return std::tie(naming.value, naming.variable, naming.buffer, naming.is_null);
  });
  return all;
}

}  // namespace qptr::interpret
