#include "kernel/odd_integers.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "kernel/bit_packing.h"
#include "kernel/limbs.h"
#include "kernel/odd_arithmetic.h"
#include "kernel/odd_memory.h"
#include "kernel/retyping.h"
#include "qptr/grammar.h"

namespace qptr::ir {
namespace {

// An array has an even number of words, so that it is as large as the integer was.
uint32_t ArrayLength(uint32_t bits) { return RoundUp(WordCount(bits), 2); }

class Rewriter {
 public:
  Rewriter(Builder& builder, LimbMath& math, Reporter& reporter)
      : module_(builder.module()),
        builder_(builder),
        math_(math),
        reporter_(reporter),
        types_(builder, [&](const Instruction& type) -> Id {
          if (!IsOddInteger(type)) return 0;
          const uint32_t bits = as::TypeInt(type).width();
          return IsArray(bits) ? ArrayType(builder, builder.Uint(), ArrayLength(bits))
                               : builder.Uint(math.LimbBits(bits));
        }) {}

  void Run() {
    types_.Rewrite([&](const Instruction& global) { return RewriteGlobal(global); },
                   [&](const Instruction& instruction) { return Rewrite(instruction); });
  }

 private:
  bool IsArray(uint32_t bits) const { return bits > math_.LimbBits(bits); }
  // Zero for any other type than an integer.
  uint32_t Bits(Id type) const {
    return module_.Def(type).op == Op::TypeInt ? ComponentBits(module_, type) : 0;
  }

  Limbs Read(Id value) { return Read(value, Bits(types_.OldTypeOf(value))); }
  Limbs Read(Id value, uint32_t bits) {
    if (bits == 0) {
      is_malformed_ = true;
      return math_.Constant(kWordBits, 0);
    }
    if (!IsArray(bits))
      return {bits, {builder_.Bitcast(builder_.Uint(math_.LimbBits(bits)), value)}};
    Limbs words = {bits};
    for (uint32_t at = 0; at < WordCount(bits); ++at)
      words.limbs.push_back(PartOf(builder_, builder_.Uint(), value, at));
    return words;
  }

  // A value of the type that stands for `type`.
  Id Write(Id type, const Limbs& value) {
    const uint32_t bits = Bits(type);
    if (bits == 0) {
      is_malformed_ = true;
      return builder_.Null(type);
    }
    Operands limbs = math_.Resize(value, bits).limbs;
    if (!IsArray(bits)) return builder_.Bitcast(types_.New(type), limbs[0]);
    limbs.resize(ArrayLength(bits), builder_.Constant(0));
    return builder_.Emit(Op::CompositeConstruct, types_.New(type), limbs);
  }

  void Refuse(const Instruction& instruction) {
    reporter_.Error(
        Problem::kInexpressible, instruction,
        absl::StrCat(OpName(instruction.op), " has no Vulkan form on an integer of this width"),
        "apply it to an integer of 32 or 64 bits");
  }

  Instruction RewriteGlobal(const Instruction& global) {
    const uint32_t bits = Bits(global.type);
    if (global.op == Op::Constant && types_.IsReplaced(global.type)) {
      const Id type = types_.New(global.type);
      Operands words(IsArray(bits) ? ArrayLength(bits) : WordCount(bits));
      for (uint32_t at = 0; at < WordCount(bits); ++at) words[at] = global[at];
      if (bits % kWordBits != 0) words[bits / kWordBits] &= (1U << bits % kWordBits) - 1;
      if (!IsArray(bits)) return module_.Make(global.op, type, global.result, words, global.origin);
      for (uint32_t& word : words) word = builder_.Constant(word);
      return module_.Make(Op::ConstantComposite, type, global.result, words, global.origin);
    }
    const bool fits = global.op == Op::SpecConstant && !IsArray(bits);
    if (!fits && types_.IsOnReplaced(global) && !OnlyMovesValues(module_, global)) Refuse(global);
    return types_.Retyped(global);
  }

  bool Rewrite(const Instruction& instruction) {
    if (RewriteAccess(instruction)) return true;
    if (!types_.IsOnReplaced(instruction) || OnlyMovesValues(module_, instruction)) return false;
    module_.RemoveAnnotations(instruction.result, [](const Instruction&) { return true; });
    is_malformed_ = false;
    if (instruction.op == Op::Switch) {
      RewriteSwitch(as::Switch(instruction));
    } else if (const Id value = Compute(instruction)) {
      builder_.DefineAs(instruction.result, value);
    } else if (!WidenCounts(instruction)) {
      Refuse(instruction);
    }
    if (is_malformed_) {
      reporter_.Error(Problem::kMalformed, instruction,
                      absl::StrCat(OpName(instruction.op), " has a type that does not fit it"));
    }
    return true;
  }

