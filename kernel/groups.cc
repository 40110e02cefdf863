#include "kernel/groups.h"

#include <algorithm>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "kernel/bit_packing.h"
#include "kernel/group_builder.h"
#include "kernel/reductions.h"
#include "kernel/retyping.h"
#include "kernel/work_groups.h"
#include "qptr/grammar.h"
#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::ir {
namespace {

using spv::BuiltIn;
using spv::GroupOperation;
using spv::Scope;

// Votes, broadcasts and shuffles.
struct Exchange : as::View {
  explicit Exchange(const Instruction& instruction) : View(instruction) {}
  static constexpr size_t kValue = 1, kPlace = 2;
  Id scope() const { return Optional(0); }
  Id value() const { return Optional(kValue); }
  Id place() const { return Optional(kPlace); }
};

// Reductions and scans.
struct GroupScan : as::View {
  explicit GroupScan(const Instruction& instruction) : View(instruction) {}
  static constexpr size_t kValue = 2;
  GroupOperation operation() const { return static_cast<GroupOperation>(Optional(1)); }
  Id value() const { return Optional(kValue); }
};

bool IsGroupFunction(const Instruction& instruction) {
  const OpClass kind = ClassOf(instruction.op);
  return kind == OpClass::kGroup || kind == OpClass::kNonUniform;
}

class Converter {
 public:
  explicit Converter(Module& module)
      : module_(module), builder_(module), work_groups_(builder_), reporter_(module) {}

  Diagnostics Run() {
    Retyping events(builder_, [&](const Instruction& type) {
      return type.op == Op::TypeEvent ? builder_.Uint() : 0;
    });
    events.Rewrite([&](const Instruction& global) { return events.Retyped(global); },
                   [&](const Instruction& instruction) { return Rewrite(instruction); });
    return reporter_.Finish();
  }

 private:
  // What is not known here is left for `dialect` to refuse.
  bool Rewrite(const Instruction& instruction) {
    if (!IsGroupFunction(instruction)) return false;
    if (instruction.op == Op::SubgroupBlockWriteINTEL) return WriteBlock(instruction);
    const bool has_scope = instruction.op < Op::SubgroupShuffleINTEL ||
                           instruction.op > Op::SubgroupImageMediaBlockWriteINTEL;
    const std::optional<int64_t> scope = ConstantValue(module_, Exchange(instruction).scope());
    const bool is_subgroup = scope == Word(Scope::Subgroup);
    Id value = 0;
    if (!has_scope) {
      value = OfIntel(instruction);
    } else if (!is_subgroup && scope != Word(Scope::Workgroup)) {
      Refuse(instruction);
    } else if (instruction.op == Op::GroupWaitEvents) {
      builder_.Barrier(is_subgroup ? Scope::Subgroup : Scope::Workgroup,
                       spv::MemorySemanticsMask::WorkgroupMemory |
                           spv::MemorySemanticsMask::CrossWorkgroupMemory);
      return true;
    } else if (is_subgroup) {
      value = InSubgroup(instruction);
    } else if (value = InWorkgroup(instruction); value == 0) {
      Refuse(instruction);
    }
    if (value != 0) builder_.DefineAs(instruction.result, value);
    return value != 0;
  }

  void Refuse(const Instruction& instruction) {
    reporter_.Error(
        Problem::kInexpressible, instruction,
        absl::StrCat(OpName(instruction.op),
                     " has no Vulkan form with this scope and these operands"),
        "vote, broadcast, reduce or scan numbers of 8 to 64 bits in a work-group or a subgroup");
  }

  // Whether it is a bool, a number of a width that Vulkan has, or a vector of those.
  bool IsPlain(Id value) const {
    const Id type = ComponentType(module_, module_.TypeOf(value));
    const uint32_t bits = ComponentBits(module_, type);
    return module_.Def(type).op == Op::TypeBool || bits == 16 || bits == 32 || bits == 64 ||
           (bits == 8 && module_.Def(type).op == Op::TypeInt);
  }
  bool Fits(const Reduction& reduction, Id value) const {
    const Id type = ComponentType(module_, module_.TypeOf(value));
    return IsPlain(value) && module_.Def(type).op == reduction.operand_type;
  }

