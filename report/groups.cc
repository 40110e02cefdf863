#include "report/groups.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "report/phrases.h"

namespace qptr::report {
namespace {

class Grouper {
 public:
  // Long lists may be cut at different lengths, and so are known by their start and their count.
  Group& GroupOf(std::vector<Target> targets, size_t count) {
    std::vector<Target> key = targets;
    key.resize(std::min(key.size(), kShownItems));
    std::ranges::sort(key);
    const auto [entry, is_new] = numbers_.try_emplace({std::move(key), count}, groups_.size());
    if (is_new) {
      std::ranges::sort(targets);
      groups_.push_back({.targets = std::move(targets), .target_count = count});
    }
    return groups_[entry->second];
  }

  std::vector<Group> Finish() && { return std::move(groups_); }

 private:
  std::map<std::pair<std::vector<Target>, size_t>, size_t> numbers_;
  std::vector<Group> groups_;
};

}  // namespace

std::vector<Group> GroupByTargets(const Report& report) {
  Grouper grouper;
  for (size_t number = 0; number < report.pointers.size(); ++number) {
    const Pointer& pointer = report.pointers[number];
    std::vector<Target> targets;
    targets.reserve(pointer.roots.size());
    for (const Pointer::Root& root : pointer.roots)
      targets.push_back({root.memory, Label(root.name, root.role)});
    if (targets.empty() && pointer.pointee && pointer.may_be_address)
      targets.push_back({pointer.pointee->memory, pointer.pointee->name});
    const size_t count = std::max(pointer.root_count, targets.size());
    Group& group = grouper.GroupOf(std::move(targets), count);
    group.pointers.push_back(number);
    group.has_tag |= pointer.form == Pointer::kTagged;
  }

  std::map<MemoryId, std::set<Target>> held;
  for (const Edge& edge : report.edges) {
    // The types that a Kernel gives its addresses say less than their roots.
    if (edge.is_address && report.is_kernel) continue;
    const Memory& to = report.memories[edge.to];
    held[edge.from].insert({edge.to, Label(to.name, to.role)});
  }
  for (const auto& [holder, targets] : held)
    grouper.GroupOf({targets.begin(), targets.end()}, targets.size()).holders.push_back(holder);

  std::vector<Group> groups = std::move(grouper).Finish();
  for (Group& group : groups) {
    std::ranges::stable_partition(
        group.pointers, [&](size_t pointer) { return report.pointers[pointer].is_parameter; });
  }
  std::ranges::stable_sort(groups, std::greater(), [](const Group& group) {
    return std::tuple(group.IsChoice(), !group.targets.empty(), !group.holders.empty(),
                      group.pointers.size());
  });
  return groups;
}

}  // namespace qptr::report
