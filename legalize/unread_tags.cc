#include "legalize/unread_tags.h"

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <numeric>
#include <vector>

#include "analyze/layouts.h"
#include "legalize/editing.h"
#include "qptr/builder.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

constexpr int64_t kLongestPeriod = 480;  // It has the usual sizes of structs as factors.

bool MovesPointer(const Module& module, const Instruction& instruction) {
  return (instruction.op == Op::QLoad && IsPointer(module, instruction.result)) ||
         (instruction.op == Op::QStore && IsPointer(module, as::QStore(instruction).value()));
}

class TagDropper {
 public:
  TagDropper(Module& module, const Pointers& pointers)
      : module_(module), pointers_(pointers), builder_(module), shapes_(module) {}

  bool Run() {
    for (const uint32_t position : pointers_.accesses) {
      const Instruction& access = module_.code[position];
      if (!MovesPointer(module_, access)) continue;
      const Root* root = RootOf(as::PointerUse(access).pointer());
      if (root != nullptr &&
          (IsLocalClass(root->storage) || root->storage == StorageClass::Workgroup))
        variables_[pointers_.roots.Group(root->id)] = {};
    }
    if (variables_.empty()) return false;
    FindUses();
    FindReads();
    return Rewrite();
  }

 private:
  // For a group of roots.
  struct Variable {
    int64_t period = 0;
    std::bitset<kLongestPeriod> is_read;  // By the byte, modulo the period.
    bool is_opaque = false;
  };

  const Root* RootOf(Id pointer) const {
    return pointers_.roots.Find(pointers_.places.Base(pointer));
  }

  Variable* VariableOf(Id pointer) {
    const Root* root = RootOf(pointer);
    return root != nullptr ? variables_.Find(pointers_.roots.Group(root->id)) : nullptr;
  }

  // The load whose words `id` is, or `id` itself.
  Id LoadBehind(Id id) const {
    const as::Unary words(module_.Def(id));
    const bool is_pair = words.op == Op::QToAddress && module_.Def(words.type).op == Op::TypeVector;
    return is_pair ? words.operand() : id;
  }

  void FindUses() {
    needs_tag_.resize(module_.bound());
    for (const Instruction& user : module_.code) {
      if (user.op == Op::QToAddress && LoadBehind(user.result) != user.result) continue;
      const bool takes_low_word = user.op == Op::CompositeExtract && user[1] == 0;
      ForEachId(module_, user, [&](size_t, Id id) {
        if (!takes_low_word && id < needs_tag_.size()) needs_tag_[LoadBehind(id)] = true;
        // The callee would count its offsets from there.
        if (user.op != Op::FunctionCall || pointers_.places.IsBase(id)) return;
        if (Variable* variable = VariableOf(id)) variable->is_opaque = true;
      });
    }
  }

  bool IsLowLoad(const Instruction& access) const {
    return access.op == Op::QLoad && MovesPointer(module_, access) && !needs_tag_[access.result];
  }

  template <typename Visit>
  void ForEachAccess(Visit visit) {
    for (const uint32_t position : pointers_.accesses) {
      const Instruction& access = module_.code[position];
      const Id pointer = as::PointerUse(access).pointer();
      if (Variable* variable = VariableOf(pointer))
        visit(access, pointers_.places.Of(pointer), *variable);
    }
  }

  static bool IsTagRead(const Variable& variable, int64_t offset) {
    for (int64_t byte = offset + 4; byte < offset + 8; ++byte) {
      if (variable.is_read[FloorMod(byte, variable.period)]) return true;
    }
    return variable.is_opaque;
  }

  void FindReads() {
    ForEachAccess([&](const Instruction& access, const Place& place, Variable& variable) {
      variable.is_opaque |= access.op == Op::QTyped || access.op == Op::QLength;
      variable.period = std::gcd(variable.period, kLongestPeriod);
      for (const Term& term : place.terms) variable.period = std::gcd(variable.period, term.stride);
    });
    ForEachAccess([&](const Instruction& access, const Place& place, Variable& variable) {
      if (access.op == Op::QStore || variable.is_opaque) return;
      const int64_t size = IsLowLoad(access) ? 4 : shapes_.Of(AsAccess(module_, access)).extent;
      for (int64_t byte = 0; byte < std::min(size, variable.period); ++byte)
        variable.is_read.set(FloorMod(place.offset + byte, variable.period));
    });
  }

  Id LowWordOf(Id pointer) {
    const as::Unary source(module_.Def(pointer));
    const bool has_words =
        source.op == Op::QFromAddress && module_.TypeOf(source.operand()) == builder_.WordPair();
    const Id words = has_words ? source.operand() : builder_.ToWordPair(pointer);
    const Instruction join = module_.Def(words);
    const bool is_at_hand =
        (join.op == Op::CompositeConstruct || join.op == Op::ConstantComposite) && join.count == 2;
    return is_at_hand ? join[0] : builder_.Extract(builder_.Uint(), words, 0);
  }

  // Where a tag is read, its variable keeps whole pointers, and a layout that suits them.
  bool LosesTag(const Instruction& access) {
    if (!MovesPointer(module_, access)) return false;
    const Id pointer = as::PointerUse(access).pointer();
    const Variable* variable = VariableOf(pointer);
    return variable != nullptr && !IsTagRead(*variable, pointers_.places.Of(pointer).offset);
  }

  bool Rewrite() {
    if (std::ranges::none_of(pointers_.accesses,
                             [&](uint32_t position) { return LosesTag(module_.code[position]); }))
      return false;
    builder_.Reserve();
    IdMap<Id> low_words;  // By the load.
    for (const Instruction& instruction : module_.code) {
      builder_.origin = instruction.origin;
      const bool extracts = instruction.op == Op::CompositeExtract;
      if (LosesTag(instruction)) {
        const Access access = AsAccess(module_, instruction);
        if (access.writes) {
          builder_.Store(LowWordOf(as::QStore(instruction).value()), access);
        } else {
          low_words[instruction.result] = builder_.Pin(builder_.Load(builder_.Uint(), access));
        }
      } else if (const Id low = extracts ? low_words.ValueOr(LoadBehind(instruction[0])) : 0) {
        builder_.DefineAs(instruction.result, builder_.Bitcast(instruction.type, low));
      } else if (instruction.op != Op::QToAddress || !low_words.contains(instruction[0])) {
        builder_.code.push_back(instruction);
      }
    }
    builder_.Commit();
    RemoveUnused(module_, [&](Id id) { return RootOf(id) == nullptr; });
    return true;
  }

  Module& module_;
  const Pointers& pointers_;
  Builder builder_;
  Shapes shapes_;
  IdMap<Variable> variables_;
  std::vector<bool> needs_tag_;
};

}  // namespace

bool DropUnreadTags(Module& module, Analyses& analyses) {
  return module.HasFlatPointers() && module.model.pointer_size == 8 &&
         TagDropper(module, analyses.pointers()).Run();
}

}  // namespace qptr::ir