  // Zero for an instruction that is not about the integer itself.
  Id Compute(const Instruction& instruction) {
    const Id type = instruction.type, operand = as::Unary(instruction).operand();
    const auto read = [&](Id value) { return Read(value); };
    const auto is_float = [&](Id real) { return module_.Def(real).op == Op::TypeFloat; };
    switch (instruction.op) {
      case Op::ConvertUToF:
      case Op::ConvertSToF:
        if (!is_float(type)) return 0;
        return math_.ToFloat(type, Read(operand), instruction.op == Op::ConvertSToF);
      case Op::ConvertFToU:
      case Op::ConvertFToS:
        if (!is_float(module_.TypeOf(operand)) || Bits(type) == 0) return 0;
        return Write(type, math_.FromFloat(Bits(type), operand, instruction.op == Op::ConvertFToS));
      case Op::Bitcast:
        return Bitcast(type, operand);
      case Op::QToAddress:
        return Bitcast(type, builder_.ToWordPair(operand));
      case Op::QFromAddress:
        return builder_.FromAddress(Bitcast(builder_.WordPair(), operand));
      case Op::QDifference: {
        const Id native = builder_.Uint(CountWidth(Bits(type)));
        return Write(
            type, math_.Resize(Read(builder_.Emit(instruction.op, native, instruction.operands())),
                               std::max(Bits(type), 1U), true));
      }
      case Op::IAddCarry:
      case Op::ISubBorrow:
      case Op::UMulExtended:
      case Op::SMulExtended:
        return ComputePair(as::Binary(instruction));
      default:
        if (const Id truth = CompareLimbs(builder_, math_, instruction, read)) return truth;
        if (Bits(type) == 0) return 0;
        const std::optional<Limbs> value =
            ComputeLimbs(builder_, math_, instruction, Bits(type), read);
        return value ? Write(type, *value) : 0;
    }
  }

  // Adds zeros or drops bits if the sizes differ.
  Id Bitcast(Id type, Id value) {
    const Operands words = types_.IsReplaced(types_.OldTypeOf(value))
                               ? math_.ToWords(Read(value))
                               : PackWords(builder_, ComponentsOf(builder_, value));
    if (types_.IsReplaced(type)) return Write(type, math_.FromWords(Bits(type), words));
    return Assemble(
        builder_, type,
        UnpackWords(builder_, words, ComponentType(module_, type), ComponentCount(module_, type)));
  }

  Id ComputePair(const as::Binary& pair) {
    const Id type = types_.OldTypeOf(pair.left());
    const uint32_t bits = Bits(type);
    if (bits == 0) return 0;
    const bool is_signed = pair.op == Op::SMulExtended;
    const Limbs a = math_.Resize(Read(pair.left()), 2 * bits, is_signed);
    const Limbs b = math_.Resize(Read(pair.right()), 2 * bits, is_signed);
    const Limbs whole = pair.op == Op::IAddCarry    ? math_.Add(a, b)
                        : pair.op == Op::ISubBorrow ? math_.Subtract(a, b)
                                                    : math_.Multiply(a, b);
    const uint32_t place = pair.op == Op::ISubBorrow ? 2 * bits - 1 : bits;
    Operands halves = {Write(type, whole), Write(type, math_.Shift(Op::ShiftRightLogical, whole,
                                                                   builder_.Constant(place)))};
    types_.Pad(pair.type, halves);
    return builder_.Emit(Op::CompositeConstruct, pair.type, halves);
  }

  // The width in which an index or a size is kept.
  uint32_t CountWidth(uint32_t bits) const {
    return bits > kWordBits && math_.HasWidth(64) ? 64 : kWordBits;
  }

  // For instructions that take an index or a size of any width.
  bool WidenCounts(const Instruction& instruction) {
    const Op op = instruction.op;
    const bool is_signed = op == Op::QStep;
    const bool takes_counts = is_signed || op == Op::QCopyBytes || op == Op::VectorExtractDynamic ||
                              op == Op::VectorInsertDynamic || op == Op::VariableLengthArrayINTEL ||
                              ClassOf(op) == OpClass::kBit;
    if (!takes_counts || types_.IsReplaced(instruction.type)) return false;
    const Instruction widened = MapIds(module_, instruction, [&](Id id) {
      if (!types_.IsReplaced(types_.OldTypeOf(id))) return id;
      const Limbs count = Read(id);
      return math_.Resize(count, CountWidth(count.bits), is_signed).limbs[0];
    });
    builder_.code.push_back(widened);
    return true;
  }

