#include "legalize/unread_tags.h"

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "analyze/layouts.h"
#include "legalize/editing.h"
#include "legalize/use_marks.h"
#include "qptr/builder.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"

namespace qptr::ir {
namespace {

constexpr int64_t kLongestPeriod = 480;  // It has the usual sizes of structs as factors.

bool MovesPointer(const Module& module, const Instruction& access) {
  const Id value = access.op == Op::QStore ? as::QStore(access).value() : access.result;
  return IsPointer(module, value) && IsOneOf<Op::QLoad, Op::QStore>(access.op);
}

class TagDropper {
 public:
  TagDropper(Module& module, const Pointers& pointers)
      : module_(module),
        pointers_(pointers),
        builder_(module),
        shapes_(module),
        tag_uses_(module) {}

  bool Run() {
    for (const uint32_t position :
         FetchedAhead(module_, pointers_.accesses, pointers_.places.table())) {
      const Instruction& access = module_.code[position];
      if (!MovesPointer(module_, access)) continue;
      const Root* root = RootOf(as::PointerUse(access).pointer());
      if (root == nullptr ||
          (!IsLocalClass(root->storage) && root->storage != StorageClass::Workgroup))
        continue;
      variables_[pointers_.roots.Group(root->id)] = {};
      moves_.push_back(position);
    }
    if (moves_.empty()) return false;
    FindArguments();
    FindTagUses();
    FindReads();
    std::erase_if(moves_, [&](uint32_t position) { return !LosesTag(module_.code[position]); });
    if (!moves_.empty()) Rewrite();
    return !moves_.empty();
  }

 private:
  // For a group of roots.
  struct Variable {
    int64_t period = kLongestPeriod;
    std::bitset<kLongestPeriod> is_read;  // By the byte, modulo the period.
    bool is_opaque = false;
  };

  const Root* RootOf(Id pointer) const {
    return pointers_.roots.Find(pointers_.places.Base(pointer));
  }

  Variable* VariableOf(Id pointer) {
    return variables_.Find(pointers_.roots.Group(pointers_.places.Base(pointer)));
  }

  // The load whose words `id` is, or `id` itself.
  Id LoadBehind(Id id) const {
    const as::Unary words(module_.Def(id));
    const bool is_pair = words.op == Op::QToAddress && module_.Def(words.type).op == Op::TypeVector;
    return is_pair ? words.operand() : id;
  }

  // A callee would count its offsets from where its argument points.
  void FindArguments() {
    for (const Function& function : pointers_.calls.functions()) {
      for (const Instruction& call : function.calls) {
        for (const Id argument : call.operands()) {
          Variable* variable = pointers_.places.IsBase(argument) ? nullptr : VariableOf(argument);
          if (variable != nullptr) variable->is_opaque = true;
        }
      }
    }
  }

  // Only the functions that load a pointer are searched.
  void FindTagUses() {
    const std::span<const Instruction> code = module_.code;
    size_t end = 0;
    for (const uint32_t position : moves_) {
      if (position < end || code[position].op != Op::QLoad) continue;
      size_t begin = position;
      while (begin > end && code[begin].op != Op::Function) --begin;
      for (end = position; end < code.size() && code[end].op != Op::Function;) ++end;
      FindTagUses(code.subspan(begin, end - begin));
    }
  }

  void FindTagUses(std::span<const Instruction> function) {
    const Positions parts = PositionsOf<Op::QToAddress, Op::CompositeExtract>(function);
    size_t marked = 0;
    for (const uint32_t at : parts) {
      const Instruction& part = function[at];
      if (part.op == Op::QToAddress ? LoadBehind(part.result) == part.result : part[1] != 0)
        continue;
      tag_uses_.AddOperands(function.subspan(marked, at - marked));
      marked = at + 1;
      parts_.push_back(static_cast<uint32_t>(&part - module_.code.data()));
    }
    tag_uses_.AddOperands(function.subspan(marked));
    for (const uint32_t at : parts) {
      const Id part = function[at].result;
      if (tag_uses_.Has(part)) tag_uses_.Add(LoadBehind(part));
    }
  }

