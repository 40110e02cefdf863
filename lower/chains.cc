#include "lower/chains.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "qptr/grammar.h"

namespace qptr::ir {
namespace {

int64_t WrappingMultiplyAdd(int64_t a, int64_t b, int64_t addend) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * b + addend);
}

}  // namespace

Chains::Chains(Builder& builder, Shapes& shapes, const PointerTypes& types, Reporter& reporter)
    : builder_(builder),
      module_(builder.module()),
      shapes_(shapes),
      types_(types),
      reporter_(reporter) {
  for (const Instruction& annotation : module_.annotations()) {
    if (annotation.op != Op::MemberDecorate) continue;
    const auto decoration = static_cast<Decoration>(annotation[2]);
    has_matrix_layouts_ |= decoration == Decoration::MatrixStride;
    if (decoration == Decoration::Coherent || decoration == Decoration::Volatile) {
      member_qualifiers_[{annotation[0], annotation[1]}] |=
          decoration == Decoration::Coherent ? kCoherentAccess : kVolatileAccess;
    }
  }
}

uint8_t Chains::QualifiersOf(const Shape& record, uint32_t member) const {
  const auto found = member_qualifiers_.find({record.type, member});
  return found != member_qualifiers_.end() ? found->second : 0;
}

uint32_t Chains::QualifiersWithin(const Shape& shape) {
  if (member_qualifiers_.empty() || shape.kind < Shape::kArray) return 0;
  if (shape.kind == Shape::kArray) return QualifiersWithin(*shape.element);
  if (const auto known = qualifiers_within_.find(shape.type); known != qualifiers_within_.end()) {
    return known->second;
  }
  uint32_t qualifiers = 0;
  for (uint32_t number = 0; number < shape.parts(); ++number) {
    qualifiers |= QualifiersOf(shape, number) | QualifiersWithin(*shape.fields[number].shape);
  }
  return qualifiers_within_[shape.type] = qualifiers;
}

// The layout that a chain's last struct member sets, or nothing if it passes on its base's.
std::optional<MatrixLayout> Chains::LayoutAfter(const Instruction& chain) {
  const size_t base = IsUntypedChain(chain.op) ? 1 : 0;
  const Shape* shape = &shapes_.Of(base == 1 ? chain[0] : types_.Pointee(chain[0]));
  bool is_set = false;
  for (const Id index : chain.operands(base + (StepsFirst(chain.op) ? 2 : 1))) {
    const bool is_struct = shape->kind == Shape::kStruct;
    const int64_t number = is_struct ? ConstantValue(module_, index).value_or(-1) : 0;
    if (shape->IsLeaf() || number < 0 || (is_struct && number >= shape->parts())) break;
    is_set |= is_struct;
    shape = shape->Part(static_cast<uint32_t>(number)).shape;
  }
  if (is_set || shape->IsLeaf() || shape->kind == Shape::kStruct) return shape->matrix;
  return std::nullopt;
}

