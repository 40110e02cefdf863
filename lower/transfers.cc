#include "lower/transfers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <vector>

#include "qptr/function_builder.h"
#include "qptr/grammar.h"
#include "qptr/storage_only.h"

namespace qptr::ir {
namespace {

// One pointer of an access, and what lies there.
struct Side {
  bool IsConstant() const { return layout_code == 0 && !(is_exact && IsSpecialized(*shape)); }
  void AppendLayout(Operands& operands) const {
    operands.push_back(shape->matrix.stride);
    operands.push_back(qualifiers | (shape->matrix.row_major ? kRowMajorAccess : 0));
  }

  Id pointer;
  const Shape* shape;
  Id layout_code;
  bool is_exact;
  uint32_t qualifiers;
  MemoryOperands memory;
};

class Transfers {
 public:
  explicit Transfers(Lowering& lowering)
      : lowering_(lowering),
        module_(lowering.module),
        builder_(lowering.builder),
        measures_(lowering.measures) {}

  Side SideOf(const Instruction& at, Id pointer, Id type, MemoryOperands memory) {
    const PointerContext context = lowering_.contexts.Of(pointer);
    const Shape& shape = lowering_.shapes.Of(type, context.matrix);
    Reporter& reporter = lowering_.reporter;
    bool is_sound = false;
    if (context.descriptor_levels > 0) {
      reporter.Error(Problem::kInexpressible, at,
                     "the array of buffers " + reporter.Name(pointer) + " is accessed as a whole",
                     "index the descriptor array first");
    } else if (shape.size > std::numeric_limits<uint32_t>::max()) {
      reporter.Error(Problem::kLimit, at, "the value takes 4 GiB or more");
    } else if (shape.extent == kEndless) {
      reporter.Error(Problem::kMalformed, at, "a runtime array cannot be loaded, stored or copied",
                     "access its elements, or use OpCopyMemorySized");
    } else {
      is_sound = true;
    }
    const bool takes_layout = context.layout_code != 0 && lowering_.contexts.TakesLayout(type);
    return {pointer,
            &shape,
            is_sound && takes_layout ? context.layout_code : 0,
            is_sound && lowering_.IsExact(pointer),
            uint32_t{context.qualifiers} | lowering_.contexts.QualifiersWithin(shape),
            memory};
  }

  void LoadWhole(const Side& from, Id result) {
    Operands operands = {from.pointer};
    from.AppendLayout(operands);
    from.memory.AppendTo(operands);
    builder_.EmitAs(result, Op::QLoad, TypeOf(*from.shape), operands);
  }

  Id Load(const Side& from) {
    const Shape& shape = *from.shape;
    if (from.IsConstant() || module_.Exhausted()) {
      const Id result = module_.NewId();
      LoadWhole(from, result);
      return result;
    }
    if (shape.kind == Shape::kArray) {
      FunctionBuilder function(builder_, "qptr.read", shape.type);
      const Side inner = Passed(function, from);
      const Id staging = Staging(function, shape);
      function.Loop(measures_.LengthOf(shape), [&](Id index) {
        const Id element = Load(Element(inner, index));
        builder_.Store(element, Staged(staging, shape, index));
      });
      function.Return(builder_.Load(shape.type, {.pointer = staging}));
      return function.Call();
    }
    std::vector<Id> parts;
    parts.reserve(shape.parts());
    for (uint32_t number = 0; number < shape.parts(); ++number)
      parts.push_back(Load(Part(from, number)));
    return EmitComposite(builder_, shape.type, parts);
  }

  void Store(const Side& to, Id value) {
    const Shape& shape = *to.shape;
    if (to.IsConstant() || module_.Exhausted()) {
      Operands operands = {to.pointer, value};
      to.AppendLayout(operands);
      to.memory.AppendTo(operands);
      builder_.Emit(Op::QStore, 0, operands);
      return;
    }
    if (shape.kind != Shape::kArray) {
      for (uint32_t number = 0; number < shape.parts(); ++number) {
        const Side part = Part(to, number);
        Store(part, PartOf(value, *part.shape, number));
      }
      return;
    }
    FunctionBuilder function(builder_, "qptr.write", 0);
    const Side inner = Passed(function, to);
    const Id staging = IsNullOrUndefined(module_, value) ? 0 : Staging(function, shape);
    if (staging != 0) builder_.Store(function.Pass(value), {.pointer = staging});
    function.Loop(measures_.LengthOf(shape), [&](Id index) {
      const Id type = TypeOf(*shape.element);
      const Id element =
          staging != 0 ? builder_.Load(type, Staged(staging, shape, index)) : builder_.Null(type);
      Store(Element(inner, index), element);
    });
    function.Return();
    function.Call();
  }