  bool IsLowLoad(const Instruction& access) const {
    return access.op == Op::QLoad && MovesPointer(module_, access) && !tag_uses_.Has(access.result);
  }

  static bool IsTagRead(const Variable& variable, int64_t offset) {
    for (int64_t byte = offset + 4; byte < offset + 8; ++byte) {
      if (variable.is_read[FloorMod(byte, variable.period)]) return true;
    }
    return variable.is_opaque;
  }

  void FindReads() {
    struct Read {
      Variable* variable;
      int64_t offset, size;
    };
    std::vector<Read> reads;
    for (const uint32_t position :
         FetchedAhead(module_, pointers_.accesses, pointers_.places.table())) {
      const Instruction& access = module_.code[position];
      const Id pointer = as::PointerUse(access).pointer();
      Variable* variable = VariableOf(pointer);
      if (variable == nullptr) continue;
      variable->is_opaque |= access.op == Op::QTyped || access.op == Op::QLength;
      const Place place = pointers_.places.Of(pointer);
      for (const Term& term : place.terms)
        variable->period = std::gcd(variable->period, term.stride);
      if (access.op == Op::QStore || variable->is_opaque) continue;
      reads.push_back({variable, place.offset,
                       IsLowLoad(access) ? 4 : shapes_.Of(AsAccess(module_, access)).extent});
    }
    for (const auto& [variable, offset, size] : reads) {
      for (int64_t byte = 0; byte < std::min(size, variable->period); ++byte)
        variable->is_read.set(FloorMod(offset + byte, variable->period));
    }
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
    const Id pointer = as::PointerUse(access).pointer();
    return !IsTagRead(*VariableOf(pointer), pointers_.places.Of(pointer).offset);
  }

  void Rewrite() {
    std::vector<uint32_t> positions(moves_.size() + parts_.size());
    std::ranges::merge(moves_, parts_, positions.begin());
    builder_.Reserve();
    IdMap<Id> low_words;  // By the load.
    size_t copied = 0;
    for (const uint32_t position : positions) {
      const Instruction& instruction = module_.code[position];
      const bool moves = instruction.op == Op::QLoad || instruction.op == Op::QStore;
      const Id low = moves ? 0 : low_words.ValueOr(LoadBehind(instruction[0]));
      if (!moves && low == 0) continue;
      builder_.Copy(std::exchange(copied, position + 1), position);
      builder_.origin = instruction.origin;
      if (instruction.op == Op::QStore) {
        builder_.Store(LowWordOf(as::QStore(instruction).value()), AsAccess(module_, instruction));
      } else if (instruction.op == Op::QLoad) {
        low_words[instruction.result] =
            builder_.Pin(builder_.Load(builder_.Uint(), AsAccess(module_, instruction)));
      } else if (instruction.op == Op::CompositeExtract) {
        builder_.DefineAs(instruction.result, builder_.Bitcast(instruction.type, low));
      }
    }
    builder_.Copy(copied, module_.code.size());
    builder_.Commit();
    RemoveUnused(module_, [&](Id id) { return RootOf(id) == nullptr; });
  }

  Module& module_;
  const Pointers& pointers_;
  Builder builder_;
  Shapes shapes_;
  IdMap<Variable> variables_;
  UseMarks tag_uses_;
  // Positions in the code.
  std::vector<uint32_t> moves_;  // The loads and stores of pointers in those variables.
  std::vector<uint32_t> parts_;  // What takes the words of a pointer, or a low word.
};

}  // namespace

bool DropUnreadTags(Module& module, Analyses& analyses) {
  return module.HasFlatPointers() && module.model.pointer_size == 8 &&
         TagDropper(module, analyses.pointers()).Run();
}

}  // namespace qptr::ir