// A pointer's layout is set once and compared after that, so each edge is followed once.
void Chains::PropagateMatrixLayouts(const CallGraph& calls) {
  if (!has_matrix_layouts_) return;
  std::vector<std::pair<Id, Id>> edges;
  std::vector<Instruction> chains;
  bool merges = false;
  Id function = 0;
  for (const Instruction& instruction : module_.code) {
    const Op op = instruction.op;
    const auto flows = [&](Id from, Id to) {
      if (!types_.IsPointer(from) || !types_.IsPointer(to)) return;
      edges.emplace_back(from, to);
      const Op source = module_.Def(from).op;
      merges |= source != Op::Variable && source != Op::FunctionParameter;
    };
    if (op == Op::Function) function = instruction.result;
    if (op == Op::ReturnValue) flows(instruction[0], function);
    if (op == Op::FunctionCall) {
      flows(instruction[0], instruction.result);
      for (size_t operand = 1; operand < instruction.count; ++operand) {
        flows(instruction[operand], calls.Parameter(instruction, operand));
      }
    } else if (op == Op::Phi || op == Op::Select || op == Op::CopyObject ||
               op == Op::PtrCastToGeneric || op == Op::GenericCastToPtr) {
      for (const Id value : instruction.operands()) flows(value, instruction.result);
    } else if (IsChain(op) && types_.IsPointer(instruction.result)) {
      chains.push_back(instruction);
    }
  }
  if (!merges) return;

  std::vector<bool> is_derived(module_.bound());
  for (const Instruction& chain : chains) {
    if (const auto layout = LayoutAfter(chain)) {
      contexts_[chain.result].matrix = *layout;
    } else {
      edges.emplace_back(chain[IsUntypedChain(chain.op) ? 1 : 0], chain.result);
    }
  }
  absl::flat_hash_map<Id, std::vector<Id>> successors;
  for (const auto& [from, to] : edges) {
    successors[from].push_back(to);
    is_derived[to] = true;
  }
  std::vector<Id> pending;
  std::vector<bool> is_set(module_.bound());
  for (const auto& [from, to] : edges) {
    const Op source = module_.Def(from).op;
    if (is_derived[from] || is_set[from] || source == Op::ConstantNull || source == Op::Undef)
      continue;
    is_set[from] = true;
    pending.push_back(from);
  }
  while (!pending.empty()) {
    const Id from = pending.back();
    pending.pop_back();
    for (const Id to : successors[from]) {
      MatrixLayout layout = ContextOf(from).matrix;
      if (types_.Pointee(to) != 0) layout = shapes_.Of(types_.Pointee(to), layout).matrix;
      if (!is_set[to]) {
        is_set[to] = true;
        contexts_[to].matrix = layout;
        pending.push_back(to);
      } else if (ContextOf(to).matrix != layout) {
        reporter_.Error(Problem::kInexpressible, module_.Def(to),
                        reporter_.Name(to) + " points into matrices of different layouts",
                        "pass the matrix by value, or point at the struct that holds it");
      }
    }
  }
}

uint32_t Chains::StepOf(const Instruction& at, Id pointer, Id pointee) {
  const uint32_t stride = module_.Find(types_.Of(pointer), Decoration::ArrayStride).value_or(0);
  if (stride != 0) return stride;
  if (pointee == 0) return 1;
  const Shape& shape = shapes_.Of(pointee);
  if (shape.size > std::numeric_limits<int32_t>::max()) {
    reporter_.Error(Problem::kLimit, at, "a pointer steps over 2 GiB or more at a time");
  }
  const auto size = static_cast<uint32_t>(shape.size);
  if (types_.WasGeneric(types_.Of(pointer)) && shape.block == Shape::kNoBlock &&
      !shape.open_ended && size != 0) {
    module_.Decorate(types_.Of(pointer), Decoration::ArrayStride, size);
  }
  return size;
}

int64_t Chains::LargestBaseType(Id variable) {
  if (!largest_base_types_) {
    IdMap<int64_t>& sizes = largest_base_types_.emplace();
    for (const Instruction& chain : module_.code) {
      if (IsUntypedChain(chain.op))
        sizes[chain[1]] = std::max(sizes[chain[1]], shapes_.Of(chain[0]).size);
    }
  }
  return largest_base_types_->ValueOr(variable);
}

void Chains::Settle(Walk& walk) {
  walk.pointer = builder_.Offset(walk.pointer, std::exchange(walk.offset, 0));
}

void Chains::Step(Walk& walk, Id index, uint32_t stride) {
  if (const auto constant = ConstantValue(module_, index)) {
    walk.offset = WrappingMultiplyAdd(*constant, stride, walk.offset);
    return;
  }
  if (stride == 0) return;
  // Front ends that count in bytes scale the index themselves. Where that cannot wrap, the scale
  // is the stride that they mean.
  const Instruction scaled = module_.Def(index);
  if ((scaled.op == Op::IMul || scaled.op == Op::ShiftLeftLogical) &&
      !module_.HasPhysicalPointers() &&
      (builder_.WidthOf(index) == 64 || module_.Has(index, Decoration::NoSignedWrap))) {
    int64_t factor = ConstantValue(module_, scaled[1]).value_or(-1);
    if (scaled.op == Op::ShiftLeftLogical) factor = factor >= 0 && factor < 16 ? 1 << factor : -1;
    if (factor > 0 && factor <= 0xFFFF && stride <= 0x7FFF) {
      index = scaled[0];
      stride *= static_cast<uint32_t>(factor);
    }
  }
  Settle(walk);
  walk.pointer = builder_.Emit(Op::QStep, types_.quasi(), {walk.pointer, index, stride});
}

