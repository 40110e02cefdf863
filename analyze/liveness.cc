#include "analyze/liveness.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "analyze/dataflow_dense.h"
#include "analyze/places.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

using Ids = std::vector<Id>;  // In order.

Ids Union(const Ids& a, const Ids& b) {
  Ids both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

void Insert(Ids& ids, Id id) {
  const auto at = std::ranges::lower_bound(ids, id);
  if (at == ids.end() || *at != id) ids.insert(at, id);
}

void Erase(Ids& ids, Id id) {
  const auto at = std::ranges::lower_bound(ids, id);
  if (at != ids.end() && *at == id) ids.erase(at);
}

// The sets only grow, within the module's ids.
struct Live {
  bool operator==(const Live&) const = default;
  size_t size() const { return values.size() + locals.size() + privates.size(); }
  Live Join(const Live& other) const {
    if (is_everything || other.is_everything) return {.is_everything = true};
    return {.values = Union(values, other.values),
            .locals = Union(locals, other.locals),
            .privates = Union(privates, other.privates)};
  }

  bool is_everything = false;
  Ids values;
  Ids locals;  // The variables whose contents are live.
  Ids privates;
};

class LivenessAnalysis {
 public:
  using Fact = Live;

  explicit LivenessAnalysis(const ProgramFlow& program)
      : program_(program),
        module_(program.module()),
        places_(module_),
        roles_(module_.bound(), kOther) {
    FindRoles();
    for (const FunctionView& function : program.functions()) FindPhiUses(function);
  }

  static Live Top() { return {.is_everything = true}; }

  // The variables end with an entry point.
  Live Boundary(Id function) const {
    if (program_.IsEntryPoint(function) && !module_.Has(function, Decoration::LinkageAttributes))
      return {};
    return {.privates = privates_};
  }

  void Transfer(const Instruction& instruction, Live& live) const {
    Erase(live.values, instruction.result);
    if (instruction.op == Op::QVariable) Erase(live.locals, instruction.result);
    if (instruction.op == Op::Phi || IsDebugInfo(module_, instruction)) return;
    ForEachId(module_, instruction, [&](size_t operand, Id id) {
      if (IsValue(id)) Insert(live.values, id);
      // The instruction may call a function that it is given.
      if (!IsAnyCall(instruction.op) && module_.Def(id).op == Op::Function)
        live.privates = privates_;
      const Id variable = places_.Base(id);
      if (!IsFollowed(variable)) return;
      Ids& contents = roles_[variable] == kLocal ? live.locals : live.privates;
      if (Reads(instruction, operand)) Insert(contents, variable);
      if (instruction.op == Op::QStore && id == variable && ReplacesAll(instruction))
        Erase(contents, variable);
    });
  }

  void Cross(const FlowSite& edge, Live& live) const {
    const auto used = phi_uses_.find(
        {edge.function->block(edge.block).label, edge.function->block(edge.next).label});
    if (used != phi_uses_.end()) live.values = Union(live.values, used->second);
  }

  static Live Enter(const Instruction& /*call*/, Id /*callee*/, const Live& after) {
    return {.privates = after.privates};
  }

  Live Leave(const Instruction& /*call*/, Id callee, const Live& after,
             const Live& at_entry) const {
    return {.values = after.values,
            .locals = after.locals,
            .privates = callee == 0 ? privates_ : at_entry.privates};
  }

  bool IsValue(Id id) const {
    return id < roles_.size() && roles_[id] != kOther && roles_[id] != kPrivate;
  }
  bool IsFollowed(Id id) const { return id < roles_.size() && roles_[id] >= kLocal; }

 private:
  // The last two are variables whose reads can all be seen.
  enum Role : uint8_t { kOther, kValue, kLocal, kPrivate };

  static bool IsCopy(Op op) { return op == Op::QCopy || op == Op::QCopyBytes; }
  static bool Reads(const Instruction& user, size_t operand) {
    return user.op == Op::QLoad || (IsCopy(user.op) && operand == 1);
  }

  bool ReplacesAll(const Instruction& store) const {
    const Access access = AsAccess(module_, store);
    return access.type == VariableOp(module_.Def(access.pointer)).declared && access.flags == 0 &&
           access.matrix_stride == 0;
  }

  void FindRoles() {
    for (const Instruction& global : module_.globals) {
      if (global.op == Op::QVariable && VariableOp(global).storage == StorageClass::Private &&
          !module_.Has(global.result, Decoration::LinkageAttributes))
        roles_[global.result] = kPrivate;
    }
    for (const Instruction& value : module_.code) {
      if (value.type != 0 && value.op != Op::Function)
        roles_[value.result] = value.op == Op::QVariable ? kLocal : kValue;
    }
    for (const auto* section : {&module_.globals, &module_.code}) {
      for (const Instruction& user : *section) {
        if (IsDebugInfo(module_, user)) continue;
        const bool derives =
            user.op == Op::QOffset || user.op == Op::QIndex || user.op == Op::QStep;
        const bool accesses = user.op == Op::QLoad || user.op == Op::QStore;
        ForEachId(module_, user, [&](size_t operand, Id id) {
          const Id variable = places_.Base(id);
          const bool is_seen = ((derives || accesses) && operand == 0) || IsCopy(user.op);
          if (IsFollowed(variable) && (!is_seen || section == &module_.globals))
            roles_[variable] = roles_[variable] == kLocal ? kValue : kOther;
        });
      }
    }
    for (Id id = 0; id < roles_.size(); ++id) {
      if (roles_[id] == kPrivate) privates_.push_back(id);
    }
  }

  void FindPhiUses(const FunctionView& function) {
    for (Node block = 0; block < function.size(); ++block) {
      for (const Instruction& phi : function.code(block)) {
        for (size_t at = 0; phi.op == Op::Phi && at + 1 < phi.count; at += 2) {
          if (IsValue(phi[at]))
            Insert(phi_uses_[{phi[at + 1], function.block(block).label}], phi[at]);
        }
      }
    }
  }

  const ProgramFlow& program_;
  const Module& module_;
  Places places_;
  std::vector<Role> roles_;
  Ids privates_;
  absl::flat_hash_map<std::pair<Id, Id>, Ids> phi_uses_;  // By the labels of an edge.
};

}  // namespace

