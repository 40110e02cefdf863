#include "kernel/arithmetic.h"

#include <algorithm>
#include <cstdint>

#include "qptr/grammar.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// A scalar or a vector.
struct Lanes {
  Lanes(const Module& module, Id whole) : type(whole), component(whole) {
    const as::TypeVector vector(module.Def(whole));
    if (vector.op == Op::TypeVector) {
      component = vector.component_type();
      count = vector.component_count();
    }
    kind = module.Def(component).op;
    width = as::NumberType(module.Def(component)).width();
  }

  // Whether they differ in signedness at most.
  bool Match(const Lanes& other) const {
    return kind == other.kind && count == other.count && width == other.width;
  }

  Id type;
  Id component;
  Op kind = Op::Nop;  // Of the component.
  uint32_t count = 1;
  uint32_t width = 0;
};

class Translator {
 public:
  Translator(Builder& builder, const Instruction& at)
      : builder_(builder),
        module_(builder.module()),
        at_(at),
        a_(as::Binary(at).left()),
        b_(as::Binary(at).right()),
        lanes_(module_, module_.TypeOf(a_)) {}

  // The result, or 0 if the instruction stays.
  Id Run() {
    if (!IsWellTyped()) return 0;
    switch (at_.op) {
      case Op::SRem:
        return Remainder();
      case Op::SMod:
        return Modulus();
      case Op::IsFinite:
        return Result(Op::LogicalNot,
                      {Result(Op::LogicalOr, {Result(Op::IsNan, {a_}), Result(Op::IsInf, {a_})})});
      case Op::IsNormal:
        return IsNormal();
      case Op::SignBitSet:
        return Result(Op::SLessThan, {TopWord(), builder_.Null(Words32())});
      case Op::LessOrGreater:
        return Result(Op::FOrdNotEqual, {a_, b_});
      case Op::Unordered:
        return Unordered();
      case Op::Ordered:
        return Result(Op::LogicalNot, {Unordered()});
      case Op::BitCount:
        return lanes_.width == 32 ? 0 : BitCount();
      case Op::BitReverse:
        return lanes_.width == 32 ? 0 : BitReverse();
      case Op::BitFieldInsert:
      case Op::BitFieldSExtract:
      case Op::BitFieldUExtract:
        return lanes_.width == 32 ? 0 : BitField();
      case Op::Select:
        return OldSelect();
      case Op::CopyLogical:
        return CopyParts(at_.type, a_);
      default:
        return 0;
    }
  }

 private:
  // The rest is left for the validator, which then names the input's own instruction.
  bool IsWellTyped() const {
    const Lanes result(module_, at_.type);
    if (at_.op == Op::CopyLogical) return true;
    if (at_.op == Op::Select) {
      return lanes_.kind == Op::TypeBool && module_.TypeOf(b_) == at_.type &&
             module_.TypeOf(as::Select(at_).object_2()) == at_.type;
    }
    const bool is_test = ClassOf(at_.op) == OpClass::kRelationalAndLogical;
    if (lanes_.kind != (is_test ? Op::TypeFloat : Op::TypeInt) || result.count != lanes_.count ||
        result.kind != (is_test ? Op::TypeBool : Op::TypeInt))
      return false;
    const bool is_binary = at_.count == 2 || at_.op == Op::BitFieldInsert;
    return (!is_binary || Lanes(module_, module_.TypeOf(b_)).Match(lanes_)) &&
           (is_test || at_.op == Op::BitCount || result.Match(lanes_));
  }

  Id Result(Op op, WordList operands) { return builder_.Emit(op, at_.type, operands); }
  Id Like(Id component) {
    return lanes_.count == 1 ? component : builder_.Vector(component, lanes_.count);
  }
  Id Words32() { return Like(builder_.Uint()); }
  Id Bools(Op op, Id a, Id b) { return builder_.Emit(op, Like(builder_.Bool()), {a, b}); }

  Id Splat(Id component_type, int64_t value) {
    const Id one = builder_.Constant(component_type, value);
    return lanes_.count == 1 ? one
                             : builder_.Global(Op::ConstantComposite, Like(component_type),
                                               Operands(lanes_.count, one));
  }
  Id Word32(Op op, Id words, uint32_t constant) {
    return builder_.Emit(op, Words32(), {words, Splat(builder_.Uint(), constant)});
  }