  void Copy(const Side& to, const Side& from) {
    const Shape& shape = *to.shape;
    if ((to.IsConstant() && from.IsConstant()) || module_.Exhausted()) {
      Operands operands = {to.pointer, from.pointer, TypeOf(shape)};
      to.AppendLayout(operands);
      from.AppendLayout(operands);
      to.memory.AppendTo(operands, /*required=*/true);
      from.memory.AppendTo(operands, /*required=*/true);
      builder_.Emit(Op::QCopy, 0, operands);
    } else if (IsSpecialized(shape) && (!to.is_exact || !from.is_exact)) {
      Store(to, Load(from));
    } else if (shape.kind != Shape::kArray) {
      for (uint32_t number = 0; number < shape.parts(); ++number) {
        const Side target = Part(to, number);
        Copy(target, Part(from, number));
      }
    } else {
      FunctionBuilder function(builder_, "qptr.copy", 0);
      const Side inner_to = Passed(function, to);
      const Side inner_from = Passed(function, from);
      function.Loop(measures_.LengthOf(shape), [&](Id index) {
        const Side target = Element(inner_to, index);
        Copy(target, Element(inner_from, index));
      });
      function.Return();
      function.Call();
    }
  }

 private:
  Id TypeOf(const Shape& shape) const {
    return shape.kind == Shape::kPointer ? lowering_.types.quasi() : shape.type;
  }

  Id PartOf(Id value, const Shape& part, uint32_t number) {
    const Instruction whole = module_.Def(value);
    if (IsNullOrUndefined(module_, value)) return builder_.Null(TypeOf(part));
    const bool lists_parts = whole.op == Op::ConstantComposite && number < whole.count;
    return lists_parts ? whole[number] : EmitPart(builder_, TypeOf(part), value, number);
  }

  // What is left of a side `distance` further on, or any multiple of that.
  static Side Inner(Side side, const Shape& shape, Measure distance) {
    side.shape = &shape;
    side.memory = side.memory.At(distance.constant).At(distance.count != 0 ? distance.unit : 0);
    if (shape.IsLeaf()) side.layout_code = 0;
    return side;
  }

  Side Element(const Side& side, Id index) {
    const Measure stride = measures_.StrideOf(*side.shape, side.layout_code);
    Side element = Inner(side, *side.shape->element, stride);
    element.pointer = measures_.Advance(side.pointer, index, stride, /*is_step=*/false);
    return element;
  }

  Side Part(const Side& side, uint32_t number) {
    if (side.shape->kind != Shape::kStruct) return Element(side, builder_.Constant(number));
    const Measure offset = measures_.OffsetOf(*side.shape, number);
    Side member = Inner(side, *side.shape->fields[number].shape, offset);
    member.pointer = measures_.Advance(side.pointer, offset);
    return member;
  }

  static Side Passed(FunctionBuilder& function, Side side) {
    side.pointer = function.Pass(side.pointer);
    if (side.layout_code != 0) side.layout_code = function.Pass(side.layout_code);
    return side;
  }

  // A value cannot be indexed at run time, so it passes through a variable of its own type.
  Id Staging(FunctionBuilder& function, const Shape& array) {
    return function.Variable(array.type,
                             static_cast<uint32_t>(lowering_.shapes.Of(array.type).size));
  }

  Access Staged(Id staging, const Shape& array, Id index) {
    const Shape& plain = lowering_.shapes.Of(array.type);
    return {.pointer = builder_.Element(staging, index, plain.stride, plain.count, plain.length)};
  }