  Id MapComponents(Id value, absl::FunctionRef<Id(Id)> map) {
    Operands components = ComponentsOf(builder_, value);
    for (Id& component : components) component = map(component);
    return Assemble(builder_, module_.TypeOf(value), components);
  }

  // Values move as words, which need no feature of the device. Zero for a type that has none.
  Id MapWords(Id value, absl::FunctionRef<Id(Id)> map) {
    const Id type = module_.TypeOf(value);
    if (IsPointer(module_, value))
      return builder_.FromAddress(MapComponents(builder_.ToWordPair(value), map));
    if (ComponentBits(module_, type) == 0) return 0;
    Operands words = PackWords(builder_, ComponentsOf(builder_, value));
    for (Id& word : words) word = map(word);
    return Assemble(
        builder_, type,
        UnpackWords(builder_, words, ComponentType(module_, type), ComponentCount(module_, type)));
  }

  Id InWorkgroup(const Instruction& instruction) {
    const Exchange exchange(instruction);
    switch (instruction.op) {
      case Op::GroupAll:
      case Op::GroupAny:
        return Prefix(*Reduction::Of(instruction.op == Op::GroupAll ? Op::GroupLogicalAndKHR
                                                                    : Op::GroupLogicalOrKHR),
                      exchange.value(), builder_.Invocations());
      case Op::GroupBroadcast: {
        const Id index = LinearIndex(exchange.place());
        return MapWords(exchange.value(),
                        [&](Id word) { return work_groups_.Broadcast(word, index); });
      }
      default:
        break;
    }
    const Reduction* reduction = Reduction::Of(instruction.op);
    const GroupScan scan(instruction);
    if (reduction == nullptr || instruction.op != reduction->uniform) return 0;
    switch (scan.operation()) {
      case GroupOperation::Reduce:
        return Prefix(*reduction, scan.value(), builder_.Invocations());
      case GroupOperation::InclusiveScan:
        return Prefix(*reduction, scan.value(), builder_.Apply(Op::IAdd, builder_.LocalIndex(), 1));
      case GroupOperation::ExclusiveScan:
        return Prefix(*reduction, scan.value(), builder_.LocalIndex());
      default:
        return 0;
    }
  }

  Id LinearIndex(Id local_id) {
    const Operands coordinates = ComponentsOf(builder_, local_id);
    size_t dimension = std::min<size_t>(coordinates.size(), 3) - 1;
    Id index = builder_.AsWord(coordinates[dimension]);
    while (dimension-- > 0) {
      index = builder_.Apply2(Op::IMul, index, builder_.Read(BuiltIn::WorkgroupSize, dimension));
      index = builder_.Apply2(Op::IAdd, index, builder_.AsWord(coordinates[dimension]));
    }
    return index;
  }

  Id Prefix(const Reduction& reduction, Id value, Id count) {
    if (!Fits(reduction, value)) return 0;
    const auto prefix = [&](Id number) { return work_groups_.Prefix(reduction, number, count); };
    return MapComponents(value, [&](Id scalar) {
      return reduction.operand_type == Op::TypeBool ? MapWords(scalar, prefix) : prefix(scalar);
    });
  }

  Id EmitInSubgroup(Capability capability, Op op, Id type, Operands operands) {
    module_.Require(Capability::GroupNonUniform);
    module_.Require(capability);
    operands.insert(operands.begin(), builder_.Constant(Word(Scope::Subgroup)));
    return builder_.Emit(op, type, operands);
  }

  // `rest` are the operands that follow the value.
  Id Move(Capability capability, Op op, Id value, Operands rest) {
    for (Id& number : rest) number = builder_.AsWord(number);
    rest.insert(rest.begin(), 0);
    return MapWords(value, [&](Id word) {
      rest.front() = word;
      return EmitInSubgroup(capability, op, builder_.Uint(), rest);
    });
  }
  Id Shuffle(Id value, Id lane) {
    return Move(Capability::GroupNonUniformShuffle, Op::GroupNonUniformShuffle, value, {lane});
  }

