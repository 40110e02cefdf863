#include "lower/contexts.h"

#include <algorithm>
#include <numeric>

#include "lower/chain_operands.h"
#include "qptr/graph.h"

namespace qptr::ir {

// Its layouts go from none over one to several, and its qualifiers only grow.
struct Contexts::Fact {
  enum Layouts : uint8_t { kNone, kOne, kSeveral };

  bool operator==(const Fact&) const = default;

  void SetLayout(MatrixLayout matrix) {
    layouts = kOne;
    context.matrix = matrix;
  }

  // Says whether that changed it.
  bool Include(const Fact& other) {
    const Fact before = *this;
    context.qualifiers |= other.context.qualifiers;
    context.nearby_qualifiers |= other.context.nearby_qualifiers;
    if (layouts == kNone) context.matrix = other.context.matrix;
    const bool differs = other.layouts != kNone && context.matrix != other.context.matrix;
    layouts = differs ? kSeveral : std::max(layouts, other.layouts);
    if (layouts == kSeveral) context.matrix = {};
    return *this != before;
  }

  PointerContext context;
  Layouts layouts = kNone;
};

Contexts::Contexts(const Module& module, Shapes& shapes, const PointerTypes& types)
    : module_(module), shapes_(shapes), types_(types), member_qualifiers_(module) {
  if (!module.MayHave(Decoration::MatrixStride)) return;
  for (const Instruction& annotation : module.annotations()) {
    if (annotation.op != Op::MemberDecorate) continue;
    const as::MemberDecorate member(annotation);
    if (member.decoration() == Decoration::MatrixStride)
      common_matrix_stride_ = std::gcd(common_matrix_stride_, member.parameter());
  }
}

void Contexts::EnterMember(PointerContext& context, const Shape& record, uint32_t member) {
  context.layout_code = 0;
  if (member_qualifiers_.empty()) return;
  context.qualifiers |= member_qualifiers_.Of(record, member);
  context.nearby_qualifiers |= QualifiersWithin(record);
}

PointerContext Contexts::AsBytes(PointerContext context, Id pointee) {
  context.matrix = {};
  context.layout_code = 0;
  context.qualifiers |= context.nearby_qualifiers;
  if (!member_qualifiers_.empty()) context.qualifiers |= QualifiersWithin(shapes_.Of(pointee));
  return context;
}

bool Contexts::TakesLayout(Id pointee) const {
  if (pointee == 0) return true;
  const Shape& shape = shapes_.Of(pointee);
  return MatrixLayoutOf(shape) ||
         (shape.kind == Shape::kVector && shape.element->kind == Shape::kFloat);
}

bool Contexts::MayFlow() const {
  const bool has_qualifiers = !member_qualifiers_.empty();
  if (common_matrix_stride_ == 0 && !has_qualifiers) return false;
  const auto may_have_context = [&](Id value) {
    if (!types_.IsPointer(value)) return false;
    const Op source = module_.Def(value).op;
    const bool is_derived = IsDerived(source) || source == Op::SpecConstantOp;
    return is_derived && (has_qualifiers || TakesLayout(types_.Pointee(value)));
  };
  const auto moves_context = [&](const Instruction& given) {
    const Instruction user = Unwrapped(given);
    const Op op = user.op;
    if (op == Op::Store) return may_have_context(as::Store(user).object());
    if (op == Op::ConvertPtrToU || op == Op::Bitcast)
      return has_qualifiers && types_.IsPointer(as::Unary(user).operand());
    const bool moves = MovesParts(op) || op == Op::FunctionCall || op == Op::ReturnValue ||
                       op == Op::Variable || op == Op::UntypedVariableKHR;
    // A literal that is taken for an id costs only time.
    return moves && std::ranges::any_of(user.operands(), may_have_context);
  };
  return std::ranges::any_of(module_.code, moves_context) ||
         std::ranges::any_of(module_.globals, moves_context);
}

// What `to` gets from an operand of which `fact` is true.
Contexts::Fact Contexts::Transfer(Fact fact, Id from, Id to) {
  const Instruction definition = Unwrapped(module_.Def(to));
  const Op op = definition.op;
  if (IsChain(op)) {
    const ChainOperands chain(definition, types_);
    if (chain.element != 0) fact.context.qualifiers |= fact.context.nearby_qualifiers;
    bool enters_member = false;
    const Shape& end = chain.Walk(module_, shapes_, [&](const Shape& record, uint32_t member) {
      EnterMember(fact.context, record, member);
      enters_member = true;
    });
    if (enters_member || !TakesLayout(end.type)) {
      fact.SetLayout(end.matrix);
    } else if (fact.layouts == Fact::kOne) {
      fact.SetLayout(shapes_.Of(end.type, fact.context.matrix).matrix);
    }
  } else if (op == Op::Bitcast || op == Op::ConvertPtrToU || op == Op::ConvertUToPtr ||
             op == Op::RawAccessChainNV) {
    fact.context = AsBytes(fact.context, types_.Pointee(from));
    fact.SetLayout({});
    // An integer that becomes a pointer to a block has that block's word for its members.
    if (!types_.IsPointer(from) && module_.Has(types_.Pointee(to), Decoration::Block))
      fact.context = {};
  }
  const Id pointee = types_.Pointee(to);
  if (pointee == 0 || fact.layouts == Fact::kNone) return fact;
  if (!TakesLayout(pointee)) fact.SetLayout({});
  fact.context.matrix = shapes_.Of(pointee, fact.context.matrix).matrix;
  return fact;
}

// A node is visited again only if its fact has grown, which it does six times at most.
void Contexts::Propagate(const PointerGraph& graph) {
  const Lists successors(graph.size(), graph.edges());
  std::vector<Fact> facts(graph.size());
  std::vector<Node> pending;
  const auto include = [&](Node node, const Fact& fact) {
    if (facts[node].Include(fact)) pending.push_back(node);
  };
  const Fact plain{.layouts = Fact::kOne};
  for (const Id source : graph.sources()) include(source, Transfer(plain, 0, source));
  // A member gives its layout even to a pointer that can only be null.
  for (const auto [from, to] : graph.edges()) {
    if (!graph.IsMemory(from) && !graph.IsMemory(to)) include(to, Transfer({}, from, to));
  }
  for (const Id pointer : graph.accessed()) {
    if ((graph.TraitsOf(pointer) & (kBoundTrait | kUnknownTrait | kCastTrait)) != 0)
      include(graph.MemoryOf(pointer), plain);
  }
  while (!pending.empty()) {
    const Node from = pending.back();
    pending.pop_back();
    for (const Node to : successors[from]) {
      const Id operand = graph.IsMemory(from) ? 0 : from;
      include(to, graph.IsMemory(to) ? facts[from] : Transfer(facts[from], operand, to));
    }
  }
  for (const Fact& fact : facts)
    has_layout_.push_back(fact.layouts == Fact::kSeveral || fact.context.matrix.stride != 0);
  several_.resize(module_.bound());
  for (Id id = 0; !graph.IsMemory(id); ++id) {
    if (!types_.IsPointer(id)) continue;
    Set(id, facts[id].context);
    several_[id] = facts[id].layouts == Fact::kSeveral;
    any_has_several_layouts_ |= several_[id];
  }
}

}  // namespace qptr::ir
