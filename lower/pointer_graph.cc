#include "lower/pointer_graph.h"

#include "lower/chain_operands.h"
#include "lower/variables.h"
#include "qptr/effects.h"
#include "qptr/grammar.h"

namespace qptr::ir {

Instruction Unwrapped(const Instruction& instruction) {
  if (instruction.op != Op::SpecConstantOp || instruction.count == 0) return instruction;
  Instruction plain = instruction;
  plain.op = as::SpecConstantOp(instruction).opcode();
  ++plain.words;
  --plain.count;
  return plain;
}

PointerGraph::PointerGraph(const Module& module, const PointerTypes& types, Shapes& shapes,
                           const CallGraph& calls)
    : module_(module),
      types_(types),
      shapes_(shapes),
      calls_(calls),
      bound_(module.bound()),
      integers_(bound_),
      classes_(bound_ + 1),
      is_from_pointer_(bound_),
      in_function_(bound_) {
  Mark(integers_, kUnknownTrait | kCastTrait | kFlowsTrait);
  for (const Instruction& global : module.globals) {
    if (global.type != 0) Visit(Unwrapped(global));
  }
  for (const Instruction& instruction : module.code) Visit(instruction);
  JoinStepsByAddresses();

  // Any other memory holds only the bytes of an address.
  const auto is_local = [&](Id pointer) { return (TraitsOf(pointer) & kLocalTrait) != 0; };
  for (const auto& [value, pointer] : loads_) edges_.push_back({MemoryOf(pointer), value});
  for (const auto& [value, pointer] : stores_) {
    if (is_local(pointer)) edges_.push_back({value, MemoryOf(pointer)});
  }
  for (const Copy& copy : copies_) {
    if (is_local(copy.target)) edges_.push_back({MemoryOf(copy.source), MemoryOf(copy.target)});
  }
}

bool PointerGraph::HoldsPointers(Id value) const {
  const Id type = module_.TypeOf(value);
  return type != 0 && shapes_.Of(type).has_pointer;
}

Node PointerGraph::Contents(Id pointer) {
  if (classes_[ClassOf(pointer)].contents == 0) {
    classes_[ClassOf(pointer)].contents = static_cast<Node>(classes_.size());
    classes_.emplace_back();
    Join(pointer, pointer);
  }
  return classes_[ClassOf(pointer)].contents;
}

void PointerGraph::Mark(Node node, Traits traits) {
  Traits& known = classes_[ClassOf(node)].traits;
  if ((known | traits) == known) return;
  known |= traits;
  Join(node, node);
}

void PointerGraph::Merge(Class& kept, const Class& other) {
  kept.traits |= other.traits;
  if (kept.contents != 0 && other.contents != 0)
    pending_.push_back({kept.contents, other.contents});
  if (kept.contents == 0) kept.contents = other.contents;
  if (kept.variable == 0) kept.variable = other.variable;
  if (other.variable == 0) return;
  if (kept.variable != other.variable) kept.traits |= kSeveralTrait;
  if (DataTypeOf(module_, types_, kept.variable) != DataTypeOf(module_, types_, other.variable))
    kept.traits |= kMixedTypesTrait;
  if (module_.Def(kept.variable).op != module_.Def(other.variable).op ||
      ClassOfVariable(module_, types_, kept.variable) !=
          ClassOfVariable(module_, types_, other.variable) ||
      in_function_[kept.variable] != in_function_[other.variable]) {
    kept.traits |= kMixedClassesTrait;
  }
}

// A step adds work only if it joins two classes or gives one a trait, so this ends.
void PointerGraph::Join(Node a, Node b) {
  pending_.push_back({a, b});
  while (!pending_.empty()) {
    const Node kept = ClassOf(pending_.back().from);
    const Node other = ClassOf(pending_.back().to);
    pending_.pop_back();
    Class& joined = classes_[kept];
    if (kept != other) {
      sets_.Join(kept, other);
      Merge(joined, classes_[other]);
    }
    if (joined.contents == 0) continue;
    const Node contents = ClassOf(joined.contents);
    constexpr Traits kPuns = kCastTrait | kIntegerTrait;
    if ((joined.traits & kPuns) == kPuns && contents != ClassOf(integers_))
      pending_.push_back({contents, integers_});
    Traits& held = classes_[contents].traits;
    if ((joined.traits & (kBoundTrait | kUnknownTrait | kCastTrait)) != 0 &&
        (held & kUnknownTrait) == 0) {
      held |= kUnknownTrait;
      pending_.push_back({contents, contents});
    }
  }
}

// One null serves many unrelated pointers, so it joins none.
void PointerGraph::Flow(Id from, Id to, Traits traits) {
  if (!HoldsPointers(to)) return;
  Mark(to, traits | (IsNullOrUndefined(module_, from) ? kNullTrait : 0));
  if (!HoldsPointers(from) || IsNullOrUndefined(module_, from)) return;
  edges_.push_back({from, to});
  Join(from, to);
}

bool PointerGraph::IsPointeeOf(Id type, Id pointer) const {
  const Id pointee = types_.Pointee(pointer);
  return pointee == type || (IsPointerType(module_, pointee) && IsPointerType(module_, type));
}

void PointerGraph::Access(Id pointer, Id type) {
  accessed_.push_back(pointer);
  const Shape::Kind kind = shapes_.Of(type).kind;
  const bool may_be_integer = kind != Shape::kPointer && kind != Shape::kMatrix;
  Mark(pointer,
       (IsPointeeOf(type, pointer) ? 0 : kCastTrait) | (may_be_integer ? kIntegerTrait : 0));
}

void PointerGraph::Store(Id pointer, Id value) {
  if (!HoldsPointers(value)) return;
  stores_.emplace_back(value, pointer);
  if (IsNullOrUndefined(module_, value)) return Mark(Contents(pointer), kNullTrait);
  Mark(value, kFlowsTrait);
  Join(Contents(pointer), value);
}

void PointerGraph::VisitVariable(const Instruction& variable) {
  const Id id = variable.result;
  if (!types_.IsPointer(id)) return;
  const bool is_local = IsLocalVariable(module_, types_, id);
  if (function_ != 0) in_function_[id] = true;
  const Node own = static_cast<Node>(classes_.size());
  classes_.push_back({.variable = id});
  Join(id, own);
  Mark(id, is_local ? kLocalTrait : kBoundTrait);
  sources_.push_back(id);
  if (const Id initializer = InitializerOf(variable)) {
    accessed_.push_back(id);
    Store(id, initializer);
  }
}

void PointerGraph::VisitParameter(Id parameter) {
  if (calls_.Find(function_).callers > 0 && !module_.Has(function_, Decoration::LinkageAttributes))
    return;
  sources_.push_back(parameter);
  Mark(parameter, kUnknownTrait);
}

void PointerGraph::VisitChain(const Instruction& instruction) {
  if (!types_.IsPointer(instruction.result)) return;
  const ChainOperands chain(instruction, types_);
  const Shape& end = chain.Walk(module_, shapes_, [](const Shape&, uint32_t) {});
  const bool steps = chain.element != 0 && ConstantValue(module_, chain.element) != 0;
  const bool keeps_type = IsPointeeOf(chain.type, chain.base) &&
                          (IsPointeeOf(end.type, instruction.result) || end.has_handle);
  if (chain.element != 0 && !ConstantValue(module_, chain.element))
    steps_.emplace_back(chain.element, instruction.result);
  if (IsNullOrUndefined(module_, chain.base)) {
    sources_.push_back(instruction.result);
    return Mark(instruction.result, kUnknownTrait | kCastTrait | kNullTrait);
  }
  Flow(chain.base, instruction.result, steps || !keeps_type ? kCastTrait : 0);
}

// Null plus an address is made from an integer too. Any other chain stays in its allocation, as the
// contract says, so a step that has passed through memory or a call need not be followed.
void PointerGraph::JoinStepsByAddresses() {
  if (VariableOf(integers_) == 0) return;
  for (const auto& [step, result] : steps_) {
    if (is_from_pointer_[step] || (TraitsOf(result) & kNullTrait) != 0) Join(integers_, result);
  }
}

void PointerGraph::VisitCast(Id result, Id operand) {
  if (!types_.IsPointer(operand) && !types_.IsPointer(result))
    return VisitOther(module_.Def(result));
  if (types_.IsPointer(result)) sources_.push_back(result);
  if (IsNullOrUndefined(module_, operand))
    return Mark(result, kUnknownTrait | kCastTrait | kNullTrait);
  if (types_.IsPointer(operand) && types_.IsPointer(result))
    return Flow(operand, result, kCastTrait);
  edges_.push_back({operand, result});
  is_from_pointer_[result] = !types_.IsPointer(result);
  Join(integers_, types_.IsPointer(result) ? result : operand);
}

void PointerGraph::VisitCall(const Instruction& call) {
  const Id function = as::FunctionCall(call).function();
  if (module_.Has(function, Decoration::LinkageAttributes)) return VisitOther(call);
  for (size_t operand = as::FunctionCall::kArguments; operand < call.count; ++operand) {
    const Op source = module_.Def(call[operand]).op;
    const bool is_whole = types_.IsPointer(call[operand]) &&
                          (source == Op::Variable || source == Op::FunctionParameter);
    Flow(call[operand], calls_.Parameter(call, operand), is_whole ? kPassedTrait : kFlowsTrait);
  }
  Flow(function, call.result, kFlowsTrait);
}

void PointerGraph::VisitCopy(const Instruction& instruction) {
  const as::CopyMemory copy(instruction);
  if (!types_.IsPointer(copy.target()) || !types_.IsPointer(copy.source())) return;
  const Id type = copy.op == Op::CopyMemory ? CopiedType(types_, copy) : 0;
  for (const Id pointer : {copy.target(), copy.source()}) {
    accessed_.push_back(pointer);
    if (type == 0 || !IsPointeeOf(type, pointer)) Mark(pointer, kCastTrait);
  }
  copies_.push_back({copy.target(), copy.source(), type});
  const Node contents = Contents(copy.target());
  Join(contents, Contents(copy.source()));
}

void PointerGraph::VisitOther(const Instruction& instruction) {
  if (IsDebugInfo(module_, instruction)) return;
  const Id result = instruction.result;
  const bool computes = result != 0 && (IsPure(instruction.op) || instruction.op == Op::Phi);
  ForEachId(module_, instruction, [&](size_t, Id id) {
    if (id >= bound_) return;
    if (types_.IsPointer(id)) Mark(id, kForeignTrait);
    if (!computes || !is_from_pointer_[id]) return;
    is_from_pointer_[result] = true;
    edges_.push_back({id, result});
  });
  if (IsAtomic(instruction.op)) {
    const Id pointer = as::PointerUse(instruction).pointer();
    const Id type = instruction.op == Op::AtomicStore
                        ? module_.TypeOf(as::AtomicStore(instruction).value())
                        : instruction.type;
    if (types_.IsPointer(pointer)) Access(pointer, type);
  }
  if (!HoldsPointers(result) || IsNullOrUndefined(module_, result)) return;
  sources_.push_back(result);
  Mark(result, kUnknownTrait);
}

void PointerGraph::Visit(const Instruction& instruction) {
  const Id result = instruction.result;
  const Id first = as::Unary(instruction).operand();
  switch (instruction.op) {
    case Op::Function:
      function_ = result;
      return;
    case Op::FunctionParameter:
      return VisitParameter(result);
    case Op::FunctionCall:
      return VisitCall(instruction);
    case Op::ReturnValue:
      return Flow(first, function_, kFlowsTrait);
    case Op::Variable:
    case Op::UntypedVariableKHR:
    case Op::BufferPointerEXT:
      return VisitVariable(instruction);
    case Op::Load:
      if (!types_.IsPointer(first)) return;
      Access(first, instruction.type);
      if (!HoldsPointers(result)) return;
      loads_.emplace_back(result, first);
      Mark(result, kFlowsTrait);
      return Join(Contents(first), result);
    case Op::Store:
      if (!types_.IsPointer(first)) return;
      Access(first, module_.TypeOf(as::Store(instruction).object()));
      return Store(first, as::Store(instruction).object());
    case Op::CopyMemory:
    case Op::CopyMemorySized:
      return VisitCopy(instruction);
    case Op::Bitcast:
    case Op::ConvertPtrToU:
    case Op::ConvertUToPtr:
      return VisitCast(result, first);
    case Op::RawAccessChainNV:
      sources_.push_back(result);
      return Flow(first, result, kCastTrait);
    case Op::PtrEqual:
    case Op::PtrNotEqual:
    case Op::PtrDiff:
      for (const Id pointer : instruction.operands()) Mark(pointer, kFlowsTrait | kCastTrait);
      return;
    case Op::ArrayLength:
    case Op::LifetimeStart:
    case Op::LifetimeStop:
      return;
    default:
      if (IsChain(instruction.op)) return VisitChain(instruction);
      if (IsAlias(instruction.op) && HoldsPointers(result)) {
        if (IsNullOrUndefined(module_, first)) return Mark(result, kFlowsTrait | kNullTrait);
        return Flow(first, result, IsPointeeOf(types_.Pointee(first), result) ? 0 : kCastTrait);
      }
      if (!MovesParts(instruction.op) || !HoldsPointers(result)) return VisitOther(instruction);
      ForEachId(module_, instruction, [&](size_t, Id part) { Flow(part, result, kFlowsTrait); });
  }
}

}  // namespace qptr::ir