  Id InSubgroup(const Instruction& instruction) {
    using enum Capability;
    const Exchange exchange(instruction);
    const Op op = instruction.op;
    const Id value = exchange.value();
    const Words rest = instruction.operands(Exchange::kPlace);
    const auto move = [&](Capability needed) {
      return Move(needed, op, value, {rest.begin(), rest.end()});
    };
    switch (op) {
      case Op::GroupAll:
        return EmitInSubgroup(GroupNonUniformVote, Op::GroupNonUniformAll, exchange.type, {value});
      case Op::GroupAny:
        return EmitInSubgroup(GroupNonUniformVote, Op::GroupNonUniformAny, exchange.type, {value});
      case Op::GroupNonUniformAllEqual:
        return AllEqual(value);
      case Op::GroupBroadcast:
      case Op::GroupNonUniformBroadcast: {
        // A broadcast from a lane that is no constant needs SPIR-V 1.5 and a feature.
        const Id lane = builder_.AsWord(ComponentsOf(builder_, exchange.place()).front());
        if (!ConstantValue(module_, lane)) return Shuffle(value, lane);
        return Move(GroupNonUniformBallot, Op::GroupNonUniformBroadcast, value, {lane});
      }
      case Op::GroupNonUniformBroadcastFirst:
        return move(GroupNonUniformBallot);
      case Op::GroupNonUniformShuffle:
      case Op::GroupNonUniformShuffleXor:
        return move(GroupNonUniformShuffle);
      case Op::GroupNonUniformShuffleUp:
      case Op::GroupNonUniformShuffleDown:
        return move(GroupNonUniformShuffleRelative);
      case Op::GroupNonUniformRotateKHR:
        return move(GroupNonUniformRotateKHR);
      default:
        const Reduction* reduction = Reduction::Of(op);
        return reduction != nullptr ? ScanSubgroup(*reduction, GroupScan(instruction)) : 0;
    }
  }

  // 8- and 16-bit operands would need shaderSubgroupExtendedTypes.
  Id Widened(Id scalar, bool is_signed) {
    const Id type = module_.TypeOf(scalar);
    const uint32_t bits = ComponentBits(module_, type);
    if (bits != 8 && bits != 16) return scalar;
    if (module_.Def(type).op == Op::TypeInt)
      return builder_.Resize(builder_.Uint(), scalar, is_signed);
    return builder_.Emit(Op::FConvert, builder_.Global(Op::TypeFloat, 0, {kWordBits}), {scalar});
  }

  Id AllEqual(Id value) {
    const Id type = ComponentType(module_, module_.TypeOf(value));
    Operands parts = ComponentsOf(builder_, value);
    if (module_.Def(type).op == Op::TypeInt) parts = PackWords(builder_, parts);
    Id all = 0;
    for (const Id part : parts) {
      const Id equal = EmitInSubgroup(Capability::GroupNonUniformVote, Op::GroupNonUniformAllEqual,
                                      builder_.Bool(), {Widened(part, false)});
      all = all == 0 ? equal : builder_.Test(Op::LogicalAnd, all, equal);
    }
    return all;
  }

  Id ScanSubgroup(const Reduction& reduction, const GroupScan& scan) {
    if (!Fits(reduction, scan.value())) {
      Refuse(scan);
      return 0;
    }
    const bool is_signed = reduction.glsl == GLSLstd450SMin || reduction.glsl == GLSLstd450SMax;
    const Capability capability = scan.operation() == GroupOperation::ClusteredReduce
                                      ? Capability::GroupNonUniformClustered
                                      : Capability::GroupNonUniformArithmetic;
    return MapComponents(scan.value(), [&](Id scalar) {
      const Id type = module_.TypeOf(scalar), wide = Widened(scalar, is_signed);
      Operands operands = {Word(scan.operation()), wide};
      for (const Id cluster : scan.operands(GroupScan::kValue + 1))
        operands.push_back(builder_.AsWord(cluster));
      Id sum = EmitInSubgroup(capability, reduction.non_uniform, module_.TypeOf(wide), operands);
      if (wide == scalar) return sum;
      // The first invocation has got the identity of the wider type.
      if (is_signed && scan.operation() == GroupOperation::ExclusiveScan)
        sum = reduction.Combine(builder_, sum, Widened(reduction.IdentityOf(builder_, type), true));
      return reduction.operand_type == Op::TypeInt ? builder_.Resize(type, sum, false)
                                                   : builder_.Emit(Op::FConvert, type, {sum});
    });
  }