  Lowering& lowering_;
  Module& module_;
  Builder& builder_;
  Measures& measures_;
};

// Whether an access is as nearly all are: to a value of a fixed size in its type's own layout, with
// no qualifier, and with no memory operand but an alignment. It then has nothing to work out.
bool IsPlain(Lowering& lowering, Id pointer, const Shape& shape, Words memory) {
  const bool has_plain_operands =
      memory.empty() || (memory.size() == 2 && memory[0] == Word(spv::MemoryAccessMask::Aligned) &&
                         std::has_single_bit(memory[1]));
  return has_plain_operands && lowering.contexts.IsPlain(pointer) && !shape.specialized &&
         shape.extent != kEndless && shape.size <= std::numeric_limits<uint32_t>::max();
}

// `operands` has room for `memory` at its end.
template <size_t kSize>
void EmitPlain(Builder& builder, Op op, Id type, Id result, std::array<uint32_t, kSize> operands,
               Words memory) {
  if (!memory.empty()) std::ranges::copy(memory.first<2>(), operands.end() - 2);
  builder.EmitAs(result, op, type, Words(operands).first(kSize - 2 + memory.size()));
}

}  // namespace

void LowerLoad(Lowering& lowering, const as::Load& load) {
  const Shape& shape = lowering.shapes.Of(load.type);
  if (IsPlain(lowering, load.pointer(), shape, load.memory_access())) {
    return EmitPlain<5>(lowering.builder, Op::QLoad,
                        shape.kind == Shape::kPointer ? lowering.types.quasi() : shape.type,
                        load.result, {load.pointer()}, load.memory_access());
  }
  Transfers transfers(lowering);
  const Side from = transfers.SideOf(load, load.pointer(), load.type,
                                     MemoryOperands::Parse(load.memory_access()));
  if (from.IsConstant()) return transfers.LoadWhole(from, load.result);
  lowering.builder.DefineAs(load.result, transfers.Load(from));
}

void LowerStore(Lowering& lowering, const Instruction& at, Id pointer, Id value, Words memory) {
  const Id type = lowering.module.TypeOf(value);
  if (IsPlain(lowering, pointer, lowering.shapes.Of(type), memory))
    return EmitPlain<6>(lowering.builder, Op::QStore, 0, 0, {pointer, value}, memory);
  Transfers transfers(lowering);
  transfers.Store(transfers.SideOf(at, pointer, type, MemoryOperands::Parse(memory)), value);
}

void LowerCopy(Lowering& lowering, const Instruction& instruction) {
  const as::CopyMemory copy(instruction);
  const PointerTypes& types = lowering.types;
  const bool is_sized = copy.op == Op::CopyMemorySized;
  const Id type = CopiedType(types, copy);
  if (!types.IsPointer(copy.target()) || !types.IsPointer(copy.source()) ||
      (!is_sized && type == 0)) {
    return lowering.reporter.Error(Problem::kMalformed, copy,
                                   "a copy needs two pointers, and a type or size");
  }
  if (is_sized &&
      lowering.module.Def(lowering.module.TypeOf(as::CopyMemorySized(copy).size())).op !=
          Op::TypeInt)
    return lowering.reporter.Error(Problem::kMalformed, copy, "the size of a copy is no integer",
                                   "give it the number of bytes as an integer");
  const Words first =
      copy.operands(is_sized ? as::CopyMemorySized::kMemoryAccess : as::CopyMemory::kMemoryAccess);
  const Words second = first.subspan(MemoryAccessLength(first));
  const MemoryOperands written = MemoryOperands::Parse(first).ForWrite();
  const MemoryOperands read = MemoryOperands::Parse(second.empty() ? first : second).ForRead();
  if (!is_sized) {
    Transfers transfers(lowering);
    const Side to = transfers.SideOf(copy, copy.target(), type, written);
    return transfers.Copy(to, transfers.SideOf(copy, copy.source(), type, read));
  }
  Operands operands = {copy.target(), copy.source(), as::CopyMemorySized(copy).size()};
  // Bytes are no members, and a volatile access is coherent too.
  const auto append = [&](Id pointer, MemoryOperands memory) {
    Contexts& contexts = lowering.contexts;
    if (contexts.AsBytes(contexts.Of(pointer), types.Pointee(pointer)).qualifiers != 0)
      memory.mask |= Word(spv::MemoryAccessMask::Volatile);
    memory.AppendTo(operands, /*required=*/true);
  };
  append(copy.target(), written);
  append(copy.source(), read);
  lowering.builder.Emit(Op::QCopyBytes, 0, operands);
}

}  // namespace qptr::ir
