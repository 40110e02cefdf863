#include "kernel/long_vectors.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernel/bit_packing.h"
#include "kernel/odd_integers.h"
#include "kernel/retyping.h"
#include "qptr/grammar.h"
#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kLongest = 4;

// How many components each element of the array has, or 0 if the type stays.
uint32_t PieceSize(const Module& module, Id type) {
  if (module.Def(type).op != Op::TypeVector) return 0;
  const uint32_t count = ComponentCount(module, type);
  if (IsOddInteger(module.Def(ComponentType(module, type)))) return 1;
  if (count >= 2 && count <= kLongest) return 0;
  return count % kLongest == 0 ? kLongest : 1;
}

// Whether each component of the result depends only on those of the operands in its place.
bool IsComponentwise(const Module& module, const Instruction& instruction) {
  if (instruction.op == Op::ExtInst) {
    const as::ExtInst call(instruction);
    const uint32_t number = call.number();
    return SetOf(module, call.set()) == ExtSet::kGlsl && number != GLSLstd450Modf &&
           number != GLSLstd450Frexp && (number < GLSLstd450Length || number > GLSLstd450Refract);
  }
  const OpClass kind = ClassOf(instruction.op);
  return kind == OpClass::kArithmetic || kind == OpClass::kBit || kind == OpClass::kConversion ||
         kind == OpClass::kRelationalAndLogical || kind == OpClass::kNonUniform;
}

class Splitter {
 public:
  explicit Splitter(Module& module)
      : module_(module),
        builder_(module),
        reporter_(module),
        types_(builder_, [&](const Instruction& type) -> Id {
          const uint32_t size = PieceSize(module, type.result);
          if (size == 0) return 0;
          return ArrayType(builder_, PieceType(type.result, size), Count(type.result) / size);
        }) {}

  Diagnostics Run() {
    types_.Rewrite([&](const Instruction& global) { return RewriteGlobal(global); },
                   [&](const Instruction& instruction) { return Rewrite(instruction); });
    return reporter_.Finish();
  }

 private:
  uint32_t Count(Id type) const { return ComponentCount(module_, type); }
  bool IsVector(Id type) const { return module_.Def(type).op == Op::TypeVector; }

  Id PieceType(Id vector, uint32_t size) {
    const Id component = ComponentType(module_, vector);
    return size == 1 ? component : builder_.Vector(component, size);
  }

  // The value in pieces of `size` components, which is 1 or the size that it is kept in.
  Operands Pieces(Id value, uint32_t size) {
    const Id type = types_.OldTypeOf(value);
    const uint32_t kept = PieceSize(module_, type);
    if (kept == 0) return ComponentsOf(builder_, value);
    Operands pieces;
    for (uint32_t number = 0; number < Count(type) / kept; ++number) {
      const Id piece = PartOf(builder_, PieceType(type, kept), value, number);
      const Operands parts = kept == size ? Operands{piece} : ComponentsOf(builder_, piece);
      pieces.insert(pieces.end(), parts.begin(), parts.end());
    }
    return pieces;
  }
  Operands Components(Id value) { return Pieces(value, 1); }

  Id Join(Id type, Words pieces, uint32_t size) {
    const uint32_t kept = PieceSize(module_, type);
    if (kept <= size) return Assemble(builder_, types_.New(type), pieces);
    Operands vectors;
    for (size_t at = 0; at + kept <= pieces.size(); at += kept)
      vectors.push_back(Assemble(builder_, PieceType(type, kept), pieces.subspan(at, kept)));
    return Assemble(builder_, types_.New(type), vectors);
  }

  void Refuse(const Instruction& instruction) {
    reporter_.Error(Problem::kInexpressible, instruction,
                    absl::StrCat(OpName(instruction.op),
                                 " has no Vulkan form on a vector of this length or width"),
                    "apply it to vectors of 2 to 4 components of 8, 16, 32 or 64 bits");
  }

  Instruction RewriteGlobal(const Instruction& global) {
    const bool lists_parts =
        global.op == Op::ConstantComposite || global.op == Op::SpecConstantComposite;
    if (lists_parts && PieceSize(module_, global.type) == kLongest) {
      Operands pieces;
      for (size_t at = 0; at + kLongest <= global.count; at += kLongest) {
        pieces.push_back(builder_.Global(global.op, PieceType(global.type, kLongest),
                                         global.operands(at).first(kLongest)));
      }
      return module_.Make(global.op, types_.New(global.type), global.result, pieces, global.origin);
    }
    if (types_.IsOnReplaced(global) && !OnlyMovesValues(module_, global)) Refuse(global);
    return types_.Retyped(global);
  }