  Id OfIntel(const Instruction& instruction) {
    const Id data = as::Binary(instruction).left(), second = as::Binary(instruction).right();
    switch (instruction.op) {
      case Op::SubgroupShuffleINTEL:
        return Shuffle(data, second);
      case Op::SubgroupShuffleXorINTEL:
        return Move(Capability::GroupNonUniformShuffle, Op::GroupNonUniformShuffleXor, data,
                    {second});
      case Op::SubgroupShuffleDownINTEL:
        return ShuffleAcross(Op::IAdd, data, second, instruction.operands().back());
      case Op::SubgroupShuffleUpINTEL:
        return ShuffleAcross(Op::ISub, second, data, instruction.operands().back());
      case Op::SubgroupBlockReadINTEL:
        return ReadBlock(instruction.type, data);
      default:
        return 0;
    }
  }

  // A lane outside the subgroup is one of `other`.
  Id ShuffleAcross(Op direction, Id current, Id other, Id delta) {
    const Id size = builder_.Read(BuiltIn::SubgroupMaxSize);
    const Id own = builder_.Read(BuiltIn::SubgroupLocalInvocationId);
    const Id place = builder_.Apply2(direction, own, builder_.AsWord(delta));
    const Id lane = builder_.Apply2(Op::BitwiseAnd, place, builder_.Apply(Op::ISub, size, 1));
    const Id inside = Shuffle(current, lane), outside = Shuffle(other, lane);
    if (inside == 0 || outside == 0) return 0;
    return builder_.Select(module_.TypeOf(current), builder_.Test(Op::ULessThan, place, size),
                           inside, outside);
  }

  // The invocations take turns in a block.
  Access InBlock(Id block, Id type, uint32_t component) {
    const Id row = builder_.Apply(Op::IMul, builder_.Read(BuiltIn::SubgroupMaxSize), component);
    const Id index =
        builder_.Apply2(Op::IAdd, row, builder_.Read(BuiltIn::SubgroupLocalInvocationId));
    return {.pointer = builder_.Step(block, index, ComponentBits(module_, type) / 8)};
  }

  Id ReadBlock(Id type, Id block) {
    if (!IsPointer(module_, block) || ComponentBits(module_, type) < 8) return 0;
    Operands components;
    for (uint32_t number = 0; number < ComponentCount(module_, type); ++number)
      components.push_back(
          builder_.Load(ComponentType(module_, type), InBlock(block, type, number)));
    return Assemble(builder_, type, components);
  }

  bool WriteBlock(const Instruction& write) {
    const Id block = as::Binary(write).left(), data = as::Binary(write).right();
    const Id type = module_.TypeOf(data);
    if (!IsPointer(module_, block) || ComponentBits(module_, type) < 8) return false;
    uint32_t number = 0;
    for (const Id component : ComponentsOf(builder_, data))
      builder_.Store(component, InBlock(block, type, number++));
    return true;
  }

  Module& module_;
  GroupBuilder builder_;
  WorkGroups work_groups_;
  Reporter reporter_;
};

}  // namespace

Diagnostics ConvertGroupFunctions(Module& module, const Target&) {
  const bool has_events = std::ranges::count(module.globals, Op::TypeEvent, &Instruction::op) != 0;
  if (!has_events && std::ranges::none_of(module.code, IsGroupFunction)) return {};
  return Converter(module).Run();
}

}  // namespace qptr::ir