void Chains::Index(Walk& walk, const Shape& sequence, Id index) {
  if (sequence.stride == 0) return;
  // A constant index stays an index where its offset would not lead back to it.
  const auto constant = ConstantValue(module_, index);
  const bool is_in_range =
      constant && *constant >= 0 && (sequence.count == 0 || *constant < sequence.count);
  const bool is_scattered = sequence.kind != Shape::kArray && sequence.matrix.row_major;
  if (is_in_range && sequence.length == 0 && !sequence.has_handle && !is_scattered) {
    walk.offset = WrappingMultiplyAdd(*constant, sequence.stride, walk.offset);
    return;
  }
  Settle(walk);
  const bool is_array = sequence.kind == Shape::kArray;
  const MatrixLayout matrix = is_array ? MatrixLayout{} : sequence.matrix;
  walk.pointer = builder_.Emit(
      Op::QIndex, types_.quasi(),
      {walk.pointer, index, sequence.stride, sequence.count, sequence.length,
       is_array ? 0 : sequence.type, matrix.stride, matrix.row_major ? kRowMajorAccess : 0});
}

void Chains::Lower(const Instruction& chain) {
  size_t next = IsUntypedChain(chain.op) ? 1 : 0;
  const Id base = chain[next++];
  Id type = IsUntypedChain(chain.op) ? chain[0] : types_.Pointee(base);
  Walk walk{.pointer = base, .context = ContextOf(base)};
  const auto malformed = [&](const std::string& message) {
    reporter_.Error(Problem::kMalformed, chain, message);
  };
  if (!types_.IsPointer(base) || !IsType(module_.Def(type).op)) {
    malformed("the base of a chain must be a pointer, with a type to walk");
    return;
  }
  for (const Id index : chain.operands(next)) {
    if (module_.Def(module_.TypeOf(index)).op != Op::TypeInt) {
      malformed("the index " + reporter_.Name(index) + " is no integer");
      return;
    }
  }
  if (StepsFirst(chain.op)) Step(walk, chain[next++], StepOf(chain, base, type));
  for (; next < chain.count && walk.context.descriptor_levels > 0; ++next) {
    --walk.context.descriptor_levels;
    type = module_.Def(type)[0];
    walk.pointer = builder_.Emit(Op::QElement, types_.quasi(), {walk.pointer, chain[next]});
  }
  const Shape* shape = &shapes_.Of(type, walk.context.matrix);
  for (const Id index : chain.operands(next)) {
    if (shape->kind == Shape::kStruct) {
      const int64_t number = ConstantValue(module_, index).value_or(-1);
      if (number < 0 || number >= shape->parts()) {
        malformed("the index " + reporter_.Name(index) + " is no constant member of " +
                  reporter_.Name(shape->type));
        return;
      }
      walk.context.qualifiers |= QualifiersOf(*shape, static_cast<uint32_t>(number));
      walk.offset = WrappingMultiplyAdd(shape->fields[number].offset, 1, walk.offset);
      shape = shape->fields[number].shape;
    } else if (shape->IsSequence()) {
      Index(walk, *shape, index);
      shape = shape->element;
    } else {
      malformed("the chain has more indices than " + reporter_.Name(type) + " has levels");
      return;
    }
  }
  if (next < chain.count || shape->kind != Shape::kStruct) walk.context.matrix = shape->matrix;
  Settle(walk);
  if (walk.pointer == base) walk.pointer = builder_.Emit(Op::QOffset, types_.quasi(), {base, 0, 0});
  builder_.DefineAs(chain.result, walk.pointer);
  SetContext(chain.result, walk.context);
}

}  // namespace qptr::ir