  bool Rewrite(const Instruction& instruction) {
    if (instruction.op == Op::CompositeExtract || instruction.op == Op::CompositeInsert)
      return RewritePath(instruction);
    if (!types_.IsOnReplaced(instruction)) return false;
    const bool constructs = instruction.op == Op::CompositeConstruct && IsVector(instruction.type);
    if (!constructs && OnlyMovesValues(module_, instruction)) return false;
    const Id value = instruction.result != 0 ? Compute(instruction) : 0;
    if (value == 0) {
      Refuse(instruction);
      return false;
    }
    module_.RemoveAnnotations(instruction.result, [](const Instruction&) { return true; });
    builder_.DefineAs(instruction.result, value);
    return true;
  }

  // The last index of a path to a component becomes two.
  bool RewritePath(const Instruction& instruction) {
    const bool inserts = instruction.op == Op::CompositeInsert;
    const size_t composite =
        inserts ? as::CompositeInsert::kComposite : as::CompositeExtract::kComposite;
    const Words path = instruction.operands(composite + 1);
    const Id whole = types_.OldTypeOf(instruction[composite]);
    if (path.empty() || !types_.Holds(whole)) return false;
    const Id parent = types_.OldShape(whole).PartAt(path.first(path.size() - 1)).type;
    if (PieceSize(module_, parent) != kLongest) return false;
    Operands operands(instruction.operands().begin(), instruction.operands().end());
    operands.back() = path.back() / kLongest;
    operands.push_back(path.back() % kLongest);
    builder_.EmitAs(instruction.result, instruction.op, types_.New(instruction.type), operands);
    return true;
  }

  // Zero if there is no way.
  Id Compute(const Instruction& instruction) {
    switch (instruction.op) {
      case Op::CompositeConstruct:
        return Join(instruction.type, Concatenate(instruction.operands()), 1);
      case Op::VectorShuffle:
        return Shuffle(as::VectorShuffle(instruction));
      case Op::VectorExtractDynamic:
        return ExtractDynamic(as::VectorExtractDynamic(instruction));
      case Op::VectorInsertDynamic:
        return InsertDynamic(as::VectorInsertDynamic(instruction));
      case Op::Bitcast:
        return Bitcast(instruction.type, as::Unary(instruction).operand());
      case Op::QToAddress:
        return Bitcast(instruction.type,
                       builder_.ToWordPair(as::QToAddress(instruction).pointer()));
      case Op::QFromAddress:
        return builder_.FromAddress(
            Bitcast(builder_.WordPair(), as::QFromAddress(instruction).address()));
      case Op::Any:
        return Reduce(instruction, Op::LogicalOr);
      case Op::All:
      case Op::GroupNonUniformAllEqual:
        return Reduce(instruction, Op::LogicalAnd);
      case Op::Dot:
        return Reduce(instruction, Op::FAdd);
      default:
        return IsComponentwise(module_, instruction) ? Componentwise(instruction) : 0;
    }
  }

  Operands Concatenate(Words values) {
    Operands all;
    for (size_t at = 0; at < values.size() && !module_.Exhausted(); ++at) {
      const Operands components = Components(values[at]);
      all.insert(all.end(), components.begin(), components.end());
    }
    return all;
  }

  Id Shuffle(const as::VectorShuffle& shuffle) {
    const Operands all = Concatenate(Operands{shuffle.vector_1(), shuffle.vector_2()});
    Operands chosen;
    for (const uint32_t number : shuffle.components()) {
      chosen.push_back(number < all.size() ? all[number]
                                           : builder_.Null(ComponentType(module_, shuffle.type)));
    }
    return Join(shuffle.type, chosen, 1);
  }

  Id IsNumber(Id index, uint32_t number) {
    return builder_.Emit(Op::IEqual, builder_.Bool(), {index, builder_.Constant(number)});
  }
  Id AsWord(Id index) { return builder_.Resize(builder_.Uint(), index, false); }

  Id ExtractDynamic(const as::VectorExtractDynamic& extract) {
    const Operands components = Components(extract.vector());
    const Id index = AsWord(extract.index());
    Id chosen = components.front();
    for (uint32_t number = 1; number < components.size(); ++number)
      chosen = builder_.Select(extract.type, IsNumber(index, number), components[number], chosen);
    return chosen;
  }

  Id InsertDynamic(const as::VectorInsertDynamic& insert) {
    Operands components = Components(insert.vector());
    const Id index = AsWord(insert.index());
    for (uint32_t number = 0; number < components.size(); ++number) {
      components[number] =
          builder_.Select(ComponentType(module_, insert.type), IsNumber(index, number),
                          insert.component(), components[number]);
    }
    return Join(insert.type, components, 1);
  }

