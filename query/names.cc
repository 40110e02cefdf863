#include "query/names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "spirv/unified1/NonSemanticShaderDebugInfo100.h"

namespace qptr::query {
namespace {

namespace as = ir::as;

using ir::Id;
using ir::Op;

bool IsNumeral(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isdigit); }

}  // namespace

// The first name that an id gets is its best.
Names::Names(const ir::Module& input) : input_(input) {
  const auto add_spellings = [&](bool numerals) {
    for (Id id = 1; id < input.spellings.size(); ++id) {
      if (IsNumeral(input.spellings[id]) == numerals) Add(id, input.spellings[id]);
    }
  };
  add_spellings(false);
  for (const ir::Instruction& at : input.names) {
    if (const as::MemberName member(at); at.op == Op::MemberName)
      members_[{member.structure_type(), member.member()}] = member.name();
    if (at.op != Op::Name) continue;
    const std::string_view name = as::Name(at).name();
    // glslang adds the parameter types to the name of a function.
    if (!IsNumeral(name)) Add(as::Name(at).target(), name.substr(0, name.find('(', 1)));
  }
  for (const auto* section : {&input.globals, &input.code}) {
    for (const ir::Instruction& at : *section) {
      if (ir::IsDebugInfo(input, at)) AddDebugName(at);
    }
  }
  for (const ir::Instruction& at : input.entry_points) {
    if (at.op == Op::EntryPoint) Add(as::EntryPoint(at).entry_point(), as::EntryPoint(at).name());
  }
  for (const ir::Instruction& at : input.annotations()) {
    const as::Decorate decorate(at);
    if (at.op == Op::Decorate && decorate.decoration() == ir::Decoration::LinkageAttributes)
      Add(decorate.target(), ir::DecodeString(decorate.parameters()));
  }
  add_spellings(true);
  for (auto& [name, ids] : ids_) {
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
  }
}

void Names::Add(Id id, std::string_view name) {
  if (name.empty() || input_.Def(id).op == Op::Nop) return;
  if (!Has(id)) best_[id] = name;
  ids_[name].push_back(id);
}

// The three sets of debug information agree on these instructions.
void Names::AddDebugName(const ir::Instruction& debug) {
  constexpr size_t kFirst = as::ExtInst::kArguments, kGlobalVariable = kFirst + 7;
  const auto add = [&](Id id, const ir::Instruction& variable) {
    const ir::Instruction name = input_.Def(variable[kFirst]);
    if (name.op == Op::String && !ir::IsDebugInfo(input_, input_.Def(id)))
      Add(id, ir::DecodeString(name.operands()));
  };
  const uint32_t number = as::ExtInst(debug).number();
  if (number == NonSemanticShaderDebugInfo100DebugGlobalVariable)
    add(debug[kGlobalVariable], debug);
  if (number == NonSemanticShaderDebugInfo100DebugDeclare ||
      number == NonSemanticShaderDebugInfo100DebugValue)
    add(debug[kFirst + 1], input_.Def(debug[kFirst]));
}

std::string Names::Of(Id id) const { return Has(id) ? *best_.Find(id) : std::to_string(id); }

std::string Names::OfMember(Id type, uint32_t member) const {
  const auto found = members_.find({type, member});
  return found != members_.end() ? found->second : "";
}

std::vector<Id> Names::Find(std::string_view name) const {
  if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
  Id id = 0;
  if (IsNumeral(name) && absl::SimpleAtoi(name, &id) && input_.Def(id).op != Op::Nop) return {id};
  return {};
}

}  // namespace qptr::query
