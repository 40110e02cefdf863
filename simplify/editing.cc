#include "simplify/editing.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analyze/handle_moves.h"
#include "analyze/leaves.h"
#include "qptr/call_graph.h"
#include "qptr/grammar.h"
#include "qptr/graph.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// Front ends say it of the handle, of the pointer that it is loaded through, or of that one's
// index.
bool IsNonUniform(const Module& module, const Instruction& handle) {
  const auto is_decorated = [&](Id id) { return module.Has(id, Decoration::NonUniform); };
  if (is_decorated(handle.result)) return true;
  if (handle.op != Op::QLoad) return false;
  const as::QIndex pointer(module.Def(as::QLoad(handle).pointer()));
  return pointer.op == Op::QIndex &&
         (is_decorated(pointer.result) || is_decorated(pointer.index()));
}

}  // namespace

bool HidesVariables(Analyses& analyses) {
  const Pointers& pointers = analyses.pointers();
  return pointers.order.recursive_calls.empty() &&
         (pointers.roots.any_flows() || analyses.handle_moves().any());
}

size_t HeadSize(std::span<const Instruction> block) {
  size_t size = 1;
  for (size_t at = 1; at < block.size(); ++at) {
    if (block[at].op == Op::Phi || block[at].op == Op::QVariable) size = at + 1;
  }
  return size;
}

void Splices::Commit() {
  if (splices_.empty()) return;
  std::ranges::sort(splices_, {}, [](const Splice& splice) {
    return std::tuple(splice.position, !splice.goes_first, splice.begin);
  });
  const std::vector<Instruction> emitted = std::exchange(builder_.code, {});
  const size_t size = builder_.module().code.size();
  builder_.ReserveFor(size + emitted.size() + builder_.generated.size());
  size_t copied = 0;
  for (const Splice& splice : splices_) {
    builder_.Copy(std::exchange(copied, splice.position), splice.position);
    builder_.code.insert(builder_.code.end(), emitted.data() + splice.begin,
                         emitted.data() + splice.end);
    copied += splice.removes ? 1 : 0;
  }
  builder_.Copy(copied, size);
  builder_.Commit();
  splices_.clear();
}

void Replacements::Add(Id result, Id value) {
  value = Resolve(value);
  if (value == result) return;
  const Id type = module_.TypeOf(result);
  const Id declared = DeclaredType(module_, result);
  if (declared != 0 && declared != DeclaredType(module_, value))
    return builder_.EmitAs(result, Op::CopyObject, type, {value});
  if (!module_.Has(result, Decoration::NonUniform) || module_.Has(value, Decoration::NonUniform)) {
    if (result >= values_.size()) values_.resize(module_.bound());
    values_[result] = value;
  } else if (IsPointer(module_, result)) {
    builder_.EmitAs(result, Op::QOffset, type, {value, 0, 0});
  } else {
    builder_.EmitAs(result, Op::CopyObject, type, {value});
  }
}

// A value is resolved before it replaces another, so there is no cycle.
Id Replacements::Resolve(Id id) {
  Id last = id;
  while (last < values_.size() && values_[last] != 0) last = values_[last];
  while (id != last) id = std::exchange(values_[id], last);
  return last;
}

void Replacements::Apply(std::span<Instruction> code) {
  if (values_.empty()) return;
  for (const uint32_t at : ScanNaming(module_, code, values_))
    code[at] = MapIds(module_, code[at], [&](Id id) { return Resolve(id); });
}

void SpreadNonUniform(Module& module) {
  if (!module.MayHave(Decoration::NonUniform)) return;
  const CallGraph calls(module);
  std::vector<Edge> edges;
  std::vector<Id> pending;
  for (const Instruction& instruction : module.code) {
    const Op op = instruction.op;
    if (IsHandleType(module, instruction.type) && IsNonUniform(module, instruction))
      pending.push_back(instruction.result);
    if (op != Op::SampledImage && op != Op::Image && op != Op::CopyObject && op != Op::FunctionCall)
      continue;
    ForEachId(module, instruction, [&](size_t operand, Id id) {
      const Id to =
          op == Op::FunctionCall ? calls.Parameter(instruction, operand) : instruction.result;
      if (to != 0 && IsHandleType(module, module.TypeOf(id))) edges.push_back({id, to});
    });
  }
  const Lists made_from(module.bound(), edges);
  std::vector<bool> is_done(module.bound());
  while (!pending.empty()) {
    const Id value = pending.back();
    pending.pop_back();
    if (is_done[value]) continue;
    is_done[value] = true;
    if (!module.Has(value, Decoration::NonUniform)) module.Decorate(value, Decoration::NonUniform);
    pending.insert(pending.end(), made_from[value].begin(), made_from[value].end());
  }
}

Copier::Copier(Module& module) : module_(module) {
  for (const Instruction& name : module.names) {
    if (name.op == Op::Name) names_[as::Annotation(name).target()] = name;
  }
}

void Copier::Describe(Id original, Id copy) {
  if (const Instruction* name = names_.Find(original))
    module_.names.push_back(module_.With(*name, as::Annotation::kTarget, copy));
  module_.ForEachOwnAnnotation(original, [&](const Instruction& annotation) {
    if (annotation.op != Op::Decorate ||
        as::Decorate(annotation).decoration() != Decoration::LinkageAttributes) {
      module_.Annotate(module_.With(annotation, as::Annotation::kTarget, copy));
    }
  });
}

Instruction Copier::Copy(const Instruction& instruction, Id result, const Ids& map) {
  Operands operands(instruction.operands().begin(), instruction.operands().end());
  ForEachId(module_, instruction, [&](size_t operand, Id id) {
    if (const auto found = map.find(id); found != map.end()) operands[operand] = found->second;
  });
  if (result != instruction.result) Describe(instruction.result, result);
  return module_.Make(instruction.op, instruction.type, result, operands, instruction.origin);
}

void Copier::CopyFunction(std::span<const Instruction> function, Id copy, const Ids& globals,
                          std::vector<Instruction>& out) {
  Ids ids = {{function.front().result, copy}};
  for (const Instruction& instruction : function.subspan(1)) {
    if (instruction.result != 0) ids[instruction.result] = module_.NewId();
    ForEachId(module_, instruction, [&](size_t, Id id) {
      if (const auto found = globals.find(id); found != globals.end()) ids.insert(*found);
    });
  }
  for (const Instruction& instruction : function)
    out.push_back(Copy(instruction, instruction.result != 0 ? ids[instruction.result] : 0, ids));
}

}  // namespace qptr::ir
