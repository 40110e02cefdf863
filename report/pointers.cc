#include "report/pointers.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "qptr/named_operands.h"

namespace qptr::report {
namespace {

namespace as = ir::as;

using ir::Id;
using ir::Op;
using ir::Origins;

constexpr uint32_t kLargestAlignment = 16;
// So many stores to one group of roots are considered as the source of each load from it.
constexpr size_t kMostStores = 256;

bool HasSeveralRoots(const Origins& origins) {
  return origins.Has(Origins::kCrowd) || origins.targets.size() > 1 ||
         (origins.IsLogical() && origins.MayBeAddress());
}

uint32_t AlignmentOf(const Origins& origins) {
  uint32_t bits = origins.Has(Origins::kCrowd) ? 1 : kLargestAlignment;
  for (const ir::PointerTarget& target : origins.targets) {
    bits |= static_cast<uint32_t>(target.offsets.anchor) | target.offsets.stride;
  }
  return ir::LowestBit(bits);
}

}  // namespace

PointerFacts::PointerFacts(const ir::Module& module, Source& source, const Limits& limits)
    : module_(module),
      source_(source),
      limits_(limits),
      shapes_(module),
      pointers_(module),
      provenance_(module, pointers_.calls, pointers_.roots),
      root_room_(limits),
      return_room_(limits) {
  BindParameters();
  Id function = 0;
  for (const ir::Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    AddEntry(instruction, function);
  }
  for (const ir::Instruction& instruction : module.code) {
    if (instruction.op == Op::Function) function = instruction.result;
    AddUses(instruction, function);
  }
  for (Entry& entry : entries_) AddSources(entry);
}

// Provenance stops at a parameter that stays a pointer. Such calls do not recurse, so one pass from
// the callers down finds what is behind each.
void PointerFacts::BindParameters() {
  const ir::Roots& roots = pointers_.roots;
  for (const ir::Root& root : roots.all()) {
    if (!root.is_bound) variables_[roots.Group(root.id)].push_back(root.id);
  }
  for (const ir::Function* caller : pointers_.order.callers_first) {
    for (const ir::Instruction& call : caller->calls) {
      for (size_t at = 1; at < call.count; ++at) {
        const ir::Root* parameter = roots.Find(pointers_.calls.Parameter(call, at));
        const ir::Root* argument = roots.Find(pointers_.places.Base(call[at]));
        if (parameter == nullptr || argument == nullptr) continue;
        std::vector<Id>& bound = bindings_[parameter->id];
        for (const Id id :
             argument->is_bound ? bindings_[argument->id] : std::vector{argument->id}) {
          if (bound.size() <= limits_.examples && std::ranges::count(bound, id) == 0)
            bound.push_back(id);
        }
      }
    }
  }
}

const std::vector<Id>& PointerFacts::VariablesBehind(const ir::Root& parameter) {
  const std::vector<Id>& bound = bindings_[parameter.id];
  return bound.size() <= limits_.examples ? bound : variables_[pointers_.roots.Group(parameter.id)];
}

Pointer* PointerFacts::Find(Id id) {
  const auto found = entry_of_.find(id);
  return found != entry_of_.end() ? &entries_[found->second].pointer : nullptr;
}

void PointerFacts::AddEntry(const ir::Instruction& definition, Id function) {
  const Id id = definition.result;
  if (!ir::IsPointer(module_, id) || definition.op == Op::QVariable) return;
  const Id base = pointers_.places.Base(id);
  const bool has_several = HasSeveralRoots(provenance_.Of(id));
  if (!source_.Defines(id) && !source_.IsCopy(id) && (base != id || !has_several)) return;
  if (++counts_[has_several ? 1 : 0] > limits_.pointers) return;
  entry_of_[id] = entries_.size();
  entries_.push_back({definition,
                      base,
                      {.name = source_.Name(id),
                       .function = source_.Name(function),
                       .line = source_.Cite(definition),
                       .is_parameter = definition.op == Op::FunctionParameter,
                       .base = base != id ? source_.Name(base) : ""}});
}

void PointerFacts::AddUses(const ir::Instruction& instruction, Id function) {
  if (instruction.op == Op::ReturnValue &&
      ir::IsPointer(module_, as::ReturnValue(instruction).value())) {
    source_.Cite(instruction, returns_[function]);
  }
  for (size_t at = 1; instruction.op == Op::FunctionCall && at < instruction.count; ++at) {
    Pointer* parameter = Find(pointers_.calls.Parameter(instruction, at));
    if (parameter != nullptr) source_.Cite(instruction, parameter->sources);
  }
  const std::optional<ir::Access> access = ir::DecodeAccess(module_, instruction);
  if (!access) return;
  const ir::Shape& shape = shapes_.Of(*access);
  Pointer* base = Find(pointers_.places.Base(access->pointer));
  if (base != nullptr && base != Find(access->pointer)) source_.Cite(instruction, base->accesses);
  if (Pointer* pointer = Find(access->pointer)) {
    source_.Cite(instruction, pointer->accesses);
    const uint32_t promised = PromisedAlignment(shape, *access);
    pointer->alignment =
        pointer->alignment == 0 ? promised : std::min(pointer->alignment, promised);
  }
  if (access->kind != ir::Access::kStore ||
      std::ranges::none_of(provenance_.OfParts(as::QStore(instruction).value()),
                           &Origins::IsLogical)) {
    return;
  }
  for (const ir::PointerTarget& target : provenance_.Of(access->pointer).targets) {
    std::vector<Store>& stores = stores_[pointers_.roots.Group(target.root)];
    if (stores.size() < kMostStores) stores.push_back({instruction, shape.extent});
  }
}

void PointerFacts::AddSources(Entry& entry) {
  const ir::Instruction& definition = entry.definition;
  Citations& sources = entry.pointer.sources;
  if (definition.op == Op::FunctionCall) {
    const Citations& returns = returns_[as::FunctionCall(definition).function()];
    sources.count = returns.count;
    for (const Line line : returns.lines) {
      if (!return_room_.Admits(sources.lines.size())) break;
      sources.lines.push_back(line);
    }
  } else if (definition.op == Op::QLoad) {
    for (const ir::PointerTarget& read : provenance_.Of(as::QLoad(definition).pointer()).targets) {
      const Id group = pointers_.roots.Group(read.root);
      for (const Store& store : stores_[group]) {
        const auto overlaps = [&](const ir::PointerTarget& written) {
          return pointers_.roots.Group(written.root) == group &&
                 written.offsets.MayOverlap(store.size, read.offsets, shapes_.pointer_size());
        };
        if (std::ranges::any_of(provenance_.Of(as::QStore(store.instruction).pointer()).targets,
                                overlaps)) {
          source_.Cite(store.instruction, sources);
        }
      }
    }
  } else if (definition.op == Op::QFromAddress || definition.op == Op::CompositeExtract) {
    source_.Cite(module_.Def(as::Unary(definition).operand()), sources);
  } else {
    ir::ForEachPointerValue(module_, definition, [&](size_t operand) {
      source_.Cite(module_.Def(definition[operand]), sources);
    });
  }
}

Pointer::Form PointerFacts::FormOf(Id base, const ir::Legalized& legalized) const {
  const Origins& origins = provenance_.Of(base);
  if (!origins.IsLogical()) return origins.flags != 0 ? Pointer::kAddress : Pointer::kUndefined;
  switch (legalized.forms.ValueOr(base, ir::PointerForm::kNothing)) {
    case ir::PointerForm::kIndex:
      return Pointer::kIndex;
    case ir::PointerForm::kWords:
      return Pointer::kWords;
    case ir::PointerForm::kTagged:
      return Pointer::kTagged;
    case ir::PointerForm::kNothing:
      break;
  }
  return Pointer::kStatic;
}

void PointerFacts::AddRoots(Id value, Pointer& pointer, const Memories& memories) {
  const Origins& origins = provenance_.Of(value);
  pointer.root_count = 0;
  const auto add = [&](std::span<const Id> roots, const ir::Offsets& offsets) {
    pointer.root_count += roots.size();
    const Range range = ToRange(offsets);
    for (const Id root : roots) {
      if (!root_room_.Admits(pointer.roots.size())) break;
      pointer.roots.push_back(
          {source_.Name(root), memories.AllocationOf(root), range, source_.Role(root, range)});
    }
  };
  if (origins.Has(Origins::kCrowd)) {
    add(provenance_.crowd(), ir::Offsets::Run(1, 0));
  } else {
    for (const ir::PointerTarget& target : origins.targets) {
      const ir::Root* root = pointers_.roots.Find(target.root);
      add(root != nullptr && root->is_bound ? VariablesBehind(*root) : std::span(&target.root, 1),
          target.offsets);
    }
  }
  pointer.may_be_address = origins.MayBeAddress();
  pointer.may_be_null = origins.Has(Origins::kNull);
  // Nothing is known of an address but what its accesses promise.
  if (!origins.IsLogical()) return;
  pointer.alignment = pointer.may_be_address ? std::min(pointer.alignment, AlignmentOf(origins))
                                             : AlignmentOf(origins);
}

void PointerFacts::AddEdges(const Memories& memories, Report& report) const {
  std::set<std::pair<MemoryId, MemoryId>> seen;
  for (const auto& [group, stores] : stores_) {
    const std::optional<MemoryId> from = memories.AllocationOf(group);
    const auto add = [&](Id root, const Store& store) {
      const std::optional<MemoryId> to = memories.AllocationOf(root);
      if (from && to && seen.size() < limits_.edges && seen.emplace(*from, *to).second) {
        report.edges.push_back({.from = *from, .to = *to, .line = source_.Cite(store.instruction)});
      }
    };
    const Store* of_crowd = nullptr;
    for (const Store& store : stores) {
      for (const Origins& part : provenance_.OfParts(as::QStore(store.instruction).value())) {
        if (part.Has(Origins::kCrowd)) of_crowd = &store;
        for (const ir::PointerTarget& target : part.targets) add(target.root, store);
      }
    }
    if (of_crowd == nullptr || !from) continue;
    for (const Id root : provenance_.crowd()) add(root, *of_crowd);
  }
}

std::vector<Id> PointerFacts::ids() const {
  std::vector<Id> ids;
  ids.reserve(entries_.size());
  for (const Entry& entry : entries_) ids.push_back(entry.definition.result);
  return ids;
}

void PointerFacts::AddRoots(const std::vector<Id>& ids, const query::FlatKernel& flat,
                            const Memories& memories, Report& report) {
  for (size_t number = 0; number < ids.size(); ++number) {
    if (const Id* value = flat.values.Find(ids[number]))
      AddRoots(*value, report.pointers[number], memories);
  }
  AddEdges(memories, report);
}

void PointerFacts::Describe(ir::Legalized& legalized, const Memories& memories, Report& report) {
  ir::Layouts& layouts = legalized.layouts;
  for (Entry& entry : entries_) {
    Pointer& pointer = entry.pointer;
    pointer.form = FormOf(entry.base, legalized);
    AddRoots(entry.definition.result, pointer, memories);
    if (pointer.form == Pointer::kAddress) {
      const ir::Place place = layouts.places().Of(entry.definition.result);
      if (const auto memory = memories.PointeeOf(layouts.regions().TypeOf(place.base))) {
        pointer.pointee = {report.memories[*memory].name, memory, ToRange(OffsetsOf(place)), ""};
      }
    }
    report.pointers.push_back(std::move(pointer));
  }
  AddEdges(memories, report);
  report.totals.pointers = counts_[0] + counts_[1];
}

}  // namespace qptr::report