  // One that is too wide for a literal switches on the number of the case that matches.
  void RewriteSwitch(const as::Switch& choice) {
    const Limbs selector = Read(choice.selector());
    const uint32_t length = WordCount(selector.bits);
    const bool is_wide = IsArray(selector.bits);
    Id chosen = is_wide ? builder_.Constant(0)
                        : math_.Resize(selector, math_.LimbBits(selector.bits)).limbs[0];
    Operands operands = {0, choice.default_label()};
    uint32_t number = 0;
    for (Words rest = choice.cases(); rest.size() > length && !module_.Exhausted();
         rest = rest.subspan(length + 1)) {
      Operands words(rest.begin(), rest.begin() + length);
      if (selector.bits % kWordBits != 0) words.back() &= (1U << selector.bits % kWordBits) - 1;
      if (is_wide) {
        for (uint32_t& word : words) word = builder_.Constant(word);
        chosen = builder_.Select(builder_.Uint(), math_.Equal(selector, {selector.bits, words}),
                                 builder_.Constant(++number), chosen);
        words = {number};
      }
      operands.insert(operands.end(), words.begin(), words.end());
      operands.push_back(rest[length]);
    }
    operands[as::Switch::kSelector] = chosen;
    builder_.Emit(Op::Switch, 0, operands);
  }

  bool RewriteAccess(const Instruction& instruction) {
    if (instruction.op == Op::QCopy) return RewriteCopy(as::QCopy(instruction));
    if (instruction.op != Op::QLoad && instruction.op != Op::QStore) return false;
    const Id stored = instruction.op == Op::QStore ? as::QStore(instruction).value() : 0;
    const Id type = stored != 0 ? types_.OldTypeOf(stored) : instruction.type;
    if (!types_.Holds(type)) return false;
    const Shape& shape = types_.OldShape(type);
    const Access access = Aligned(shape, AsAccess(module_, instruction));
    if (stored != 0) {
      Store(shape, stored, access);
    } else {
      builder_.DefineAs(instruction.result, Load(shape, access));
    }
    return true;
  }

  bool RewriteCopy(const as::QCopy& copy) {
    if (!types_.Holds(copy.value_type())) return false;
    const Shape& shape = types_.OldShape(copy.value_type());
    const Words masks = copy.memory_accesses();
    const Access target = {.pointer = copy.target(),
                           .flags = copy.target_flags(),
                           .memory = MemoryOperands::Parse(masks)};
    const Access source = {
        .pointer = copy.source(),
        .flags = copy.source_flags(),
        .memory = MemoryOperands::Parse(masks.subspan(MemoryAccessLength(masks)))};
    Store(shape, Load(shape, Aligned(shape, source)), Aligned(shape, target));
    return true;
  }

  static Access Aligned(const Shape& shape, Access access) {
    access.memory.alignment = PromisedAlignment(shape, access);
    return access;
  }

  Id ValueType(const Shape& shape) {
    return shape.kind == Shape::kPointer ? builder_.Pointer() : types_.New(shape.type);
  }

  // These two recurse as deep as the shape.
  Id Load(const Shape& shape, const Access& access) {
    if (!types_.Holds(shape.type)) return builder_.Load(ValueType(shape), access);
    if (shape.IsLeaf())
      return Write(shape.type, LoadLimbs(builder_, math_, Bits(shape.type), access));
    Operands parts;
    for (uint32_t number = 0; number < shape.parts() && !module_.Exhausted(); ++number) {
      const auto [offset, part] = shape.Part(number);
      parts.push_back(Load(*part, AccessAt(builder_, access, offset)));
    }
    types_.Pad(shape.type, parts);
    return builder_.Emit(Op::CompositeConstruct, shape.type, parts);
  }

  void Store(const Shape& shape, Id value, const Access& access) {
    if (!types_.Holds(shape.type)) return builder_.Store(value, access);
    if (shape.IsLeaf()) return StoreLimbs(builder_, math_, Read(value, Bits(shape.type)), access);
    for (uint32_t number = 0; number < shape.parts() && !module_.Exhausted(); ++number) {
      const auto [offset, part] = shape.Part(number);
      const Id member = PartOf(builder_, ValueType(*part), value, number);
      Store(*part, member, AccessAt(builder_, access, offset));
    }
  }

  Module& module_;
  Builder& builder_;
  LimbMath& math_;
  Reporter& reporter_;
  Retyping types_;
  bool is_malformed_ = false;  // The current instruction has another type where an integer belongs.
};

}  // namespace

Diagnostics RemoveOddIntegers(Module& module) {
  if (std::ranges::none_of(module.globals, IsOddInteger)) return {};
  Builder builder(module);
  LimbMath math(builder);
  Reporter reporter(module);
  UntypeCrampedVariables(builder, math, reporter);
  Rewriter(builder, math, reporter).Run();
  return reporter.Finish();
}

}  // namespace qptr::ir