  Id Bitcast(Id type, Id value) {
    const Id from = types_.OldTypeOf(value);
    const uint32_t size = PieceSize(module_, type);
    if (size != 0 && size == PieceSize(module_, from) && Count(type) == Count(from)) {
      Operands pieces = Pieces(value, size);
      for (Id& piece : pieces) piece = builder_.Bitcast(PieceType(type, size), piece);
      return Join(type, pieces, size);
    }
    const Operands words = PackWords(builder_, Components(value));
    return Join(type, UnpackWords(builder_, words, ComponentType(module_, type), Count(type)), 1);
  }

  // The size of the pieces in which all the instruction's vectors can be had.
  uint32_t CommonSize(const Instruction& instruction, Id result_vector) const {
    bool in_fours = !IsVector(result_vector) || PieceSize(module_, result_vector) == kLongest;
    ForEachId(module_, instruction, [&](size_t, Id id) {
      const Id type = types_.OldTypeOf(id);
      in_fours &= !IsVector(type) || PieceSize(module_, type) == kLongest;
    });
    return in_fours ? kLongest : 1;
  }

  // The instruction on each piece of its vectors, giving a `type`. Empty if their lengths differ.
  Operands OnPieces(const Instruction& instruction, Id type, uint32_t size) {
    std::vector<Operands> calls;
    bool agree = true;
    ForEachId(module_, instruction, [&](size_t index, Id id) {
      if (!IsVector(types_.OldTypeOf(id)) || module_.Exhausted()) return;
      const Operands pieces = Pieces(id, size);
      if (calls.empty())
        calls.assign(pieces.size(), {instruction.operands().begin(), instruction.operands().end()});
      agree &= pieces.size() == calls.size();
      for (size_t at = 0; agree && at < pieces.size(); ++at) calls[at][index] = pieces[at];
    });
    Operands results;
    for (size_t at = 0; agree && at < calls.size(); ++at) {
      results.push_back(OnPiece(instruction.op, type, calls[at], size));
      module_.ForEachOwnAnnotation(instruction.result, [&](const Instruction& annotation) {
        if (module_.Def(results.back()).op == instruction.op)
          module_.Annotate(module_.With(annotation, as::Annotation::kTarget, results.back()));
      });
    }
    return results;
  }

  Id OnPiece(Op op, Id type, const Operands& operands, uint32_t size) {
    if (op == Op::Select && !IsVector(module_.TypeOf(operands[as::Select::kCondition]))) {
      return builder_.Select(type, operands[as::Select::kCondition], operands[as::Select::kObject1],
                             operands[as::Select::kObject2]);
    }
    if (size == 1 && (op == Op::Any || op == Op::All)) return operands[as::Unary::kOperand];
    if (size == 1 && (op == Op::Dot || op == Op::VectorTimesScalar)) op = Op::FMul;
    return builder_.Emit(op, type, operands);
  }

  Id Reduce(const Instruction& instruction, Op combine) {
    Id sum = 0;
    for (const Id part : OnPieces(instruction, instruction.type, CommonSize(instruction, 0)))
      sum = sum == 0 ? part : builder_.Emit(combine, instruction.type, {sum, part});
    return sum;
  }

  Id Componentwise(const Instruction& instruction) {
    if (!IsVector(instruction.type)) return ComponentwisePair(instruction);
    const uint32_t size = CommonSize(instruction, instruction.type);
    const Operands pieces = OnPieces(instruction, PieceType(instruction.type, size), size);
    return pieces.empty() ? 0 : Join(instruction.type, pieces, size);
  }

  // For OpIAddCarry and the like, which give a struct of two vectors.
  Id ComponentwisePair(const Instruction& instruction) {
    if (!types_.Holds(instruction.type)) return 0;
    const std::span<const Field> fields = types_.OldShape(instruction.type).fields;
    if (fields.size() != 2) return 0;
    const uint32_t size = CommonSize(instruction, fields[0].shape->type);
    const Operands halves = {PieceType(fields[0].shape->type, size),
                             PieceType(fields[1].shape->type, size)};
    const Operands pairs = OnPieces(instruction, builder_.Global(Op::TypeStruct, 0, halves), size);
    if (pairs.empty()) return 0;
    Operands members;
    for (const uint32_t half : {0U, 1U}) {
      Operands pieces;
      for (const Id pair : pairs) pieces.push_back(builder_.Extract(halves[half], pair, half));
      members.push_back(Join(fields[half].shape->type, pieces, size));
    }
    types_.Pad(instruction.type, members);
    return builder_.Emit(Op::CompositeConstruct, instruction.type, members);
  }

  Module& module_;
  Builder builder_;
  Reporter reporter_;
  Retyping types_;
};

}  // namespace

Diagnostics SplitLongVectors(Module& module) {
  const auto is_split = [&](const Instruction& type) {
    return type.op == Op::TypeVector && PieceSize(module, type.result) != 0;
  };
  if (std::ranges::none_of(module.globals, is_split)) return {};
  return Splitter(module).Run();
}

}  // namespace qptr::ir