  Id Remainder() {
    return Result(Op::ISub, {a_, Result(Op::IMul, {Result(Op::SDiv, {a_, b_}), b_})});
  }

  Id Modulus() {
    const Id zero = builder_.Null(at_.type);
    const Id rest = Remainder();
    const Id signs_differ = Bools(Op::SLessThan, Result(Op::BitwiseXor, {rest, b_}), zero);
    const Id wraps = Bools(Op::LogicalAnd, Bools(Op::INotEqual, rest, zero), signs_differ);
    return Result(Op::Select, {wraps, Result(Op::IAdd, {rest, b_}), rest});
  }

  Id Unordered() {
    return Result(Op::LogicalOr, {Result(Op::IsNan, {a_}), Result(Op::IsNan, {b_})});
  }

  // The upper 32 bits of each float, or all of a half's at the top. It needs no other integers.
  Id TopWord() {
    if (lanes_.width == 32) return builder_.Bitcast(Words32(), a_);
    const Id u32 = builder_.Uint();
    Operands words;
    for (uint32_t lane = 0; lane < lanes_.count; ++lane) {
      const Id one = lanes_.count == 1 ? a_ : builder_.Extract(lanes_.component, a_, lane);
      if (lanes_.width == 64) {
        words.push_back(builder_.Extract(u32, builder_.Bitcast(builder_.WordPair(), one), 1));
      } else {
        const Id pair = builder_.Vector(lanes_.component, 2);
        words.push_back(
            builder_.Bitcast(u32, builder_.Emit(Op::CompositeConstruct, pair, {one, one})));
      }
    }
    return lanes_.count == 1 ? words.front()
                             : builder_.Emit(Op::CompositeConstruct, Words32(), words);
  }

  Id IsNormal() {
    const uint32_t exponent = lanes_.width == 16   ? 0x7C00'0000
                              : lanes_.width == 32 ? 0x7F80'0000
                                                   : 0x7FF0'0000;
    const Id bits = Word32(Op::BitwiseAnd, TopWord(), exponent);
    return Result(Op::LogicalAnd, {Bools(Op::INotEqual, bits, builder_.Null(Words32())),
                                   Bools(Op::INotEqual, bits, Splat(builder_.Uint(), exponent))});
  }

  // Vulkan's instructions on bits take 32-bit integers only.
  Id Convert(Id type, Id value) {
    return module_.TypeOf(value) == type ? value : builder_.Emit(Op::UConvert, type, {value});
  }
  Id Shift(Op op, Id value, uint32_t bits) {
    return builder_.Emit(op, lanes_.type, {value, Splat(builder_.Uint(), bits)});
  }
  Id OnLowWord(Op op) { return builder_.Emit(op, Words32(), {Convert(Words32(), a_)}); }
  Id OnHighWord(Op op) {
    return builder_.Emit(op, Words32(), {Convert(Words32(), Shift(Op::ShiftRightLogical, a_, 32))});
  }

  Id BitCount() {
    Id count = OnLowWord(Op::BitCount);
    if (lanes_.width > 32)
      count = builder_.Emit(Op::IAdd, Words32(), {count, OnHighWord(Op::BitCount)});
    return Convert(at_.type, count);
  }

  Id BitReverse() {
    const Id low = OnLowWord(Op::BitReverse);
    if (lanes_.width < 32)
      return Convert(at_.type, Word32(Op::ShiftRightLogical, low, 32 - lanes_.width));
    return Result(Op::BitwiseOr, {Shift(Op::ShiftLeftLogical, Convert(at_.type, low), 32),
                                  Convert(at_.type, OnHighWord(Op::BitReverse))});
  }

  Id Spread(Id scalar) {
    const Id word = Convert(builder_.Uint(), scalar);
    return lanes_.count == 1
               ? word
               : builder_.Emit(Op::CompositeConstruct, Words32(), Operands(lanes_.count, word));
  }