struct Liveness::Solution {
  Solution(const Module& module, std::optional<int64_t> steps)
      : program(module), facts(program, LivenessAnalysis(program), steps) {}

  Ids ValuesOf(Live live, uint32_t position) const {
    const FunctionView* function = program.SiteOf(position).function;
    if (!live.is_everything || function == nullptr) return std::move(live.values);
    for (uint32_t at = function->range().begin; at < function->range().end; ++at) {
      const Id result = program.module().code[at].result;
      if (facts.analysis().IsValue(result)) live.values.push_back(result);
    }
    std::ranges::sort(live.values);
    return std::move(live.values);
  }

  const ProgramFlow program;
  const DenseFacts<FlowDirection::kBackward, LivenessAnalysis> facts;
};

Liveness::Liveness(const Module& module, std::optional<int64_t> steps)
    : solution_(std::make_unique<Solution>(module, steps)) {}

Liveness::~Liveness() = default;

std::vector<Id> Liveness::ValuesBefore(uint32_t position) const {
  return solution_->ValuesOf(solution_->facts.Before(position), position);
}

std::vector<Id> Liveness::ValuesAfter(uint32_t position) const {
  return solution_->ValuesOf(solution_->facts.After(position), position);
}

bool Liveness::MayBeReadAfter(Id variable, uint32_t position) const {
  if (!solution_->facts.analysis().IsFollowed(variable)) return true;
  // Another function's local may be read once this one has returned.
  const Module& module = solution_->program.module();
  const FunctionView* function = solution_->program.SiteOf(position).function;
  if (function == nullptr || (VariableOp(module.Def(variable)).storage != StorageClass::Private &&
                              function->uses().HomeOf(variable) == kNoNode))
    return true;
  const Live live = solution_->facts.After(position);
  return live.is_everything || std::ranges::binary_search(live.locals, variable) ||
         std::ranges::binary_search(live.privates, variable);
}

bool Liveness::is_solved() const { return solution_->facts.is_solved(); }

}  // namespace qptr::ir