  // A field of no bits would need a shift by the whole width, so it is chosen apart.
  Id BitField() {
    const bool inserts = at_.op == Op::BitFieldInsert;
    const Id offset =
        Spread(inserts ? as::BitFieldInsert(at_).offset() : as::BitFieldUExtract(at_).offset());
    const Id count = Spread(inserts ? as::BitFieldInsert(at_).given_count()
                                    : as::BitFieldUExtract(at_).given_count());
    const Id rest =
        builder_.Emit(Op::ISub, Words32(), {Splat(builder_.Uint(), lanes_.width), count});
    const Id is_empty = Bools(Op::IEqual, count, builder_.Null(Words32()));
    if (!inserts) {
      const Id on_top =
          Result(Op::ShiftLeftLogical, {a_, builder_.Emit(Op::ISub, Words32(), {rest, offset})});
      const Op down =
          at_.op == Op::BitFieldSExtract ? Op::ShiftRightArithmetic : Op::ShiftRightLogical;
      return Result(Op::Select, {is_empty, builder_.Null(at_.type), Result(down, {on_top, rest})});
    }
    const Id ones = Result(Op::ShiftRightLogical, {Splat(lanes_.component, -1), rest});
    const Id changes = Result(Op::BitwiseXor, {a_, Result(Op::ShiftLeftLogical, {b_, offset})});
    const Id in_field =
        Result(Op::BitwiseAnd, {changes, Result(Op::ShiftLeftLogical, {ones, offset})});
    return Result(Op::Select, {is_empty, a_, Result(Op::BitwiseXor, {a_, in_field})});
  }

  // The types of a struct's or an array's parts.
  Operands PartsOf(Id type) {
    const Instruction composite = module_.Def(type);
    if (composite.op == Op::TypeStruct)
      return {composite.operands().begin(), composite.operands().end()};
    if (composite.op != Op::TypeArray) return {};
    const as::TypeArray array(composite);
    // No instruction can construct a longer one.
    const int64_t count =
        std::clamp<int64_t>(ConstantValue(module_, array.length()).value_or(0), 0, UINT16_MAX);
    return Operands(count, array.element_type());
  }

  // OpCopyLogical came with SPIR-V 1.4. It recurses as types nest.
  Id CopyParts(Id type, Id value) {
    if (module_.TypeOf(value) == type) return value;
    const Operands from = PartsOf(module_.TypeOf(value));
    Operands parts = PartsOf(type);
    if (parts.size() != from.size()) return builder_.Emit(Op::CopyLogical, type, {value});
    for (uint32_t part = 0; part < parts.size() && !module_.Exhausted(); ++part)
      parts[part] = CopyParts(parts[part], builder_.Extract(from[part], value, part));
    return builder_.Emit(Op::CompositeConstruct, type, parts);
  }

  // Before SPIR-V 1.4, one condition chooses no more than one scalar. It recurses as types nest.
  Id SelectParts(Id type, Id if_true, Id if_false) {
    const Instruction composite = module_.Def(type);
    if (composite.op != Op::TypeStruct && composite.op != Op::TypeArray)
      return builder_.Select(type, a_, if_true, if_false);
    Operands parts = PartsOf(type);
    for (uint32_t part = 0; part < parts.size() && !module_.Exhausted(); ++part) {
      const Id inner = parts[part];
      const Id first = builder_.Extract(inner, if_true, part);
      parts[part] = SelectParts(inner, first, builder_.Extract(inner, if_false, part));
    }
    return builder_.Emit(Op::CompositeConstruct, type, parts);
  }

  Id OldSelect() {
    const Op type = module_.Def(at_.type).op;
    if (lanes_.count != 1 ||
        (type != Op::TypeVector && type != Op::TypeStruct && type != Op::TypeArray))
      return 0;
    return SelectParts(at_.type, as::Select(at_).object_1(), as::Select(at_).object_2());
  }

  Builder& builder_;
  Module& module_;
  const Instruction at_;
  const Id a_, b_;
  const Lanes lanes_;
};

}  // namespace

bool IsKernelArithmetic(Op op) {
  return IsOneOf<Op::SRem, Op::SMod, Op::IsFinite, Op::IsNormal, Op::SignBitSet, Op::LessOrGreater,
                 Op::Unordered, Op::Ordered, Op::BitCount, Op::BitReverse, Op::BitFieldInsert,
                 Op::BitFieldSExtract, Op::BitFieldUExtract, Op::Select, Op::CopyLogical>(op);
}

bool TranslateArithmetic(Builder& builder, const Instruction& instruction) {
  const bool came_with_1_4 = instruction.op == Op::Select || instruction.op == Op::CopyLogical;
  if (!IsKernelArithmetic(instruction.op) ||
      (came_with_1_4 && builder.module().version >= kSpirv14))
    return false;
  const Id value = Translator(builder, instruction).Run();
  if (value != 0) builder.DefineAs(instruction.result, value);
  return value != 0;
}

}  // namespace qptr::ir
